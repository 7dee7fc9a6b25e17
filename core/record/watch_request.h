// A thread asks the flusher to have the kernel record what it does, so that its
// first span is covered too. The flusher would find it at its next sweep
// anyway.

#ifndef RINGTRACE_CORE_RECORD_WATCH_REQUEST_H_
#define RINGTRACE_CORE_RECORD_WATCH_REQUEST_H_

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>

#include "core/record/recording.h"

namespace ringtrace::internal {

class WatchRequest {
 public:
  // Asks for the calling thread, unless all of the recording's seats are taken.
  explicit WatchRequest(Recording& recording) : recording_(recording) {
    for (std::atomic<int>& seat : recording.watch_seats) {
      // Relaxed throughout: no data goes with a seat but its own value.
      int free = Recording::kFreeSeat;
      if (seat.load(std::memory_order_relaxed) == free &&
          seat.compare_exchange_strong(free, tid_, std::memory_order_relaxed)) {
        seat_ = &seat;
        recording.mailbox.Wake();
        return;
      }
    }
  }

  // The wait has a limit, since the flusher may be busy, or need a lock that
  // the caller holds.
  void Await(int64_t limit_ns) const {
    constexpr int64_t kNapNs = 50'000;
    if (seat_ == nullptr) return;
    const int64_t begin_ns = MonotonicNs();
    while (seat_->load(std::memory_order_relaxed) == tid_ &&
           !recording_.stopped && MonotonicNs() - begin_ns < limit_ns) {
      Nap(kNapNs);
    }
  }

 private:
  const Recording& recording_;
  const int tid_ = static_cast<int>(syscall(SYS_gettid));
  const std::atomic<int>* seat_ = nullptr;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_WATCH_REQUEST_H_
