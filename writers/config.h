// The options of a recording or a conversion, parsed and with defaults.

#ifndef RINGTRACE_WRITERS_CONFIG_H_
#define RINGTRACE_WRITERS_CONFIG_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/system/problems.h"
#include "ringtrace/c.h"

namespace ringtrace::internal {

// A field for each row of ringtrace/option_table.h. `output` is as it was
// given: possibly relative, and with %p.
struct Config {
  using Text = std::string;
  using List = std::vector<std::string>;
  using Number = int64_t;

  static List DefaultFormats() { return {"chrome", "markdown", "snpe"}; }

  bool Wants(absl::string_view format) const {
    return std::find(formats.begin(), formats.end(), format) != formats.end();
  }

#define RINGTRACE_INTERNAL_OPTION(kind, field, name, initial, ...) \
  kind field = initial;
#include "ringtrace/option_table.h"
  // `output` came from TRACE_FILEPATH, so the SNPE file also goes to that path.
  bool bare_snpe = false;
  // An output that falls behind loses events, so that the others do not.
  bool may_shed = false;
};

// Sets the option that the variable `name` stands for. Returns an empty string,
// or a line that names the variable and what it accepts.
std::string SetOption(absl::string_view name, absl::string_view value,
                      Config& config);

// Sets each option that is in the environment and not among `overridden`. A bad
// value is reported, and leaves the default.
void ReadEnvironment(absl::Span<const ringtrace_option> overridden,
                     Config& config, Problems& problems);

// Whether the environment asks for a recording.
bool EnvironmentNamesOutput();

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_CONFIG_H_
