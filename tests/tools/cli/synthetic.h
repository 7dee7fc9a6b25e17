// A made-up session whose times a test chooses.

#ifndef RINGTRACE_TESTS_TOOLS_CLI_SYNTHETIC_H_
#define RINGTRACE_TESTS_TOOLS_CLI_SYNTHETIC_H_

#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include "core/model/sink.h"
#include "core/model/trace.h"

namespace ringtrace::internal {

// Microseconds, by run and op.
using OpTimes = std::function<double(size_t run, size_t op)>;

// Runs the ops end to end, in the one subgraph of a new session.
inline void PlaySession(const std::string& name,
                        const std::vector<std::string>& names, size_t runs,
                        const OpTimes& times, Trace& trace, Sink& sink,
                        const std::string& subgraph = "main") {
  Catalog& catalog = trace.catalog;
  if (catalog.processes().empty()) {
    ProcessInfo info;
    info.pid = 42;
    info.clock = "os";
    catalog.AddProcess(info);
  }
  const ProcessDef* process = &catalog.processes().front();
  const ThreadInfo thread = {process, 43, catalog.AddName("worker")};
  RunInfo run;
  run.session = static_cast<uint32_t>(catalog.sessions().size());
  run.subgraph = catalog.AddSubgraph(
      catalog.AddSession(process, run.session, name), 0, subgraph);
  run.root_subgraph = run.subgraph;
  std::vector<const OpDef*> ops;
  ops.reserve(names.size());
  for (const std::string& op : names) {
    ops.push_back(
        catalog.AddOp(run.subgraph, static_cast<uint32_t>(ops.size()), op));
  }
  for (; run.number < runs; ++run.number) {
    run.root = run.serial = ++trace.runs;
    SpanEvent whole;
    whole.kind = SpanKind::kRun;
    whole.thread = &thread;
    whole.run = &run;
    whole.begin_ns = whole.end_ns = trace.now_ns + 1000;
    for (const OpDef* op : ops) {
      SpanEvent span = whole;
      span.kind = SpanKind::kOp;
      span.depth = 1;
      span.op = op;
      span.self_ns = std::llround(
          1000 * times(static_cast<size_t>(run.number), op->index));
      span.begin_ns = whole.end_ns;
      whole.end_ns = span.end_ns = span.begin_ns + span.self_ns;
      sink.OnSpan(span);
    }
    trace.now_ns = whole.end_ns;
    sink.OnSpan(whole);
  }
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TESTS_TOOLS_CLI_SYNTHETIC_H_
