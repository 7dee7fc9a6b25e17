// Reads the kernel's small files in /sys and /proc. Any of them may be absent.

#ifndef RINGTRACE_CORE_SYSTEM_SYSFS_H_
#define RINGTRACE_CORE_SYSTEM_SYSFS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ringtrace::internal {

// Without the white space around it. Empty if it cannot be read.
std::string SysText(const std::string& path);

// 0 if it cannot be read.
int64_t SysNumber(const std::string& path);

struct NumberedFolder {
  uint32_t number = 0;
  std::string path;  // Ends in a slash.
};

// Those in `parent` that are named `prefix` and a number, such as "cpu4", by
// number. The numbers can have gaps.
std::vector<NumberedFolder> NumberedFolders(const std::string& parent,
                                            absl::string_view prefix);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_SYSTEM_SYSFS_H_
