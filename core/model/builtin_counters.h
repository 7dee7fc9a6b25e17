// The counters that ringtrace samples by itself. Files know them by name, and
// this is the one place that reads a name; all else goes by id.

#ifndef RINGTRACE_CORE_MODEL_BUILTIN_COUNTERS_H_
#define RINGTRACE_CORE_MODEL_BUILTIN_COUNTERS_H_

#include <cstdint>

#include "absl/strings/string_view.h"

namespace ringtrace::internal {

struct BuiltinCounter {
  enum Id : uint8_t {
    kOther,
    kPeakRssKb,
    kMinorFaults,
    kRssKb,
    kCoreMhz,  // What the kernel asked for. Firmware may give less.
    kTemperature,
    // 1 if a Raspberry Pi's supply was too low, for which its firmware lowers
    // the clock, and otherwise 0. It rises up to 2 s after the voltage fell.
    kUnderVoltage
  };

  bool is_usage() const {
    return id == kPeakRssKb || id == kMinorFaults || id == kRssKb;
  }
  bool is_board() const {
    return id == kCoreMhz || id == kTemperature || id == kUnderVoltage;
  }

  Id id = kOther;
  uint32_t core = 0;  // For kCoreMhz.
};

inline constexpr absl::string_view kPeakRssName = "maxrss";
inline constexpr absl::string_view kMinorFaultsName = "minflt";
inline constexpr absl::string_view kRssName = "rss";

BuiltinCounter BuiltinCounterNamed(absl::string_view name);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_BUILTIN_COUNTERS_H_
