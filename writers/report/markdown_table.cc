#include "writers/report/markdown_table.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "writers/text/escape.h"

namespace ringtrace::internal {

std::string MarkdownTable::Text() const {
  // A longer cell sticks out, rather than widening every row.
  constexpr size_t kWidest = 48;
  std::vector<size_t> widths(rows_[0].size(), 3);
  for (const auto& row : rows_) {
    for (size_t i = 0; i < widths.size(); ++i) {
      const size_t width = DisplayWidth(row[i]);
      if (width <= kWidest) widths[i] = std::max(widths[i], width);
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    for (size_t i = 0; i < widths.size(); ++i) {
      const size_t padding =
          widths[i] - std::min(widths[i], DisplayWidth(row[i]));
      const bool left = i < text_columns_;
      text.append("| ").append(left ? 0 : padding, ' ').append(row[i]);
      text.append(left ? padding + 1 : 1, ' ');
    }
    text += "|\n";
    if (&row != rows_.data()) continue;
    for (size_t i = 0; i < widths.size(); ++i) {
      absl::StrAppend(&text, "| ", std::string(widths[i] - 1, '-'),
                      i < text_columns_ ? "- " : ": ");
    }
    text += "|\n";
  }
  return text + "\n";
}

}  // namespace ringtrace::internal
