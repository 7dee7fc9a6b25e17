#include "tools/attach/ggml/load.h"

#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "tools/attach/ggml/include/ggml.h"

namespace ringtrace::attach {
namespace {

#define RINGTRACE_FIND(function) library.Find(#function, function)

bool FindFunctions(const Library& library) {
  return RINGTRACE_FIND(ggml_op_desc) && RINGTRACE_FIND(ggml_type_name) &&
         RINGTRACE_FIND(ggml_graph_n_nodes) &&
         RINGTRACE_FIND(ggml_graph_node) && RINGTRACE_FIND(ggml_backend_name) &&
         RINGTRACE_FIND(ggml_backend_buffer_name) &&
         RINGTRACE_FIND(ggml_backend_buffer_is_host) &&
         RINGTRACE_FIND(ggml_backend_buffer_get_usage) &&
         RINGTRACE_FIND(ggml_backend_tensor_get) &&
         RINGTRACE_FIND(ggml_backend_sched_get_tensor_backend) &&
         RINGTRACE_FIND(ggml_backend_sched_set_eval_callback) &&
         RINGTRACE_FIND(ggml_backend_sched_graph_compute) &&
         RINGTRACE_FIND(ggml_backend_sched_graph_compute_async);
}

bool FindOps(const Library& library) {
  const char* (*ggml_op_name)(int) = nullptr;
  if (!RINGTRACE_FIND(ggml_op_name)) return false;
  const std::pair<std::string_view, int*> wanted[] = {
      {"NONE", &GGML_OP_NONE},
      {"VIEW", &GGML_OP_VIEW},
      {"RESHAPE", &GGML_OP_RESHAPE},
      {"PERMUTE", &GGML_OP_PERMUTE},
      {"TRANSPOSE", &GGML_OP_TRANSPOSE},
      {"GET_ROWS", &GGML_OP_GET_ROWS},
      {"ROPE", &GGML_OP_ROPE},
      {"MUL_MAT", &GGML_OP_MUL_MAT},
      {"MUL_MAT_ID", &GGML_OP_MUL_MAT_ID},
      {"OUT_PROD", &GGML_OP_OUT_PROD}};
  // Nothing says how many there are, but no release has had fewer than this.
  constexpr int kLeastOps = 70;
  size_t found = 0;
  for (int op = 0; op < kLeastOps && found < std::size(wanted); ++op) {
    for (const auto& [name, number] : wanted) {
      if (name != ggml_op_name(op)) continue;
      *number = op;
      ++found;
    }
  }
  return found == std::size(wanted);
}

// ggml has no version to go by. So this has it build a small graph, and sees
// whether each field is where we would look for it.
bool CheckLayout(const Library& library) {
  struct Options {
    size_t bytes;
    void* memory;
    bool no_data;
  };
  void* (*ggml_init)(Options) = nullptr;
  void (*ggml_free)(void*) = nullptr;
  size_t (*ggml_tensor_overhead)() = nullptr;
  ggml_tensor* (*ggml_new_tensor_2d)(void*, int, int64_t, int64_t) = nullptr;
  ggml_tensor* (*ggml_transpose)(void*, ggml_tensor*) = nullptr;
  ggml_tensor* (*ggml_mul_mat)(void*, ggml_tensor*, ggml_tensor*) = nullptr;
  const char* (*ggml_get_name)(const ggml_tensor*) = nullptr;
  void* (*ggml_get_data)(const ggml_tensor*) = nullptr;
  void* (*ggml_new_graph_custom)(void*, size_t, bool) = nullptr;
  void (*ggml_build_forward_expand)(void*, ggml_tensor*) = nullptr;
  if (!(RINGTRACE_FIND(ggml_init) && RINGTRACE_FIND(ggml_free) &&
        RINGTRACE_FIND(ggml_tensor_overhead) &&
        RINGTRACE_FIND(ggml_new_tensor_2d) && RINGTRACE_FIND(ggml_transpose) &&
        RINGTRACE_FIND(ggml_mul_mat) && RINGTRACE_FIND(ggml_get_name) &&
        RINGTRACE_FIND(ggml_get_data) &&
        RINGTRACE_FIND(ggml_new_graph_custom) &&
        RINGTRACE_FIND(ggml_build_forward_expand)) ||
      ggml_tensor_overhead() < sizeof(ggml_tensor)) {
    return false;
  }
  void* const context = ggml_init({size_t{1} << 16, nullptr, false});
  if (context == nullptr) return false;
  constexpr int kF32 = 0;
  ggml_tensor* const left = ggml_new_tensor_2d(context, kF32, 3, 5);
  ggml_tensor* const right = ggml_new_tensor_2d(context, kF32, 3, 7);
  ggml_tensor* const whole = ggml_new_tensor_2d(context, GGML_TYPE_I32, 1, 1);
  ggml_tensor* const product = ggml_mul_mat(context, left, right);
  const ggml_tensor* const view = ggml_transpose(context, product);
  const int32_t flags_before = product->flags;
  ggml_build_forward_expand(ggml_new_graph_custom(context, 8, false), product);
  constexpr int32_t kCompute = 16;
  ggml_tensor_flag::GGML_TENSOR_FLAG_COMPUTE = product->flags;
  const bool fits = ggml_get_name(product) == product->name &&
                    ggml_get_data(product) == product->data &&
                    product->buffer == nullptr &&
                    whole->type == GGML_TYPE_I32 && product->ne[0] == 5 &&
                    product->ne[1] == 7 && product->ne[3] == 1 &&
                    product->op == GGML_OP_MUL_MAT && product->src[0] == left &&
                    product->src[1] == right && view->view_src == product &&
                    flags_before == 0 && (product->flags & ~kCompute) == 0;
  ggml_free(context);
  return fits;
}

enum class Verdict : uint8_t { kNone, kPending, kKnown, kUnknown };

// Of the first library that is asked about. The check needs the loader's lock,
// which a thread in a library's constructor holds. So none waits for long.
Verdict VerdictOnFirst(const Library& library) {
  static std::atomic<Verdict> verdict = Verdict::kNone;
  Verdict none = Verdict::kNone;
  if (verdict.compare_exchange_strong(none, Verdict::kPending)) {
    const bool known =
        FindFunctions(library) && FindOps(library) && CheckLayout(library);
    verdict = known ? Verdict::kKnown : Verdict::kUnknown;
  }
  for (int ms = 0; ms < 1000 && verdict == Verdict::kPending; ++ms)
    usleep(1000);
  return verdict;
}

}  // namespace

bool LoadGgml(const Library& library) {
  const Verdict verdict = VerdictOnFirst(library);
  if (verdict == Verdict::kPending) {
    Note(
        "a model of ggml has no ops, since it ran while ggml was being "
        "checked");
    return false;
  }
  const bool known = verdict == Verdict::kKnown;
  decltype(ggml_op_desc) own = nullptr;
  if (known && library.Find("ggml_op_desc", own) && own == ggml_op_desc)
    return true;
  Note("the ggml of " + library.path() +
       (known ? " is a second copy in its process"
              : " is of a version that ringtrace does not know") +
       ", so its runs have no ops");
  return false;
}

}  // namespace ringtrace::attach
