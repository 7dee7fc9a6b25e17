// The tables that cover the whole trace.

#include <algorithm>
#include <cstdlib>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "writers/report/markdown.h"
#include "writers/text/answer_tables.h"
#include "writers/text/columns.h"
#include "writers/text/escape.h"
#include "writers/text/faults.h"
#include "writers/text/fit.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"
#include "writers/text/table_views.h"
#include "writers/text/titles.h"

namespace ringtrace::internal {
namespace {

// With these, the overview fits 60 lines of 100 columns, and mostly 40.
constexpr size_t kOverviewRows = 11;
constexpr size_t kOverviewOps = 5;
constexpr size_t kOverviewSessions = 5;
constexpr size_t kOverviewBreakdowns = 3;
constexpr size_t kOverviewWidth = 100;
constexpr size_t kOverviewOpWidth = 26;
constexpr size_t kOverviewOpWidthWithLayer = 24;
constexpr size_t kOverviewPlaceWidth = 24;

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

std::string MarkdownSessions(const MarkdownInput& input, size_t rows,
                             size_t name_width) {
  constexpr size_t kMostSubgraphs = 3;
  Table table;
  for (size_t i = 0; i < rows; ++i) {
    const SessionSummary& session = input.summary.sessions[i];
    const SessionDef& def = *session.session;
    const std::string name =
        NumberedSession(def) + ProcessSuffix(input.context, *def.process);
    table.AddRow().Show("session", Cell::Text(name));
    AddSessionColumns(session, table);
    size_t shown = 0;
    for (const SubgraphSummary& subgraph : session.subgraphs) {
      if (!session.is_mixed || !subgraph.is_outermost ||
          ++shown > kMostSubgraphs)
        continue;
      table.AddRow().Show(
          "session", Cell::Text(absl::StrCat(
                         name, " / ", SubgraphTitle(*subgraph.runs.subgraph))));
      AddRunTimeColumns(subgraph.runs, table);
    }
  }
  // The overview has no room for these.
  table.Hide({"max"});
  table.Shorten({"session"}, name_width);
  HideUse(table);
  return TableMarkdown(table);
}

void AddListItem(absl::string_view text, std::string& out) {
  absl::StrAppend(&out, "- ", MarkdownText(text), "\n");
}

void AddFindings(const Answers& answers, std::string& out) {
  if (!answers.findings.empty()) out += "## Findings\n\n";
  for (const Finding& finding : answers.findings)
    AddListItem(finding.text, out);
  if (!answers.findings.empty()) out += "\n";
  // The others are among the findings.
  for (const DeadlineCount& deadline : answers.deadlines) {
    if (deadline.missed > 0) continue;
    absl::StrAppend(&out, "Deadline of ", MarkdownText(deadline.name),
                    ": 0 of ", deadline.count, " over ",
                    TimeWithUnit(deadline.ns), ".\n\n");
  }
}

void AddBriefs(const std::vector<Breakdown>& breakdowns, std::string& out) {
  if (breakdowns.empty()) return;
  const size_t shown = std::min(breakdowns.size(), kOverviewBreakdowns);
  absl::StrAppend(&out, "## Where the time goes",
                  FirstOf(shown, breakdowns.size()), "\n\n");
  for (size_t i = 0; i < shown; ++i) {
    AddListItem(ShortenApart({BreakdownTitle(breakdowns[i])}, 60)[0], out);
    for (const auto& [label, line] :
         BriefLines(breakdowns[i], kOverviewWidth - 16))
      absl::StrAppend(&out, "  - ", label, ": ", MarkdownText(line), "\n");
  }
  absl::StrAppend(&out, "\n", Wrapped(kBriefLegend, kOverviewWidth, 0), "\n");
}

// A digest that must fit the overview, so it does not grow with the op table.
void AddTopOps(const MarkdownInput& input, std::string& out) {
  std::vector<Cost> ops(std::min(input.summary.ops.size(), kOverviewOps));
  std::partial_sort_copy(input.summary.ops.begin(), input.summary.ops.end(),
                         ops.begin(), ops.end(),
                         [](const Cost& a, const Cost& b) {
                           return std::pair(a.steady_ns, b.op->slot) >
                                  std::pair(b.steady_ns, a.op->slot);
                         });
  if (ops.empty()) return;
  const bool layers = absl::c_any_of(
      ops, [](const Cost& cost) { return !ShortLayer(*cost.op).empty(); });
  Table table;
  for (const Cost& cost : ops) {
    const SessionDef& session = *cost.subgraph->session;
    const std::string place = absl::StrCat(
        NumberedSession(session), " / ", SubgraphTitle(*cost.subgraph),
        ProcessSuffix(input.context, *session.process));
    table.AddRow()
        .Show("op", Cell::Text(cost.op->label))
        .Show("layer", Cell::TextIfAny(cost.op->layer == cost.op->name
                                           ? ""
                                           : FirstLayer(*cost.op)))
        .Show("session / subgraph", Cell::Text(place))
        .Show("count", Cell::Count(cost.stats->durations.count()))
        .Show("p50", Cell::Time(cost.stats->durations.Percentile(50))
                         .If(cost.stats->durations.has_spread()))
        .Show("self", Cell::Time(cost.self_ns))
        .Show("share", Cell::Percent(cost.share));
  }
  if (layers) {
    table.Hide({"count", "self"});
  } else {
    table.Hide({"layer"});
  }
  table.Shorten({"op", "layer"},
                layers ? kOverviewOpWidthWithLayer : kOverviewOpWidth);
  table.Shorten({"session / subgraph"}, kOverviewPlaceWidth);
  absl::StrAppend(
      &out, "## Top ops\n\n", TableMarkdown(table),
      "By self time without stalls. A share is of the session's time.\n\n");
}

// Those from the op `first` on. They come in several tables, since one of tens
// of thousands of rows would take more memory than all else in the host.
constexpr size_t kOpsInTable = 2048;
std::string MarkdownOps(const SubgraphSummary& subgraph, size_t first) {
  const size_t end = std::min(first + kOpsInTable, subgraph.ops.size());
  Table table;
  for (size_t i = first; i < end; ++i) {
    AddOpColumns(OpRow::Of(subgraph.ops[i]), table.AddRow());
  }
  if (end == subgraph.ops.size()) {
    table.AddRow()
        .Show("op", Cell::Text("(between ops)"))
        .Show("self", Cell::Time(subgraph.runs.self_ns))
        .Add("share_percent", "share", Cell::Percent(subgraph.runs.share));
  }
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
                  ProcessSuffix(input.context, *session.session->process),
                  "\n\n");
  const int64_t session_ns = session.stats->details.total_ns();
  // Estimates are rounded, each by up to a nanosecond.
  const int64_t slack_ns =
      session.stats->details.partial() ? session_ns / 1000 : 0;
  if (std::abs(session.self_ns - session_ns) > slack_ns &&
      session.own_ns == session_ns) {
    absl::StrAppend(&out, "Self times add up to ", ExactMicros(session.self_ns),
                    ", and the outermost runs to ", ExactMicros(session_ns),
                    ":\nops ran side by side, outside their run or in one that "
                    "is not counted, or spans were lost.\n\n");
  }
  if (session.own_ns != session_ns) {
    absl::StrAppend(&out, "Its runs held those of other sessions for ",
                    RoundedMicros(session_ns - session.own_ns),
                    ", which its share leaves out.\n\n");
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
                    "\n\n");
    for (size_t i = 0; i < subgraph.ops.size(); i += kOpsInTable) {
      out += MarkdownOps(subgraph, i);
    }
  }
}

}  // namespace

void AddMarkdownOverview(const MarkdownInput& input, std::string& out) {
  AddStatus(input, out);
  AddFindings(input.answers, out);
  const Summary& summary = input.summary;
  const size_t sessions = std::min(summary.sessions.size(), kOverviewSessions);
  if (sessions > 0) {
    absl::StrAppend(&out, "## Sessions",
                    FirstOf(sessions, summary.sessions.size()), "\n\n",
                    MarkdownSessions(input, sessions, kOverviewPlaceWidth));
    AddBriefs(input.answers.breakdowns, out);
    AddTopOps(input, out);
  } else if (!summary.scopes.empty()) {
    Table scopes = ScopeTable(summary.scopes, kOverviewRows, kOverviewOpWidth);
    HideUse(scopes);
    absl::StrAppend(&out, "## Top scopes\n\n", TableMarkdown(scopes));
  } else {
    out +=
        "No run, op or scope has been counted. Any other events are under "
        "Details.\n\n";
  }
  for (const std::string& line : input.answers.caveats)
    absl::StrAppend(&out, MarkdownText(line), "\n\n");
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

}  // namespace ringtrace::internal
