// Whether the shape that TensorFlow Lite holds for a node's result is still the
// one that its inputs give. XNNPACK follows a resized input by itself, and
// leaves the tensors within its partition as the model's file has them.

#ifndef RINGTRACE_INTERNAL_TFLITE_SHAPES_H_
#define RINGTRACE_INTERNAL_TFLITE_SHAPES_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "ringtrace/internal/op_kinds.h"

namespace ringtrace::internal {

// `options` are the node's, which begin with padding and strides. Its dilations
// are at `dilations`. Both pairs have the width first.
inline bool ConvolutionGives(const Shape& in, const Shape& weights,
                             const int32_t* options, size_t dilations,
                             const Shape& out) {
  constexpr int32_t kSamePadding = 1;
  if (in.size() != 4 || weights.size() != 4 || out.size() != 4 ||
      in[0] != out[0])
    return false;
  for (const size_t axis : {size_t{1}, size_t{2}}) {
    const int64_t stride = options[3 - axis];
    const int64_t reach =
        options[0] == kSamePadding
            ? 0
            : (weights[axis] - 1) * options[dilations + 2 - axis];
    if (stride < 1 || out[axis] != (in[axis] - reach + stride - 1) / stride)
      return false;
  }
  return true;
}

inline bool BroadcastGives(const Shapes& in, const Shape& out) {
  Shape widest;  // From the innermost dimension outward.
  for (const Shape& shape : in) {
    widest.resize(std::max(widest.size(), shape.size()), 1);
    for (size_t i = 0; i < shape.size(); ++i)
      widest[i] = std::max(widest[i], shape[shape.size() - 1 - i]);
  }
  return std::equal(widest.rbegin(), widest.rend(), out.begin(), out.end());
}

// `pads` has a pair for each dimension.
inline bool PadGives(Shape in, const int32_t* pads, const Shape& out) {
  for (size_t i = 0; i < in.size(); ++i)
    in[i] += int64_t{pads[2 * i]} + pads[2 * i + 1];
  return in == out;
}

// False also if there is no rule for `type`. `numbers` are a convolution's
// options or the second input of a pad, and may be null.
inline bool TfLiteOpGives(std::string_view type, bool elementwise,
                          const Shapes& in, const int32_t* numbers,
                          const Shape& out) {
  if (in.empty()) return false;
  if (elementwise) return BroadcastGives(in, out);
  if (type == "RESHAPE") return flops::Elements(in[0]) == flops::Elements(out);
  if (in.size() < 2) return false;
  if (type == "FULLY_CONNECTED") {
    return flops::Times(flops::Elements(in[0]), flops::Size(in[1], 0)) ==
           flops::Times(flops::Elements(out), flops::Size(in[1], -1));
  }
  if (numbers == nullptr) return false;
  if (type == "PAD")
    return flops::Elements(in[1]) == 2 * in[0].size() &&
           PadGives(in[0], numbers, out);
  if (type == "CONV_2D") return ConvolutionGives(in[0], in[1], numbers, 4, out);
  return type == "DEPTHWISE_CONV_2D" &&
         ConvolutionGives(in[0], in[1], numbers, 5, out);
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_TFLITE_SHAPES_H_
