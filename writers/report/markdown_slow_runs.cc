// Who slowed whom, why the slowest runs were slow, and latency by the type of
// core.

#include "absl/strings/str_cat.h"
#include "writers/report/markdown.h"
#include "writers/text/answer_tables.h"
#include "writers/text/caveats.h"
#include "writers/text/columns.h"
#include "writers/text/escape.h"
#include "writers/text/numbers.h"
#include "writers/text/table_views.h"

namespace ringtrace::internal {
namespace {

std::string PlaceOfRuns(uint32_t session, const SubgraphDef& subgraph) {
  constexpr size_t kLongest = 24;
  return absl::StrCat(
      session, " ", MarkdownText(Shorten(subgraph.session->Label(), kLongest)),
      " / ", MarkdownText(Shorten(subgraph.name, kLongest)));
}

void AddExplainedRuns(const std::vector<SlowRun>& runs, std::string& out) {
  if (runs.empty()) return;
  out +=
      "## Slowest runs\n\nEach beside a median run of its kind. Evidence "
      "is what differed, and need not be the cause.\n\n";
  for (const SlowRun& run : runs) {
    absl::StrAppend(
        &out, "- ",
        run.scope != nullptr
            ? MarkdownText(SlowRunTitle(run))
            : absl::StrCat("Run ", run.info.number, " of ",
                           PlaceOfRuns(run.info.session, *run.info.subgraph)),
        " took ", RoundedMicros(run.duration_ns), " (median ",
        RoundedMicros(run.median_ns), ")",
        run.deadline_ns > 0 ? ", and was late" : "",
        ".\n  - Excess: ", MarkdownText(ExcessText(run, RoundedMicros)),
        "\n  - Evidence: ", MarkdownText(EvidenceLine(run)), "\n");
  }
  out += "\n";
}

void AddCoreTypes(const std::vector<CoreTypeLatency>& rows, std::string& out) {
  if (rows.empty()) return;
  Table table;
  for (const CoreTypeLatency& row : rows) {
    const std::string place =
        PlaceOfRuns(row.subgraph->session->number, *row.subgraph);
    table.AddRow().Show("session / subgraph", Cell::Verbatim(place));
    AddCoreTypeColumns(row, table);
  }
  table.Hide({"max", "total"});
  absl::StrAppend(&out, "## Latency by core type\n\n", TableMarkdown(table));
}

}  // namespace

void AddMarkdownSlowRuns(const MarkdownInput& input, std::string& out) {
  const SlowRuns& slow_runs = input.context.analysis.slow_runs();
  if (const Table table = InterferenceTable(input.answers, true);
      !table.empty())
    absl::StrAppend(&out, "## Sessions beside each other\n\n",
                    TableMarkdown(table));
  AddExplainedRuns(input.answers.slow_runs, out);
  AddCoreTypes(slow_runs.ByCoreType(), out);
}

}  // namespace ringtrace::internal
