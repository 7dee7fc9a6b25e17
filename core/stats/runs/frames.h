// A frame is a scope with a deadline, or a run that has runs of other sessions
// do its work, on any thread. Those are its guests. Each moment of a frame is
// charged to one span in it, so that the parts add up.

#ifndef RINGTRACE_CORE_STATS_RUNS_FRAMES_H_
#define RINGTRACE_CORE_STATS_RUNS_FRAMES_H_

#include <cstdint>
#include <map>
#include <vector>

#include "core/model/events.h"
#include "core/stats/runs/recent_spans.h"
#include "core/stats/runs/run_profile.h"

namespace ringtrace::internal {

// Finds the guests of the frames of one scope or subgraph. A session on another
// thread may be working for them, or only beside them. It is a guest if its
// runs keep to the frames: nearly all lie within one, and few are open as one
// begins.
// One that is in only some frames must also have been waited for.
class GuestFinder {
 public:
  // For each frame, as it ends.
  void Learn(const SpanEvent& frame, const RecentSpans& recent);

  std::vector<RecentSpan> GuestsOf(const SpanEvent& frame,
                                   const RecentSpans& recent) const;

 private:
  struct Habits {
    uint64_t runs = 0;
    uint64_t inside = 0;
    uint64_t open_at_begin = 0;
    uint64_t frames = 0;  // That had one inside, and the number of the last.
    uint64_t last_frame = 0;
  };

  bool WorksFor(const SpanEvent& frame, const RecentSpan& run) const;

  std::map<const SessionDef*, Habits> habits_;
  uint64_t frames_ = 0;
  int64_t last_end_ns_ = 0;
};

// The spans in `frame`: its guests, what is in them, and its own.
struct FrameContents {
  FrameContents(const SpanEvent& frame, std::vector<RecentSpan> given,
                const RecentSpans& recent);

  // Fills `ops`, `guests` and `scopes`, and adds to what the thread used that
  // of its guests' threads.
  void Describe(const SpanEvent& frame, RunProfile& profile) const;

  KeptRun Picture(const SpanEvent& frame, uint64_t number, size_t most) const;

  std::vector<RecentSpan> guests;  // By serial.
  std::vector<RecentSpan> inner;
  bool has_inner = false;  // If not, too many spans have ended since its begin.
  std::vector<KeptAbsence> absences;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_RUNS_FRAMES_H_
