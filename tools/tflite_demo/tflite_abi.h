// As much of TensorFlow Lite 2.19.1's binary interface as runs a model. The
// package that has this library has none of its headers. A program of your own
// includes the real ones, and nothing of this.

#ifndef RINGTRACE_TOOLS_TFLITE_DEMO_TFLITE_ABI_H_
#define RINGTRACE_TOOLS_TFLITE_DEMO_TFLITE_ABI_H_

#include <cstddef>
#include <memory>
#include <vector>

#include "tools/attach/tflite/abi.h"

// NOLINTBEGIN(readability-identifier-naming): the names are TensorFlow Lite's.

namespace tflite {

struct Model;
class Allocation;
class ErrorReporter;
class InterpreterOptions;
class OpResolver;

ErrorReporter* DefaultErrorReporter();
bool Verify(const void* model, size_t bytes, const OpResolver& resolver,
            ErrorReporter* reporter);

class Subgraph {
 public:
  TfLiteStatus GetExecutionPlan(TfLiteIntArray** plan);
  TfLiteStatus GetNodeAndRegistration(int index, TfLiteNode** node,
                                      TfLiteRegistration** registration);
};

// More than any of the classes below needs.
struct alignas(std::max_align_t) Storage {
  char bytes[4096];
};

namespace ops::builtin {
struct BuiltinOpResolver : Storage {
  BuiltinOpResolver();
};
}  // namespace ops::builtin

namespace impl {

struct SignatureRunner {
  TfLiteStatus Invoke();
};

struct Interpreter {
  ~Interpreter();
  void SetProfiler(Profiler* profiler);
  void SetProfiler(std::unique_ptr<Profiler> profiler);
  void AddProfiler(Profiler* profiler);
  void AddProfiler(std::unique_ptr<Profiler> profiler);
  Profiler* GetProfiler();
  SignatureRunner* GetSignatureRunner(const char* key);
  TfLiteStatus ResizeInputTensor(int tensor, const std::vector<int>& dims);
  TfLiteStatus AllocateTensors();
  TfLiteStatus RemoveAllDelegates();
  TfLiteStatus Invoke();

  TfLiteContext* context;  // That of the first subgraph.
};

struct InterpreterBuilder : Storage {
  InterpreterBuilder(const Model* model, const OpResolver& resolver,
                     ErrorReporter* reporter, const InterpreterOptions* options,
                     const Allocation* allocation);
  ~InterpreterBuilder();
  void AddDelegate(TfLiteDelegate* delegate);
  TfLiteStatus operator()(std::unique_ptr<Interpreter>* made, int threads);
};

}  // namespace impl
}  // namespace tflite

// NOLINTEND(readability-identifier-naming)

#endif  // RINGTRACE_TOOLS_TFLITE_DEMO_TFLITE_ABI_H_
