#include "tools/cli/sheet.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "writers/text/escape.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"

namespace ringtrace::internal {
namespace {

// One longer name sticks out, and does not widen all rows.
constexpr size_t kWidestColumn = 60;

using FieldName = absl::string_view Field::*;

std::vector<absl::string_view> ColumnsOf(const Sheet& sheet, FieldName name) {
  std::vector<absl::string_view> columns;
  for (const SheetRow& row : sheet) {
    for (const Field& field : row.fields) {
      if (!(field.*name).empty() &&
          std::count(columns.begin(), columns.end(), field.*name) == 0) {
        columns.push_back(field.*name);
      }
    }
  }
  return columns;
}

Cell CellIn(const SheetRow& row, FieldName name, absl::string_view column) {
  for (const Field& field : row.fields) {
    if (field.*name == column) return field.cell;
  }
  return {};
}

std::string CsvField(const Cell& cell) {
  if (cell.type == Cell::Type::kShapes) return "\"" + cell.shown + "\"";
  if (cell.type != Cell::Type::kText) return cell.exact;
  // CSV is often printed on a terminal too.
  std::string text = cell.shown;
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

Cell NumberedName(uint32_t number, absl::string_view mark,
                  absl::string_view name) {
  return Cell::Text(absl::StrCat(number, mark, name.empty() ? "" : " ", name));
}

}  // namespace

Cell Cell::Text(absl::string_view text) {
  return {Type::kText, ValidUtf8(text), TerminalText(text)};
}

Cell Cell::Number(const std::string& digits) {
  return {Type::kNumber, digits, digits};
}

Cell Cell::Count(uint64_t count) { return Number(absl::StrCat(count)); }

Cell Cell::Micros(double ns) {
  return {Type::kNumber, absl::StrFormat("%.3f", ns / 1000), RoundedMicros(ns)};
}

Cell Cell::Micros(int64_t ns) {
  return {Type::kNumber, ExactMicros(ns), RoundedMicros(ns)};
}

Cell Cell::Percent(std::optional<double> percent) {
  if (!percent || !std::isfinite(*percent)) return {};
  return {Type::kNumber, absl::StrFormat("%.2f", *percent),
          PercentText(percent)};
}

Cell Cell::Rate(std::optional<double> rate) {
  if (!rate) return {};
  return {Type::kNumber, absl::StrFormat("%.6g", *rate), RateText(rate)};
}

Cell Cell::TextIfAny(absl::string_view text) {
  return text.empty() ? Cell() : Text(text);
}

Cell Cell::CountIfAny(uint64_t count) {
  return count == 0 ? Cell() : Count(count);
}

Cell Cell::ShapesIfAny(const Shapes& shapes) {
  if (shapes.empty()) return {};
  return {Type::kShapes, ShapesJson(shapes), ShapesText(shapes)};
}

Cell Cell::Nested(const Sheet& sheet) {
  return {Type::kNested,
          absl::StrReplaceAll(SheetJson(sheet), {{"\n", "\n  "}})};
}

SheetRow& SheetRow::AddSession(const SessionDef* session, bool with_pid) {
  const bool known = session != nullptr;
  return Add("pid", with_pid ? "pid" : "",
             known ? Cell::Count(session->process->pid) : Cell())
      .Add("session", "", known ? Cell::Count(session->number) : Cell())
      .Add("session_name", "", known ? Cell::Text(session->name) : Cell())
      .Add("", "session",
           known ? NumberedName(session->number, session->pooled ? "+" : "",
                                session->name)
                 : Cell());
}

SheetRow& SheetRow::AddSubgraph(const SubgraphDef* subgraph) {
  const bool known = subgraph != nullptr;
  return Add("subgraph", "", known ? Cell::Count(subgraph->index) : Cell())
      .Add("subgraph_name", "", known ? Cell::Text(subgraph->name) : Cell())
      .Add("", "subgraph",
           known ? NumberedName(subgraph->index, "", subgraph->name) : Cell());
}

std::string SheetText(absl::string_view title, const Sheet& sheet) {
  if (sheet.empty()) return "";
  std::vector<std::string> lines(sheet.size() + 1);
  for (const absl::string_view column : ColumnsOf(sheet, &Field::heading)) {
    std::vector<std::string> texts = {std::string(column)};
    size_t width = DisplayWidth(column);
    Cell::Type type = Cell::Type::kNull;
    for (const SheetRow& row : sheet) {
      Cell cell = CellIn(row, &Field::heading, column);
      type = std::max(type, cell.type);
      width = std::clamp(DisplayWidth(cell.shown), width, kWidestColumn);
      texts.push_back(std::move(cell.shown));
    }
    if (type == Cell::Type::kNull) continue;
    for (size_t i = 0; i < lines.size(); ++i) {
      const std::string gap(width - std::min(width, DisplayWidth(texts[i])),
                            ' ');
      absl::StrAppend(
          &lines[i], "  ",
          type == Cell::Type::kText ? texts[i] + gap : gap + texts[i]);
    }
  }
  std::string out = Tinted(Tint::kBold, title) + "\n";
  for (size_t i = 0; i < lines.size(); ++i) {
    absl::StrAppend(&out,
                    Tinted(i == 0 ? Tint::kPlain : sheet[i - 1].tint,
                           absl::StripTrailingAsciiWhitespace(lines[i])),
                    "\n");
  }
  return out + "\n";
}

std::string SheetCsv(const Sheet& sheet, const SheetRow& model) {
  const std::vector<absl::string_view> columns =
      sheet.empty() ? ColumnsOf({model}, &Field::key)
                    : ColumnsOf(sheet, &Field::key);
  std::string out = absl::StrJoin(columns, ",") + "\n";
  for (const SheetRow& row : sheet) {
    for (const absl::string_view column : columns) {
      absl::StrAppend(&out, CsvField(CellIn(row, &Field::key, column)), ",");
    }
    out.back() = '\n';
  }
  return out;
}

std::string SheetJson(const Sheet& sheet) {
  std::string out = "[";
  for (const SheetRow& row : sheet) {
    out += out.size() == 1 ? "\n  {" : ",\n  {";
    for (const Field& field : row.fields) {
      if (field.key.empty()) continue;
      const Cell& cell = field.cell;
      absl::StrAppend(&out, out.back() == '{' ? "\"" : ", \"", field.key,
                      "\": ",
                      cell.type == Cell::Type::kNull   ? "null"
                      : cell.type == Cell::Type::kText ? JsonString(cell.exact)
                                                       : cell.exact);
    }
    out += "}";
  }
  return out + "]";
}

std::string KeyOfWords(absl::string_view words) {
  return absl::AsciiStrToLower(absl::StrReplaceAll(words, {{" ", "_"}}));
}

std::string TextsJson(const std::vector<std::string>& texts) {
  const auto quote = [](std::string* out, const std::string& text) {
    *out += JsonString(ValidUtf8(text));
  };
  return absl::StrCat("[", absl::StrJoin(texts, ", ", quote), "]");
}

}  // namespace ringtrace::internal
