// What consumes a stream of records: the assembler, or a capture file.

#ifndef RINGTRACE_CORE_MODEL_RECORD_SINK_H_
#define RINGTRACE_CORE_MODEL_RECORD_SINK_H_

#include <cstdint>

#include "absl/types/span.h"
#include "core/model/sink.h"
#include "core/record/layout.h"

namespace ringtrace::internal {

// A record may wait one sweep for its turn, and then one for its run.
inline constexpr int kSweepsToSettle = 3;

// Called from one thread: OnStart; for each sweep its definitions, its records
// and OnSweep, with checkpoints between sweeps; last, the final checkpoint.
class RecordSink {
 public:
  virtual ~RecordSink() = default;

  virtual void OnStart(const ProcessInfo& process) = 0;
  virtual void OnDefinition(const Definition& definition) = 0;
  // The next records of one ring; rings are numbered from 0. A record and its
  // kMore records may come in separate calls, but in the same sweep.
  virtual void OnRecords(uint32_t ring, absl::Span<const Record> records) = 0;
  virtual void OnSweep(const Sweep& sweep) = 0;
  virtual void OnCheckpoint(Checkpoint checkpoint) = 0;

  // While it is behind, the sink should spend no time on a slow file, or every
  // output will lose events.
  virtual void SetBehind(bool /*behind*/) {}

  // Whether a refresh would have anything to add to the last one.
  virtual bool IsStale() const { return true; }
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_RECORD_SINK_H_
