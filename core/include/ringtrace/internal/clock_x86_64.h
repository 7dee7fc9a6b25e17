#ifndef RINGTRACE_INTERNAL_CLOCK_X86_64_H_
#define RINGTRACE_INTERNAL_CLOCK_X86_64_H_

#include <cstdint>

#include "ringtrace/internal/mode.h"

namespace ringtrace::internal {

// Not rdtscp: waiting for earlier instructions doubles the cost of a span.
RINGTRACE_INTERNAL_INLINE uint64_t ReadTicks() {
  return __builtin_ia32_rdtsc();
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_CLOCK_X86_64_H_
