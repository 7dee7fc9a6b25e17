// What the TensorFlow Lite adapter asks of an interpreter. Its types come as
// template parameters, so that no header of TensorFlow Lite is needed here.

#ifndef RINGTRACE_INTERNAL_TFLITE_MODEL_H_
#define RINGTRACE_INTERNAL_TFLITE_MODEL_H_

#include <cstddef>
#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include "ringtrace/handles.h"
#include "ringtrace/internal/known_ops.h"
#include "ringtrace/internal/mode.h"
#include "ringtrace/internal/op_kinds.h"
#include "ringtrace/internal/shape_classes.h"
#include "ringtrace/internal/tflite_shapes.h"
#include "ringtrace/internal/xnnpack_match.h"

// NOLINTNEXTLINE(readability-identifier-naming): the name is TensorFlow Lite's.
struct TfLiteDelegateParams;

namespace ringtrace::internal {

inline constexpr std::string_view kXnnpackNode = "TfLiteXNNPackDelegate";

struct TfLiteNodeId {
  int subgraph = 0;
  int index = -1;
};

struct KernelMatch {
  TfLiteNodeId node;  // Its index is -1 if there is none.
  std::string_view type;
  bool shapes_are_current = false;
};

template <typename Graph>
InputShapes InputShapesOf(const Graph& graph) {
  InputShapes shapes;
  for (const int index : graph.inputs()) {
    const auto* tensor = graph.tensor(index);
    if (tensor != nullptr && tensor->dims != nullptr)
      shapes.Add(tensor->dims->data, static_cast<size_t>(tensor->dims->size));
  }
  return shapes;
}

// Without an interpreter, nothing is known. Any id may be out of range.
class RINGTRACE_INTERNAL_MODAL_LAYOUT TfLiteModel {
 public:
  virtual ~TfLiteModel() = default;

