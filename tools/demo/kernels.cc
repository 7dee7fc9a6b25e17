#include "tools/demo/kernels.h"

#include <xnnpack.h>

#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace ringtrace::demo {
namespace {

constexpr float kNoLimit = std::numeric_limits<float>::infinity();

void CheckXnn(xnn_status status, const std::string& what) {
  if (status == xnn_status_success) return;
  throw std::runtime_error("XNNPACK failed in " + what + " with status " +
                           std::to_string(status));
}

size_t Channels(const TensorPtr& tensor) {
  return static_cast<size_t>(tensor->shape.back());
}

// A graph of one operator. XNNPACK's interface for graphs, unlike that for
// single operators, is the same in its versions of 2022 and 2024.
class XnnGraph {
 public:
  // The inputs have the ids from 0 on, and `out` the next.
  XnnGraph(std::string name, std::vector<TensorPtr> inputs,
           const TensorPtr& out)
      : name_(std::move(name)), tensors_(std::move(inputs)) {
    tensors_.push_back(out);
    const auto count = static_cast<uint32_t>(tensors_.size());
    CheckXnn(xnn_initialize(nullptr), "its initialization");
    xnn_subgraph_t graph = nullptr;
    CheckXnn(xnn_create_subgraph(count, /*flags=*/0, &graph), name_);
    graph_.reset(graph, xnn_delete_subgraph);
    for (uint32_t id = 0; id < count; ++id) {
      const Shape& shape = tensors_[id]->shape;
      Define({shape.begin(), shape.end()}, nullptr, id,
             id + 1 < count ? XNN_VALUE_FLAG_EXTERNAL_INPUT
                            : XNN_VALUE_FLAG_EXTERNAL_OUTPUT);
    }
  }

  xnn_subgraph_t get() const { return graph_.get(); }

  // Returns its id. Finish copies the values.
  uint32_t Constant(const std::vector<size_t>& shape,
                    const std::vector<float>& values) {
    return Define(shape, values.data(), XNN_INVALID_VALUE_ID, /*flags=*/0);
  }

  // `defined` is the result of adding the operator.
  Node Finish(xnn_status defined) const {
    CheckXnn(defined, name_);
    xnn_runtime_t raw = nullptr;
    CheckXnn(xnn_create_runtime(get(), &raw), name_);
    const std::shared_ptr<xnn_runtime> runtime(raw, xnn_delete_runtime);

    Node node;
    node.name = name_;
    std::vector<xnn_external_value> values;
    for (const TensorPtr& tensor : tensors_) {
      values.push_back(
          {static_cast<uint32_t>(values.size()), tensor->data.data()});
      node.input_shapes.push_back(tensor->shape);
    }
    node.input_shapes.pop_back();
    node.output_shape = tensors_.back()->shape;
    CheckXnn(xnn_setup_runtime(raw, values.size(), values.data()), name_);
    node.kernel = [runtime, name = name_, tensors = tensors_](const RunGraph&) {
      CheckXnn(xnn_invoke_runtime(runtime.get()), name);
    };
    return node;
  }

 private:
  uint32_t Define(const std::vector<size_t>& shape, const float* values,
                  uint32_t id, uint32_t flags) {
    CheckXnn(xnn_define_tensor_value(get(), xnn_datatype_fp32, shape.size(),
                                     shape.data(), values, id, flags, &id),
             name_);
    return id;
  }

  std::string name_;
  std::vector<TensorPtr> tensors_;
  std::shared_ptr<xnn_subgraph> graph_;
};

Node WithCost(Node node, const Weights& weights, const TensorPtr& out) {
  const auto kernel = static_cast<int64_t>(weights.kernel.size());
  node.parameters = kernel + static_cast<int64_t>(weights.bias.size());
  node.multiply_adds = kernel * static_cast<int64_t>(out->size / Channels(out));
  return node;
}

}  // namespace

TensorPtr MakeTensor(Shape shape, float value) {
  size_t size = 1;
  for (const int64_t extent : shape) size *= static_cast<size_t>(extent);
  std::vector<float> data(size + XNN_EXTRA_BYTES / sizeof(float), value);
  return std::make_shared<Tensor>(
      Tensor{std::move(shape), size, std::move(data)});
}

Node ConvolutionNode(const Convolution& how, const Weights& weights,
                     const TensorPtr& in, const TensorPtr& out) {
  const uint32_t pad = how.window / 2;
  const auto groups = static_cast<uint32_t>(how.depthwise ? Channels(in) : 1);
  XnnGraph graph(how.depthwise ? "DepthwiseConv2D" : "Conv2D", {in}, out);
  const uint32_t kernel = graph.Constant(
      {Channels(out), how.window, how.window, Channels(in) / groups},
      weights.kernel);
  const uint32_t bias = graph.Constant({Channels(out)}, weights.bias);
  const Node node = graph.Finish(xnn_define_convolution_2d(
      graph.get(), pad, pad, pad, pad, how.window, how.window, how.stride,
      how.stride, /*dilation_height=*/1, /*dilation_width=*/1, groups,
      Channels(in) / groups, Channels(out) / groups, how.relu6 ? 0 : -kNoLimit,
      how.relu6 ? 6 : kNoLimit, /*input_id=*/0, kernel, bias, /*output_id=*/1,
      /*flags=*/0));
  return WithCost(node, weights, out);
}

Node FullyConnectedNode(const Weights& weights, const TensorPtr& in,
                        const TensorPtr& out) {
  XnnGraph graph("FullyConnected", {in}, out);
  const uint32_t kernel =
      graph.Constant({Channels(out), Channels(in)}, weights.kernel);
  const uint32_t bias = graph.Constant({Channels(out)}, weights.bias);
  const Node node = graph.Finish(xnn_define_fully_connected(
      graph.get(), -kNoLimit, kNoLimit, /*input_id=*/0, kernel, bias,
      /*output_id=*/1, /*flags=*/0));
  return WithCost(node, weights, out);
}

Node AveragePoolNode(const TensorPtr& in, const TensorPtr& out) {
  const XnnGraph graph("AveragePool2D", {in}, out);
  return graph.Finish(xnn_define_global_average_pooling_2d(
      graph.get(), -kNoLimit, kNoLimit, /*input_id=*/0, /*output_id=*/1,
      /*flags=*/0));
}

Node AddNode(const TensorPtr& a, const TensorPtr& b, const TensorPtr& out) {
  const XnnGraph graph("Add", {a, b}, out);
  return graph.Finish(xnn_define_add2(graph.get(), -kNoLimit, kNoLimit,
                                      /*input1_id=*/0, /*input2_id=*/1,
                                      /*output_id=*/2, /*flags=*/0));
}

Node NegNode(const TensorPtr& in, const TensorPtr& out) {
  const XnnGraph graph("Neg", {in}, out);
  return graph.Finish(xnn_define_negate(graph.get(), /*input_id=*/0,
                                        /*output_id=*/1, /*flags=*/0));
}

}  // namespace ringtrace::demo
