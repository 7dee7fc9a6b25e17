#include "core/system/problems.h"

#include <poll.h>
#include <unistd.h>
#include <unwind.h>

#include <csignal>
#include <cstring>
#include <ctime>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace ringtrace::internal {
namespace {

// Writes with the signals that a failed write raises blocked, and takes them
// back unless the host had them pending already.
void WriteQuietly(int fd, absl::string_view bytes) {
  sigset_t raised;
  sigset_t before;
  sigset_t pending;
  sigemptyset(&raised);
  sigaddset(&raised, SIGPIPE);
  sigaddset(&raised, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &raised, &before);
  sigpending(&pending);
  if (write(fd, bytes.data(), bytes.size()) < 0) {
    for (const int signal : {SIGPIPE, SIGXFSZ}) {
      if (sigismember(&pending, signal) == 1) sigdelset(&raised, signal);
    }
    const timespec no_wait = {};
    sigtimedwait(&raised, nullptr, &no_wait);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace

void PrepareToThrow() {
  // In a libstdc++ that came by dlopen, a thread's first throw allocates its
  // thread-local state, and the loader exits if that fails.
  [[maybe_unused]] const volatile int count = std::uncaught_exceptions();
  // The packages' library has an unwinder of its own, which sets itself up at
  // its first use. Until then it aborts if it meets what a listener threw.
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; },
                    nullptr);
}

void Say(absl::string_view text) {
  // Within PIPE_BUF, so that the line is written whole and without waiting.
  constexpr size_t kMaxLine = 4000;
  constexpr int kTimeoutMs = 100;
  char line[kMaxLine + 8] = "ringtrace: ";
  size_t length = std::strlen(line);
  for (const char c : text) {
    if (length >= kMaxLine) break;
    if (absl::ascii_iscntrl(static_cast<unsigned char>(c))) {
      length +=
          static_cast<size_t>(absl::SNPrintF(line + length, 5, "\\x%02x", c));
    } else {
      line[length++] = c;
    }
  }
  line[length++] = '\n';
  pollfd err = {STDERR_FILENO, POLLOUT, 0};
  if (poll(&err, 1, kTimeoutMs) != 0)
    WriteQuietly(STDERR_FILENO, {line, length});
}

void Problems::Add(absl::string_view text, bool lasting) {
  {
    const std::lock_guard lock(mutex_);
    for (Problem& known : problems_) {
      if (known.text != text) continue;
      known.lasting |= lasting;
      known.current = true;
      return;
    }
    problems_.push_back({std::string(text), lasting, true});
  }
  Say(text);
}

void Problems::ForgetMentions() {
  const std::lock_guard lock(mutex_);
  for (Problem& problem : problems_) problem.current = false;
}

void Problems::ReportFailure(const std::exception& error) noexcept {
  try {
    Report(absl::StrCat("recording ended: ", error.what()));
  } catch (const std::exception&) {
    Say(kOutOfMemory);
    const std::lock_guard lock(mutex_);
    failed_ = true;
  }
}

std::string Problems::Message(bool with_reports) const {
  const std::lock_guard lock(mutex_);
  if (failed_) return kOutOfMemory;
  std::string message;
  for (const Problem& problem : problems_) {
    if (problem.current || (with_reports && problem.lasting)) {
      absl::StrAppend(&message, message.empty() ? "" : "; ", problem.text);
    }
  }
  return message;
}

}  // namespace ringtrace::internal
