#include "core/stats/summary.h"

#include <algorithm>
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

Summary::Summary(const Catalog& catalog, const Statistics& statistics) {
  int64_t all_ns = 0;
  for (const SessionDef& def : catalog.sessions()) {
    const SessionStats* stats = statistics.Of(def);
    SessionSummary& session = sessions.emplace_back();
    session.session = &def;
    session.stats = stats ? stats : &no_runs_;
    session.detailed_runs = session.stats->details.count();
    all_ns = SaturatingAdd(all_ns, session.stats->details.total_ns());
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
    sessions[def.session->slot].subgraphs.push_back(
        {charge(&def, nullptr, stats ? stats : &no_spans_),
         std::move(ops_of[def.slot])});
  }

  const auto idle = [this](const SessionSummary& session) {
    return session.stats == &no_runs_ && session.subgraphs.empty();
  };
  sessions.erase(std::remove_if(sessions.begin(), sessions.end(), idle),
                 sessions.end());
  for (SessionSummary& session : sessions) {
    session.share = ShareOf(session.stats->details.total_ns(), all_ns);
  }
  SortFalling(sessions, [](const SessionSummary& session) {
    return session.stats->details.total_ns();
  });

  for (const NameDef& name : catalog.names()) {
    const SpanStats* stats = statistics.Of(name);
    if (stats) scopes.push_back({&name, stats});
  }
  SortFalling(scopes, [](const ScopeSummary& scope) {
    return scope.stats->durations.sum();
  });
}

}  // namespace ringtrace::internal
