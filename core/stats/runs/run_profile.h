// One outermost run in brief, and its comparison with others.

#ifndef RINGTRACE_CORE_STATS_RUNS_RUN_PROFILE_H_
#define RINGTRACE_CORE_STATS_RUNS_RUN_PROFILE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/model/events.h"
#include "core/stats/runs/open_runs.h"

namespace ringtrace::internal {

struct RunProfile {
  int64_t duration_ns() const { return end_ns - begin_ns; }

  RunInfo info;
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // Self time by op, sorted by pointer.
  std::vector<OpTime> ops;
  ThreadUse use;
  RunUsage usage;
  std::optional<bool> on_little_core;  // For any of the time.
  int64_t little_ns = 0;               // 0 if unknown.
  bool under_voltage = false;
  int64_t lowest_mhz = 0;  // Of its core; 0 if unknown.
  // The time shared with runs of each other session, by its number.
  std::vector<std::pair<uint32_t, int64_t>> overlaps;
};

// "big" or the like. Empty if it is unknown, or all cores are alike.
absl::string_view TypeOfCore(const ProcessDef& process, uint32_t core);

using RunProfiles = std::vector<std::shared_ptr<RunProfile>>;

struct SlowRun {
  // How much more self time an op took than in a median run.
  using Excess = OpTime;
  // A measured difference from a median run. It need not be the cause.
  struct Evidence {
    // "preempted", "waiting", "off core", "page faults", "LITTLE core",
    // "clock lowered", "under-voltage" or "overlap".
    const char* kind = "";
    std::string text;  // A clause for people. It may hold users' names.
  };

  // The evidence as one line, or why there is none.
  std::string EvidenceText() const;

  RunInfo info;
  int64_t duration_ns = 0;
  int64_t median_ns = 0;
  std::vector<Excess> ops;  // The few largest first.
  std::vector<Evidence> evidence;
  bool has_ops = true;   // If not, nothing is known of the excess.
  bool sampled = false;  // Its thread's usage is known.
};

// Compares `run` with the medians of `sample`, which is not empty.
SlowRun ExplainRun(const RunProfile& run, const RunProfiles& sample,
                   int64_t median_ns);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_RUNS_RUN_PROFILE_H_
