// What threads did during the calls of one op, summed.

#ifndef RINGTRACE_CORE_STATS_USE_STATS_H_
#define RINGTRACE_CORE_STATS_USE_STATS_H_

#include <cstdint>
#include <optional>

#include "core/model/events.h"
#include "core/stats/histogram.h"

namespace ringtrace::internal {

// Sums over the same `covered` calls.
struct UseSums {
  void Add(const SpanEvent& span) {
    const ThreadUse& use = span.use;
    ++covered;
    duration_ns = SaturatingAdd(duration_ns, span.duration_ns());
    // Most spans have nothing more.
    if ((use.page_faults | use.worker_faults | use.waits | use.preemptions) ==
            0 &&
        (use.preempted_ns | use.blocked_ns) == 0) {
      return;
    }
    *this += {0,
              0,
              use.preempted_ns,
              use.blocked_ns,
              uint64_t{use.page_faults} + use.worker_faults,
              use.worker_faults,
              use.waits,
              use.preemptions};
  }
  UseSums& operator+=(const UseSums& other);
  int64_t on_core_ns() const { return duration_ns - preempted_ns - blocked_ns; }

  uint64_t covered = 0;
  int64_t duration_ns = 0;
  int64_t preempted_ns = 0;
  int64_t blocked_ns = 0;
  uint64_t page_faults = 0;
  uint64_t worker_faults = 0;  // Among them.
  uint64_t waits = 0;
  uint64_t preemptions = 0;
};

// What a report shows. Unless `watched`, times and workers' faults are unknown.
struct UseFigures : UseSums {
  bool watched = false;
};

class UseStats {
 public:
  void Add(const SpanEvent& span) {
    if (!span.use.sampled) {
      if (span.use.watched) watched_.Add(span);
      return;
    }
    (span.use.watched ? both_ : sampled_).Add(span);
    unrecorded_faults_ += span.use.unrecorded_faults;
  }
  void Merge(const UseStats& other);

  // Of the calls that are best known. Nothing if no call is.
  std::optional<UseFigures> Figures() const;

 private:
  // By what covers the call: the kernel's records, samples, or both.
  UseSums watched_;
  UseSums sampled_;
  UseSums both_;
  uint64_t unrecorded_faults_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_USE_STATS_H_
