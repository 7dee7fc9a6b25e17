// ringtrace report

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tools/cli/commands.h"
#include "tools/cli/inputs.h"
#include "tools/cli/report_tables.h"
#include "tools/cli/terminal.h"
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

constexpr size_t kDefaultTextRows = 20;
constexpr size_t kSlowRunsInText = 3;

volatile std::sig_atomic_t follow_interrupted = 0;

// Cuts `table` to the rows asked for, and returns a title that says so.
std::string KeepTop(const ReportFlags& flags, absl::string_view title,
                    Table& table) {
  const size_t all = table.rows();
  const uint64_t top = flags.top > 0 ? static_cast<uint64_t>(flags.top)
                       : flags.top < 0 && flags.format == "text"
                           ? kDefaultTextRows
                           : all;
  if (top >= all) return std::string(title);
  table.KeepFirstRows(static_cast<size_t>(top));
  return absl::StrCat(title, " (", top, " of ", all, "; --top 0 shows all)");
}

std::string SlowRunsText(const std::vector<SlowRun>& runs) {
  if (runs.empty()) return "";
  std::string out = Tinted(Tint::kBold, "Slowest runs") + "\n";
  for (size_t i = 0; i < std::min(runs.size(), kSlowRunsInText); ++i) {
    const SlowRun& run = runs[i];
    const SubgraphDef& subgraph = *run.info.subgraph;
    absl::StrAppend(&out, "  ", TerminalText(SessionTitle(*subgraph.session)),
                    ", ", TerminalText(SubgraphTitle(subgraph)), ", run ",
                    run.info.number, ": ", RoundedMicros(run.duration_ns),
                    " against a median of ", RoundedMicros(run.median_ns),
                    "\n");
    std::vector<std::string> ops;
    for (const SlowRun::Excess& excess : run.ops) {
      ops.push_back(absl::StrCat(excess.op
                                     ? TerminalText(LabelWithLayer(*excess.op))
                                     : "(between ops)",
                                 " +", RoundedMicros(excess.ns)));
    }
    if (!ops.empty()) {
      absl::StrAppend(&out, "    excess:   ", absl::StrJoin(ops, ", "), "\n");
    }
    absl::StrAppend(&out, "    evidence: ", TerminalText(EvidenceLine(run)),
                    "\n");
  }
  return out + "\n";
}

Cell NestedJson(const Table& table) {
  return Cell::Verbatim(
      absl::StrReplaceAll(TableJson(table), {{"\n", "\n  "}}));
}

std::string SlowRunsJson(const std::vector<SlowRun>& runs) {
  Table table;
  for (const SlowRun& run : runs) {
    Table ops;
    for (const auto& [op, ns] : run.ops) {
      AddSubgraphName(op ? op->subgraph : nullptr, ops.AddRow());
      ops.Add("index", "", op ? Cell::Count(op->index) : Cell())
          .Add("name", "", op ? Cell::Text(op->name) : Cell())
          .Add("excess_us", "", Cell::Time(ns))
          .Add("layer", "", op ? Cell::TextIfAny(op->layer) : Cell());
    }
    Table evidence;
    for (const SlowRun::Evidence& item : run.evidence) {
      evidence.AddRow()
          .Add("kind", "", Cell::Text(KeyOfWords(item.kind)))
          .Add("text", "", Cell::Text(item.text));
    }
    AddSessionName(run.info.subgraph->session, table.AddRow());
    AddSubgraphName(run.info.subgraph, table);
    table.Add("run", "", Cell::Count(run.info.number))
        .Add("duration_us", "", Cell::Time(run.duration_ns))
        .Add("median_us", "", Cell::Time(run.median_ns))
        .Add("ops", "", NestedJson(ops))
        .Add("sampled", "", Cell::Verbatim(run.sampled ? "true" : "false"))
        .Add("evidence", "", NestedJson(evidence));
  }
  return TableJson(table);
}

std::string ReportText(const ReportFlags& flags, const Trace& trace,
                       ReportTables& tables) {
  const auto top = [&flags](absl::string_view title, Table& table) {
    const std::string cut = KeepTop(flags, title, table);
    return TitledTable(cut, table);
  };
  // With one subgraph each, the sessions have said it all.
  if (tables.subgraphs.rows() <= tables.sessions.rows() &&
      flags.subgraphs.empty() && !tables.has_items) {
    tables.subgraphs.KeepFirstRows(0);
  }
  std::string out = top("Sessions", tables.sessions);
  out += top("Sessions on and off the core", tables.sessions_use);
  out += top("Subgraphs", tables.subgraphs);
  out +=
      top(absl::StrCat(flags.by_type ? "Op types" : "Ops", " by ", flags.sort),
          tables.ops);
  out += top(absl::StrCat("Scopes by ", flags.sort), tables.scopes);
  out += top("Calculators", tables.calculators);
  out += top("Runs by core type", tables.core_types);
  out += SlowRunsText(tables.slow_runs);
  if (out.empty()) return "No spans to report.\n";
  // Only if there may be workers' faults that no op was charged with.
  if (trace.page_faults.of_workers_beside_runs > 0 ||
      absl::c_any_of(trace.catalog.processes(), [](const ProcessDef& process) {
        return process.usage_source == UsageSource::kSamples;
      })) {
    out += top("Page faults", tables.page_faults);
  }
  out += "Times are microseconds.\n";
  for (const auto& lines : {tables.caveats, UsageCaveats(trace)}) {
    for (const std::string& line : lines)
      absl::StrAppend(&out, TerminalText(line), "\n");
  }
  return out;
}

