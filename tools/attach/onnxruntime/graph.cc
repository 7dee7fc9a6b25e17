#include "tools/attach/onnxruntime/graph.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <string_view>

#include "ringtrace/internal/op_kinds.h"
#include "ringtrace/spans.h"
#include "tools/attach/host.h"

namespace ringtrace::attach::onnx {
namespace {

internal::Shapes ShapesIn(std::string_view tensors) {
  internal::Shapes shapes;
  const char* const end = tensors.data() + tensors.size();
  for (const char* at = tensors.data();
       (at = std::find(at, end, '[')) != end;) {
    internal::Shape& shape = shapes.emplace_back();
    while (at != end && *at != ']') {
      int64_t size = 0;
      const auto [rest, error] = std::from_chars(at + 1, end, size);
      if (error == std::errc()) shape.push_back(size);
      at = rest;
    }
  }
  return shapes;
}

std::string FirstTypeIn(std::string_view tensors) {
  if (tensors.empty()) return "";
  return internal::ShortDataType(tensors.substr(1, tensors.find('"', 1) - 1));
}

OpInfo Describe(const Event& node, bool with_shapes) {
  OpInfo info;
  info.backend = node.provider;
  info.index = node.index;
  info.type = node.type;
  info.layer = node.name;
  if (!with_shapes) return info;
  info.input_shapes = ShapesIn(node.inputs);
  info.output_shapes = ShapesIn(node.outputs);
  info.flops = internal::FlopsOf(internal::Runtime::kOnnx, node.type,
                                 info.input_shapes, info.output_shapes);
  // A product of integers may have a result of another type.
  info.data_type = FirstTypeIn(
      info.flops > 0 || node.outputs.empty() ? node.inputs : node.outputs);
  return info;
}

bool BeginsIn(const Event& event, const Event& outer) {
  return outer.begin_ns <= event.begin_ns && event.begin_ns <= outer.end_ns;
}

}  // namespace

void Graph::Report(const std::vector<Event>& events, const Event& model_run,
                   Run run, int64_t zero_ns) {
  ReportInside(model_run, run, zero_ns);

  // In parallel mode, nodes run on a pool's threads, outside any model_run.
  // Only the time says whose they are. Their subgraphs count as their own time.
  std::vector<const Event*> strays;
  bool alone = true;
  for (const Event* event = events.data();
       event != events.data() + events.size(); event = After(event)) {
    if (event->is_node() && BeginsIn(*event, model_run)) {
      strays.push_back(event);
    } else if (event->role == Event::Role::kModelRun && event != &model_run &&
               (BeginsIn(*event, model_run) || BeginsIn(model_run, *event))) {
      alone = false;
    }
  }
  if (!strays.empty() && !alone) {
    return Note(
        "ops that ONNX Runtime ran on its pool during several runs at once "
        "were left out");
  }
  for (const Event* const node : strays) {
    DeviceOp(run, OpOf(*node), Name("onnxruntime pool"),
             zero_ns + node->begin_ns, zero_ns + node->end_ns);
  }
}

void Graph::ReportInside(const Event& outer, Run run, int64_t zero_ns) {
  for (const Event* event = &outer + 1; event != After(&outer);
       event = After(event)) {
    if (!event->is_node()) {
      ReportInside(*event, run, zero_ns);
      continue;
    }
    FinishedOp(run, OpOf(*event), zero_ns + event->begin_ns,
               zero_ns + event->end_ns);
    for (const Event* execute = event + 1; execute != After(event);
         execute = After(execute)) {
      Graph& graph = GraphOf(*event, *execute);
      const Token token =
          FinishedRun(graph.subgraph_, zero_ns + execute->begin_ns,
                      zero_ns + execute->end_ns);
      Guarded([&] { graph.ReportInside(*execute, token.run(), zero_ns); });
      End(token);
    }
  }
}

Op Graph::OpOf(const Event& node) {
  internal::ShapeHash shapes;
  for (const std::string_view tensors : {node.inputs, node.outputs})
    shapes.Add(static_cast<int64_t>(std::hash<std::string_view>()(tensors)));
  return ops_[{node.index, std::string(node.name)}].Get(
      shapes,
      [&](bool with_shapes) {
        return subgraph_.AddOp(node.name, Describe(node, with_shapes));
      },
      class_.is_exact);
}

// The profile has no names for subgraphs.
Graph& Graph::GraphOf(const Event& caller, const Event& execute) {
  const Event* first = nullptr;
  for (const Event* node = &execute + 1; node != After(&execute);
       node = After(node)) {
    if (first == nullptr || node->index < first->index) first = node;
  }
  std::unique_ptr<Graph>& graph =
      inner_[{caller.index, std::string(first != nullptr ? first->name : "")}];
  if (graph == nullptr) {
    std::string name(caller.name);
    if (first != nullptr) name.append("/").append(first->type);
    graph = std::make_unique<Graph>(
        session_, session_.AddSubgraph(name + class_.suffix), class_);
  }
  return *graph;
}

}  // namespace ringtrace::attach::onnx
