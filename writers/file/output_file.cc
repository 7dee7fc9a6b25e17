#include "writers/file/output_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace ringtrace::internal {
namespace {

static_assert(sizeof(off_t) == 8, "build with _FILE_OFFSET_BITS=64");

constexpr int kOutputFlags = O_WRONLY | O_NONBLOCK;

absl::Status ErrnoCause() {
  return absl::UnknownError(std::generic_category().message(errno));
}

absl::Status HeldByAnother() {
  return absl::AlreadyExistsError(
      "another process is writing it (put %p in the output path to give each "
      "process its own files)");
}

// Fails only if another process holds a lock: some file systems have none.
bool LockOutput(int fd) {
  struct flock lock = {};
  lock.l_type = F_WRLCK;
  lock.l_whence = SEEK_SET;
  return fcntl(fd, F_SETLK, &lock) == 0 || (errno != EACCES && errno != EAGAIN);
}

bool IsSameFile(int fd, int other_fd) {
  struct stat a = {};
  struct stat b = {};
  return fstat(fd, &a) == 0 && fstat(other_fd, &b) == 0 &&
         a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

// On failure errno says why.
bool WriteAllAt(const GuardedFd& file, absl::string_view bytes, uint64_t at) {
  while (!bytes.empty()) {
    const ssize_t written =
        pwrite(file.Get(), bytes.data(), bytes.size(), static_cast<off_t>(at));
    if (written < 0 && errno == EINTR) continue;
    if (written == 0) errno = ENOSPC;
    if (written <= 0) return false;
    bytes.remove_prefix(static_cast<size_t>(written));
    at += static_cast<uint64_t>(written);
  }
  return true;
}

bool CutTo(const GuardedFd& file, uint64_t size) {
  return ftruncate(file.Get(), static_cast<off_t>(size)) == 0;
}

}  // namespace

std::string WriteFailure(absl::string_view path, const absl::Status& status) {
  return absl::StrCat("cannot write ", path, ": ", status.message());
}

absl::Status OutputFile::Open() {
  constexpr int kAttempts = 4;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    struct stat status = {};
    const bool is_new = lstat(path_.c_str(), &status) != 0;
    fd_ = GuardedFd::Open(path_, kOutputFlags | O_CREAT);
    const int error = errno;
    const int fd = fd_.Get();
    if (fd < 0) {
      const bool unread = error == ENXIO && stat(path_.c_str(), &status) == 0 &&
                          S_ISFIFO(status.st_mode);
      errno = error;
      return unread ? absl::UnknownError("nothing is reading this pipe")
                    : ErrnoCause();
    }
    if (fstat(fd, &status) != 0) return ErrnoCause();
    for (const int host_fd : {STDERR_FILENO, STDOUT_FILENO}) {
      if (S_ISREG(status.st_mode) && host_fd != fd && IsSameFile(fd, host_fd)) {
        host_fd_ = host_fd;
      }
    }
    stream_ = !S_ISREG(status.st_mode) || host_fd_ >= 0;
    if (stream_) return absl::OkStatus();
    if (!LockOutput(fd)) break;
    created_ = is_new;
    // The holder may have renamed a new report over the file that we opened.
    if (fd_.IsAt(path_)) return absl::OkStatus();
  }
  created_ = false;
  return HeldByAnother();
}

absl::Status OutputFile::Keep() {
  kept_ = true;
  struct stat status = {};
  if (fstat(fd_.Get(), &status) != 0) return ErrnoCause();
  size_ = static_cast<uint64_t>(status.st_size);
  return Reclaim();
}

absl::Status OutputFile::Clear() {
  // Cutting even an empty file makes ext4 write all of it out at the close.
  struct stat status = {};
  const bool is_empty = fstat(fd_.Get(), &status) == 0 && status.st_size == 0;
  return stream_ || kept_ || is_empty || CutTo(fd_, 0) ? absl::OkStatus()
                                                       : ErrnoCause();
}

void OutputFile::RemoveIfCreated() {
  if (created_ && fd_.IsAt(path_)) unlink(path_.c_str());
}

