#include "tools/cli/advice.h"

#include <algorithm>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/model/builtin_counters.h"

namespace ringtrace::internal {
namespace {

// Boards commonly start to throttle between 70 and 85.
constexpr int64_t kHotCelsius = 70;
// Several times what a read costs that stays out of the kernel.
constexpr double kDearClockNs = 150;
constexpr double kCoarseClockNs = 1000;
// Within its budget, a sample then comes less than once in 2 ms.
constexpr double kDearUsageNs = 10000;

void AdviseOnCores(const std::vector<Core>& cores,
                   std::vector<std::string>& advice) {
  std::vector<std::string> big;
  for (const auto& [core, numbers] : GroupCores(cores)) {
    if (core.type == "big") big.push_back(numbers);
    if (core.governor.empty() || core.governor == "performance") continue;
    advice.push_back(absl::StrCat(
        "The governor of cores ", numbers, " is ", core.governor,
        ", so they may run below full speed. As root: cpupower -c ", numbers,
        " frequency-set -g performance"));
  }
  if (big.empty()) return;
  advice.push_back(absl::StrCat(
      "The cores differ in speed, and a thread may move between them. Keep the "
      "program on the big ones: taskset -c ",
      absl::StrJoin(big, ","), " PROGRAM"));
}

void AdviseOnHeat(const std::vector<Reading>& readings,
                  std::vector<std::string>& advice) {
  const Reading* hottest = nullptr;
  for (const Reading& reading : readings) {
    if (BuiltinCounterNamed(reading.name).id == BuiltinCounter::kTemperature &&
        (hottest == nullptr || reading.value > hottest->value)) {
      hottest = &reading;
    }
  }
  if (hottest != nullptr && hottest->value >= kHotCelsius) {
    advice.push_back(absl::StrCat(
        hottest->name, " is at ", hottest->value,
        ", where a board may lower its clock. Let it cool, or add a fan."));
  }
}

// A Raspberry Pi's firmware lowers the clock without the kernel's knowledge.
void AdviseOnFirmware(const Checkup& checkup,
                      std::vector<std::string>& advice) {
  constexpr uint32_t kUnderVoltageFlag = 0x1;
  // Each flag has a copy this many bits up, which stays set afterwards.
  constexpr int kEarlierShift = 16;
  constexpr struct {
    uint32_t flag;
    const char* state;
    const char* remedy;
  } kFlags[] = {
      {kUnderVoltageFlag, "under-voltage",
       "Use a stronger power supply or a shorter cable."},
      {0x2, "a capped clock", "Let the board cool, or add a fan."},
      {0x4, "throttling", "Check the power supply and the cooling."},
      {0x8, "its soft temperature limit", "Let the board cool, or add a fan."}};

  uint32_t flags = checkup.firmware_flags.value_or(0);
  for (const Reading& reading : checkup.readings) {
    if (BuiltinCounterNamed(reading.name).id == BuiltinCounter::kUnderVoltage &&
        reading.value != 0) {
      flags |= kUnderVoltageFlag;
    }
  }
  for (const auto& [flag, state, remedy] : kFlags) {
    if ((flags & flag) != 0) {
      advice.push_back(absl::StrCat(
          "The firmware reports ", state,
          " now, so the cores may run slower than requested. ", remedy));
    } else if ((flags >> kEarlierShift & flag) != 0) {
      advice.push_back(absl::StrCat("The firmware reported ", state,
                                    " earlier, and may again under load. ",
                                    remedy));
    }
  }
  if (checkup.is_raspberry_pi && !checkup.firmware_flags) {
    advice.emplace_back(
        "vcgencmd get_throttled did not answer, so the firmware may be "
        "throttling unseen. Install vcgencmd, and run as a user who may use "
        "it.");
  }
}

void AdviseOnCosts(const CoreCosts& costs, std::vector<std::string>& advice) {
  const std::string where =
      costs.type.empty() ? "" : absl::StrCat(" on ", costs.type, " cores");
  if (costs.clock_ns > kDearClockNs) {
    advice.push_back(
        absl::StrFormat("A clock read takes %.0f ns%s, which adds to each op's "
                        "time. RINGTRACE_STEP reads it once for each "
                        "op, and RINGTRACE_OP twice. To slow the program less, "
                        "set RINGTRACE_ONE_RUN_IN.",
                        costs.clock_ns, where));
  }
  if (costs.resolution_ns > kCoarseClockNs) {
    advice.push_back(absl::StrFormat(
        "The clock moves in steps of %.0f ns%s. For short ops, trust only the "
        "mean of many runs.",
        costs.resolution_ns, where));
  }
  if (costs.usage_ns > kDearUsageNs) {
    advice.push_back(absl::StrFormat(
        "A usage sample takes %.0f us%s. Avoid RINGTRACE_USAGE=edge.",
        costs.usage_ns / 1000, where));
  }
}

void AdviseOnKernelRecords(const Checkup& checkup,
                           std::vector<std::string>& advice) {
  if (checkup.why_not_kernel.empty()) return;
  std::string text =
      "Without the kernel's records, page faults are known for only some "
      "calls, "
      "and time off the core for none.";
  if (checkup.perf_event_paranoid > 2) {
    absl::StrAppend(&text, " kernel.perf_event_paranoid is ",
                    checkup.perf_event_paranoid,
                    ". As root: sysctl kernel.perf_event_paranoid=2");
  }
  if (checkup.has_seccomp_filter) {
    text +=
        " Have the seccomp filter allow perf_event_open (docker run --cap-add "
        "PERFMON; systemd's SystemCallFilter=perf_event_open), and then set "
        "RINGTRACE_USAGE=kernel.";
  } else if (checkup.perf_event_paranoid <= 2) {
    text +=
        " They need Linux 4.17 with CONFIG_PERF_EVENTS, and room under ulimit "
        "-l.";
  }
  advice.push_back(text);
}

}  // namespace

std::vector<CoreGroup> GroupCores(const std::vector<Core>& cores) {
  const auto traits = [](const Core& core) {
    return std::tie(core.type, core.governor, core.max_mhz);
  };
  std::vector<CoreGroup> groups;
  uint32_t next = 0;
  for (const Core& core : cores) {
    if (groups.empty() || core.number != next ||
        traits(core) != traits(groups.back().first)) {
      groups.push_back({core, absl::StrCat(core.number)});
    } else {
      groups.back().numbers =
          absl::StrCat(groups.back().first.number, "-", core.number);
    }
    next = core.number + 1;
  }
  return groups;
}

std::vector<std::string> Advise(const Checkup& checkup) {
  std::vector<std::string> advice;
  AdviseOnCores(checkup.cores, advice);
  AdviseOnHeat(checkup.readings, advice);
  AdviseOnFirmware(checkup, advice);
  if (checkup.load >
      std::max(1.0, static_cast<double>(checkup.cores.size()) / 2)) {
    advice.push_back(absl::StrFormat(
        "The load average is %.1f, so other programs will take time from "
        "yours. Stop them first.",
        checkup.load));
  }
  AdviseOnKernelRecords(checkup, advice);
  for (const CoreCosts& costs : checkup.costs) AdviseOnCosts(costs, advice);
  return advice;
}

}  // namespace ringtrace::internal
