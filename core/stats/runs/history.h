// What charts need beyond the statistics: latency run by run, memory over time,
// and a few runs with all their spans.

#ifndef RINGTRACE_CORE_STATS_RUNS_HISTORY_H_
#define RINGTRACE_CORE_STATS_RUNS_HISTORY_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "core/model/sink.h"
#include "core/stats/by_slot.h"
#include "core/stats/envelope.h"
#include "core/stats/histogram.h"
#include "core/stats/runs/kept_run.h"
#include "core/stats/runs/open_runs.h"
#include "core/stats/runs/recent_spans.h"

namespace ringtrace::internal {

// The counted outermost runs of one subgraph; there is at least one.
struct RunHistory {
  // The median is known only at the end, so runs are kept on either side of it.
  static constexpr std::array<double, 5> kPercents = {25, 40, 50, 60, 75};

  const KeptRun& NearestToMedian() const;

  // Runs that a hook slowed are in these only while there is no other.
  bool all_slowed = false;
  Histogram durations;
  Envelope latency;   // By run number; in a pool, by the order of ending.
  Envelope by_begin;  // The same by time, slowed runs included.
  std::shared_ptr<const KeptRun> slowest;
  std::array<std::shared_ptr<const KeptRun>, kPercents.size()> typical;
  bool typical_have_ops = false;
  std::array<int64_t, kPercents.size()> percentiles = {};  // Recent ones.
};

// By time.
struct ProcessHistory {
  Envelope rss;  // In bytes, as is the next.
  Envelope live;
  std::map<uint32_t, Envelope> mhz;  // By core.
};

// As a sink, it needs memory events whose totals have been filled in.
class History final : public Sink {
 public:
  static constexpr size_t kMaxSubgraphs = 64;
  static constexpr size_t kMaxKeptSpans = 150000;

  History(const OpenRuns& open_runs, const RecentSpans& recent)
      : open_runs_(open_runs), recent_(recent) {}

  // `span` is that of an outermost run, and `open` what it held.
  void OnRun(const SpanEvent& span, const OpenRun& open);
  void OnCounter(const CounterEvent& counter) override;
  void OnMemory(const MemoryEvent& memory) override;

  // Null if it has no counted outermost run, or came after kMaxSubgraphs.
  const RunHistory* Of(const SubgraphDef& subgraph) const {
    return runs_.Find(subgraph.slot);
  }
  const ProcessHistory* Of(const ProcessDef& process) const {
    return processes_.Find(process.slot);
  }
  bool too_many_subgraphs() const { return too_many_subgraphs_; }
  // If so, a kept run may lack spans that its `cut` does not count.
  bool too_many_open_runs() const { return open_runs_.too_many(); }

 private:
  const OpenRuns& open_runs_;
  const RecentSpans& recent_;
  BySlot<RunHistory> runs_;
  BySlot<ProcessHistory> processes_;
  size_t subgraphs_ = 0;
  size_t kept_spans_ = 0;
  bool too_many_subgraphs_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_RUNS_HISTORY_H_
