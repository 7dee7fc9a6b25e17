// One file that we write, in a process that is not ours.

#ifndef RINGTRACE_WRITERS_FILE_OUTPUT_FILE_H_
#define RINGTRACE_WRITERS_FILE_OUTPUT_FILE_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/system/guarded_fd.h"

namespace ringtrace::internal {

// "cannot write <path>: <cause>".
std::string WriteFailure(absl::string_view path, const absl::Status& status);

// A regular file, locked against other processes, or a stream: a pipe, a device
// or the host's own stdout or stderr. A failed Status has the cause as its
// message. Writes may raise SIGPIPE and SIGXFSZ, so the caller blocks those.
class OutputFile {
 public:
  // How long a stream may take no bytes.
  static constexpr int kTimeoutMs = 10000;

  explicit OutputFile(std::string path, int timeout_ms = kTimeoutMs)
      : path_(std::move(path)), timeout_ms_(timeout_ms) {}

  // Opens or creates it and takes the lock, but changes no byte. The code is
  // kAlreadyExists if another process holds the lock.
  absl::Status Open();
  // Takes what a regular file holds as ours, and renews the lock, which reading
  // the file has released.
  absl::Status Keep();
  // Empties a regular file, unless Keep was called.
  absl::Status Clear();
  // Undoes an Open that made the file.
  void RemoveIfCreated();

  const std::string& path() const { return path_; }
  bool is_stream() const { return stream_; }
  // The bytes so far, without the trailer.
  uint64_t size() const { return size_; }

  // Adds `data`, then a `trailer` that the next call overwrites. On failure the
  // file is put back as it was. A stream gets no trailer. `data` is left empty.
  absl::Status Append(std::string& data, absl::string_view trailer = {});

  // From now on, Append keeps what a stalled stream does not take, and does not
  // wait. The caller should hold back while that is backed_up, and call Drain
  // at the end.
  void StopWaiting() { waits_ = false; }
  bool backed_up() const { return unsent_.size() > kBackedUpBytes; }
  absl::Status Drain();

  // Makes `text` the whole content of a regular file, in one step if a rename
  // is possible. On failure the old content stays. A stream just gets `text`.
  absl::Status Replace(absl::string_view text);

 private:
  // Makes sure that `fd_` is open on our file and locked, and that nobody else
  // has written to it.
  absl::Status Reclaim();
  static constexpr size_t kBackedUpBytes = size_t{1} << 20;

  // Takes what it has sent off `bytes`. Unless `waits`, it leaves some if the
  // stream stalls.
  absl::Status Send(absl::string_view& bytes, bool waits);
  // Returns false if no rename is possible here.
  bool ReplaceByRename(absl::string_view text, absl::Status& status);
  absl::Status ReplaceInPlace(absl::string_view text);

  std::string path_;
  int timeout_ms_;
  GuardedFd fd_;
  bool created_ = false;
  bool kept_ = false;
  bool stream_ = false;
  // Stdout or stderr, if that is this regular file. We write through it, so as
  // to share its position.
  int host_fd_ = -1;
  uint64_t size_ = 0;
  std::string trailer_;
  bool waits_ = true;
  std::string unsent_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_FILE_OUTPUT_FILE_H_
