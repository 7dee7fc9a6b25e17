// Spans without a C++ scope: for runtimes that report through callbacks, work
// that ends on another thread, and runs and ops that something else timed.
//
//   ringtrace::Token request = ringtrace::Begin(main);
//   ringtrace::Token op = ringtrace::Begin(request.run(), conv);
//   pool.Submit([=] { Convolve(); End(op); End(request); });
//
// Like the macros, these take no lock and allocate nothing.

#ifndef RINGTRACE_SPANS_H_
#define RINGTRACE_SPANS_H_

#include <cstdint>

#include "ringtrace/c.h"
#include "ringtrace/handles.h"
#include "ringtrace/internal/mode.h"
#include "ringtrace/internal/tokens.h"

namespace ringtrace {

// An open span. A small copyable handle; pass it to End once.
class Token {
 public:
  // The run, if this came from Begin(Subgraph) or FinishedRun.
  Run run() const noexcept { return internal::Raw::To<Run>(raw_); }

 private:
  friend internal::Raw;
  ringtrace_token raw_ = {0, internal::kUnbound};
};

// Begins a run.
RINGTRACE_INTERNAL_MODAL Token Begin(Subgraph subgraph) noexcept {
  return internal::Raw::To<Token>(RINGTRACE_INTERNAL_CALL(
      ringtrace_begin_run(internal::Raw::Of(subgraph)), ringtrace_token{}));
}

// Begins an op.
RINGTRACE_INTERNAL_MODAL Token Begin(Run run, Op op) noexcept {
  return internal::Raw::To<Token>(RINGTRACE_INTERNAL_CALL(
      internal::BeginOp(internal::Raw::Of(run), internal::Raw::Of(op)),
      ringtrace_token{}));
}

// Begins a scope.
RINGTRACE_INTERNAL_MODAL Token Begin(Name name) noexcept {
  return internal::Raw::To<Token>(RINGTRACE_INTERNAL_CALL(
      internal::BeginScope(internal::Raw::Of(name)), ringtrace_token{}));
}

// Ends a span, on any thread.
RINGTRACE_INTERNAL_MODAL void End(Token token) noexcept {
  RINGTRACE_INTERNAL_CALL(internal::EndToken(internal::Raw::Of(token)), void());
}

// Says how many items, such as tokens or the images of a batch, an open run
// works on. Reports then give items a second. The last call counts.
RINGTRACE_INTERNAL_MODAL void SetItems(Run run, uint64_t items) noexcept {
  RINGTRACE_INTERNAL_CALL(ringtrace_set_items(internal::Raw::Of(run), items),
                          void());
}

// For a runtime whose hook for ops is costly, and so is set in only some runs.
enum class Detail : uint32_t {
  // The default: the run has its ops, and its time is its latency.
  kFull = RINGTRACE_DETAIL_FULL,
  // It is timed, and its ops are not.
  kNone = RINGTRACE_DETAIL_NONE,
  // It has its ops, which slow it. Latency is taken from the other runs.
  kSlowed = RINGTRACE_DETAIL_SLOWED,
};

// Says that of an outermost run, before its first op.
RINGTRACE_INTERNAL_MODAL void SetDetail(Run run, Detail detail) noexcept {
  RINGTRACE_INTERNAL_CALL(ringtrace_set_detail(internal::Raw::Of(run),
                                               static_cast<uint32_t>(detail)),
                          void());
}

// Records an op on the track of `device`. Times are nanoseconds of
// CLOCK_MONOTONIC, which is std::chrono::steady_clock.
RINGTRACE_INTERNAL_MODAL void DeviceOp(Run run, Op op, Name device,
                                       int64_t begin_ns,
                                       int64_t end_ns) noexcept {
  RINGTRACE_INTERNAL_CALL(
      ringtrace_device_op(internal::Raw::Of(run), internal::Raw::Of(op),
                          internal::Raw::Of(device), begin_ns, end_ns),
      void());
}

// Records a run that is already over, for a runtime that reports afterwards.
// Times are as for DeviceOp. Report its ops and the runs nested in it, in any
// order, and then pass the token to End:
//
//   Token token = FinishedRun(main, 1000, 9000);
//   FinishedOp(token.run(), conv, 1000, 5000);
//   End(token);
//
// It is drawn on the calling thread's track. If it would overlap a span that
// began or ended there, it is drawn on a track beside that one.
RINGTRACE_INTERNAL_MODAL Token FinishedRun(Subgraph subgraph, int64_t begin_ns,
                                           int64_t end_ns) noexcept {
  return internal::Raw::To<Token>(RINGTRACE_INTERNAL_CALL(
      ringtrace_finished_run(internal::Raw::Of(subgraph), begin_ns, end_ns),
      ringtrace_token{}));
}

// Records an op that is already over. `run` is a finished or a live one, and
// has not been ended yet. The times alone say which ops hold which.
RINGTRACE_INTERNAL_MODAL void FinishedOp(Run run, Op op, int64_t begin_ns,
                                         int64_t end_ns) noexcept {
  RINGTRACE_INTERNAL_CALL(
      ringtrace_finished_op(internal::Raw::Of(run), internal::Raw::Of(op),
                            begin_ns, end_ns),
      void());
}

}  // namespace ringtrace

#endif  // RINGTRACE_SPANS_H_
