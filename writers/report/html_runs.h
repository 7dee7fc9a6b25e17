// What the page's charts and timelines of single runs are drawn from.

#ifndef RINGTRACE_WRITERS_REPORT_HTML_RUNS_H_
#define RINGTRACE_WRITERS_REPORT_HTML_RUNS_H_

#include <string>

#include "writers/text/answers.h"
#include "writers/writer.h"

namespace ringtrace::internal {

// JSON arrays of RunHistory and of SlowRun, as in html/data.js.
std::string PageHistories(const WriterContext& context, const Summary& summary,
                          const Answers& answers);
std::string PageSlowRuns(const Catalog& catalog, const Answers& answers);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_REPORT_HTML_RUNS_H_
