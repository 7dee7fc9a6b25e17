// What threads did during the calls of one op, summed.

#ifndef RINGTRACE_CORE_STATS_USE_STATS_H_
#define RINGTRACE_CORE_STATS_USE_STATS_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "core/model/events.h"
#include "core/stats/histogram.h"

namespace ringtrace::internal {

// Sums over the same `covered` calls.
struct UseSums {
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
    const ThreadUse& use = span.use;
    if (use.sampled ||
        (use.page_faults | use.worker_faults | use.waits | use.preemptions) !=
            0 ||
        (use.preempted_ns | use.blocked_ns) != 0) {
      AddRare(span);
    } else if (use.watched) {
      ++plain_calls_;
      plain_ns_ = SaturatingAdd(plain_ns_, span.duration_ns());
    }
  }
  void Merge(const UseStats& other);

  // Of the calls that are best known. Nothing if no call is.
  std::optional<UseFigures> Figures() const;

 private:
  // By what covers the call: the kernel's records, samples, or both.
  struct Rare {
    UseSums watched;
    UseSums sampled;
    UseSums both;
    uint64_t unrecorded_faults = 0;
  };

  void AddRare(const SpanEvent& span);

  // Most calls are watched, and nothing happens in them. These are kept apart
  // so that the flusher touches little memory for each.
  uint64_t plain_calls_ = 0;
  int64_t plain_ns_ = 0;
  std::unique_ptr<Rare> rare_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_USE_STATS_H_
