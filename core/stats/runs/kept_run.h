// A run or a scope with all that was in it, for a chart.

#ifndef RINGTRACE_CORE_STATS_RUNS_KEPT_RUN_H_
#define RINGTRACE_CORE_STATS_RUNS_KEPT_RUN_H_

#include <cstdint>
#include <vector>

#include "core/model/events.h"
#include "core/stats/runs/open_runs.h"

namespace ringtrace::internal {

// What stays valid of a SpanEvent.
struct KeptSpan : SpanDetail {
  static KeptSpan Of(const SpanEvent& span) {
    return {SpanDetail(span), span.op, span.begin_ns, span.end_ns,
            span.self_ns};
  }
  int64_t duration_ns() const { return end_ns - begin_ns; }

  const OpDef* op;
  int64_t begin_ns;
  int64_t end_ns;
  int64_t self_ns;
};

// And of an OffCoreEvent.
struct KeptAbsence {
  ThreadInfo thread;
  uint64_t root;  // Of the run that was open on it, or 0.
  const OpDef* op;
  int64_t begin_ns;
  int64_t end_ns;
  CoreHolder holder;
  uint32_t core;
  bool preempted;
};

struct KeptRun {
  uint64_t number = 0;
  KeptSpan span;
  std::vector<KeptSpan> inner;  // Ops, runs and scopes.
  uint64_t cut = 0;             // Left out of `inner` at a limit.
  std::vector<KeptAbsence> absences = {};
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_RUNS_KEPT_RUN_H_
