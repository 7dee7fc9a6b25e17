#include "writers/text/table_views.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "writers/text/escape.h"
#include "writers/text/fit.h"
#include "writers/text/numbers.h"

namespace ringtrace::internal {
namespace {

// A longer cell sticks out, rather than widening every row.
constexpr size_t kWidestMarkdownColumn = 48;
constexpr size_t kWidestTextColumn = 60;

std::string PaddedCell(const std::string& text, size_t width, bool left) {
  const std::string gap(width - std::min(width, DisplayWidth(text)), ' ');
  return left ? text + gap : gap + text;
}

constexpr size_t kTextGap = 2;

struct TextColumn {
  const Column* column;
  std::vector<std::string> texts;
  size_t width;
};

void FitTextColumns(const Table& table, size_t width,
                    std::vector<TextColumn>& columns) {
  const auto too_wide = [&] {
    size_t sum = 0;
    for (const TextColumn& column : columns) sum += kTextGap + column.width;
    return sum > width;
  };
  const auto narrow = [&](size_t least) {
    const auto room = [](const TextColumn& column) {
      return column.column->type == Cell::Type::kText &&
                     column.width > DisplayWidth(column.column->heading)
                 ? column.width
                 : 0;
    };
    while (too_wide()) {
      TextColumn& widest = *absl::c_max_element(
          columns, [&](auto& a, auto& b) { return room(a) < room(b); });
      if (room(widest) <= least) return;
      --widest.width;
    }
  };
  for (const std::string& heading : table.spare()) {
    std::vector<size_t> widths;
    widths.reserve(columns.size());
    for (const TextColumn& column : columns) widths.push_back(column.width);
    narrow(24);
    if (!too_wide()) return;
    // Texts get back what the spare column leaves.
    for (size_t i = 0; i < columns.size(); ++i) columns[i].width = widths[i];
    const auto spare = absl::c_find_if(columns, [&](const TextColumn& column) {
      return column.column->heading == heading;
    });
    if (spare != columns.end()) columns.erase(spare);
  }
  narrow(12);
}

std::string MarkdownCell(const Cell& cell) {
  if (cell.type == Cell::Type::kBlank) return "";
  const bool escape =
      cell.type == Cell::Type::kText || cell.type == Cell::Type::kShapes;
  return escape ? MarkdownText(cell.Rounded()) : cell.Rounded();
}

std::string CsvCell(const Cell& cell) {
  if (!cell.known()) return "";
  if (cell.type == Cell::Type::kShapes) return "\"" + cell.Rounded() + "\"";
  if (cell.type != Cell::Type::kText) return cell.Exact();
  // CSV is often printed on a terminal too.
  std::string text = TerminalText(cell.Exact());
  // A spreadsheet would run it as a formula or turn it into a number, quoted
  // or not.
  double number = 0;
  const absl::string_view start = absl::StripLeadingAsciiWhitespace(text);
  if (start.find_first_of("=+-@") == 0 || absl::SimpleAtod(text, &number)) {
    text.insert(0, "'");
  }
  // Some locales split at semicolons.
  if (text.find_first_of(",;\" ") == std::string::npos) return text;
  return absl::StrCat("\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string JsonCell(const Cell& cell) {
  if (!cell.known()) return "null";
  return cell.type == Cell::Type::kText ? JsonString(ValidUtf8(cell.Exact()))
                                        : cell.Exact();
}

// The page sorts numbers and chooses their units, so it gets them unrounded.
std::string PageCell(const Cell& cell) {
  if (const auto* n = std::get_if<int64_t>(&cell.value)) return NumberText(*n);
  if (const auto* n = std::get_if<double>(&cell.value)) return NumberText(*n);
  return cell.type == Cell::Type::kCount || !cell.known()
             ? JsonCell(cell)
             : JsonString(cell.Rounded());
}

const char* PageType(Cell::Type type) {
  return type == Cell::Type::kCount     ? "count"
         : type == Cell::Type::kTime    ? "time"
         : type == Cell::Type::kPercent ? "percent"
         : type == Cell::Type::kRate    ? "rate"
                                        : "text";
}

}  // namespace

std::string TableMarkdown(const Table& table) {
  std::vector<std::string> lines(table.rows() + 1);
  std::string rule;
  bool left = true;  // Until the first column of numbers.
  for (const Column* column : table.ColumnsIn(kInMarkdown)) {
    left = left && !column->is_number();
    std::vector<std::string> texts = {column->heading};
    for (const Cell& cell : column->cells) texts.push_back(MarkdownCell(cell));
    size_t width = 3;
    for (const std::string& text : texts) {
      const size_t own = DisplayWidth(text);
      if (own <= kWidestMarkdownColumn) width = std::max(width, own);
    }
    for (size_t i = 0; i < lines.size(); ++i) {
      absl::StrAppend(&lines[i], "| ", PaddedCell(texts[i], width, left), " ");
    }
    absl::StrAppend(&rule, "| ", std::string(width - 1, '-'),
                    left ? "- " : ": ");
  }
  lines.insert(lines.begin() + 1, rule);
  std::string out;
  for (const std::string& line : lines) absl::StrAppend(&out, line, "|\n");
  return out + "\n";
}

std::vector<std::string> TableTextLines(const Table& table, size_t width) {
  std::vector<TextColumn> columns;
  for (const Column* column : table.ColumnsIn(kInText)) {
    if (!column->any_known()) continue;
    TextColumn made = {column, {}, DisplayWidth(column->heading)};
    for (const Cell& cell : column->cells) {
      made.texts.push_back(
          cell.type == Cell::Type::kBlank ? "" : TerminalText(cell.Rounded()));
      made.width = std::max(
          made.width,
          std::min(DisplayWidth(made.texts.back()), kWidestTextColumn));
    }
    columns.push_back(std::move(made));
  }
  FitTextColumns(table, width, columns);

  const size_t height = table.rows() + 1;
  std::vector<std::string> lines(height);
  size_t used = 0;
  const auto draw = [&](const TextColumn& column) {
    for (size_t i = 0; i < height; ++i) {
      absl::StrAppend(
          &lines[lines.size() - height + i], "  ",
          PaddedCell(i == 0 ? column.column->heading : column.texts[i - 1],
                     column.width, !column.column->is_number()));
    }
    used += kTextGap + column.width;
  };
  for (TextColumn& column : columns) {
    if (width != SIZE_MAX)
      column.texts = ShortenApart(std::move(column.texts), column.width);
    if (used > 0 && used + kTextGap + column.width > width) {
      lines.resize(lines.size() + height);
      used = 0;
      draw(columns[0]);
    }
    draw(column);
  }
  for (std::string& line : lines) absl::StripTrailingAsciiWhitespace(&line);
  return lines;
}

std::string TableCsv(const Table& table) {
  const std::vector<const Column*> columns = table.ColumnsWithKeys();
  std::string out;
  for (size_t line = 0; line <= table.rows(); ++line) {
    for (const Column* column : columns) {
      absl::StrAppend(
          &out, column == columns[0] ? "" : ",",
          line == 0 ? column->key : CsvCell(column->cells[line - 1]));
    }
    out += "\n";
  }
  return out;
}

std::string TableJson(const Table& table) {
  const std::vector<const Column*> columns = table.ColumnsWithKeys();
  std::string out = "[";
  for (size_t row = 0; row < table.rows(); ++row) {
    out += row == 0 ? "\n  {" : ",\n  {";
    for (const Column* column : columns) {
      absl::StrAppend(&out, column == columns[0] ? "\"" : ", \"", column->key,
                      "\": ", JsonCell(column->cells[row]));
    }
    out += "}";
  }
  return out + "]";
}

std::string TableForPage(const Table& table) {
  const std::vector<const Column*> columns = table.ColumnsIn(kInHtml);
  std::string out = R"({"columns":[)";
  for (const Column* column : columns) {
    absl::StrAppend(&out, column == columns[0] ? "[" : ",[",
                    JsonString(column->heading), ",",
                    JsonString(PageType(column->type)), "]");
  }
  out += R"(],"rows":[)";
  for (size_t row = 0; row < table.rows(); ++row) {
    out += row == 0 ? "[" : ",[";
    for (const Column* column : columns) {
      absl::StrAppend(&out, column == columns[0] ? "" : ",",
                      PageCell(column->cells[row]));
    }
    out += "]";
  }
  return out + "]}";
}

}  // namespace ringtrace::internal
