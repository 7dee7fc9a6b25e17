// Turns readings of a device's clock into host time.

#ifndef RINGTRACE_CORE_STATS_PACKETS_DEVICE_CLOCK_H_
#define RINGTRACE_CORE_STATS_PACKETS_DEVICE_CLOCK_H_

#include <cmath>
#include <cstdint>
#include <optional>

#include "core/model/packet_event.h"
#include "core/model/timebase.h"

namespace ringtrace::internal {

// The offset is that of the latest pair, and the drift is measured from an
// earlier one. Before any pair, the two clocks are taken to be the same.
class DeviceClock {
 public:
  void Calibrate(int64_t device_ns, int64_t host_ns) {
    last_ = {device_ns, host_ns};
    const auto host = static_cast<double>(host_ns - anchor_.host_ns);
    const auto device =
        static_cast<double>(WrappingSubtract(device_ns, anchor_.device_ns));
    if (!calibrated_ || std::abs(host - device) > kNoiseNs + kMaxDrift * host) {
      // The device was reset or asleep: what came before says nothing.
      calibrated_ = true;
      anchor_ = next_anchor_ = last_;
      drift_ = 0;
      return;
    }
    if (host >= kShortestBaseNs) drift_ = (host - device) / device;
    if (host_ns - next_anchor_.host_ns >= kAnchorAgeNs) {
      anchor_ = next_anchor_;
      next_anchor_ = last_;
    }
  }

  // Empty if that is no possible time.
  std::optional<int64_t> ToHost(int64_t device_ns) const {
    const int64_t ahead = WrappingSubtract(device_ns, last_.device_ns);
    if (ahead < -kLastNs || ahead > kLastNs) return std::nullopt;
    const int64_t ns =
        WrappingAdd(last_.host_ns + ahead,
                    std::llround(static_cast<double>(ahead) * drift_));
    if (ns < 0 || ns > kLastNs) return std::nullopt;
    return ns;
  }

 private:
  static constexpr double kNoiseNs = 1e6;
  static constexpr double kMaxDrift = 0.02;
  // Over less, the delay in reading a device's clock would pass for drift.
  static constexpr double kShortestBaseNs = 1e8;
  // Drift follows temperature, so old pairs must stop counting.
  static constexpr int64_t kAnchorAgeNs = 10'000'000'000;

  struct Pair {
    int64_t device_ns = 0;
    int64_t host_ns = 0;
  };

  bool calibrated_ = false;
  Pair anchor_;
  Pair next_anchor_;
  Pair last_;
  double drift_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_PACKETS_DEVICE_CLOCK_H_
