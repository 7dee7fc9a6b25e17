// Turns benchmark_model's tables into events. They hold only means, so each
// benchmark becomes one run, whose spans are `averaged`.

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "absl/types/span.h"
#include "tools/readers/decimal.h"
#include "tools/readers/formats.h"
#include "tools/readers/tflite/tables.h"

namespace ringtrace::internal {
namespace {

// Each call in a run is an event. The other two keep sums from overflowing.
constexpr double kMaxBenchmarkCallsInARun = 4e6;
constexpr double kMaxBenchmarkCalls = 4e9;
constexpr double kMaxBenchmarkNs = 1e17;

bool IsInsideDelegate(const BenchmarkRow& row) {
  return row.type == "DelegateOpInvoke";
}
bool IsDelegateNode(const BenchmarkRow& row) {
  return !IsInsideDelegate(row) &&
         (absl::StrContains(row.type, "Delegate") || row.type == "DELEGATE");
}
bool RunsSubgraphs(const BenchmarkRow& row) {
  constexpr absl::string_view kTypes[] = {"WHILE", "IF", "STABLEHLO_WHILE",
                                          "STABLEHLO_CASE",
                                          "STABLEHLO_COMPOSITE"};
  return absl::c_linear_search(kTypes, row.type);
}

// In all runs. "times called" is rounded down, which loses the calls of an op
// that ran in only some runs or passes. Its share then gives them.
double CallsOf(const BenchmarkRow& row, const BenchmarkTable& table) {
  const auto runs = static_cast<double>(table.runs);
  const double least = static_cast<double>(row.calls) * runs;
  if (row.calls > 0 && table.subgraph == 0) return least;
  const double percent_ns = static_cast<double>(table.mean_ns) * runs / 100;
  const auto mean_ns = static_cast<double>(row.mean_ns);
  // Both were rounded to three decimals.
  if (row.mean_ns == 0 ||
      (row.percent - 0.0005) * percent_ns / (mean_ns + 500) <= least)
    return std::max(least, 1.0);
  return std::clamp(std::round(row.percent * percent_ns / mean_ns),
                    std::max(least, 1.0), least + runs);
}

double TimeOf(const BenchmarkRow& row, const BenchmarkTable& table) {
  return CallsOf(row, table) * static_cast<double>(row.mean_ns);
}

// The tables of one benchmark.
class BenchmarkSession {
 public:
  BenchmarkSession(ReadContext& context,
                   absl::Span<const BenchmarkTable> tables)
      : context_(context), catalog_(context.trace.catalog), tables_(tables) {
    nests_ = tables[0].subgraph == 0 &&
             absl::c_any_of(tables[0].rows, RunsSubgraphs);
    for (const BenchmarkTable& table : tables) {
      for (const BenchmarkRow& row : table.rows) {
        const double ns = TimeOf(row, table);
        if (RunsSubgraphs(row)) callers_.Hold(ns);
        if (IsDelegateNode(row)) delegates_.Hold(ns);
        if (IsInsideDelegate(row)) delegates_.inner_ns += ns;
      }
      if (nests_ && table.subgraph > 0)
        callers_.inner_ns += static_cast<double>(table.mean_ns) *
                             static_cast<double>(table.runs);
    }
    for (const Holders* holders : {&callers_, &delegates_}) {
      if (holders->inner_ns > holders->ns * 1.1) {
        context.notes.Say(
            "subgraphs or a delegate's ops took longer than the nodes that ran "
            "them, so the shares exceed 100%; a delegate may report cycles");
      }
      if (holders->count < 2 || holders->inner_ns == 0) continue;
      context.notes.Say(
          "it does not say which node ran a subgraph or a delegate's op, so "
          "those nodes' self times are estimates, and only their sum is known");
    }
  }

  void Play(uint32_t number) {
    const ProcessDef* const process = catalog_.AddProcess({});
    thread_ = {process, 0, catalog_.AddName("")};
    const SessionDef* const session =
        catalog_.AddSession(process, number, "tflite");
    std::vector<RunInfo> runs(tables_.size());
    for (size_t i = 0; i < tables_.size(); ++i) {
      const BenchmarkTable& table = tables_[i];
      RunInfo& run = runs[i];
      if (i > 0 && table.inside_delegates) {
        run = runs[0];
      } else {
        run.subgraph = catalog_.AddSubgraph(
            session, table.subgraph, table.subgraph == 0 ? "main" : table.name);
        run.session = number;
        run.serial = ++context_.trace.runs;
        run.root = nests_ ? runs[0].serial : run.serial;
      }
    }
    // A run comes after all that it holds.
    for (size_t i = tables_.size(); i-- > 0;) {
      if (runs[i].subgraph == nullptr) {
        ++context_.trace.faults[Fault::kDefinitionLimit];
      } else {
        PlayTable(tables_[i], runs[i]);
      }
    }
  }

 private:
  // Nodes whose time includes that of other rows.
  struct Holders {
    void Hold(double more_ns) {
      ++count;
      ns += more_ns;
    }
    double OwnShare() const { return ns > inner_ns ? 1 - inner_ns / ns : 0; }

    size_t count = 0;
    double ns = 0;
    double inner_ns = 0;
  };

