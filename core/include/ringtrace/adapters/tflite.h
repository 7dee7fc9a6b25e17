// Profiles TensorFlow Lite or LiteRT. It needs none of their headers.
//
//   ringtrace::TfLiteProfiler<tflite::Profiler> profiler("face", *interpreter);
//   interpreter->SetProfiler(&profiler);
//   interpreter->AllocateTensors();  // After that, or XNNPACK reports no op.
//
// One profiler serves one interpreter, and like it one thread at a time. Runs
// at other shapes than the first get subgraphs such as "main [2,8]". It locks
// and allocates only when it first sees an op at some shapes.

#ifndef RINGTRACE_ADAPTERS_TFLITE_H_
#define RINGTRACE_ADAPTERS_TFLITE_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "ringtrace/handles.h"
#include "ringtrace/internal/mode.h"
#include "ringtrace/internal/shape_classes.h"
#include "ringtrace/internal/steady_clock.h"
#include "ringtrace/internal/tflite_model.h"
#include "ringtrace/internal/tflite_ops.h"
#include "ringtrace/internal/write.h"
#include "ringtrace/spans.h"

namespace ringtrace {

template <typename Base>
class RINGTRACE_INTERNAL_MODAL_LAYOUT TfLiteProfiler final : public Base {
 public:
  using EventType = typename Base::EventType;
  using Base::AddEvent;
  using Base::BeginEvent;

  explicit TfLiteProfiler(internal::Text name = kNoName)
      : session_(name), scope_prefix_(ScopePrefix(name)) {}

  // With its tflite::Interpreter, ops get their layers, shapes and FLOPs, and
  // runs are sorted by the shapes of their inputs.
  template <typename Interpreter>
  TfLiteProfiler(internal::Text name, const Interpreter& interpreter)
      : TfLiteProfiler(name) {
    model_ =
        std::make_unique<internal::InterpretedModel<Interpreter>>(interpreter);
  }

  uint32_t BeginEvent(const char* tag, EventType type, int64_t node,
                      int64_t subgraph) override {
    const bool is_op = IsOp(type);
    if (!RINGTRACE_INTERNAL_ON ||
        (!is_op && type != EventType::DEFAULT &&
         type != EventType::GENERAL_RUNTIME_INSTRUMENTATION_EVENT)) {
      return 0;
    }
    if (reported_ > 0) RecordReports();
    if (depth_ == kMaxDepth) {
      RINGTRACE_INTERNAL_CALL(ringtrace_instant(internal::Raw::Of(too_deep_)),
                              void());
      return 0;
    }
    const internal::Text name(tag);
    Event* const run = depth_ == 0 ? nullptr : events_[depth_ - 1].run;
    Event& event = events_[depth_] = {};
    event.run = run;
    event.node = depth_ == 0 ? nullptr : events_[depth_ - 1].node;
    if (is_op && run != nullptr) {
      BeginOp(event, name, type, node);
    } else if (type == EventType::DEFAULT && name == "Invoke" &&
               subgraph >= 0 && subgraph < kMaxSubgraphs) {
      BeginRun(event, static_cast<size_t>(subgraph));
    } else {
      event.token = Begin(ScopeName(name));
    }
    return ++depth_;
  }

  void EndEvent(uint32_t handle) override {
    if (handle == 0 || handle > depth_ || events_[handle - 1].ended) return;
    if (reported_ > 0) RecordReports();
    Event& event = events_[handle - 1];
    if (event.run == &event && LacksDelegateOps(event)) {
      RINGTRACE_INTERNAL_CALL(
          internal::PutRunFact(internal::Raw::Of(event.token),
                               internal::RunFact::kLateProfiler),
          void());
    }
    End(event.token);
    if (event.known != nullptr) EndOp(event);
    event.ended = true;
    while (depth_ > 0 && events_[depth_ - 1].ended) --depth_;
  }

  // The two numbers are a status.
  void EndEvent(uint32_t handle, int64_t, int64_t) override {
    EndEvent(handle);
  }

  // An op that comes after the fact, with only its microseconds. For other
  // types, `us` is no time.
  void AddEvent(const char* tag, EventType type, uint64_t us, int64_t index,
                int64_t /*subgraph*/) override {
    if (!RINGTRACE_INTERNAL_ON || !IsOp(type)) return;
    if (depth_ == 0 || events_[depth_ - 1].run == nullptr) {
      // Without a run it has no place, and is counted as misuse.
      return DeviceOp(Run(), Op(), estimated_, 0, 0);
    }
    // Each partition numbers its ops from 0.
    if (reported_ > 0 && (index == 0 || reported_ == internal::kMaxKnownOps))
      RecordReports();
    if (reported_ == 0) reports_began_ns_ = internal::SteadyNs();
    if (reported_ == reports_.size()) {
      reports_.emplace_back();
      kernels_.reserve(reports_.capacity());
    }
    Report& report = reports_[reported_++];
    report.kernel = internal::Text(tag);
    report.index = index;
    // An impossible time ends before it begins, and is counted as such.
    report.ns = us < kMaxUs ? static_cast<int64_t>(us) * 1000 : -1;
  }

