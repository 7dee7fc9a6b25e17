// The functions of ggml and llama.cpp that we stand in for. See ../wrapped.h.

#ifndef RINGTRACE_TOOLS_ATTACH_GGML_WRAPPED_H_
#define RINGTRACE_TOOLS_ATTACH_GGML_WRAPPED_H_

#include <cstdint>

// NOLINTNEXTLINE(readability-identifier-naming): the name is ggml's.
struct ggml_tensor;

namespace ringtrace::attach {

using GgmlCallback = bool (*)(ggml_tensor* node, bool ask, void* data);

// llama.cpp passes these by value, and their sizes change between releases. On
// all of our architectures, passing on more bytes than there are does no harm.
struct LlamaBatch {
  int32_t tokens;
  const void* unused[3];
  const int32_t* sequence_counts;  // For each token. Both may be null.
  const int32_t* const* sequences;
  const void* more[10];
};
struct LlamaModelOptions {
  const void* unused[32];
};

}  // namespace ringtrace::attach

// clang-format off
#define RINGTRACE_WRAPPED_GGML(X)                                              \
  X(int, ggml_compute, "ggml_backend_sched_graph_compute",                     \
    (void* scheduler, void* graph), (scheduler, graph))                        \
  X(int, ggml_compute_async, "ggml_backend_sched_graph_compute_async",         \
    (void* scheduler, void* graph), (scheduler, graph))                        \
  X(void, ggml_set_callback, "ggml_backend_sched_set_eval_callback",           \
    (void* scheduler, ringtrace::attach::GgmlCallback callback, void* data),   \
    (scheduler, callback, data))                                               \
  X(void, ggml_free, "ggml_backend_sched_free",                                \
    (void* scheduler), (scheduler))                                            \
  X(void*, llama_load, "llama_model_load_from_file",                           \
    (const char* path, ringtrace::attach::LlamaModelOptions options),          \
    (path, options))                                                           \
  X(void*, llama_old_load, "llama_load_model_from_file",                       \
    (const char* path, ringtrace::attach::LlamaModelOptions options),          \
    (path, options))                                                           \
  X(void, llama_unload, "llama_model_free", (void* model), (model))            \
  X(int32_t, llama_decode, "llama_decode",                                     \
    (void* context, ringtrace::attach::LlamaBatch batch), (context, batch))    \
  X(int32_t, llama_encode, "llama_encode",                                     \
    (void* context, ringtrace::attach::LlamaBatch batch), (context, batch))    \
  X(void, llama_free, "llama_free", (void* context), (context))
// clang-format on

#endif  // RINGTRACE_TOOLS_ATTACH_GGML_WRAPPED_H_
