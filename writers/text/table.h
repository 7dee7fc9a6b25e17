// Rows and typed columns, which table_views.h draws in five ways.
//
//   Table table;
//   for (const Fruit& fruit : basket) {
//     table.AddRow()
//         .Add("name", "fruit", Cell::Text(fruit.name))
//         .Add("peel_us", "time to peel", Cell::Time(fruit.peel_ns));
//   }
//   std::string csv = TableCsv(table);

#ifndef RINGTRACE_WRITERS_TEXT_TABLE_H_
#define RINGTRACE_WRITERS_TEXT_TABLE_H_

#include <cstddef>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "writers/text/cell.h"

namespace ringtrace::internal {

// A set of the views for people. CSV and JSON have every column with a key.
using Views = unsigned;
inline constexpr Views kInText = 1;
inline constexpr Views kInMarkdown = 2;
inline constexpr Views kInHtml = 4;
inline constexpr Views kInAll = kInText | kInMarkdown | kInHtml;

struct Column {
  bool is_number() const { return type >= Cell::Type::kDigits; }
  bool any_known() const;

  std::string key;      // Its name in CSV and JSON.
  std::string heading;  // Its name in `views`.
  Views views = kInAll;
  Cell::Type type = Cell::Type::kBlank;  // That of its cells but blank ones.
  std::vector<Cell> cells = {};          // One for each row.
};

class Table {
 public:
  using Headings = std::initializer_list<absl::string_view>;

  // Begins a row of blank cells.
  Table& AddRow();
  // Fills a cell of the last row. A column not seen before goes at the end.
  // With no `heading`, it is only for CSV and JSON.
  Table& Add(absl::string_view key, absl::string_view heading, Cell cell,
             Views views = kInAll);
  // The same, for a column that CSV and JSON do not have.
  Table& Show(absl::string_view heading, Cell cell, Views views = kInAll) {
    return Add("", heading, std::move(cell), views);
  }
  void AddRowsOf(const Table& other);
  void KeepFirstRows(size_t rows);

  // These fit a finished table to one view. They name the exceptions, so a
  // column that the view has never heard of is still drawn.
  void Hide(Headings headings);
  // Those in which no cell is known: among `headings`, or else among all.
  void HideUnknown(Headings headings = {});
  void Rename(absl::string_view heading, absl::string_view to);
  void MoveToFront(Headings headings);
  void MoveAfter(absl::string_view heading, absl::string_view other);
  // The texts of these columns, as ShortenApart does.
  void Shorten(Headings headings, size_t limit);
  // Those that a narrow terminal leaves out, the first first.
  void Spare(Headings headings) {
    spare_ = std::vector<std::string>(headings.begin(), headings.end());
  }
  const std::vector<std::string>& spare() const { return spare_; }

  size_t rows() const { return rows_; }
  bool empty() const { return rows_ == 0; }
  std::vector<const Column*> ColumnsIn(Views view) const;
  std::vector<const Column*> ColumnsWithKeys() const;

 private:
  std::vector<Column> columns_;
  std::vector<std::string> spare_;
  size_t rows_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_TABLE_H_
