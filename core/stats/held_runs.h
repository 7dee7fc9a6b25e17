// Runs that hold runs of other sessions on their own thread, as a frame does
// its models. That time is the inner session's, and must not count for both.

#ifndef RINGTRACE_CORE_STATS_HELD_RUNS_H_
#define RINGTRACE_CORE_STATS_HELD_RUNS_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "core/model/events.h"
#include "core/record/hash_map.h"
#include "core/stats/by_slot.h"

namespace ringtrace::internal {

class HeldRuns {
 public:
  // Null stands for several sessions.
  using Times = std::vector<std::pair<const SessionDef*, int64_t>>;

  // An outermost run.
  void Add(const SpanEvent& run);

  // What the subgraph's counted runs held. Null if nothing.
  const Times* In(const SubgraphDef& subgraph) const {
    return held_.Find(subgraph.slot);
  }

 private:
  // A run that has ended, and that no other has been found to hold.
  struct Ended {
    const SessionDef* session;
    int64_t begin_ns;
    int64_t end_ns;
    int64_t ns;
  };

  HashMap<std::pair<uint32_t, uint32_t>, std::vector<Ended>> by_thread_;
  BySlot<Times> held_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_HELD_RUNS_H_
