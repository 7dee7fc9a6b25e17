// Matches frees with allocations, and keeps the figures of tracked memory.

#ifndef RINGTRACE_CORE_STATS_MEMORY_TRACKER_H_
#define RINGTRACE_CORE_STATS_MEMORY_TRACKER_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "core/model/sink.h"
#include "core/model/trace.h"

namespace ringtrace::internal {

struct MemorySummary;  // In core/stats/memory/summary.h.

// The timeline gets each event with its totals, then the counters that it
// changed. An annotation is followed at once by an instant of the same name. A
// free that matches nothing, and an allocation past the limit, are only
// counted.
class MemoryTracker final : public Sink {
 public:
  // How much later than an event its cause on another thread may be stamped.
  static constexpr int64_t kPatienceNs = 2000;

  MemoryTracker(Trace& trace, Sink& timeline);
  ~MemoryTracker() override;

  void OnMemory(const MemoryEvent& memory) override;
  void OnCheckpoint(Checkpoint checkpoint) override;

  MemorySummary Summarize() const;

 private:
  class Process;

  Trace& trace_;
  Sink& timeline_;
  std::vector<std::unique_ptr<Process>> processes_;  // By slot; may be null.
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_MEMORY_TRACKER_H_
