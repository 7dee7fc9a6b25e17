#include "core/stats/runs/recent_spans.h"

#include <utility>

namespace ringtrace::internal {

// A file's processes are read one after the other.
void RecentSpans::Follow(const ProcessDef* process) {
  const ProcessDef* const before = std::exchange(process_, process);
  if (before == process || before == nullptr) return;
  runs_.Restart(0);
  inner_.Restart(0);
  absences_.Restart(0);
}

void RecentSpans::Add(const SpanEvent& span, bool is_root) {
  Follow(span.thread->process);
  (is_root ? runs_ : inner_)
      .Add({KeptSpan::Of(span), span.run != nullptr ? span.run->root : 0,
            span.run != nullptr ? span.run->detail : Detail::kFull});
}

void RecentSpans::OnOffCore(const OffCoreEvent& off) {
  Follow(off.thread->process);
  absences_.Add({*off.thread, off.run != nullptr ? off.run->root : 0, off.op,
                 off.ns, off.end_ns, off.holder, off.core, off.preempted});
}

std::vector<KeptAbsence> RecentSpans::AbsencesIn(
    const SpanEvent& span, const std::vector<uint64_t>& roots) const {
  std::vector<KeptAbsence> found;
  absences_.Since(span.begin_ns, [&](KeptAbsence absence) {
    const bool is_own = absence.thread.tid == span.thread->tid &&
                        span.placement == Placement::kThread;
    if (absence.begin_ns >= span.end_ns ||
        (!is_own &&
         !std::binary_search(roots.begin(), roots.end(), absence.root))) {
      return;
    }
    absence.begin_ns = std::max(absence.begin_ns, span.begin_ns);
    absence.end_ns = std::min(absence.end_ns, span.end_ns);
    found.push_back(absence);
  });
  return found;
}

}  // namespace ringtrace::internal
