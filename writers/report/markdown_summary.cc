// The tables that cover the whole trace.

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "writers/report/markdown.h"
#include "writers/report/markdown_table.h"
#include "writers/text/escape.h"
#include "writers/text/faults.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"
#include "writers/text/titles.h"

namespace ringtrace::internal {
namespace {

using Cells = std::vector<std::string>;

// With these, the overview fits 24 lines of 100 columns.
constexpr size_t kOverviewRows = 11;
constexpr size_t kOverviewSessions = 5;
constexpr size_t kOverviewOpWidth = 26;
constexpr size_t kOverviewOpWidthWithLayer = 18;
constexpr size_t kOverviewPlaceWidth = 28;

Cells operator+(Cells left, const Cells& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

// Which process is meant, if there are several.
std::string ProcessSuffix(const MarkdownInput& input,
                          const ProcessDef& process) {
  if (input.context.trace.catalog.processes().size() < 2) return "";
  return absl::StrCat(" (pid ", process.pid, ")");
}

// "0 mobilenet_v2".
std::string NumberedSession(const SessionDef& session) {
  return absl::StrCat(session.number, session.pooled ? "+" : "",
                      session.name.empty() ? "" : " ", session.name);
}

Cells TimeHeadings(absl::string_view count) {
  return {absl::StrCat(count), "mean", "p50", "p90", "p99", "max", "total"};
}

Cells TimeCells(const Histogram& times) {
  if (times.count() == 0) return Cells{"0"} + Cells(6, "-");
  return {
      absl::StrCat(times.count()),         RoundedMicros(times.Mean()),
      RoundedMicros(times.Percentile(50)), RoundedMicros(times.Percentile(90)),
      RoundedMicros(times.Percentile(99)), RoundedMicros(times.max()),
      RoundedMicros(times.sum())};
}

Cells CostHeadings(absl::string_view count) {
  return TimeHeadings(count) + Cells{"self", "share", "faults", "sampled"};
}

Cells CostCells(const Cost& cost) {
  const SpanStats& stats = *cost.stats;
  return TimeCells(stats.durations) +
         Cells{RoundedMicros(stats.self_ns), PercentText(cost.share),
               stats.sampled > 0 ? absl::StrCat(stats.faults) : "-",
               absl::StrCat(stats.sampled, "/", stats.durations.count())};
}

// For columns that only some tables have.
Cells OnlyIf(bool wanted, const Cells& cells) {
  return wanted ? cells : Cells();
}

std::string TextOrDash(const std::string& text) {
  return text.empty() ? "-" : MarkdownText(text);
}

// Whether it has any of the details that get columns of their own.
bool IsDescribed(const Cost& cost) {
  const OpDef& op = *cost.op;
  return !op.layer.empty() || !op.output_shapes.empty() ||
         !op.data_type.empty() || op.flops > 0;
}

std::string FirstOf(size_t shown, size_t all) {
  return shown < all ? absl::StrCat(" (", shown, " of ", all, ")") : "";
}

void AddStatus(const MarkdownInput& input, std::string& out) {
  const Trace& trace = input.context.trace;
  const auto& processes = trace.catalog.processes();
  out += "# Profile";
  if (processes.size() > 1) {
    absl::StrAppend(&out, " of ", processes.size(), " processes");
  } else if (!processes.empty() && !processes[0].name.empty()) {
    absl::StrAppend(&out, " of ", MarkdownText(Shorten(processes[0].name, 60)));
  }
  absl::StrAppend(&out, "\n\n",
                  input.final
                      ? "Final report."
                      : "**Incomplete report**: the recording had not ended.",
                  " Times are microseconds. Dropped events: ",
                  trace.faults[Fault::kDropped], ".\n\n");
  std::string list;
  for (const StatedFault& fault : StatedFaults(trace.faults)) {
    if (fault.count == 0) continue;
    absl::StrAppend(&list, "- ", fault.meaning, ": ", fault.count, "\n");
  }
  if (!list.empty()) absl::StrAppend(&out, list, "\n");
}

std::string SessionTable(const MarkdownInput& input, size_t rows,
                         size_t name_width) {
  MarkdownTable table(
      1, {"session", "runs", "mean", "p50", "p90", "p99", "total", "share"});
  for (size_t i = 0; i < rows; ++i) {
    const SessionSummary& session = input.summary.sessions[i];
    Cells times = TimeCells(session.stats->runs);
    times.erase(times.end() - 2);  // No room for the maximum.
    const std::string name =
        Shorten(NumberedSession(*session.session), name_width) +
        ProcessSuffix(input, *session.session->process);
    table.AddRow(Cells{MarkdownText(name)} + times +
                 Cells{PercentText(session.share)});
  }
  return table.Text();
}

void AddTopOps(const MarkdownInput& input, size_t room, std::string& out) {
  const std::vector<Cost>& ops = input.summary.ops;
  if (ops.empty()) return;
  // Layers take the place of the count and the self time.
  const bool layers = absl::c_any_of(
      ops, [](const Cost& cost) { return !ShortLayer(*cost.op).empty(); });
  MarkdownTable table(
      layers ? 3 : 2,
      layers ? Cells{"op", "layer", "session / subgraph", "mean", "share"}
             : Cells{"op", "session / subgraph", "count", "mean", "self",
                     "share"});
  for (size_t i = 0; i < std::min(room, ops.size()); ++i) {
    const Cost& cost = ops[i];
    const std::string place =
        absl::StrCat(NumberedSession(*cost.subgraph->session), " / ",
                     SubgraphTitle(*cost.subgraph));
    table.AddRow(
        Cells{MarkdownText(
            Shorten(cost.op->label,
                    layers ? kOverviewOpWidthWithLayer : kOverviewOpWidth))} +
        OnlyIf(layers, {TextOrDash(ShortLayer(*cost.op, kOverviewOpWidth))}) +
        Cells{MarkdownText(Shorten(place, kOverviewPlaceWidth)) +
              ProcessSuffix(input, *cost.subgraph->session->process)} +
        OnlyIf(!layers, {absl::StrCat(cost.stats->durations.count())}) +
        Cells{RoundedMicros(cost.stats->durations.Mean())} +
        OnlyIf(!layers, {RoundedMicros(cost.stats->self_ns)}) +
        Cells{PercentText(cost.share)});
  }
  absl::StrAppend(&out, "## Top ops\n\n", table.Text());
}

std::string ScopeTable(const Summary& summary, size_t rows, size_t name_width) {
  MarkdownTable table(1,
                      Cells{"scope"} + TimeHeadings("count") + Cells{"self"});
  for (size_t i = 0; i < std::min(rows, summary.scopes.size()); ++i) {
    const ScopeSummary& scope = summary.scopes[i];
    table.AddRow(Cells{MarkdownText(Shorten(scope.name->text, name_width))} +
                 TimeCells(scope.stats->durations) +
                 Cells{RoundedMicros(scope.stats->self_ns)});
  }
  return table.Text();
}

std::string OpTable(const SubgraphSummary& subgraph) {
  const bool described = absl::c_any_of(subgraph.ops, IsDescribed);
  const Cells details =
      OnlyIf(described, {"layer", "inputs", "outputs", "data type"});
  // Last, where its length does not push the figures out of line.
  const auto whole = [](const Cost& cost) {
    const std::string layer = ShortLayer(*cost.op);
    return layer.empty() || layer == cost.op->layer ? "" : cost.op->layer;
  };
  const bool shortened = absl::c_any_of(
      subgraph.ops, [&](const Cost& cost) { return !whole(cost).empty(); });
  const Cells work = OnlyIf(described, {"FLOPs", "GFLOP/s"}) +
                     OnlyIf(shortened, {"whole layer"});
  MarkdownTable table(2 + details.size(), Cells{"op", "backend"} + details +
                                              CostHeadings("count") + work);
  for (const Cost& cost : subgraph.ops) {
    const OpDef& op = *cost.op;
    table.AddRow(
        Cells{MarkdownText(op.label), MarkdownText(op.backend)} +
        OnlyIf(described,
               {TextOrDash(op.layer == op.name ? op.layer : ShortLayer(op)),
                TextOrDash(ShapesText(op.input_shapes)),
                TextOrDash(ShapesText(op.output_shapes)),
                TextOrDash(op.data_type)}) +
        CostCells(cost) +
        OnlyIf(described, {op.flops > 0 ? absl::StrCat(op.flops) : "-",
                           RateText(cost.work.PerSecond())}) +
        OnlyIf(shortened, {MarkdownText(whole(cost))}));
  }
  table.AddRow(Cells{"(between ops)"} + Cells(8 + details.size(), "") +
               Cells{RoundedMicros(subgraph.runs.stats->self_ns),
                     PercentText(subgraph.runs.share)} +
               Cells(2 + work.size(), ""));
  return table.Text();
}

void AddSession(const MarkdownInput& input, const SessionSummary& session,
                std::string& out) {
  absl::StrAppend(&out, "## ", MarkdownText(SessionTitle(*session.session)),
                  ProcessSuffix(input, *session.session->process), "\n\n");
  const int64_t session_ns = session.stats->runs.sum();
  if (session.self_ns != session_ns) {
    absl::StrAppend(&out, "Self times add up to ", ExactMicros(session.self_ns),
                    ", and the outermost runs to ", ExactMicros(session_ns),
                    ":\nops ran side by side, outside their run or in one that "
                    "is not counted, or spans were lost.\n\n");
  }
  const auto numbered = [](const SubgraphDef& subgraph) {
    return MarkdownText(absl::StrCat(
        subgraph.index, subgraph.name.empty() ? "" : " ", subgraph.name));
  };
  const bool items =
      absl::c_any_of(session.subgraphs, [](const SubgraphSummary& subgraph) {
        return subgraph.runs.work.amount > 0;
      });
  MarkdownTable subgraphs(
      1, Cells{"subgraph"} + CostHeadings("runs") + OnlyIf(items, {"items/s"}));
  for (const SubgraphSummary& subgraph : session.subgraphs) {
    subgraphs.AddRow(Cells{numbered(*subgraph.runs.subgraph)} +
                     CostCells(subgraph.runs) +
                     OnlyIf(items, {RateText(subgraph.runs.work.PerSecond())}));
  }
  out += subgraphs.Text();

  for (const SubgraphSummary& subgraph : session.subgraphs) {
    if (subgraph.ops.empty()) continue;
    absl::StrAppend(&out, "### Ops of subgraph ",
                    numbered(*subgraph.runs.subgraph), "\n\n",
                    OpTable(subgraph));
  }
}

}  // namespace

void AddMarkdownOverview(const MarkdownInput& input, std::string& out) {
  AddStatus(input, out);
  const Summary& summary = input.summary;
  const size_t sessions = std::min(summary.sessions.size(), kOverviewSessions);
  if (sessions > 0) {
    absl::StrAppend(&out, "## Sessions",
                    FirstOf(sessions, summary.sessions.size()), "\n\n",
                    SessionTable(input, sessions, kOverviewPlaceWidth));
    AddTopOps(input, kOverviewRows - sessions, out);
  } else if (!summary.scopes.empty()) {
    absl::StrAppend(&out, "## Top scopes\n\n",
                    ScopeTable(summary, kOverviewRows, kOverviewOpWidth));
  } else {
    out +=
        "No run, op or scope has been counted. Any other events are under "
        "Details.\n\n";
  }
}

void AddMarkdownSubgraphs(const MarkdownInput& input, std::string& out) {
  const std::vector<SessionSummary>& sessions = input.summary.sessions;
  if (sessions.size() > kOverviewSessions) {
    absl::StrAppend(&out, "## All sessions\n\n",
                    SessionTable(input, sessions.size(), SIZE_MAX));
  }
  for (const SessionSummary& session : sessions) {
    if (!session.subgraphs.empty()) AddSession(input, session, out);
  }
}

void AddMarkdownScopes(const MarkdownInput& input, std::string& out) {
  if (input.summary.scopes.empty()) return;
  absl::StrAppend(&out, "## Scopes\n\n",
                  ScopeTable(input.summary, SIZE_MAX, SIZE_MAX));
}

void AddMarkdownCounters(const MarkdownInput& input, std::string& out) {
  const auto& counters = input.context.statistics.counters();
  if (counters.empty()) return;
  MarkdownTable table(1, {"counter", "values", "min", "mean", "max", "last",
                          "NaN or infinite"});
  for (const CounterStats& counter : counters) {
    std::string name = MarkdownText(counter.name->text);
    if (counter.builtin) {
      const BuiltinCounter& builtin = counter.name->as_counter;
      name += builtin.id == BuiltinCounter::kMinorFaults ? " (process)"
              : builtin.is_usage()                       ? " (process, KB)"
                                                         : " (board)";
    }
    const double mean = counter.Mean();
    const bool plain = std::abs(mean) >= 1e4 && std::abs(mean) < 1e19;
    const Cells values = {
        NumberText(counter.min),
        plain ? absl::StrFormat("%.1f", mean) : absl::StrFormat("%.6g", mean),
        NumberText(counter.max), NumberText(counter.last)};
    table.AddRow(Cells{name + ProcessSuffix(input, *counter.process),
                       absl::StrCat(counter.count)} +
                 (counter.count > 0 ? values : Cells(4, "-")) +
                 Cells{absl::StrCat(counter.not_finite)});
  }
  absl::StrAppend(&out, "## Counters\n\n", table.Text());
}

}  // namespace ringtrace::internal
