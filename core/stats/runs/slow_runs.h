// Why the slowest runs were slow: the ops that took the extra time, and what
// else was different about them.

#ifndef RINGTRACE_CORE_STATS_RUNS_SLOW_RUNS_H_
#define RINGTRACE_CORE_STATS_RUNS_SLOW_RUNS_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/model/sink.h"
#include "core/model/trace.h"
#include "core/stats/histogram.h"

namespace ringtrace::internal {

struct SlowRun {
  // How much more self time an op took than in a median run.
  struct Excess {
    const OpDef* op = nullptr;  // Null for the time between ops.
    int64_t ns = 0;
  };
  // A measured difference from a median run. It need not be the cause.
  struct Evidence {
    // "preempted", "waiting", "off core", "page faults", "LITTLE core",
    // "clock lowered" or "overlap".
    const char* kind = "";
    std::string text;  // A clause for people, with no user's text in it.
  };

  // The evidence as one line, or why there is none.
  std::string EvidenceText() const;

  RunInfo info;
  int64_t duration_ns = 0;
  int64_t median_ns = 0;
  std::vector<Excess> ops;  // The few largest first.
  std::vector<Evidence> evidence;
  bool sampled = false;  // Its thread's usage is known.
};

struct CoreTypeLatency {
  const SubgraphDef* subgraph = nullptr;
  std::string core_type;  // "moved" if the runs began and ended on two types.
  const Histogram* runs = nullptr;
};

// Looks at outermost runs that count, with all that is nested in them.
class SlowRuns final : public Sink {
 public:
  // Keeps the `count` slowest of each subgraph.
  SlowRuns(Trace& trace, uint64_t count);
  ~SlowRuns() override;

  void OnSpan(const SpanEvent& span) override;
  void OnCounter(const CounterEvent& counter) override;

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
