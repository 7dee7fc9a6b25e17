// The usage samples in one ring. They give a span what its own thread did, and
// bounds on the counts of the whole process.
//
// Peak RSS and page faults only rise, so a sample of the flusher's before a
// begin and one after an end are bounds. What the thread counted itself in
// between brings them closer.

#ifndef RINGTRACE_CORE_MODEL_SAMPLES_H_
#define RINGTRACE_CORE_MODEL_SAMPLES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/model/merger.h"
#include "core/model/pairer.h"
#include "core/record/layout.h"

namespace ringtrace::internal {

class Samples {
 public:
  using Position = Merger::Position;

  // The two sweeps are the assembler's current one and the one before.
  Samples(const Usage& start, const Sweep& last_sweep, const Sweep& sweep)
      : last_sweep_(last_sweep),
        sweep_(sweep),
        before_(start),
        counted_(start) {}

  // Call when the ring's records have moved, and when it has a new thread.
  void BeginSweep() { next_ = nullptr; }
  void BeginThread();

  // Takes a kSample, a kUsage or a kThreadUsage. Returns the thread's page
  // faults since its last sample, or nothing if the record is not whole.
  std::optional<uint32_t> Take(Position at);
  // Whether one has been taken for the edge that comes next.
  bool pending() const { return opens_ || has_thread_usage_; }

  // These fill in the usage of an edge, which is valid until the next call.
  void Begin(uint64_t ticks, Edge& edge);
  void End(Position at, Edge& edge);

  const Usage& Before(uint64_t ticks);
  Usage After(Position at);

 private:
  void FindNext(Position at);

  const Sweep& last_sweep_;
  const Sweep& sweep_;
  Usage before_;   // The best bound for all that follows.
  Usage counted_;  // The best at the thread's last sample.
  std::optional<ThreadUsage> last_;
  ThreadUsage closing_;
  bool opens_ = false;             // `last_` or a kUsage is for the next begin.
  bool has_thread_usage_ = false;  // A kThreadUsage is for the next edge.
  // In this sweep: the thread's samples, and then where its records end.
  std::vector<const Record*> found_;
  const Record* next_ = nullptr;   // Among them. Null if not looked for yet.
  const Record* final_ = nullptr;  // The last whole kSample.
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_SAMPLES_H_