  // The nodes that a run goes through, in order.
  virtual const std::vector<int>* Plan(int /*subgraph*/) const {
    return nullptr;
  }
  virtual InputShapes Inputs(int /*subgraph*/) const { return {}; }
  // Whether it is a delegate's that reports its ops, and so is not reported.
  virtual bool IsUnreported(TfLiteNodeId /*node*/) const { return false; }
  virtual ShapeHash HashShapes(TfLiteNodeId /*node*/) const { return {}; }
  virtual void Describe(TfLiteNodeId /*node*/, std::string_view /*type*/,
                        bool /*with_shapes*/, OpInfo& /*info*/) const {}
  // For each of `kernels`, the model's node that it is, if `node` is XNNPACK's
  // and there is no doubt.
  virtual std::vector<KernelMatch> Match(
      TfLiteNodeId /*node*/,
      const std::vector<std::string_view>& kernels) const {
    return std::vector<KernelMatch>(kernels.size());
  }
};

template <typename Interpreter,
          typename DelegateParams = ::TfLiteDelegateParams>
class RINGTRACE_INTERNAL_MODAL_LAYOUT InterpretedModel final
    : public TfLiteModel {
 public:
  explicit InterpretedModel(const Interpreter& interpreter)
      : interpreter_(interpreter) {}

  const std::vector<int>* Plan(int subgraph) const override {
    const auto* graph = interpreter_.subgraph(subgraph);
    return graph != nullptr ? &graph->execution_plan() : nullptr;
  }

  InputShapes Inputs(int subgraph) const override {
    const auto* graph = interpreter_.subgraph(subgraph);
    return graph != nullptr ? InputShapesOf(*graph) : InputShapes();
  }

  bool IsUnreported(TfLiteNodeId id) const override {
    const auto* node = Find(id);
    return node != nullptr && node->first.delegate != nullptr &&
           (node->first.delegate->flags & kReportsItsOps) != 0;
  }

  ShapeHash HashShapes(TfLiteNodeId id) const override {
    ShapeHash hash;
    const auto* node = Find(id);
    if (node == nullptr) return hash;
    const auto add = [&hash](const auto& tensor) {
      hash.Add(-1);
      for (int i = 0; i < tensor.dims->size; ++i)
        hash.Add(tensor.dims->data[i]);
    };
    ForEachTensor(id, node->first.inputs, add);
    // A reshape's result depends on the values of an input too.
    ForEachTensor(id, node->first.outputs, [&](const auto& tensor) {
      if (!IsDynamic(tensor)) add(tensor);
    });
    return hash;
  }

  void Describe(TfLiteNodeId id, std::string_view type, bool with_shapes,
                OpInfo& info) const override {
    const auto* node = Find(id);
    // A delegate's node stands for many layers, and its inputs are all theirs.
    if (node == nullptr || node->first.delegate != nullptr) return;
    const XnnpackKind* const kind = XnnpackKindOf(node->second.builtin_code);
    const bool has_weights = kind != nullptr && kind->anchor;
    Shapes inputs;
    Shapes outputs;
    bool dynamic = false;
    ForEachTensor(id, node->first.outputs, [&](const auto& tensor) {
      if (outputs.empty()) {
        info.layer = Text(tensor.name);
        info.data_type = ShortDataType(TfLiteTypeGetName(tensor.type));
      }
      dynamic |= IsDynamic(tensor);
      outputs.push_back(ShapeOf(tensor));
    });
    ForEachTensor(id, node->first.inputs, [&](const auto& tensor) {
      if (has_weights && inputs.size() == 1)
        info.data_type = ShortDataType(TfLiteTypeGetName(tensor.type));
      inputs.push_back(ShapeOf(tensor));
    });
    if (!with_shapes) return;
    info.input_shapes = inputs;
    if (!dynamic) info.output_shapes = outputs;
    info.flops = FlopsOf(Runtime::kTfLite, type, inputs, info.output_shapes);
  }

  std::vector<KernelMatch> Match(
      TfLiteNodeId id,
      const std::vector<std::string_view>& kernels) const override {
    std::vector<KernelMatch> matches(kernels.size());
    const auto* node = Find(id);
    if (node == nullptr || node->first.delegate == nullptr ||
        node->first.builtin_data == nullptr ||
        Text(node->second.custom_name) != kXnnpackNode) {
      return matches;
    }
    const auto* replaced =
        static_cast<const DelegateParams*>(node->first.builtin_data)
            ->nodes_to_replace;
    std::vector<int> indices;
    std::vector<const XnnpackKind*> kinds;
    for (int i = 0; i < replaced->size; ++i) {
      const TfLiteNodeId inner = {id.subgraph, replaced->data[i]};
      if (Find(inner) == nullptr) return matches;
      if (UnpacksWeights(inner)) continue;
      indices.push_back(inner.index);
      kinds.push_back(XnnpackKindOf(Find(inner)->second.builtin_code));
    }
    const bool current = (node->first.delegate->flags & kReshapesItself) == 0 ||
                         ShapesAreCurrent(id, indices);
    const std::vector<size_t> places = MatchXnnpack(kinds, kernels);
    for (size_t i = 0; i < places.size(); ++i) {
      if (places[i] == kNoMatch) continue;
      matches[i] = {
          {id.subgraph, indices[places[i]]}, kinds[places[i]]->type, current};
    }
    return matches;
  }

 private:
  // Values of TfLiteDelegateFlags, and builtin codes.
  static constexpr int64_t kReshapesItself = 1;
  static constexpr int64_t kReportsItsOps = 4;
  static constexpr int32_t kDequantize = 6;
  static constexpr int32_t kDensify = 124;

  // Its shape is known only once its op has run.
  template <typename Tensor>
  static bool IsDynamic(const Tensor& tensor) {
    return tensor.allocation_type ==
           decltype(tensor.allocation_type)::kTfLiteDynamic;
  }

  template <typename Tensor>
  static bool IsConstant(const Tensor& tensor) {
    return tensor.allocation_type ==
           decltype(tensor.allocation_type)::kTfLiteMmapRo;
  }

  template <typename Tensor>
  static Shape ShapeOf(const Tensor& tensor) {
    return {tensor.dims->data, tensor.dims->data + tensor.dims->size};
  }

  // The node and its registration, or null.
  auto Find(TfLiteNodeId id) const {
    const auto* graph = interpreter_.subgraph(id.subgraph);
    return graph != nullptr ? graph->node_and_registration(id.index) : nullptr;
  }

  // Passes over optional inputs that are absent.
  template <typename Indices, typename Visit>
  void ForEachTensor(TfLiteNodeId id, const Indices* indices,
                     Visit visit) const {
    const auto* graph = interpreter_.subgraph(id.subgraph);
    for (int i = 0; i < indices->size; ++i) {
      const auto* tensor = graph->tensor(indices->data[i]);
      if (tensor != nullptr && tensor->dims != nullptr) visit(*tensor);
    }
  }

  // They are, in a whole partition, if they are for each of its `nodes` that
  // reads a tensor on its border, since only those are resized.
  bool ShapesAreCurrent(TfLiteNodeId partition,
                        const std::vector<int>& nodes) const {
    std::set<const void*> border;
    const auto add = [&](const auto& tensor) {
      if (!IsConstant(tensor)) border.insert(&tensor);
    };
    ForEachTensor(partition, Find(partition)->first.inputs, add);
    ForEachTensor(partition, Find(partition)->first.outputs, add);
    for (const int index : nodes) {
      const TfLiteNodeId id = {partition.subgraph, index};
      const auto& [node, registration] = *Find(id);
      const XnnpackKind* const kind = XnnpackKindOf(registration.builtin_code);
      const bool is_pad = kind != nullptr && kind->type == "PAD";
      const void* numbers = is_pad ? nullptr : node.builtin_data;
      bool reads_border = false;
      Shapes inputs;
      Shape output;
      ForEachTensor(id, node.inputs, [&](const auto& tensor) {
        reads_border |= border.count(&tensor) > 0;
        if (is_pad && IsConstant(tensor) &&
            tensor.type == decltype(tensor.type)::kTfLiteInt32)
          numbers = tensor.data.raw;
        inputs.push_back(ShapeOf(tensor));
      });
      ForEachTensor(id, node.outputs,
                    [&](const auto& tensor) { output = ShapeOf(tensor); });
      if (reads_border &&
          (kind == nullptr ||
           !TfLiteOpGives(kind->type, IsElementwise(*kind), inputs,
                          static_cast<const int32_t*>(numbers), output))) {
        return false;
      }
    }
    return true;
  }

  // XNNPACK does that once, when it is applied.
  bool UnpacksWeights(TfLiteNodeId id) const {
    const auto* node = Find(id);
    const int32_t code = node->second.builtin_code;
    bool constant = false;
    ForEachTensor(id, node->first.inputs,
                  [&](const auto& tensor) { constant = IsConstant(tensor); });
    return constant && (code == kDequantize || code == kDensify);
  }

  const Interpreter& interpreter_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_TFLITE_MODEL_H_
