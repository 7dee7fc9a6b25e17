#include "tools/cli/diff/noise.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace ringtrace::internal {
namespace {

using LogTimes = std::vector<double>;

// The chance of any false alarm, were the noise normal.
constexpr double kAlarmRate = 0.01;
constexpr size_t kStretches = 5;
constexpr size_t kPeerCount = 5;
constexpr size_t kPeerReach = 32;
// Fewer cannot tell their common scatter from real changes in some.
constexpr size_t kLeastCrowd = 8;
// Real noise has longer tails than normal noise. These were set on the demo;
// bench/diff_accuracy.sh checks them.
constexpr double kCrowdQuantile = 0.85;
constexpr double kTailWidening = 1.6;
constexpr double kScatterWeight = 3.5;
constexpr double kSmallOpPower = 0.4;
constexpr double kTailOnset = 2;
constexpr double kWholeRunWidening = 1.5;
constexpr double kMostBriefWidening = 3;

double QuantileOfLogs(LogTimes values, double fraction) {
  const double rank = fraction * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<ptrdiff_t>(rank);
  std::nth_element(values.begin(), below, values.end());
  if (below + 1 == values.end()) return *below;
  const double above = *std::min_element(below + 1, values.end());
  return *below + (rank - std::floor(rank)) * (above - *below);
}

double MedianOfLogs(LogTimes values) {
  return QuantileOfLogs(std::move(values), 0.5);
}

// The standard deviation, were they normal. Outliers do not move it.
double RobustSpread(const LogTimes& values) {
  return (QuantileOfLogs(values, 0.75) - QuantileOfLogs(values, 0.25)) / 1.349;
}

// The standard deviation of a quantile over consecutive stretches of runs.
double DriftOf(const LogTimes& values, double fraction) {
  LogTimes levels;
  double mean = 0;
  for (size_t i = 0; i < kStretches; ++i) {
    const auto edge = [&values](size_t stretch) {
      return values.begin() +
             static_cast<ptrdiff_t>(stretch * values.size() / kStretches);
    };
    levels.push_back(QuantileOfLogs({edge(i), edge(i + 1)}, fraction));
    mean += levels.back() / kStretches;
  }
  double squares = 0;
  for (const double level : levels) squares += (level - mean) * (level - mean);
  return std::sqrt(squares / (kStretches - 1));
}

// What a normal value exceeds, either way, with this chance.
double NormalBound(double chance) {
  double low = 0;
  double high = 10;
  while (high - low > 1e-6) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::sqrt(2.0)) > chance ? low : high) = middle;
  }
  return high;
}

// Widens a normal bound, about as Student's t does, for a spread that was
// estimated from few runs. Robust estimates use about half of what they get.
double BoundForRuns(double normal, const Contrast& contrast) {
  const auto runs = static_cast<double>(
      std::min(contrast.base->points.size(), contrast.changed->points.size()));
  const double freedom = runs - 1;
  return std::sqrt(freedom * std::expm1(normal * normal / (freedom - 0.5)));
}

LogTimes LogsOf(const RunTimes& times) {
  LogTimes logs;
  logs.reserve(times.points.size());
  for (const RunTimes::Point& point : times.points) {
    logs.push_back(point.log_ns);
  }
  return logs;
}

// The log of a over b in each run that has both.
LogTimes RatiosByRun(const RunTimes& a, const RunTimes& b) {
  LogTimes ratios;
  auto other = b.points.begin();
  for (const RunTimes::Point& point : a.points) {
    while (other != b.points.end() && other->run < point.run) ++other;
    if (other != b.points.end() && other->run == point.run) {
      ratios.push_back(point.log_ns - other->log_ns);
    }
  }
  return ratios;
}

// In the functions below, a margin is one standard error until it is widened.

// A busier machine slows ops unevenly, even those of one type.
double ScatterOfShifts(const std::vector<Contrast*>& all) {
  std::map<std::pair<size_t, std::string>, LogTimes> kinds;
  for (const Contrast* contrast : all) {
    if (!contrast->group) continue;
    kinds[{*contrast->group, contrast->type}].push_back(
        contrast->overall->log_ratio);
  }
  LogTimes gaps;
  for (const auto& [kind, shifts] : kinds) {
    if (shifts.size() < kLeastCrowd) continue;
    const double middle = MedianOfLogs(shifts);
    for (const double shift : shifts) gaps.push_back(std::abs(shift - middle));
  }
  return gaps.empty() ? 0 : MedianOfLogs(gaps) / 0.6745;
}