 private:
  static constexpr char kNoName[] = "tflite";
  static constexpr uint32_t kMaxDepth = 128;
  static constexpr int64_t kMaxSubgraphs = 4096;
  static constexpr uint64_t kMaxUs = uint64_t{1} << 36;  // 19 hours.

  struct Event {
    Token token;
    // The innermost run, and the innermost op in that: this, or one around it.
    Event* run = nullptr;
    Event* node = nullptr;
    bool ended = false;
    bool held_ops = false;
    // Of a run.
    internal::TfLiteOps* ops = nullptr;
    int64_t last_node = -1;  // It tells apart the partitions that follow it.
    size_t nodes = 0;        // Reported, or known by their ops.
    size_t planned = 0;      // How far they have got in the execution plan.
    int64_t free_ns = 0;     // No estimate begins before this.
    bool late = false;
    // Of an op.
    internal::TfLiteOps::Known* known = nullptr;
    Op op;
    int64_t begin_ns = 0;
    bool as_scope = false;
  };

  struct Graph {
    Subgraph plain;
    internal::ByShape<internal::TfLiteOps> classes;
  };

  // What AddEvent was told. They are kept until the last of a partition's has
  // come, since only all together show which nodes they are.
  struct Report {
    std::string kernel;
    int64_t index = 0;
    int64_t ns = 0;
  };

  // Older versions have no such type.
  template <typename Type>
  static auto IsProfiledOp(Type type, int)
      -> decltype(type == Type::DELEGATE_PROFILED_OPERATOR_INVOKE_EVENT) {
    return type == Type::DELEGATE_PROFILED_OPERATOR_INVOKE_EVENT;
  }
  static bool IsProfiledOp(EventType, ...) { return false; }

  static bool IsOp(EventType type) {
    return type == EventType::OPERATOR_INVOKE_EVENT ||
           type == EventType::DELEGATE_OPERATOR_INVOKE_EVENT ||
           IsProfiledOp(type, 0);
  }

  // Scopes of one name share a row, so theirs begin with that of the model.
  // Models without one are numbered, up to a bound on the names that this
  // makes.
  static std::string ScopePrefix(std::string_view name) {
    static std::atomic<uint32_t> unnamed{0};
    const uint32_t number = name == kNoName ? unnamed++ % 64 + 1 : 1;
    return std::string(name) +
           (number > 1 ? " #" + std::to_string(number) : "") + " ";
  }

  Name ScopeName(std::string_view tag) {
    const auto make = [&](bool alone) {
      return Name(scope_prefix_ + std::string(alone ? tag : "(other scopes)"));
    };
    return scopes_.Get(make, tag);
  }

  static std::string GraphName(size_t number) {
    return number == 0 ? "main" : "subgraph " + std::to_string(number);
  }

  // They are added in order, so that they have TensorFlow Lite's numbers.
  void AddGraph() {
    const Subgraph plain = session_.AddSubgraph(GraphName(graphs_.size()));
    graphs_.emplace_back().plain = plain;
  }

  internal::TfLiteOps& OpsAtInputs(size_t number) {
    while (graphs_.size() <= number) AddGraph();
    const auto make = [&](const internal::ShapeClass& added) {
      Subgraph subgraph = graphs_[number].plain;
      if (!added.suffix.empty()) {
        // It must not take the number of a subgraph that has yet to run.
        while (graphs_.size() < size_t{kMaxSubgraphs} &&
               model_->Plan(static_cast<int>(graphs_.size())) != nullptr)
          AddGraph();
        subgraph = session_.AddSubgraph(GraphName(number) + added.suffix);
      }
      return internal::TfLiteOps(subgraph, static_cast<int>(number),
                                 added.is_exact, *model_);
    };
    return graphs_[number].classes.Get(inputs_, make);
  }

  void BeginRun(Event& event, size_t subgraph) {
    if (event.run != nullptr) {
      event.run->held_ops = true;
    } else {
      inputs_ = model_->Inputs(static_cast<int>(subgraph));
    }
    event.ops = &OpsAtInputs(subgraph);
    event.run = &event;
    event.node = nullptr;
    event.token = Begin(event.ops->subgraph());
    event.free_ns = internal::SteadyNs();
  }

