// As much of TensorFlow Lite 2.19.1's binary interface as runs a model. The
// package that has this library has none of its headers. A program of your own
// includes the real ones, and nothing of this.

#ifndef RINGTRACE_TOOLS_TFLITE_DEMO_TFLITE_ABI_H_
#define RINGTRACE_TOOLS_TFLITE_DEMO_TFLITE_ABI_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): the names are TensorFlow Lite's.

// Of the structs that are only pointed to, the later fields are left out.
// `unused` stands for fields that nothing here reads.

enum TfLiteStatus : int { kTfLiteOk };
enum TfLiteType : int { kTfLiteFloat32 = 1, kTfLiteInt32 = 2 };
enum TfLiteAllocationType : int {
  kTfLiteMmapRo = 1,
  kTfLiteArenaRw = 2,
  kTfLiteDynamic = 4
};

struct TfLiteIntArray {
  int size;
  __extension__ int data[];
};

struct TfLiteTensor {
  TfLiteType type;
  union {
    char* raw;
    float* f;
  } data;
  TfLiteIntArray* dims;
  int32_t unused_quantization[2];
  TfLiteAllocationType allocation_type;
  size_t bytes;
  const void* unused_allocation;
  const char* name;
  void* unused[6];
};

struct TfLiteDelegate {
  void* unused[5];
  int64_t flags;
};

struct TfLiteDelegateParams {
  TfLiteDelegate* delegate;
  TfLiteIntArray* nodes_to_replace;
};

struct TfLiteNode {
  TfLiteIntArray* inputs;
  TfLiteIntArray* outputs;
  void* unused_state[3];
  void* builtin_data;
  void* unused_options[2];
  TfLiteDelegate* delegate;
  bool unused_flag;
};

struct TfLiteRegistration {
  void* unused[5];
  int32_t builtin_code;
  const char* custom_name;
};

extern "C" const char* TfLiteTypeGetName(TfLiteType type);

namespace tflite {

struct Model;
class Allocation;
class ErrorReporter;
class InterpreterOptions;
class OpResolver;

ErrorReporter* DefaultErrorReporter();
bool Verify(const void* model, size_t bytes, const OpResolver& resolver,
            ErrorReporter* reporter);

class Profiler {
 public:
  enum class EventType {
    DEFAULT = 1,
    OPERATOR_INVOKE_EVENT = 2,
    DELEGATE_OPERATOR_INVOKE_EVENT = 4,
    DELEGATE_PROFILED_OPERATOR_INVOKE_EVENT = 8,
    GENERAL_RUNTIME_INSTRUMENTATION_EVENT = 16,
  };

  // In the order of the library's table.
  virtual ~Profiler() = default;
  virtual uint32_t BeginEvent(const char*, EventType, int64_t, int64_t) = 0;
  virtual void EndEvent(uint32_t, int64_t, int64_t) = 0;
  virtual void EndEvent(uint32_t) = 0;
  virtual void AddEvent(const char*, EventType, uint64_t, int64_t, int64_t) = 0;
  virtual void AddEventWithData(const char*, EventType, const void*) {}
};

class Subgraph {
 public:
  TfLiteStatus GetExecutionPlan(TfLiteIntArray** plan);
  TfLiteStatus GetNodeAndRegistration(int index, TfLiteNode** node,
                                      TfLiteRegistration** registration);
};

struct Context {
  size_t tensors_size;
  void* unused;
  TfLiteTensor* tensors;
  Subgraph* subgraph;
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

struct Interpreter {
  ~Interpreter();
  void SetProfiler(Profiler* profiler);
  TfLiteStatus ResizeInputTensor(int tensor, const std::vector<int>& dims);
  TfLiteStatus AllocateTensors();
  TfLiteStatus RemoveAllDelegates();
  TfLiteStatus Invoke();

  Context* context;  // That of the first subgraph.
};

struct InterpreterBuilder : Storage {
  InterpreterBuilder(const Model* model, const OpResolver& resolver,
                     ErrorReporter* reporter, const InterpreterOptions* options,
                     const Allocation* allocation);
  ~InterpreterBuilder();
  TfLiteStatus operator()(std::unique_ptr<Interpreter>* made, int threads);
};

}  // namespace impl
}  // namespace tflite

// NOLINTEND(readability-identifier-naming)

#endif  // RINGTRACE_TOOLS_TFLITE_DEMO_TFLITE_ABI_H_
