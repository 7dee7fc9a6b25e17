// One typed value of a table, and how it is spelled.

#ifndef RINGTRACE_WRITERS_TEXT_CELL_H_
#define RINGTRACE_WRITERS_TEXT_CELL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "absl/strings/string_view.h"
#include "core/model/catalog.h"

namespace ringtrace::internal {

// The variant of GCC 12 crashes if it runs out of memory while it is copied, so
// this one copies its member first.
struct CellValue
    : std::variant<std::monostate, std::string, Shapes, int64_t, double> {
  using variant::variant;
  CellValue() = default;
  CellValue(const CellValue& other)
      : variant(
            std::visit([](auto member) { return variant(std::move(member)); },
                       static_cast<const variant&>(other))) {}
  CellValue(CellValue&&) = default;
  CellValue& operator=(CellValue other) noexcept {
    variant::operator=(std::move(other));
    return *this;
  }
};

struct Cell {
  enum class Type : uint8_t {
    kBlank,  // The column does not apply to this row.
    kText,
    kShapes,
    kVerbatim,  // Markdown or JSON already, so only for that view.
    // The rest are numbers.
    kDigits,  // Formatted by the caller.
    kCount,
    kTime,
    kPercent,
    kRate,
  };

  static Cell Text(absl::string_view text);
  static Cell Verbatim(const std::string& text);
  static Cell Digits(const std::string& digits);
  static Cell Count(uint64_t count);
  static Cell Time(int64_t ns) { return {Type::kTime, ns}; }
  static Cell Time(double ns) { return {Type::kTime, ns}; }
  // These are unknown if there is no number, text or shape.
  static Cell Percent(std::optional<double> percent);
  static Cell Rate(std::optional<double> rate);
  static Cell TextIfAny(absl::string_view text);
  static Cell CountIfAny(uint64_t count);
  static Cell ShapesIfAny(const Shapes& shapes);

  // This cell, or else an unknown one of its type.
  Cell If(bool condition) const { return condition ? *this : Cell{type}; }
  bool known() const { return value.index() != 0; }

  // Neither escapes text, and both give times in microseconds.
  std::string Rounded() const;  // For people. "-" if unknown.
  std::string Exact() const;    // For programs. Empty if unknown.

  Type type = Type::kBlank;
  CellValue value = {};
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_CELL_H_
