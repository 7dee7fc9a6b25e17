#include "tools/cli/diff/noise.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace ringtrace::internal {
namespace {

// One process cannot show how processes differ, so they are assumed to scatter
// this many times as widely as its runs do.
constexpr double kUnseenScatter = 2;

// The chance that Student's t exceeds sqrt(freedom) * tan(angle).
double StudentTail(double angle, int freedom) {
  const bool odd = freedom % 2 == 1;
  double term = odd ? std::cos(angle) : 1;
  double sum = 0;
  for (int power = odd ? 1 : 0; power <= freedom - 2; power += 2) {
    sum += term;
    term *= std::cos(angle) * std::cos(angle) * (power + 1) / (power + 2);
  }
  sum *= std::sin(angle);
  return (1 - (odd ? (angle + sum) / M_PI_2 : sum)) / 2;
}

// The standard deviation, were they normal, from the 10th and 90th percentiles.
// The slowest never counts, since it is mostly the cold first run.
double SpreadOf(Logs values) {
  std::sort(values.begin(), values.end());
  const size_t last = values.size() - 1;
  return (values[last * 9 / 10] - values[last / 10]) / 2.563;
}

}  // namespace

double QuantileOf(Logs values, double fraction) {
  const double rank = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<ptrdiff_t>(rank);
  std::nth_element(values.begin(), below, values.end());
  if (below + 1 == values.end()) return *below;
  const double above = *std::min_element(below + 1, values.end());
  return *below + (rank - std::floor(rank)) * (above - *below);
}

double StudentBound(double chance, int freedom) {
  static std::map<std::pair<double, int>, double> known;
  const auto [bound, is_new] = known.try_emplace({chance, freedom});
  if (!is_new) return bound->second;
  double low = 0;
  double high = M_PI_2;
  while (high - low > 1e-12) {
    const double middle = (low + high) / 2;
    (StudentTail(middle, freedom) > chance ? low : high) = middle;
  }
  return bound->second = std::sqrt(freedom) * std::tan(low);
}

double Shift::Margin(double chance) const {
  return StudentBound(chance, freedom) * std::sqrt(variance * weight);
}

Sides<double> LevelsOf(const LogsByProcess& logs, double fraction) {
  Sides<double> levels = {};
  for (size_t side = 0; side < logs.size(); ++side) {
    for (const Logs& process : logs[side]) {
      levels[side] += QuantileOf(process, fraction) /
                      static_cast<double>(logs[side].size());
    }
  }
  return levels;
}

std::optional<Shift> ShiftOf(const LogsByProcess& logs, double fraction) {
  const Sides<double> levels = LevelsOf(logs, fraction);
  Shift shift;
  shift.estimate = levels[1] - levels[0];
  for (size_t side = 0; side < logs.size(); ++side) {
    shift.weight += 1 / static_cast<double>(logs[side].size());
    shift.freedom += static_cast<int>(logs[side].size()) - 1;
    for (const Logs& process : logs[side])
      shift.variance +=
          std::pow(QuantileOf(process, fraction) - levels[side], 2);
  }
  if (shift.freedom > 0) {
    shift.variance /= shift.freedom;
    return shift;
  }
  for (const std::vector<Logs>& side : logs) {
    if (side[0].size() < kLeastRunsToCompare) return std::nullopt;
    shift.freedom += static_cast<int>(side[0].size()) - 1;
    shift.variance += std::pow(kUnseenScatter * SpreadOf(side[0]), 2) / 2;
  }
  return shift;
}

void Moderate(const std::vector<Shift*>& shifts) {
  constexpr int kPriorFreedom = 4;
  constexpr size_t kLeastCrowd = 8;
  if (shifts.size() < kLeastCrowd) return;
  Logs variances;
  for (const Shift* shift : shifts) variances.push_back(shift->variance);
  const double usual = QuantileOf(variances, 0.5);
  for (Shift* shift : shifts) {
    shift->variance =
        (shift->freedom * shift->variance + kPriorFreedom * usual) /
        (shift->freedom + kPriorFreedom);
    shift->freedom += kPriorFreedom;
  }
}

}  // namespace ringtrace::internal
