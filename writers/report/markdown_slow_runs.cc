// Why the slowest runs were slow, and latency by the type of core.

#include "absl/strings/str_cat.h"
#include "writers/report/markdown.h"
#include "writers/text/caveats.h"
#include "writers/text/columns.h"
#include "writers/text/escape.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"
#include "writers/text/table_views.h"

namespace ringtrace::internal {
namespace {

std::string PlaceOfRuns(uint32_t session, const SubgraphDef& subgraph) {
  constexpr size_t kLongest = 24;
  return absl::StrCat(session, " ",
                      MarkdownText(Shorten(subgraph.session->name, kLongest)),
                      " / ", MarkdownText(Shorten(subgraph.name, kLongest)));
}

void AddExplainedRuns(const std::vector<SlowRun>& runs, std::string& out) {
  if (runs.empty()) return;
  out +=
      "## Slowest runs\n\nEach beside a median run of its subgraph. Evidence "
      "is what differed, and need not be the cause.\n\n";
  for (const SlowRun& run : runs) {
    absl::StrAppend(&out, "- Run ", run.info.number, " of ",
                    PlaceOfRuns(run.info.session, *run.info.subgraph), " took ",
                    RoundedMicros(run.duration_ns), " (median ",
                    RoundedMicros(run.median_ns), ").\n  - Excess:");
    const char* separator = " ";
    for (const SlowRun::Excess& excess : run.ops) {
      absl::StrAppend(&out, std::exchange(separator, ", "),
                      excess.op != nullptr
                          ? MarkdownText(LabelWithLayer(*excess.op))
                          : "between ops",
                      " +", RoundedMicros(excess.ns));
    }
    if (run.ops.empty())
      out += run.has_ops ? " spread over all ops" : " its ops were not timed";
    absl::StrAppend(&out, "\n  - Evidence: ", MarkdownText(EvidenceLine(run)),
                    "\n");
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
  AddExplainedRuns(slow_runs.Explain(), out);
  AddCoreTypes(slow_runs.ByCoreType(), out);
}

}  // namespace ringtrace::internal
