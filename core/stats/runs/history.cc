#include "core/stats/runs/history.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

namespace ringtrace::internal {
namespace {

// Copies the first `count` spans of `open`, which have details.
KeptRun KeepRun(uint64_t number, const SpanEvent& span, const OpenRun& open,
                size_t count) {
  KeptRun run = {number, KeptSpan::Of(span), {}, open.seen - count};
  run.inner.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    const OpenRun::Span& inner = open.spans[i];
    run.inner.push_back({open.details[i], inner.op, inner.begin_ns,
                         inner.begin_ns + inner.duration_ns, inner.self_ns});
  }
  return run;
}

int64_t RunDistance(const KeptRun& run, int64_t ns) {
  return std::abs(run.span.duration_ns() - ns);
}

}  // namespace

const KeptRun& RunHistory::NearestToMedian() const {
  const int64_t median = durations.Percentile(50);
  return **std::min_element(
      typical.begin(), typical.end(), [median](const auto& a, const auto& b) {
        return RunDistance(*a, median) < RunDistance(*b, median);
      });
}

void History::OnRun(const SpanEvent& span, const OpenRun& open) {
  if (!span.counts()) return;
  const SubgraphDef& subgraph = *span.run->subgraph;
  if (Of(subgraph) == nullptr) {
    if (subgraphs_ == kMaxSubgraphs) {
      too_many_subgraphs_ = true;
      return;
    }
    ++subgraphs_;
  }
  RunHistory& history = runs_[subgraph.slot];
  const uint64_t before = history.durations.count();
  const int64_t ns = span.duration_ns();
  const uint64_t number = subgraph.session->pooled ? before : span.run->number;
  if (span.is_latency()) {
    if (std::exchange(history.all_slowed, false)) {
      history.durations = {};
      history.latency = {};
    }
  } else if (before == 0) {
    history.all_slowed = true;
  }
  history.by_begin.Add(static_cast<uint64_t>(span.begin_ns), ns);
  const bool measures = span.is_latency() || history.all_slowed;
  if (measures) {
    history.durations.Add(ns);
    history.latency.Add(number, ns);
  }

  // Finding a percentile takes far longer than the rest.
  constexpr uint64_t kRefreshEvery = 64;
  const bool refresh = before < kRefreshEvery || before % kRefreshEvery == 0;
  std::array<std::shared_ptr<const KeptRun>*, RunHistory::kPercents.size() + 1>
      places = {};
  size_t won = 0;
  if (measures && (history.durations.count() == 1 ||
                   ns > history.slowest->span.duration_ns())) {
    places[won++] = &history.slowest;
  }
  // A run with its ops makes a better picture than any without.
  const bool has_ops = span.run->detail != Detail::kNone;
  const bool first_to_show =
      before == 0 || (has_ops && !history.typical_have_ops);
  history.typical_have_ops |= has_ops;
  for (size_t i = 0; i < history.typical.size(); ++i) {
    int64_t& goal = history.percentiles[i];
    if (refresh) goal = history.durations.Percentile(RunHistory::kPercents[i]);
    if (first_to_show ||
        (has_ops == history.typical_have_ops &&
         std::abs(ns - goal) < RunDistance(*history.typical[i], goal))) {
      places[won++] = &history.typical[i];
    }
  }
  if (won == 0) return;

  for (size_t i = 0; i < won; ++i) {
    if (places[i]->use_count() == 1) kept_spans_ -= (*places[i])->inner.size();
    places[i]->reset();
  }
  const size_t fitting =
      std::min(open.details.size(), kMaxKeptSpans - kept_spans_);
  kept_spans_ += fitting;
  const auto kept =
      std::make_shared<KeptRun>(KeepRun(number, span, open, fitting));
  kept->absences = recent_.AbsencesIn(span, {span.run->serial});
  for (size_t i = 0; i < won; ++i) *places[i] = kept;
}

void History::OnCounter(const CounterEvent& counter) {
  constexpr int64_t kMostKb = std::numeric_limits<int64_t>::max() / 1024;
  const auto* value = std::get_if<int64_t>(&counter.value);
  if (counter.Is(BuiltinCounter::kCoreMhz) && value != nullptr) {
    constexpr uint32_t kMaxCores = 64;
    if (const uint32_t core = counter.name->as_counter.core; core < kMaxCores) {
      processes_[counter.process->slot].mhz[core].Add(
          static_cast<uint64_t>(counter.ns), *value);
    }
  }
  if (!counter.Is(BuiltinCounter::kRssKb) || value == nullptr) return;
  processes_[counter.process->slot].rss.Add(
      static_cast<uint64_t>(counter.ns),
      std::clamp<int64_t>(*value, 0, kMostKb) * 1024);
}

void History::OnMemory(const MemoryEvent& memory) {
  if (memory.type == MemoryEvent::Type::kAnnotate) return;
  constexpr uint64_t kMostBytes = std::numeric_limits<int64_t>::max();
  processes_[memory.thread->process->slot].live.Add(
      static_cast<uint64_t>(memory.ns),
      static_cast<int64_t>(std::min(memory.total, kMostBytes)));
}

}  // namespace ringtrace::internal
