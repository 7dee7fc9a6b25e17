// The text of a file as UTF-8, however it was saved.

#ifndef RINGTRACE_TOOLS_READERS_INPUT_TEXT_H_
#define RINGTRACE_TOOLS_READERS_INPUT_TEXT_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "tools/readers/input.h"

namespace ringtrace::internal {

enum class TextEncoding : uint8_t { kUtf8, kUtf16Little, kUtf16Big };

// Tells by a byte order mark, which it removes, or by where the zeros are.
TextEncoding TakeEncoding(absl::string_view& head);

class InputText {
 public:
  struct Place {
    uint64_t line = 1;
    uint64_t column = 1;  // In bytes of UTF-8.
  };

  explicit InputText(Input& input);

  // Some of the text that comes next; empty at the end.
  absl::string_view Next() {
    if (rest_.empty()) Refill();
    return rest_;
  }
  // Moves past the start of what Next gave.
  void Skip(size_t size);

  const Place& place() const { return place_; }

 private:
  void Refill();

  Input& input_;
  TextEncoding encoding_;
  std::string converted_;
  absl::string_view rest_;
  Place place_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_INPUT_TEXT_H_
