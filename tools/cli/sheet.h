// A table that is filled once, and shown as text, CSV or JSON.

#ifndef RINGTRACE_TOOLS_CLI_SHEET_H_
#define RINGTRACE_TOOLS_CLI_SHEET_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/model/catalog.h"
#include "tools/cli/terminal.h"

namespace ringtrace::internal {

struct SheetRow;
// Columns come in the order in which they first appear.
using Sheet = std::vector<SheetRow>;

// By default a null.
struct Cell {
  enum class Type : uint8_t { kNull, kText, kNumber, kShapes, kNested };

  static Cell Text(absl::string_view text);
  static Cell Number(const std::string& digits);
  static Cell Count(uint64_t count);
  static Cell Micros(double ns);
  static Cell Micros(int64_t ns);
  static Cell Percent(std::optional<double> percent);
  static Cell Rate(std::optional<double> rate);
  // These are null if there is no text, number or shape.
  static Cell TextIfAny(absl::string_view text);
  static Cell CountIfAny(uint64_t count);
  static Cell ShapesIfAny(const Shapes& shapes);
  static Cell Nested(const Sheet& sheet);  // For JSON alone.

  Type type = Type::kNull;
  std::string exact;        // For CSV and JSON.
  std::string shown = "-";  // For people, and safe on a terminal.
};

struct Field {
  // Either may be empty, which leaves the field out of those formats.
  absl::string_view key;      // In CSV and JSON.
  absl::string_view heading;  // In text.
  Cell cell;
};

struct SheetRow {
  SheetRow& Add(absl::string_view key, absl::string_view heading, Cell cell) {
    fields.push_back({key, heading, std::move(cell)});
    return *this;
  }
  // Numbers and names, or nulls.
  SheetRow& AddSession(const SessionDef* session, bool with_pid = false);
  SheetRow& AddSubgraph(const SubgraphDef* subgraph);

  std::vector<Field> fields;
  Tint tint = Tint::kPlain;
};

// The title, the table and a blank line; nothing if there is no row. A column
// of nulls is left out.
std::string SheetText(absl::string_view title, const Sheet& sheet);
// `model` gives the columns if there is no row.
std::string SheetCsv(const Sheet& sheet, const SheetRow& model);
// An array of objects.
std::string SheetJson(const Sheet& sheet);
// "LITTLE core" as "little_core", for a value that scripts compare.
std::string KeyOfWords(absl::string_view words);
// An array of strings.
std::string TextsJson(const std::vector<std::string>& texts);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_SHEET_H_
