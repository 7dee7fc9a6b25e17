// Boards' kernels have pages of 4, 16 or 64 KB, so the size is asked for.

#ifndef RINGTRACE_CORE_RECORD_PAGE_SIZE_H_
#define RINGTRACE_CORE_RECORD_PAGE_SIZE_H_

#include <unistd.h>

#include <cstddef>

namespace ringtrace::internal {

inline size_t PageBytes() { return static_cast<size_t>(getpagesize()); }

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_PAGE_SIZE_H_
