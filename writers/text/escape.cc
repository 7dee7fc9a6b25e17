#include "writers/text/escape.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/model/catalog.h"

namespace ringtrace::internal {
namespace {

struct CodePoint {
  uint32_t value;
  size_t size;
};

CodePoint CodePointAt(absl::string_view text, size_t at) {
  const auto lead = static_cast<uint8_t>(text[at]);
  if (lead < 0xc0) return {lead, 1};
  const size_t wanted = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  CodePoint code = {lead & (0x7fU >> wanted),
                    std::min(wanted, text.size() - at)};
  for (size_t i = 1; i < code.size; ++i) {
    code.value = code.value << 6 | (static_cast<uint8_t>(text[at + i]) & 0x3fU);
  }
  return code;
}

// Controls, line separators, and marks that turn the direction of text.
bool ActsOnDisplay(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || code == 0x61c ||
         code == 0x200e || code == 0x200f ||
         (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

// The main blocks of East Asian scripts and of emoji.
bool IsWideCharacter(uint32_t code) {
  return (code >= 0x2e80 && code <= 0xa4cf) ||
         (code >= 0xac00 && code <= 0xd7a3) ||
         (code >= 0xff00 && code <= 0xff60) ||
         (code >= 0x1f300 && code <= 0x3ffff);
}

std::string SpellOut(uint32_t code) {
  if (code == '\n') return "\\n";
  if (code == '\r') return "\\r";
  if (code == '\t') return "\\t";
  return code < 0x80 ? absl::StrCat("\\x", absl::Hex(code, absl::kZeroPad2))
                     : absl::StrCat("\\u", absl::Hex(code, absl::kZeroPad4));
}

bool IsMarkdownSyntax(absl::string_view text, size_t at) {
  const absl::string_view before = text.substr(0, at);
  const absl::string_view after = text.substr(at + 1);
  const auto is_word = [](char c) {
    return absl::ascii_isalnum(static_cast<unsigned char>(c));
  };
  switch (text[at]) {
    case '\\':
    case '`':
    case '*':
    case '[':
    case ']':
    case '<':
    case '|':
    case '~':
    case '&':
      return true;
    case '_':  // Within a word it is no emphasis.
      return before.empty() || after.empty() || !is_word(before.back()) ||
             !is_word(after.front());
    case '#':  // It would close a heading.
      return after.empty();
    case '$':  // Two make a formula on GitHub, and each op's label has one.
      return at > 0;
    case ':':
      return absl::StartsWith(after, "//");
    case '.':
      return absl::EndsWithIgnoreCase(before, "www");
    default:
      return false;
  }
}

}  // namespace

std::string JsonString(absl::string_view text) {
  std::string json = "\"";
  for (const char c : text) {
    if (static_cast<uint8_t>(c) < 0x20) {
      absl::StrAppend(&json, "\\u", absl::Hex(c, absl::kZeroPad4));
      continue;
    }
    if (c == '"' || c == '\\') json += '\\';
    json += c;
  }
  json += '"';
  return json;
}

std::string MarkdownText(absl::string_view text) {
  std::string out;
  for (size_t at = 0; at < text.size();) {
    const CodePoint code = CodePointAt(text, at);
    size_t size = code.size;
    if (ActsOnDisplay(code.value)) {
      out += SpellOut(code.value);
    } else if (code.value == ' ' && (at == 0 || at + 1 == text.size())) {
      out += "&#32;";  // A cell would be trimmed.
    } else if (code.value == '@' && at > 0 &&
               text.find('.', at) != absl::string_view::npos) {
      // Mail addresses are found after escapes are resolved, but not in code.
      size = text.find_first_not_of('@', at) - at;
      absl::StrAppend(&out, "`", text.substr(at, size), "`");
    } else {
      if (IsMarkdownSyntax(text, at)) out += '\\';
      out.append(text.data() + at, size);
    }
    at += size;
  }
  return out;
}

std::string TerminalText(absl::string_view text) {
  const auto printable = [](char c) {
    return absl::ascii_isprint(static_cast<unsigned char>(c));
  };
  const std::string valid = ValidUtf8(text);
  std::string out;
  for (auto at = valid.begin(); at != valid.end();) {
    const auto other = std::find_if_not(at, valid.end(), printable);
    out.append(at, other);
    at = std::find_if(other, valid.end(), printable);
    // Markdown's own syntax is all printable ASCII, so this only spells out.
    out += MarkdownText(std::string(other, at));
  }
  return out;
}

size_t DisplayWidth(absl::string_view text) {
  size_t width = 0;
  for (size_t at = 0; at < text.size();) {
    const CodePoint code = CodePointAt(text, at);
    width += IsWideCharacter(code.value) ? 2U : 1U;
    at += code.size;
  }
  return width;
}

std::string Shorten(absl::string_view text, size_t limit) {
  std::vector<size_t> starts;
  for (size_t at = 0; at < text.size(); at += CodePointAt(text, at).size) {
    starts.push_back(at);
  }
  if (starts.size() <= std::max<size_t>(limit, 2)) return absl::StrCat(text);
  const size_t tail = std::max<size_t>(limit, 3) / 3;
  const size_t head = std::max<size_t>(limit, 3) - tail - 1;
  return absl::StrCat(text.substr(0, starts[head]), "…",
                      text.substr(starts[starts.size() - tail]));
}

}  // namespace ringtrace::internal
