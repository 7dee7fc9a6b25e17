// All the figures of a trace, computed once for every output and command.

#ifndef RINGTRACE_CORE_STATS_ANALYSIS_H_
#define RINGTRACE_CORE_STATS_ANALYSIS_H_

#include <cstdint>
#include <vector>

#include "core/model/sink.h"
#include "core/model/trace.h"
#include "core/stats/deadlines.h"
#include "core/stats/memory/tracker.h"
#include "core/stats/packets/profiler_config.h"
#include "core/stats/packets/tracker.h"
#include "core/stats/runs/history.h"
#include "core/stats/runs/interference.h"
#include "core/stats/runs/open_runs.h"
#include "core/stats/runs/recent_spans.h"
#include "core/stats/runs/run_log.h"
#include "core/stats/runs/slow_runs.h"
#include "core/stats/statistics.h"

namespace ringtrace::internal {

struct AnalysisOptions {
  // Whether single runs are kept, in run_log and slow_runs, and how many.
  bool keep_runs = true;
  uint64_t table_runs = 5;
  // Whether history is filled too. It needs keep_runs.
  bool keep_history = false;
  ProfilerConfig packets;
  std::vector<Deadline> deadlines;
};

class Analysis final : public Sink {
 public:
  Analysis(Trace& trace, const AnalysisOptions& options)
      : keep_runs_(options.keep_runs),
        keep_history_(options.keep_history),
        needs_spans_(options.table_runs > 0 || keep_history_),
        deadlines_(trace.catalog, options.deadlines),
        open_runs_(keep_history_),
        run_log_(options.table_runs),
        slow_runs_(options.table_runs, keep_history_, recent_),
        interference_(trace.catalog, keep_history_),
        history_(open_runs_, recent_),
        memory_(trace, timelines_),
        packets_(trace, options.packets, timelines_) {
    if (keep_history_) timelines_.Add(&history_);
    if (keep_history_ || !options.deadlines.empty()) recent_.KeepAll(0);
  }

  // `sink` gets every event, memory events with their totals, and the spans,
  // counters and flows that the trackers derive. It gets no checkpoint.
  void AddTimeline(Sink* sink) { timelines_.Add(sink); }

  const Statistics& statistics() const { return statistics_; }
  const RunLog& run_log() const { return run_log_; }
  const SlowRuns& slow_runs() const { return slow_runs_; }
  const Deadlines& deadlines() const { return deadlines_; }
  // Whether the span that a timeline is being given has missed its deadline.
  bool span_is_late() const { return span_is_late_; }
  const Interference& interference() const { return interference_; }
  const History& history() const { return history_; }
  const MemoryTracker& memory() const { return memory_; }
  const PacketTracker& packets() const { return packets_; }

  void OnSpan(const SpanEvent& span) override {
    if (span.averaged != 0) {  // The other figures are about single calls.
      statistics_.OnAverage(span);
      return timelines_.OnSpan(span);
    }
    statistics_.OnSpan(span);
    if (keep_runs_ && needs_spans_ && span.run != nullptr) open_runs_.Add(span);
    if (span.kind != SpanKind::kOp) EndRunOrScope(span);
    if (keep_runs_) recent_.OnSpan(span);
    timelines_.OnSpan(span);
    span_is_late_ = false;  // The trackers' spans do not come this way.
  }
  void OnInstant(const InstantEvent& instant) override {
    timelines_.OnInstant(instant);
  }
  void OnCounter(const CounterEvent& counter) override {
    statistics_.OnCounter(counter);
    if (keep_runs_) slow_runs_.OnCounter(counter);
    timelines_.OnCounter(counter);
  }
  void OnMemory(const MemoryEvent& memory) override {
    memory_.OnMemory(memory);
  }
  void OnPacket(const PacketEvent& packet) override {
    packets_.OnPacket(packet);
  }
  void OnFlow(const FlowEvent& flow) override { timelines_.OnFlow(flow); }
  void OnOffCore(const OffCoreEvent& off) override {
    if (keep_runs_) recent_.OnOffCore(off);
    timelines_.OnOffCore(off);
  }
  void OnCheckpoint(Checkpoint checkpoint) override {
    memory_.OnCheckpoint(checkpoint);
    packets_.OnCheckpoint(checkpoint);
  }

 private:
  void EndRunOrScope(const SpanEvent& span);

  const bool keep_runs_;
  const bool keep_history_;
  const bool needs_spans_;  // Otherwise runs are only counted.
  bool span_is_late_ = false;
  FanOut timelines_;
  Statistics statistics_;
  Deadlines deadlines_;
  RecentSpans recent_;
  OpenRuns open_runs_;
  RunLog run_log_;
  SlowRuns slow_runs_;
  Interference interference_;
  History history_;
  MemoryTracker memory_;
  PacketTracker packets_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_ANALYSIS_H_
