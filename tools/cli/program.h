// Runs a user's program for a command that records it.

#ifndef RINGTRACE_TOOLS_CLI_PROGRAM_H_
#define RINGTRACE_TOOLS_CLI_PROGRAM_H_

#include <optional>
#include <string>
#include <vector>

namespace ringtrace::internal {

// Returns its wait status, or nothing after saying why it did not start.
std::optional<int> RunPassingSignals(std::vector<std::string> program);

// Says what was looked for, and what may be done.
void TellOfNoOutput(const std::string& program, const std::string& prefix,
                    bool attached);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_PROGRAM_H_
