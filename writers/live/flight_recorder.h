// The format "flight": keeps the latest events in memory, and writes them as
// P.flight1.chrome.json and so on, on request or after a run that was too slow.

#ifndef RINGTRACE_WRITERS_LIVE_FLIGHT_RECORDER_H_
#define RINGTRACE_WRITERS_LIVE_FLIGHT_RECORDER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "writers/writer.h"

namespace ringtrace::internal {

class FlightRecorder final : public Sink {
 public:
  explicit FlightRecorder(const WriterContext& context);

  // Returns an empty string, or why no timeline is written.
  std::string Dump();

  void OnSpan(const SpanEvent& span) override;
  void OnInstant(const InstantEvent& instant) override;
  void OnCounter(const CounterEvent& counter) override;
  void OnFlow(const FlowEvent& flow) override;
  void OnOffCore(const OffCoreEvent& off) override;

 private:
  // An event, with copies of what it points to only for the call.
  struct Entry {
    std::variant<SpanEvent, InstantEvent, CounterEvent, FlowEvent, OffCoreEvent>
        event;
    ThreadInfo threads[2];
    RunInfo run;
  };

  Entry& Next();
  void Replay(Sink& sink);

  const WriterContext context_;
  const size_t capacity_;
  std::vector<Entry> entries_;  // A circle, once it is full.
  size_t oldest_ = 0;
  int64_t dumps_ = 0;
  bool said_limit_ = false;
  // Built-in counters come with every sweep, and would crowd out the rest.
  BySlot<CounterStats::Value> builtin_values_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_LIVE_FLIGHT_RECORDER_H_
