// A file descriptor that the host may close or replace behind our back, as a
// daemon does when it starts.

#ifndef RINGTRACE_CORE_SYSTEM_GUARDED_FD_H_
#define RINGTRACE_CORE_SYSTEM_GUARDED_FD_H_

#include <sys/types.h>

#include <string>

namespace ringtrace::internal {

// The descriptor is close-on-exec and far above the numbers that the host's own
// calls return. It is checked against the file's identity before each use.
class GuardedFd {
 public:
  GuardedFd() = default;
  GuardedFd(GuardedFd&& other) noexcept;
  GuardedFd& operator=(GuardedFd&& other) noexcept;
  ~GuardedFd();

  // As open(2), with mode 0666. On failure Get returns -1, and errno says why.
  static GuardedFd Open(const std::string& path, int flags);

  // The descriptor, or -1 if it is not open on our file.
  int Get() const;

  // Whether `path` leads to the file that was opened, even if that was closed.
  bool IsAt(const std::string& path) const;

 private:
  bool Holds(int fd) const;

  int fd_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_SYSTEM_GUARDED_FD_H_
