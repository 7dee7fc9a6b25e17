// PyTorch's profiler, Kineto. Each ProfilerStep is a run, and the operators and
// kernels in it are ops. All else is a scope.

#include <algorithm>
#include <tuple>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tools/readers/chrome/import.h"

namespace ringtrace::internal {
namespace {

// Of spans with the same times, the earlier in this list holds the later.
enum class TorchRole : uint8_t {
  kStep,
  kAnnotation,
  kGpuAnnotation,
  kFrame,
  kOperator,
  kLaunch,
  kKernel,
  kMarker,
  kOther
};

constexpr absl::string_view kTorchStep = "ProfilerStep#";

TorchRole TorchRoleOf(const ChromeFile& file, const ChromeEvent& event) {
  // The capitalized ones are those of 2021.
  static constexpr std::pair<absl::string_view, TorchRole> kCategories[] = {
      {"cpu_op", TorchRole::kOperator},
      {"Operator", TorchRole::kOperator},
      {"python_function", TorchRole::kFrame},
      {"user_annotation", TorchRole::kAnnotation},
      {"gpu_user_annotation", TorchRole::kGpuAnnotation},
      {"kernel", TorchRole::kKernel},
      {"Kernel", TorchRole::kKernel},
      {"gpu_memcpy", TorchRole::kKernel},
      {"Memcpy", TorchRole::kKernel},
      {"gpu_memset", TorchRole::kKernel},
      {"Memset", TorchRole::kKernel},
      {"Runtime", TorchRole::kLaunch}};
  const std::string& category = file.texts[event.category];
  const std::string& name = file.texts[event.name];
  if (event.type != ChromeEvent::Type::kSpan) {
    return name == "Iteration Start: PyTorch Profiler" ||
                   name == "Record Window End"
               ? TorchRole::kMarker
               : TorchRole::kOther;
  }
  for (const auto& [known, role] : kCategories) {
    if (category != known) continue;
    const bool may_step =
        role == TorchRole::kAnnotation || role == TorchRole::kOperator;
    return may_step && absl::StartsWith(name, kTorchStep) ? TorchRole::kStep
                                                          : role;
  }
  if (absl::EndsWith(category, "_runtime") ||
      absl::EndsWith(category, "_driver"))
    return TorchRole::kLaunch;
  return category == "Trace" && absl::StartsWith(name, "PyTorch Profiler")
             ? TorchRole::kMarker
             : TorchRole::kOther;
}

TorchRole TorchRoleOf(const FinishedSpan& span) {
  return static_cast<TorchRole>(span.rank);
}

// A step or a record_function begins inside one Python call and ends inside
// another. Such frames move to a track of their own, and the rest stays nested.
uint64_t MoveCrossingFrames(ChromeProcess& process) {
  std::vector<FinishedSpan>& spans = process.spans();
  absl::c_sort(spans, [](const FinishedSpan& a, const FinishedSpan& b) {
    return std::tie(a.thread, a.begin_ns, b.end_ns, a.source) <
           std::tie(b.thread, b.begin_ns, a.end_ns, b.source);
  });
  std::vector<FinishedSpan*> open;
  std::vector<FinishedSpan*> crossing;
  for (FinishedSpan& span : spans) {
    if (span.placement != Placement::kThread) continue;
    bool fits = true;
    for (; !open.empty(); open.pop_back()) {
      FinishedSpan& outer = *open.back();
      if (outer.thread != span.thread || outer.end_ns <= span.begin_ns + 1)
        continue;
      if (span.end_ns <= outer.end_ns + 1) break;
      fits = TorchRoleOf(outer) == TorchRole::kFrame &&
             TorchRoleOf(span) != TorchRole::kFrame;
      if (!fits) break;
      crossing.push_back(&outer);
    }
    if (fits) open.push_back(&span);
    if (!fits && TorchRoleOf(span) == TorchRole::kFrame)
      crossing.push_back(&span);
  }
  for (FinishedSpan* frame : crossing) {
    frame->thread = process.ThreadOf(absl::StrCat("frames of ", frame->thread),
                                     "crossing Python frames");
  }
  return crossing.size();
}

class TorchImport {
 public:
  explicit TorchImport(ChromeImport& import)
      : import_(import), file_(import.file) {}