// A whole process may be as unlike another as its stretches are among
// themselves, so the drift is not divided by their number.
void EstimateOverall(const std::vector<Contrast*>& all) {
  LogTimes drifts;
  int64_t longest_ns = 1;
  const auto watched_ns = [](const Contrast& contrast) {
    return std::max<int64_t>(
        1, std::min(contrast.base->watched_ns, contrast.changed->watched_ns));
  };
  for (Contrast* contrast : all) {
    drifts.push_back(std::hypot(DriftOf(LogsOf(*contrast->base), 0.25),
                                DriftOf(LogsOf(*contrast->changed), 0.25)));
    contrast->overall = {
        std::log(contrast->changed->TypicalNs() / contrast->base->TypicalNs()),
        drifts.back()};
    longest_ns = std::max(longest_ns, watched_ns(*contrast));
  }
  const double usual_drift = MedianOfLogs(drifts);
  for (Contrast* contrast : all) {
    // What ran for a moment has seen little of the drift.
    const double brief =
        std::min(kMostBriefWidening,
                 std::sqrt(static_cast<double>(longest_ns) /
                           static_cast<double>(watched_ns(*contrast))));
    contrast->drift = usual_drift;
    double& margin = contrast->overall->margin;
    margin = std::max(margin, usual_drift * brief);
  }
}

Shift ShiftOfGroup(const std::vector<Contrast*>& group, double bound,
                   double scatter) {
  LogTimes shifts;
  LogTimes drifts;
  for (const Contrast* contrast : group) {
    shifts.push_back(contrast->overall->log_ratio);
    drifts.push_back(BoundForRuns(bound, *contrast) *
                     std::hypot(contrast->overall->margin, scatter));
  }
  return {MedianOfLogs(shifts), MedianOfLogs(drifts)};
}

// How the ratio of a to b changed. What slows both in a run cancels.
std::optional<Shift> ShiftOfRatio(const Contrast& a, const Contrast& b) {
  const LogTimes before = RatiosByRun(*a.base, *b.base);
  const LogTimes after = RatiosByRun(*a.changed, *b.changed);
  if (std::min(before.size(), after.size()) < kLeastRunsToCompare) {
    return std::nullopt;
  }
  // That of a median; more if one run is like the next.
  const auto error = [](const LogTimes& ratios) {
    return std::max(1.253 * RobustSpread(ratios) /
                        std::sqrt(static_cast<double>(ratios.size())),
                    DriftOf(ratios, 0.5) / std::sqrt(double{kStretches}));
  };
  return Shift{MedianOfLogs(after) - MedianOfLogs(before),
               std::hypot(error(before), error(after))};
}

// Peers are chosen by their steadiness alone, which a slowdown leaves as it is.
void EstimateAgainstPeers(const std::vector<Contrast*>& group) {
  std::vector<std::vector<Shift>> candidates(group.size());
  for (size_t i = 0; i < group.size(); ++i) {
    const size_t end = std::min(group.size(), i + 1 + kPeerReach);
    for (size_t j = i + 1; j < end; ++j) {
      const std::optional<Shift> shift = ShiftOfRatio(*group[i], *group[j]);
      if (!shift) continue;
      candidates[i].push_back(*shift);
      candidates[j].push_back({-shift->log_ratio, shift->margin});
    }
    std::vector<Shift> peers = std::move(candidates[i]);
    if (peers.empty()) continue;
    std::stable_sort(
        peers.begin(), peers.end(),
        [](const Shift& a, const Shift& b) { return a.margin < b.margin; });
    peers.resize(std::min(peers.size(), kPeerCount));
    LogTimes shifts;
    LogTimes errors;
    for (const Shift& peer : peers) {
      shifts.push_back(peer.log_ratio);
      errors.push_back(peer.margin);
    }
    group[i]->against_peers = {MedianOfLogs(shifts), MedianOfLogs(errors)};
  }
}

