// The tables of `ringtrace report`: an Analysis, filtered, grouped and sorted.

#ifndef RINGTRACE_TOOLS_CLI_REPORT_TABLES_H_
#define RINGTRACE_TOOLS_CLI_REPORT_TABLES_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "core/model/trace.h"
#include "core/stats/analysis.h"
#include "tools/cli/commands.h"
#include "writers/text/answers.h"
#include "writers/text/table.h"

namespace ringtrace::internal {

std::optional<Grouping> GroupingOf(const ReportFlags& flags);

struct ReportTables {
  // `flags` have a sort key.
  ReportTables(const ReportFlags& flags, const Trace& trace,
               const Analysis& analysis);

  const Summary summary;
  const Answers answers;
  Table sessions;
  Table sessions_use;  // For text, which has no room for it in `sessions`.
  Table subgraphs;
  Table ops;  // Cut to the rows that were asked for, as are the next two.
  Table scopes;
  Table calculators;
  size_t all_ops = 0;
  size_t all_scopes = 0;
  Table core_types;
  Table page_faults;
  bool has_items = false;  // In `subgraphs`.
};

// A line for each flag that changes nothing in this report. `flags` are as they
// were given.
std::vector<std::string> IdleFlags(const ReportFlags& flags, const Trace& trace,
                                   const Analysis& analysis);

// How many rows of `all` are asked for.
size_t TopRows(const ReportFlags& flags, size_t all);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_REPORT_TABLES_H_
