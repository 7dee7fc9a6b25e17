#include "core/stats/costs/breakdown.h"

#include <algorithm>
#include <map>

#include "absl/algorithm/container.h"

namespace ringtrace::internal {
namespace {

using Subgraphs = std::vector<const SubgraphSummary*>;

std::vector<TimePart> GroupedOps(const std::vector<const Cost*>& costs,
                                 Grouping grouping) {
  std::vector<const OpDef*> ops;
  ops.reserve(costs.size());
  for (const Cost* cost : costs) ops.push_back(cost->op);
  const std::vector<std::string> names = GroupNames(ops, grouping);
  std::map<absl::string_view, size_t> places;
  std::vector<TimePart> parts;
  for (size_t i = 0; i < costs.size(); ++i) {
    const auto [place, is_new] = places.try_emplace(names[i], parts.size());
    if (is_new) parts.push_back({TimePart::Kind::kOps, names[i]});
    TimePart& part = parts[place->second];
    ++part.ops;
    part.ns = SaturatingAdd(part.ns, costs[i]->steady_ns);
  }
  return parts;
}

std::vector<Gain> LargestGains(const std::vector<const Cost*>& costs,
                               const Roof& roof, int64_t whole_ns) {
  constexpr size_t kMostGains = 5;
  std::vector<Gain> gains;
  for (const Cost* cost : costs) {
    const Gain gain = roof.GainOf(*cost);
    if (gain.ns > whole_ns / 50) gains.push_back(gain);
  }
  absl::c_stable_sort(gains,
                      [](const Gain& a, const Gain& b) { return a.ns > b.ns; });
  gains.resize(std::min(gains.size(), kMostGains));
  return gains;
}

// `runs_ns` is 0 for a subgraph whose runs hold, or lie in, others of its
// session.
Breakdown BreakDownOne(const Subgraphs& subgraphs, int64_t runs_ns,
                       const Roof& roof) {
  std::vector<const Cost*> costs;
  std::vector<TimePart> held;
  int64_t known_ns = 0;
  int64_t stalls_ns = 0;
  int64_t between_ns = 0;
  for (const SubgraphSummary* subgraph : subgraphs) {
    for (const Cost& cost : subgraph->ops) {
      costs.push_back(&cost);
      known_ns = SaturatingAdd(known_ns, cost.self_ns);
      stalls_ns = SaturatingAdd(stalls_ns, cost.self_ns - cost.steady_ns);
    }
    for (const auto& [session, ns] : subgraph->held) {
      held.push_back(
          {TimePart::Kind::kSession, session ? session->name : "", 0, ns});
      known_ns = SaturatingAdd(known_ns, ns);
    }
    between_ns = SaturatingAdd(between_ns, subgraph->runs.self_ns);
  }
  // The self time of a run with a token has the runs in it that it held.
  if (!held.empty() && runs_ns > 0)
    between_ns = std::clamp<int64_t>(runs_ns - known_ns, 0, between_ns);
  known_ns = SaturatingAdd(known_ns, between_ns);

  Breakdown breakdown;
  breakdown.ops = costs.size();
  // Estimates and other tools' times are rounded.
  const bool agree =
      runs_ns == 0 || std::abs(runs_ns - known_ns) <= runs_ns / 1000;
  breakdown.runs_ns = agree ? known_ns : runs_ns;
  breakdown.whole_ns = std::max(known_ns, breakdown.runs_ns);
  for (const Grouping grouping :
       {Grouping::kType, Grouping::kLayer, Grouping::kRole}) {
    std::vector<TimePart> parts = GroupedOps(costs, grouping);
    parts.insert(parts.end(), held.begin(), held.end());
    absl::c_stable_sort(
        parts, [](const auto& a, const auto& b) { return a.ns > b.ns; });
    for (const auto& [kind, ns] :
         {std::pair(TimePart::Kind::kBetweenOps, between_ns),
          {TimePart::Kind::kStalls, stalls_ns},
          {TimePart::Kind::kMissing, breakdown.whole_ns - known_ns}}) {
      if (ns > 0) parts.push_back({kind, "", 0, ns});
    }
    breakdown.parts[static_cast<size_t>(grouping)] = std::move(parts);
  }
  breakdown.gains = LargestGains(costs, roof, breakdown.whole_ns);
  return breakdown;
}

}  // namespace

bool Breakdown::Folds(Grouping grouping) const {
  const auto named = [this](Grouping by) {
    return static_cast<size_t>(absl::c_count_if(By(by), [](const auto& part) {
      return part.kind == TimePart::Kind::kOps && !part.name.empty();
    }));
  };
  if (grouping == Grouping::kType) return true;
  const size_t groups = named(grouping);
  if (groups < 2 || groups > ops * 2 / 3) return false;
  if (grouping == Grouping::kRole) return groups != named(Grouping::kType);
  int64_t in_blocks_ns = 0;
  int64_t outside_ns = 0;
  for (const TimePart& part : By(grouping)) {
    if (part.kind == TimePart::Kind::kOps)
      (part.name.empty() ? outside_ns : in_blocks_ns) += part.ns;
  }
  return in_blocks_ns > outside_ns / 2;
}

std::vector<Breakdown> BreakDown(const Summary& summary,
                                 SubgraphFilter wanted) {
  const Roof roof(summary.ops);
  std::vector<Breakdown> breakdowns;
  for (const SessionSummary& session : summary.sessions) {
    const auto add = [&](const Subgraphs& subgraphs, const SubgraphDef* only,
                         int64_t runs_ns) {
      if (absl::c_all_of(subgraphs, [](const SubgraphSummary* subgraph) {
            return subgraph->ops.empty() && subgraph->held.empty();
          })) {
        return;
      }
      Breakdown& added =
          breakdowns.emplace_back(BreakDownOne(subgraphs, runs_ns, roof));
      added.session = session.session;
      added.subgraph = only;
    };
    Subgraphs chosen;
    bool any_nested = false;
    for (const SubgraphSummary& subgraph : session.subgraphs) {
      if (wanted(*subgraph.runs.subgraph)) chosen.push_back(&subgraph);
      any_nested |= !subgraph.is_outermost;
    }
    // Nothing says in which outermost subgraph a nested one ran.
    if (chosen.size() == session.subgraphs.size() &&
        (!session.is_mixed || any_nested)) {
      const bool is_named =
          chosen.size() == 1 && chosen[0]->runs.subgraph->name != "main";
      add(chosen, is_named ? chosen[0]->runs.subgraph : nullptr,
          session.stats->details.total_ns());
      continue;
    }
    absl::c_stable_sort(chosen, [](const auto* a, const auto* b) {
      return a->runs.total_ns() > b->runs.total_ns();
    });
    for (const SubgraphSummary* subgraph : chosen) {
      add({subgraph}, subgraph->runs.subgraph,
          any_nested ? 0 : subgraph->runs.total_ns());
    }
  }
  return breakdowns;
}

}  // namespace ringtrace::internal
