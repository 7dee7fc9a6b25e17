// Turns ticks into nanoseconds of CLOCK_MONOTONIC.

#ifndef RINGTRACE_CORE_MODEL_TIMEBASE_H_
#define RINGTRACE_CORE_MODEL_TIMEBASE_H_

#include <cmath>
#include <cstdint>

#include "core/record/layout.h"

namespace ringtrace::internal {

// Times stay below this, the year 2116 as Unix time, so that a difference or a
// sum of two cannot overflow.
inline constexpr int64_t kLastNs = (int64_t{1} << 62) - 1;

// Cores and calibrations may disagree by this much without the clock being bad.
inline constexpr int64_t kClockNoiseNs = 2000;

// Sweeps read both clocks, and their records lie between two such readings. The
// map is a chain of straight lines through them, so it needs no frequency and
// no wait at the start, and follows the OS clock for any length of time.
class Timebase {
 public:
  void Start(const ClockPair& start, bool ticks_are_ns);

  // Extends the map to `now`. Returns false if the clock has jumped since the
  // last call, in which case the map begins anew.
  bool Advance(ClockPair now);

  int64_t ToNs(uint64_t ticks) const {
    if (ticks_are_ns_) return static_cast<int64_t>(ticks);
    // Bounded, since a clock that has jumped may give any ticks at all.
    constexpr double kFarNs = 1e18;
    const auto ahead = static_cast<int64_t>(ticks - origin_.ticks);
    const double ns = static_cast<double>(ahead) * ns_per_tick_ + 0.5;
    if (std::abs(ns) < kFarNs) return origin_.ns + static_cast<int64_t>(ns);
    return origin_.ns + (ns < 0 ? -1 : 1) * static_cast<int64_t>(kFarNs);
  }

 private:
  bool ticks_are_ns_ = true;
  // The current line.
  ClockPair origin_;
  double ns_per_tick_ = 0;
  // The last reading, and the one that the next slope is measured from.
  ClockPair last_;
  ClockPair anchor_;
  // The slope was measured over long enough to tell a jump by.
  bool settled_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_TIMEBASE_H_
