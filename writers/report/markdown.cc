// P.table.md: the report for people.

#include "writers/report/markdown.h"

#include "writers/file/rewritten_file.h"
#include "writers/formats.h"

namespace ringtrace::internal {
namespace {

std::string RenderMarkdown(const WriterContext& context, bool final) {
  const Summary summary(context.trace.catalog, context.statistics);
  const MarkdownInput input = {context, summary, final};
  std::string out;
  AddMarkdownOverview(input, out);
  out += "# Details\n\n";
  AddMarkdownSubgraphs(input, out);
  AddMarkdownSlowRuns(input, out);
  AddMarkdownPageFaults(input, out);
  AddMarkdownMemory(input, out);
  AddMarkdownPackets(input, out);
  AddMarkdownScopes(input, out);
  AddMarkdownCounters(input, out);
  AddMarkdownNotes(input, out);
  // Last, so that a script for ONE's files can read from here to the end.
  AddMarkdownRuns(input, out);
  return out;
}

}  // namespace

std::unique_ptr<Sink> MakeMarkdownWriter(const WriterContext& context) {
  return MakeReport(context, {".table.md"}, RenderMarkdown);
}

}  // namespace ringtrace::internal
