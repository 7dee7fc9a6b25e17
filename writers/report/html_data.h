// The figures of P.html as JSON. html/data.js describes them.

#ifndef RINGTRACE_WRITERS_REPORT_HTML_DATA_H_
#define RINGTRACE_WRITERS_REPORT_HTML_DATA_H_

#include <string>

#include "core/stats/runs/history.h"
#include "writers/writer.h"

namespace ringtrace::internal {

std::string HtmlData(const WriterContext& context, const History& history,
                     bool final);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_REPORT_HTML_DATA_H_
