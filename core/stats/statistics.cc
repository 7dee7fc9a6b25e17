#include "core/stats/statistics.h"

#include <cmath>

namespace ringtrace::internal {
namespace {

constexpr double kCounterScale = 0x1p-64;

double CounterAsDouble(CounterStats::Value value) {
  const auto* integer = std::get_if<int64_t>(&value);
  return integer ? static_cast<double>(*integer) : *std::get_if<double>(&value);
}

// Two integers are compared as such: doubles would lose their low bits.
bool CounterLess(CounterStats::Value a, CounterStats::Value b) {
  return a.index() == b.index() ? a < b
                                : CounterAsDouble(a) < CounterAsDouble(b);
}

}  // namespace

void CounterStats::Add(int64_t ns, Value value) {
  if (!std::isfinite(CounterAsDouble(value))) {
    ++not_finite;
    return;
  }
  const auto weigh = [this](Value held, int64_t times) {
    weight += static_cast<double>(times);
    scaled_sum +=
        CounterAsDouble(held) * kCounterScale * static_cast<double>(times);
  };
  if (count > 0 && period_ns > 0 && ns - last_ns > period_ns) {
    weigh(last, (ns - last_ns) / period_ns - 1);
  }
  weigh(value, 1);
  if (count == 0 || CounterLess(value, min)) min = value;
  if (count == 0 || CounterLess(max, value)) max = value;
  last = value;
  last_ns = ns;
  ++count;
}

double CounterStats::Mean() const {
  if (count == 0) return 0;
  return std::clamp(scaled_sum / weight / kCounterScale, CounterAsDouble(min),
                    CounterAsDouble(max));
}

void Statistics::OnSpan(const SpanEvent& span) {
  if (span.kind == SpanKind::kOp) {
    // Ops mostly run in the order of their slots, and outgrow the first cache.
    const uint32_t slot = span.op->slot;
    ops_.Prefetch(slot + 2);
    if (const SpanStats* next = ops_.Find(slot + 1)) next->durations.Prefetch();
    if (span.counts()) (span.run->cold() ? cold_ops_ : ops_)[slot].Add(span);
    return;
  }
  if (span.kind == SpanKind::kScope) {
    if (span.counts()) scopes_[span.name->slot].Add(span);
    return;
  }
  const RunInfo& run = *span.run;
  const uint32_t slot = run.subgraph->slot;
  const uint32_t session = run.subgraph->session->slot;
  if (run.warmup && run.outermost()) ++sessions_[session].warmups;
  if (run.outermost()) held_runs_.Add(span);
  if (!span.counts()) return;
  if (run.items > 0) {
    const auto items = static_cast<double>(run.items);
    items_[slot].all.Add(items, span.duration_ns());
    if (span.is_latency()) items_[slot].unslowed.Add(items, span.duration_ns());
  }
  if (!run.outermost()) {
    const auto* const root = roots_.Find(slot);
    const bool alone = root == nullptr || *root == run.root_subgraph;
    roots_[slot] = alone ? run.root_subgraph : nullptr;
    return (run.cold() ? cold_subgraphs_ : subgraphs_)[slot].Add(span);
  }
  details_[slot].Add(span, subgraphs_[slot].durations);
  subgraphs_[slot].AddAllButDuration(span);
  sessions_[session].details.Add(span, sessions_[session].runs);
  sessions_[session].use.Add(span);
}

void Statistics::OnAverage(const SpanEvent& span) {
  const SubgraphDef& subgraph = *span.run->subgraph;
  SpanStats& stats = span.op ? ops_[span.op->slot] : subgraphs_[subgraph.slot];
  stats.durations.AddMean(span.duration_ns(), span.averaged);
  stats.self_ns = SaturatingAdd(stats.self_ns, span.self_ns * span.averaged);
  if (span.op != nullptr || !span.run->outermost()) return;
  SessionStats& session = sessions_[subgraph.session->slot];
  session.runs.AddMean(span.duration_ns(), span.averaged);
  session.details.AddAverage(span);
  details_[subgraph.slot].AddAverage(span);
}

const DetailStats* Statistics::DetailsAround(
    const SubgraphDef& subgraph) const {
  if (const DetailStats* own = details_.Find(subgraph.slot)) return own;
  if (const auto* root = roots_.Find(subgraph.slot); root && *root)
    return details_.Find((*root)->slot);
  const SessionStats* session = Of(*subgraph.session);
  return session != nullptr ? &session->details : nullptr;
}

Rate Statistics::Items(const SubgraphDef& subgraph) const {
  const ItemRates* items = items_.Find(subgraph.slot);
  if (items == nullptr) return {};
  const auto& [all, unslowed] = *items;
  if (unslowed.amount == 0 || unslowed.amount == all.amount) return all;
  const double ns =
      static_cast<double>(unslowed.ns) * all.amount / unslowed.amount;
  return {all.amount, static_cast<int64_t>(std::min(ns, 0x1p62))};
}

void Statistics::OnCounter(const CounterEvent& counter) {
  std::vector<size_t>& namesakes = counters_by_name_[counter.name->slot];
  for (const size_t index : namesakes) {
    CounterStats& stats = counters_[index];
    if (stats.process == counter.process && stats.builtin == counter.builtin) {
      stats.Add(counter.ns, counter.value);
      return;
    }
  }
  namesakes.push_back(counters_.size());
  CounterStats& stats = counters_.emplace_back();
  stats.process = counter.process;
  stats.name = counter.name;
  stats.builtin = counter.builtin;
  if (counter.Is(BuiltinCounter::kRssKb)) stats.period_ns = kTickNs;
  stats.Add(counter.ns, counter.value);
}

}  // namespace ringtrace::internal
