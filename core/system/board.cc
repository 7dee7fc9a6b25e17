#include "core/system/board.h"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/system/sysfs.h"

namespace ringtrace::internal {

Board::Board(const std::string& root) : cores_(OnlineCores(root)) {
  // A kernel may lack the alarm's driver, and a container may hide the tree.
  is_raspberry_pi_ =
      FindVoltageAlarm(root) ||
      absl::StartsWith(
          SysText(root + "/sys/firmware/devicetree/base/compatible"),
          "raspberrypi,");
  FindClusters(root);
  FindZones(root);
}

// The alarm is a copy of one of the firmware's flags, which the kernel renews
// every two seconds, so reading it changes nothing. The file get_throttled has
// all the flags, but must not be read: it is deprecated, and the kernel answers
// with a WARN, which logs a stack trace and is fatal under panic_on_warn.
bool Board::FindVoltageAlarm(const std::string& root) {
  for (const NumberedFolder& monitor :
       NumberedFolders(root + "/sys/class/hwmon", "hwmon")) {
    if (SysText(monitor.path + "name") != "rpi_volt") continue;
    Sensor& sensor = sensors_.emplace_back();
    sensor.path = monitor.path + "in0_lcrit_alarm";
    sensor.names = {"under-voltage alarm"};
    return true;
  }
  return false;
}

void Board::FindClusters(const std::string& root) {
  // No file has a Raspberry Pi's true frequency, not even cpuinfo_cur_freq.
  const char* const unit = is_raspberry_pi_ ? " requested MHz" : " MHz";
  const size_t first_sensor = sensors_.size();
  std::vector<std::string> clusters;
  for (const Core& core : cores_) {
    const std::string folder = CoreFolder(root, core.number);
    const std::string cluster = SysText(folder + "cpufreq/related_cpus");
    const auto index =
        static_cast<size_t>(absl::c_find(clusters, cluster) - clusters.begin());
    if (cluster.empty() || index == kMaxClusters) continue;
    if (index == clusters.size()) {
      clusters.push_back(cluster);
      Sensor& sensor = sensors_.emplace_back();
      sensor.path = folder + "cpufreq/scaling_cur_freq";
      sensor.divisor = 1000;
    }
    sensors_[first_sensor + index].names.push_back(
        absl::StrCat("cpu", core.number, unit));
  }
}

void Board::FindZones(const std::string& root) {
  // A Jetson's power chip has no thermometer. Its driver reports 100 °C unless
  // an alarm at 120 °C has gone off.
  constexpr absl::string_view kZoneWithoutThermometer = "PMIC-Die";
  // Far below any chip's range. A zone that is powered off can report -256 °C.
  constexpr int64_t kLeastCelsius = -100;
  std::vector<std::string> types;
  for (const auto& [number, folder] :
       NumberedFolders(root + "/sys/class/thermal", "thermal_zone")) {
    if (types.size() == kMaxZones) break;
    std::string type = SysText(folder + "type");
    if (type.empty() || type == kZoneWithoutThermometer) continue;
    if (absl::c_linear_search(types, type)) absl::StrAppend(&type, " ", number);
    types.push_back(type);
    Sensor& sensor = sensors_.emplace_back();
    sensor.path = folder + "temp";
    sensor.names = {type + " °C"};
    sensor.divisor = 1000;
    sensor.least = kLeastCelsius;
  }
}

std::vector<Reading> Board::Read() {
  // A sensor behind a slow bus would hold up the sweeps.
  constexpr int64_t kSlowNs = 5'000'000;
  constexpr int kSlowReadsInARow = 3;
  std::vector<Reading> readings;
  for (Sensor& sensor : sensors_) {
    if (sensor.slow_reads == kSlowReadsInARow) continue;
    if (sensor.file.Get() < 0) {
      sensor.file = GuardedFd::Open(sensor.path, O_RDONLY);
    }
    char text[32];
    const auto begin = std::chrono::steady_clock::now();
    const ssize_t length = pread(sensor.file.Get(), text, sizeof(text), 0);
    const bool slow = std::chrono::steady_clock::now() - begin >
                      std::chrono::nanoseconds(kSlowNs);
    sensor.slow_reads = slow ? sensor.slow_reads + 1 : 0;
    int64_t raw = 0;
    if (length <= 0 ||
        !absl::SimpleAtoi({text, static_cast<size_t>(length)}, &raw)) {
      continue;
    }
    const int64_t value = raw / sensor.divisor;
    if (value < sensor.least) continue;
    for (const std::string& name : sensor.names) {
      readings.push_back({name, value});
    }
  }
  return readings;
}

}  // namespace ringtrace::internal
