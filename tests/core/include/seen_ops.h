// What the adapters have recorded.

#ifndef RINGTRACE_TESTS_CORE_INCLUDE_SEEN_OPS_H_
#define RINGTRACE_TESTS_CORE_INCLUDE_SEEN_OPS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/rig.h"

namespace ringtrace::test {

// Estimates are placed by the real clock.
inline internal::RecordingSettings RealClock() { return {}; }

inline std::vector<SeenSpan> OpsOf(Rig& rig) {
  std::vector<SeenSpan> ops;
  for (const SeenSpan& span : rig.Spans()) {
    if (span.kind == internal::SpanKind::kOp) ops.push_back(span);
  }
  return ops;
}

inline std::vector<std::string> LabelsOf(Rig& rig) {
  std::vector<std::string> labels;
  for (const SeenSpan& op : OpsOf(rig)) {
    labels.push_back(op.op->label + " on " + op.op->backend);
  }
  return labels;
}

// Self times add up to the time of the runs, so none is counted twice.
inline void ExpectTimeCountedOnce(Rig& rig) {
  int64_t self_ns = 0;
  int64_t runs_ns = 0;
  for (const SeenSpan& span : rig.Spans()) {
    if (span.kind != internal::SpanKind::kScope) self_ns += span.self_ns;
    if (span.kind == internal::SpanKind::kRun && span.run_info.outermost()) {
      runs_ns += span.duration_ns();
    }
  }
  EXPECT_EQ(self_ns, runs_ns);
  EXPECT_EQ(rig.Faults(), "");
}

}  // namespace ringtrace::test

#endif  // RINGTRACE_TESTS_CORE_INCLUDE_SEEN_OPS_H_
