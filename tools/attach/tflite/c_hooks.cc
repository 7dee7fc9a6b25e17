// The hooks of the C interface. They time runs in a library that keeps its C++
// interface to itself, as libtensorflowlite_c does.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "tools/attach/by_address.h"
#include "tools/attach/host.h"
#include "tools/attach/pacer.h"
#include "tools/attach/tflite/cpp_hooks.h"
#include "tools/attach/tflite/names.h"
#include "tools/attach/tflite/run_timer.h"
#include "tools/attach/wrapped.h"

namespace ringtrace::attach::lite {
namespace {

// Reads the inputs of an interpreter or a signature runner.
class InputCalls {
 public:
  // `function` is any of the runtime's.
  explicit InputCalls(const void* function) {
    const Library library(function);
    reads_interpreters_ =
        library.Find("TfLiteTensorNumDims", rank_) &&
        library.Find("TfLiteTensorDim", size_) &&
        library.Find("TfLiteInterpreterGetInputTensorCount", count_) &&
        library.Find("TfLiteInterpreterGetInputTensor", by_place_);
    reads_runners_ =
        reads_interpreters_ &&
        library.Find("TfLiteSignatureRunnerGetInputCount", count_names_) &&
        library.Find("TfLiteSignatureRunnerGetInputName", name_) &&
        library.Find("TfLiteSignatureRunnerGetInputTensor", by_name_);
  }

  internal::InputShapes Read(void* object, bool is_runner) const {
    if (!(is_runner ? reads_runners_ : reads_interpreters_))
      return UnknownInputs();
    internal::InputShapes shapes;
    const int32_t count =
        is_runner ? static_cast<int32_t>(count_names_(object)) : count_(object);
    for (int32_t i = 0; i < count; ++i) {
      const void* const tensor =
          is_runner ? by_name_(object, name_(object, i)) : by_place_(object, i);
      constexpr int32_t kMaxRank = internal::InputShapes::kMaxRank;
      int32_t sizes[kMaxRank] = {};
      const int32_t rank =
          std::clamp(tensor != nullptr ? rank_(tensor) : 0, 0, kMaxRank);
      for (int32_t j = 0; j < rank; ++j) sizes[j] = size_(tensor, j);
      shapes.Add(sizes, static_cast<size_t>(rank));
    }
    return shapes;
  }

 private:
  bool reads_interpreters_ = false;
  bool reads_runners_ = false;
  int32_t (*rank_)(const void* tensor) = nullptr;
  int32_t (*size_)(const void* tensor, int32_t dimension) = nullptr;
  int32_t (*count_)(void* interpreter) = nullptr;
  void* (*by_place_)(void* interpreter, int32_t input) = nullptr;
  size_t (*count_names_)(void* runner) = nullptr;
  const char* (*name_)(void* runner, int32_t input) = nullptr;
  void* (*by_name_)(void* runner, const char* name) = nullptr;
};

// An interpreter or a signature runner.
struct Timed {
  RunTimer timer;
  InputCalls inputs;
  bool is_runner;
};

ByAddress<std::string> model_names;
ByAddress<Timed> timers;

void* Loaded(void* model, const char* path) {
  if (model == nullptr) return model;
  Guarded([&] {
    model_names.Add(model,
                    std::make_unique<std::string>(ModelName(path, kUnnamed)));
  });
  return model;
}

void* OnCreate(void* (*real)(void*, void*), void* model, void* options) {
  const uint64_t builds = BuildsSeenOnThisThread();
  void* const interpreter = real(model, options);
  if (interpreter == nullptr || BuildsSeenOnThisThread() != builds)
    return interpreter;
  Guarded([&] {
    const std::string* const name = model_names.Find(model);
    const auto timed = std::make_shared<TimedModel>(
        name != nullptr ? *name : kUnnamed,
        PaceAskedFor() == Pace::kNone
            ? ""
            : "this library shows only its C interface");
    const InputCalls inputs(reinterpret_cast<const void*>(real));
    timers.Add(interpreter,
               std::make_unique<Timed>(Timed{{timed, "main"}, inputs, false}));
  });
  return interpreter;
}

void* OnCGetRunner(void* (*real)(void*, const char*), void* interpreter,
                   const char* key) {
  void* const runner = real(interpreter, key);
  const Timed* const owner = timers.Find(interpreter);
  if (runner == nullptr || owner == nullptr) return runner;
  Guarded([&] {
    const RunTimer timer(owner->timer.model(), key != nullptr ? key : "main");
    timers.Add(runner,
               std::make_unique<Timed>(Timed{timer, owner->inputs, true}));
  });
  return runner;
}

int OnCInvoke(int (*real)(void*), void* object) {
  Timed* const timed = timers.Find(object);
  const TimedRun run(timed != nullptr ? &timed->timer : nullptr, [&] {
    return timed->inputs.Read(object, timed->is_runner);
  });
  return real(object);
}

void OnDelete(void (*real)(void*), void* object) {
  timers.Remove(object);
  real(object);
}

}  // namespace
}  // namespace ringtrace::attach::lite

namespace lite = ringtrace::attach::lite;

void* ringtrace_hook_tflite_c_load(void* (*real)(const char*),
                                   const char* path) {
  return lite::Loaded(real(path), path);
}

void* ringtrace_hook_tflite_c_load_with_reporter(void* (*real)(const char*,
                                                               void*, void*),
                                                 const char* path,
                                                 void* reporter, void* data) {
  return lite::Loaded(real(path, reporter, data), path);
}

void ringtrace_hook_tflite_c_delete_model(void (*real)(void*), void* model) {
  lite::model_names.Remove(model);
  real(model);
}

void* ringtrace_hook_tflite_c_create(void* (*real)(void*, void*), void* model,
                                     void* options) {
  return lite::OnCreate(real, model, options);
}

void* ringtrace_hook_tflite_c_create_with_selected_ops(
    void* (*real)(void*, void*), void* model, void* options) {
  return lite::OnCreate(real, model, options);
}

void ringtrace_hook_tflite_c_delete(void (*real)(void*), void* interpreter) {
  lite::OnDelete(real, interpreter);
}

int ringtrace_hook_tflite_c_invoke(int (*real)(void*), void* interpreter) {
  return lite::OnCInvoke(real, interpreter);
}

void* ringtrace_hook_tflite_c_get_runner(void* (*real)(void*, const char*),
                                         void* interpreter, const char* key) {
  return lite::OnCGetRunner(real, interpreter, key);
}

int ringtrace_hook_tflite_c_invoke_runner(int (*real)(void*), void* runner) {
  return lite::OnCInvoke(real, runner);
}

void ringtrace_hook_tflite_c_delete_runner(void (*real)(void*), void* runner) {
  lite::OnDelete(real, runner);
}
