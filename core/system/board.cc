#include "core/system/board.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace ringtrace::internal {
namespace {

// Empty if it cannot be read.
std::string SysText(const std::string& path) {
  constexpr size_t kLongest = 64 * 1024;
  const GuardedFd file = GuardedFd::Open(path, O_RDONLY);
  std::string text;
  char buffer[4096];
  for (ssize_t got = 0; text.size() < kLongest &&
                        (got = read(file.Get(), buffer, sizeof(buffer))) > 0;) {
    text.append(buffer, static_cast<size_t>(got));
  }
  return std::string(absl::StripAsciiWhitespace(text));
}

int64_t SysNumber(const std::string& path) {
  int64_t number = 0;
  return absl::SimpleAtoi(SysText(path), &number) ? number : 0;
}

// 1 for each of Arm's in-order cores and 2 for others, where the kernel is too
// old to give capacities. Top frequencies will not do: an Odroid N2's LITTLE
// cores are clocked higher than its big ones.
std::vector<int64_t> RanksByPart(const std::string& root, size_t count) {
  // Cortex-A5, A7, A53, A35, A55, A510 and A520.
  constexpr absl::string_view kLittleParts[] = {
      "0xc05", "0xc07", "0xd03", "0xd04", "0xd05", "0xd46", "0xd80"};
  std::vector<int64_t> ranks(count);
  size_t core = count;
  const std::string info = SysText(root + "/proc/cpuinfo");
  for (const absl::string_view line : absl::StrSplit(info, '\n')) {
    const absl::string_view value =
        absl::StripAsciiWhitespace(line.substr(line.find(':') + 1));
    if (absl::StartsWith(line, "processor")) {
      if (!absl::SimpleAtoi(value, &core)) core = count;
    } else if (absl::StartsWith(line, "CPU part") && core < count) {
      ranks[core] = absl::c_linear_search(kLittleParts, value) ? 1 : 2;
    }
  }
  return ranks;
}

void NameCoreTypes(const std::vector<int64_t>& ranks,
                   std::vector<Core>& cores) {
  int64_t least = 0;
  int64_t most = 0;
  for (const int64_t rank : ranks) {
    if (rank > 0 && (least == 0 || rank < least)) least = rank;
    most = std::max(most, rank);
  }
  // Cores of one design can differ a little in their top speed.
  if (least >= most - most / 8) return;
  for (Core& core : cores) {
    const int64_t rank = ranks[core.number];
    core.type = rank <= 0       ? ""
                : rank == least ? "LITTLE"
                : rank == most  ? "big"
                                : "medium";
  }
}

}  // namespace

Board::Board(const std::string& root) {
  FindCores(root);
  FindZones(root);
}

void Board::FindCores(const std::string& root) {
  std::vector<int64_t> ranks;
  std::vector<std::string> clusters;
  for (uint32_t number = 0;; ++number) {
    const std::string folder =
        absl::StrCat(root, "/sys/devices/system/cpu/cpu", number, "/");
    if (access(folder.c_str(), F_OK) != 0) break;
    ranks.push_back(SysNumber(folder + "cpu_capacity"));
    cores_.push_back({number, "", SysText(folder + "cpufreq/scaling_governor"),
                      SysNumber(folder + "cpufreq/cpuinfo_max_freq") / 1000});

    const std::string cluster = SysText(folder + "cpufreq/related_cpus");
    const auto index =
        static_cast<size_t>(absl::c_find(clusters, cluster) - clusters.begin());
    if (cluster.empty() || index == kMaxSensors) continue;
    if (index == clusters.size()) {
      clusters.push_back(cluster);
      sensors_.emplace_back().path = folder + "cpufreq/scaling_cur_freq";
    }
    sensors_[index].names.push_back(absl::StrCat("cpu", number, " MHz"));
  }
  if (!ranks.empty() && ranks[0] == 0) ranks = RanksByPart(root, ranks.size());
  NameCoreTypes(ranks, cores_);
}

void Board::FindZones(const std::string& root) {
  std::vector<std::string> types;
  for (size_t zone = 0; zone < kMaxSensors; ++zone) {
    const std::string folder =
        absl::StrCat(root, "/sys/class/thermal/thermal_zone", zone, "/");
    std::string type = SysText(folder + "type");
    if (type.empty()) continue;
    if (absl::c_linear_search(types, type)) absl::StrAppend(&type, " ", zone);
    types.push_back(type);
    Sensor& sensor = sensors_.emplace_back();
    sensor.path = folder + "temp";
    sensor.names = {type + " °C"};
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
    int64_t thousandths = 0;
    if (length <= 0 ||
        !absl::SimpleAtoi({text, static_cast<size_t>(length)}, &thousandths)) {
      continue;
    }
    for (const std::string& name : sensor.names) {
      readings.push_back({name, thousandths / 1000});
    }
  }
  return readings;
}

}  // namespace ringtrace::internal
