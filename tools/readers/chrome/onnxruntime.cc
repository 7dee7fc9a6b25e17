// ONNX Runtime's profiler. A file is one session. Its subgraphs have no names,
// so each is known by the node that ran it and by its own nodes.

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tools/readers/chrome/import.h"
#include "tools/readers/chrome/pool_nodes.h"

namespace ringtrace::internal {
namespace {

// In the order in which they hold each other, if their times are equal.
enum class OrtRole : uint8_t { kModelRun, kCaller, kExecute, kNode, kOther };

constexpr absl::string_view kOrtNodeSuffix = "_kernel_time";
// Begin and duration are each cut to a microsecond.
constexpr int64_t kOrtSlackNs = 1000;

OrtRole OrtRoleOf(const ChromeFile& file, const ChromeEvent& event) {
  if (event.type != ChromeEvent::Type::kSpan) return OrtRole::kOther;
  const std::string& category = file.texts[event.category];
  const std::string& name = file.texts[event.name];
  if (category == "Session") {
    if (name == "model_run") return OrtRole::kModelRun;
    if (absl::EndsWith(name, "Executor::Execute")) return OrtRole::kExecute;
  } else if (category == "Node" && absl::EndsWith(name, kOrtNodeSuffix)) {
    const std::string& type = file.args[event.args].op.type;
    return type == "If" || type == "Loop" || type == "Scan" ? OrtRole::kCaller
                                                            : OrtRole::kNode;
  }
  return OrtRole::kOther;
}

OrtRole OrtRoleOf(const FinishedSpan& span) {
  return static_cast<OrtRole>(span.rank);
}

bool IsOrtNode(const FinishedSpan& span) {
  return OrtRoleOf(span) == OrtRole::kNode ||
         OrtRoleOf(span) == OrtRole::kCaller;
}

// Children are written before their parent.
bool OrtHoldsAtEnd(const FinishedSpan& outer, const FinishedSpan& inner) {
  if (inner.source > outer.source) return false;
  if (IsOrtNode(inner)) return OrtRoleOf(outer) == OrtRole::kExecute;
  return OrtRoleOf(inner) == OrtRole::kExecute &&
         OrtRoleOf(outer) < OrtRole::kExecute;
}

// The node's name in that of any of its events.
absl::string_view OrtNodeName(absl::string_view event) {
  for (const absl::string_view suffix :
       {kOrtNodeSuffix, absl::string_view("_fence_before"),
        absl::string_view("_fence_after")}) {
    if (absl::ConsumeSuffix(&event, suffix)) break;
  }
  return event;
}

class OrtSession {
 public:
  OrtSession(ChromeImport& import, ChromeProcess& process)
      : file_(import.file),
        notes_(import.notes),
        process_(process),
        spans_(process.spans()),
        run_of_(spans_.size(), kNoSpan) {}

  void Import() {
    FindModelRuns();
    FindNestedRuns();
    for (const uint32_t run : runs_) FindGraph(run);
    DefineGraphs();
    for (const uint32_t run : runs_) {
      spans_[run].kind = SpanKind::kRun;
      spans_[run].id = contents_[run].graph->id;
      spans_[run].run = process_.AddRun();
      for (const Node& node : contents_[run].nodes) MakeOp(node, spans_[run]);
    }
    for (FinishedSpan& span : spans_) {
      if (span.kind != SpanKind::kScope) continue;
      span.id = process_.NameOf(EventOf(span).name);
      if (IsOrtNode(span)) {
        notes_.Count("nodes outside any model_run, shown as scopes");
      } else if (absl::EndsWith(file_.texts[EventOf(span).name],
                                kOrtNodeSuffix)) {
        notes_.Count("nodes whose \"cat\" is not Node, shown as scopes");
      }
    }
  }

 private:
  struct Graph {
    uint32_t index = 0;
    uint32_t id = kNoId;
    // For old files, which have no indexes: by name, type and, if there is no
    // name, how many of the type came before in the run.
    std::map<std::tuple<TextId, std::string, uint32_t>, uint32_t> node_indexes;
  };
  struct Node {
    uint32_t span = 0;
    uint32_t index = 0;
  };
  struct RunContent {
    Graph* graph = nullptr;
    std::vector<Node> nodes;
  };

