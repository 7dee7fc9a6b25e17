#include "tools/cli/report_views.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tools/cli/terminal.h"
#include "writers/text/answer_tables.h"
#include "writers/text/caveats.h"
#include "writers/text/columns.h"
#include "writers/text/faults.h"
#include "writers/text/fit.h"
#include "writers/text/numbers.h"
#include "writers/text/table_views.h"

namespace ringtrace::internal {
namespace {

std::string CutTitle(absl::string_view title, size_t shown, size_t all) {
  if (shown == all) return std::string(title);
  return absl::StrCat(title, " (", shown, " of ", all, "; --top 0 shows all)");
}

std::string ProseLine(absl::string_view text, size_t indent) {
  return Wrapped(TerminalText(text), TerminalWidth(), indent);
}

std::string FindingsText(const Answers& answers) {
  if (answers.findings.empty()) return "";
  std::string out = Heading("Findings");
  for (const Finding& finding : answers.findings)
    out += ProseLine("  " + finding.text, 4);
  return out + "\n";
}

std::string BriefsText(const ReportFlags& flags, const Answers& answers) {
  constexpr size_t kMostBreakdowns = 4;
  constexpr size_t kIndent = 11;
  const size_t all = answers.breakdowns.size();
  const size_t shown = flags.top == 0 ? all : std::min(all, kMostBreakdowns);
  if (shown == 0 || !flags.ops.empty()) return "";
  std::string out = Heading(CutTitle("Where the time goes", shown, all));
  const size_t width = std::min<size_t>(TerminalWidth(), 120) - kIndent;
  for (size_t i = 0; i < shown; ++i) {
    out += ProseLine("  " + BreakdownTitle(answers.breakdowns[i]), 4);
    for (const auto& [label, line] : BriefLines(answers.breakdowns[i], width)) {
      std::string start = absl::StrCat("    ", label);
      start.resize(kIndent, ' ');
      out += ProseLine(start + line, kIndent);
    }
  }
  return out + Wrapped(absl::StrCat("  ", kBriefLegend), width + kIndent, 2) +
         "\n";
}

std::string SlowRunsText(const std::vector<SlowRun>& runs) {
  constexpr size_t kSlowRuns = 3;
  constexpr size_t kLateRuns = 5;
  if (runs.empty()) return "";
  std::string out = Heading("Slowest runs");
  for (size_t i = 0; i < runs.size(); ++i) {
    const SlowRun& run = runs[i];
    if (i >= (run.deadline_ns > 0 ? kLateRuns : kSlowRuns)) break;
    absl::StrAppend(
        &out,
        ProseLine(
            absl::StrCat("  ", SlowRunTitle(run), ": ",
                         RoundedMicros(run.duration_ns),
                         " against a median of ", RoundedMicros(run.median_ns),
                         run.deadline_ns > 0 ? ", and late" : ""),
            4),
        ProseLine("    excess:   " + ExcessText(run, RoundedMicros), 14),
        ProseLine("    evidence: " + EvidenceLine(run), 14));
  }
  return out + "\n";
}

std::string OpsTitle(const ReportFlags& flags, const ReportTables& tables) {
  constexpr const char* kGroups[] = {"Op types", "Blocks of layers", "Roles"};
  const std::optional<Grouping> grouping = GroupingOf(flags);
  return absl::StrCat(
      CutTitle(absl::StrCat(
                   grouping ? kGroups[static_cast<size_t>(*grouping)] : "Ops",
                   " by ", flags.sort),
               TopRows(flags, tables.all_ops), tables.all_ops),
      ", with shares of their ",
      flags.subgraphs.empty() ? "session's time" : "chosen subgraphs' time");
}

Cell NestedJson(const Table& table) {
  return Cell::Verbatim(
      absl::StrReplaceAll(TableJson(table), {{"\n", "\n  "}}));
}

Table ExcessTable(const SlowRun& run) {
  Table table;
  const auto add = [&table](const SlowRun::Excess& part, const char* kind,
                            const Cell& name) {
    const OpDef* const op = part.op;
    const SubgraphDef* const subgraph = op ? op->subgraph : part.guest;
    AddSubgraphName(subgraph, table.AddRow());
    table.Add("index", "", op ? Cell::Count(op->index) : Cell())
        .Add("name", "", name)
        .Add("excess_us", "", Cell::Time(part.ns))
        .Add("layer", "", op ? Cell::TextIfAny(op->layer) : Cell())
        .Add("kind", "", Cell::Text(kind));
    AddSessionName(subgraph ? subgraph->session : nullptr, table);
  };
  for (const SlowRun::Excess& part : run.ops) {
    if (part.op != nullptr) {
      add(part, "op", Cell::Text(part.op->name));
    } else if (part.guest != nullptr) {
      add(part, "runs", Cell::Text(part.guest->session->name));
    } else if (part.scope != nullptr) {
      add(part, "scope", Cell::Text(part.scope->text));
    } else {
      add(part, "between_ops", Cell());
    }
  }
  // Scripts from before there were frames expect only ops and what is between.
  if (run.is_frame || run.deadline_ns > 0)
    add({nullptr, nullptr, nullptr, run.rest_ns}, "rest",
        Cell::Text("(the rest)"));
  return table;
}

std::string SlowRunsJson(const std::vector<SlowRun>& runs) {
  Table table;
  for (const SlowRun& run : runs) {
    Table evidence;
    for (const SlowRun::Evidence& item : run.evidence) {
      evidence.AddRow()
          .Add("kind", "", Cell::Text(KeyOfWords(item.kind)))
          .Add("text", "", Cell::Text(item.text));
    }
    const SubgraphDef* const subgraph = run.info.subgraph;
    AddSessionName(subgraph ? subgraph->session : nullptr, table.AddRow());
    AddSubgraphName(subgraph, table);
    if (run.scope != nullptr) {
      table.Add("pid", "", Cell::Count(run.process->pid))
          .Add("subgraph_name", "", Cell::Text(run.scope->text));
    }
    table.Add("run", "", Cell::Count(run.info.number))
        .Add("duration_us", "", Cell::Time(run.duration_ns))
        .Add("median_us", "", Cell::Time(run.median_ns))
        .Add("ops", "", NestedJson(ExcessTable(run)))
        .Add("sampled", "", Cell::Verbatim(run.sampled ? "true" : "false"))
        .Add("evidence", "", NestedJson(evidence))
        .Add("rest_us", "", Cell::Time(run.rest_ns))
        .Add("deadline_us", "",
             Cell::Time(run.deadline_ns).If(run.deadline_ns > 0));
  }
  return TableJson(table);
}

std::string PartsJson(const Answers& answers, Grouping grouping) {
  Table table;
  for (const Breakdown& breakdown : answers.breakdowns)
    AddParts(breakdown, grouping, table);
  return TableJson(table);
}

}  // namespace

std::string ReportText(const ReportFlags& flags, const Trace& trace,
                       ReportTables& tables) {
  const auto top = [&flags](absl::string_view title, Table& table) {
    const size_t all = table.rows();
    table.KeepFirstRows(TopRows(flags, all));
    return TitledTable(CutTitle(title, table.rows(), all), table);
  };
  // With one subgraph each, the sessions have said it all.
  if (tables.subgraphs.rows() <= tables.sessions.rows() &&
      flags.subgraphs.empty() && !tables.has_items) {
    tables.subgraphs.KeepFirstRows(0);
  }
  const Answers& answers = tables.answers;
  Table interference = InterferenceTable(answers, /*for_people=*/true);
  std::string out = FindingsText(answers);
  out += top("Sessions", tables.sessions);
  // They come first if the sessions' rows do not have their latency.
  const bool is_mixed =
      absl::c_any_of(tables.summary.sessions,
                     [](const auto& session) { return session.is_mixed; });
  const std::string subgraphs = top("Subgraphs", tables.subgraphs);
  if (is_mixed) out += subgraphs;
  out += BriefsText(flags, answers);
  // The findings have those that were missed.
  if (absl::c_any_of(answers.deadlines,
                     [](auto& one) { return one.missed == 0; }))
    out += TitledTable("Deadlines", DeadlineTable(answers));
  out += top("Sessions beside each other", interference);
  out += TitledTable(OpsTitle(flags, tables), tables.ops);
  out += TitledTable(CutTitle(absl::StrCat("Scopes by ", flags.sort),
                              tables.scopes.rows(), tables.all_scopes),
                     tables.scopes);
  if (!is_mixed) out += subgraphs;
  out += top("Calculators", tables.calculators);
  out += top("Sessions on and off the core", tables.sessions_use);
  out += top("Runs by core type", tables.core_types);
  out += SlowRunsText(answers.slow_runs);
  if (out.empty()) return "No spans to report.\n";
  // Only if there may be workers' faults that no op was charged with.
  if (trace.page_faults.of_workers_beside_runs > 0 ||
      absl::c_any_of(trace.catalog.processes(), [](const ProcessDef& process) {
        return process.usage_source == UsageSource::kSamples;
      })) {
    out += top("Page faults", tables.page_faults);
  }
  out += ProseLine(
      flags.sort == "steady"
          ? "Times are microseconds. steady is self time without stalls."
          : "Times are microseconds.",
      0);
  for (const auto& lines : {answers.caveats, UsageCaveats(trace)}) {
    for (const std::string& line : lines) out += ProseLine(line, 0);
  }
  return out;
}

std::string ReportJson(const ReportTables& tables, const Trace& trace,
                       const std::vector<std::string>& notes) {
  const Answers& answers = tables.answers;
  std::vector<std::string> faults;
  for (const StatedFault& fault : StatedFaults(trace.faults)) {
    faults.push_back(absl::StrCat(JsonString(fault.key), ": ", fault.count));
  }
  Table gains;
  for (const Breakdown& breakdown : answers.breakdowns)
    AddGains(breakdown, gains);
  const std::pair<const char*, std::string> members[] = {
      {"sessions", TableJson(tables.sessions)},
      {"subgraphs", TableJson(tables.subgraphs)},
      {"ops", TableJson(tables.ops)},
      {"scopes", TableJson(tables.scopes)},
      {"calculators", TableJson(tables.calculators)},
      {"core_types", TableJson(tables.core_types)},
      {"page_faults", TableJson(tables.page_faults)},
      {"slow_runs", SlowRunsJson(answers.slow_runs)},
      {"findings", TableJson(FindingTable(answers))},
      {"deadlines", TableJson(DeadlineTable(answers))},
      {"interference",
       TableJson(InterferenceTable(answers, /*for_people=*/false))},
      {"by_type", PartsJson(answers, Grouping::kType)},
      {"by_layer", PartsJson(answers, Grouping::kLayer)},
      {"by_role", PartsJson(answers, Grouping::kRole)},
      {"gains", TableJson(gains)},
      {"faults", absl::StrCat("{", absl::StrJoin(faults, ", "), "}")},
      {"caveats", TextsJson(answers.caveats)},
      {"notes", TextsJson(notes)}};
  std::string out;
  for (const auto& [key, json] : members)
    absl::StrAppend(&out, out.empty() ? "{\"" : ",\n\"", key, "\": ", json);
  return out + "}\n";
}

}  // namespace ringtrace::internal
