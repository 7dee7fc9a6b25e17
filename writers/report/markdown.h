// The sections of P.table.md. markdown.cc has their order.

#ifndef RINGTRACE_WRITERS_REPORT_MARKDOWN_H_
#define RINGTRACE_WRITERS_REPORT_MARKDOWN_H_

#include <string>

#include "core/stats/summary.h"
#include "writers/report/sections.h"
#include "writers/text/answers.h"
#include "writers/writer.h"

namespace ringtrace::internal {

struct MarkdownInput {
  const WriterContext& context;
  const Summary& summary;
  const Answers& answers;
  bool final;
};

// Each adds whole blocks that end in a blank line, or nothing if it has nothing
// to say.
void AddMarkdownOverview(const MarkdownInput& input, std::string& out);
void AddMarkdownSubgraphs(const MarkdownInput& input, std::string& out);
void AddMarkdownScopes(const MarkdownInput& input, std::string& out);
void AddMarkdownPageFaults(const MarkdownInput& input, std::string& out);
void AddMarkdownSlowRuns(const MarkdownInput& input, std::string& out);
void AddMarkdownNotes(const MarkdownInput& input, std::string& out);
void AddMarkdownRuns(const MarkdownInput& input, std::string& out);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_REPORT_MARKDOWN_H_
