#ifndef RINGTRACE_INTERNAL_CLOCK_AARCH64_H_
#define RINGTRACE_INTERNAL_CLOCK_AARCH64_H_

#include <cstdint>

#include "ringtrace/internal/mode.h"

namespace ringtrace::internal {

// No isb before it: that would drain the pipeline twice for each span.
RINGTRACE_INTERNAL_INLINE uint64_t ReadTicks() {
  uint64_t ticks;
  __asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_CLOCK_AARCH64_H_
