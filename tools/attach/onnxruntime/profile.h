// The file that ONNX Runtime's profiler writes, and what is in it.

#ifndef RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_PROFILE_H_
#define RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_PROFILE_H_

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ringtrace::attach::onnx {

// A place for one profile. The runtime adds the time to a prefix to name the
// file, so each gets a folder to itself.
class ProfileFile {
 public:
  ProfileFile();
  ProfileFile(const ProfileFile&) = delete;
  ProfileFile& operator=(const ProfileFile&) = delete;
  ~ProfileFile();

  // Null, after a note, if there is no folder to write in.
  const char* prefix() const {
    return prefix_.empty() ? nullptr : prefix_.c_str();
  }

  // Once the runtime has made the file: opens it, and deletes it and its
  // folder, so that nothing is left however the process ends.
  bool Take();

  // A forked process shares the file. Between these two calls it is ours, and
  // Read returns the profile that was written meanwhile.
  void Reserve();
  std::string Read();

 private:
  bool IsStillOpen() const;

  std::string folder_;
  std::string prefix_;
  int descriptor_ = -1;
  dev_t device_ = 0;
  ino_t inode_ = 0;
  off_t from_ = 0;
};

struct Event {
  // In the order in which they hold each other, if their times are equal.
  enum class Role : uint8_t { kModelRun, kCaller, kExecute, kNode };

  bool is_node() const { return role == Role::kCaller || role == Role::kNode; }

  Role role = Role::kNode;
  int64_t tid = 0;
  int64_t begin_ns = 0;  // From the start of the profiler.
  int64_t end_ns = 0;
  size_t inside = 0;  // It holds this many events, which follow it.

  // Of a node. The last two are lists such as "float":[1,2]},{"int64":[].
  uint32_t index = 0;
  std::string_view name, type, provider, inputs, outputs;
};

// The next event that `event` does not hold.
inline const Event* After(const Event* event) {
  return event + 1 + event->inside;
}

// Sorted by thread and time, with views of `text`. This is no JSON parser,
// because the runtime does not escape names.
std::vector<Event> ScanProfile(std::string_view text);

}  // namespace ringtrace::attach::onnx

#endif  // RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_PROFILE_H_
