// All that lies between a live process's records and its files.

#ifndef RINGTRACE_WRITERS_LIVE_PIPELINE_H_
#define RINGTRACE_WRITERS_LIVE_PIPELINE_H_

#include <atomic>
#include <bitset>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/model/assembler.h"
#include "core/model/record_sink.h"
#include "core/model/trace.h"
#include "core/system/problems.h"
#include "writers/config.h"
#include "writers/live/outputs.h"

namespace ringtrace::internal {

// It also says each kind of fault on stderr, once.
class Pipeline final : public RecordSink {
 public:
  // Opens the outputs at `prefix`. `config` and `problems` must outlive it.
  Pipeline(const Config& config, const std::string& prefix, Problems& problems);

  // No output could be opened.
  bool empty() const { return outputs_.empty(); }

  // These are for the thread that calls the sinks.
  const Trace& trace() const { return trace_; }
  const Outputs& outputs() const { return outputs_; }
  // Whether there are statistics.
  bool assembles() const { return assembles_; }

  // `sink` must outlive this.
  void Add(RecordSink* sink) { sinks_.insert(sinks_.begin(), sink); }

  // As of the last sweep. For any thread.
  uint64_t dropped() const { return dropped_; }

  void OnStart(const ProcessInfo& given) override;
  void OnDefinition(const Definition& definition) override;
  void OnRecords(uint32_t ring, absl::Span<const Record> records) override;
  void OnSweep(const Sweep& sweep) override;
  void OnCheckpoint(Checkpoint checkpoint) override;
  void SetBehind(bool behind) override { trace_.behind = behind; }
  bool IsStale() const override;

 private:
  struct Sizes {
    uint64_t maxrss_kb = 0;
    uint64_t rss_kb = 0;
  };

  // With a capture alone, the assembler sees too little to find faults.
  const FaultCounts& faults() const {
    return assembles_ ? trace_.faults : swept_faults_;
  }
  void NoteNews();
  void SayFaults(bool final);

  Problems& problems_;
  Trace trace_;
  std::unique_ptr<Sink> listeners_;
  Outputs outputs_;
  Assembler assembler_;
  std::vector<RecordSink*> sinks_;
  bool assembles_ = false;
  bool heard_ =
      false;  // A listener has come, and needs every event from then on.
  bool keeps_more_ = false;
  bool warmup_by_model_ = false;
  std::string deadlines_;
  FaultCounts swept_faults_;
  bool stale_ = true;
  int unsettled_sweeps_ = 0;  // Until the last news has become events.
  Sizes sizes_;
  Sizes reported_sizes_;
  std::bitset<FaultCounts::kSize> said_;
  std::atomic<uint64_t> dropped_{0};
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_LIVE_PIPELINE_H_
