// Tells which node of a TensorFlow Lite model each of XNNPACK's ops is. XNNPACK
// names only a kernel for each. It keeps the nodes' order, but fuses some away
// and adds conversions of its own.

#ifndef RINGTRACE_INTERNAL_XNNPACK_MATCH_H_
#define RINGTRACE_INTERNAL_XNNPACK_MATCH_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace ringtrace::internal {

// A builtin op of TensorFlow Lite, and how the name of its kernel may begin.
struct XnnpackKind {
  int32_t builtin_code;  // The model format fixes these for good.
  std::string_view type;
  std::string_view kernels[2];
  // It has weights. XNNPACK neither fuses such an op away nor makes one up.
  bool anchor = false;
};

inline constexpr std::string_view kUnaryKernel = "Unary Elementwise";
inline constexpr std::string_view kBinaryKernel = "Binary Elementwise";

inline constexpr XnnpackKind kXnnpackKinds[] = {
    {3, "CONV_2D", {"Convolution", "Fully Connected"}, true},
    {4, "DEPTHWISE_CONV_2D", {"Convolution"}, true},
    {9,
     "FULLY_CONNECTED",
     {"Fully Connected", "Dynamic Fully Connected"},
     true},
    {67, "TRANSPOSE_CONV", {"Deconvolution"}, true},
    {126, "BATCH_MATMUL", {"Batch Matrix Multiply"}, true},
    {0, "ADD", {kBinaryKernel, "Add"}},
    {18, "MUL", {kBinaryKernel, "Multiply"}},
    {41, "SUB", {kBinaryKernel, "Subtract"}},
    {42, "DIV", {kBinaryKernel, "Divide"}},
    {54, "PRELU", {kBinaryKernel, "PReLU"}},
    {14, "LOGISTIC", {kUnaryKernel, "Sigmoid"}},
    {19, "RELU", {kUnaryKernel, "Clamp"}},
    {21, "RELU6", {kUnaryKernel, "Clamp"}},
    {28, "TANH", {kUnaryKernel, "Tanh"}},
    {98, "LEAKY_RELU", {kUnaryKernel, "Leaky ReLU"}},
    {117, "HARD_SWISH", {kUnaryKernel, "HardSwish"}},
    {114, "QUANTIZE", {kUnaryKernel, "Convert"}},
    {22, "RESHAPE", {"Copy"}},
    {1, "AVERAGE_POOL_2D", {"Average Pooling"}},
    {17, "MAX_POOL_2D", {"Max Pooling"}},
    {23, "RESIZE_BILINEAR", {"Resize Bilinear"}},
    {25, "SOFTMAX", {"Softmax"}},
    {34, "PAD", {"Constant Pad"}},
    {39, "TRANSPOSE", {"Transpose"}},
    {40, "MEAN", {"Mean", "Global Average Pooling"}},
};

// Null for an op that is not in the table.
inline const XnnpackKind* XnnpackKindOf(int32_t builtin_code) {
  for (const XnnpackKind& kind : kXnnpackKinds) {
    if (kind.builtin_code == builtin_code) return &kind;
  }
  return nullptr;
}

inline bool IsElementwise(const XnnpackKind& kind) {
  return kind.kernels[0] == kUnaryKernel || kind.kernels[0] == kBinaryKernel;
}

inline bool MayRunAs(const XnnpackKind* kind, std::string_view kernel) {
  if (kind == nullptr) return false;
  for (const std::string_view start : kind->kernels) {
    if (!start.empty() && kernel.rfind(start, 0) == 0) return true;
  }
  return false;
}

inline bool IsHalfPrecision(std::string_view kernel) {
  return kernel.find("F16") != kernel.npos;
}

inline constexpr size_t kNoMatch = SIZE_MAX;

// For each of the kernels of one partition, its place in `nodes` or kNoMatch.
// Anchors pair up in order, if all of them can. The ops between two anchors do
// so if they are as many as the nodes there, and each fits its node.
inline std::vector<size_t> MatchXnnpack(
    const std::vector<const XnnpackKind*>& nodes,
    const std::vector<std::string_view>& kernels) {
  std::vector<size_t> node_anchors;
  std::vector<size_t> kernel_anchors;
  // In half precision it adds conversions that go by the name of a unary op.
  bool converts = false;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i] != nullptr && nodes[i]->anchor) node_anchors.push_back(i);
  }
  for (size_t i = 0; i < kernels.size(); ++i) {
    converts |= IsHalfPrecision(kernels[i]);
    for (const XnnpackKind& kind : kXnnpackKinds) {
      if (!kind.anchor || !MayRunAs(&kind, kernels[i])) continue;
      kernel_anchors.push_back(i);
      break;
    }
  }

  std::vector<size_t> matches(kernels.size(), kNoMatch);
  if (node_anchors.size() != kernel_anchors.size()) return matches;
  for (size_t i = 0; i < node_anchors.size(); ++i) {
    if (!MayRunAs(nodes[node_anchors[i]], kernels[kernel_anchors[i]]))
      return matches;
  }
  // The end closes the last stretch as an anchor would.
  node_anchors.push_back(nodes.size());
  kernel_anchors.push_back(kernels.size());
  size_t node = 0;
  size_t kernel = 0;
  for (size_t i = 0; i < node_anchors.size(); ++i) {
    const size_t length = kernel_anchors[i] - kernel;
    bool fits = length == node_anchors[i] - node;
    for (size_t j = 0; fits && j < length; ++j) {
      const std::string_view name = kernels[kernel + j];
      fits = MayRunAs(nodes[node + j], name) &&
             !(converts && name.rfind(kUnaryKernel, 0) == 0);
    }
    for (size_t j = 0; fits && j < length; ++j) matches[kernel + j] = node + j;
    if (kernel_anchors[i] < kernels.size())
      matches[kernel_anchors[i]] = node_anchors[i];
    node = node_anchors[i] + 1;
    kernel = kernel_anchors[i] + 1;
  }
  return matches;
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_XNNPACK_MATCH_H_
