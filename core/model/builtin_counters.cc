#include "core/model/builtin_counters.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"

namespace ringtrace::internal {

BuiltinCounter BuiltinCounterNamed(absl::string_view name) {
  if (name == kPeakRssName) return {BuiltinCounter::kPeakRssKb};
  if (name == kMinorFaultsName) return {BuiltinCounter::kMinorFaults};
  if (name == kRssName) return {BuiltinCounter::kRssKb};
  // As core/system/board.cc names its readings.
  if (absl::EndsWith(name, " °C")) return {BuiltinCounter::kTemperature};
  if (name == "under-voltage alarm") return {BuiltinCounter::kUnderVoltage};
  uint32_t core = 0;
  if (absl::ConsumePrefix(&name, "cpu") && absl::ConsumeSuffix(&name, " MHz") &&
      absl::SimpleAtoi(absl::StripSuffix(name, " requested"), &core)) {
    return {BuiltinCounter::kCoreMhz, core};
  }
  return {};
}

}  // namespace ringtrace::internal
