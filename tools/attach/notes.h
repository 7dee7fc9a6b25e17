// What could not be profiled, and why. The program's own stderr is left alone
// if `ringtrace record` is there to say it afterwards.

#ifndef RINGTRACE_TOOLS_ATTACH_NOTES_H_
#define RINGTRACE_TOOLS_ATTACH_NOTES_H_

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstdlib>

namespace ringtrace::attach {

// A folder that `record` makes for its program, or null.
inline const char* RecordFolder() {
  return secure_getenv("RINGTRACE_RECORD_FOLDER");
}

// One line, of both texts. This needs no C++ library.
inline void WriteNote(const char* text, const char* more = "") {
  const char* const folder = RecordFolder();
  char line[PATH_MAX];
  int file = STDERR_FILENO;
  if (folder != nullptr) {
    static_cast<void>(std::snprintf(line, sizeof(line), "%s/notes", folder));
    file = open(line, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0) return;
  }
  const int length =
      std::snprintf(line, sizeof(line), "%s%s%s",
                    folder != nullptr ? "" : "ringtrace: ", text, more);
  const size_t end =
      std::min(static_cast<size_t>(std::max(length, 0)), sizeof(line) - 1);
  line[end] = '\n';
  [[maybe_unused]] const ssize_t written = write(file, line, end + 1);
  if (folder != nullptr) close(file);
}

}  // namespace ringtrace::attach

#endif  // RINGTRACE_TOOLS_ATTACH_NOTES_H_
