// The machine's cores and sensors, from sysfs. Any file may be absent.

#ifndef RINGTRACE_CORE_SYSTEM_BOARD_H_
#define RINGTRACE_CORE_SYSTEM_BOARD_H_

#include <cstdint>
#include <string>
#include <vector>

#include "core/record/layout.h"
#include "core/system/cores.h"
#include "core/system/guarded_fd.h"

namespace ringtrace::internal {

class Board {
 public:
  // Each sensor holds a descriptor of the host's, and takes time to read. Those
  // with the lowest numbers are kept.
  static constexpr size_t kMaxClusters = 16;
  static constexpr size_t kMaxZones = 64;

  // `root` goes before /sys and /proc.
  explicit Board(const std::string& root = "");

  // Those that were online at the start, by number.
  const std::vector<Core>& cores() const { return cores_; }

  // If so, the firmware may run the cores slower than the kernel asks.
  bool is_raspberry_pi() const { return is_raspberry_pi_; }

  // "cpu4 MHz" for each core, and "<zone> °C" for each thermal zone. A
  // Raspberry Pi has "cpu0 requested MHz" instead, and "under-voltage alarm".
  std::vector<Reading> Read();

 private:
  struct Sensor {
    std::string path;
    std::vector<std::string> names;  // Cores of one cluster share a clock.
    int64_t divisor = 1;             // From the file's unit to the reading's.
    int64_t least = 0;  // In the reading's unit. Less stands for "no value".
    GuardedFd file;
    int slow_reads = 0;
  };

  // False if there is none.
  bool FindVoltageAlarm(const std::string& root);
  void FindClusters(const std::string& root);
  void FindZones(const std::string& root);

  std::vector<Core> cores_;
  std::vector<Sensor> sensors_;
  bool is_raspberry_pi_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_SYSTEM_BOARD_H_
