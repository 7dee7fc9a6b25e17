// ringtrace report

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>

#include "absl/strings/str_cat.h"
#include "tools/cli/commands.h"
#include "tools/cli/conversion.h"
#include "tools/cli/inputs.h"
#include "tools/cli/report_tables.h"
#include "tools/cli/report_views.h"
#include "tools/cli/terminal.h"
#include "writers/text/columns.h"
#include "writers/text/table_views.h"

namespace ringtrace::internal {
namespace {

volatile std::sig_atomic_t follow_interrupted = 0;

std::string WholeReport(const ReportFlags& flags, const Trace& trace,
                        const Analysis& analysis,
                        const std::vector<std::string>& notes) {
  ReportTables tables(flags, trace, analysis);
  if (flags.format == "text") return ReportText(flags, trace, tables);
  tables.calculators.KeepFirstRows(TopRows(flags, tables.calculators.rows()));
  // Scopes are all that a generic trace has.
  if (tables.summary.ops.empty()) std::swap(tables.ops, tables.scopes);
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

int ReportCommand(const ReportFlags& given) {
  ReportFlags flags = given;
  // Scripts have always had the rows by self time.
  if (flags.sort.empty())
    flags.sort = flags.format == "text" ? "steady" : "self";
  Config config;
  if (!ApplyDeadlines(flags.deadlines, config)) return kExitError;
  AnalysisOptions wanted;
  wanted.deadlines =
      ParseDeadlines(config.deadlines).value_or(wanted.deadlines);
  if (flags.follow && flags.files.size() > 1) {
    return FailCommand("--follow takes one file");
  }
  Trace trace;
  trace.warmup_by = flags.warmup_by;
  Analysis analysis(trace, wanted);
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
  for (std::string& line : IdleFlags(given, trace, analysis))
    Tell(notes.emplace_back(std::move(line)));
  printed.clear();
  print();
  if (redraw) {  // That erased them.
    for (const std::string& note : notes) Tell(note);
  }
  TellIfFilteredOut(flags, trace, analysis);
  return ok ? 0 : kExitError;
}

}  // namespace ringtrace::internal
