// The C API's structs that start with `size`. The caller's may be shorter or
// longer than the library's, if it was compiled with another release.

#ifndef RINGTRACE_CORE_RECORD_SIZED_H_
#define RINGTRACE_CORE_RECORD_SIZED_H_

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "absl/strings/string_view.h"
#include "ringtrace/c.h"
#include "ringtrace/handles.h"

namespace ringtrace::internal {

// Fills in `result`, unless it is null, and returns its `ok`: 1 if there is no
// message.
inline int Answer(absl::string_view message, uint64_t dropped,
                  ringtrace_result* result) {
  ringtrace_result whole = {};
  whole.ok = message.empty() ? 1 : 0;
  whole.dropped = dropped;
  message.copy(whole.message, sizeof(whole.message) - 1);
  if (result != nullptr) {
    whole.size = result->size;
    std::memcpy(result, &whole, std::min(whole.size, sizeof(whole)));
  }
  return whole.ok;
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_SIZED_H_
