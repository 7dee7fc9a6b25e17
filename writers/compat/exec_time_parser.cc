// Reads the one shape of JSON that a table has, so that the library needs no
// JSON dependency, and an error can say what belongs where it is.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "ringtrace/exec_time.h"
#include "writers/compat/exec_time_file.h"

namespace ringtrace::internal {
namespace {

// Half a surrogate pair comes out as invalid UTF-8.
std::string Utf16ToUtf8(const std::u16string& units) {
  std::string text;
  for (size_t i = 0; i < units.size(); ++i) {
    uint32_t code = units[i];
    if (code >> 10 == 0x36 && units[i + 1] >> 10 == 0x37) {
      code = 0x10000 + ((code & 0x3ff) << 10 | (units[++i] & 0x3ffU));
    }
    const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    constexpr uint32_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
    text += static_cast<char>(kLeads[more] | code >> 6 * more);
    for (int shift = 6 * (more - 1); shift >= 0; shift -= 6) {
      text += static_cast<char>(0x80 | (code >> shift & 0x3f));
    }
  }
  return text;
}

// Without its byte order mark. Windows PowerShell saves UTF-16.
std::string ExecTimeUtf8(absl::string_view bytes) {
  const bool little = absl::ConsumePrefix(&bytes, "\xff\xfe");
  if (!little && !absl::ConsumePrefix(&bytes, "\xfe\xff")) {
    return std::string(absl::StripPrefix(bytes, "\xef\xbb\xbf"));
  }
  std::u16string units;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    units += static_cast<char16_t>(static_cast<uint8_t>(bytes[little]) << 8 |
                                   static_cast<uint8_t>(bytes[!little]));
  }
  return Utf16ToUtf8(units).append(bytes.data(), bytes.size());
}

// Each step returns false once `error_` is set.
class ExecTimeParser {
 public:
  explicit ExecTimeParser(absl::string_view text) : text_(text), rest_(text) {}

  absl::StatusOr<ExecTimes> Parse() {
    if (AtEnd()) return ExecTimes();
    ExecTimes::Key key;
    const auto list = [&] {
      return Flag(std::get<2>(key)) && Expect(":") &&
             Items("[", "]", [&] { return Entry(key); });
    };
    const auto type = [&] {
      return String("the type of an op", std::get<1>(key)) && Expect(":") &&
             Items("{", "}", list);
    };
    const auto backend = [&] {
      return String("a backend", std::get<0>(key)) && Expect(":") &&
             Items("{", "}", type);
    };
    if (!Items("{", "}", backend) ||
        (!AtEnd() && !Expected("the end of the file"))) {
      return error_;
    }
    return std::move(times_);
  }

 private:
  bool Fail(absl::string_view cause) {
    const absl::string_view read = text_.substr(0, text_.size() - rest_.size());
    const absl::string_view line = read.substr(read.rfind('\n') + 1);
    const auto column = std::count_if(
        line.begin(), line.end(), [](char c) { return (c & 0xc0) != 0x80; });
    error_ = absl::InvalidArgumentError(
        absl::StrCat("line ", std::count(read.begin(), read.end(), '\n') + 1,
                     ", column ", column + 1, ": ", cause));
    return false;
  }

  bool Expected(absl::string_view what) {
    std::string found = "the end of the file";
    if (!rest_.empty() && absl::ascii_isgraph(static_cast<uint8_t>(rest_[0]))) {
      size_t size = 1;
      if (!absl::StrContains(",:[]{}", rest_[0])) {
        size = rest_.substr(0, 24).find_first_of(",:[]{} \t\r\n");
      }
      found = absl::StrCat(
          "'", ValidUtf8(rest_.substr(0, std::min<size_t>(size, 24))), "'");
    } else if (!rest_.empty()) {
      found = absl::StrCat(
          "the byte 0x",
          absl::Hex(static_cast<uint8_t>(rest_[0]), absl::kZeroPad2));
    }
    return Fail(absl::StrCat("expected ", what, ", found ", found));
  }

  // Skips white space.
  bool AtEnd() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return rest_.empty();
  }
  bool Take(absl::string_view mark) {
    return !AtEnd() && absl::ConsumePrefix(&rest_, mark);
  }
  bool Expect(absl::string_view mark) {
    return Take(mark) || Expected(absl::StrCat("'", mark, "'"));
  }

