#include "core/system/process_watch.h"

#include <fcntl.h>
#include <unistd.h>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/string_view.h"

namespace ringtrace::internal {
namespace {

// The number in field `index` of a one-line file, counted from after the
// command name if there is one. -1 if it cannot be read.
int64_t ReadProcField(const GuardedFd& file, int index) {
  char buffer[512];
  const ssize_t length = pread(file.Get(), buffer, sizeof(buffer), 0);
  if (length <= 0) return -1;
  absl::string_view text(buffer, static_cast<size_t>(length));
  text.remove_prefix(text.rfind(')') + 1);
  for (absl::string_view field : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    int64_t number = 0;
    if (index-- == 0) return absl::SimpleAtoi(field, &number) ? number : -1;
  }
  return -1;
}

}  // namespace

ProcessWatch::State ProcessWatch::Read(int own_threads) {
  constexpr int kResidentField = 1;
  constexpr int kThreadsField = 17;
  if (statm_.Get() < 0) statm_ = GuardedFd::Open("/proc/self/statm", O_RDONLY);
  const int64_t pages = ReadProcField(statm_, kResidentField);
  State state;
  if (pages > 0) {
    state.rss_kb = static_cast<uint64_t>(pages * (getpagesize() / 1024));
  } else if (pages == 0) {
    // The main thread has ended. It still counts as a thread.
    state.deserted = ReadProcField(GuardedFd::Open("/proc/self/stat", O_RDONLY),
                                   kThreadsField) == 1 + own_threads;
  }
  return state;
}

}  // namespace ringtrace::internal
