// What charts need beyond the statistics: latency run by run, memory over time,
// and a few runs with all their spans.

#ifndef RINGTRACE_CORE_STATS_RUNS_HISTORY_H_
#define RINGTRACE_CORE_STATS_RUNS_HISTORY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/model/sink.h"
#include "core/stats/by_slot.h"
#include "core/stats/envelope.h"
#include "core/stats/histogram.h"

namespace ringtrace::internal {

// What stays valid of a SpanEvent.
struct KeptSpan {
  int64_t duration_ns() const { return end_ns - begin_ns; }

  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  int64_t self_ns = 0;
  ThreadInfo thread;
  const SubgraphDef* subgraph = nullptr;
  const OpDef* op = nullptr;
  const NameDef* name = nullptr;
  uint32_t depth = 0;
  SpanKind kind = SpanKind::kRun;
  Placement placement = Placement::kThread;
  Ending ending = Ending::kEnded;
};

struct KeptRun {
  uint64_t number = 0;
  KeptSpan span;
  std::vector<KeptSpan> inner;  // Ops, nested runs and scopes, as they ended.
  uint64_t cut = 0;             // Left out of `inner` at a limit.
};

// The counted outermost runs of one subgraph; there is at least one.
struct RunHistory {
  // The median is known only at the end, so runs are kept on either side of it.
  static constexpr std::array<double, 5> kPercents = {25, 40, 50, 60, 75};

  const KeptRun& NearestToMedian() const;

  Histogram durations;
  Envelope latency;  // By run number; in a pool, by the order of ending.
  std::shared_ptr<const KeptRun> slowest;
  std::array<std::shared_ptr<const KeptRun>, kPercents.size()> typical;
  std::array<int64_t, kPercents.size()> percentiles = {};  // Recent ones.
};

// Bytes by time.
struct MemoryHistory {
  Envelope rss;
  Envelope live;
};

// A timeline sink of the Analysis, which fills in the totals of memory events.
class History final : public Sink {
 public:
  static constexpr size_t kMaxSubgraphs = 64;
  static constexpr size_t kMaxSpansPerRun = 20000;
  static constexpr size_t kMaxKeptSpans = 150000;
  // For the runs that have not ended yet.
  static constexpr size_t kMaxOpenSpans = 100000;
  static constexpr size_t kMaxOpenRuns = 16384;

  void OnSpan(const SpanEvent& span) override;
  void OnCounter(const CounterEvent& counter) override;
  void OnMemory(const MemoryEvent& memory) override;

  // Null if it has no counted outermost run, or came after kMaxSubgraphs.
  const RunHistory* Of(const SubgraphDef& subgraph) const {
    return runs_.Find(subgraph.slot);
  }
  const MemoryHistory* Of(const ProcessDef& process) const {
    return memory_.Find(process.slot);
  }
  bool too_many_subgraphs() const { return too_many_subgraphs_; }
  // If so, a kept run may lack spans that its `cut` does not count.
  bool too_many_open_runs() const { return too_many_open_runs_; }

 private:
  void AddInner(const SpanEvent& span);
  void AddRun(const SpanEvent& span, KeptRun run);

  BySlot<RunHistory> runs_;
  BySlot<MemoryHistory> memory_;
  absl::flat_hash_map<uint64_t, KeptRun> open_;  // By serial.
  size_t subgraphs_ = 0;
  size_t open_spans_ = 0;
  size_t kept_spans_ = 0;
  bool too_many_subgraphs_ = false;
  bool too_many_open_runs_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_RUNS_HISTORY_H_
