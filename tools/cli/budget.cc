#include "tools/cli/budget.h"

#include <cmath>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tools/cli/terminal.h"

namespace ringtrace::internal {
namespace {

using Figure = Budget::Figure;

bool ReadFigure(absl::string_view word, Budget& budget) {
  if (word == "mean" || word == "count" || word == "peak_rss") {
    budget.figure = word == "mean"    ? Figure::kMean
                    : word == "count" ? Figure::kCount
                                      : Figure::kPeakRss;
    return true;
  }
  word = word == "min"      ? "p0"
         : word == "median" ? "p50"
         : word == "max"    ? "p100"
                            : word;
  return absl::ConsumePrefix(&word, "p") &&
         absl::SimpleAtod(word, &budget.percent) && budget.percent >= 0 &&
         budget.percent <= 100;
}

bool ReadLimit(absl::string_view text, Budget& budget) {
  using Units = std::map<std::string, double>;
  const Units units =
      budget.figure == Figure::kCount ? Units{{"", 1}}
      : budget.figure == Figure::kPeakRss
          ? Units{{"b", 1},        {"kb", 1e3},     {"mb", 1e6},    {"gb", 1e9},
                  {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}}
          : Units{{"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
  const size_t digits = text.find_last_of("0123456789") + 1;
  const auto unit = units.find(
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(text.substr(digits))));
  if (unit == units.end() ||
      !absl::SimpleAtod(text.substr(0, digits), &budget.limit))
    return false;
  // So that 1.1ms is equal to 1,100,000 ns.
  if (budget.figure != Figure::kCount)
    budget.limit = std::round(budget.limit * unit->second);
  return std::isfinite(budget.limit) && budget.limit >= 0;
}

}  // namespace

std::optional<Budget> ParseBudget(const std::string& text) {
  const auto refuse = [&text](absl::string_view why) {
    Tell(absl::StrCat("the budget \"", text, "\" ", why));
    return std::nullopt;
  };
  // From the right, since a name may hold anything.
  const size_t sign = text.find_last_of("<>");
  if (sign == text.npos)
    return refuse(
        "needs <, <=, > or >=, as in 'frame p99 < 33ms' with its quotes");
  Budget budget;
  budget.text = ValidUtf8(text);
  budget.below = text[sign] == '<';
  absl::string_view limit = absl::string_view(text).substr(sign + 1);
  budget.or_equal = absl::ConsumePrefix(&limit, "=");
  const absl::string_view left =
      absl::StripAsciiWhitespace(absl::string_view(text).substr(0, sign));
  const size_t figure = left.find_last_of(" \t") + 1;
  budget.name = ValidUtf8(absl::StripAsciiWhitespace(left.substr(0, figure)));
  if (!ReadFigure(absl::AsciiStrToLower(left.substr(figure)), budget) ||
      budget.name.empty() != (budget.figure == Figure::kPeakRss)) {
    return refuse(
        "must begin with peak_rss, or with a name and then mean, min, median, "
        "max, count or a percentile such as p99");
  }
  if (ReadLimit(limit, budget)) return budget;
  return refuse(budget.figure == Figure::kCount ? "must end in a number"
                : budget.figure == Figure::kPeakRss
                    ? "must end in a size, such as 200MB or 1GiB"
                    : "must end in a time in ns, us, ms or s");
}

}  // namespace ringtrace::internal
