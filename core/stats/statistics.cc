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
    if (span.counts()) ops_[slot].Add(span);
    return;
  }
  if (span.kind == SpanKind::kScope) {
    if (span.counts()) scopes_[span.name->slot].Add(span);
    return;
  }
  const RunInfo& run = *span.run;
  if (span.counts()) subgraphs_[run.subgraph->slot].Add(span);
  if (span.counts() && run.items > 0) {
    items_[run.subgraph->slot].Add(static_cast<double>(run.items),
                                   span.duration_ns());
  }
  if (!run.outermost()) return;
  const uint32_t session = run.subgraph->session->slot;
  if (span.counts()) {
    sessions_[session].runs.Add(span.duration_ns());
    sessions_[session].use.Add(span);
  }
  if (run.warmup) ++sessions_[session].warmups;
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
