// ONNX Runtime's profiler. A file is one session. Its subgraphs have no names,
// so each is known by the node that ran it and by its own first node.

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tools/readers/chrome/import.h"

namespace ringtrace::internal {
namespace {

// In the order in which they hold each other, if their times are equal.
enum class OrtRole : uint8_t { kModelRun, kCaller, kExecute, kNode, kOther };

constexpr absl::string_view kOrtNodeSuffix = "_kernel_time";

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

class OrtSession {
 public:
  OrtSession(ChromeImport& import, ChromeProcess& process)
      : file_(import.file),
        notes_(import.notes),
        process_(process),
        spans_(process.spans()),
        links_(spans_.size()) {}

  void Import() {
    for (uint32_t i = 0; i < spans_.size(); ++i) {
      if (OrtRoleOf(spans_[i]) == OrtRole::kModelRun) model_runs_.push_back(i);
    }
    std::stable_sort(model_runs_.begin(), model_runs_.end(),
                     [this](uint32_t a, uint32_t b) {
                       return spans_[a].begin_ns < spans_[b].begin_ns;
                     });
    for (const uint32_t i : model_runs_) {
      MakeRun(spans_[i], process_.AddSubgraph(Session(), 0, "main"));
    }
    for (uint32_t i = 0; i < spans_.size(); ++i) Link(i);
    for (uint32_t i = 0; i < spans_.size(); ++i) {
      FinishedSpan& span = spans_[i];
      if (IsOrtNode(span) && links_[i].run != kNoSpan) {
        MakeOp(span, spans_[links_[i].run]);
      } else if (links_[i].run == i && span.kind != SpanKind::kRun) {
        MakeRun(span, SubgraphOf(links_[i]));
      } else if (span.kind == SpanKind::kScope) {
        span.id = process_.NameOf(EventOf(span).name);
        if (IsOrtNode(span)) {
          notes_.Count("nodes outside any model_run, shown as scopes");
        } else if (absl::EndsWith(file_.texts[EventOf(span).name],
                                  kOrtNodeSuffix)) {
          notes_.Count("nodes whose \"cat\" is not Node, shown as scopes");
        }
      }
    }
  }

 private:
  struct Links {
    uint32_t run = kNoSpan;         // The innermost, itself included.
    uint32_t caller = kNoSpan;      // Of a subgraph's run.
    uint32_t first_node = kNoSpan;  // Of a run: that of the lowest index.
  };

  void Link(uint32_t i) {
    const FinishedSpan& span = spans_[i];
    Links& links = links_[i];
    if (span.parent != kNoSpan) links.run = links_[span.parent].run;
    if (OrtRoleOf(span) == OrtRole::kModelRun) {
      links.run = i;
    } else if (OrtRoleOf(span) == OrtRole::kExecute && links.run != kNoSpan &&
               IsOrtNode(spans_[span.parent])) {
      links = {i, span.parent};
    } else if (IsOrtNode(span)) {
      if (links.run == kNoSpan) links.run = ModelRunAround(span);
      if (links.run == kNoSpan) return;
      uint32_t& first = links_[links.run].first_node;
      if (first == kNoSpan || IndexOf(span) < IndexOf(spans_[first])) first = i;
    }
  }

  // For a node on another thread than its run.
  uint32_t ModelRunAround(const FinishedSpan& node) const {
    const auto next = std::partition_point(
        model_runs_.begin(), model_runs_.end(),
        [&](uint32_t run) { return spans_[run].begin_ns <= node.begin_ns; });
    return next != model_runs_.begin() &&
                   node.begin_ns <= spans_[*(next - 1)].end_ns
               ? *(next - 1)
               : kNoSpan;
  }

  uint32_t SubgraphOf(const Links& links) {
    const FinishedSpan& caller = spans_[links.caller];
    std::string name(NameOf(caller));
    TextId first_name = 0;
    if (links.first_node != kNoSpan) {
      const ChromeEvent& first = EventOf(spans_[links.first_node]);
      absl::StrAppend(&name, "/", file_.args[first.args].op.type);
      first_name = first.name;
    }
    uint32_t& id = subgraphs_[{caller.id, first_name, name}];
    if (id == kNoId) {
      id = process_.AddSubgraph(Session(),
                                static_cast<uint32_t>(subgraphs_.size()), name);
    }
    return id;
  }

  void MakeRun(FinishedSpan& span, uint32_t subgraph) {
    span.kind = SpanKind::kRun;
    span.id = subgraph;
    span.run = process_.AddRun();
  }

  void MakeOp(FinishedSpan& span, const FinishedSpan& run) {
    span.kind = SpanKind::kOp;
    const ChromeEvent& event = EventOf(span);
    uint32_t& id = ops_[{run.id, event.name, event.args}];
    if (id == kNoId) {
      OpDetails details = file_.args[event.args].op;
      details.layer = std::string(NameOf(span));
      id = process_.AddOp(run.id, IndexOf(span), NameOf(span), details);
    }
    span.id = id;
    span.run = run.run;
  }

  uint32_t Session() { return process_.AddSession(0, "onnxruntime"); }
  const ChromeEvent& EventOf(const FinishedSpan& span) const {
    return file_.events[span.source];
  }
  uint32_t IndexOf(const FinishedSpan& node) const {
    return file_.args[EventOf(node).args].node_index.value_or(0);
  }
  absl::string_view NameOf(const FinishedSpan& node) const {
    return absl::StripSuffix(file_.texts[EventOf(node).name], kOrtNodeSuffix);
  }

  const ChromeFile& file_;
  Notes& notes_;
  ChromeProcess& process_;
  std::vector<FinishedSpan>& spans_;
  std::vector<Links> links_;
  std::vector<uint32_t> model_runs_;  // By begin.
  std::map<std::tuple<uint32_t, TextId, std::string>, uint32_t> subgraphs_;
  // By subgraph, name and args.
  absl::flat_hash_map<std::tuple<uint32_t, TextId, uint32_t>, uint32_t> ops_;
};

}  // namespace

bool IsOnnxRuntimeEvent(const ChromeFile& file, const ChromeEvent& event) {
  return OrtRoleOf(file, event) != OrtRole::kOther;
}

absl::Status ImportOnnxRuntime(ChromeImport& import) {
  const ChromeFile& file = import.file;
  for (uint32_t i = 0; i < file.events.size(); ++i) {
    const ChromeEvent& event = file.events[i];
    const std::string& name = file.texts[event.name];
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
  for (ChromeProcess& process : import.processes) {
    // Begin and duration are each cut to a microsecond.
    absl::Status status = process.Nest({1000, OrtHoldsAtEnd}, import.notes);
    if (!status.ok()) return status;
    OrtSession(import, process).Import();
  }
  return absl::OkStatus();
}

}  // namespace ringtrace::internal