  absl::Status Import() {
    std::vector<uint32_t> kernels;
    for (const ChromeEvent& event : file_.events) {
      const TorchRole role = TorchRoleOf(file_, event);
      if (role != TorchRole::kKernel && role != TorchRole::kGpuAnnotation)
        host_names_.insert(event.name);
      if (role == TorchRole::kStep) steps_[event.pid].push_back({&event});
      if (role == TorchRole::kLaunch && event.number != 0)
        launches_[event.number].event = &event;
    }
    FindSteps();
    for (uint32_t i = 0; i < file_.events.size(); ++i) {
      const ChromeEvent& event = file_.events[i];
      const TorchRole role = TorchRoleOf(file_, event);
      if (role == TorchRole::kKernel && event.ending == Ending::kEnded &&
          StepAt(LaunchOf(event)) != nullptr) {
        kernels.push_back(i);
      } else if (role != TorchRole::kMarker) {
        Add(i, role);
      }
    }
    for (ChromeProcess& process : import_.processes) {
      import_.notes.Count(
          "Python frames that cross a step or an annotation, and so are on a "
          "track of their own",
          MoveCrossingFrames(process));
      absl::Status status = process.Nest({1, nullptr}, import_.notes);
      if (!status.ok()) return status;
      MakeOps(process);
      process.SortRunsByShapes();
    }
    for (const uint32_t i : kernels) AddKernel(file_.events[i]);
    return absl::OkStatus();
  }

 private:
  struct Step {
    const ChromeEvent* event = nullptr;
    uint32_t run = 0;
  };
  struct Launch {
    const ChromeEvent* event = nullptr;
    uint32_t op = kNoId;  // The operator that it was in.
  };
  struct Moment {
    TextId pid = 0;
    int64_t ns = 0;
  };

  void FindSteps() {
    absl::flat_hash_map<TextId, int64_t> last_operator_ns;
    for (const ChromeEvent& event : file_.events) {
      if (TorchRoleOf(file_, event) != TorchRole::kOperator) continue;
      int64_t& last_ns = last_operator_ns[event.pid];
      last_ns = std::max(last_ns, event.begin_ns);
    }
    for (auto& [pid, steps] : steps_) {
      absl::c_stable_sort(steps, [](const Step& a, const Step& b) {
        return a.event->begin_ns < b.event->begin_ns;
      });
      // The last call of step() begins one in which only the profiler stops.
      const auto last = last_operator_ns.find(pid);
      if (steps.size() > 1 && last != last_operator_ns.end() &&
          last->second < steps.back().event->begin_ns) {
        steps.pop_back();
        import_.notes.Say(
            "the last step has no operator, and is shown as a scope");
      }
    }
  }

  Step* StepAt(Moment moment) {
    const auto found = steps_.find(moment.pid);
    if (found == steps_.end()) return nullptr;
    const auto next = absl::c_partition_point(
        found->second,
        [&](const Step& step) { return step.event->begin_ns <= moment.ns; });
    return next != found->second.begin() &&
                   moment.ns <= (next - 1)->event->end_ns
               ? &*(next - 1)
               : nullptr;
  }

  // A kernel belongs to the step that launched it, however late it ran.
  Moment LaunchOf(const ChromeEvent& kernel) const {
    const auto launch = launches_.find(kernel.number);
    if (launch != launches_.end())
      return {launch->second.event->pid, launch->second.event->begin_ns};
    return {steps_.size() == 1 ? steps_.begin()->first : kernel.pid,
            kernel.begin_ns};
  }

  void Add(uint32_t index, TorchRole role) {
    const ChromeEvent& event = file_.events[index];
    ChromeProcess& process = import_.ProcessOf(event.pid);
    const std::string& name = file_.texts[event.name];
    // A compiled kernel has the name of the operator that launches it.
    if (role == TorchRole::kGpuAnnotation ||
        (role == TorchRole::kKernel && host_names_.contains(event.name))) {
      process.AddScope(index, absl::StartsWith(name, kTorchStep)
                                  ? "ProfilerStep (GPU)"
                                  : name + " (GPU)");
    } else {
      process.AddPlain(index);
    }
    if (event.is_counter()) return;
    FinishedSpan& span = process.spans().back();
    span.rank = static_cast<uint8_t>(role);
    Step* const step = role == TorchRole::kStep
                           ? StepAt({event.pid, event.begin_ns})
                           : nullptr;
    if (step == nullptr || step->event != &event) return;
    span.kind = SpanKind::kRun;
    span.id = SubgraphOf(process);
    span.run = step->run = process.AddRun();
  }

