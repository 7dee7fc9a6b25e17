// What `ringtrace doctor` concludes from what it found.

#ifndef RINGTRACE_TOOLS_CLI_ADVICE_H_
#define RINGTRACE_TOOLS_CLI_ADVICE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/system/board.h"

namespace ringtrace::internal {

struct CoreCosts {
  std::string type;  // Empty if all cores are alike.
  double resolution_ns = 0;
  double clock_ns = 0;
  double op_ns = 0;
  double step_ns = 0;
  double usage_ns = 0;
};

struct Checkup {
  std::vector<Core> cores;
  std::vector<Reading> readings;
  std::vector<CoreCosts> costs;
  double load = 0;             // Runnable threads, over the last minute.
  std::string why_not_kernel;  // Empty if the kernel's records are to be had.
  bool has_seccomp_filter = false;
  int64_t perf_event_paranoid = 0;
  bool is_raspberry_pi = false;
  // What `vcgencmd get_throttled` gave, if it answered.
  std::optional<uint32_t> firmware_flags;
};

// Neighbours that are alike.
struct CoreGroup {
  Core first;
  std::string numbers;  // "4-7", as taskset takes them.
};
std::vector<CoreGroup> GroupCores(const std::vector<Core>& cores);

// For each thing that would spoil a measurement: what, and what to do.
std::vector<std::string> Advise(const Checkup& checkup);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_ADVICE_H_