std::string ReportJson(const ReportTables& tables, const Trace& trace,
                       const std::vector<std::string>& notes) {
  std::vector<std::string> faults;
  for (const StatedFault& fault : StatedFaults(trace.faults)) {
    faults.push_back(absl::StrCat(JsonString(fault.key), ": ", fault.count));
  }
  return absl::StrCat("{\"sessions\": ", TableJson(tables.sessions),
                      ",\n\"subgraphs\": ", TableJson(tables.subgraphs),
                      ",\n\"ops\": ", TableJson(tables.ops),
                      ",\n\"scopes\": ", TableJson(tables.scopes),
                      ",\n\"calculators\": ", TableJson(tables.calculators),
                      ",\n\"core_types\": ", TableJson(tables.core_types),
                      ",\n\"page_faults\": ", TableJson(tables.page_faults),
                      ",\n\"slow_runs\": ", SlowRunsJson(tables.slow_runs),
                      ",\n\"faults\": {", absl::StrJoin(faults, ", "),
                      "},\n\"notes\": ", TextsJson(notes), "}\n");
}

std::string WholeReport(const ReportFlags& flags, const Trace& trace,
                        const Analysis& analysis,
                        const std::vector<std::string>& notes) {
  ReportTables tables(flags, trace, analysis);
  if (flags.format == "text") return ReportText(flags, trace, tables);
  for (Table* table : {&tables.ops, &tables.scopes, &tables.calculators}) {
    KeepTop(flags, "", *table);
  }
  // Scopes are all that a generic trace has.
  if (!tables.has_ops) std::swap(tables.ops, tables.scopes);
  if (flags.format == "json") return ReportJson(tables, trace, notes);
  tables.ops.AddRowsOf(tables.scopes);
  tables.ops.AddRowsOf(tables.calculators);
  if (tables.ops.empty()) {  // Scripts still expect the line of keys.
    const SpanStats none;
    OpRow row;
    row.stats = &none;
    AddOpColumns(row, tables.ops.AddRow());
    tables.ops.KeepFirstRows(0);
  }
  return TableCsv(tables.ops);
}

// An empty table would look like an op that cost nothing.
void TellIfFilteredOut(const ReportFlags& flags, const Trace& trace,
                       const Analysis& analysis) {
  if (flags.warmup.value_or(0) == 0 && flags.sessions.empty() &&
      flags.subgraphs.empty() && flags.ops.empty()) {
    return;
  }
  const ReportTables tables(flags, trace, analysis);
  if (tables.ops.empty() && tables.scopes.empty() &&
      tables.calculators.empty()) {
    Tell("the filters and warm-ups leave no op or scope");
  }
}

void EndFollowingAtInterrupt() {
  struct sigaction action = {};
  action.sa_handler = [](int) { follow_interrupted = 1; };
  // A second one kills.
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
}

}  // namespace

int ReportCommand(const ReportFlags& flags) {
  if (flags.follow && flags.files.size() > 1) {
    return FailCommand("--follow takes one file");
  }
  Trace trace;
  trace.warmup_by = flags.warmup_by;
  Analysis analysis(trace, {});
  std::vector<std::string> notes;
  const bool redraw =
      flags.follow && flags.format == "text" && IsRichTerminal(STDOUT_FILENO);
  std::string printed;
  bool ok = true;
  const auto print = [&] {
    std::string text = WholeReport(flags, trace, analysis, notes);
    if (text == printed) return;
    ok = PrintOut(absl::StrCat(redraw ? "\x1b[H\x1b[2J" : "", text));
    printed = std::move(text);
    TellFaults(trace);
  };

  ReadOptions options;
  options.warmup = flags.warmup;
  if (flags.follow) {
    EndFollowingAtInterrupt();
    options.follow = [&] {
      analysis.OnCheckpoint(Checkpoint::kRefresh);
      print();
      const timespec second = {1, 0};
      if (ok && follow_interrupted == 0) nanosleep(&second, nullptr);
      return ok && follow_interrupted == 0;
    };
  }
  if (!ReadInputs(flags.files, {}, options, trace, analysis, notes) || !ok) {
    return kExitError;
  }
  analysis.OnCheckpoint(Checkpoint::kFinal);
  printed.clear();
  print();
  if (redraw) {  // That erased them.
    for (const std::string& note : notes) Tell(note);
  }
  TellIfFilteredOut(flags, trace, analysis);
  return ok ? 0 : kExitError;
}

}  // namespace ringtrace::internal