  // PyTorch names no nodes. As in its own tables, the calls of an operator are
  // one op for each set of shapes, here told by their order in the step.
  void MakeOps(ChromeProcess& process) {
    // A step that generates text has a new shape for each token.
    constexpr uint32_t kMostShapesInAStep = 64;
    std::vector<FinishedSpan>& spans = process.spans();
    std::vector<FinishedSpan*> calls;
    for (FinishedSpan& span : spans) {
      if (TorchRoleOf(span) != TorchRole::kOperator) continue;
      const ChromeEvent& event = file_.events[span.source];
      if (const Step* step = StepAt({event.pid, event.begin_ns})) {
        span.run = step->run;
        calls.push_back(&span);
      } else if (!steps_.empty()) {
        import_.notes.Count(
            "operators outside any ProfilerStep, shown as scopes");
      } else if (!file_.args[event.args].op.input_shapes.empty()) {
        import_.notes.Say(
            "it has no ProfilerStep, so its operators are scopes, without "
            "their "
            "shapes; give the profiler a schedule, and call its step()");
      }
    }
    absl::c_stable_sort(
        calls, [](auto* a, auto* b) { return a->begin_ns < b->begin_ns; });
    absl::flat_hash_map<std::pair<TextId, uint32_t>, uint32_t> ops;  // By args.
    absl::flat_hash_map<TextId, uint32_t> shapes;  // How many so far.
    uint32_t run = 0;
    for (FinishedSpan* span : calls) {
      if (std::exchange(run, span->run) != run) {
        ops.clear();
        shapes.clear();
      }
      const ChromeEvent& event = file_.events[span->source];
      uint32_t& id = ops[{event.name, event.args}];
      if (id == kNoId) {
        id = process.AddOp(SubgraphOf(process),
                           IndexOf(event.name, std::min(shapes[event.name]++,
                                                        kMostShapesInAStep)),
                           file_.texts[event.name], file_.args[event.args].op);
      }
      span->kind = SpanKind::kOp;
      span->id = id;
    }
    for (const FinishedSpan& span : spans) {
      if (TorchRoleOf(span) != TorchRole::kLaunch) continue;
      const auto launch = launches_.find(file_.events[span.source].number);
      uint32_t around = span.parent;
      while (around != kNoSpan && spans[around].kind == SpanKind::kScope)
        around = spans[around].parent;
      if (launch != launches_.end() &&
          launch->second.event == &file_.events[span.source] &&
          around != kNoSpan && spans[around].kind == SpanKind::kOp) {
        launch->second.op = spans[around].id;
      }
    }
  }

  // It has the index, the shapes and, as its type, the name of its operator.
  void AddKernel(const ChromeEvent& event) {
    const Moment launched = LaunchOf(event);
    ChromeProcess& process = import_.ProcessOf(launched.pid);
    const auto launch = launches_.find(event.number);
    const uint32_t op = launch == launches_.end() ? kNoId : launch->second.op;
    uint32_t& id = kernels_[{launched.pid, op, event.name}];
    if (id == kNoId) {
      Definition caller = op == kNoId ? Definition() : process.DefinitionOf(op);
      caller.op.type = caller.name;
      caller.op.backend = kGpuBackend;
      id = process.AddOp(SubgraphOf(process),
                         op == kNoId ? IndexOf(event.name, 0) : caller.index,
                         file_.texts[event.name], caller.op);
    }
    process.AddGpuOp(id, StepAt(launched)->run, event.begin_ns, event.end_ns);
  }

  static uint32_t SubgraphOf(ChromeProcess& process) {
    return process.AddSubgraph(process.AddSession(0, "pytorch"), 0, "main");
  }
  uint32_t IndexOf(TextId name, uint32_t shape) {
    const auto next = static_cast<uint32_t>(indexes_.size());
    return indexes_.try_emplace({name, shape}, next).first->second;
  }

  ChromeImport& import_;
  const ChromeFile& file_;
  absl::flat_hash_set<TextId> host_names_;
  absl::flat_hash_map<TextId, std::vector<Step>> steps_;  // By pid.
  absl::flat_hash_map<uint64_t, Launch> launches_;        // By "correlation".
  absl::flat_hash_map<std::pair<TextId, uint32_t>, uint32_t> indexes_;
  // By pid, operator and name.
  absl::flat_hash_map<std::tuple<TextId, uint32_t, TextId>, uint32_t> kernels_;
};

}  // namespace

bool IsPyTorchEvent(const ChromeFile& file, const ChromeEvent& event) {
  const TorchRole role = TorchRoleOf(file, event);
  return role <= TorchRole::kOperator || role == TorchRole::kMarker;
}

absl::Status ImportPyTorch(ChromeImport& import) {
  return TorchImport(import).Import();
}

}  // namespace ringtrace::internal
