// The parts of a report that the Markdown and the page draw alike.

#ifndef RINGTRACE_WRITERS_REPORT_SECTIONS_H_
#define RINGTRACE_WRITERS_REPORT_SECTIONS_H_

#include <string>
#include <vector>

#include "writers/text/answers.h"
#include "writers/text/table.h"
#include "writers/writer.h"

namespace ringtrace::internal {

struct Section {
  std::string title;     // It may hold users' names. The texts may not.
  bool is_part = false;  // Of the last section that is none.
  Table table;
  std::string before = {};
  std::string after = {};
};

using Sections = std::vector<Section>;

// Each adds nothing if it has nothing to say.
void AddGroupSections(const Answers& answers, Sections& sections);
void AddMemorySections(const WriterContext& context, bool final,
                       Sections& sections);
void AddPacketSections(const WriterContext& context, Sections& sections);
void AddCounterSection(const WriterContext& context, Sections& sections);

// " (pid 7)" if there are several processes.
std::string ProcessSuffix(const WriterContext& context,
                          const ProcessDef& process);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_REPORT_SECTIONS_H_
