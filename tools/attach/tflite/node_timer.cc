#include "tools/attach/tflite/node_timer.h"

#include <utility>

#include "tools/attach/host.h"
#include "tools/attach/tflite/names.h"

namespace ringtrace::attach::lite {
namespace {

thread_local NodeTimer* entered = nullptr;

}  // namespace

// The op of the innermost run's current step, for as long as it lives.
class NodeTimer::RunningNode {
 public:
  RunningNode(NodeTimer& timer, const Step& step)
      : timer_(timer),
        depth_(timer.depth_),
        busy_depth_(std::exchange(timer.busy_depth_, timer.depth_)) {
    if (step.reports_its_ops) return;
    handle_ = timer.recorder_.Begin(
        step.name.c_str(), EventType::OPERATOR_INVOKE_EVENT, step.index,
        timer.runs_[depth_ - 1].graph->number);
  }
  RunningNode(const RunningNode&) = delete;
  RunningNode& operator=(const RunningNode&) = delete;

  ~RunningNode() {
    timer_.EndRunsAbove(depth_);
    timer_.recorder_.End(handle_);
    timer_.busy_depth_ = busy_depth_;
    const OpenRun& run = timer_.runs_[depth_ - 1];
    if (!succeeded || run.next_step >= run.graph->steps.size())
      timer_.EndRunsAbove(depth_ - 1);
  }

  bool succeeded = false;

