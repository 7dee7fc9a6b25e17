// Turns the events of a profile into ops and nested runs. They get the names
// that `ringtrace report` gives them in a profile of the program's own.

#ifndef RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_GRAPH_H_
#define RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_GRAPH_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "ringtrace/handles.h"
#include "ringtrace/internal/known_ops.h"
#include "ringtrace/internal/shape_classes.h"
#include "tools/attach/onnxruntime/profile.h"

namespace ringtrace::attach::onnx {

// One subgraph in one class of runs. Nested runs are in the class of the run
// that holds them. For one thread at a time.
class Graph {
 public:
  Graph(const Session& session, Subgraph subgraph,
        internal::ShapeClass its_class)
      : session_(session), subgraph_(subgraph), class_(std::move(its_class)) {}

  Subgraph subgraph() const { return subgraph_; }

  // Records the nodes of `model_run`, which is one of `events`, in `run`.
  // `zero_ns` is when the profiler started.
  void Report(const std::vector<Event>& events, const Event& model_run, Run run,
              int64_t zero_ns);

 private:
  using Key = std::tuple<uint32_t, std::string>;

  void ReportInside(const Event& outer, Run run, int64_t zero_ns);
  Op OpOf(const Event& node);
  Graph& GraphOf(const Event& caller, const Event& execute);

  const Session& session_;
  const Subgraph subgraph_;
  const internal::ShapeClass class_;
  // By index and name. A model's nodes are fixed, so these are bounded.
  std::map<Key, internal::ShapedOp> ops_;
  // By the index of the node that runs it, and the name of its own first node.
  std::map<Key, std::unique_ptr<Graph>> inner_;
};

}  // namespace ringtrace::attach::onnx

#endif  // RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_GRAPH_H_
