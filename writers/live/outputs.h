// Joins the chosen formats, their files and the statistics into one Sink.

#ifndef RINGTRACE_WRITERS_LIVE_OUTPUTS_H_
#define RINGTRACE_WRITERS_LIVE_OUTPUTS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/model/record_sink.h"
#include "core/model/sink.h"
#include "core/model/trace.h"
#include "core/system/problems.h"
#include "writers/config.h"

namespace ringtrace::internal {

class Analysis;

// The constructor opens, locks and empties the files but writes nothing, so it
// may run on a host thread. The Sink's methods need SIGPIPE and SIGXFSZ blocked
// or ignored. kFinal closes the files, and later calls do nothing. The
// destructor writes nothing.
class Outputs final : public Sink {
 public:
  // `prefix` is absolute, with %p expanded. `config` is copied; `trace` and
  // `problems` must outlive this, as must `extra`, which sees what a timeline
  // does.
  Outputs(const Config& config, const std::string& prefix, Trace& trace,
          Problems& problems, Sink* extra = nullptr);
  ~Outputs() override;

  // Whether no file is open, though some were asked for. After the constructor,
  // `problems` says why.
  bool empty() const { return state_ == nullptr; }

  // The formats that are made from records. The caller feeds them.
  std::vector<RecordSink*> RecordWriters() const;

  // That of another format, or null.
  Sink* Writer(absl::string_view format) const;

  // Not after kFinal, nor if empty.
  const Analysis& analysis() const;

  void OnSpan(const SpanEvent& span) override { events_->OnSpan(span); }
  void OnInstant(const InstantEvent& instant) override {
    events_->OnInstant(instant);
  }
  void OnCounter(const CounterEvent& counter) override {
    events_->OnCounter(counter);
  }
  void OnMemory(const MemoryEvent& memory) override {
    events_->OnMemory(memory);
  }
  void OnPacket(const PacketEvent& packet) override {
    events_->OnPacket(packet);
  }
  void OnFlow(const FlowEvent& flow) override { events_->OnFlow(flow); }
  void OnOffCore(const OffCoreEvent& off) override { events_->OnOffCore(off); }
  void OnCheckpoint(Checkpoint checkpoint) override;

 private:
  struct State;

  std::unique_ptr<State> state_;
  Sink nowhere_;
  Sink* events_ = &nowhere_;
  Sink* extra_ = nullptr;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_LIVE_OUTPUTS_H_
