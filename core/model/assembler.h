// Turns the records of one process into events. It has no thread and does no
// I/O: the same calls always give the same events.

#ifndef RINGTRACE_CORE_MODEL_ASSEMBLER_H_
#define RINGTRACE_CORE_MODEL_ASSEMBLER_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/model/directory.h"
#include "core/model/finished_runs.h"
#include "core/model/merger.h"
#include "core/model/pairer.h"
#include "core/model/record_sink.h"
#include "core/model/run_table.h"
#include "core/model/samples.h"
#include "core/model/sink.h"
#include "core/model/thread_tracker.h"
#include "core/model/timebase.h"
#include "core/model/trace.h"

namespace ringtrace::internal {

// Records may be anything at all: what makes no sense is counted and skipped.
// Several assemblers may share a Trace.
class Assembler final : public RecordSink {
 public:
  // Records of rings with higher numbers are skipped.
  static constexpr uint32_t kMaxStreams = 65536;

  // The first `warmup` outermost runs of each session are marked as warm-ups.
  Assembler(Trace& trace, Sink& sink, uint64_t warmup);

  void OnStart(const ProcessInfo& process) override;
  void OnDefinition(const Definition& definition) override;
  void OnRecords(uint32_t ring, absl::Span<const Record> records) override;
  // A `sampled_ticks` of 0 means that the sweep has no sample.
  void OnSweep(const Sweep& sweep) override;
  // Passes it on. At kFinal, all open spans are delivered as unfinished first.
  void OnCheckpoint(Checkpoint checkpoint) override;

 private:
  // What is known about the thread that writes one ring.
  struct Stream {
    explicit Stream(const Samples& none) : samples(none) {}

    ThreadStack stack;
    ReportedSpans reported{stack};
    int64_t last_ns = 0;
    bool clock_stuck = false;
    bool of_kernel = false;
    Samples samples;
    // The last op that was placed by estimate: where it was said to end, and
    // where it did end if its series began as soon as the thread was free.
    int64_t estimate_ns = 0;
    int64_t earliest_ns = 0;
  };

  using Position = Merger::Position;

  void Drain(uint64_t cutoff);
  inline bool Handle(Stream& stream, Position& at, Merger::Turn turn);
  inline bool HandleOp(Stream& stream, Position& at, Merger::Turn turn);
  bool TakeSeries(Stream& stream, Position& at, const RunState* run);
  void HandlePoint(Stream& stream, Position at);
  void Memory(Stream& stream, Position at);
  void DeviceOp(Stream& stream, Position at, RunState* run, const OpDef* op);
  static void AddEstimatedUse(Stream& stream, SpanEvent& op);
  void TimedScope(Stream& stream, Position at, const RunState* run);
  static bool IsFinishedRun(Position at) {
    return at.record->kind() == Kind::kOpenRun && at.More(1) != nullptr &&
           at.More(2) != nullptr;
  }
  void FinishedRun(Stream& stream, Position at);
  void DeliverReportedBefore(Stream& stream, Position at, Merger::Turn turn);
  bool TakeGivenTimes(Stream& stream, Position at, SpanEvent& span);
  void TakeRunFact(Position at, RunState* run);
  void Thread(Stream& stream, Position at);

  int64_t Time(Stream& stream, uint64_t ticks) {
    const int64_t ns = timebase_.ToNs(ticks);
    if (ns < stream.last_ns || ns > latest_ns_ || jumped_) {
      return MendTime(stream, ns);
    }
    stream.clock_stuck = false;
    return stream.last_ns = ns;
  }
  // For a time that need not be in order with those of a thread.
  int64_t LooseTime(uint64_t ticks) const {
    return std::clamp(timebase_.ToNs(ticks), earliest_ns_, latest_ns_);
  }
  int64_t MendTime(Stream& stream, int64_t read_ns);
  inline Edge BeginEdge(Stream& stream, const Record& record);
  inline Edge BeginEdge(Stream& stream, uint64_t ticks, int64_t ns,
                        uint64_t clock_jumps);
  inline Edge EndEdge(Stream& stream, Position at);
  void Sample(Stream& stream, Position at);
  Context ContextOf(Stream& stream, const Record& record);
  inline const OpDef* FindOp(uint32_t id, const RunState* run);
  void Builtin(int64_t ns, const NameDef* name, uint64_t value);

  Trace& trace_;
  Sink& sink_;
  Directory directory_;
  RunTable runs_;
  Pairer pairer_;
  FinishedRuns finished_;
  ThreadTracker threads_;
  Merger merger_;
  Timebase timebase_;
  const ProcessDef* process_ = nullptr;
  std::vector<std::unique_ptr<Stream>> streams_;
  Sweep sweep_;
  Sweep last_sweep_;
  int64_t now_ns_ = 0;
  // No record of this sweep can lie outside these.
  int64_t earliest_ns_ = 0;
  int64_t latest_ns_ = 0;
  bool jumped_ = false;  // The clock jumped during this sweep.
  uint64_t clock_jumps_ = 0;
  const NameDef* maxrss_ = nullptr;
  const NameDef* minflt_ = nullptr;
  const NameDef* rss_ = nullptr;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_ASSEMBLER_H_
