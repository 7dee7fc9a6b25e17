// What the reports say about where their figures came from.

#ifndef RINGTRACE_WRITERS_TEXT_CAVEATS_H_
#define RINGTRACE_WRITERS_TEXT_CAVEATS_H_

#include <string>
#include <vector>

#include "core/model/trace.h"
#include "core/stats/runs/slow_runs.h"
#include "core/stats/summary.h"

namespace ringtrace::internal {

// Whether it was read back from a P.chrome.json, the one source that names a
// clock but no date.
inline bool IsFromTimeline(const ProcessInfo& process) {
  return process.ticks_are_ns && !process.clock.empty() &&
         process.start_unix_ns == 0;
}

// A sentence on what that lacks, or nothing if no process is from a timeline.
std::string TimelineCaveat(const Catalog& catalog);

// Which source each process's faults and switches have, no two lines alike, and
// what a delegate's ops lack.
std::vector<std::string> UsageCaveats(const Trace& trace);

// Those, a sentence on each process's clock, and the TimelineCaveat.
std::vector<std::string> SourceCaveats(const Trace& trace);

// What the figures are of, where only some runs have their ops.
std::vector<std::string> DetailCaveats(const Summary& summary);

// The evidence as one line, or why there is none.
std::string EvidenceLine(const SlowRun& run);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_CAVEATS_H_
