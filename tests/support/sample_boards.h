// Made-up /sys and /proc trees, for a Board to read.

#ifndef RINGTRACE_TESTS_SUPPORT_SAMPLE_BOARDS_H_
#define RINGTRACE_TESTS_SUPPORT_SAMPLE_BOARDS_H_

#include <filesystem>
#include <string>

#include "tests/support/temp_dir.h"

namespace ringtrace::test {

inline void PutSysFile(const std::string& path, const std::string& text) {
  std::filesystem::create_directories(
      std::filesystem::path(path).parent_path());
  WriteFile(path, text + "\n");
}

inline std::string CoreFile(const TempDir& root, int core,
                            const std::string& name) {
  return root.Path("sys/devices/system/cpu/cpu" + std::to_string(core) + "/" +
                   name);
}

inline void PutCluster(const TempDir& root, int first, int count,
                       const char* khz) {
  for (int core = first; core < first + count; ++core) {
    PutSysFile(CoreFile(root, core, "cpufreq/related_cpus"),
               std::to_string(first));
    PutSysFile(CoreFile(root, core, "cpufreq/scaling_governor"), "ondemand");
    PutSysFile(CoreFile(root, core, "cpufreq/cpuinfo_max_freq"), khz);
    PutSysFile(CoreFile(root, core, "cpufreq/scaling_cur_freq"), khz);
  }
}

// Four Cortex-A7 and four A15, with capacities.
inline void PutOdroidXu4(const TempDir& root) {
  PutCluster(root, 0, 4, "1400000");
  PutCluster(root, 4, 4, "2000000");
  for (int core = 0; core < 8; ++core) {
    PutSysFile(CoreFile(root, core, "cpu_capacity"), core < 4 ? "377" : "1024");
  }
  PutSysFile(root.Path("sys/class/thermal/thermal_zone0/type"), "cpu0-thermal");
  PutSysFile(root.Path("sys/class/thermal/thermal_zone0/temp"), "61500");
}

}  // namespace ringtrace::test

#endif  // RINGTRACE_TESTS_SUPPORT_SAMPLE_BOARDS_H_
