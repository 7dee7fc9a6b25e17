#include "core/system/guarded_fd.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace ringtrace::internal {
namespace {

int FirstHighNumber() {
  constexpr rlim_t kHighEnough = 1024;
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  return static_cast<int>(std::min(limit.rlim_cur, kHighEnough) / 4 * 3);
}

}  // namespace

GuardedFd::GuardedFd(GuardedFd&& other) noexcept { *this = std::move(other); }

GuardedFd& GuardedFd::operator=(GuardedFd&& other) noexcept {
  if (this == &other) return *this;
  // If the host closed ours, a reopened file may have got the same number.
  if (fd_ != other.fd_ && Holds(fd_)) close(fd_);
  fd_ = std::exchange(other.fd_, -1);
  device_ = other.device_;
  inode_ = other.inode_;
  return *this;
}

GuardedFd::~GuardedFd() {
  const int error = errno;
  if (Holds(fd_)) close(fd_);
  errno = error;
}

GuardedFd GuardedFd::Open(const std::string& path, int flags) {
  constexpr int kAttempts = 8;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    GuardedFd file;
    const int low = open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, 0666);
    struct stat status = {};
    if (low < 0 || stat(path.c_str(), &status) != 0) {
      const int error = errno;
      if (low >= 0) close(low);
      errno = error;
      return file;
    }
    // The identity comes from the path: by now the host may have closed `low`
    // and opened a file of its own there.
    file.device_ = status.st_dev;
    file.inode_ = status.st_ino;
    const int high = fcntl(low, F_DUPFD_CLOEXEC, FirstHighNumber());
    if (high >= 0 && !file.Holds(high)) {
      close(high);
      continue;
    }
    if (high >= 0 && file.Holds(low)) close(low);
    file.fd_ = high >= 0 ? high : low;
    if (file.Get() >= 0) return file;
  }
  errno = EBADF;
  return {};
}

int GuardedFd::Get() const { return Holds(fd_) ? fd_ : -1; }

bool GuardedFd::IsAt(const std::string& path) const {
  struct stat status = {};
  return stat(path.c_str(), &status) == 0 && status.st_dev == device_ &&
         status.st_ino == inode_;
}

bool GuardedFd::Holds(int fd) const {
  struct stat status = {};
  return fd >= 0 && fstat(fd, &status) == 0 && status.st_dev == device_ &&
         status.st_ino == inode_;
}

}  // namespace ringtrace::internal
