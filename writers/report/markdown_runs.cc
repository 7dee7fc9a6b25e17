// The tables of single runs, in ONE's layout.

#include "absl/strings/str_cat.h"
#include "core/model/printed.h"
#include "writers/report/markdown.h"
#include "writers/text/caveats.h"
#include "writers/text/escape.h"
#include "writers/text/numbers.h"
#include "writers/text/run_tables.h"

namespace ringtrace::internal {
namespace {

void AddUsageCells(const LoggedSpan& span, const ProcessDef& process,
                   std::string& out) {
  // A timeline may have no sample before a span, or none after it.
  const bool has_gaps = process.has_usage && IsFromTimeline(process);
  for (const uint64_t bound : {span.before.maxrss_kb, span.after.maxrss_kb,
                               span.before.minflt, span.after.minflt}) {
    absl::StrAppend(&out, bound == 0 && has_gaps ? "-" : absl::StrCat(bound),
                    " | ");
  }
  out += "\n";
}

}  // namespace

void AddMarkdownRuns(const MarkdownInput& input, std::string& out) {
  BySlot<std::string> names;  // The first two cells of each op.
  for (const LoggedRun* run : input.context.run_log.Runs()) {
    absl::StrAppend(&out, RunTableHead(run->info), "| ",
                    ExactMicros(run->span.duration_ns), " | ");
    const ProcessDef& process = *run->info.subgraph->session->process;
    AddUsageCells(run->span, process, out);
    absl::StrAppend(&out, kOpTableHead);
    for (const LoggedSpan& op : run->ops) {
      std::string& name = names[op.op->slot];
      if (name.empty()) {
        name = absl::StrCat("| ", MarkdownText(op.op->label), " | ",
                            MarkdownText(op.op->backend), " | ");
      }
      const Share share = ShareOf(op.duration_ns, run->span.duration_ns);
      absl::StrAppend(&out, name, ExactMicros(op.duration_ns));
      out += Printed(" | %.6f | ", share.value_or(0));
      AddUsageCells(op, process, out);
    }
    out += "\n";
    if (run->cut_ops == 0) continue;
    absl::StrAppend(&out, "Ops of this run left out at the limit on rows: ",
                    run->cut_ops, ".\n\n");
  }
}

}  // namespace ringtrace::internal
