#include "writers/text/numbers.h"

#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/model/printed.h"

namespace ringtrace::internal {

char* PutDuration(char* out, int64_t begin_ns, int64_t end_ns) {
  constexpr double kLargestExact = 0x1p53;
  constexpr double kHalfNanosecond = 0.0005;
  // Each quotient is what a reader makes of the decimal text.
  const double begin = static_cast<double>(begin_ns) / 1000;
  const double end = static_cast<double>(end_ns) / 1000;
  const double exact = static_cast<double>(end_ns - begin_ns) / 1000;
  const double gap = end - begin;
  // A tie must not pass by an error of rounding, since a reader rounds it up.
  const double tolerance = kHalfNanosecond - (exact + 1) * 0x1p-50;
  if (begin + exact == end || gap <= 0 || std::abs(gap - exact) >= tolerance) {
    return PutMicros(out, end_ns - begin_ns);
  }
  uint64_t scale = 10000;
  for (int decimals = 4; decimals <= 18; ++decimals, scale *= 10) {
    // So few decimals would give `exact` again.
    if (std::abs(gap - exact) * static_cast<double>(scale) < 0.4) continue;
    const double units = std::rint(gap * static_cast<double>(scale));
    if (units >= kLargestExact) break;
    const double read = units / static_cast<double>(scale);
    if (begin + read != end || std::abs(read - exact) >= tolerance) {
      continue;
    }
    const auto digits = static_cast<uint64_t>(units);
    char* point = PutInteger(out, digits / scale);
    // The leading 1 keeps the zeros after it, and gives way to the point.
    out = PutInteger(point, scale + digits % scale);
    *point = '.';
    return out;
  }
  return out + absl::SNPrintF(out, kMaxNumberSize, "%.17g", gap);
}

std::string ExactMicros(int64_t ns) {
  char text[kMaxNumberSize];
  return {text, PutMicros(text, ns)};
}

std::string RoundedMicros(double ns) {
  const int decimals = ns < 1e4 ? 3 : ns < 1e5 ? 2 : ns < 1e6 ? 1 : 0;
  return Printed("%.*f", decimals, ns / 1000);
}

std::string TimeWithUnit(int64_t ns) {
  constexpr const char* kUnits[] = {" ns", " µs", " ms", " s"};
  auto value = static_cast<double>(ns);
  size_t unit = 0;
  for (; unit < 3 && std::abs(value) >= 999.95; ++unit) value /= 1000;
  if (ns == 0) return "0";
  return (std::abs(value) < 9999 ? Printed("%.4g", value)
                                 : Printed("%.0f", value)) +
         kUnits[unit];
}

std::string PercentText(std::optional<double> percent) {
  return percent ? Printed("%.1f%%", *percent) : "-";
}

std::string RateText(std::optional<double> rate) {
  if (!rate) return "-";
  return *rate < 99.95 ? Printed("%#.3g", *rate) : Printed("%.0f", *rate);
}

std::string NumberText(std::variant<int64_t, double> value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) {
    return absl::StrCat(*integer);
  }
  const double real = *std::get_if<double>(&value);
  if (std::isnan(real)) return "NaN";
  if (std::isinf(real)) return real < 0 ? "-Infinity" : "Infinity";
  std::string text = Printed("%.15g", real);
  double read = 0;
  if (absl::SimpleAtod(text, &read) && read == real) return text;
  return Printed("%.17g", real);
}

}  // namespace ringtrace::internal
