// The ops of one subgraph of ggml, each described at its first sight. A graph
// is built anew for each token, so a node is known by what it is called.

#ifndef RINGTRACE_INTERNAL_GGML_OPS_H_
#define RINGTRACE_INTERNAL_GGML_OPS_H_

#include <ggml-backend.h>
#include <ggml.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <vector>

#include "ringtrace/handles.h"
#include "ringtrace/internal/known_ops.h"
#include "ringtrace/internal/mode.h"
#include "ringtrace/internal/op_kinds.h"

namespace ringtrace::internal {

class RINGTRACE_INTERNAL_MODAL_LAYOUT GgmlOps {
 public:
  explicit GgmlOps(Subgraph subgraph) : subgraph_(subgraph) {}

  Subgraph subgraph() const { return subgraph_; }

  // From now on, nodes of one name are counted from the first again.
  void BeginGraph() { ++graphs_; }

  Op Find(const ggml_tensor& node, std::string_view backend) {
    const std::string_view name = node.name;
    const std::string_view type = ggml_op_desc(&node);
    const std::string_view layer = WeightOf(node);
    Namesakes& namesakes = known_.Get([](bool) { return Namesakes(); }, name,
                                      type, layer, backend);
    // No two nodes of a graph have one address, so that is the graph once more.
    if (namesakes.graph != graphs_ || namesakes.first == &node) {
      namesakes.graph = graphs_;
      namesakes.first = &node;
      namesakes.seen = 0;
    }
    const size_t place = namesakes.seen++;
    if (place >= namesakes.nodes.size()) {
      if (nodes_ == kMaxKnownOps)
        return rest_.Get({},
                         [&](bool) { return subgraph_.AddOp("(other ops)"); });
      namesakes.nodes.push_back({nodes_++, {}});
    }
    Node& known = namesakes.nodes[place];
    return known.op.Get(HashShapes(node), [&](bool with_shapes) {
      OpInfo info;
      info.index = known.index;
      info.type = type;
      info.backend = backend;
      info.layer = layer;
      info.data_type =
          ggml_type_name((node.src[0] != nullptr ? *node.src[0] : node).type);
      if (with_shapes) AddShapes(node, info);
      return subgraph_.AddOp(
          name.empty() ? info.type : info.type + " " + node.name, info);
    });
  }

 private:
  struct Node {
    uint32_t index;
    ShapedOp op;
  };

  // Nodes that agree in name, type, layer and backend, in the graph's order.
  struct Namesakes {
    std::vector<Node> nodes;
    // How many of them the latest graph has had so far.
    uint64_t graph = 0;
    const ggml_tensor* first = nullptr;
    size_t seen = 0;
  };

  // The name of its weight in the model's file, or nothing.
  static const char* WeightOf(const ggml_tensor& node) {
    for (const ggml_tensor* input : node.src) {
      if (input == nullptr) continue;
      if (input->view_src != nullptr) input = input->view_src;
      if (input->buffer != nullptr &&
          ggml_backend_buffer_get_usage(input->buffer) ==
              GGML_BACKEND_BUFFER_USAGE_WEIGHTS) {
        return input->name;
      }
    }
    // Not every host marks its weights. Tensors without a name get "leaf_N".
    const ggml_tensor* const left =
        node.op == GGML_OP_MUL_MAT ? node.src[0] : nullptr;
    const bool is_weight =
        left != nullptr && left->op == GGML_OP_NONE &&
        std::string_view(left->name).find("leaf_") == std::string_view::npos;
    return is_weight ? left->name : "";
  }

  static ShapeHash HashShapes(const ggml_tensor& node) {
    ShapeHash hash;
    for (const int64_t size : node.ne) hash.Add(size);
    for (const ggml_tensor* input : node.src) {
      if (input == nullptr) continue;
      for (const int64_t size : input->ne) hash.Add(size);
    }
    return hash;
  }

  // ggml lists the innermost dimension first, and fills up to four with ones.
  static void AddShapes(const ggml_tensor& node, OpInfo& info) {
    const auto shape_of = [](const ggml_tensor& tensor) {
      return Shape(std::rbegin(tensor.ne), std::rend(tensor.ne));
    };
    info.output_shapes = {shape_of(node)};
    for (const ggml_tensor* input : node.src) {
      if (input != nullptr) info.input_shapes.push_back(shape_of(*input));
    }
    info.flops = FlopsOf(Runtime::kGgml, info.type, info.input_shapes,
                         info.output_shapes);
    for (Shapes* shapes : {&info.input_shapes, &info.output_shapes}) {
      for (Shape& shape : *shapes) {
        shape.erase(shape.begin(),
                    std::find_if(shape.begin(), shape.end() - 1,
                                 [](int64_t size) { return size != 1; }));
      }
    }
  }

  Subgraph subgraph_;
  KnownOps<Namesakes, std::string, std::string, std::string, std::string>
      known_;
  ShapedOp rest_;
  uint32_t nodes_ = 0;
  uint64_t graphs_ = 1;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_GGML_OPS_H_
