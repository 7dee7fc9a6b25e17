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

void UseStats::AddRare(const SpanEvent& span) {
  const ThreadUse& use = span.use;
  if (rare_ == nullptr) rare_ = std::make_unique<Rare>();
  UseSums& sums = !use.sampled  ? rare_->watched
                  : use.watched ? rare_->both
                                : rare_->sampled;
  sums += {1,
           span.duration_ns(),
           use.preempted_ns,
           use.blocked_ns,
           uint64_t{use.page_faults} + use.worker_faults,
           use.worker_faults,
           use.waits,
           use.preemptions};
  rare_->unrecorded_faults += use.unrecorded_faults;
}

void UseStats::Merge(const UseStats& other) {
  plain_calls_ += other.plain_calls_;
  plain_ns_ = SaturatingAdd(plain_ns_, other.plain_ns_);
  if (other.rare_ == nullptr) return;
  if (rare_ == nullptr) rare_ = std::make_unique<Rare>();
  rare_->watched += other.rare_->watched;
  rare_->sampled += other.rare_->sampled;
  rare_->both += other.rare_->both;
  rare_->unrecorded_faults += other.rare_->unrecorded_faults;
}

std::optional<UseFigures> UseStats::Figures() const {
  const Rare rare = rare_ != nullptr ? *rare_ : Rare();
  UseFigures figures = {rare.both, true};
  // The kernel has no record of a fault within a system call. If samples show
  // that these calls have such, the records alone would count too few. A stray
  // one or two are the code around a sample, on its first pass.
  constexpr uint64_t kStrayFaults = 8;
  if (rare.unrecorded_faults <= kStrayFaults + rare.both.page_faults / 100) {
    figures += rare.watched;
    figures += {plain_calls_, plain_ns_};
  }
  if (figures.covered == 0) figures = {rare.sampled, false};
  if (figures.covered == 0) return std::nullopt;
  return figures;
}

}  // namespace ringtrace::internal
