// All the figures of a trace, computed once for every output and command.

#ifndef RINGTRACE_CORE_STATS_ANALYSIS_H_
#define RINGTRACE_CORE_STATS_ANALYSIS_H_

#include <cstdint>

#include "core/model/sink.h"
#include "core/model/trace.h"
#include "core/stats/memory/tracker.h"
#include "core/stats/packets/profiler_config.h"
#include "core/stats/packets/tracker.h"
#include "core/stats/runs/run_log.h"
#include "core/stats/runs/slow_runs.h"
#include "core/stats/statistics.h"

namespace ringtrace::internal {

struct AnalysisOptions {
  // Whether single runs are kept, in run_log and slow_runs, and how many.
  bool keep_runs = true;
  uint64_t table_runs = 5;
  ProfilerConfig packets;
};

class Analysis final : public Sink {
 public:
  Analysis(Trace& trace, const AnalysisOptions& options)
      : keep_runs_(options.keep_runs),
        run_log_(options.table_runs),
        slow_runs_(trace, options.table_runs),
        memory_(trace, timelines_),
        packets_(trace, options.packets, timelines_) {}

  // `sink` gets every event, memory events with their totals, and the spans,
  // counters and flows that the trackers derive. It gets no checkpoint.
  void AddTimeline(Sink* sink) { timelines_.Add(sink); }

  const Statistics& statistics() const { return statistics_; }
  const RunLog& run_log() const { return run_log_; }
  const SlowRuns& slow_runs() const { return slow_runs_; }
  const MemoryTracker& memory() const { return memory_; }
  const PacketTracker& packets() const { return packets_; }

  void OnSpan(const SpanEvent& span) override {
    statistics_.OnSpan(span);
    if (keep_runs_) {
      run_log_.OnSpan(span);
      slow_runs_.OnSpan(span);
    }
    timelines_.OnSpan(span);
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
  void OnCheckpoint(Checkpoint checkpoint) override {
    memory_.OnCheckpoint(checkpoint);
    packets_.OnCheckpoint(checkpoint);
    slow_runs_.OnCheckpoint(checkpoint);
  }

 private:
  const bool keep_runs_;
  FanOut timelines_;
  Statistics statistics_;
  RunLog run_log_;
  SlowRuns slow_runs_;
  MemoryTracker memory_;
  PacketTracker packets_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_ANALYSIS_H_