 private:
  NodeTimer& timer_;
  const size_t depth_;
  const size_t busy_depth_;
  uint32_t handle_ = 0;
};

NodeTimer::NodeTimer(std::string name) : recorder_(std::move(name)) {
  delegate_.data = this;
  delegate_.Prepare = &Prepare;
  // Without this, the runtime would allocate the tensors and freeze the graph.
  delegate_.flags = kTfLiteDelegateFlagsAllowDynamicTensors;
}

bool NodeTimer::Enter() noexcept {
  bool complete = knows_all_graphs_ && !graphs_.empty();
  // Nothing tells us when another delegate has been applied.
  const auto stand_in = [&] {
    for (TimedGraph& graph : graphs_) complete = complete && graph.StandIn();
  };
  if (!Guarded(stand_in)) return false;
  if (complete) entered = this;
  return complete;
}

void NodeTimer::Leave() noexcept {
  EndRunsAbove(0);  // Those that failed between two nodes.
  entered = nullptr;
}

TfLiteStatus NodeTimer::Prepare(TfLiteContext* context,
                                TfLiteDelegate* delegate) {
  NodeTimer& timer = *static_cast<NodeTimer*>(delegate->data);
  if (!Guarded([&] { timer.Meet(context); })) timer.knows_all_graphs_ = false;
  return kTfLiteOk;
}

// The subgraphs come in their order, and again whenever a resized input makes
// the runtime apply all delegates anew.
void NodeTimer::Meet(TfLiteContext* context) {
  if (TimedGraph* const known = GraphOf(context)) {
    known->changed = true;
    if (entered == this) {
      Note(
          "TensorFlow Lite applied its delegates anew during a run, so some of "
          "their ops are counted as time of the node that holds them");
    }
    return;
  }
  const size_t number = graphs_.size();
  Graph& graph = recorder_.graphs().Add(
      number, Graph(context, {context->GetExecutionPlan,
                              context->GetNodeAndRegistration}));
  tflite::Profiler& profiler =
      graphs_.emplace_back(*this, graph, static_cast<int>(number));
  if (context->profiler == nullptr) context->profiler = &profiler;
}

TfLiteStatus NodeTimer::OnNode(Kernel kernel, TfLiteContext* context,
                               TfLiteNode* node) {
  NodeTimer* const timer = entered;
  const Step* const step =
      timer != nullptr ? timer->BeginStep(context, node) : nullptr;
  if (step == nullptr) return kernel(context, node);
  RunningNode running(*timer, *step);
  const TfLiteStatus status = kernel(context, node);
  running.succeeded = status == kTfLiteOk;
  return status;
}

NodeTimer::TimedGraph* NodeTimer::GraphOf(const TfLiteContext* context) {
  for (TimedGraph& known : graphs_) {
    if (known.graph.context() == context) return &known;
  }
  return nullptr;
}

// Makes the node's run the innermost. Null if the node is not to be recorded.
const NodeTimer::Step* NodeTimer::BeginStep(const TfLiteContext* context,
                                            const TfLiteNode* node) {
  const auto step_from = [node](const TimedGraph& graph, size_t first) {
    while (first < graph.steps.size() && graph.steps[first].node != node)
      ++first;
    return first;
  };
  if (depth_ > busy_depth_) {
    OpenRun& run = runs_[depth_ - 1];
    const size_t place = step_from(*run.graph, run.next_step);
    if (place < run.graph->steps.size() && !run.graph->changed) {
      run.next_step = place + 1;
      return &run.graph->steps[place];
    }
    EndRunsAbove(busy_depth_);
  }
  TimedGraph* const graph = GraphOf(context);
  if (graph == nullptr || depth_ == runs_.size()) return nullptr;
  if (graph->changed && !Guarded([graph] { graph->StandIn(); })) return nullptr;
  const size_t place = step_from(*graph, 0);
  if (place == graph->steps.size()) return nullptr;
  runs_[depth_++] = {
      graph, recorder_.Begin(kRunTag, EventType::DEFAULT, 0, graph->number),
      place + 1};
  return &graph->steps[place];
}

void NodeTimer::EndRunsAbove(size_t depth) {
  while (depth_ > depth) recorder_.End(runs_[--depth_].handle);
}

// Returns false if that cannot be done for every node.
bool NodeTimer::TimedGraph::StandIn() {
  graph.ReadPlan();
  const std::vector<int>& plan = graph.execution_plan();
  steps.resize(plan.size());
  const bool hears_delegates =
      graph.context()->profiler == static_cast<tflite::Profiler*>(this);
  bool complete = true;
  for (size_t i = 0; i < plan.size(); ++i) {
    auto& [node, registration] = *graph.node_and_registration(plan[i]);
    Step& step = steps[i];
    if (changed || step.node != &node || step.stand_in != registration.invoke ||
        step.index != plan[i]) {
      step = {&node, nullptr, plan[i], OpName(registration)};
      if (registration.invoke != nullptr)
        step.stand_in = StandIns<&OnNode>::For(registration.invoke);
      if (step.stand_in != nullptr) registration.invoke = step.stand_in;
    }
    // The runtime leaves out such a node too.
    step.reports_its_ops =
        hears_delegates && node.delegate != nullptr &&
        (node.delegate->flags & kTfLiteDelegateFlagsPerOperatorProfiling) != 0;
    complete &= step.stand_in != nullptr &&
                registration.registration_external == nullptr;
  }
  changed = false;
  return complete;
}

// Whether what a delegate reports now belongs to the innermost run.
bool NodeTimer::TimedGraph::IsRunning() const {
  return entered == &owner && owner.depth_ > 0 &&
         owner.runs_[owner.depth_ - 1].graph == this;
}

uint32_t NodeTimer::TimedGraph::BeginEvent(const char* tag, EventType type,
                                           int64_t index, int64_t) {
  return IsRunning() ? owner.recorder_.Begin(tag, type, index, number) : 0;
}

void NodeTimer::TimedGraph::EndEvent(uint32_t handle) {
  owner.recorder_.End(handle);
}

void NodeTimer::TimedGraph::EndEvent(uint32_t handle, int64_t, int64_t) {
  owner.recorder_.End(handle);
}

void NodeTimer::TimedGraph::AddEvent(const char* tag, EventType type,
                                     uint64_t us, int64_t index, int64_t) {
  if (IsRunning()) owner.recorder_.Add(tag, type, us, index, number);
}

}  // namespace ringtrace::attach::lite
