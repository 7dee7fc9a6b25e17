// How to trace an executor: the example to copy into a runtime.

#include "tools/demo/profiled_model.h"

#include <utility>

namespace ringtrace::demo {

// Describe once, when the model is loaded.
ProfiledModel::ProfiledModel(Model model)
    : model_(std::move(model)), session_(model_.name) {
  for (const Graph& graph : model_.graphs) {
    GraphHandles& handles = handles_.emplace_back();
    handles.subgraph = session_.AddSubgraph(graph.name);
    for (const Node& node : graph.nodes) {
      ringtrace::OpInfo info;
      info.layer = node.layer;
      info.input_shapes = node.input_shapes;
      info.output_shapes = {node.output_shape};
      info.data_type = "f32";
      info.flops = 2 * static_cast<uint64_t>(node.multiply_adds);
      handles.ops.push_back(handles.subgraph.AddOp(node.name, info));
    }
  }
}

// Record every time.
void ProfiledModel::Execute(size_t graph) const {
  const std::vector<Node>& nodes = model_.graphs[graph].nodes;
  const GraphHandles& handles = handles_[graph];
  // A While kernel comes back here, and its runs nest inside its op.
  const RunGraph run_nested = [this](size_t nested) { Execute(nested); };

  RINGTRACE_RUN(run, handles.subgraph);
  for (size_t i = 0; i < nodes.size(); ++i) {
    // Each step ends the one before. For ops that run on other threads, or
    // with other work between them, use RINGTRACE_OP.
    RINGTRACE_STEP(run, handles.ops[i]);
    nodes[i].kernel(run_nested);
  }
}

}  // namespace ringtrace::demo
