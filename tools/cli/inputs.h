// Reads traces for a command, and says what they lack.

#ifndef RINGTRACE_TOOLS_CLI_INPUTS_H_
#define RINGTRACE_TOOLS_CLI_INPUTS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "tools/readers/reader.h"

namespace ringtrace::internal {

// ReadTrace for each file, with a progress bar, and with its offset unless
// there are none. The parts of a timeline are read as one file. Says the new
// notes, and the error if it returns false. Sessions that would look alike get
// the names of their files.
[[nodiscard]] bool ReadInputs(const std::vector<std::string>& paths,
                              const std::vector<int64_t>& offsets_ns,
                              ReadOptions options, Trace& trace, Sink& sink,
                              std::vector<std::string>& notes);

// The paths, with those that are parts of one timeline together.
std::vector<std::vector<std::string>> WholeInputs(
    const std::vector<std::string>& paths);

// A line for each count that is not 0.
std::vector<std::string> FaultLines(const Trace& trace);
void TellFaults(const Trace& trace);

// Whether both exist and are one file, by any link. "-" is standard input.
bool IsSameFile(const std::string& a, const std::string& b);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_INPUTS_H_
