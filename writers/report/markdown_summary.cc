// The tables that cover the whole trace.

#include <algorithm>
#include <cmath>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/model/printed.h"
#include "writers/report/markdown.h"
#include "writers/text/caveats.h"
#include "writers/text/columns.h"
#include "writers/text/escape.h"
#include "writers/text/faults.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"
#include "writers/text/table_views.h"
#include "writers/text/titles.h"

namespace ringtrace::internal {
namespace {

// With these, the overview fits 24 lines of 100 columns.
constexpr size_t kOverviewRows = 11;
constexpr size_t kOverviewSessions = 5;
constexpr size_t kOverviewOpWidth = 26;
constexpr size_t kOverviewOpWidthWithLayer = 18;
constexpr size_t kOverviewPlaceWidth = 28;

// Which process is meant, if there are several.
std::string ProcessSuffix(const MarkdownInput& input,
                          const ProcessDef& process) {
  if (input.context.trace.catalog.processes().size() < 2) return "";
  return absl::StrCat(" (pid ", process.pid, ")");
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

// `name` in at most `width` characters, and its process if there are several.
Cell NameInProcess(const MarkdownInput& input, const std::string& name,
                   size_t width, const SessionDef& session) {
  return Cell::Text(Shorten(name, width) +
                    ProcessSuffix(input, *session.process));
}

std::string MarkdownSessions(const MarkdownInput& input, size_t rows,
                             size_t name_width) {
  Table table;
  for (size_t i = 0; i < rows; ++i) {
    const SessionSummary& session = input.summary.sessions[i];
    const SessionDef& def = *session.session;
    table.AddRow().Show(
        "session", NameInProcess(input, NumberedSession(def), name_width, def));
    AddSessionColumns(session, table);
  }
  // The overview has no room for these.
  table.Hide({"max"});
  HideUse(table);
  return TableMarkdown(table);
}

// A digest that must fit the overview, so it does not grow with the op table.
void AddTopOps(const MarkdownInput& input, size_t room, std::string& out) {
  const std::vector<Cost>& ops = input.summary.ops;
  if (ops.empty()) return;
  const bool layers = absl::c_any_of(
      ops, [](const Cost& cost) { return !ShortLayer(*cost.op).empty(); });
  const size_t width = layers ? kOverviewOpWidthWithLayer : kOverviewOpWidth;
  Table table;
  for (size_t i = 0; i < std::min(room, ops.size()); ++i) {
    const Cost& cost = ops[i];
    const SessionDef& session = *cost.subgraph->session;
    const std::string place = absl::StrCat(NumberedSession(session), " / ",
                                           SubgraphTitle(*cost.subgraph));
    table.AddRow()
        .Show("op", Cell::Text(Shorten(cost.op->label, width)))
        .Show("layer", Cell::TextIfAny(ShortLayer(*cost.op, kOverviewOpWidth)))
        .Show("session / subgraph",
              NameInProcess(input, place, kOverviewPlaceWidth, session))
        .Show("count", Cell::Count(cost.stats->durations.count()))
        .Show("mean", Cell::Time(cost.stats->durations.Mean()))
        .Show("self", Cell::Time(cost.self_ns))
        .Show("share", Cell::Percent(cost.share));
  }
  if (layers) {
    table.Hide({"count", "self"});
  } else {
    table.Hide({"layer"});
  }
  absl::StrAppend(&out, "## Top ops\n\n", TableMarkdown(table));
}

std::string MarkdownOps(const SubgraphSummary& subgraph) {
  Table table;
  for (const Cost& cost : subgraph.ops) {
    AddOpColumns(OpRow::Of(cost), table.AddRow());
  }
  table.AddRow()
      .Show("op", Cell::Text("(between ops)"))
      .Show("self", Cell::Time(subgraph.runs.self_ns))
      .Add("share_percent", "share", Cell::Percent(subgraph.runs.share));
  table.MoveToFront(
      {"op", "backend", "layer", "inputs", "outputs", "data type"});
  table.HideUnknown({"whole layer"});
  HideUnknownUse(table);
  if (absl::c_none_of(subgraph.ops, IsDescribed)) {
    table.Hide({"layer", "inputs", "outputs", "data type", "FLOPs", "GFLOP/s"});
  }
  return TableMarkdown(table);
}

void AddSession(const MarkdownInput& input, const SessionSummary& session,
                std::string& out) {
  absl::StrAppend(&out, "## ", MarkdownText(SessionTitle(*session.session)),
                  ProcessSuffix(input, *session.session->process), "\n\n");
  const int64_t session_ns = session.stats->details.total_ns();
  // Estimates are rounded, each by up to a nanosecond.
  const int64_t slack_ns =
      session.stats->details.partial() ? session_ns / 1000 : 0;
  if (std::abs(session.self_ns - session_ns) > slack_ns) {
    absl::StrAppend(&out, "Self times add up to ", ExactMicros(session.self_ns),
                    ", and the outermost runs to ", ExactMicros(session_ns),
                    ":\nops ran side by side, outside their run or in one that "
                    "is not counted, or spans were lost.\n\n");
  }
  Table table;
  bool items = false;
  for (const SubgraphSummary& subgraph : session.subgraphs) {
    const Cost& runs = subgraph.runs;
    table.AddRow().Show("subgraph",
                        Cell::Text(NumberedSubgraph(*runs.subgraph)));
    AddSubgraphColumns(runs, table);
    items |= runs.work.amount > 0;
  }
  if (!items) table.Hide({"items/s"});
  HideUnknownUse(table);
  out += TableMarkdown(table);

  for (const SubgraphSummary& subgraph : session.subgraphs) {
    if (subgraph.ops.empty()) continue;
    absl::StrAppend(&out, "### Ops of subgraph ",
                    MarkdownText(NumberedSubgraph(*subgraph.runs.subgraph)),
                    "\n\n", MarkdownOps(subgraph));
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
                    MarkdownSessions(input, sessions, kOverviewPlaceWidth));
    AddTopOps(input, kOverviewRows - sessions, out);
    for (const std::string& line : DetailCaveats(summary))
      absl::StrAppend(&out, MarkdownText(line), "\n\n");
  } else if (!summary.scopes.empty()) {
    Table scopes = ScopeTable(summary.scopes, kOverviewRows, kOverviewOpWidth);
    HideUse(scopes);
    absl::StrAppend(&out, "## Top scopes\n\n", TableMarkdown(scopes));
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
                    MarkdownSessions(input, sessions.size(), SIZE_MAX));
  }
  for (const SessionSummary& session : sessions) {
    if (!session.subgraphs.empty()) AddSession(input, session, out);
  }
}

void AddMarkdownScopes(const MarkdownInput& input, std::string& out) {
  if (input.summary.scopes.empty()) return;
  absl::StrAppend(&out, "## Scopes\n\n",
                  TableMarkdown(ScopeTable(input.summary.scopes)));
}

void AddMarkdownPageFaults(const MarkdownInput& input, std::string& out) {
  const Table table = PageFaultTable(input.context.trace.page_faults);
  if (table.empty()) return;
  absl::StrAppend(&out, "## Page faults\n\n", TableMarkdown(table));
}

void AddMarkdownCounters(const MarkdownInput& input, std::string& out) {
  const auto& counters = input.context.statistics.counters();
  if (counters.empty()) return;
  Table table;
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
    const std::string mean_text =
        plain ? Printed("%.1f", mean) : Printed("%.6g", mean);
    const bool any = counter.count > 0;
    table.AddRow()
        .Show("counter",
              Cell::Verbatim(name + ProcessSuffix(input, *counter.process)))
        .Show("values", Cell::Count(counter.count))
        .Show("min", Cell::Digits(NumberText(counter.min)).If(any))
        .Show("mean", Cell::Digits(mean_text).If(any))
        .Show("max", Cell::Digits(NumberText(counter.max)).If(any))
        .Show("last", Cell::Digits(NumberText(counter.last)).If(any))
        .Show("NaN or infinite", Cell::Count(counter.not_finite));
  }
  absl::StrAppend(&out, "## Counters\n\n", TableMarkdown(table));
}

}  // namespace ringtrace::internal
