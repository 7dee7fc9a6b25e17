// The three questions: what to optimise, why a frame was late, and who slowed
// whom. They are answered once here, and each view only draws this.

#ifndef RINGTRACE_WRITERS_TEXT_ANSWERS_H_
#define RINGTRACE_WRITERS_TEXT_ANSWERS_H_

#include <string>
#include <vector>

#include "core/model/trace.h"
#include "core/stats/analysis.h"
#include "core/stats/costs/breakdown.h"
#include "core/stats/summary.h"

namespace ringtrace::internal {

// Something that is wrong, and its cause. A healthy job has none.
struct Finding {
  const char* kind;  // "late", "rival" or "slow_layer".
  std::string text;  // A sentence or two. It may hold users' names.
};

// It points into what it is made from.
struct Answers {
  Answers(
      const Analysis& analysis, const Summary& summary,
      SubgraphFilter wanted = [](const SubgraphDef&) { return true; },
      TimeText evidence_time = WholeMicrosText);

  std::vector<Finding> findings;
  std::vector<Breakdown> breakdowns;
  std::vector<DeadlineCount> deadlines;
  Interference::Figures interference;
  std::vector<SlowRun> slow_runs;  // The late first, then by their excess.
  std::vector<std::string> caveats;
};

// "0 face", or "0 llama / decode".
std::string BreakdownTitle(const Breakdown& breakdown);

// "CONV_2D", "(between ops)" or "(runs of face)".
std::string PartName(const TimePart& part);

// "$3 Conv (conv1) of face", "between ops" or "scope decode".
std::string ExcessName(const SlowRun& run, const SlowRun::Excess& part);

// Those and their times, with the rest, or why there is none.
std::string ExcessText(const SlowRun& run, TimeText time_text);

// "frame 17", or "face (session 0), main, run 8".
std::string SlowRunTitle(const SlowRun& run);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_ANSWERS_H_