  void BeginOp(Event& event, std::string_view tag, EventType type,
               int64_t index) {
    Event& run = *event.run;
    (event.node != nullptr ? *event.node : run).held_ops = true;
    event.node = &event;
    if (type == EventType::OPERATOR_INVOKE_EVENT) {
      run.last_node = std::clamp<int64_t>(index, 0, INT32_MAX);
      ++run.nodes;
      event.known = &run.ops->FindNode(tag, index, event.op);
    } else {
      event.known =
          &run.ops->FindDelegated(tag, index, run.last_node, event.op);
    }
    if (!event.known->scope) event.known->scope = ScopeName(tag);
    event.as_scope = event.known->holds_ops;
    if (event.as_scope) {
      event.token = Begin(*event.known->scope);
      event.begin_ns = run.free_ns = internal::SteadyNs();
    } else {
      event.token = Begin(run.token.run(), event.op);
    }
  }

  void EndOp(const Event& event) {
    // It reported nothing after all, so the time is its own.
    if (event.as_scope && !event.held_ops) {
      DeviceOp(event.run->token.run(), event.op, measured_, event.begin_ns,
               internal::SteadyNs());
    }
    event.run->late |= event.known->is_xnnpack && !event.held_ops;
    event.known->holds_ops = event.held_ops;
  }

  // The node of a partition that has reported its ops and not itself, or -1.
  int UnreportedNode(Event& run) const {
    const std::vector<int>* const plan = run.ops->Plan();
    if (plan == nullptr) return -1;
    const auto last = std::find(plan->begin() + static_cast<ptrdiff_t>(std::min(
                                                    run.planned, plan->size())),
                                plan->end(), run.last_node);
    if (last != plan->end())
      run.planned = static_cast<size_t>(last - plan->begin()) + 1;
    return run.planned < plan->size() ? (*plan)[run.planned++] : -1;
  }

  // Lays them end to end, up to the moment at which the first was reported.
  void RecordReports() {
    const Event& top = events_[depth_ - 1];
    Event& run = *top.run;
    internal::TfLiteOps::Partition partition = {
        run.last_node, static_cast<int>(run.last_node), kernels_};
    if (top.node != nullptr) {
      top.node->held_ops = true;
    } else {
      partition.node = UnreportedNode(run);
      partition.number = partition.node >= 0
                             ? partition.node
                             : -2 - static_cast<int64_t>(run.nodes);
      ++run.nodes;
    }
    int64_t begin_ns = reports_began_ns_;
    kernels_.clear();
    for (size_t i = 0; i < reported_; ++i) {
      kernels_.push_back(reports_[i].kernel);
      begin_ns -= std::max<int64_t>(reports_[i].ns, 0);
    }
    reported_ = 0;
    run.free_ns = std::max(run.free_ns, begin_ns);
    for (size_t i = 0; i < kernels_.size(); ++i) {
      const Op op = run.ops->FindReported(partition, i, reports_[i].index);
      // Their node is being recorded as an op, which has this time already.
      if (top.node != nullptr && !top.node->as_scope) continue;
      RINGTRACE_INTERNAL_CALL(
          internal::PutEstimatedOp(internal::Raw::Of(run.token),
                                   internal::Raw::Of(op),
                                   internal::Raw::Of(estimated_), run.free_ns,
                                   run.free_ns + reports_[i].ns),
          void());
      run.free_ns += std::max<int64_t>(reports_[i].ns, 0);
    }
  }

  // A delegate that was applied before the profiler was set reports nothing.
  bool LacksDelegateOps(const Event& run) const {
    if (run.ops->HasMetDelegatedOps()) return false;
    if (run.late) return true;
    const std::vector<int>* const plan = run.ops->Plan();
    if (plan == nullptr)
      return run.nodes == 0 && !run.held_ops && run.ops->number() == 0;
    // Else it is a run that failed on the way.
    return run.nodes < plan->size() &&
           run.nodes + run.ops->CountUnreported() == plan->size();
  }

  Session session_;
  std::string scope_prefix_;
  std::unique_ptr<internal::TfLiteModel> model_ =
      std::make_unique<internal::TfLiteModel>();
  Name estimated_{internal::kEstimatedTrack};
  Name measured_{"delegate"};
  Name too_deep_{"event nested too deeply to record"};
  internal::KnownOps<Name, std::string> scopes_;
  std::deque<Graph> graphs_;
  // Those of the outermost run. They also sort the runs in it, or a loop whose
  // tensors grow would be a new subgraph in each turn.
  internal::InputShapes inputs_;
  Event events_[kMaxDepth];
  uint32_t depth_ = 0;
  std::vector<Report>
      reports_;  // The first `reported_` are yet to be recorded.
  size_t reported_ = 0;
  int64_t reports_began_ns_ = 0;
  std::vector<std::string_view> kernels_;
};

}  // namespace ringtrace

#endif  // RINGTRACE_ADAPTERS_TFLITE_H_
