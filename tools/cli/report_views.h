// The tables of `ringtrace report` as text and as JSON.

#ifndef RINGTRACE_TOOLS_CLI_REPORT_VIEWS_H_
#define RINGTRACE_TOOLS_CLI_REPORT_VIEWS_H_

#include <string>
#include <vector>

#include "tools/cli/report_tables.h"

namespace ringtrace::internal {

std::string ReportText(const ReportFlags& flags, const Trace& trace,
                       ReportTables& tables);

std::string ReportJson(const ReportTables& tables, const Trace& trace,
                       const std::vector<std::string>& notes);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_REPORT_VIEWS_H_
