#include "writers/compat/exec_time_file.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "core/system/guarded_fd.h"
#include "writers/text/escape.h"

namespace ringtrace::internal {
namespace {

constexpr size_t kMaxExecTimeBytes = 16 << 20;
constexpr char kExecTimesTooLarge[] = "a table may have at most 16 MB";

absl::StatusOr<std::string> ReadExecTimeText(const std::string& path) {
  const auto cause = [] {
    return absl::UnknownError(std::generic_category().message(errno));
  };
  const GuardedFd file = GuardedFd::Open(path, O_RDONLY | O_NONBLOCK);
  if (const int error = errno; file.Get() < 0) {
    if (error == ENOENT) return std::string();
    errno = error;
    return cause();
  }
  struct stat status = {};
  if (fstat(file.Get(), &status) != 0) return cause();
  if (!S_ISREG(status.st_mode)) {
    return absl::UnknownError("it is not a regular file");
  }
  if (static_cast<uint64_t>(status.st_size) > kMaxExecTimeBytes) {
    return absl::UnknownError(kExecTimesTooLarge);
  }
  std::string text(static_cast<size_t>(status.st_size), '\0');
  for (size_t done = 0; done < text.size();) {
    const ssize_t got = read(file.Get(), &text[done], text.size() - done);
    if (got == 0) return absl::UnknownError("it changed while it was read");
    if (got < 0 && errno != EINTR) return cause();
    if (got > 0) done += static_cast<size_t>(got);
  }
  return text;
}

// A line for each type, so that tables can be kept under version control.
std::string ExecTimeText(const ExecTimes& times) {
  std::string text = "{";
  const ExecTimes::Key* last = nullptr;
  for (const auto& [key, list] : times.lists()) {
    const auto& [backend, type, quantized] = key;
    if (last == nullptr || std::get<0>(*last) != backend) {
      absl::StrAppend(&text, last == nullptr ? "" : "}\n  },", "\n  ",
                      JsonString(backend), ": {\n    ", JsonString(type),
                      ": {");
    } else if (std::get<1>(*last) != type) {
      absl::StrAppend(&text, "},\n    ", JsonString(type), ": {");
    } else {
      text += ", ";
    }
    const char* before = quantized ? "\"1\": [" : "\"0\": [";
    for (const auto& [size, us] : list) {
      absl::StrAppend(&text, before, "[", size, ", ", us, "]");
      before = ", ";
    }
    text += "]";
    last = &key;
  }
  return text + (last == nullptr ? "}\n" : "}\n  }\n}\n");
}

}  // namespace

absl::StatusOr<ExecTimes> ReadExecTimes(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadExecTimeText(path);
  absl::StatusOr<ExecTimes> times =
      text.ok() ? ParseExecTimes(*text) : text.status();
  if (times.ok()) return times;
  return absl::UnknownError(
      absl::StrCat("cannot read ", path, ": ", times.status().message()));
}

absl::StatusOr<ExecTimes> AdoptExecTimes(OutputFile& file) {
  if (file.is_stream()) return ExecTimes();
  absl::StatusOr<ExecTimes> times = ReadExecTimes(file.path());
  const absl::Status kept = file.Keep();
  if (!times.ok()) {
    return absl::UnknownError(absl::StrCat(
        times.status().message(), " (it is left as it is, without new times)"));
  }
  if (!kept.ok()) return absl::UnknownError(WriteFailure(file.path(), kept));
  return times;
}

absl::Status WriteExecTimes(const ExecTimes& times, OutputFile& file) {
  const std::string text = ExecTimeText(times);
  rlimit limit = {};
  if (text.size() > kMaxExecTimeBytes) {
    return absl::UnknownError(kExecTimesTooLarge);
  }
  if (!file.is_stream() && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
      text.size() > limit.rlim_cur) {
    // On a host's thread, the attempt would raise SIGXFSZ.
    return absl::UnknownError(std::generic_category().message(EFBIG));
  }
  return file.Replace(text);
}

}  // namespace ringtrace::internal
