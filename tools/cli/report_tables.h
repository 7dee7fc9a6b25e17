// The tables of `ringtrace report`: an Analysis, filtered, grouped and sorted.

#ifndef RINGTRACE_TOOLS_CLI_REPORT_TABLES_H_
#define RINGTRACE_TOOLS_CLI_REPORT_TABLES_H_

#include <cstddef>
#include <string>
#include <vector>

#include "core/model/trace.h"
#include "core/stats/analysis.h"
#include "tools/cli/commands.h"
#include "writers/text/table.h"

namespace ringtrace::internal {

struct ReportTables {
  ReportTables(const ReportFlags& flags, const Trace& trace,
               const Analysis& analysis);

  Table sessions;
  Table sessions_use;  // For text, which has no room for it in `sessions`.
  Table subgraphs;
  Table ops;
  Table scopes;
  Table calculators;
  Table core_types;
  Table page_faults;
  std::vector<SlowRun> slow_runs;  // The most over their median first.
  std::vector<std::string> caveats;
  bool has_ops = false;    // Before the filters.
  bool has_items = false;  // In `subgraphs`.
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_REPORT_TABLES_H_
