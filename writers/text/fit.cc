#include "writers/text/fit.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "writers/text/escape.h"

namespace ringtrace::internal {
namespace {

using NameWords = std::vector<absl::string_view>;

// Each word has the mark that ends it. One that is long is cut at lesser marks,
// and at last between any two characters.
void SplitName(absl::string_view text, size_t longest, size_t level,
               NameWords& words) {
  constexpr absl::string_view kMarks[] = {"/ ;", "._-:,"};
  if (level == std::size(kMarks)) {
    while (!text.empty()) {
      size_t size = std::min(std::max<size_t>(longest / 3, 1), text.size());
      while (size < text.size() && (text[size] & 0xc0) == 0x80) ++size;
      words.push_back(text.substr(0, size));
      text.remove_prefix(size);
    }
    return;
  }
  while (!text.empty()) {
    const size_t end =
        std::min(text.find_first_of(kMarks[level]), text.size() - 1);
    const absl::string_view word = text.substr(0, end + 1);
    text.remove_prefix(word.size());
    if (DisplayWidth(word) <= longest) {
      words.push_back(word);
    } else {
      SplitName(word, longest, level + 1, words);
    }
  }
}

// As "layer.11" has, and "conv2d" has not.
bool HasOwnNumber(absl::string_view word) {
  for (size_t i = 0; i < word.size(); ++i) {
    if (absl::ascii_isdigit(static_cast<unsigned char>(word[i])) &&
        (i == 0 ||
         !absl::ascii_isalnum(static_cast<unsigned char>(word[i - 1])))) {
      return true;
    }
  }
  return false;
}

std::string JoinKept(const NameWords& words, const std::vector<bool>& kept) {
  std::string text;
  for (size_t i = 0; i < words.size(); ++i) {
    if (kept[i]) {
      absl::StrAppend(&text, words[i]);
    } else if (i == 0 || kept[i - 1]) {
      text += "…";
    }
  }
  return text;
}

}  // namespace

std::vector<std::string> ShortenApart(std::vector<std::string> texts,
                                      size_t limit) {
  // Beyond this the search for the best words takes too long.
  constexpr size_t kLongest = 400;
  const auto fits = [limit](const std::string& text) {
    return DisplayWidth(text) <= limit;
  };
  if (absl::c_all_of(texts, fits)) return texts;
  std::map<std::string, NameWords> distinct;
  std::map<absl::string_view, size_t> users;
  for (std::string& text : texts) {
    if (fits(text)) continue;
    text = Shorten(text, kLongest);
    const auto [entry, is_new] = distinct.try_emplace(text);
    if (!is_new) continue;
    NameWords& words = entry->second;
    SplitName(entry->first, limit - std::min<size_t>(limit, 2), 0, words);
    for (const auto& word : std::set(words.begin(), words.end())) ++users[word];
  }
  std::map<absl::string_view, std::string> shortened;
  for (const auto& entry : distinct) {
    const NameWords& words = entry.second;
    const bool is_path = entry.first.find('/') != std::string::npos &&
                         entry.first.find(" / ") == std::string::npos;
    const auto rank = [&](size_t i) {
      const size_t count = users[words[i]];
      const bool has_number = HasOwnNumber(words[i]);
      const bool is_common = count == distinct.size();
      return std::tuple(is_common, is_common ? 0 : count, !has_number,
                        is_path ? words.size() - i : i);
    };
    std::vector<size_t> order(words.size());
    std::iota(order.begin(), order.end(), 0);
    absl::c_sort(order, [&](size_t a, size_t b) { return rank(a) < rank(b); });
    std::vector<bool> kept(words.size());
    for (const size_t i : order) {
      kept[i] = true;
      kept[i] = fits(JoinKept(words, kept));
    }
    shortened[entry.first] = JoinKept(words, kept);
  }
  for (std::string& text : texts) {
    if (!fits(text)) text = shortened[text];
  }
  return texts;
}

std::string Wrapped(absl::string_view line, size_t width, size_t indent) {
  std::string out;
  size_t used = 0;
  bool has_word = false;
  while (!line.empty()) {
    // A word with the spaces before it.
    absl::string_view word =
        line.substr(0, line.find(' ', line.find_first_not_of(' ')));
    line.remove_prefix(word.size());
    if (has_word && used + DisplayWidth(word) > width) {
      word.remove_prefix(std::min(word.find_first_not_of(' '), word.size()));
      absl::StrAppend(&out, "\n", std::string(indent, ' '));
      used = indent;
    }
    const size_t room = std::max<size_t>(width - std::min(used, width), 8);
    const std::string fitting = ShortenApart({std::string(word)}, room)[0];
    out += fitting;
    used += DisplayWidth(fitting);
    has_word = true;
  }
  return out + "\n";
}

}  // namespace ringtrace::internal
