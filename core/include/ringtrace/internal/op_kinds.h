// What follows from an op's type and shapes, for adapters and readers alike.

#ifndef RINGTRACE_INTERNAL_OP_KINDS_H_
#define RINGTRACE_INTERNAL_OP_KINDS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ringtrace::internal {

// Shapes list their outermost dimension first. A negative size is not known.
using Shape = std::vector<int64_t>;
using Shapes = std::vector<Shape>;

// Runtimes use the same names for ops whose inputs differ in order and layout.
enum class Runtime : uint8_t { kTfLite, kOnnx, kGgml };

// Each figure in here is 0 if it cannot be known, and so is any product of it.
namespace flops {

inline uint64_t Times(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? 0 : product;
}

// A negative `axis` counts from the end.
inline uint64_t Size(const Shape& shape, int axis) {
  const auto rank = static_cast<int>(shape.size());
  if (axis < -rank || axis >= rank) return 0;
  const int64_t size =
      shape[static_cast<size_t>(axis < 0 ? axis + rank : axis)];
  return size > 0 ? static_cast<uint64_t>(size) : 0;
}

inline uint64_t Elements(const Shape& shape) {
  uint64_t elements = 1;
  for (const int64_t size : shape) {
    elements = Times(elements, size > 0 ? static_cast<uint64_t>(size) : 0);
  }
  return elements;
}

// Each element of `data` meets the weights of one of its channels, which
// `weights` has along `axis`.
inline uint64_t Convolution(const Shape& data, int data_axis,
                            const Shape& weights, int axis) {
  const uint64_t channels = Size(weights, axis);
  if (channels == 0 || channels != Size(data, data_axis) ||
      weights.size() != data.size()) {
    return 0;
  }
  return Times(Elements(data), Elements(weights) / channels);
}

// For a left operand that may be transposed: one of its last two sizes is the
// result's number of rows, and the other is summed over.
inline uint64_t EitherWayProduct(const Shape& left, const Shape& out) {
  const uint64_t rows = Size(out, -2);
  const uint64_t depth = Size(left, -2) == rows   ? Size(left, -1)
                         : Size(left, -1) == rows ? Size(left, -2)
                                                  : 0;
  return Times(Elements(out), depth);
}

// Each query meets each key, and each of those scores a value. Masked positions
// count too.
inline uint64_t Attention(const Shape& query, const Shape& key,
                          const Shape& out) {
  if (query.size() != key.size() || Size(query, -1) != Size(key, -1)) return 0;
  const uint64_t scores = Times(Elements(query), Size(key, -2));
  const uint64_t values = Times(Elements(out), Size(key, -2));
  return scores == 0 || values == 0 || scores + values < scores
             ? 0
             : scores + values;
}

inline uint64_t TfLiteMultiplyAdds(std::string_view type, const Shapes& in,
                                   const Shape& out) {
  if (in.size() < 2) return 0;
  if (type == "CONV_2D") return Convolution(out, -1, in[1], 0);
  if (type == "DEPTHWISE_CONV_2D" || type == "CONV_3D")
    return Convolution(out, -1, in[1], -1);
  if (type == "TRANSPOSE_CONV" && in.size() > 2)
    return Convolution(in[2], -1, in[1], -1);
  if (type == "FULLY_CONNECTED") return Times(Elements(out), Size(in[1], -1));
  return type == "BATCH_MATMUL" ? EitherWayProduct(in[0], out) : 0;
}

// ONNX Runtime does not list weights that it has repacked. So products go by
// their left operand alone, and a convolution checks that it has its weights.
inline uint64_t OnnxMultiplyAdds(std::string_view type, const Shapes& in,
                                 const Shapes& outputs) {
  const Shape& out = outputs[0];
  const auto any_of = [type](std::initializer_list<std::string_view> types) {
    return std::find(types.begin(), types.end(), type) != types.end();
  };
  if (any_of({"MatMul", "MatMulInteger", "MatMulIntegerToFloat", "MatMulNBits",
              "DynamicQuantizeMatMul", "QLinearMatMul"})) {
    return Times(Elements(out), Size(in[0], -1));
  }
  if (any_of({"Gemm", "FusedGemm", "QGemm", "FusedMatMul"}))
    return EitherWayProduct(in[0], out);
  if (in.size() < 2) return 0;
  if (any_of({"Conv", "FusedConv", "ConvInteger"}))
    return Convolution(out, 1, in[1], 0);
  if (type == "ConvTranspose") return Convolution(in[0], 1, in[1], 0);
  // With more outputs there is a cache, whose keys count too.
  const bool attends =
      any_of({"Attention", "MultiHeadAttention"}) && outputs.size() == 1;
  return attends ? Attention(in[0], in[1], out) : 0;
}

inline uint64_t GgmlMultiplyAdds(std::string_view type, const Shapes& in,
                                 const Shape& out) {
  if (in.size() < 2) return 0;
  if (type == "MUL_MAT" || type == "MUL_MAT_ID")
    return Times(Elements(out), Size(in[0], -1));
  if (type == "CONV_2D" || type == "CONV_2D_DW")
    return Convolution(out, 1, in[0], 0);
  return type == "FLASH_ATTN_EXT" ? Attention(in[0], in[1], out) : 0;
}

}  // namespace flops

// The floating-point operations of a convolution, a matrix product or an
// attention: twice its multiply-adds, without bias or activation. 0 for other
// ops, and if the shapes do not settle it. ggml's shapes must have rank 4.
inline uint64_t FlopsOf(Runtime runtime, std::string_view type,
                        const Shapes& inputs, const Shapes& outputs) {
  if (inputs.empty() || outputs.empty()) return 0;
  return flops::Times(2,
                      runtime == Runtime::kTfLite
                          ? flops::TfLiteMultiplyAdds(type, inputs, outputs[0])
                      : runtime == Runtime::kOnnx
                          ? flops::OnnxMultiplyAdds(type, inputs, outputs)
                          : flops::GgmlMultiplyAdds(type, inputs, outputs[0]));
}

// "f32" for "FLOAT32" or "float", "u8" for "uint8", and so on.
inline std::string ShortDataType(std::string_view name) {
  std::string type(name);
  for (char& c : type) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  if (type == "float") return "f32";
  if (type == "double") return "f64";
  constexpr std::pair<std::string_view, const char*> kPrefixes[] = {
      {"float", "f"}, {"bfloat", "bf"}, {"int", "i"}, {"uint", "u"}};
  for (const auto& [prefix, brief] : kPrefixes) {
    if (type.rfind(prefix, 0) == 0) return brief + type.substr(prefix.size());
  }
  return type;
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_OP_KINDS_H_
