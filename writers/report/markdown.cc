// P.table.md: the report for people.

#include "writers/report/markdown.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "writers/file/rewritten_file.h"
#include "writers/formats.h"
#include "writers/text/escape.h"
#include "writers/text/fit.h"
#include "writers/text/table_views.h"

namespace ringtrace::internal {
namespace {

// Takes them out of `sections`.
void AddMarkdownSections(Sections& sections, std::string& out) {
  const auto add_text = [&out](const std::string& text) {
    if (!text.empty())
      out += Wrapped(absl::StripAsciiWhitespace(text), 100, 0) + "\n";
  };
  for (const Section& section : sections) {
    absl::StrAppend(&out, section.is_part ? "### " : "## ",
                    MarkdownText(section.title), "\n\n");
    add_text(section.before);
    out += TableMarkdown(section.table);
    add_text(section.after);
  }
  sections.clear();
}

std::string RenderMarkdown(const WriterContext& context, bool final) {
  const Summary summary(context.trace.catalog, context.statistics);
  const Answers answers(context.analysis, summary);
  const MarkdownInput input = {context, summary, answers, final};
  std::string out;
  // More than it needs, which costs nothing: growing would hold it twice.
  out.reserve(512 * summary.ops.size());
  AddMarkdownOverview(input, out);
  out += "# Details\n\n";
  AddMarkdownSlowRuns(input, out);
  Sections sections;
  AddGroupSections(answers, sections);
  AddMarkdownSections(sections, out);
  AddMarkdownSubgraphs(input, out);
  AddMarkdownPageFaults(input, out);
  AddMemorySections(context, final, sections);
  AddPacketSections(context, sections);
  AddMarkdownSections(sections, out);
  AddMarkdownScopes(input, out);
  AddCounterSection(context, sections);
  AddMarkdownSections(sections, out);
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
