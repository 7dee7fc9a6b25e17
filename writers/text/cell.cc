#include "writers/text/cell.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/model/printed.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"

namespace ringtrace::internal {

Cell Cell::Text(absl::string_view text) {
  return {Type::kText, std::string(text)};
}

Cell Cell::Verbatim(const std::string& text) { return {Type::kVerbatim, text}; }

Cell Cell::Digits(const std::string& digits) { return {Type::kDigits, digits}; }

Cell Cell::Count(uint64_t count) { return {Type::kCount, absl::StrCat(count)}; }

Cell Cell::Percent(std::optional<double> percent) {
  return Cell{Type::kPercent, percent.value_or(0)}.If(percent &&
                                                      std::isfinite(*percent));
}

Cell Cell::Rate(std::optional<double> rate) {
  return Cell{Type::kRate, rate.value_or(0)}.If(rate.has_value());
}

Cell Cell::TextIfAny(absl::string_view text) {
  return Text(text).If(!text.empty());
}

Cell Cell::CountIfAny(uint64_t count) { return Count(count).If(count > 0); }

Cell Cell::ShapesIfAny(const Shapes& shapes) {
  return Cell{Type::kShapes, shapes}.If(!shapes.empty());
}

std::string Cell::Rounded() const {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* all = std::get_if<Shapes>(&value)) return ShapesText(*all);
  if (const auto* ns = std::get_if<int64_t>(&value)) return RoundedMicros(*ns);
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr) return "-";
  return type == Type::kTime      ? RoundedMicros(*real)
         : type == Type::kPercent ? PercentText(*real)
                                  : RateText(*real);
}

std::string Cell::Exact() const {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* all = std::get_if<Shapes>(&value)) return ShapesJson(*all);
  if (const auto* ns = std::get_if<int64_t>(&value))
    return *ns < 0 ? "-" + ExactMicros(-*ns) : ExactMicros(*ns);
  const auto* real = std::get_if<double>(&value);
  if (real == nullptr) return "";
  return type == Type::kTime      ? Printed("%.3f", *real / 1000)
         : type == Type::kPercent ? Printed("%.2f", *real)
                                  : Printed("%.6g", *real);
}

}  // namespace ringtrace::internal
