// What a reader must know to take the numbers rightly.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "writers/report/markdown.h"
#include "writers/text/caveats.h"
#include "writers/text/escape.h"

namespace ringtrace::internal {
namespace {

void AddRunLogNotes(const RunLog& log, std::string& out) {
  const std::vector<const LoggedRun*> runs = log.Runs();
  if (runs.size() < log.seen()) {
    absl::StrAppend(&out, "- The tables below show ", runs.size(), " of ",
                    log.seen(), " runs: of each subgraph the first ",
                    log.keep(), " and the\n  ", log.keep(),
                    " slowest of the rest (RINGTRACE_TABLE_RUNS). The "
                    "statistics cover all.\n");
  }
  if (log.full()) {
    absl::StrAppend(&out, "- Some of those runs are left out, at the limit of ",
                    RunLog::kMaxKeptRows, " rows.\n");
  }
}

}  // namespace

void AddMarkdownNotes(const MarkdownInput& input, std::string& out) {
  const Catalog& catalog = input.context.trace.catalog;
  const Summary& summary = input.summary;
  out +=
      "## Notes\n\n- Percentiles are within 1%. Other times are exact, and "
      "rounded for display.\n";
  if (!summary.sessions.empty()) {
    out +=
        "- Self time leaves out nested ops and runs. A session's time is "
        "that of its outermost\n  runs, and the share of an op or subgraph "
        "is its self time over that.\n"
        "- Stalls are an op's time preempted, or what its longest 5% of calls "
        "took beyond both the others\n  and twice its median. Rankings and "
        "groups "
        "leave them out.\n";
  }
  const auto& processes = catalog.processes();
  if (std::any_of(processes.begin(), processes.end(),
                  [](const ProcessDef& def) { return def.has_usage; })) {
    out +=
        "- `faults` are those of the span's own thread and its workers, nested "
        "spans included.\n  `process faults`, `minflt` and `page_reclaims` are "
        "those of the whole process.\n"
        "- `maxrss`, `rss_min` and `rss_max` are the peak RSS, which never "
        "falls; `rss` is the\n  current one. A `_min` and a `_max` are bounds "
        "around a span.\n";
  } else if (!summary.sessions.empty()) {
    out +=
        "- Page faults and RSS were not sampled. ONE's tables below have 0 for "
        "them, as in its release builds.\n";
  }
  if (summary.warmups > 0) {
    absl::StrAppend(&out, "- Warm-up runs, on the timeline but not in this ",
                    "report: ", summary.warmups, ".\n");
  }
  if (std::any_of(catalog.sessions().begin(), catalog.sessions().end(),
                  [](const SessionDef& def) { return def.pooled; })) {
    out +=
        "- A session number with `+` is a pool: that session and all later "
        "ones of its name.\n";
  }
  for (const std::string& line : SourceCaveats(input.context.trace)) {
    absl::StrAppend(&out, "- ", MarkdownText(line), "\n");
  }
  AddRunLogNotes(input.context.run_log, out);
  out += "\n";
}

}  // namespace ringtrace::internal
