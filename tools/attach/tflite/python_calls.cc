// What tools/python/ringtrace/_tflite.py calls, always with Python's lock held.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "tools/attach/host.h"
#include "tools/attach/pacer.h"
#include "tools/attach/packed_shapes.h"
#include "tools/attach/tflite/cpp_hooks.h"
#include "tools/attach/tflite/names.h"
#include "tools/attach/tflite/node_timer.h"
#include "tools/attach/tflite/run_timer.h"

namespace ringtrace::attach::lite {
namespace {

struct Model {
  RunTimer& TimerOf(int subgraph) {
    const auto found = timers.find(subgraph);
    if (found != timers.end()) return found->second;
    if (timed == nullptr) timed = std::make_shared<TimedModel>(name, why);
    const std::string called =
        subgraph == 0 ? "main" : "subgraph " + std::to_string(subgraph);
    return timers.try_emplace(subgraph, timed, called).first->second;
  }

  std::string name = kUnnamed;
  std::optional<NodeTimer> nodes;
  // For runs without ops.
  std::string why;
  std::shared_ptr<TimedModel> timed;
  std::map<int, RunTimer> timers;
};

// A signal's handler can make Python skip the call that ends a run. The
// thread's next run then ends it, by when Python may have let go of the model.
using Handle = std::shared_ptr<Model>;

class Call {
 public:
  explicit Call(Handle model) : model_(std::move(model)) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  ~Call() {
    if (!entered_) return;
    model_->nodes->Leave();
    model_->nodes->recorder().Release();
  }

  // Returns false if the run can only be timed.
  bool Enter() {
    if (!model_->nodes) return false;
    Recorder& recorder = model_->nodes->recorder();
    if (!recorder.Take()) return true;
    entered_ = model_->nodes->Enter();
    if (!entered_) recorder.Release();
    return entered_;
  }

  void Time(int subgraph, const char* inputs) {
    Guarded([&] {
      run_.emplace(&model_->TimerOf(subgraph),
                   [inputs] { return UnpackShapes(inputs); });
    });
  }

 private:
  const Handle model_;
  bool entered_ = false;
  std::optional<TimedRun> run_;
};

thread_local std::optional<Call> call;

void Rename(Model& model, std::string name) {
  if (model.nodes) model.nodes->recorder().Rename(name);
  model.name = std::move(name);
}

Handle& HandleOf(void* model) { return *static_cast<Handle*>(model); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// `why` says why its ops cannot be recorded, or is null. Returns null if the
// tflite::Interpreter is recorded already, or cannot be.
void* ringtrace_tflite_open(const void* interpreter, const char* why) {
  void* handle = nullptr;
  if (HasAddedProfiler(interpreter)) return handle;
  Guarded([&] {
    auto model = std::make_shared<Model>();
    if (PaceAskedFor() != Pace::kNone) {
      model->why =
          why != nullptr ? why : "the model has a kernel that cannot be timed";
      if (why == nullptr) model->nodes.emplace(model->name);
    }
    handle = new Handle(std::move(model));
  });
  return handle;
}

// Call it when the interpreter is gone.
void ringtrace_tflite_close(void* model) { delete &HandleOf(model); }

// The TfLiteDelegate to apply at once, or null.
void* ringtrace_tflite_delegate(void* model) {
  std::optional<NodeTimer>& nodes = HandleOf(model)->nodes;
  return nodes ? nodes->delegate() : nullptr;
}

// A name counts until the first run.
void ringtrace_tflite_name(void* model, const char* name) {
  Guarded([&] { Rename(*HandleOf(model), name); });
}

// Returns 0 if no model's file is mapped at `address`.
int ringtrace_tflite_name_after_file(void* model, const void* address) {
  std::string name;
  Guarded([&] {
    name = NameOfModelAt(address);
    if (!name.empty()) Rename(*HandleOf(model), name);
  });
  return name.empty() ? 0 : 1;
}

// These go around each Invoke. If the first returns 0, the run can only be
// timed, by the second.
int ringtrace_tflite_enter(void* model) {
  return call.emplace(HandleOf(model)).Enter() ? 1 : 0;
}
void ringtrace_tflite_time(int subgraph, const char* inputs) {
  if (call) call->Time(subgraph, inputs);
}
void ringtrace_tflite_leave() { call.reset(); }

}  // extern "C"
#pragma GCC visibility pop

}  // namespace ringtrace::attach::lite
