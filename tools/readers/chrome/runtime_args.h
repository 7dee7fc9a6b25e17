// What each tool says about an op in the args of its event.

#ifndef RINGTRACE_TOOLS_READERS_CHROME_RUNTIME_ARGS_H_
#define RINGTRACE_TOOLS_READERS_CHROME_RUNTIME_ARGS_H_

#include "absl/strings/string_view.h"
#include "tools/readers/chrome/file.h"
#include "tools/readers/chrome/json_fields.h"

namespace ringtrace::internal {

struct ArgsDialect {
  // Whether `parse` reads this key. Others may differ in every event.
  bool (*reads)(absl::string_view key);
  void (*parse)(const JsonFields& json, ChromeArgs& args);
};

// Null if the args of this event mean nothing to us.
const ArgsDialect* ArgsDialectOf(absl::string_view category,
                                 const JsonFields& json);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_CHROME_RUNTIME_ARGS_H_
