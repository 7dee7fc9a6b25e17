// What the kernel has recorded of a thread lately. Spans that the
// thread reports when they are over get their figures from this.

#ifndef RINGTRACE_CORE_MODEL_RECENT_EVENTS_H_
#define RINGTRACE_CORE_MODEL_RECENT_EVENTS_H_

#include <cstddef>
#include <cstdint>
#include <deque>

#include "core/model/events.h"

namespace ringtrace::internal {

class RecentEvents {
 public:
  static constexpr size_t kMaxEvents = 32768;
  // So many are kept though they are older than the thread's last edge.
  static constexpr size_t kOldEvents = 4096;
  // A span that may lie further than this from where it is said to be gets
  // figures only if nothing happened anywhere near it.
  static constexpr int64_t kMaxSlackNs = 500'000;

  enum class Type : uint8_t { kFault, kWorkerFault, kPreempted, kBlocked };

  // Nothing is known of the time before `ns`.
  void Restart(int64_t ns);

  // In order.
  void Add(Type type, int64_t begin_ns, int64_t end_ns, int64_t last_edge_ns);

  // Of a span that was really up to `slack_ns` later. The thread timed it
  // itself, so a time off the core lies wholly inside it or outside.
  ThreadUse UseIn(int64_t begin_ns, int64_t end_ns, int64_t slack_ns) const;

 private:
  struct Event {
    int64_t begin_ns;
    int64_t end_ns;
    Type type;
  };

  std::deque<Event> events_;
  int64_t whole_since_ns_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_RECENT_EVENTS_H_