  void PlayTable(const BenchmarkTable& table, const RunInfo& run) {
    const auto runs = static_cast<double>(table.runs);
    // Each pass through a nested subgraph calls each of its nodes.
    double passes = run.outermost() ? runs : kMaxBenchmarkCalls;
    double in_ops_ns = 0;
    uint32_t position = 0;
    for (const BenchmarkRow& row : table.rows) {
      const double calls = CallsOf(row, table);
      if (!run.outermost() && absl::StartsWith(row.name, "["))
        passes = std::min(passes, calls);
      if (!IsInsideDelegate(row)) in_ops_ns += TimeOf(row, table);
      SpanEvent span;
      span.kind = SpanKind::kOp;
      span.op = OpOf(row, run.subgraph, position++);
      span.end_ns = row.mean_ns;
      const double own = RunsSubgraphs(row)    ? callers_.OwnShare()
                         : IsDelegateNode(row) ? delegates_.OwnShare()
                                               : 1;
      span.self_ns = std::min<int64_t>(
          std::llround(static_cast<double>(row.mean_ns) * own), row.mean_ns);
      if (span.op == nullptr) ++context_.trace.faults[Fault::kDefinitionLimit];
      if (span.op != nullptr) Send(span, run, calls, runs);
    }
    if (table.inside_delegates) return;
    if (passes == kMaxBenchmarkCalls) passes = runs;
    const double all_ns = static_cast<double>(table.mean_ns) * runs;
    SpanEvent span;
    span.kind = SpanKind::kRun;
    span.end_ns = std::llround(all_ns / passes);
    span.self_ns = std::llround(std::max(all_ns - in_ops_ns, 0.0) / passes);
    Send(span, run, passes, runs);
  }

  const OpDef* OpOf(const BenchmarkRow& row, const SubgraphDef* subgraph,
                    uint32_t index) {
    absl::string_view name = row.name;
    ConsumeLastNumber(name, ":", index, "");
    OpDetails details;
    details.type = row.type;
    if (absl::ConsumePrefix(&name, "Delegate/")) {
      details.backend = "delegate";
      if (IsInsideDelegate(row))
        details.type = absl::StrReplaceAll(name, {{"\t", ","}});
    } else if (absl::ConsumePrefix(&name, "[")) {
      // The first output. CSV has a tab for the comma after it.
      name = absl::StripSuffix(name, "]");
      details.layer = std::string(
          name.substr(0, std::min(name.find(", "), name.find('\t'))));
      if (IsDelegateNode(row)) details.backend = "delegate";
    } else {
      details.layer = std::string(name);
    }
    return catalog_.AddOp(subgraph, index, details.type, details);
  }

  // A span for each call in a typical run, so that a sum over the run is right.
  void Send(SpanEvent span, const RunInfo& run, double calls, double runs) {
    span.thread = &thread_;
    span.run = &run;
    auto left = static_cast<uint32_t>(calls);
    for (auto spans =
             static_cast<uint32_t>(std::max(std::round(calls / runs), 1.0));
         spans > 0; --spans) {
      span.averaged = left / spans;
      left -= span.averaged;
      context_.sink.OnSpan(span);
    }
  }

  ReadContext& context_;
  Catalog& catalog_;
  absl::Span<const BenchmarkTable> tables_;
  bool nests_ = false;  // The other subgraphs ran within the first.
  Holders callers_;
  Holders delegates_;
  ThreadInfo thread_;
};

}  // namespace

bool LooksLikeBenchmarkLog(absl::string_view head) {
  return absl::StrContains(head, "STARTING!\n") ||
         absl::StrContains(head, "STARTING!\r") ||
         absl::StrContains(head, "==== Run Order ====");
}

absl::Status ReadBenchmarkLog(ReadContext& context) {
  std::vector<BenchmarkTable> tables;
  absl::Status status = ParseBenchmarkTables(context.input, tables);
  if (!status.ok()) return status;
  if (tables.empty()) {
    return absl::InvalidArgumentError(
        "byte 0: not a trace: expected a ringtrace capture, Chrome JSON, a "
        "MediaPipe GraphProfile or the op profile of TensorFlow Lite's "
        "benchmark_model, plain or in gzip");
  }
  double calls = 0;
  double in_a_run = 0;
  double ns = 0;
  for (const BenchmarkTable& table : tables) {
    if (table.nodes > table.rows.size()) {
      ++context.trace.faults[Fault::kDamagedInput];
      context.notes.Count(
          "nodes that ran but have no row, whose time is shown as between ops",
          table.nodes - table.rows.size());
    }
    calls += static_cast<double>(table.runs);
    ns += static_cast<double>(table.runs) * static_cast<double>(table.mean_ns);
    for (const BenchmarkRow& row : table.rows) {
      calls += CallsOf(row, table);
      in_a_run += static_cast<double>(row.calls);
      ns += TimeOf(row, table);
    }
    if (calls >= kMaxBenchmarkCalls || in_a_run > kMaxBenchmarkCallsInARun ||
        ns > kMaxBenchmarkNs) {
      return absl::ResourceExhaustedError(
          absl::StrCat("line ", table.line,
                       ": more than the limit of 4 million calls in a run, 4 "
                       "billion in all, or 3 years"));
    }
  }
  context.trace.has_averages = true;
  context.notes.Say(
      "benchmark_model gives only averages, so percentiles, maxima, single "
      "runs, "
      "shapes and the timeline are unknown; a run's time is the sum of its "
      "ops");
  // Each benchmark lists its subgraphs in order, and then the delegates' ops.
  uint32_t sessions = 0;
  for (size_t first = 0, last = 1; first < tables.size(); first = last++) {
    while (last < tables.size() && !tables[last - 1].inside_delegates &&
           (tables[last].inside_delegates ||
            tables[last].subgraph > tables[last - 1].subgraph)) {
      ++last;
    }
    BenchmarkSession(context, {&tables[first], last - first}).Play(sessions++);
  }
  return absl::OkStatus();
}

}  // namespace ringtrace::internal
