// How long a host's thread waits for a flusher that is inside a listener, which
// may be waiting for that very thread.

#ifndef RINGTRACE_CORE_RECORD_LISTENER_TIMEOUT_H_
#define RINGTRACE_CORE_RECORD_LISTENER_TIMEOUT_H_

#include <atomic>
#include <cstdint>

#include "core/record/clock.h"

namespace ringtrace::internal {

// Incremented before and after each call of a listener. While it is odd and
// unchanged, the flusher is in one call, which may want the waiter's locks.
inline std::atomic<uint32_t> listener_epoch{0};

class ListenerTimeout {
 public:
  explicit ListenerTimeout(int64_t limit_ns) : limit_ns_(limit_ns) {}

  // Call it while waiting. True once one call of a listener has taken too long,
  // and from then on until that call returns.
  bool Expired() {
    const uint32_t epoch = listener_epoch.load(std::memory_order_relaxed);
    if (epoch % 2 == 0) return false;
    const int64_t now_ns = MonotonicNs();
    if (epoch != epoch_) since_ns_ = now_ns;
    epoch_ = epoch;
    return now_ns - since_ns_ > limit_ns_;
  }

 private:
  int64_t limit_ns_;
  uint32_t epoch_ = 0;
  int64_t since_ns_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_LISTENER_TIMEOUT_H_
