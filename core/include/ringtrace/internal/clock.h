// ReadTicks, for this architecture.

#ifndef RINGTRACE_INTERNAL_CLOCK_H_
#define RINGTRACE_INTERNAL_CLOCK_H_

#if defined(__x86_64__)
#include "ringtrace/internal/clock_x86_64.h"  // IWYU pragma: export
#elif defined(__aarch64__)
#include "ringtrace/internal/clock_aarch64.h"  // IWYU pragma: export
#else
#include "ringtrace/internal/clock_generic.h"  // IWYU pragma: export
#endif

#endif  // RINGTRACE_INTERNAL_CLOCK_H_
