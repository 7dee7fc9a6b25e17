// What all stages of one trace share.

#ifndef RINGTRACE_CORE_MODEL_TRACE_H_
#define RINGTRACE_CORE_MODEL_TRACE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/model/catalog.h"
#include "core/record/layout.h"

namespace ringtrace::internal {

// The page faults of the recorded processes, none of which is counted twice.
struct PageFaults {
  uint64_t all = 0;  // But for the flushers'. 0 if unknown.
  // Of recording threads, between the first and the last sample of each.
  uint64_t of_recorders = 0;
  // Of threads without spans: while one run was open, and while several were.
  uint64_t of_workers_in_run = 0;
  uint64_t of_workers_beside_runs = 0;
};

struct Trace {
  Catalog catalog;
  // So far. Any stage may add to it, and every output states it.
  FaultCounts faults;
  PageFaults page_faults;
  bool has_estimated_ops = false;  // See kPlacedByEstimate.
  bool has_averages = false;       // See SpanEvent::averaged.
  // See RecordSink::SetBehind.
  bool behind = false;
  // "session" or "model", to overrule each process's own warmup_by_model.
  std::string warmup_by;
  std::vector<std::string> sources;  // The files that it was read from.
  // The last RunInfo::serial given out.
  uint64_t runs = 0;
  // How far the events have got.
  int64_t now_ns = 0;
};

struct FaultText {
  absl::string_view key;      // For JSON: "dropped".
  absl::string_view meaning;  // For people; it reads well before ": 12".
};

// The advice on dropped events depends on what else there is among `all`.
FaultText Describe(Fault fault, const FaultCounts& all = {});

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_TRACE_H_
