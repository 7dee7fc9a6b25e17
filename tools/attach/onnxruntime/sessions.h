// The sessions that a program makes through the C interface.

#ifndef RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_SESSIONS_H_
#define RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_SESSIONS_H_

#include <functional>
#include <string>

#include "tools/attach/host.h"
#include "tools/attach/onnxruntime/abi.h"
#include "tools/attach/onnxruntime/inputs.h"
#include "tools/attach/onnxruntime/model.h"
#include "tools/attach/onnxruntime/options.h"

namespace ringtrace::attach::onnx {

struct Attached {
  Attached(const std::string& name, const Runtime& its_runtime,
           const Env* its_env, OrtSession* its_session)
      : model(name),
        inputs(its_runtime, its_session),
        runtime(its_runtime),
        env(its_env),
        session(its_session) {}

  Model model;
  const Inputs inputs;
  const Runtime& runtime;
  const Env* const env;
  OrtSession* const session;
};

// Calls `create` with `options`, or with a copy that has the profiler on, and
// attaches to the session that it leaves in `made`. `path` may be null.
Error* CreateSession(
    const Runtime& runtime, const Env* env, const char* path,
    const SessionOptions* options, OrtSession** made,
    const std::function<Error*(const SessionOptions*)>& create);

// Null if we are not attached to it.
Attached* Find(const OrtSession* session);

// Call these before the runtime frees the object.
void Detach(const OrtSession* session);
void EndWindowsOf(const Env* env);

// Records one call that runs a session. `attached` may be null.
class RunRecorder {
 public:
  // `inputs` are for Inputs::Of.
  template <typename... Given>
  RunRecorder(Attached* attached, const RunOptions* options, Model::Kind kind,
              Given... inputs) noexcept
      : attached_(attached), options_(options) {
    if (attached != nullptr) {
      Begin(kind, attached->inputs.Of(inputs...));
    } else {
      Note(
          "an ONNX Runtime session was made in a way that ringtrace cannot "
          "see");
    }
  }
  RunRecorder(const RunRecorder&) = delete;
  RunRecorder& operator=(const RunRecorder&) = delete;
  ~RunRecorder();

  // To run with.
  const RunOptions* options() const { return options_; }

  Error* Returned(Error* error) {
    succeeded_ = error == nullptr;
    return error;
  }

 private:
  void Begin(Model::Kind kind, const internal::InputShapes& inputs) noexcept;

  Attached* const attached_;
  const RunOptions* options_;
  StandIn stand_in_;
  Call call_;
  bool succeeded_ = false;
};

}  // namespace ringtrace::attach::onnx

#endif  // RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_SESSIONS_H_
