// A comparison as text, Markdown, CSV or JSON.

#ifndef RINGTRACE_TOOLS_CLI_DIFF_VIEWS_H_
#define RINGTRACE_TOOLS_CLI_DIFF_VIEWS_H_

#include <string>
#include <vector>

#include "tools/cli/diff/judge.h"

namespace ringtrace::internal {

struct Outcome {
  const Judgement& judgement;
  Criteria criteria;
  Sides<size_t> processes;
  const std::vector<std::string>& notes;  // On what the traces lack.
};

// For CSV and JSON, it also says on stderr why it could not tell.
std::string OutcomeAs(const std::string& format, const Outcome& outcome);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_DIFF_VIEWS_H_
