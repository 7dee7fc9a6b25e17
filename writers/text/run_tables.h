// The fixed text of ONE's tables of a single run. Scripts read them, so
// headings, columns and trailing spaces are ONE's.

#ifndef RINGTRACE_WRITERS_TEXT_RUN_TABLES_H_
#define RINGTRACE_WRITERS_TEXT_RUN_TABLES_H_

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "core/model/events.h"

namespace ringtrace::internal {

// All that comes before the row of the run.
inline std::string RunTableHead(const RunInfo& run) {
  return absl::StrCat(
      "# Session: ", run.session, ", Subgraph: ", run.subgraph->index,
      ", Running count: ", run.number,
      "\n| latency(us) | "
      "rss_min(kb) | rss_max(kb) | page_reclaims_min | page_reclaims_max | \n"
      "| ----------- | "
      "------- | ------- | ----------------- | ----------------- | \n");
}

// All between that row and those of the ops.
inline constexpr absl::string_view kOpTableHead =
    "\n## Op \n"
    "| Op name | backend | latency(us) | latency(%) | "
    "rss_min(kb) | rss_max(kb) | page_reclaims_min | page_reclaims_max | \n"
    "| ------- | ------- | ----------- | ----------- | "
    "------- | ------- | ----------------- | ----------------- | \n";

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_RUN_TABLES_H_
