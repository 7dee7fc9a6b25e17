// Usage samples: how many a thread can afford, and which ops get them.

#ifndef RINGTRACE_CORE_RECORD_USAGE_H_
#define RINGTRACE_CORE_RECORD_USAGE_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "core/record/layout.h"

namespace ringtrace::internal {

enum class UsageMode : uint8_t { kAuto, kEdge, kOff };

// Calls getrusage for this thread alone. A call that sums up the process, or
// reads the exact CPU clock, would let the scheduler take the core right there,
// and so move that wait out of the op that it belongs to.
ThreadUsage ReadThreadUsage();

// In kAuto, a thread earns credit at 0.5% of elapsed time, up to kBurst
// samples. A plain minimum interval would skip the edges right after a long op.
class UsageBudget {
 public:
  static constexpr uint64_t kBurst = 32;
  static constexpr uint64_t kTimePerCost = 200;

  explicit UsageBudget(UsageMode mode)
      : mode_(mode),
        due_at_(mode == UsageMode::kOff ? std::numeric_limits<uint64_t>::max()
                                        : 0) {}

  bool limited() const { return interval_ != 0; }
  // The tick from which there is credit for a sample.
  uint64_t due_at() const { return due_at_; }
  // The tick from which nearly all further credit would go to waste.
  uint64_t full_at() const { return due_at_ + (kBurst - 2) * interval_; }

  // Pays for a sample that took from tick `begin` to tick `end`.
  void Spend(uint64_t begin, uint64_t end) {
    if (mode_ != UsageMode::kAuto || end < begin) return;
    // One sample that was preempted must not stop the sampling for long.
    const uint64_t price = (end - begin) * kTimePerCost;
    if (interval_ == 0 || price < interval_ / 4) {
      interval_ = price;
    } else {
      interval_ = (7 * interval_ + std::min(price, 4 * interval_)) / 8;
    }
    const uint64_t saved = std::min(end, (kBurst - 1) * interval_);
    due_at_ = std::max(due_at_, end - saved) + interval_;
  }

  // Whether there would be credit with a loan of a few samples.
  bool MayBorrow(uint64_t now) const {
    return mode_ != UsageMode::kOff && now + kBurst / 4 * interval_ >= due_at_;
  }

 private:
  UsageMode mode_;
  uint64_t due_at_;
  uint64_t interval_ = 0;
};

// Left to itself, the credit would go to the same ops in every run: the first,
// and those after a long one. So each run saves it for a window of ops, which
// begins where that of its subgraph's last run ended.
//
// A position is the number of ring slots that the run has claimed so far, less
// those of samples. The ring counts them anyway, so no op pays for the count.
class SampleWindow {
 public:
  enum class Phase : uint8_t {
    kBefore,
    kInside,
    kMissed,  // There was no loan when it came, so the next run tries again.
    kAfter,
  };

  Phase phase() const { return phase_; }
  bool saving() const {
    return phase_ == Phase::kBefore || phase_ == Phase::kMissed;
  }

  // `claimed` is the ring's count of claimed slots, here and below.
  void BeginRun(uint32_t subgraph, uint32_t claimed);
  void LeaveOut(uint32_t slots) { origin_ += slots; }

  // In kBefore: how many slots may be claimed before the window.
  int32_t SlotsAhead(uint32_t claimed) const {
    return static_cast<int32_t>(places_[current_].start - (claimed - origin_));
  }

  // For each op that begins in the library, once it has claimed its slots.
  // Returns whether the window begins with it. That op may borrow, or a run
  // that always follows another's would never find credit.
  bool BeginOp(uint32_t claimed, bool may_borrow);
  // The next run's window begins after the last op that got a sample.
  void RunOutOfCredit() {
    if (phase_ == Phase::kInside) phase_ = Phase::kAfter;
  }

 private:
  struct Place {
    uint32_t subgraph = kNoId;
    uint32_t start = 0;
  };

  std::array<Place, 16> places_ = {};
  uint32_t current_ = 0;
  uint32_t oldest_ = 0;
  uint32_t origin_ = 0;
  Phase phase_ = Phase::kAfter;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_USAGE_H_
