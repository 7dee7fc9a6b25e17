#include "core/system/cores.h"

#include <algorithm>
#include <functional>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/system/sysfs.h"

namespace ringtrace::internal {
namespace {

constexpr char kCoresFolder[] = "/sys/devices/system/cpu";

// For each of `cores`: 1 for one of Arm's in-order designs, 2 for another, and
// 0 if unknown. Top frequencies will not do: an Odroid N2's LITTLE cores are
// clocked higher than its big ones.
std::vector<int64_t> RanksByPart(const std::string& root,
                                 const std::vector<Core>& cores) {
  // Cortex-A5, A7, A53, A35, A55, A510 and A520.
  constexpr absl::string_view kLittleParts[] = {
      "0xc05", "0xc07", "0xd03", "0xd04", "0xd05", "0xd46", "0xd80"};
  std::vector<int64_t> ranks(cores.size());
  auto core = cores.end();
  const std::string info = SysText(root + "/proc/cpuinfo");
  for (const absl::string_view line : absl::StrSplit(info, '\n')) {
    const absl::string_view value =
        absl::StripAsciiWhitespace(line.substr(line.find(':') + 1));
    uint32_t number = 0;
    if (absl::StartsWith(line, "processor") &&
        absl::SimpleAtoi(value, &number)) {
      core = absl::c_find_if(
          cores, [number](const Core& one) { return one.number == number; });
    } else if (absl::StartsWith(line, "CPU part") && core != cores.end()) {
      ranks[static_cast<size_t>(core - cores.begin())] =
          absl::c_linear_search(kLittleParts, value) ? 1 : 2;
    }
  }
  return ranks;
}

// Cores of one design can differ a little in their top speed, as the two pairs
// of Cortex-A76 in an RK3588 do.
bool NearlyAsFast(int64_t slower, int64_t faster) {
  return slower >= faster - faster / 8;
}

// `ranks` has one for each core: higher if faster, and 0 if unknown.
void NameCoreTypes(const std::vector<int64_t>& ranks,
                   std::vector<Core>& cores) {
  int64_t least = 0;
  int64_t most = 0;
  for (const int64_t rank : ranks) {
    if (rank > 0 && (least == 0 || rank < least)) least = rank;
    most = std::max(most, rank);
  }
  if (NearlyAsFast(least, most)) return;
  for (size_t i = 0; i < cores.size(); ++i) {
    cores[i].type = ranks[i] <= 0                   ? ""
                    : NearlyAsFast(ranks[i], most)  ? "big"
                    : NearlyAsFast(least, ranks[i]) ? "LITTLE"
                                                    : "medium";
  }
}

}  // namespace

std::vector<Core> OnlineCores(const std::string& root) {
  std::vector<Core> cores;
  std::vector<int64_t> ranks;
  for (const auto& [number, folder] :
       NumberedFolders(root + kCoresFolder, "cpu")) {
    // A core that cannot go offline has no such file.
    if (SysText(folder + "online") == "0") continue;
    ranks.push_back(SysNumber(folder + "cpu_capacity"));
    cores.push_back({number, "", SysText(folder + "cpufreq/scaling_governor"),
                     SysNumber(folder + "cpufreq/cpuinfo_max_freq") / 1000});
  }
  // Equal capacities say nothing. An old kernel gives none, and a newer one
  // gives 1024 for every core if the device tree lacks capacity-dmips-mhz.
  if (absl::c_adjacent_find(ranks, std::not_equal_to<>()) == ranks.end()) {
    ranks = RanksByPart(root, cores);
  }
  NameCoreTypes(ranks, cores);
  return cores;
}

std::string CoreFolder(const std::string& root, uint32_t number) {
  return absl::StrCat(root, kCoresFolder, "/cpu", number, "/");
}

}  // namespace ringtrace::internal
