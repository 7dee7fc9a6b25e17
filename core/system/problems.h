// What went wrong with options and outputs: said on stderr at once, and kept
// for the Result.

#ifndef RINGTRACE_CORE_SYSTEM_PROBLEMS_H_
#define RINGTRACE_CORE_SYSTEM_PROBLEMS_H_

#include <exception>
#include <mutex>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ringtrace::internal {

// Writes "ringtrace: <text>" to stderr as one line, with control characters
// escaped. A closed or full stderr neither signals nor holds up the caller.
void Say(absl::string_view text);

// What is said when there is no memory to say more.
inline constexpr char kOutOfMemory[] = "recording ended: out of memory";

// Thread-safe.
class Problems {
 public:
  // Says `text`, unless it was reported before.
  void Report(absl::string_view text);

  // Reports that an exception ended the recording. It needs no memory.
  void ReportFailure(const std::exception& error) noexcept;

  // All reports, joined by "; ". Empty if there were none.
  std::string Message() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::string> reports_;
  bool failed_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_SYSTEM_PROBLEMS_H_
