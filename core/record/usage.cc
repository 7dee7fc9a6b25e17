#include "core/record/usage.h"

#include <sched.h>
#include <sys/resource.h>

namespace ringtrace::internal {

ThreadUsage ReadThreadUsage() {
  rusage usage = {};
  getrusage(RUSAGE_THREAD, &usage);
  const auto ns = [](const timeval& time) {
    return static_cast<uint64_t>(int64_t{time.tv_sec} * 1'000'000'000 +
                                 int64_t{time.tv_usec} * 1000);
  };
  return {ns(usage.ru_utime) + ns(usage.ru_stime),
          static_cast<uint32_t>(usage.ru_minflt),
          static_cast<uint32_t>(usage.ru_majflt),
          static_cast<uint32_t>(usage.ru_nvcsw),
          static_cast<uint32_t>(usage.ru_nivcsw),
          static_cast<uint32_t>(std::max(sched_getcpu(), 0)),
          static_cast<uint32_t>(usage.ru_maxrss)};
}

void SampleWindow::BeginRun(uint32_t subgraph, uint32_t claimed) {
  // The last run ended before its window did, so its next starts over.
  if (phase_ == Phase::kBefore || phase_ == Phase::kInside) {
    places_[current_].start = 0;
  }
  origin_ = claimed;
  phase_ = Phase::kBefore;
  const uint32_t last_start = places_[current_].start;
  for (current_ = 0; current_ < places_.size(); ++current_) {
    if (places_[current_].subgraph == subgraph) return;
  }
  current_ = oldest_;
  oldest_ = (oldest_ + 1) % static_cast<uint32_t>(places_.size());
  // So many subgraphs are likely a session for each request, all of one model.
  Place& place = places_[current_];
  place = {subgraph, place.subgraph == kNoId ? 0 : last_start};
}

bool SampleWindow::BeginOp(uint32_t claimed, bool may_borrow) {
  const bool has_come = phase_ == Phase::kBefore && SlotsAhead(claimed) < 0;
  if (has_come) phase_ = may_borrow ? Phase::kInside : Phase::kMissed;
  if (phase_ == Phase::kInside) places_[current_].start = claimed - origin_;
  return has_come && may_borrow;
}

}  // namespace ringtrace::internal
