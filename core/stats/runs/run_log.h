// A few whole runs of each subgraph, op by op.

#ifndef RINGTRACE_CORE_STATS_RUNS_RUN_LOG_H_
#define RINGTRACE_CORE_STATS_RUNS_RUN_LOG_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/model/events.h"
#include "core/stats/by_slot.h"
#include "core/stats/runs/open_runs.h"

namespace ringtrace::internal {

struct LoggedRun {
  RunInfo info;
  LoggedSpan span;
  std::vector<LoggedSpan> ops;  // By start.
  uint64_t cut_ops = 0;         // Left out at a limit on rows.
};

// Keeps the first `keep` counted runs of each subgraph, and the `keep` slowest
// of the rest.
class RunLog {
 public:
  // Outermost and nested runs each have this many, so that loop bodies, which
  // end first, leave room for the graphs around them. A run is a row too.
  static constexpr size_t kMaxKeptRows = 50000;

  explicit RunLog(uint64_t keep) : keep_(keep) {}

  // `span` is that of a run, and `open` what it held.
  void OnRun(const SpanEvent& span, const OpenRun& open);

  // By session, subgraph and number. Valid until the next event.
  std::vector<const LoggedRun*> Runs() const;
  uint64_t keep() const { return keep_; }
  // How many runs were counted, kept or not.
  uint64_t seen() const { return seen_; }
  // Whether a run that should have been kept was not, at kMaxKeptRows.
  bool full() const { return full_; }

 private:
  // Heaps, with the run that is the next to go on top.
  struct Kept {
    std::vector<LoggedRun> first;
    std::vector<LoggedRun> slowest;
  };

  // Counts the rows of a run that is to replace `leaving`, if they fit.
  bool MakeRoom(const RunInfo& run, size_t ops, const LoggedRun* leaving);

  uint64_t keep_;
  uint64_t seen_ = 0;
  bool full_ = false;
  BySlot<Kept> kept_;
  std::array<size_t, 2> kept_rows_ = {};  // Nested, outermost.
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_RUNS_RUN_LOG_H_
