#include "core/model/recent_events.h"

#include <algorithm>

namespace ringtrace::internal {

void RecentEvents::Restart(int64_t ns) {
  events_.clear();
  whole_since_ns_ = ns;
}

void RecentEvents::Add(Type type, int64_t begin_ns, int64_t end_ns,
                       int64_t last_edge_ns) {
  while (
      events_.size() >= kOldEvents &&
      (events_.front().end_ns < last_edge_ns || events_.size() == kMaxEvents)) {
    whole_since_ns_ = std::max(whole_since_ns_, events_.front().end_ns + 1);
    events_.pop_front();
  }
  events_.push_back({begin_ns, end_ns, type});
}

ThreadUse RecentEvents::UseIn(int64_t begin_ns, int64_t end_ns,
                              int64_t slack_ns) const {
  // Runtimes cut their times to microseconds.
  constexpr int64_t kRoundingNs = 1000;
  if (begin_ns < whole_since_ns_) return {};
  ThreadUse use;
  const auto over = [begin_ns](const Event& event) {
    return event.end_ns < begin_ns;
  };
  for (auto event = std::partition_point(events_.begin(), events_.end(), over);
       event != events_.end() && event->begin_ns < end_ns + slack_ns; ++event) {
    if (slack_ns > kMaxSlackNs) return {};
    const int64_t ns = event->end_ns - event->begin_ns;
    const int64_t middle_ns = event->begin_ns + ns / 2;
    const int64_t shared_ns =
        std::min(end_ns, event->end_ns) - std::max(begin_ns, event->begin_ns);
    if (middle_ns < begin_ns || middle_ns >= end_ns) {
      if (shared_ns > slack_ns + kRoundingNs) return {};
    } else if (event->type == Type::kFault) {
      ++use.page_faults;
    } else if (event->type == Type::kWorkerFault) {
      ++use.worker_faults;
    } else if (event->type == Type::kPreempted) {
      ++use.preemptions;
      use.preempted_ns += ns;
    } else {
      ++use.waits;
      use.blocked_ns += ns;
    }
  }
  // If so, it did not run on this thread, or not at this time.
  use.watched = use.preempted_ns + use.blocked_ns <= end_ns - begin_ns;
  return use.watched ? use : ThreadUse();
}

}  // namespace ringtrace::internal
