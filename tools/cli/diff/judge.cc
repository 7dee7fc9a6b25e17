#include "tools/cli/diff/judge.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tools/cli/diff/noise.h"
#include "tools/cli/diff/peers.h"

namespace ringtrace::internal {
namespace {

// How the chance of a false alarm is divided among the kinds of test.
constexpr double kForWholes = 0.2;
constexpr double kForPartsOutright = 0.1;
constexpr double kForPartsAgainstPeers = 0.7;
constexpr double kMissChance = 0.05;  // Of passing twice the threshold.
constexpr double kSuspicionChance = 0.025;
constexpr double kDisagreementChance = 0.005;
constexpr size_t kLeastRunsForATail = 20;
constexpr size_t kMostOpsWithPeers = 128;  // In a subgraph.

struct Trial {
  // Runs and scopes, as against the ops and nested runs that make them up.
  bool is_whole() const { return change.what->outermost || change.what->scope; }

  const Matched* item = nullptr;
  Change change;
  std::optional<Shift> outright;
  std::optional<Shift> against_peers;
};

template <typename Test>
bool InAllProcesses(const Matched& item, Test test) {
  return absl::c_all_of(item.sides[0], test) &&
         absl::c_all_of(item.sides[1], test);
}

// Makeshift figures are compared only with each other.
void DropMakeshifts(Matched& item) {
  const auto is_makeshift = [](const Sampled* one) { return one->makeshift; };
  if (InAllProcesses(item, is_makeshift)) return;
  for (std::vector<const Sampled*>& side : item.sides)
    side.erase(std::remove_if(side.begin(), side.end(), is_makeshift),
               side.end());
}

Trial TrialOf(const Matched& item, int percentile) {
  Trial trial;
  trial.item = &item;
  Change& change = trial.change;
  change.what = &item.latest();
  change.percentile = percentile;
  change.own = InAllProcesses(item, [](auto* one) { return one->watched; });
  const double fraction = percentile / 100.0;
  const LogsByProcess logs = LogsOf(item, change.own);
  const Sides<double> levels = LevelsOf(logs, fraction);
  const Sides<double> walls = LevelsOf(LogsOf(item, false), fraction);
  for (size_t side = 0; side < logs.size(); ++side) {
    if (logs[side].empty()) continue;
    Logs shares;
    Logs tails;
    for (const Sampled* process : item.sides[side]) {
      shares.push_back(process->share);
      if (process->p99_ns) tails.push_back(*process->p99_ns);
    }
    change.share = std::max(change.share, QuantileOf(shares, 0.5));
    change.ns[side] = std::round(std::exp(levels[side]));
    change.wall_ns[side] = std::round(std::exp(walls[side]));
    if (!tails.empty()) change.p99_ns[side] = QuantileOf(tails, 0.5);
  }
  change.verdict = logs[0].empty()   ? Verdict::kAppeared
                   : logs[1].empty() ? Verdict::kVanished
                                     : Verdict::kTooFewRuns;
  if (change.verdict == Verdict::kTooFewRuns)
    trial.outright = ShiftOf(logs, fraction);
  return trial;
}

// A slowdown in only some runs leaves the median where it was.
bool HasATail(const Trial& trial) {
  const Matched& item = *trial.item;
  return trial.is_whole() && item.sides[0].size() > 1 &&
         item.sides[1].size() > 1 && InAllProcesses(item, [](auto* one) {
           return one->points.size() >= kLeastRunsForATail;
         });
}

void SteadyOps(std::vector<Trial>& trials, double least_share) {
  // Smaller ops are too rough to be peers.
  const double peer_share = std::min(least_share, 0.003);
  std::map<std::pair<size_t, bool>, std::vector<Trial*>> subgraphs;
  for (Trial& trial : trials) {
    if (trial.outright && trial.change.what->op &&
        trial.change.share >= peer_share) {
      subgraphs[{trial.item->subgraph, trial.change.own}].push_back(&trial);
    }
  }
  for (auto& [key, ops] : subgraphs) {
    std::stable_sort(ops.begin(), ops.end(), [](auto* a, auto* b) {
      return a->change.share > b->change.share;
    });
    ops.resize(std::min(ops.size(), kMostOpsWithPeers));
    std::vector<const Matched*> items;
    for (const Trial* op : ops) items.push_back(op->item);
    const auto shifts = ShiftsAgainstPeers(items, key.second);
    std::vector<Shift*> mattering;
    for (size_t i = 0; i < ops.size(); ++i) {
      std::optional<Shift>& shift = ops[i]->against_peers = shifts[i];
      if (shift && ops[i]->change.share >= least_share)
        mattering.push_back(&*shift);
    }
    Moderate(mattering);
  }
}

// Runs of only about one size are alike on both sides if they are the same
// ones.
bool MayDifferInInputs(const Matched& item) {
  const Sampled& latest = item.latest();
  return latest.subgraph &&
         absl::StrContains(latest.subgraph->name, "[up to ") &&
         !InAllProcesses(item,
                         [&](auto* one) { return one->calls == latest.calls; });
}

// Many tools write whole microseconds, so that 3.9 and 4.1 differ by a third.
// And in one process, a change so small is mostly where the code happens to
// lie.
double LeastChangeNs(const Matched& item) {
  const bool fine =
      item.sides[0].size() + item.sides[1].size() > 2 &&
      InAllProcesses(item, [](auto* one) { return one->has_nanoseconds; });
  return fine ? 0 : 1001;
}

ChangeInterval IntervalOf(const Shift& shift, double chance) {
  const auto percent = [](double log) {
    return 100 * std::expm1(std::min(log, 20.0));
  };
  return {percent(shift.estimate),
          percent(shift.estimate - shift.Margin(chance)),
          percent(shift.estimate + shift.Margin(chance))};
}

struct Chances {
  double outright = 0;
  double against_peers = 0;
};

Verdict VerdictOn(const Trial& trial, const Shift& outright, Chances chances,
                  const Criteria& criteria) {
  const double base_ns = trial.change.ns[0].value_or(1);
  const double share = trial.change.share;
  const auto beyond = [&](double log, double ratio) {
    return std::abs(log) > std::log1p(ratio) &&
           std::abs(base_ns * std::expm1(log)) > LeastChangeNs(*trial.item);
  };
  // Its peers' own change would show as the opposite one in it. So that test
  // holds only where it agrees with the other.
  std::optional<Shift> peers = trial.against_peers;
  if (peers && std::abs(peers->estimate - outright.estimate) >
                   outright.Margin(kDisagreementChance)) {
    peers.reset();
  }
  const auto moved = [&](double sign, Chances at) {
    const auto shows = [&](const Shift& shift, double chance) {
      return beyond(shift.estimate, criteria.threshold) &&
             sign * shift.estimate > shift.Margin(chance);
    };
    return shows(outright, at.outright) ||
           (peers && shows(*peers, at.against_peers));
  };
  const bool slower = moved(1, chances);
  if (slower || moved(-1, chances)) {
    if (share < criteria.least_share) return Verdict::kTooSmall;
    if (MayDifferInInputs(*trial.item)) return Verdict::kCouldNotTell;
    return slower ? Verdict::kSlower : Verdict::kFaster;
  }
  if (share < criteria.least_share) return Verdict::kSame;
  double worst = outright.estimate + outright.Margin(kMissChance);
  if (peers)
    worst = std::min(worst, peers->estimate + peers->Margin(kMissChance));
  const bool may_hide = worst > 0 && beyond(worst, 2 * criteria.threshold) &&
                        share * std::expm1(worst) > criteria.least_share;
  return may_hide || moved(1, {kSuspicionChance, kSuspicionChance})
             ? Verdict::kCouldNotTell
             : Verdict::kSame;
}

void GiveVerdicts(std::vector<Trial>& trials, const Criteria& criteria) {
  // Bonferroni's correction, among those that can fail the build.
  Sides<double> counts = {};
  for (const Trial& trial : trials) {
    if (trial.outright && trial.change.share >= criteria.least_share)
      ++counts[trial.is_whole() ? 1 : 0];
  }
  for (Trial& trial : trials) {
    if (!trial.outright) continue;
    const double each =
        criteria.alarm_rate / std::max(1.0, counts[trial.is_whole() ? 1 : 0]);
    const Chances chances = {
        each * (trial.is_whole() ? kForWholes : kForPartsOutright),
        each * kForPartsAgainstPeers};
    Change& change = trial.change;
    change.verdict = VerdictOn(trial, *trial.outright, chances, criteria);
    change.outright = IntervalOf(*trial.outright, chances.outright);
    if (trial.against_peers)
      change.against_peers =
          IntervalOf(*trial.against_peers, chances.against_peers);
  }
}

std::vector<std::string> DoubtsAbout(const std::vector<Trial>& trials) {
  size_t noisy = 0;
  bool any_judged = false;
  // Of the base's sessions: one of each, unless some of its runs were judged.
  std::map<size_t, const Trial*> sessions;
  for (const Trial& trial : trials) {
    noisy += trial.change.verdict == Verdict::kCouldNotTell ? 1 : 0;
    any_judged |= trial.outright.has_value();
    if (!trial.change.what->outermost || trial.item->sides[0].empty()) continue;
    const auto session = sessions.emplace(trial.item->session, &trial).first;
    if (trial.outright) session->second = nullptr;
  }
  std::vector<std::string> doubts;
  if (noisy > 0) {
    doubts.push_back(absl::StrCat(
        "Noise may hide a slowdown in ", noisy,
        ". More processes, longer ones or a quieter machine would tell."));
  }
  const std::string too_few =
      absl::StrCat(": one process a side needs ", kLeastRunsToCompare,
                   " in both traces, and 30 is better.");
  for (const auto& [unused, trial] : sessions) {
    if (trial == nullptr || doubts.size() > 5) continue;
    const std::string name =
        SessionTitle(*trial->change.what->subgraph->session);
    doubts.push_back(
        trial->change.verdict == Verdict::kVanished
            ? absl::StrCat("The new side has no runs like those of ", name, ".")
            : absl::StrCat("There are too few runs of ", name, too_few));
  }
  if (!any_judged && doubts.empty())
    doubts.push_back("There are too few runs" + too_few);
  return doubts;
}

}  // namespace

Judgement Judge(const Sides<std::vector<ProcessSamples>>& processes,
                const Criteria& criteria) {
  std::vector<Matched> items = MatchAcross(processes);
  std::vector<Trial> trials;
  for (Matched& item : items) {
    DropMakeshifts(item);
    trials.push_back(TrialOf(item, 50));
    if (HasATail(trials.back())) trials.push_back(TrialOf(item, 90));
  }
  SteadyOps(trials, criteria.least_share);
  GiveVerdicts(trials, criteria);
  // A tail has a row only if it shows a slowdown that the median does not. What
  // happens once, such as loading, is too rough ever to be cleared.
  std::vector<Trial> kept;
  for (Trial& trial : trials) {
    Change& change = trial.change;
    if (change.percentile != 50 &&
        (change.verdict != Verdict::kSlower ||
         kept.back().change.verdict == Verdict::kSlower)) {
      continue;
    }
    if (change.verdict == Verdict::kCouldNotTell && change.what->scope &&
        change.what->calls < kLeastRunsToCompare && change.share < 1) {
      change.verdict = Verdict::kTooFewRuns;
    }
    kept.push_back(trial);
  }

  Judgement result;
  result.doubts = DoubtsAbout(kept);
  if (!result.doubts.empty()) result.verdict = Verdict::kCouldNotTell;
  for (const Trial& trial : kept) {
    result.changes.push_back(trial.change);
    if (trial.change.verdict == Verdict::kSlower)
      result.verdict = Verdict::kSlower;
  }
  const auto order = [](const Change& change) {
    return std::make_pair(change.verdict, -std::abs(change.ns[1].value_or(0) -
                                                    change.ns[0].value_or(0)));
  };
  std::stable_sort(result.changes.begin(), result.changes.end(),
                   [&order](const Change& a, const Change& b) {
                     return order(a) < order(b);
                   });
  return result;
}

}  // namespace ringtrace::internal
