// Functions that take the place of a kernel's `invoke`. Each belongs to one
// kernel for good, so a call reaches that kernel wherever the runtime has
// copied the pointer to, and whatever has become of our other state.

#ifndef RINGTRACE_TOOLS_ATTACH_TFLITE_STAND_INS_H_
#define RINGTRACE_TOOLS_ATTACH_TFLITE_STAND_INS_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <utility>

#include "tools/attach/tflite/abi.h"

namespace ringtrace::attach::lite {

using Kernel = decltype(TfLiteRegistration::invoke);

// A stand-in passes its kernel and its arguments to `kHook`.
template <TfLiteStatus (*kHook)(Kernel, TfLiteContext*, TfLiteNode*)>
class StandIns {
 public:
  // `kernel` itself if it is a stand-in. Null if there is no room.
  static Kernel For(Kernel kernel) {
    static constexpr std::array<Kernel, kRoom> kStandIns =
        All(std::make_index_sequence<kRoom>());
    for (size_t place = 0; place < kRoom; ++place) {
      if (kStandIns[place] == kernel) return kernel;
      Kernel found = kernels_[place].load();
      if ((found == nullptr &&
           kernels_[place].compare_exchange_strong(found, kernel)) ||
          found == kernel) {
        return kStandIns[place];
      }
    }
    return nullptr;
  }

 private:
  // Nodes of one type share a kernel, and there are some 200 types.
  static constexpr size_t kRoom = 256;

  template <size_t kPlace>
  static TfLiteStatus Call(TfLiteContext* context, TfLiteNode* node) {
    return kHook(kernels_[kPlace].load(), context, node);
  }

  template <size_t... kPlaces>
  static constexpr std::array<Kernel, kRoom> All(
      std::index_sequence<kPlaces...>) {
    return {&Call<kPlaces>...};
  }

  static inline std::atomic<Kernel> kernels_[kRoom];
};

}  // namespace ringtrace::attach::lite

#endif  // RINGTRACE_TOOLS_ATTACH_TFLITE_STAND_INS_H_
