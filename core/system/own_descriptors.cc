#include "core/system/own_descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "absl/strings/numbers.h"

namespace ringtrace::internal {
namespace {

int OpenBare(const char* path) {
  return static_cast<int>(
      syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC));
}

}  // namespace

bool WithOwnDescriptors(absl::FunctionRef<void()> work) {
  const auto main = [](void* given) -> void* {
    // close_range and CLOSE_RANGE_UNSHARE, which older headers lack.
    constexpr int kCloseRange = 436;
    constexpr unsigned kUnshare = 2;
    syscall(kCloseRange, 0U, ~0U, kUnshare);
    (*static_cast<absl::FunctionRef<void()>*>(given))();
    return nullptr;
  };
  pthread_t thread = {};
  return pthread_create(&thread, nullptr, main, &work) == 0 &&
         pthread_join(thread, nullptr) == 0;
}

size_t ListThreads(absl::Span<uint32_t> tids) {
  const auto own = static_cast<uint32_t>(syscall(SYS_gettid));
  const int folder = OpenBare("/proc/self/task");
  if (folder < 0) return 0;
  size_t count = 0;
  alignas(dirent64) char entries[4096] = {};
  for (int64_t size = 0; (size = syscall(SYS_getdents64, folder, entries,
                                         sizeof(entries))) > 0;) {
    for (int64_t at = 0; at < size && count < tids.size();) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries + at);
      uint32_t tid = 0;
      if (absl::SimpleAtoi(entry->d_name, &tid) && tid != own) {
        tids[count++] = tid;
      }
      at += entry->d_reclen;
    }
  }
  syscall(SYS_close, folder);
  return count;
}

ThreadName ReadThreadName(uint32_t tid) {
  ThreadName name = {};
  char path[64];
  static_cast<void>(
      std::snprintf(path, sizeof(path), "/proc/self/task/%u/comm", tid));
  const int file = OpenBare(path);
  if (file < 0) return name;
  syscall(SYS_read, file, name.data(), name.size());
  syscall(SYS_close, file);
  std::replace(name.begin(), name.end(), '\n', '\0');
  return name;
}

}  // namespace ringtrace::internal
