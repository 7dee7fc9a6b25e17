#include "core/system/sysfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "core/system/guarded_fd.h"

namespace ringtrace::internal {
namespace {

// Not by opendir: if the host closed that descriptor and opened a file of its
// own meanwhile, closedir would close the host's file.
std::vector<std::string> NamesInFolder(const std::string& path) {
  const GuardedFd folder = GuardedFd::Open(path, O_RDONLY | O_DIRECTORY);
  std::vector<std::string> names;
  alignas(dirent64) char buffer[4096];
  for (long got = 0; (got = syscall(SYS_getdents64, folder.Get(), buffer,
                                    sizeof(buffer))) > 0;) {
    uint16_t length = 0;
    for (const char* entry = buffer; entry < buffer + got; entry += length) {
      std::memcpy(&length, entry + offsetof(dirent64, d_reclen),
                  sizeof(length));
      names.emplace_back(entry + offsetof(dirent64, d_name));
    }
  }
  return names;
}

}  // namespace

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

std::vector<NumberedFolder> NumberedFolders(const std::string& parent,
                                            absl::string_view prefix) {
  std::vector<NumberedFolder> folders;
  for (const std::string& name : NamesInFolder(parent)) {
    absl::string_view digits = name;
    uint32_t number = 0;
    if (absl::ConsumePrefix(&digits, prefix) &&
        absl::SimpleAtoi(digits, &number)) {
      folders.push_back({number, absl::StrCat(parent, "/", name, "/")});
    }
  }
  std::sort(folders.begin(), folders.end(),
            [](const NumberedFolder& a, const NumberedFolder& b) {
              return a.number < b.number;
            });
  return folders;
}

}  // namespace ringtrace::internal
