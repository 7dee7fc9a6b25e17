// What `diff` and `compare` share: the traces of both sides, and the outcome.

#ifndef RINGTRACE_TOOLS_CLI_DIFF_GATE_H_
#define RINGTRACE_TOOLS_CLI_DIFF_GATE_H_

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/model/trace.h"
#include "tools/cli/commands.h"
#include "tools/cli/diff/judge.h"

namespace ringtrace::internal {

// What fails has said why.
class Gate {
 public:
  explicit Gate(const GateFlags& flags) : flags_(flags) {}

  [[nodiscard]] bool ReadFlags();

  // Reads the files as one sample, which messages call `name`.
  [[nodiscard]] bool Add(size_t side, const std::string& name,
                         const std::vector<std::string>& paths);
  void Note(const std::string& note);

  // It may spend this part of the chance of a false alarm.
  std::optional<Judgement> Decide(double part = 1) const;

  // Prints it, and returns the exit status.
  int Finish(const Judgement& judgement, bool strict) const;

 private:
  const GateFlags& flags_;
  Criteria criteria_;
  std::deque<Trace> traces_;
  Sides<std::vector<ProcessSamples>> processes_;
  Sides<std::vector<std::string>> names_;
  std::vector<std::string> notes_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_DIFF_GATE_H_
