// A limit that `check` holds a trace against, such as "frame p99 < 33ms".

#ifndef RINGTRACE_TOOLS_CLI_BUDGET_H_
#define RINGTRACE_TOOLS_CLI_BUDGET_H_

#include <cstdint>
#include <optional>
#include <string>

namespace ringtrace::internal {

struct Budget {
  enum class Figure : uint8_t { kPercentile, kMean, kCount, kPeakRss };

  bool Allows(double value) const {
    return value == limit ? or_equal : (value < limit) == below;
  }

  std::string text;
  std::string name;  // Empty for kPeakRss.
  Figure figure = Figure::kPercentile;
  double percent = 0;
  bool below = true;
  bool or_equal = false;
  double limit = 0;  // In nanoseconds, calls or bytes.
};

// Says why if it returns nothing.
std::optional<Budget> ParseBudget(const std::string& text);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_BUDGET_H_