  // Also gives the nodes of the main graph their runs.
  void FindModelRuns() {
    std::vector<uint32_t> holders(spans_.size(), kNoSpan);  // A run or a node.
    std::vector<NodeCall> calls;
    absl::flat_hash_map<std::pair<TextId, uint32_t>, uint32_t> numbers;
    for (uint32_t i = 0; i < spans_.size(); ++i) {
      const FinishedSpan& span = spans_[i];
      const uint32_t holder =
          span.parent == kNoSpan ? kNoSpan : holders[span.parent];
      const bool is_run = OrtRoleOf(span) == OrtRole::kModelRun;
      holders[i] = is_run || IsOrtNode(span) ? i : holder;
      if (is_run) runs_.push_back(run_of_[i] = i);
      if (!IsOrtNode(span) || (holder != kNoSpan && IsOrtNode(spans_[holder])))
        continue;
      const std::optional<uint32_t> index = ArgsOf(span).node_index;
      const auto next = static_cast<uint32_t>(numbers.size() + 1);
      const uint32_t number =
          numbers.try_emplace({EventOf(span).name, index.value_or(0)}, next)
              .first->second;
      calls.push_back(
          {i, index || !LayerOf(span).empty() ? number : 0, holder});
    }
    absl::c_stable_sort(runs_, [this](uint32_t a, uint32_t b) {
      return spans_[a].begin_ns < spans_[b].begin_ns;
    });
    notes_.Count(
        "nodes on a pool's threads that fit several overlapping runs, and were "
        "given to the likeliest",
        PlacePoolNodes(spans_, runs_, kOrtSlackNs, calls));
    for (const NodeCall& call : calls) run_of_[call.span] = call.run;
  }

  void FindNestedRuns() {
    for (uint32_t i = 0; i < spans_.size(); ++i) {
      const FinishedSpan& span = spans_[i];
      uint32_t& run = run_of_[i];
      if (run == kNoSpan && span.parent != kNoSpan) run = run_of_[span.parent];
      if (run == kNoSpan) continue;
      if (IsOrtNode(span)) contents_[run].nodes.push_back({i});
      if (OrtRoleOf(span) == OrtRole::kExecute &&
          IsOrtNode(spans_[span.parent]))
        runs_.push_back(run = i);
    }
  }

  // The run of its caller has been through this.
  void FindGraph(uint32_t run) {
    RunContent& content = contents_[run];
    std::vector<Node>& nodes = content.nodes;
    absl::c_stable_sort(nodes, [this](const Node& a, const Node& b) {
      const auto order = [](const ChromeArgs& args, const FinishedSpan& span) {
        return std::pair(args.node_index, span.begin_ns);
      };
      return order(ArgsOf(spans_[a.span]), spans_[a.span]) <
             order(ArgsOf(spans_[b.span]), spans_[b.span]);
    });
    GraphKey key = {"main", 0, "", 0};
    if (OrtRoleOf(spans_[run]) == OrtRole::kExecute) {
      auto& [name, caller_index, members, outer] = key;
      const uint32_t caller = spans_[run].parent;
      name = std::string(NameOf(spans_[caller]));
      if (!nodes.empty())
        absl::StrAppend(&name, "/", ArgsOf(spans_[nodes[0].span]).op.type);
      caller_index = caller_indexes_[caller];
      for (const Node& node : nodes) {
        const FinishedSpan& span = spans_[node.span];
        absl::StrAppend(&members, LayerOf(span), " ", ArgsOf(span).op.type,
                        "\n");
      }
      outer = contents_.at(run_of_[caller]).graph->index + 1;
    }
    const auto [entry, is_new] = graphs_.try_emplace(std::move(key));
    Graph& graph = *(content.graph = &entry->second);
    if (is_new) graph.index = static_cast<uint32_t>(graphs_.size() - 1);

    absl::flat_hash_map<absl::string_view, uint32_t> nameless;
    for (Node& node : nodes) {
      const FinishedSpan& span = spans_[node.span];
      const ChromeArgs& args = ArgsOf(span);
      const auto next = static_cast<uint32_t>(graph.node_indexes.size());
      node.index =
          args.node_index
              ? *args.node_index
              : graph.node_indexes
                    .try_emplace(
                        {EventOf(span).name, args.op.type,
                         LayerOf(span).empty() ? nameless[args.op.type]++ : 0},
                        next)
                    .first->second;
      if (OrtRoleOf(span) == OrtRole::kCaller)
        caller_indexes_[node.span] = node.index;
    }
  }

