// absl::StrFormat for code that runs in a host. That one grows its string from
// a destructor, and so ends the process when there is no memory.

#ifndef RINGTRACE_CORE_MODEL_PRINTED_H_
#define RINGTRACE_CORE_MODEL_PRINTED_H_

#include <cstddef>
#include <string>

#include "absl/strings/str_format.h"

namespace ringtrace::internal {

template <typename... Args>
std::string Printed(const absl::FormatSpec<Args...>& format,
                    const Args&... args) {
  char start[64];
  const auto size = static_cast<size_t>(
      absl::SNPrintF(start, sizeof(start), format, args...));
  if (size < sizeof(start)) return {start, size};
  std::string text(size, '\0');
  absl::SNPrintF(text.data(), size + 1, format, args...);
  return text;
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_PRINTED_H_
