#include "core/stats/analysis.h"

namespace ringtrace::internal {

void Analysis::EndRunOrScope(const SpanEvent& span) {
  int64_t deadline_ns = 0;
  if (DeadlineCount* const deadline = deadlines_.Of(span)) {
    deadline_ns = deadline->ns;
    span_is_late_ = span.duration_ns() > deadline_ns;
    ++deadline->count;
    if (span_is_late_) ++deadline->missed;
    if (span_is_late_ && span.kind == SpanKind::kRun && !span.is_latency())
      ++deadline->missed_when_slowed;
  }
  if (!keep_runs_) return;
  if (span.kind == SpanKind::kScope) {
    if (deadline_ns > 0) slow_runs_.OnFrame(span, deadline_ns);
    return;
  }
  const OpenRun& open = open_runs_.Of(*span.run);
  run_log_.OnRun(span, open);
  if (span.run->outermost()) {
    slow_runs_.OnRun(span, open, deadline_ns);
    interference_.OnRun(span);
    if (keep_history_) history_.OnRun(span, open);
  }
  open_runs_.Close(*span.run);
}

}  // namespace ringtrace::internal
