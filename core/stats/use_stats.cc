#include "core/stats/use_stats.h"

namespace ringtrace::internal {

UseSums& UseSums::operator+=(const UseSums& other) {
  covered += other.covered;
  duration_ns = SaturatingAdd(duration_ns, other.duration_ns);
  preempted_ns = SaturatingAdd(preempted_ns, other.preempted_ns);
  blocked_ns = SaturatingAdd(blocked_ns, other.blocked_ns);
  page_faults += other.page_faults;
  worker_faults += other.worker_faults;
  waits += other.waits;
  preemptions += other.preemptions;
  return *this;
}

void UseStats::Merge(const UseStats& other) {
  watched_ += other.watched_;
  sampled_ += other.sampled_;
  both_ += other.both_;
  unrecorded_faults_ += other.unrecorded_faults_;
}

std::optional<UseFigures> UseStats::Figures() const {
  UseFigures figures = {both_, true};
  // The kernel has no record of a fault within a system call. If samples show
  // that these calls have such, the records alone would count too few. A stray
  // one or two are the code around a sample, on its first pass.
  constexpr uint64_t kStrayFaults = 8;
  if (unrecorded_faults_ <= kStrayFaults + both_.page_faults / 100) {
    figures += watched_;
  }
  if (figures.covered == 0) figures = {sampled_, false};
  if (figures.covered == 0) return std::nullopt;
  return figures;
}

}  // namespace ringtrace::internal
