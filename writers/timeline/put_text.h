// Copies the pieces of an event, which are too short to be worth a call.

#ifndef RINGTRACE_WRITERS_TIMELINE_PUT_TEXT_H_
#define RINGTRACE_WRITERS_TIMELINE_PUT_TEXT_H_

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "absl/strings/string_view.h"

namespace ringtrace::internal {

// These write at `out`, and return the end of what they wrote.

template <size_t N>
char* PutLiteral(char* out, const char (&text)[N]) {
  std::memcpy(out, text, N - 1);
  return out + N - 1;
}

// `text` has kBlock bytes or more. The last block overlaps the one before.
template <size_t kBlock>
char* PutBlocks(char* out, absl::string_view text) {
  const size_t last = text.size() - kBlock;
  for (size_t at = 0; at < last; at += kBlock) {
    std::memcpy(out + at, text.data() + at, kBlock);
    __asm__("" : "+r"(at));  // Or a compiler makes a call of the loop.
  }
  std::memcpy(out + last, text.data() + last, kBlock);
  return out + text.size();
}

[[gnu::always_inline]] inline char* PutText(char* out, absl::string_view text) {
  if (text.size() >= 16) return PutBlocks<16>(out, text);
  if (text.size() >= 4) return PutBlocks<4>(out, text);
  return std::copy(text.begin(), text.end(), out);
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TIMELINE_PUT_TEXT_H_
