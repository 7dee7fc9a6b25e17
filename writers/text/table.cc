#include "writers/text/table.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "writers/text/fit.h"

namespace ringtrace::internal {

bool Column::any_known() const {
  return absl::c_any_of(cells, [](const Cell& cell) { return cell.known(); });
}

Table& Table::AddRow() {
  ++rows_;
  for (Column& column : columns_) column.cells.emplace_back();
  return *this;
}

Table& Table::Add(absl::string_view key, absl::string_view heading, Cell cell,
                  Views views) {
  if (heading.empty()) views = 0;
  // Two views may have different columns under one heading.
  auto column = absl::c_find_if(columns_, [&](const Column& other) {
    return other.key == key &&
           (!key.empty() || (other.views == views && other.heading == heading));
  });
  if (column == columns_.end()) {
    column = columns_.insert(
        column, Column{std::string(key), std::string(heading), views});
    column->cells.resize(rows_);
  }
  if (cell.type != Cell::Type::kBlank) column->type = cell.type;
  column->cells.back() = std::move(cell);
  return *this;
}

void Table::AddRowsOf(const Table& other) {
  for (size_t row = 0; row < other.rows_; ++row) {
    AddRow();
    for (const Column& column : other.columns_) {
      Add(column.key, column.heading, column.cells[row], column.views);
    }
  }
}

void Table::KeepFirstRows(size_t rows) {
  rows_ = std::min(rows_, rows);
  for (Column& column : columns_) column.cells.resize(rows_);
}

void Table::Hide(Headings headings) {
  for (Column& column : columns_) {
    if (absl::c_linear_search(headings, column.heading)) column.views = 0;
  }
}

void Table::HideUnknown(Headings headings) {
  for (Column& column : columns_) {
    const bool named =
        headings.size() == 0 || absl::c_linear_search(headings, column.heading);
    if (named && !column.any_known()) column.views = 0;
  }
}

void Table::Rename(absl::string_view heading, absl::string_view to) {
  for (Column& column : columns_) {
    if (column.heading == heading) column.heading = std::string(to);
  }
}

void Table::MoveToFront(Headings headings) {
  absl::c_stable_sort(columns_, [&](const Column& a, const Column& b) {
    return absl::c_find(headings, a.heading) <
           absl::c_find(headings, b.heading);
  });
}

void Table::MoveAfter(absl::string_view heading, absl::string_view other) {
  const auto find = [this](absl::string_view wanted) {
    return absl::c_find_if(columns_, [wanted](const Column& column) {
      return column.heading == wanted;
    });
  };
  const auto moved = find(heading);
  const auto before = find(other);
  if (moved != columns_.end() && before < moved)
    std::rotate(before + 1, moved, moved + 1);
}

void Table::Shorten(Headings headings, size_t limit) {
  for (Column& column : columns_) {
    if (column.views == 0 || !absl::c_linear_search(headings, column.heading))
      continue;
    std::vector<std::string*> places;
    std::vector<std::string> texts;
    for (Cell& cell : column.cells) {
      if (auto* text = std::get_if<std::string>(&cell.value)) {
        places.push_back(text);
        texts.push_back(*text);
      }
    }
    texts = ShortenApart(std::move(texts), limit);
    for (size_t i = 0; i < texts.size(); ++i) *places[i] = std::move(texts[i]);
  }
}

std::vector<const Column*> Table::ColumnsIn(Views view) const {
  std::vector<const Column*> found;
  for (const Column& column : columns_) {
    if ((column.views & view) != 0) found.push_back(&column);
  }
  return found;
}

std::vector<const Column*> Table::ColumnsWithKeys() const {
  std::vector<const Column*> found;
  for (const Column& column : columns_) {
    if (!column.key.empty()) found.push_back(&column);
  }
  return found;
}

}  // namespace ringtrace::internal
