// The statistics so far, in process.
//
//   std::vector<ringtrace::SpanStatistics> rows;
//   if (ringtrace::Snapshot(rows).ok) {
//     for (const auto& row : rows) Export(row.name, row.p99_us);
//   }

#ifndef RINGTRACE_SNAPSHOT_H_
#define RINGTRACE_SNAPSHOT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "ringtrace/c.h"
#include "ringtrace/control.h"
#include "ringtrace/handles.h"
#include "ringtrace/internal/mode.h"

namespace ringtrace {

// Of the runs of one subgraph, of one op, or of one scope.
struct RINGTRACE_INTERNAL_LAYOUT SpanStatistics {
  enum class Kind : uint32_t {
    kRun = RINGTRACE_EVENT_RUN,
    kOp = RINGTRACE_EVENT_OP,
    kScope = RINGTRACE_EVENT_SCOPE,
  };

  Kind kind = Kind::kRun;
  std::string session;  // These two are empty for a scope.
  std::string subgraph;
  std::string name;  // As on the timeline, such as "$6 Conv2D".
  std::string type;  // These two are for an op.
  std::string backend;
  uint64_t count = 0;
  double total_us = 0;
  double self_us = 0;
  double mean_us = 0;
  double p50_us = 0;
  double p90_us = 0;
  double p99_us = 0;
  double max_us = 0;
  // As in OpInfo: empty or 0 if not known.
  std::string layer = {};
  std::string data_type = {};
  std::vector<std::vector<int64_t>> input_shapes = {};
  std::vector<std::vector<int64_t>> output_shapes = {};
  uint64_t flops = 0;
  uint64_t items = 0;  // Of all the runs, as given to SetItems.
};

namespace internal {

RINGTRACE_INTERNAL_LAYOUT inline void AppendStatistics(
    void* rows, const ringtrace_span_statistics* given) {
  const ringtrace_span_statistics row = ReadSized(given);
  const auto text = [](ringtrace_text raw) { return std::string(ViewOf(raw)); };
  const auto shapes = [](const ringtrace_shape* raw, size_t count) {
    std::vector<std::vector<int64_t>> list(count);
    for (size_t i = 0; i < count; ++i)
      list[i].assign(raw[i].dims, raw[i].dims + raw[i].rank);
    return list;
  };
  static_cast<std::vector<SpanStatistics>*>(rows)->push_back(
      {static_cast<SpanStatistics::Kind>(row.kind),
       text(row.session),
       text(row.subgraph),
       text(row.name),
       text(row.type),
       text(row.backend),
       row.count,
       row.total_us,
       row.self_us,
       row.mean_us,
       row.p50_us,
       row.p90_us,
       row.p99_us,
       row.max_us,
       text(row.layer),
       text(row.data_type),
       shapes(row.input_shapes, row.input_shape_count),
       shapes(row.output_shapes, row.output_shape_count),
       row.flops,
       row.items});
}

}  // namespace internal

// Replaces `rows` with the statistics of all that has ended before the call:
// subgraphs, then ops by self time, then scopes. It writes no file.
RINGTRACE_INTERNAL_MODAL Result Snapshot(std::vector<SpanStatistics>& rows) {
  rows.clear();
  return RINGTRACE_INTERNAL_CALL(
      internal::ResultOf(ringtrace_snapshot, internal::AppendStatistics, &rows),
      Result());
}

}  // namespace ringtrace

#endif  // RINGTRACE_SNAPSHOT_H_
