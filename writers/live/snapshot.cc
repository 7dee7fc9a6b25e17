#include "writers/live/snapshot.h"

#include "core/stats/summary.h"

namespace ringtrace::internal {
namespace {

SpanStatistics SnapshotRow(SpanStatistics::Kind kind, const std::string& name,
                           const SpanStats& stats,
                           const SubgraphDef* subgraph) {
  const auto micros = [](int64_t ns) { return static_cast<double>(ns) / 1000; };
  const Histogram& durations = stats.durations;
  SpanStatistics row;
  row.kind = kind;
  if (subgraph != nullptr) {
    row.session = subgraph->session->name;
    row.subgraph = subgraph->name;
  }
  row.name = name;
  row.count = durations.count();
  row.total_us = micros(durations.sum());
  row.self_us = micros(stats.self_ns);
  row.mean_us = durations.Mean() / 1000;
  row.p50_us = micros(durations.Percentile(50));
  row.p90_us = micros(durations.Percentile(90));
  row.p99_us = micros(durations.Percentile(99));
  row.max_us = micros(durations.max());
  return row;
}

}  // namespace

std::vector<SpanStatistics> SnapshotRows(const Catalog& catalog,
                                         const Statistics& statistics) {
  using RowKind = SpanStatistics::Kind;
  const Summary summary(catalog, statistics);
  std::vector<SpanStatistics> rows;
  for (const SessionSummary& session : summary.sessions) {
    for (const SubgraphSummary& subgraph : session.subgraphs) {
      const Cost& runs = subgraph.runs;
      rows.push_back(SnapshotRow(RowKind::kRun, runs.subgraph->name,
                                 *runs.stats, runs.subgraph));
      SpanStatistics& row = rows.back();
      row.items = runs.work.Whole();
      if (runs.details == nullptr) continue;
      row.count = runs.details->count();
      row.total_us = static_cast<double>(runs.details->total_ns()) / 1000;
      row.self_us = static_cast<double>(runs.self_ns) / 1000;
    }
  }
  for (const Cost& cost : summary.ops) {
    rows.push_back(
        SnapshotRow(RowKind::kOp, cost.op->label, *cost.stats, cost.subgraph));
    SpanStatistics& row = rows.back();
    row.type = cost.op->type;
    row.backend = cost.op->backend;
    row.layer = cost.op->layer;
    row.data_type = cost.op->data_type;
    row.input_shapes = cost.op->input_shapes;
    row.output_shapes = cost.op->output_shapes;
    row.flops = cost.op->flops;
  }
  for (const ScopeSummary& scope : summary.scopes) {
    rows.push_back(
        SnapshotRow(RowKind::kScope, scope.name->text, *scope.stats, nullptr));
  }
  return rows;
}

void VisitRow(const SpanStatistics& row,
              void (*visit)(void*, const ringtrace_span_statistics*),
              void* user) {
  const RawShapes inputs(row.input_shapes);
  const RawShapes outputs(row.output_shapes);
  const ringtrace_span_statistics raw = {sizeof(ringtrace_span_statistics),
                                         static_cast<uint32_t>(row.kind),
                                         RawText(row.session),
                                         RawText(row.subgraph),
                                         RawText(row.name),
                                         RawText(row.type),
                                         RawText(row.backend),
                                         row.count,
                                         row.total_us,
                                         row.self_us,
                                         row.mean_us,
                                         row.p50_us,
                                         row.p90_us,
                                         row.p99_us,
                                         row.max_us,
                                         RawText(row.layer),
                                         RawText(row.data_type),
                                         inputs.data(),
                                         inputs.size(),
                                         outputs.data(),
                                         outputs.size(),
                                         row.flops,
                                         row.items};
  visit(user, &raw);
}

}  // namespace ringtrace::internal
