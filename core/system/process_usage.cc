#include "core/system/process_usage.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace ringtrace::internal {
namespace {

struct Counts {
  uint64_t maxrss_kb;
  uint64_t minor_faults;
  uint64_t faults;
};

Counts CountsOf(int who) {
  rusage usage = {};
  getrusage(who, &usage);
  // Unsigned first: a 32-bit count passes LONG_MAX long before it wraps.
  const uint64_t minor = static_cast<size_t>(usage.ru_minflt);
  return {static_cast<size_t>(usage.ru_maxrss), minor,
          minor + static_cast<size_t>(usage.ru_majflt)};
}

}  // namespace

std::optional<uint64_t> ThreadStatus::Number(absl::string_view key) {
  const auto tid = static_cast<int>(syscall(SYS_gettid));
  if (std::exchange(tid_, tid) != tid || file_.Get() < 0) {
    file_ = {};
    file_ = GuardedFd::Open("/proc/thread-self/status", O_RDONLY);
  }
  // It lists the user's groups, of which there may be thousands.
  ssize_t size = 0;
  while ((size = pread(file_.Get(), text_.data(), text_.size(), 0)) ==
         static_cast<ssize_t>(text_.size())) {
    text_.resize(std::max<size_t>(2 * text_.size(), 4096));
  }
  if (size <= 0) return std::nullopt;
  for (absl::string_view line : absl::StrSplit(
           absl::string_view(text_.data(), static_cast<size_t>(size)), '\n')) {
    uint64_t number = 0;
    if (absl::ConsumePrefix(&line, key) &&
        absl::SimpleAtoi(absl::StripSuffix(line, "kB"), &number)) {
      return number;
    }
  }
  return 0;
}

uint64_t InheritedRssKb() {
  const uint64_t reported_kb = CountsOf(RUSAGE_THREAD).maxrss_kb;
  const uint64_t own_kb = ThreadStatus().Number("VmHWM:").value_or(0);
  return own_kb != 0 && reported_kb > own_kb ? reported_kb : 0;
}

uint32_t CpuStepUs() {
  timespec step = {};
  clock_getres(CLOCK_MONOTONIC_COARSE, &step);
  return static_cast<uint32_t>(step.tv_nsec / 1000);
}

Usage ProcessUsage::Read() {
  const Counts counts = CountsOf(RUSAGE_SELF);
  if (counts.maxrss_kb > inherited_rss_kb_) {
    peak_kb_ = std::max(peak_kb_, counts.maxrss_kb);
  } else if (counts.faults != faults_) {
    // Memory grows by page faults, so without one the file has nothing new.
    peak_kb_ = std::max(peak_kb_, status_.Number("VmHWM:").value_or(0));
  }
  faults_ = counts.faults;
  return {peak_kb_, counts.minor_faults};
}

uint64_t OwnPageFaults() { return CountsOf(RUSAGE_THREAD).faults; }

}  // namespace ringtrace::internal
