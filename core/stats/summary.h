// Statistics in the order that a reader wants them: the costliest first.

#ifndef RINGTRACE_CORE_STATS_SUMMARY_H_
#define RINGTRACE_CORE_STATS_SUMMARY_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/model/catalog.h"
#include "core/stats/statistics.h"

namespace ringtrace::internal {

// A percentage; none if the whole is 0.
using Share = std::optional<double>;
Share ShareOf(int64_t part, int64_t whole);

// The part of `self_ns` that is left without stalls. Those are the time for
// which the calls were preempted or, if that is more, what the longest 5% of
// them, or the longest one, took beyond both the others and twice the median.
int64_t WithoutStalls(int64_t self_ns, const SpanStats& stats);

// An op or, if `op` is null, the runs of a subgraph.
struct Cost {
  int64_t total_ns() const {
    return details ? details->total_ns() : stats->durations.sum();
  }

  const SubgraphDef* subgraph = nullptr;
  const OpDef* op = nullptr;
  const SpanStats* stats = nullptr;
  // Its self time in all runs: an estimate, if only some have their ops.
  int64_t self_ns = 0;
  Share share;  // That over its session's time.
  // That without stalls, which one long call cannot make large.
  int64_t steady_ns = 0;
  // An op's billions of floating-point operations, or the runs' items.
  Rate work;
  // For runs of which some went without ops or were slowed.
  const DetailStats* details = nullptr;
};

struct SubgraphSummary {
  Cost runs;
  std::vector<Cost> ops;      // By self time.
  bool is_outermost = false;  // Some of its runs were.
  HeldRuns::Times held = {};
};

struct SessionSummary {
  const SessionDef* session = nullptr;
  const SessionStats* stats = nullptr;
  // Its time over that of all sessions, each without the runs that it held.
  Share share;
  int64_t own_ns = 0;
  // Its outermost runs are of several subgraphs, and so have no one latency.
  bool is_mixed = false;
  // Of all its ops and runs. It equals the session's time unless ops ran side
  // by side, or in an outermost run that is not counted.
  int64_t self_ns = 0;
  std::vector<SubgraphSummary> subgraphs;  // In the order of definition.
  uint64_t detailed_runs = 0;  // Outermost ones that its ops' figures are from.
  // That of its runs' hook, unless several subgraphs each have their own.
  std::optional<double> slowdown;
};

struct ScopeSummary {
  const NameDef* name = nullptr;
  const SpanStats* stats = nullptr;
  int64_t steady_ns = 0;  // As in Cost.
  Share share = {};  // Of the self time of all scopes, if there is no session.
};

// Holds what has been counted or warmed up. `stats` is never null, but may be
// empty. It points into the Statistics and into itself.
struct Summary {
  Summary(const Catalog& catalog, const Statistics& statistics);
  Summary(const Summary&) = delete;
  Summary& operator=(const Summary&) = delete;

  std::vector<SessionSummary> sessions;  // By time.
  std::vector<Cost> ops;                 // Of all sessions, by self time.
  std::vector<ScopeSummary> scopes;      // By total time.
  Histogram all_runs;                    // Nested ones included.
  uint64_t warmups = 0;

 private:
  SessionStats no_runs_;
  SpanStats no_spans_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_SUMMARY_H_
