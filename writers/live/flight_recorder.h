// The format "flight": keeps the latest events in memory, and writes them as
// P.flight1.chrome.json and so on, on request or after a run that was too slow.

#ifndef RINGTRACE_WRITERS_LIVE_FLIGHT_RECORDER_H_
#define RINGTRACE_WRITERS_LIVE_FLIGHT_RECORDER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "core/record/hash_map.h"
#include "writers/writer.h"

namespace ringtrace::internal {

// What the spans that a flight recorder has overwritten were part of. A reader
// would take their time for the self time of whatever held them.
class OverwrittenSpans {
 public:
  // In the order in which the spans came.
  void Add(const SpanEvent& span);
  // Whether `span`, which came after all that were added, held one of them.
  bool AnyIn(const SpanEvent& span) const;

 private:
  // The latest end of an overwritten span, by the thread or run that it was in.
  using Ends = HashMap<uint64_t, int64_t>;

  // An entry stays for good if the span around it never comes.
  static constexpr size_t kMaxEntries = 16384;

  void Note(Ends& ends, uint64_t key, int64_t end_ns);

  Ends by_thread_;
  Ends by_run_;
  // Stands for the entries that were cleared at the limit, whatever their key.
  int64_t cleared_end_ns_ = 0;
};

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
    // Null for other events. The span points to the copies.
    SpanEvent* span();

    std::variant<SpanEvent, InstantEvent, CounterEvent, FlowEvent, OffCoreEvent>
        event;
    ThreadInfo threads[2];
    RunInfo run;
  };

  // Returns why it refuses, and reports what fails.
  std::string Dump(Problems& problems);
  Entry& Next();
  void Replay(Sink& sink);

  const WriterContext context_;
  const size_t capacity_;
  std::vector<Entry> entries_;  // A circle, once it is full.
  size_t oldest_ = 0;
  OverwrittenSpans overwritten_;
  int64_t dumps_ = 0;
  bool said_limit_ = false;
  // Built-in counters come with every sweep, and would crowd out the rest.
  BySlot<CounterStats::Value> builtin_values_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_LIVE_FLIGHT_RECORDER_H_
