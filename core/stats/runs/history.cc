#include "core/stats/runs/history.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

namespace ringtrace::internal {
namespace {

KeptSpan KeepSpan(const SpanEvent& span) {
  return {span.begin_ns,      span.end_ns,    span.self_ns, *span.thread,
          span.run->subgraph, span.op,        span.name,    span.depth,
          span.kind,          span.placement, span.ending};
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

void History::OnSpan(const SpanEvent& span) {
  if (span.run == nullptr || span.run->warmup) return;
  if (span.kind != SpanKind::kRun || !span.run->outermost()) {
    AddInner(span);
    return;
  }
  KeptRun run;
  if (auto open = open_.extract(span.run->serial)) {
    run = std::move(open.mapped());
  }
  open_spans_ -= run.inner.size();
  if (span.counts()) AddRun(span, std::move(run));
}

void History::AddInner(const SpanEvent& span) {
  auto open = open_.find(span.run->root);
  if (open == open_.end()) {
    if (span.run->delivered) return;
    if (open_.size() == kMaxOpenRuns) {
      too_many_open_runs_ = true;
      return;
    }
    open = open_.try_emplace(span.run->root).first;
  }
  KeptRun& run = open->second;
  if (run.inner.size() == kMaxSpansPerRun || open_spans_ == kMaxOpenSpans) {
    ++run.cut;
    return;
  }
  run.inner.push_back(KeepSpan(span));
  ++open_spans_;
}

void History::AddRun(const SpanEvent& span, KeptRun run) {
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
  run.span = KeepSpan(span);
  run.number = subgraph.session->pooled ? before : span.run->number;
  history.durations.Add(ns);
  history.latency.Add(run.number, ns);

  // Finding a percentile takes far longer than the rest.
  constexpr uint64_t kRefreshEvery = 64;
  const bool refresh = before < kRefreshEvery || before % kRefreshEvery == 0;
  std::array<std::shared_ptr<const KeptRun>*, RunHistory::kPercents.size() + 1>
      places = {};
  size_t won = 0;
  if (before == 0 || ns > history.slowest->span.duration_ns()) {
    places[won++] = &history.slowest;
  }
  for (size_t i = 0; i < history.typical.size(); ++i) {
    int64_t& goal = history.percentiles[i];
    if (refresh) goal = history.durations.Percentile(RunHistory::kPercents[i]);
    if (before == 0 ||
        RunDistance(run, goal) < RunDistance(*history.typical[i], goal)) {
      places[won++] = &history.typical[i];
    }
  }
  if (won == 0) return;

  for (size_t i = 0; i < won; ++i) {
    if (places[i]->use_count() == 1) kept_spans_ -= (*places[i])->inner.size();
    places[i]->reset();
  }
  const size_t fitting =
      std::min(run.inner.size(), kMaxKeptSpans - kept_spans_);
  run.cut += run.inner.size() - fitting;
  run.inner.resize(fitting);
  run.inner.shrink_to_fit();
  kept_spans_ += fitting;
  const auto kept = std::make_shared<const KeptRun>(std::move(run));
  for (size_t i = 0; i < won; ++i) *places[i] = kept;
}

void History::OnCounter(const CounterEvent& counter) {
  constexpr int64_t kMostKb = std::numeric_limits<int64_t>::max() / 1024;
  const auto* kb = std::get_if<int64_t>(&counter.value);
  if (!counter.Is(BuiltinCounter::kRssKb) || kb == nullptr) return;
  memory_[counter.process->slot].rss.Add(
      static_cast<uint64_t>(counter.ns),
      std::clamp<int64_t>(*kb, 0, kMostKb) * 1024);
}

void History::OnMemory(const MemoryEvent& memory) {
  if (memory.type == MemoryEvent::Type::kAnnotate) return;
  constexpr uint64_t kMostBytes = std::numeric_limits<int64_t>::max();
  memory_[memory.thread->process->slot].live.Add(
      static_cast<uint64_t>(memory.ns),
      static_cast<int64_t>(std::min(memory.total, kMostBytes)));
}

}  // namespace ringtrace::internal
