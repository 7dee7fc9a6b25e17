// The runs and ops that a host reports when they are over: FinishedRun and
// FinishedOp of ringtrace/spans.h. They come in any order, so they are held
// until the report is whole, and then nested by their times and played.

#ifndef RINGTRACE_CORE_MODEL_FINISHED_RUNS_H_
#define RINGTRACE_CORE_MODEL_FINISHED_RUNS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/model/nesting.h"
#include "core/model/pairer.h"
#include "core/model/run_table.h"
#include "core/record/hash_map.h"

namespace ringtrace::internal {

// What one thread has reported, and the sinks have not had yet.
struct ReportedSpans {
  // A made-up thread, for reports that do not fit on the real one's track.
  struct SideTrack {
    uint32_t tid;
    int64_t free_ns;
  };
  struct RunPlace {
    uint32_t index = 0;       // In `runs`.
    uint32_t span = kNoSpan;  // In `spans`. A live run has none.
  };

  explicit ReportedSpans(ThreadStack& stack) : thread(stack) {}

  ThreadStack& thread;
  std::vector<FinishedSpan> spans;
  std::vector<RunState*> runs;
  HashMap<const RunState*, RunPlace> places;
  std::vector<RunState*> open_runs;  // Finished ones, whose tokens are open.
  bool for_live_run = false;         // Some of the spans are part of one.
  int64_t reported_ns = 0;           // When the latest span was reported.
  std::vector<SideTrack> side_tracks;
};

class FinishedRuns {
 public:
  // At this many, a thread's spans are delivered without waiting for more.
  static constexpr size_t kMaxHeldSpans = size_t{1} << 18;

  FinishedRuns(Trace& trace, Directory& directory, RunTable& runs, Sink& sink)
      : trace_(trace), directory_(directory), runs_(runs), sink_(sink) {}

  // The latest sample, which bounds the usage of all that is reported.
  void set_usage(const Usage& usage) { usage_ = usage; }

  // `caller` belongs to the thread that reported the span, at `now_ns`. The
  // times are in order and in range.
  void AddRun(ReportedSpans& caller, int64_t now_ns, const Record& record,
              int64_t begin_ns, int64_t end_ns);
  void AddOp(ReportedSpans& caller, int64_t now_ns, RunState& run,
             FinishedSpan op);
  // False unless `token` is that of a finished run, and was open.
  bool EndRun(uint32_t token);

  bool holds_any() const { return !holding_.empty(); }
  // Sends what `reported` holds, whether or not it is whole.
  void Deliver(ReportedSpans& reported);
  // Sends the whole reports that have a part of `run`, which may be null.
  void DeliverOpsOf(const RunState* run);

 private:
  void Hold(ReportedSpans& reported, RunState& run, FinishedSpan span);
  ThreadInfo SideTrackFor(ReportedSpans& reported, int64_t begin_ns,
                          int64_t end_ns);

  Trace& trace_;
  Directory& directory_;
  RunTable& runs_;
  Sink& sink_;
  Usage usage_;
  std::vector<ReportedSpans*> holding_;  // Those that have spans.
  uint32_t side_tracks_made_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_FINISHED_RUNS_H_
