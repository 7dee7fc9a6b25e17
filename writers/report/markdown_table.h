// A Markdown table whose columns also line up as plain text.

#ifndef RINGTRACE_WRITERS_REPORT_MARKDOWN_TABLE_H_
#define RINGTRACE_WRITERS_REPORT_MARKDOWN_TABLE_H_

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace ringtrace::internal {

// Cells are Markdown already: see MarkdownText.
class MarkdownTable {
 public:
  // The first `text_columns` are set to the left, the rest to the right.
  MarkdownTable(size_t text_columns, std::vector<std::string> headings)
      : text_columns_(text_columns) {
    AddRow(std::move(headings));
  }

  // As many cells as there are headings.
  void AddRow(std::vector<std::string> cells) {
    rows_.push_back(std::move(cells));
  }

  // The table and a blank line.
  std::string Text() const;

 private:
  size_t text_columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_REPORT_MARKDOWN_TABLE_H_
