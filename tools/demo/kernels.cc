#include "tools/demo/kernels.h"

#include <xnnpack.h>

#include <limits>
#include <stdexcept>
#include <string>
#include <utility>

namespace ringtrace::demo {
namespace {

constexpr float kNoLimit = std::numeric_limits<float>::infinity();

void CheckXnn(xnn_status status, const std::string& what) {
  if (status == xnn_status_success) return;
  throw std::runtime_error("XNNPACK failed in " + what + " with status " +
                           std::to_string(status));
}

size_t Extent(const TensorPtr& tensor, size_t axis) {
  return static_cast<size_t>(tensor->shape[axis]);
}

size_t Channels(const TensorPtr& tensor) {
  return static_cast<size_t>(tensor->shape.back());
}

// `create` makes an operator, and `setup` binds it to `inputs` and `out`.
template <typename Create, typename Setup>
Node XnnNode(const std::string& name, const std::vector<TensorPtr>& inputs,
             const TensorPtr& out, Create create, Setup setup) {
  CheckXnn(xnn_initialize(nullptr), "its initialization");
  xnn_operator_t raw = nullptr;
  CheckXnn(create(&raw), name);
  const std::shared_ptr<xnn_operator> op(raw, xnn_delete_operator);
  CheckXnn(setup(raw), name);

  Node node;
  node.name = name;
  for (const TensorPtr& in : inputs) node.input_shapes.push_back(in->shape);
  node.output_shape = out->shape;
  node.kernel = [op, name, inputs, out](const RunGraph&) {
    CheckXnn(xnn_run_operator(op.get(), nullptr), name);
  };
  return node;
}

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
  const auto create = [&](xnn_operator_t* op) {
    return xnn_create_convolution2d_nhwc_f32(
        pad, pad, pad, pad, how.window, how.window, how.stride, how.stride,
        /*dilation_height=*/1, /*dilation_width=*/1, groups,
        Channels(in) / groups, Channels(out) / groups, Channels(in),
        Channels(out), weights.kernel.data(), weights.bias.data(),
        how.relu6 ? 0 : -kNoLimit, how.relu6 ? 6 : kNoLimit, /*flags=*/0, op);
  };
  const auto setup = [&](xnn_operator_t op) {
    return xnn_setup_convolution2d_nhwc_f32(op, Extent(in, 0), Extent(in, 1),
                                            Extent(in, 2), in->data.data(),
                                            out->data.data(), nullptr);
  };
  const char* name = how.depthwise ? "DepthwiseConv2D" : "Conv2D";
  return WithCost(XnnNode(name, {in}, out, create, setup), weights, out);
}

Node FullyConnectedNode(const Weights& weights, const TensorPtr& in,
                        const TensorPtr& out) {
  const auto create = [&](xnn_operator_t* op) {
    return xnn_create_fully_connected_nc_f32(
        Channels(in), Channels(out), Channels(in), Channels(out),
        weights.kernel.data(), weights.bias.data(), -kNoLimit, kNoLimit,
        /*flags=*/0, op);
  };
  const auto setup = [&](xnn_operator_t op) {
    return xnn_setup_fully_connected_nc_f32(op, Extent(in, 0), in->data.data(),
                                            out->data.data(), nullptr);
  };
  return WithCost(XnnNode("FullyConnected", {in}, out, create, setup), weights,
                  out);
}

Node AveragePoolNode(const TensorPtr& in, const TensorPtr& out) {
  const auto create = [&](xnn_operator_t* op) {
    return xnn_create_global_average_pooling_nwc_f32(
        Channels(in), Channels(in), Channels(out), -kNoLimit, kNoLimit,
        /*flags=*/0, op);
  };
  const auto setup = [&](xnn_operator_t op) {
    return xnn_setup_global_average_pooling_nwc_f32(
        op, Extent(in, 0), Extent(in, 1) * Extent(in, 2), in->data.data(),
        out->data.data(), nullptr);
  };
  return XnnNode("AveragePool2D", {in}, out, create, setup);
}

Node AddNode(const TensorPtr& a, const TensorPtr& b, const TensorPtr& out) {
  const auto create = [](xnn_operator_t* op) {
    return xnn_create_add_nd_f32(-kNoLimit, kNoLimit, /*flags=*/0, op);
  };
  const auto setup = [&](xnn_operator_t op) {
    return xnn_setup_add_nd_f32(op, 1, &a->size, 1, &b->size, a->data.data(),
                                b->data.data(), out->data.data(), nullptr);
  };
  return XnnNode("Add", {a, b}, out, create, setup);
}

Node NegNode(const TensorPtr& in, const TensorPtr& out) {
  const auto create = [&](xnn_operator_t* op) {
    return xnn_create_negate_nc_f32(in->size, in->size, out->size, /*flags=*/0,
                                    op);
  };
  const auto setup = [&](xnn_operator_t op) {
    return xnn_setup_negate_nc_f32(op, /*batch_size=*/1, in->data.data(),
                                   out->data.data(), nullptr);
  };
  return XnnNode("Neg", {in}, out, create, setup);
}

}  // namespace ringtrace::demo
