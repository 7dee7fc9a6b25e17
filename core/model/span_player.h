// Turns finished spans into events. It does for them what the Pairer does for
// live records, and gives the same depths, self times and order.
//
//   NestSpans(spans, rules);
//   SpanPlayer player(spans, threads, runs);
//   player.Play(trace, directory, table, sink, [](SpanEvent&) {});

#ifndef RINGTRACE_CORE_MODEL_SPAN_PLAYER_H_
#define RINGTRACE_CORE_MODEL_SPAN_PLAYER_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/model/nesting.h"
#include "core/model/run_table.h"

namespace ringtrace::internal {

class SpanPlayer {
 public:
  // `spans` are as NestSpans left them, and index the two lists. A run is null
  // if it is left to BeginRuns. `spans` and `threads` must outlive the player.
  SpanPlayer(absl::Span<const FinishedSpan> spans,
             absl::Span<const ThreadInfo> threads, std::vector<RunState*> runs);

  // Has `table` number the runs in the order of their begins, and mark the
  // warm-ups. `amend` may then overrule it; it gets the run's index.
  void BeginRuns(RunTable& table,
                 absl::FunctionRef<void(uint32_t, RunInfo&)> amend);

  // Sends the events in the order of their ends. `complete` sees each one just
  // before, an instant as an empty span, to add what the times do not say.
  void Play(Trace& trace, Directory& directory, RunTable& table, Sink& sink,
            absl::FunctionRef<void(SpanEvent&)> complete) const;

 private:
  // What is known of a span from those around it and in it.
  struct Measures {
    uint32_t depth = 0;
    uint32_t around = kNoSpan;  // The innermost op or run open at its begin.
    bool tied = false;
    int64_t inner_ns = 0;  // Of its children.
    int64_t work_ns = 0;   // Of the ops and runs in it, through any scopes.
  };

  // The begin or the end of a span.
  struct Moment {
    int64_t ns;
    // Orders moments of one time: a run ends in a later round than its ops on
    // other threads do.
    uint32_t round;
    uint32_t track;  // 1 + its thread, or 0 for spans that are on none's track.
    uint32_t span;
    bool is_end;
  };

  void Measure();
  void AddMoment(uint32_t index, bool is_end);
  void SortMoments();
  const FinishedSpan* Around(uint32_t index) const;
  RunState* OuterRun(uint32_t index) const;
  // `span` is the one at `index`, or one of its series.
  bool Describe(const FinishedSpan& span, uint32_t index, Directory& directory,
                SpanEvent& event) const;
  void Cover(const FinishedSpan& span, uint32_t index, bool is_end) const;

  absl::Span<const FinishedSpan> spans_;
  absl::Span<const ThreadInfo> threads_;
  std::vector<RunState*> runs_;
  std::vector<const FinishedSpan*> run_spans_;  // Parallel to `runs_`.
  std::vector<Measures> measures_;              // Parallel to `spans_`.
  std::vector<Moment> moments_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_SPAN_PLAYER_H_