  // Namesakes are numbered by their content, whichever ran first.
  void DefineGraphs() {
    absl::flat_hash_map<absl::string_view, size_t> namesakes;
    for (const auto& [key, graph] : graphs_) ++namesakes[std::get<0>(key)];
    absl::flat_hash_map<absl::string_view, size_t> numbers;
    for (auto& [key, graph] : graphs_) {
      const std::string& shared = std::get<0>(key);
      const std::string name =
          namesakes[shared] > 1 ? absl::StrCat(shared, " #", ++numbers[shared])
                                : shared;
      graph.id = process_.AddSubgraph(process_.AddSession(0, "onnxruntime"),
                                      graph.index, name);
    }
  }

  void MakeOp(const Node& node, const FinishedSpan& run) {
    FinishedSpan& span = spans_[node.span];
    const ChromeEvent& event = EventOf(span);
    uint32_t& id = ops_[{run.id, node.index, event.name, event.args}];
    if (id == kNoId) {
      OpDetails details = ArgsOf(span).op;
      details.layer = std::string(LayerOf(span));
      id = process_.AddOp(run.id, node.index, NameOf(span), details);
    }
    span.kind = SpanKind::kOp;
    span.id = id;
    span.run = run.run;
  }

  const ChromeEvent& EventOf(const FinishedSpan& span) const {
    return file_.events[span.source];
  }
  const ChromeArgs& ArgsOf(const FinishedSpan& span) const {
    return file_.args[EventOf(span).args];
  }
  absl::string_view LayerOf(const FinishedSpan& node) const {
    return OrtNodeName(file_.texts[EventOf(node).name]);
  }
  absl::string_view NameOf(const FinishedSpan& node) const {
    return LayerOf(node).empty() ? ArgsOf(node).op.type : LayerOf(node);
  }

  // Its name, its caller's index, its nodes, and 1 + the caller's graph.
  using GraphKey = std::tuple<std::string, uint32_t, std::string, uint32_t>;

  const ChromeFile& file_;
  Notes& notes_;
  ChromeProcess& process_;
  std::vector<FinishedSpan>& spans_;
  // All of these are indexes of spans.
  std::vector<uint32_t> run_of_;  // The innermost, itself included.
  std::vector<uint32_t> runs_;    // Each after that of its caller.
  absl::flat_hash_map<uint32_t, RunContent> contents_;
  absl::flat_hash_map<uint32_t, uint32_t> caller_indexes_;

