// Writes the outputs of a live process from events that come from files.

#ifndef RINGTRACE_TOOLS_CLI_CONVERSION_H_
#define RINGTRACE_TOOLS_CLI_CONVERSION_H_

#include <functional>
#include <string>
#include <vector>

#include "core/model/sink.h"
#include "core/model/trace.h"
#include "core/stats/analysis.h"
#include "tools/cli/commands.h"
#include "writers/config.h"

namespace ringtrace::internal {

// Those of the variable, and then of the flags. Returns false after saying why.
bool ApplyDeadlines(const std::vector<std::string>& flags, Config& config);

// A line for each deadline in `flags` that no scope or run was held to.
std::vector<std::string> IdleDeadlines(const std::vector<std::string>& flags,
                                       const Analysis& analysis);

// Sets the prefix and the formats. Says why if it returns false.
[[nodiscard]] bool ApplyOutputFlags(const OutputFlags& flags, Config& config);

// Returns the exit status. `read` says why if it returns false, and no file is
// changed then. None of `inputs` is ever changed.
int WriteOutputs(const OutputFlags& flags,
                 const std::vector<std::string>& inputs,
                 const std::function<bool(Trace&, Sink&)>& read);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_CONVERSION_H_
