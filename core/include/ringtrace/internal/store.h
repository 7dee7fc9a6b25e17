// The stores that put a record in a ring, for this architecture.

#ifndef RINGTRACE_INTERNAL_STORE_H_
#define RINGTRACE_INTERNAL_STORE_H_

// ThreadSanitizer does not see into assembly.
#if defined(__SANITIZE_THREAD__)
#define RINGTRACE_INTERNAL_TSAN
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define RINGTRACE_INTERNAL_TSAN
#endif
#endif

#if defined(__x86_64__) && !defined(RINGTRACE_INTERNAL_TSAN)
#include "ringtrace/internal/store_x86_64.h"  // IWYU pragma: export
#else
#include "ringtrace/internal/store_generic.h"  // IWYU pragma: export
#endif

#endif  // RINGTRACE_INTERNAL_STORE_H_
