// Thins out the sweeps and ticks of a process that records nothing.

#ifndef RINGTRACE_WRITERS_CAPTURE_IDLE_H_
#define RINGTRACE_WRITERS_CAPTURE_IDLE_H_

#include <cstdint>
#include <optional>

#include "core/model/record_sink.h"

namespace ringtrace::internal {

// Of the sweeps that say nothing new, only the last before each piece of news
// or refresh is passed on. The clock is then calibrated from fewer readings, so
// all outputs that are to agree to the nanosecond must be behind the same one.
class IdleFilter final : public RecordSink {
 public:
  explicit IdleFilter(RecordSink& sink) : sink_(sink) {}

  void OnStart(const ProcessInfo& process) override { sink_.OnStart(process); }
  void OnDefinition(const Definition& definition) override;
  void OnRecords(uint32_t ring, absl::Span<const Record> records) override;
  void OnSweep(const Sweep& sweep) override;
  void OnCheckpoint(Checkpoint checkpoint) override;

 private:
  // More than a record or an ended session waits for in the assembler.
  static constexpr int kSettlingSweeps = 5;
  // As many as a timeline needs to let go of all that it holds.
  static constexpr int kSettlingTicks = 2;

  bool IsNews(const Sweep& sweep) const;
  void Release();
  void Wake();

  RecordSink& sink_;
  Sweep known_;  // The latest of each value.
  std::optional<Sweep> held_;
  int sweeps_due_ = kSettlingSweeps;
  int ticks_due_ = kSettlingTicks;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_CAPTURE_IDLE_H_