absl::Status OutputFile::Reclaim() {
  if (fd_.Get() < 0) {
    if (!fd_.IsAt(path_)) {
      return absl::UnknownError(
          "the program closed it, and the path no longer leads to it");
    }
    GuardedFd again = GuardedFd::Open(path_, kOutputFlags);
    if (again.Get() < 0) return ErrnoCause();
    fd_ = std::move(again);
  }
  if (stream_) return absl::OkStatus();
  // Each time, since the lock goes when the host closes any descriptor of this
  // file, as it does after reading it.
  const int fd = fd_.Get();
  if (!LockOutput(fd)) return HeldByAnother();
  struct stat status = {};
  if (fstat(fd, &status) != 0) return ErrnoCause();
  if (status.st_nlink == 0 && !fd_.IsAt(path_)) {
    return absl::UnknownError("it was deleted or replaced");
  }
  if (static_cast<uint64_t>(status.st_size) != size_ + trailer_.size()) {
    return absl::UnknownError("something else has changed it");
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Send(absl::string_view& bytes, bool waits) {
  // Enough for a reader that keeps up to have its turn.
  constexpr int kBriefMs = 20;
  int brief_ms = unsent_.empty() ? kBriefMs : 0;
  while (!bytes.empty()) {
    if (absl::Status status = Reclaim(); !status.ok()) return status;
    int fd = fd_.Get();
    if (host_fd_ >= 0) {
      if (!IsSameFile(fd, host_fd_)) {
        return absl::UnknownError("the program has redirected it");
      }
      fd = host_fd_;
    }
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written > 0) {
      bytes.remove_prefix(static_cast<size_t>(written));
      size_ += static_cast<uint64_t>(written);
      brief_ms = kBriefMs;
      continue;
    }
    if (written == 0) errno = ENOSPC;
    if (errno != EAGAIN && errno != EINTR) return ErrnoCause();
    pollfd ready = {fd, POLLOUT, 0};
    if (poll(&ready, 1, waits ? timeout_ms_ : brief_ms) == 0) {
      if (!waits) break;
      return absl::UnknownError(
          absl::StrCat("it took no data for ", timeout_ms_ / 1000.0, " s"));
    }
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Append(std::string& data, absl::string_view trailer) {
  const size_t added = data.size();
  absl::Status status;
  if (stream_) {
    // A caller that does not hold back has to wait after all.
    const bool waits = waits_ || unsent_.size() > 16 * kBackedUpBytes;
    const bool stalled = !unsent_.empty();
    if (stalled) unsent_ += data;
    absl::string_view bytes = stalled ? unsent_ : data;
    status = Send(bytes, waits);
    if (!status.ok()) bytes = {};
    if (stalled) {
      unsent_.erase(0, unsent_.size() - bytes.size());
    } else {
      unsent_.append(bytes.data(), bytes.size());
    }
  } else if (added > 0 || trailer != trailer_) {
    status = Reclaim();
    // One write, so that the file is whole at nearly every moment.
    data.append(trailer.data(), trailer.size());
    if (status.ok() && WriteAllAt(fd_, data, size_) &&
        (data.size() >= trailer_.size() || CutTo(fd_, size_ + data.size()))) {
      size_ += added;
      trailer_.assign(trailer.data(), trailer.size());
    } else if (status.ok()) {
      status = ErrnoCause();
      CutTo(fd_, size_ + trailer_.size());
      WriteAllAt(fd_, trailer_, size_);
    }
  }
  data.clear();
  return status;
}

absl::Status OutputFile::Drain() {
  const std::string unsent = std::exchange(unsent_, {});
  absl::string_view bytes = unsent;
  return Send(bytes, true);
}

absl::Status OutputFile::Replace(absl::string_view text) {
  if (stream_) return Send(text, true);
  absl::Status status = Reclaim();
  if (status.ok() && !ReplaceByRename(text, status)) {
    status = ReplaceInPlace(text);
  }
  if (status.ok()) size_ = text.size();
  return status;
}

bool OutputFile::ReplaceByRename(absl::string_view text, absl::Status& status) {
  char target[PATH_MAX];
  struct stat old = {};
  if (!realpath(path_.c_str(), target) || !fd_.IsAt(target) ||
      fstat(fd_.Get(), &old) != 0 || old.st_nlink > 1) {
    return false;
  }
  // The lock makes this name ours. It is always the same, so that the next job
  // takes away what a killed one left.
  const std::string temp_path = absl::StrCat(target, ".ringtrace-tmp");
  unlink(temp_path.c_str());
  GuardedFd temp = GuardedFd::Open(temp_path, kOutputFlags | O_CREAT | O_EXCL);
  if (temp.Get() < 0) return false;
  const bool ready = LockOutput(temp.Get()) &&
                     fchown(temp.Get(), old.st_uid, old.st_gid) == 0 &&
                     fchmod(temp.Get(), old.st_mode & 07777) == 0;
  if (ready && !WriteAllAt(temp, text, 0)) {
    // If the host closed the new file just now, the old one may still do.
    if (errno != EBADF) status = ErrnoCause();
  } else if (ready && rename(temp_path.c_str(), target) == 0) {
    fd_ = std::move(temp);
    return true;
  }
  unlink(temp_path.c_str());
  return !status.ok();
}

absl::Status OutputFile::ReplaceInPlace(absl::string_view text) {
  if (absl::Status status = Reclaim(); !status.ok()) return status;
  // The part that needs new space goes first: if that fails, nothing is lost.
  const auto old = static_cast<size_t>(std::min<uint64_t>(size_, text.size()));
  if (WriteAllAt(fd_, text.substr(old), old) &&
      WriteAllAt(fd_, text.substr(0, old), 0) && CutTo(fd_, text.size())) {
    return absl::OkStatus();
  }
  absl::Status status = ErrnoCause();
  CutTo(fd_, size_);
  return status;
}

}  // namespace ringtrace::internal
