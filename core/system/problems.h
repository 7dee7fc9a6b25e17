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

// Call it on a thread before anything is thrown there.
void PrepareToThrow();

// Thread-safe.
class Problems {
 public:
  // Each says `text`, unless it was said before. Report is for an output that
  // is lost for good. Mention is for what may pass, or spoils no later call.
  void Report(absl::string_view text) { Add(text, true); }
  void Mention(absl::string_view text) { Add(text, false); }
  void ForgetMentions();

  // Reports that an exception ended the recording. It needs no memory.
  void ReportFailure(const std::exception& error) noexcept;

  // The mentions and, if `with_reports`, the reports, joined by "; ".
  std::string Message(bool with_reports = true) const;

 private:
  struct Problem {
    std::string text;
    bool lasting;
    bool current;
  };

  void Add(absl::string_view text, bool lasting);

  mutable std::mutex mutex_;
  std::vector<Problem> problems_;
  bool failed_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_SYSTEM_PROBLEMS_H_
