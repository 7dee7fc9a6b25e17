// What every runtime's hooks need to know of the process that they are in.

#ifndef RINGTRACE_TOOLS_ATTACH_HOST_H_
#define RINGTRACE_TOOLS_ATTACH_HOST_H_

#include <exception>
#include <string>
#include <string_view>

#include "ringtrace/control.h"

namespace ringtrace::attach {

// Tells the user, once in a process for each text. It may allocate.
void Note(std::string_view text) noexcept;

// Does work of our own, of which no exception may reach the program. Returns
// false, after a note, if there was one.
template <typename Work>
bool Guarded(Work work) noexcept {
  try {
    work();
    return true;
  } catch (const std::exception&) {
    Note("out of memory, so some models or ops were not profiled");
    return false;
  }
}

// Call it as a model is loaded. Starting a recording takes milliseconds, which
// would otherwise fall in the first run.
inline void PrepareToRecord() { static_cast<void>(IsRecording()); }

// Whether the program has a run of its own open on this thread. If so, a hook
// must record nothing, or that time would count twice. The user gets a note.
bool IsProgramsOwnRun() noexcept;

// "face" for "models/face.tflite", or `otherwise` if the path is empty.
std::string ModelName(std::string_view path, std::string_view otherwise);

// The path of the file that is mapped at `address`, or nothing.
std::string FileMappedAt(const void* address);

// The loaded library that has `function`. A process may hold several copies of
// one runtime.
class Library {
 public:
  explicit Library(const void* function);

  // In this library or those that it needs, and never a wrapper of ours.
  // Returns false if there is no such symbol.
  template <typename Pointer>
  bool Find(const char* symbol, Pointer& pointer) const {
    pointer = reinterpret_cast<Pointer>(Address(symbol));
    return pointer != nullptr;
  }

  const std::string& path() const { return path_; }
  bool operator==(const Library& other) const {
    return handle_ == other.handle_;
  }

 private:
  void* Address(const char* symbol) const;

  std::string path_;
  void* handle_ = nullptr;
};

}  // namespace ringtrace::attach

// Returns 0, after a note, if no hook may be used in this process.
extern "C" __attribute__((visibility("default"))) int
ringtrace_attach_is_wanted();

#endif  // RINGTRACE_TOOLS_ATTACH_HOST_H_
