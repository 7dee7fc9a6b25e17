// One outermost run in brief, and its comparison with others.

#ifndef RINGTRACE_CORE_STATS_RUNS_RUN_PROFILE_H_
#define RINGTRACE_CORE_STATS_RUNS_RUN_PROFILE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/model/events.h"
#include "core/stats/runs/slow_runs.h"

namespace ringtrace::internal {

struct RunProfile {
  int64_t duration_ns() const { return end_ns - begin_ns; }

  RunInfo info;
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // Self time by op, sorted by pointer.
  std::vector<SlowRun::Excess> ops;
  std::optional<RunUsage> usage;
  bool on_little_core = false;
  int64_t lowest_mhz = 0;  // Of its core; 0 if unknown.
  // The time shared with runs of each other session, by its number.
  std::vector<std::pair<uint32_t, int64_t>> overlaps;
};

using RunProfiles = std::vector<std::shared_ptr<RunProfile>>;

// Compares `run` with the medians of `sample`, which is not empty.
SlowRun ExplainRun(const RunProfile& run, const RunProfiles& sample,
                   int64_t median_ns);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_RUNS_RUN_PROFILE_H_
