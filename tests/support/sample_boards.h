// Made-up /sys and /proc trees, for a Board to read.

#ifndef RINGTRACE_TESTS_SUPPORT_SAMPLE_BOARDS_H_
#define RINGTRACE_TESTS_SUPPORT_SAMPLE_BOARDS_H_

#include <filesystem>
#include <string>
#include <vector>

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

// From core 0 on.
inline void PutCapacities(const TempDir& root,
                          const std::vector<int>& capacities) {
  int core = 0;
  for (const int capacity : capacities) {
    PutSysFile(CoreFile(root, core++, "cpu_capacity"),
               std::to_string(capacity));
  }
}

inline void PutZone(const TempDir& root, int number, const std::string& type,
                    int millidegrees) {
  const std::string folder =
      root.Path("sys/class/thermal/thermal_zone" + std::to_string(number));
  PutSysFile(folder + "/type", type);
  PutSysFile(folder + "/temp", std::to_string(millidegrees));
}

// Four Cortex-A7 and four A15, with capacities.
inline void PutOdroidXu4(const TempDir& root) {
  PutCluster(root, 0, 4, "1400000");
  PutCluster(root, 4, 4, "2000000");
  PutCapacities(root, {377, 377, 377, 377, 1024, 1024, 1024, 1024});
  PutZone(root, 0, "cpu0-thermal", 61500);
}

// Two Cortex-A53 and four A73, without capacities. As in the kernel, an
// `offline` core keeps its folder but is missing from cpuinfo.
inline void PutOdroidN2(const TempDir& root, int offline = -1) {
  PutCluster(root, 0, 2, "1896000");
  PutCluster(root, 2, 4, "1800000");
  std::string info;
  for (int core = 0; core < 6; ++core) {
    PutSysFile(CoreFile(root, core, "online"), core == offline ? "0" : "1");
    if (core == offline) continue;
    info += "processor\t: " + std::to_string(core) +
            "\nCPU part\t: " + (core < 2 ? "0xd03\n\n" : "0xd09\n\n");
  }
  PutSysFile(root.Path("proc/cpuinfo"), info);
}

// Four Cortex-A55, and two pairs of A76 that differ a little in top speed.
inline void PutRk3588(const TempDir& root) {
  PutCluster(root, 0, 4, "1800000");
  PutCluster(root, 4, 2, "2256000");
  PutCluster(root, 6, 2, "2304000");
  PutCapacities(root, {414, 414, 414, 414, 1002, 1002, 1024, 1024});
}

// The zones of several Jetsons in one: the CPU's, one that is powered off, and
// the power chip's.
inline void PutJetsonZones(const TempDir& root, int cpu_millidegrees) {
  PutZone(root, 0, "CPU-therm", cpu_millidegrees);
  PutZone(root, 1, "CV0-therm", -256000);
  PutZone(root, 2, "PMIC-Die", 100000);
}

inline void PutRaspberryPi(const TempDir& root, bool under_voltage) {
  PutCluster(root, 0, 4, "1500000");
  PutSysFile(root.Path("sys/class/hwmon/hwmon0/name"), "cpu_thermal");
  PutSysFile(root.Path("sys/class/hwmon/hwmon1/name"), "rpi_volt");
  PutSysFile(root.Path("sys/class/hwmon/hwmon1/in0_lcrit_alarm"),
             under_voltage ? "1" : "0");
}

}  // namespace ringtrace::test

#endif  // RINGTRACE_TESTS_SUPPORT_SAMPLE_BOARDS_H_
