#include "tools/cli/diff/gate.h"

#include <cmath>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/stats/analysis.h"
#include "tools/cli/diff/views.h"
#include "tools/cli/inputs.h"
#include "tools/cli/terminal.h"

namespace ringtrace::internal {
namespace {

bool ReadPercent(const char* flag, const std::string& text, double most,
                 double& ratio) {
  absl::string_view digits = text;
  const bool has_sign = absl::ConsumeSuffix(&digits, "%");
  double percent = 0;
  // A bare 0.05 might mean 5% or 0.05%.
  if (absl::SimpleAtod(digits, &percent) && percent >= 0 && percent <= most &&
      (has_sign || percent == 0 || percent >= 1)) {
    ratio = percent / 100;
    return true;
  }
  Tell(absl::StrCat(flag, " is \"", text,
                    "\" but must be a percentage, such as 5%"));
  return false;
}

bool HasRuns(const ProcessSamples& process) {
  return absl::c_any_of(process,
                        [](auto& item) { return item.subgraph != nullptr; });
}

}  // namespace

bool Gate::ReadFlags() {
  return ReadPercent("--threshold", flags_.threshold, 1e300,
                     criteria_.threshold) &&
         ReadPercent("--min-share", flags_.least_share, 100,
                     criteria_.least_share);
}

bool Gate::Add(size_t side, const std::string& name,
               const std::vector<std::string>& paths) {
  Trace& trace = traces_.emplace_back();
  trace.warmup_by = flags_.warmup_by;
  // Through an Analysis, which makes spans of packet events.
  AnalysisOptions lean;
  lean.keep_runs = false;
  Analysis analysis(trace, lean);
  Sampler sampler;
  analysis.AddTimeline(&sampler);
  ReadOptions options;
  options.warmup = flags_.warmup;
  if (!ReadInputs(paths, {}, options, trace, analysis, notes_)) return false;
  analysis.OnCheckpoint(Checkpoint::kFinal);
  for (const std::string& line : FaultLines(trace))
    Note(absl::StrCat(name, ": ", line));
  processes_[side].push_back(sampler.Samples());
  names_[side].push_back(name);
  return true;
}

void Gate::Note(const std::string& note) {
  if (!absl::c_linear_search(notes_, note)) Tell(notes_.emplace_back(note));
}

// A gate must not pass because it had nothing to look at.
std::optional<Judgement> Gate::Decide(double part) const {
  bool needs_runs = false;
  for (size_t side = 0; side < processes_.size(); ++side) {
    needs_runs |= absl::c_any_of(processes_[side], HasRuns);
    for (size_t i = 0; i < processes_[side].size(); ++i) {
      const ProcessSamples& process = processes_[side][i];
      if (needs_runs ? HasRuns(process) : !process.empty()) continue;
      Tell(absl::StrCat("nothing to compare: ", names_[side][i], " has no run",
                        needs_runs ? " of any session" : " or scope",
                        " outside warm-ups"));
      return std::nullopt;
    }
  }
  Criteria criteria = criteria_;
  criteria.alarm_rate *= part;
  Judgement judgement = Judge(processes_, criteria);
  if (absl::c_any_of(judgement.changes, [](auto& change) {
        return change.ns[0] && change.ns[1];
      })) {
    return judgement;
  }
  Tell(absl::StrCat("nothing to compare: no run, op or scope of ", names_[0][0],
                    " has its like in ", names_[1][0]));
  return std::nullopt;
}

int Gate::Finish(const Judgement& judgement, bool strict) const {
  const Outcome outcome = {judgement,
                           criteria_,
                           {processes_[0].size(), processes_[1].size()},
                           notes_};
  if (!PrintOut(OutcomeAs(flags_.format, outcome))) return kExitError;
  if (judgement.verdict == Verdict::kSlower) return kExitRegression;
  return strict && judgement.verdict == Verdict::kCouldNotTell
             ? kExitCouldNotTell
             : 0;
}

}  // namespace ringtrace::internal
