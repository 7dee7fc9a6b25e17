#ifndef RINGTRACE_INTERNAL_CLOCK_GENERIC_H_
#define RINGTRACE_INTERNAL_CLOCK_GENERIC_H_

#include <cstdint>
#include <ctime>

#include "ringtrace/internal/mode.h"

namespace ringtrace::internal {

// The OS clock, since reading the counter of an ARMv7 core can raise SIGILL.
RINGTRACE_INTERNAL_INLINE uint64_t ReadTicks() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return uint64_t{static_cast<uint32_t>(now.tv_sec)} * 1000000000U +
         static_cast<uint32_t>(now.tv_nsec);
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_CLOCK_GENERIC_H_
