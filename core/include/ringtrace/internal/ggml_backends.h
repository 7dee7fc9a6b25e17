// Which backend runs a node of ggml. The eval callback is not told, and the
// node's buffer does not say: BLAS computes in the CPU's memory.

#ifndef RINGTRACE_INTERNAL_GGML_BACKENDS_H_
#define RINGTRACE_INTERNAL_GGML_BACKENDS_H_

#include <dlfcn.h>
#include <ggml-backend.h>
#include <ggml.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

// That header came just after ggml's list of devices, late in 2024.
#if defined(RINGTRACE_INTERNAL_GGML_DEVICES)
// What stands in for ggml's headers has said.
#elif __has_include(<ggml-cpu.h>)
#define RINGTRACE_INTERNAL_GGML_DEVICES 1
#else
#define RINGTRACE_INTERNAL_GGML_DEVICES 0
#endif

namespace ringtrace::internal {

class GgmlBackends {
 public:
  // A scheduler knows for certain.
  void Ask(ggml_backend_sched_t scheduler) { scheduler_ = scheduler; }

  // llama.cpp keeps its scheduler to itself, but gives it every accelerator on
  // ggml's list of devices. That list is in libggml, which a host that has
  // linked only llama.cpp could not call by name.
  void FollowLlama() {
#if RINGTRACE_INTERNAL_GGML_DEVICES
    if (std::exchange(asked_for_devices_, true)) return;
    const auto count = reinterpret_cast<decltype(&ggml_backend_dev_count)>(
        dlsym(RTLD_DEFAULT, "ggml_backend_dev_count"));
    const auto get = reinterpret_cast<decltype(&ggml_backend_dev_get)>(
        dlsym(RTLD_DEFAULT, "ggml_backend_dev_get"));
    if (count == nullptr || get == nullptr) return;
    accelerators_.emplace();
    for (size_t i = 0; i < count(); ++i) {
      if (ggml_backend_dev_type(get(i)) == GGML_BACKEND_DEVICE_TYPE_ACCEL) {
        accelerators_->push_back(get(i));
      }
    }
#endif
  }

  const char* Of(ggml_tensor& node) const {
    if (scheduler_ != nullptr) {
      ggml_backend_t backend =
          ggml_backend_sched_get_tensor_backend(scheduler_, &node);
      if (backend != nullptr) return ggml_backend_name(backend);
    }
    if (node.buffer == nullptr) return "CPU";
    if (!ggml_backend_buffer_is_host(node.buffer)) {
      return ggml_backend_buffer_name(node.buffer);
    }
    // The accelerators that work in the host's memory take only products.
    if (node.op != GGML_OP_MUL_MAT && node.op != GGML_OP_MUL_MAT_ID &&
        node.op != GGML_OP_OUT_PROD) {
      return "CPU";
    }
#if RINGTRACE_INTERNAL_GGML_DEVICES
    if (accelerators_) {
      // A scheduler gives a node to the first that can take it where it lies.
      for (ggml_backend_dev_t device : *accelerators_) {
        if (Takes(device, node)) return ggml_backend_dev_name(device);
      }
      return "CPU";
    }
#endif
    constexpr int64_t kLeastForBlas = 32;
    return std::min(node.ne[0], node.ne[1]) < kLeastForBlas ? "CPU"
                                                            : "CPU or BLAS";
  }

 private:
#if RINGTRACE_INTERNAL_GGML_DEVICES
  static bool Takes(ggml_backend_dev_t device, const ggml_tensor& node) {
    if (ggml_backend_dev_buffer_type(device) !=
        ggml_backend_buffer_get_type(node.buffer)) {
      return false;
    }
    for (const ggml_tensor* input : node.src) {
      if (input != nullptr && input->buffer != nullptr &&
          !ggml_backend_dev_supports_buft(
              device, ggml_backend_buffer_get_type(input->buffer))) {
        return false;
      }
    }
    return ggml_backend_dev_supports_op(device, &node);
  }

  bool asked_for_devices_ = false;
  std::optional<std::vector<ggml_backend_dev_t>> accelerators_;
#endif
  ggml_backend_sched_t scheduler_ = nullptr;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_GGML_BACKENDS_H_
