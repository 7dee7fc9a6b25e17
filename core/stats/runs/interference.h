// Which session slowed which: the latency of runs alone, and beside each other
// session of their process.

#ifndef RINGTRACE_CORE_STATS_RUNS_INTERFERENCE_H_
#define RINGTRACE_CORE_STATS_RUNS_INTERFERENCE_H_

#include <cstdint>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "core/model/events.h"
#include "core/stats/envelope.h"
#include "core/stats/histogram.h"

namespace ringtrace::internal {

// The outermost runs of one subgraph, beside another session.
struct Rivalry {
  const SubgraphDef* subgraph = nullptr;
  const SessionDef* other = nullptr;
  uint64_t alone_runs = 0;  // No run of any other session overlapped them.
  int64_t alone_p50_ns = 0;
  uint64_t overlapped_runs = 0;  // One of `other` did, for any time.
  int64_t overlapped_p50_ns = 0;
  // Of the runs that the kernel's records cover: their time, and how long they
  // waited for a core that a run of `other` had.
  int64_t watched_ns = 0;
  int64_t preempted_ns = 0;
};

class Interference {
 public:
  // Later sessions get no rows, but a run beside one of them is not alone.
  static constexpr size_t kMaxSessions = 16;
  // Of each session, the runs that wait to hear of one that overlapped them.
  static constexpr size_t kMaxWaiting = 8192;

  struct Figures {
    std::vector<Rivalry> rows;
    // By subgraph slot: the latency of overlapped runs, by their begin.
    std::map<uint32_t, Envelope> overlapped;
    // Some runs are counted as alone that may not have been.
    bool approximate = false;
    bool too_many_sessions = false;
  };

  // With `charts`, Figures has its envelopes.
  Interference(const Catalog& catalog, bool charts)
      : catalog_(catalog), charts_(charts) {}

  // An outermost run.
  void OnRun(const SpanEvent& span);

  Figures Summarize() const;

 private:
  struct Run {
    const SubgraphDef* subgraph;  // Null if it is not to be counted.
    int64_t begin_ns;
    int64_t end_ns;
    int64_t latest_end_ns;  // Of it and those before it.
    uint32_t tid;           // 0 unless it nests with that thread's other spans.
    uint32_t rivals;        // A bit for each session.
  };

  struct Session {
    const SessionDef* def = nullptr;  // Null for all that came too late.
    std::deque<Run> waiting;
    int64_t counted_until_ns = 0;
  };

  struct Sums {
    const SubgraphDef* subgraph = nullptr;
    size_t first_place = 0;  // Of its process's sessions.
    Histogram alone;
    std::map<size_t, Histogram> beside;  // By place.
    Envelope overlapped;
    int64_t watched_ns = 0;
    std::map<const SessionDef*, int64_t> preempted_ns;
  };

  size_t PlaceOf(const SessionDef& session);
  void Count(const Run& run, Sums& sums) const;
  void CountOldest(Session& session);

  const Catalog& catalog_;
  const bool charts_;
  const ProcessDef* process_ = nullptr;
  size_t first_of_process_ = 0;
  std::deque<Session> sessions_;
  std::map<uint32_t, Sums> sums_;  // By subgraph slot.
  bool approximate_ = false;
  bool too_many_sessions_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_RUNS_INTERFERENCE_H_