  std::map<GraphKey, Graph> graphs_;
  // By subgraph, index, name and args.
  absl::flat_hash_map<std::tuple<uint32_t, uint32_t, TextId, uint32_t>,
                      uint32_t>
      ops_;
};

bool IsOrtNodeEvent(const ChromeFile& file, const ChromeEvent& event) {
  const OrtRole role = OrtRoleOf(file, event);
  return role == OrtRole::kNode || role == OrtRole::kCaller;
}

// For the event of each device kernel, that of the node that launched it. A
// kernel is written right after its node, however late it ran. If the file was
// sorted since, it is the latest call of the node that "parent_name" names.
absl::flat_hash_map<uint32_t, uint32_t> FindOrtLaunches(
    const ChromeFile& file) {
  // By name and begin.
  std::map<std::pair<absl::string_view, int64_t>, uint32_t> calls;
  std::vector<std::pair<uint32_t, uint32_t>> kernels;  // With the node before.
  uint32_t before = kNoSpan;
  for (uint32_t i = 0; i < file.events.size(); ++i) {
    const ChromeEvent& event = file.events[i];
    if (IsOrtNodeEvent(file, event)) before = i;
    if (event.type == ChromeEvent::Type::kSpan &&
        event.ending == Ending::kEnded &&
        file.texts[event.category] == "Kernel") {
      kernels.emplace_back(i, before);
    }
  }
  for (uint32_t i = 0; !kernels.empty() && i < file.events.size(); ++i) {
    const ChromeEvent& event = file.events[i];
    if (IsOrtNodeEvent(file, event))
      calls[{OrtNodeName(file.texts[event.name]), event.begin_ns}] = i;
  }
  absl::flat_hash_map<uint32_t, uint32_t> launches;
  for (const auto& [i, node_before] : kernels) {
    const ChromeEvent& kernel = file.events[i];
    const OpDetails& said = file.args[kernel.args].op;
    const absl::string_view parent = OrtNodeName(said.layer);
    uint32_t launch = kNoSpan;
    if (auto call = calls.upper_bound({parent, kernel.begin_ns});
        !said.layer.empty() && call != calls.begin() &&
        (--call)->first.first == parent) {
      launch = call->second;
    }
    if (node_before != kNoSpan) {
      const ChromeEvent& node = file.events[node_before];
      // Old files give only the type.
      const bool named = said.layer.empty()
                             ? file.args[node.args].op.type == said.type
                             : OrtNodeName(file.texts[node.name]) == parent;
      if (named && (node.begin_ns <= kernel.begin_ns || launch == kNoSpan))
        launch = node_before;
    }
    if (launch != kNoSpan) launches[i] = launch;
  }
  return launches;
}

}  // namespace

bool IsOnnxRuntimeEvent(const ChromeFile& file, const ChromeEvent& event) {
  return OrtRoleOf(file, event) != OrtRole::kOther;
}

absl::Status ImportOnnxRuntime(ChromeImport& import) {
  const ChromeFile& file = import.file;
  const absl::flat_hash_map<uint32_t, uint32_t> launches =
      FindOrtLaunches(file);
  absl::flat_hash_map<uint32_t, std::vector<uint32_t>> kernels;  // By node.
  for (uint32_t i = 0; i < file.events.size(); ++i) {
    const ChromeEvent& event = file.events[i];
    const std::string& name = file.texts[event.name];
    if (const auto launch = launches.find(i); launch != launches.end()) {
      kernels[launch->second].push_back(i);
      continue;
    }
    ChromeProcess& process = import.ProcessOf(event.pid);
    if (absl::EndsWith(name, "_fence_before") ||
        absl::EndsWith(name, "_fence_after")) {
      import.notes.Count("fences around nodes skipped");
    } else if (event.is_counter()) {
      process.AddPlain(i);
    } else {
      process.AddSpan(i, process.ThreadOf(file.texts[event.tid], "")).rank =
          static_cast<uint8_t>(OrtRoleOf(file, event));
    }
  }
  if (launches.empty() && absl::c_any_of(file.args, [](const ChromeArgs& args) {
        return args.op.backend == "CUDAExecutionProvider";
      })) {
    import.notes.Say(
        "it has no device kernels, so a CUDA node's time and GFLOP/s are those "
        "of its launch; ONNX Runtime records kernels if it was built with "
        "--enable_cuda_profiling");
  }
  for (ChromeProcess& process : import.processes) {
    absl::Status status =
        process.Nest({kOrtSlackNs, OrtHoldsAtEnd}, import.notes);
    if (!status.ok()) return status;
    OrtSession(import, process).Import();
    process.SortRunsByShapes();
    const auto spans = static_cast<uint32_t>(process.spans().size());
    for (uint32_t i = 0; i < spans; ++i) {
      const auto own = kernels.find(process.spans()[i].source);
      if (own == kernels.end()) continue;
      if (process.spans()[i].kind != SpanKind::kOp) {
        import.notes.Count("kernels outside any model_run skipped",
                           own->second.size());
        continue;
      }
      for (const uint32_t kernel : own->second)
        process.AddKernel(i, file.events[kernel].begin_ns,
                          file.events[kernel].end_ns);
    }
  }
  return absl::OkStatus();
}

}  // namespace ringtrace::internal
