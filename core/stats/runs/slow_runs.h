// Why the slowest runs and the late frames were slow: the ops that took the
// extra time, and what else was different about them.

#ifndef RINGTRACE_CORE_STATS_RUNS_SLOW_RUNS_H_
#define RINGTRACE_CORE_STATS_RUNS_SLOW_RUNS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/model/events.h"
#include "core/stats/envelope.h"
#include "core/stats/histogram.h"
#include "core/stats/runs/open_runs.h"
#include "core/stats/runs/recent_spans.h"
#include "core/stats/runs/run_profile.h"

namespace ringtrace::internal {

struct CoreTypeLatency {
  const SubgraphDef* subgraph = nullptr;
  std::string core_type;  // "moved" if the runs began and ended on two types.
  const Histogram* runs = nullptr;
};

// For the charts of a scope with a deadline.
struct FrameHistory {
  const NameDef* scope = nullptr;
  const ProcessDef* process = nullptr;
  int64_t deadline_ns = 0;
  Histogram durations;
  Envelope latency;  // By number.
  Envelope by_begin;
  std::shared_ptr<const KeptRun> slowest;
  std::vector<std::shared_ptr<const KeptRun>> others;
};

// Looks at outermost runs that count, and at scopes with a deadline.
class SlowRuns {
 public:
  // Keeps the `count` slowest of each subgraph and scope, and with `pictures`
  // all their spans. Each call below comes before `recent` gets that span.
  SlowRuns(uint64_t count, bool pictures, RecentSpans& recent);
  ~SlowRuns();

  // `span` is that of an outermost run, and `open` what it held. Its deadline
  // is 0 if it has none.
  void OnRun(const SpanEvent& span, const OpenRun& open, int64_t deadline_ns);
  void OnFrame(const SpanEvent& scope, int64_t deadline_ns);
  void OnCounter(const CounterEvent& counter);

  // Those that missed their deadline, and runs at least 5% over the median of
  // at least three. They are by scope or subgraph, and the slowest first.
  std::vector<SlowRun> Explain(TimeText time_text = WholeMicrosText) const;

  // Empty without `pictures`.
  std::vector<const FrameHistory*> Frames() const;

  // Empty unless the cores differ.
  std::vector<CoreTypeLatency> ByCoreType() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_RUNS_SLOW_RUNS_H_
