// Ops of one run that follow each other on a thread and hold nothing. Only tiny
// ops come fast enough to strain the flusher, and they come like this. They
// differ in nothing but op and times, so they need no frames.

#ifndef RINGTRACE_CORE_MODEL_OP_SERIES_H_
#define RINGTRACE_CORE_MODEL_OP_SERIES_H_

#include <cstdint>

#include "core/model/pairer.h"

namespace ringtrace::internal {

// It delivers the same events as the Pairer would.
class OpSeries {
 public:
  // Whether ops of `run` would lie right on its frame.
  static bool Fits(const ThreadStack& thread, const RunState* run) {
    return !thread.frames.empty() && thread.frames.back().run == run &&
           thread.frames.back().span.kind == SpanKind::kRun;
  }

  // The bounds hold for all of the ops, none of which was sampled or has a
  // record of the kernel in it.
  OpSeries(ThreadStack& thread, const Usage& before, const Usage& after,
           Sink& sink)
      : thread_(thread), frame_(thread.frames.back()), sink_(sink) {
    span_.kind = SpanKind::kOp;
    span_.depth = frame_.span.depth + 1;
    span_.thread = &thread.info;
    span_.run = frame_.span.run;
    span_.before = before;
    span_.after = after;
    span_.use.watched = thread.kernel.watch != 0;
  }

  void Add(const OpDef* op, int64_t begin_ns, int64_t end_ns) {
    span_.op = op;
    span_.tied = begin_ns == frame_.span.begin_ns;
    span_.begin_ns = begin_ns;
    span_.end_ns = end_ns;
    span_.self_ns = end_ns - begin_ns;
    thread_.last_edge_ns = end_ns;
    frame_.work_ns += span_.self_ns;
    frame_.inner_ns += span_.self_ns;
    frame_.run->coverage->Add(begin_ns, end_ns);
    sink_.OnSpan(span_);
  }

 private:
  ThreadStack& thread_;
  Frame& frame_;  // The run's.
  Sink& sink_;
  SpanEvent span_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_OP_SERIES_H_
