// The peak RSS and the page faults of the whole process.

#ifndef RINGTRACE_CORE_SYSTEM_PROCESS_USAGE_H_
#define RINGTRACE_CORE_SYSTEM_PROCESS_USAGE_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "core/record/layout.h"
#include "core/system/guarded_fd.h"

namespace ringtrace::internal {

// The calling thread's status file in /proc. One thread at a time may use it.
class ThreadStatus {
 public:
  // The number after `key`, such as "VmHWM:". 0 if the file has no such line,
  // and nothing if it cannot be read.
  std::optional<uint64_t> Number(absl::string_view key);

 private:
  GuardedFd file_;
  int tid_ = 0;  // Whose file that is.
  std::string text_;
};

// The peak RSS that getrusage reports survives exec, so it may be that of the
// program that started this one. Returns it if so, and otherwise 0.
uint64_t InheritedRssKb();

// How far the CPU times of getrusage may lag: one tick of the scheduler.
uint32_t CpuStepUs();

// Those of the calling thread, minor and major.
uint64_t OwnPageFaults();

class ProcessUsage {
 public:
  explicit ProcessUsage(uint64_t inherited_rss_kb)
      : inherited_rss_kb_(inherited_rss_kb) {}

  Usage Read();
  // The page faults up to the last Read.
  uint64_t faults() const { return faults_; }

 private:
  uint64_t inherited_rss_kb_;
  ThreadStatus status_;
  uint64_t peak_kb_ = 0;
  uint64_t faults_ = 0;  // Minor and major.
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_SYSTEM_PROCESS_USAGE_H_
