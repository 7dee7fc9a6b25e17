// The machine's cores, and which of them are the fast ones.

#ifndef RINGTRACE_CORE_SYSTEM_CORES_H_
#define RINGTRACE_CORE_SYSTEM_CORES_H_

#include <cstdint>
#include <string>
#include <vector>

namespace ringtrace::internal {

struct Core {
  uint32_t number = 0;
  // "LITTLE", "medium" or "big". Empty if all cores are alike.
  std::string type;
  std::string governor;  // Empty if unknown.
  int64_t max_mhz = 0;   // 0 if unknown.
};

// By number, which can have gaps. `root` goes before /sys and /proc.
std::vector<Core> OnlineCores(const std::string& root);

// The core's folder in sysfs. It ends in a slash.
std::string CoreFolder(const std::string& root, uint32_t number);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_SYSTEM_CORES_H_
