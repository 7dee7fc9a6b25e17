// As much of ggml as the adapter uses, so that it compiles without ggml. The
// functions, and the constants that move between releases, are variables that
// LoadGgml fills from the program's own copy. It also checks this layout.

#ifndef RINGTRACE_TOOLS_ATTACH_GGML_INCLUDE_GGML_H_
#define RINGTRACE_TOOLS_ATTACH_GGML_INCLUDE_GGML_H_

#include <cstddef>
#include <cstdint>

// There is always a scheduler to ask.
#define RINGTRACE_INTERNAL_GGML_DEVICES 0

// NOLINTBEGIN(readability-identifier-naming): the names are ggml's.

struct ggml_tensor {
  int type;
  void* buffer;
  int64_t ne[4];
  size_t unused_strides[4];
  int op;
  int32_t unused_options[16];
  int32_t flags;
  ggml_tensor* src[10];
  ggml_tensor* view_src;
  size_t unused_offset;
  void* data;
  char name[64];  // A build may make it longer.
};

using ggml_backend_t = void*;
using ggml_backend_sched_t = void*;

// Model files store the first, and the second has never moved.
inline constexpr int GGML_TYPE_I32 = 26;
inline constexpr int GGML_BACKEND_BUFFER_USAGE_WEIGHTS = 1;

inline int GGML_OP_NONE, GGML_OP_VIEW, GGML_OP_RESHAPE, GGML_OP_PERMUTE,
    GGML_OP_TRANSPOSE, GGML_OP_GET_ROWS, GGML_OP_ROPE, GGML_OP_MUL_MAT,
    GGML_OP_MUL_MAT_ID, GGML_OP_OUT_PROD;

struct ggml_tensor_flag {
  static inline int32_t GGML_TENSOR_FLAG_COMPUTE;  // 0 in older releases.
};

inline const char* (*ggml_op_desc)(const ggml_tensor*);
inline const char* (*ggml_type_name)(int);
inline int (*ggml_graph_n_nodes)(void* graph);
inline ggml_tensor* (*ggml_graph_node)(void* graph, int);
inline const char* (*ggml_backend_name)(ggml_backend_t);
inline const char* (*ggml_backend_buffer_name)(void*);
inline bool (*ggml_backend_buffer_is_host)(void*);
inline int (*ggml_backend_buffer_get_usage)(void*);
inline void (*ggml_backend_tensor_get)(const ggml_tensor*, void*, size_t,
                                       size_t);
inline ggml_backend_t (*ggml_backend_sched_get_tensor_backend)(
    ggml_backend_sched_t, ggml_tensor*);
inline void (*ggml_backend_sched_set_eval_callback)(
    ggml_backend_sched_t, bool (*)(ggml_tensor*, bool, void*), void*);
inline int (*ggml_backend_sched_graph_compute)(ggml_backend_sched_t, void*);
inline int (*ggml_backend_sched_graph_compute_async)(ggml_backend_sched_t,
                                                     void*);

// NOLINTEND(readability-identifier-naming)

#endif  // RINGTRACE_TOOLS_ATTACH_GGML_INCLUDE_GGML_H_
