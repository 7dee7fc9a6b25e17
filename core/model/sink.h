// What consumes events: statistics and writers.

#ifndef RINGTRACE_CORE_MODEL_SINK_H_
#define RINGTRACE_CORE_MODEL_SINK_H_

#include <cstdint>
#include <vector>

#include "core/model/events.h"

namespace ringtrace::internal {

// The time between ticks, unless the host is silent.
inline constexpr int64_t kTickNs = 100'000'000;

// A moment to bring the files up to date.
enum class Checkpoint : uint8_t {
  kTick,     // Hand buffered bytes to the kernel.
  kRefresh,  // Now and then, and at Flush: rewrite the reports too.
  kFinal,    // Once, last: complete and close everything.
};

// Called from one thread at a time.
class Sink {
 public:
  virtual ~Sink() = default;

  virtual void OnSpan(const SpanEvent& /*span*/) {}
  virtual void OnInstant(const InstantEvent& /*instant*/) {}
  virtual void OnCounter(const CounterEvent& /*counter*/) {}
  virtual void OnMemory(const MemoryEvent& /*memory*/) {}
  virtual void OnPacket(const PacketEvent& /*packet*/) {}
  virtual void OnFlow(const FlowEvent& /*flow*/) {}
  virtual void OnOffCore(const OffCoreEvent& /*off*/) {}
  virtual void OnCheckpoint(Checkpoint /*checkpoint*/) {}
};

// Passes each event to several sinks, in the order they were added.
class FanOut final : public Sink {
 public:
  void Add(Sink* sink) { sinks_.push_back(sink); }
  bool empty() const { return sinks_.empty(); }

  void OnSpan(const SpanEvent& span) override {
    for (Sink* sink : sinks_) sink->OnSpan(span);
  }
  void OnInstant(const InstantEvent& instant) override {
    for (Sink* sink : sinks_) sink->OnInstant(instant);
  }
  void OnCounter(const CounterEvent& counter) override {
    for (Sink* sink : sinks_) sink->OnCounter(counter);
  }
  void OnMemory(const MemoryEvent& memory) override {
    for (Sink* sink : sinks_) sink->OnMemory(memory);
  }
  void OnPacket(const PacketEvent& packet) override {
    for (Sink* sink : sinks_) sink->OnPacket(packet);
  }
  void OnFlow(const FlowEvent& flow) override {
    for (Sink* sink : sinks_) sink->OnFlow(flow);
  }
  void OnOffCore(const OffCoreEvent& off) override {
    for (Sink* sink : sinks_) sink->OnOffCore(off);
  }
  void OnCheckpoint(Checkpoint checkpoint) override {
    for (Sink* sink : sinks_) sink->OnCheckpoint(checkpoint);
  }

 private:
  std::vector<Sink*> sinks_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_SINK_H_
