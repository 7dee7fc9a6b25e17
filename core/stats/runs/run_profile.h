// One outermost run or one frame in brief, and its comparison with others.

#ifndef RINGTRACE_CORE_STATS_RUNS_RUN_PROFILE_H_
#define RINGTRACE_CORE_STATS_RUNS_RUN_PROFILE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/model/events.h"
#include "core/stats/runs/kept_run.h"
#include "core/stats/runs/open_runs.h"

namespace ringtrace::internal {

struct RunProfile {
  int64_t duration_ns() const { return end_ns - begin_ns; }

  // Of the runs of one other subgraph in a frame. See frames.h.
  struct Guest {
    int64_t ns = 0;  // With its ops.
    bool has_ops = false;
    bool slowed = false;  // By a hook.
  };

  const ProcessDef* process = nullptr;
  RunInfo info;  // For a scope, it has only the number.
  const NameDef* scope = nullptr;
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // Self time by op, sorted by pointer.
  std::vector<OpTime> ops;
  bool has_ops = true;  // Its own were timed.
  std::map<const SubgraphDef*, Guest> guests;
  std::map<const NameDef*, int64_t> scopes;  // Self time, if it is a frame.
  std::shared_ptr<const KeptRun> picture;    // May be null.
  ThreadUse use;
  RunUsage usage;
  std::optional<bool> on_little_core;  // For any of the time.
  int64_t little_ns = 0;               // 0 if unknown.
  bool under_voltage = false;
  int64_t lowest_mhz = 0;  // Of its core; 0 if unknown.
  // The time shared with runs of each other session.
  std::vector<std::pair<const SessionDef*, int64_t>> overlaps;
};

// "big" or the like. Empty if it is unknown, or all cores are alike.
absl::string_view TypeOfCore(const ProcessDef& process, uint32_t core);

using RunProfiles = std::vector<std::shared_ptr<RunProfile>>;

struct SlowRun {
  // How much more time a part took than in a median run. It is an op, or what
  // else a guest took, or a scope. With none of these, it is the time between
  // the run's own ops.
  struct Excess {
    const OpDef* op = nullptr;
    const SubgraphDef* guest = nullptr;  // Also for an op of one.
    const NameDef* scope = nullptr;
    int64_t ns = 0;
  };
  // A measured difference from a median run. It need not be the cause.
  struct Evidence {
    // "preempted", "waiting", "off core", "page faults", "LITTLE core",
    // "clock lowered", "under-voltage", "overlap" or "hook".
    const char* kind = "";
    std::string text;  // A clause for people. It may hold users' names.
  };

  // The evidence as one line, or why there is none.
  std::string EvidenceText() const;

  const ProcessDef* process = nullptr;
  RunInfo info;  // For a scope, it has only the number.
  const NameDef* scope = nullptr;
  int64_t begin_ns = 0;
  int64_t duration_ns = 0;
  int64_t median_ns = 0;
  int64_t deadline_ns = 0;  // If it missed one.
  std::vector<Excess> ops;  // The few largest first.
  int64_t rest_ns = 0;  // What they leave of the excess. It may be negative.
  std::vector<Evidence> evidence;
  std::shared_ptr<const KeptRun> picture;  // May be null.
  bool is_frame = false;
  bool has_ops = true;   // If not, none of its own is among `ops`.
  bool sampled = false;  // Its thread's usage is known.
};

// How evidence spells a time.
using TimeText = std::string (*)(int64_t ns);
std::string WholeMicrosText(int64_t ns);

// Compares `run` with the medians of `sample`, which is not empty.
SlowRun ExplainRun(const RunProfile& run, const RunProfiles& sample,
                   int64_t median_ns, TimeText time_text);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_RUNS_RUN_PROFILE_H_
