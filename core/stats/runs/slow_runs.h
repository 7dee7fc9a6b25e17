// Why the slowest runs were slow: the ops that took the extra time, and what
// else was different about them.

#ifndef RINGTRACE_CORE_STATS_RUNS_SLOW_RUNS_H_
#define RINGTRACE_CORE_STATS_RUNS_SLOW_RUNS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/model/events.h"
#include "core/stats/histogram.h"
#include "core/stats/runs/open_runs.h"
#include "core/stats/runs/run_profile.h"

namespace ringtrace::internal {

struct CoreTypeLatency {
  const SubgraphDef* subgraph = nullptr;
  std::string core_type;  // "moved" if the runs began and ended on two types.
  const Histogram* runs = nullptr;
};

// Looks at outermost runs that count, with all that is nested in them.
class SlowRuns {
 public:
  // Keeps the `count` slowest of each subgraph.
  explicit SlowRuns(uint64_t count);
  ~SlowRuns();

  // `span` is that of an outermost run, and `open` what it held.
  void OnRun(const SpanEvent& span, const OpenRun& open);
  void OnCounter(const CounterEvent& counter);

  // Those at least 5% over the median of at least three, by subgraph and the
  // slowest first.
  std::vector<SlowRun> Explain() const;

  // Empty unless the cores differ.
  std::vector<CoreTypeLatency> ByCoreType() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_RUNS_SLOW_RUNS_H_