  // A comma after the last item, as deleting a line leaves, does no harm.
  template <typename Item>
  bool Items(absl::string_view open, absl::string_view close, Item item) {
    if (!Expect(open)) return false;
    while (!Take(close)) {
      if (!item()) return false;
      if (Take(",")) continue;
      return Take(close) || Expected(absl::StrCat("',' or '", close, "'"));
    }
    return true;
  }

  // What follows a backslash.
  bool Escape(std::u16string& units) {
    constexpr absl::string_view kLetters = "\"\\/bfnrt";
    constexpr char16_t kMeanings[] = u"\"\\/\b\f\n\r\t";
    const size_t letter =
        rest_.empty() ? kLetters.npos : kLetters.find(rest_[0]);
    if (letter != kLetters.npos) {
      units += kMeanings[letter];
      rest_.remove_prefix(1);
      return true;
    }
    uint32_t unit = 0;
    if (rest_.size() < 5 || rest_[0] != 'u' ||
        std::from_chars(rest_.data() + 1, rest_.data() + 5, unit, 16).ptr !=
            rest_.data() + 5) {
      return Expected("an escape such as \\n or \\u00e9");
    }
    units += static_cast<char16_t>(unit);
    rest_.remove_prefix(5);
    return true;
  }

  bool String(absl::string_view what, std::string& text) {
    if (!Take("\"")) return Expected(absl::StrCat(what, " in double quotes"));
    const absl::string_view start = rest_;
    text.clear();
    while (!absl::ConsumePrefix(&rest_, "\"")) {
      if (rest_.empty() || static_cast<uint8_t>(rest_[0]) < ' ') {
        return Expected("a closing quote");
      }
      std::u16string units;
      while (absl::ConsumePrefix(&rest_, "\\")) {
        if (!Escape(units)) return false;
      }
      if (units.empty()) {
        text += rest_[0];
        rest_.remove_prefix(1);
      }
      text += Utf16ToUtf8(units);
    }
    if (ValidUtf8(text) == text) return true;
    rest_ = start;
    return Fail("this name is not valid UTF-8");
  }

  bool Flag(bool& quantized) {
    quantized = Take("\"1\"");
    return quantized || Take("\"0\"") || Expected("\"0\" or \"1\" (quantized)");
  }

  // Also as 120.0 or 1.2e2, which tools that hold numbers as doubles write.
  bool Number(absl::string_view what, uint64_t max, uint64_t& number) {
    AtEnd();
    const absl::string_view digits =
        rest_.substr(0, rest_.find_first_not_of("0123456789+-.eE"));
    double value = 0;
    if (!absl::SimpleAtod(digits, &value) || value < 0 ||
        value > static_cast<double>(max) || value != std::floor(value)) {
      return Expected(absl::StrCat(what, " (a whole number, 0 to ", max, ")"));
    }
    number = static_cast<uint64_t>(value);
    rest_.remove_prefix(digits.size());
    return true;
  }

  bool Entry(const ExecTimes::Key& key) {
    AtEnd();
    const absl::string_view start = rest_;
    uint64_t size = 0;
    uint64_t number = 0;
    if (!Expect("[") || !Number("a size", ExecTimes::kMaxSize, size) ||
        !Expect(",") ||
        !Number("a time", ExecTimeTable::kUnsupported, number) ||
        !Expect("]")) {
      return false;
    }
    const auto us = static_cast<int64_t>(number);
    const auto list = times_.lists().find(key);
    if (list != times_.lists().end() && list->second.count(size) > 0 &&
        list->second.at(size) != us) {
      rest_ = start;
      return Fail(absl::StrCat("size ", size, " has a second, different time"));
    }
    times_.Set(key, size, us);
    return true;
  }

  absl::string_view text_;
  absl::string_view rest_;
  absl::Status error_;
  ExecTimes times_;
};

}  // namespace

absl::StatusOr<ExecTimes> ParseExecTimes(absl::string_view text) {
  return ExecTimeParser(ExecTimeUtf8(text)).Parse();
}

}  // namespace ringtrace::internal
