// The machine's cores, clocks and temperatures, from sysfs. Any file may be
// absent.

#ifndef RINGTRACE_CORE_SYSTEM_BOARD_H_
#define RINGTRACE_CORE_SYSTEM_BOARD_H_

#include <cstdint>
#include <string>
#include <vector>

#include "core/record/layout.h"
#include "core/system/guarded_fd.h"

namespace ringtrace::internal {

struct Core {
  uint32_t number = 0;
  // "LITTLE", "medium" or "big". Empty if all cores are alike.
  std::string type;
  std::string governor;  // Empty if unknown.
  int64_t max_mhz = 0;   // 0 if unknown.
};

class Board {
 public:
  // Of frequencies, and of temperatures.
  static constexpr size_t kMaxSensors = 16;

  // `root` goes before /sys and /proc.
  explicit Board(const std::string& root = "");

  // By number, from 0.
  const std::vector<Core>& cores() const { return cores_; }

  // "cpu4 MHz" for each core, and "<zone> °C" for each thermal zone.
  std::vector<Reading> Read();

 private:
  struct Sensor {
    std::string path;
    std::vector<std::string> names;  // Cores of one cluster share a clock.
    GuardedFd file;
    int slow_reads = 0;
  };

  void FindCores(const std::string& root);
  void FindZones(const std::string& root);

  std::vector<Core> cores_;
  std::vector<Sensor> sensors_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_SYSTEM_BOARD_H_
