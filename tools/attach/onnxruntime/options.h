// What the program has set in its options and the runtime will not tell. They
// may be shared between threads, so we never change them, and profile through
// copies. All of this is thread-safe.

#ifndef RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_OPTIONS_H_
#define RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_OPTIONS_H_

#include <functional>
#include <map>
#include <string>

#include "tools/attach/onnxruntime/abi.h"

namespace ringtrace::attach::onnx {

// Of the options of a session or of a run.
struct Settings {
  bool profiles = false;
  bool cannot_be_copied = false;
  bool terminates = false;
  std::map<std::string, std::string> config;
};

// `options` may be null.
Settings SettingsOf(const void* options);
void ChangeSettings(const void* options,
                    const std::function<void(Settings&)>& change) noexcept;
void ForgetSettings(const void* options) noexcept;

// Passes the program's change of the flag on to the stand-ins of `options`.
void SetTerminate(const RunOptions* options, bool terminates) noexcept;

// Takes the place of the program's options in one run, and profiles it.
class StandIn {
 public:
  StandIn() = default;
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn();

  // Returns null, after a note, if it could not do all that `options` do.
  const RunOptions* For(Table table, const RunOptions* options,
                        const char* prefix) noexcept;

 private:
  friend void SetTerminate(const RunOptions* options, bool terminates) noexcept;

  bool CopyFrom(const RunOptions* options);

  Table table_ = nullptr;
  RunOptions* copy_ = nullptr;
  const RunOptions* original_ = nullptr;
};

}  // namespace ringtrace::attach::onnx

#endif  // RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_OPTIONS_H_
