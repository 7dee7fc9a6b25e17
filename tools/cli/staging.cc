#include "tools/cli/staging.h"

#include <dirent.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tools/cli/inputs.h"
#include "writers/file/output_file.h"

namespace ringtrace::internal {
namespace {

// Wakes the watcher for its end. It is ignored by default.
constexpr int kStopWatching = SIGURG;

std::vector<std::string> NamesInFolder(const std::string& folder) {
  std::vector<std::string> names;
  DIR* dir = opendir(folder.c_str());
  if (dir == nullptr) return names;
  while (const dirent* entry = readdir(dir)) {
    const absl::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  closedir(dir);
  std::sort(names.begin(), names.end());
  return names;
}

absl::Status LastSystemError() {
  return absl::UnknownError(std::strerror(errno));
}

absl::Status CannotWrite(const std::string& path, const absl::Status& cause) {
  return {cause.code(), WriteFailure(path, cause)};
}

absl::Status MoveInto(const std::string& from, OutputFile& to) {
  struct stat info = {};
  if (!to.is_stream() && lstat(to.path().c_str(), &info) == 0 &&
      S_ISREG(info.st_mode)) {
    chmod(from.c_str(), info.st_mode & 0777);
    if (rename(from.c_str(), to.path().c_str()) == 0) return absl::OkStatus();
  }
  // A link, a pipe or a device stays what it is.
  std::FILE* file = std::fopen(from.c_str(), "re");
  if (file == nullptr) return LastSystemError();
  absl::Status status = to.Clear();
  while (status.ok() && std::feof(file) == 0) {
    std::string block(size_t{1} << 20, '\0');
    block.resize(std::fread(block.data(), 1, block.size(), file));
    status = std::ferror(file) != 0 ? LastSystemError() : to.Append(block);
  }
  static_cast<void>(std::fclose(file));
  return status;
}

}  // namespace

Staging::Staging(const std::string& prefix, std::vector<std::string> inputs)
    : parent_(prefix.substr(0, prefix.rfind('/') + 1)),
      stem_(prefix.substr(parent_.size())),
      folder_(parent_ + ".ringtrace-XXXXXX"),
      inputs_(std::move(inputs)) {
  sigemptyset(&watched_);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&watched_, signal);
  }
  sigaddset(&watched_, kStopWatching);
  pthread_sigmask(SIG_BLOCK, &watched_, &old_mask_);
  if (mkdtemp(folder_.data()) == nullptr) {
    status_ = CannotWrite(prefix + ".*", LastSystemError());
    return;
  }
  watcher_ = std::thread(&Staging::Watch, this);
}

Staging::~Staging() {
  if (watcher_.joinable()) {
    pthread_kill(watcher_.native_handle(), kStopWatching);
    watcher_.join();
    Remove();
  }
  pthread_sigmask(SIG_SETMASK, &old_mask_, nullptr);
}

void Staging::Watch() {
  int signal = 0;
  if (sigwait(&watched_, &signal) != 0 || signal == kStopWatching) return;
  const std::lock_guard lock(publishing_);
  Remove();
  pthread_sigmask(SIG_UNBLOCK, &watched_, nullptr);
  static_cast<void>(raise(signal));
}

void Staging::Remove() const {
  for (const std::string& name : NamesInFolder(folder_)) {
    unlink(absl::StrCat(folder_, "/", name).c_str());
  }
  rmdir(folder_.c_str());
}

bool Staging::IsInput(const std::string& path) const {
  return std::any_of(
      inputs_.begin(), inputs_.end(),
      [&path](const std::string& input) { return IsSameFile(input, path); });
}

absl::Status Staging::Check() const {
  if (!status_.ok()) return status_;
  for (const std::string& name : NamesInFolder(folder_)) {
    if (IsInput(parent_ + name)) {
      return absl::AlreadyExistsError(absl::StrCat(
          parent_, name,
          " is an input and would be overwritten; choose another -o, or "
          "leave its format out of --formats"));
    }
  }
  return absl::OkStatus();
}

// An earlier and longer timeline would seem to go on from the new one.
void Staging::RemoveStaleParts(const std::vector<std::string>& names) const {
  const auto is_new = [&names](const std::string& name) {
    return std::binary_search(names.begin(), names.end(), name);
  };
  for (const std::string& name : NamesInFolder(parent_ + ".")) {
    absl::string_view rest = name;
    if (!absl::ConsumePrefix(&rest, stem_ + ".part")) continue;
    const size_t digits = rest.find_first_not_of("0123456789");
    if (digits != 0 && digits != absl::string_view::npos &&
        is_new(absl::StrCat(stem_, rest.substr(digits))) && !is_new(name) &&
        !IsInput(parent_ + name)) {
      unlink((parent_ + name).c_str());
    }
  }
}

absl::Status Staging::Publish(std::vector<std::string>& paths) {
  const std::lock_guard lock(publishing_);
  if (absl::Status status = Check(); !status.ok()) return status;
  const std::vector<std::string> names = NamesInFolder(folder_);
  // All are locked first, as a recording may be writing one of them.
  std::deque<OutputFile> targets;
  for (const std::string& name : names) {
    const absl::Status status = targets.emplace_back(parent_ + name).Open();
    if (status.ok()) continue;
    targets.pop_back();
    for (OutputFile& target : targets) target.RemoveIfCreated();
    return CannotWrite(parent_ + name, status);
  }
  for (size_t i = 0; i < names.size(); ++i) {
    const absl::Status status =
        MoveInto(absl::StrCat(folder_, "/", names[i]), targets[i]);
    if (!status.ok()) return CannotWrite(targets[i].path(), status);
    paths.push_back(targets[i].path());
  }
  RemoveStaleParts(names);
  return absl::OkStatus();
}

}  // namespace ringtrace::internal
