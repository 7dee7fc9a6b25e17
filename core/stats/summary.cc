#include "core/stats/summary.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ringtrace::internal {
namespace {

template <typename T, typename Key>
void SortFalling(std::vector<T>& items, Key key) {
  std::stable_sort(items.begin(), items.end(),
                   [key](const T& a, const T& b) { return key(a) > key(b); });
}

int64_t Weighted(int64_t ns, double weight) {
  if (weight == 1) return ns;  // A double would lose its low bits.
  return static_cast<int64_t>(
      std::min(static_cast<double>(ns) * weight, 0x1p62));
}

double ShareWithoutOutliers(const Histogram& calls) {
  const auto count = static_cast<double>(calls.count());
  if (count < 2 || calls.max() / 2 <= calls.min()) return 1;
  // Half a call less, lest rounding take the next rank.
  const double rank = count - std::max(std::floor(count / 20), 1.0) - 0.5;
  const int64_t median_ns = calls.Percentile(50);
  const int64_t longest_ns = std::max(calls.Percentile(100 * rank / count),
                                      SaturatingAdd(median_ns, median_ns));
  if (calls.max() <= longest_ns) return 1;
  double kept_ns = 0;
  for (const Histogram::Bucket& bucket : calls.Buckets()) {
    const int64_t middle_ns = bucket.low + (bucket.high - bucket.low) / 2;
    kept_ns += static_cast<double>(bucket.count) *
               static_cast<double>(std::min(middle_ns, longest_ns));
  }
  return std::min(kept_ns / static_cast<double>(calls.sum()), 1.0);
}

Rate GigaflopsOf(const OpDef& op, const Histogram& calls) {
  if (op.flops == 0) return {};
  return {
      static_cast<double>(op.flops) * static_cast<double>(calls.count()) / 1e9,
      calls.sum()};
}

}  // namespace

Share ShareOf(int64_t part, int64_t whole) {
  if (whole <= 0) return std::nullopt;
  return 100 * static_cast<double>(part) / static_cast<double>(whole);
}

int64_t WithoutStalls(int64_t self_ns, const SpanStats& stats) {
  double kept = ShareWithoutOutliers(stats.durations);
  if (const auto use = stats.use.Figures(); use && use->preempted_ns > 0) {
    kept = std::min(kept, 1 - static_cast<double>(use->preempted_ns) /
                                  static_cast<double>(stats.durations.sum()));
  }
  return Weighted(self_ns, std::max(kept, 0.0));
}

Summary::Summary(const Catalog& catalog, const Statistics& statistics) {
  for (const SessionDef& def : catalog.sessions()) {
    const SessionStats* stats = statistics.Of(def);
    SessionSummary& session = sessions.emplace_back();
    session.session = &def;
    session.stats = stats ? stats : &no_runs_;
    session.detailed_runs = session.stats->details.count();
    session.own_ns = session.stats->details.total_ns();
    warmups += session.stats->warmups;
  }
  const auto charge = [&](const SubgraphDef* subgraph, const OpDef* op,
                          const SpanStats* stats) {
    SessionSummary& session = sessions[subgraph->session->slot];
    Cost cost;
    cost.subgraph = subgraph;
    cost.op = op;
    cost.stats = stats;
    cost.details = op ? nullptr : statistics.DetailsOf(*subgraph);
    cost.self_ns =
        cost.details != nullptr
            ? cost.details->BetweenOpsNs()
            : Weighted(stats->self_ns, statistics.WeightOf(*subgraph));
    cost.share = ShareOf(cost.self_ns, session.stats->details.total_ns());
    cost.steady_ns = op ? WithoutStalls(cost.self_ns, *stats) : cost.self_ns;
    cost.work =
        op ? GigaflopsOf(*op, stats->durations) : statistics.Items(*subgraph);
    session.self_ns = SaturatingAdd(session.self_ns, cost.self_ns);
    if (cost.details == nullptr) return cost;
    session.detailed_runs -= cost.details->count() - cost.details->detailed();
    if (cost.details->count() == session.stats->details.count()) {
      session.slowdown = cost.details->Slowdown(stats->durations);
    }
    return cost;
  };

  ops.reserve(catalog.ops().size());
  for (const OpDef& op : catalog.ops()) {
    const SpanStats* stats = statistics.Of(op);
    if (stats) ops.push_back(charge(op.subgraph, &op, stats));
  }
  SortFalling(ops, [](const Cost& cost) { return cost.self_ns; });
  std::vector<std::vector<Cost>> ops_of(catalog.subgraphs().size());
  for (const Cost& cost : ops) ops_of[cost.subgraph->slot].push_back(cost);

  for (const SubgraphDef& def : catalog.subgraphs()) {
    const SpanStats* stats = statistics.Of(def);
    if (stats) all_runs.Merge(stats->durations);
    if (!stats && ops_of[def.slot].empty()) continue;
    SessionSummary& session = sessions[def.session->slot];
    SubgraphSummary subgraph = {
        charge(&def, nullptr, stats ? stats : &no_spans_),
        std::move(ops_of[def.slot]), statistics.IsOutermost(def)};
    if (const auto* held = statistics.held_runs().In(def))
      subgraph.held = *held;
    for (const auto& [other, ns] : subgraph.held)
      session.own_ns -= std::min(ns, session.own_ns);
    session.is_mixed |=
        subgraph.is_outermost &&
        std::any_of(session.subgraphs.begin(), session.subgraphs.end(),
                    [](const auto& other) { return other.is_outermost; });
    session.subgraphs.push_back(std::move(subgraph));
  }

  const auto idle = [this](const SessionSummary& session) {
    return session.stats == &no_runs_ && session.subgraphs.empty();
  };
  sessions.erase(std::remove_if(sessions.begin(), sessions.end(), idle),
                 sessions.end());
  int64_t all_ns = 0;
  for (const SessionSummary& session : sessions)
    all_ns = SaturatingAdd(all_ns, session.own_ns);
  for (SessionSummary& session : sessions)
    session.share = ShareOf(session.own_ns, all_ns);
  SortFalling(sessions,
              [](const SessionSummary& session) { return session.own_ns; });

  int64_t in_scopes_ns = 0;
  for (const NameDef& name : catalog.names()) {
    const SpanStats* stats = statistics.Of(name);
    if (stats == nullptr) continue;
    scopes.push_back({&name, stats, WithoutStalls(stats->self_ns, *stats)});
    in_scopes_ns = SaturatingAdd(in_scopes_ns, stats->self_ns);
  }
  for (ScopeSummary& scope : scopes) {
    if (sessions.empty())
      scope.share = ShareOf(scope.stats->self_ns, in_scopes_ns);
  }
  SortFalling(scopes, [](const ScopeSummary& scope) {
    return scope.stats->durations.sum();
  });
}

}  // namespace ringtrace::internal
