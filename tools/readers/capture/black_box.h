// Reads the black boxes that dead processes have left.

#ifndef RINGTRACE_TOOLS_READERS_CAPTURE_BLACK_BOX_H_
#define RINGTRACE_TOOLS_READERS_CAPTURE_BLACK_BOX_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/model/sink.h"
#include "core/model/trace.h"

namespace ringtrace::internal {

// As ReadTrace, for the folder that RINGTRACE_BLACKBOX named or for one box in
// it. What was open at death arrives as spans with Ending::kUnfinished.
absl::Status RecoverBlackBox(const std::string& dir, uint64_t warmup,
                             Trace& trace, Sink& sink,
                             std::vector<std::string>& notes);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_CAPTURE_BLACK_BOX_H_
