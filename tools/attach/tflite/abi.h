// The layouts of TensorFlow Lite's C structs and of its Profiler, as far as
// they are read here. They are the same from 2.14 to 2.21, and in LiteRT up to
// 2.1. Nothing here needs the runtime to be linked.

#ifndef RINGTRACE_TOOLS_ATTACH_TFLITE_ABI_H_
#define RINGTRACE_TOOLS_ATTACH_TFLITE_ABI_H_

#include <cstddef>
#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming): the names are TensorFlow Lite's.

// Of the structs that are only pointed to, the later fields are left out.
// `unused` stands for fields that nothing here reads.

enum TfLiteStatus : int { kTfLiteOk, kTfLiteError };
enum TfLiteType : int { kTfLiteFloat32 = 1, kTfLiteInt32 = 2 };
enum TfLiteAllocationType : int {
  kTfLiteMmapRo = 1,
  kTfLiteArenaRw = 2,
  kTfLiteArenaRwPersistent = 3,
  kTfLiteDynamic = 4,
  kTfLitePersistentRo = 5
};
enum TfLiteDelegateFlags : int64_t {
  kTfLiteDelegateFlagsAllowDynamicTensors = 1,
  kTfLiteDelegateFlagsPerOperatorProfiling = 4
};

struct TfLiteContext;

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
  void* unused_delegate;
  int32_t unused_buffer[2];
  void* unused[4];
};

struct TfLiteDelegate {
  void* data;
  TfLiteStatus (*Prepare)(TfLiteContext* context, TfLiteDelegate* delegate);
  void* unused_buffer_calls[3];
  int64_t flags;
  void* unused_builder;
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
  void* unused_calls[3];
  TfLiteStatus (*invoke)(TfLiteContext* context, TfLiteNode* node);
  void* unused_call;
  int32_t builtin_code;
  const char* custom_name;
  int unused_version;
  void* registration_external;  // If set, it is called in place of `invoke`.
};

// A subgraph, as its kernels and delegates see it.
struct TfLiteContext {
  size_t tensors_size;
  TfLiteStatus (*GetExecutionPlan)(TfLiteContext* context,
                                   TfLiteIntArray** plan);
  TfLiteTensor* tensors;
  void* subgraph;
  void* unused_tensor_calls[3];
  TfLiteStatus (*GetNodeAndRegistration)(TfLiteContext* context, int index,
                                         TfLiteNode** node,
                                         TfLiteRegistration** registration);
  void* unused_call;
  int unused_threads;
  void* unused_context_calls[2];
  bool unused_flag;
  void* profiler;
};

extern "C" const char* TfLiteTypeGetName(TfLiteType type);

namespace tflite {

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

}  // namespace tflite

// NOLINTEND(readability-identifier-naming)

#endif  // RINGTRACE_TOOLS_ATTACH_TFLITE_ABI_H_
