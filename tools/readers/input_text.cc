#include "tools/readers/input_text.h"

#include "absl/strings/strip.h"

namespace ringtrace::internal {
namespace {

void AppendCodePoint(uint32_t code, std::string& out) {
  if (code < 0x80) return out.push_back(static_cast<char>(code));
  const int more = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out.push_back(static_cast<char>(0xff80U >> more | code >> (6 * more)));
  for (int i = more - 1; i >= 0; --i) {
    out.push_back(static_cast<char>(0x80U | (code >> (6 * i) & 0x3fU)));
  }
}

// Returns how many bytes it used: not half a unit, nor half a pair. A lone
// surrogate becomes invalid UTF-8, and is replaced like any other.
size_t AppendUtf16(absl::string_view bytes, bool big, std::string& out) {
  const auto unit = [bytes, big](size_t at) {
    return uint32_t{static_cast<uint8_t>(bytes[at + (big ? 0 : 1)])} << 8 |
           static_cast<uint8_t>(bytes[at + (big ? 1 : 0)]);
  };
  size_t at = 0;
  for (; at + 2 <= bytes.size(); at += 2) {
    uint32_t code = unit(at);
    if ((code & 0xfc00) == 0xd800) {
      if (at + 4 > bytes.size()) break;
      if ((unit(at + 2) & 0xfc00) == 0xdc00) {
        at += 2;
        code = 0x10000 + ((code & 0x3ff) << 10 | (unit(at) & 0x3ff));
      }
    }
    AppendCodePoint(code, out);
  }
  return at;
}

}  // namespace

TextEncoding TakeEncoding(absl::string_view& head) {
  if (absl::ConsumePrefix(&head, "\xff\xfe")) return TextEncoding::kUtf16Little;
  if (absl::ConsumePrefix(&head, "\xfe\xff")) return TextEncoding::kUtf16Big;
  if (absl::ConsumePrefix(&head, "\xef\xbb\xbf") || head.size() < 4) {
    return TextEncoding::kUtf8;
  }
  if (head[1] == 0 && head[3] == 0) return TextEncoding::kUtf16Little;
  if (head[0] == 0 && head[2] == 0) return TextEncoding::kUtf16Big;
  return TextEncoding::kUtf8;
}

InputText::InputText(Input& input) : input_(input) {
  const absl::string_view marked = input.Peek(4);
  absl::string_view head = marked;
  encoding_ = TakeEncoding(head);
  input.Skip(marked.size() - head.size());
}

void InputText::Skip(size_t size) {
  absl::string_view passed = rest_.substr(0, size);
  rest_.remove_prefix(size);
  for (size_t end = 0; (end = passed.find('\n')) != passed.npos;) {
    place_ = {place_.line + 1, 1};
    passed.remove_prefix(end + 1);
  }
  place_.column += passed.size();
}

void InputText::Refill() {
  rest_ = input_.Peek(4);
  if (encoding_ == TextEncoding::kUtf8) return input_.Skip(rest_.size());
  converted_.clear();
  input_.Skip(
      AppendUtf16(rest_, encoding_ == TextEncoding::kUtf16Big, converted_));
  rest_ = converted_;
}

}  // namespace ringtrace::internal
