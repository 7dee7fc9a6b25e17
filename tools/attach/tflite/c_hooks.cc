// The hooks of the C interface. They time runs in a library that keeps its C++
// interface to itself, as libtensorflowlite_c does.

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

ByAddress<std::string> model_names;
ByAddress<RunTimer> timers;  // Of interpreters and of signature runners.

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
    timers.Add(interpreter, std::make_unique<RunTimer>(timed, "main"));
  });
  return interpreter;
}

void* OnGetRunner(void* (*real)(void*, const char*), void* interpreter,
                  const char* key) {
  void* const runner = real(interpreter, key);
  const RunTimer* const owner = timers.Find(interpreter);
  if (runner == nullptr || owner == nullptr) return runner;
  Guarded([&] {
    timers.Add(runner, std::make_unique<RunTimer>(
                           owner->model(), key != nullptr ? key : "main"));
  });
  return runner;
}

int OnInvoke(int (*real)(void*), void* object) {
  const TimedRun run(timers.Find(object));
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
  return lite::OnInvoke(real, interpreter);
}

void* ringtrace_hook_tflite_c_get_runner(void* (*real)(void*, const char*),
                                         void* interpreter, const char* key) {
  return lite::OnGetRunner(real, interpreter, key);
}

int ringtrace_hook_tflite_c_invoke_runner(int (*real)(void*), void* runner) {
  return lite::OnInvoke(real, runner);
}

void ringtrace_hook_tflite_c_delete_runner(void (*real)(void*), void* runner) {
  lite::OnDelete(real, runner);
}
