#include "tools/attach/onnxruntime/profile.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "tools/attach/host.h"
#include "tools/attach/notes.h"

namespace ringtrace::attach::onnx {
namespace {

using Role = Event::Role;

// What lies between `key` and the next `end`. Empty if either is missing.
std::string_view Between(std::string_view text, std::string_view key,
                         std::string_view end) {
  // Unlike find, memmem does not stop at each quote.
  const void* const found =
      memmem(text.data(), text.size(), key.data(), key.size());
  if (found == nullptr) return {};
  text.remove_prefix(
      static_cast<size_t>(static_cast<const char*>(found) - text.data()) +
      key.size());
  const size_t length = text.find(end);
  return text.substr(0, length == text.npos ? 0 : length);
}

template <typename Number>
bool Parse(std::string_view text, Number& number) {
  return std::from_chars(text.data(), text.data() + text.size(), number).ec ==
         std::errc();
}

bool RemoveSuffix(std::string_view& text, std::string_view suffix) {
  if (text.size() < suffix.size() ||
      text.substr(text.size() - suffix.size()) != suffix) {
    return false;
  }
  text.remove_suffix(suffix.size());
  return true;
}

// Returns false if the line is of no use.
bool ScanLine(std::string_view line, Event& event) {
  constexpr std::string_view kArgs = R"(","args" : {)";
  int64_t us = 0;
  if (!Parse(Between(line, R"("tid" :)", ","), event.tid) ||
      !Parse(Between(line, R"("ts" :)", ","), event.begin_ns) ||
      !Parse(Between(line, R"("dur" :)", ","), us) || us < 0) {
    return false;
  }
  event.begin_ns *= 1000;
  event.end_ns = event.begin_ns + us * 1000;
  event.name = Between(line, R"("name" :")", kArgs);
  const std::string_view category = Between(line, R"("cat" : ")", "\"");
  if (category == "Session") {
    event.role = event.name == "model_run" ? Role::kModelRun : Role::kExecute;
    return event.role == Role::kModelRun ||
           RemoveSuffix(event.name, "Executor::Execute");
  }
  if (category != "Node" || !RemoveSuffix(event.name, "_kernel_time"))
    return false;
  line.remove_prefix(line.find(kArgs));
  event.type = Between(line, R"("op_name" : ")", "\"");
  event.provider = Between(line, R"("provider" : ")", "\"");
  event.inputs = Between(line, R"("input_type_shape" : [{)", "}]");
  event.outputs = Between(line, R"("output_type_shape" : [{)", "}]");
  Parse(Between(line, R"("node_index" : ")", "\""), event.index);
  if (event.type == "If" || event.type == "Loop" || event.type == "Scan")
    event.role = Role::kCaller;
  return true;
}

// `inner` does not begin before `outer`. Begins and durations are each cut to a
// microsecond, so near the end their roles must decide.
bool Holds(const Event& outer, const Event& inner) {
  if (outer.tid != inner.tid || inner.end_ns > outer.end_ns + 1000)
    return false;
  if (outer.is_node() == inner.is_node() && outer.role != Role::kModelRun)
    return false;
  return inner.role != Role::kModelRun &&
         (outer.role != Role::kNode || inner.begin_ns < outer.end_ns);
}

}  // namespace

ProfileFile::ProfileFile() {
  const char* place = RecordFolder();
  if (place == nullptr) place = secure_getenv("TMPDIR");
  if (place == nullptr || place[0] != '/') place = "/tmp";
  folder_ = std::string(place) + "/ringtrace-XXXXXX";
  if (mkdtemp(folder_.data()) != nullptr) {
    prefix_ = folder_ + "/profile";
  } else {
    folder_.clear();
    Note("ONNX Runtime's ops were not profiled: there is no temporary folder");
  }
}

ProfileFile::~ProfileFile() {
  Take();
  if (IsStillOpen()) close(descriptor_);
}

bool ProfileFile::Take() {
  if (folder_.empty()) return descriptor_ >= 0;
  if (DIR* const folder = opendir(folder_.c_str())) {
    while (const dirent* const entry = readdir(folder)) {
      if (entry->d_name[0] == '.') continue;
      if (descriptor_ < 0)
        descriptor_ = openat(dirfd(folder), entry->d_name, O_RDWR | O_CLOEXEC);
      unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
  }
  rmdir(folder_.c_str());
  folder_.clear();
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0) return false;
  device_ = status.st_dev;
  inode_ = status.st_ino;
  return true;
}

// A program may close all descriptors, and then get this number again.
bool ProfileFile::IsStillOpen() const {
  struct stat status = {};
  return fstat(descriptor_, &status) == 0 && status.st_dev == device_ &&
         status.st_ino == inode_;
}

// The lock ends when the runtime has written the file and closes it.
void ProfileFile::Reserve() {
  if (!IsStillOpen()) return;
  while (lockf(descriptor_, F_LOCK, 0) != 0 && errno == EINTR) {
  }
  from_ = std::max<off_t>(lseek(descriptor_, 0, SEEK_END), 0);
}

std::string ProfileFile::Read() {
  if (!IsStillOpen()) return "";
  const off_t size = std::max(lseek(descriptor_, 0, SEEK_END), from_);
  std::string text(static_cast<size_t>(size - from_), '\0');
  const ssize_t got = pread(descriptor_, text.data(), text.size(), from_);
  text.resize(static_cast<size_t>(std::max<ssize_t>(got, 0)));
  // Without its last line it was cut short, as on a full disk.
  const size_t end = text.find("\n]\n");
  text.resize(end == text.npos ? 0 : end);
  return text;
}

std::vector<Event> ScanProfile(std::string_view text) {
  std::vector<Event> events;
  while (!text.empty()) {
    // A name may have a line break in it.
    const size_t end = std::min(text.find("\n{\"cat\"", 1), text.size());
    if (Event event; ScanLine(text.substr(0, end), event))
      events.push_back(event);
    text.remove_prefix(end);
  }
  // Releases differ in the order of the file.
  std::sort(events.begin(), events.end(), [](const Event& a, const Event& b) {
    return std::tie(a.tid, a.begin_ns, b.end_ns, a.role) <
           std::tie(b.tid, b.begin_ns, a.end_ns, b.role);
  });
  std::vector<Event*> open;
  for (Event& event : events) {
    while (!open.empty() && !Holds(*open.back(), event)) open.pop_back();
    for (Event* const outer : open) ++outer->inside;
    open.push_back(&event);
  }
  return events;
}

}  // namespace ringtrace::attach::onnx
