#include "tools/cli/diff/samples.h"

#include <algorithm>
#include <cmath>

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

void CompareSamples::Series::Add(uint64_t run, int64_t ns) {
  ++calls;
  if (!SurvivesHalvings(run, halvings)) return;
  // Runs on several threads end out of order.
  auto at = std::partition_point(sums.begin(), sums.end(),
                                 [run](const Sum& s) { return s.run < run; });
  if (at == sums.end() || at->run != run) at = sums.insert(at, {run, 0, 0});
  at->ns += static_cast<double>(ns);
  ++at->calls;
  if (sums.size() <= kMaxRuns) return;
  ++halvings;
  const auto leaves = [this](const Sum& sum) {
    return !SurvivesHalvings(sum.run, halvings);
  };
  sums.erase(std::remove_if(sums.begin(), sums.end(), leaves), sums.end());
}

void CompareSamples::OnSpan(const SpanEvent& span) {
  if (!span.counts()) return;
  const bool is_op = span.kind == SpanKind::kOp;
  const bool is_scope = span.kind == SpanKind::kScope;
  if (is_op ? span.run->cold()
            : !is_scope && span.run->outermost() && !span.is_latency()) {
    return;
  }
  Series& series = is_op      ? ops_[span.op->slot]
                   : is_scope ? scopes_[span.name->slot]
                              : subgraphs_[span.run->subgraph->slot];
  if (series.calls == 0) {
    series.first_ns = span.begin_ns;
    if (is_scope) {
      series.what.scope = span.name;
    } else {
      series.what.op = is_op ? span.op : nullptr;
      series.what.subgraph = is_op ? span.op->subgraph : span.run->subgraph;
    }
  }
  int64_t& watched_ns = series.what.times.watched_ns;
  watched_ns = std::max(watched_ns, span.end_ns - series.first_ns);
  series.Add(is_scope ? series.calls : span.run->root,
             is_op ? span.self_ns : span.duration_ns());
}

std::vector<Sampled> CompareSamples::All() const {
  std::vector<Sampled> all;
  for (const BySlot<Series>* kind : {&subgraphs_, &ops_, &scopes_}) {
    kind->ForEach([&all](const Series& series) {
      if (series.sums.empty()) return;
      RunTimes& times = all.emplace_back(series.what).times;
      for (const Sum& sum : series.sums) {
        const double mean = sum.ns / static_cast<double>(sum.calls);
        times.points.push_back({sum.run, std::log(std::max(mean, 1.0))});
      }
    });
  }
  return all;
}

}  // namespace ringtrace::internal
