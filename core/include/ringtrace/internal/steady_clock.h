// The clock of spans whose times are given, and not taken as they are recorded.

#ifndef RINGTRACE_INTERNAL_STEADY_CLOCK_H_
#define RINGTRACE_INTERNAL_STEADY_CLOCK_H_

#include <chrono>
#include <cstdint>

namespace ringtrace::internal {

// CLOCK_MONOTONIC.
inline int64_t SteadyNs() {
  return std::chrono::steady_clock::now().time_since_epoch() /
         std::chrono::nanoseconds(1);
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_STEADY_CLOCK_H_
