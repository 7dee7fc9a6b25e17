#include "tools/cli/diff/samples.h"

#include <algorithm>
#include <map>

namespace ringtrace::internal {
namespace {

// True for about one run in 2^halvings. Every second run would do no justice to
// a program that alternates between two inputs.
bool SurvivesHalvings(uint64_t run, int halvings) {
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  uint64_t hash = run * kOddMultiplier;
  hash = (hash ^ (hash >> 32)) * kOddMultiplier;
  return halvings == 0 || hash >> (64 - halvings) == 0;
}

}  // namespace

void Sampler::Series::Add(const SpanEvent& span, bool makeshift) {
  if (what.calls > 0 && makeshift != what.makeshift) {
    if (makeshift) return;
    *this = Series();
  }
  const bool is_op = span.kind == SpanKind::kOp;
  const bool is_scope = span.kind == SpanKind::kScope;
  what.makeshift = makeshift;
  what.op = is_op ? span.op : nullptr;
  what.scope = is_scope ? span.name : nullptr;
  if (!is_scope) what.subgraph = is_op ? span.op->subgraph : span.run->subgraph;
  if (!is_scope && (what.calls == 0 || root != span.run->root_subgraph))
    root = what.calls == 0 ? span.run->root_subgraph : nullptr;
  what.outermost |= span.kind == SpanKind::kRun && span.run->outermost();
  const int64_t ns = is_op ? span.self_ns : span.duration_ns();
  // If an op holds others, the preemption may have been theirs.
  const int64_t preempted_ns =
      ns == span.duration_ns() ? span.use.preempted_ns : 0;
  if (span.averaged == 0) wall.Add(ns);
  watched += span.use.watched ? 1 : 0;
  // Ticks that were made of whole microseconds may be a little off.
  what.has_nanoseconds |= (ns + 5) % 1000 > 10;
  ++what.calls;

  const uint64_t run = is_scope ? what.calls : span.run->root;
  if (!SurvivesHalvings(run, halvings)) return;
  std::vector<Sampled::Point>& points = what.points;
  // Runs on several threads end out of order.
  auto at =
      std::partition_point(points.begin(), points.end(),
                           [run](auto& point) { return point.run < run; });
  if (at == points.end() || at->run != run) at = points.insert(at, {run});
  ++at->calls;
  at->wall_ns += (static_cast<float>(ns) - at->wall_ns) / at->calls;
  at->own_ns +=
      (static_cast<float>(ns - preempted_ns) - at->own_ns) / at->calls;
  if (points.size() <= kMaxRuns) return;
  ++halvings;
  const auto leaves = [this](const Sampled::Point& point) {
    return !SurvivesHalvings(point.run, halvings);
  };
  points.erase(std::remove_if(points.begin(), points.end(), leaves),
               points.end());
}

double Sampler::Series::UsualTotalNs() const {
  Histogram own;
  for (const Sampled::Point& point : what.points)
    own.Add(static_cast<int64_t>(std::min(point.own_ns, 1e18F)));
  return static_cast<double>(own.Percentile(50)) *
         static_cast<double>(what.calls);
}

void Sampler::OnSpan(const SpanEvent& span) {
  if (!span.counts()) return;
  if (span.kind == SpanKind::kScope)
    return scopes_[span.name->slot].Add(span, false);
  const RunInfo& run = *span.run;
  if (span.kind == SpanKind::kOp)
    return ops_[span.op->slot].Add(span, run.cold());
  subgraphs_[run.subgraph->slot].Add(
      span, run.outermost() ? !span.is_latency() : run.cold());
  if (run.outermost() && run.detail != Detail::kNone)
    runs_with_ops_[run.subgraph->slot].Add(span, run.cold());
}

ProcessSamples Sampler::Samples() const {
  std::map<const void*, double> wholes;  // By subgraph, and by session.
  runs_with_ops_.ForEach([&wholes](const Series& runs) {
    wholes[runs.what.subgraph] = runs.UsualTotalNs();
    wholes[runs.what.subgraph->session] += runs.UsualTotalNs();
  });
  // Scopes may hold the runs, or each other.
  double& of_process = wholes[nullptr];
  subgraphs_.ForEach([&of_process](const Series& runs) {
    if (runs.what.outermost) of_process += runs.UsualTotalNs();
  });
  scopes_.ForEach([&of_process](const Series& scope) {
    of_process = std::max(of_process, scope.UsualTotalNs());
  });

  ProcessSamples all;
  for (const BySlot<Series>* kind : {&subgraphs_, &ops_, &scopes_}) {
    kind->ForEach([&](const Series& series) {
      if (series.what.points.empty()) return;
      Sampled& item = all.emplace_back(series.what);
      item.watched = 2 * series.watched > item.calls;
      if (series.wall.count() > 0)
        item.p99_ns = static_cast<double>(series.wall.Percentile(99));
      const double whole = series.root != nullptr || item.scope != nullptr
                               ? wholes[series.root]
                               : wholes[item.subgraph->session];
      if (!item.outermost && whole > 0)
        item.share = std::min(1.0, series.UsualTotalNs() / whole);
    });
  }
  return all;
}

}  // namespace ringtrace::internal