// Where memory happens to lie moves an op for a whole process, which no number
// of runs reveals. Most ops did not really change, so their scatter does.
void WidenByScatter(const std::vector<Contrast*>& all, double normal) {
  constexpr double kLeastError = 1e-4;
  LogTimes all_scores;
  std::map<std::string, LogTimes> scores_by_type;
  double mean_ns = 0;
  for (const Contrast* contrast : all) {
    const Shift& shift = *contrast->against_peers;
    all_scores.push_back(std::abs(shift.log_ratio) /
                         std::max(shift.margin, kLeastError));
    scores_by_type[contrast->type].push_back(all_scores.back());
    mean_ns += contrast->base->TypicalNs() / static_cast<double>(all.size());
  }
  const auto excess_of = [](const LogTimes& scores, double otherwise) {
    if (scores.size() < kLeastCrowd) return otherwise;
    // At least two real changes must not pass for scatter.
    const double fraction = std::min(
        kCrowdQuantile, 1 - 2 / static_cast<double>(scores.size() - 1));
    return std::max(
        1.0, QuantileOfLogs(scores, fraction) / NormalBound(1 - fraction));
  };
  const double usual = excess_of(all_scores, 1);
  // A rare type has no like among its peers, and may be as bad as any.
  double worst = usual;
  for (const auto& [type, scores] : scores_by_type) {
    worst = std::max(worst, excess_of(scores, 1));
  }
  std::map<std::string, double> excess;
  for (const auto& [type, scores] : scores_by_type) {
    excess[type] = excess_of(scores, worst);
  }
  for (Contrast* contrast : all) {
    // Where there is such scatter its tails are long, and most of all for
    // short ops, which also matter least.
    const double tails =
        std::min(kTailWidening * std::pow(mean_ns / contrast->base->TypicalNs(),
                                          kSmallOpPower),
                 std::pow(usual, kTailOnset));
    Shift& shift = *contrast->against_peers;
    shift.margin *= BoundForRuns(normal, *contrast) *
                    std::max(1.0, excess[contrast->type] * tails);
    // What moved the peers may have moved this one further the same way.
    const double of_peers = contrast->overall->log_ratio - shift.log_ratio;
    if (of_peers * shift.log_ratio > 0) {
      shift.margin = std::hypot(shift.margin, of_peers / 2);
    }
  }
}

}  // namespace

double RunTimes::TypicalNs() const {
  return std::exp(QuantileOfLogs(LogsOf(*this), 0.25));
}

std::map<size_t, Shift> EstimateShifts(std::vector<Contrast>& contrasts) {
  std::vector<Contrast*> all;
  std::map<size_t, std::vector<Contrast*>> groups;
  for (Contrast& contrast : contrasts) {
    if (contrast.base->points.size() < kLeastRunsToCompare ||
        contrast.changed->points.size() < kLeastRunsToCompare) {
      continue;
    }
    all.push_back(&contrast);
    if (contrast.group) groups[*contrast.group].push_back(&contrast);
  }
  if (all.empty()) return {};
  // Bonferroni's correction.
  const double normal =
      NormalBound(kAlarmRate / static_cast<double>(all.size()));
  EstimateOverall(all);
  const double scatter = ScatterOfShifts(all);
  std::map<size_t, Shift> of_groups;
  for (const auto& [number, group] : groups) {
    EstimateAgainstPeers(group);
    if (group.size() < kLeastCrowd) continue;
    of_groups[number] = ShiftOfGroup(
        group, NormalBound(kAlarmRate / static_cast<double>(groups.size())),
        scatter);
  }
  for (Contrast* contrast : all) {
    double& margin = contrast->overall->margin;
    margin = BoundForRuns(normal, *contrast) *
             std::hypot(margin, kScatterWeight * scatter);
    // A whole run takes in every wait for a core, which short ops slip between.
    if (!contrast->group) margin *= kWholeRunWidening;
  }
  const auto alone = [](const Contrast* c) { return !c->against_peers; };
  all.erase(std::remove_if(all.begin(), all.end(), alone), all.end());
  WidenByScatter(all, normal);
  return of_groups;
}

}  // namespace ringtrace::internal
