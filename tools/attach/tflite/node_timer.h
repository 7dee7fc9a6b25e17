// Records an interpreter that cannot be given a profiler, as in Python, through
// the C structs alone.
//
// A delegate that claims no node is shown each subgraph's context. Delegates
// report their ops to the profiler in that context, which we set. The nodes are
// reported only to a private one, so we stand in for their kernels. A
// subgraph's run lasts from the begin of its first node to the end of its last.

#ifndef RINGTRACE_TOOLS_ATTACH_TFLITE_NODE_TIMER_H_
#define RINGTRACE_TOOLS_ATTACH_TFLITE_NODE_TIMER_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "tools/attach/tflite/abi.h"
#include "tools/attach/tflite/graphs.h"
#include "tools/attach/tflite/recorder.h"
#include "tools/attach/tflite/stand_ins.h"

namespace ringtrace::attach::lite {

// It must outlive the interpreter.
class NodeTimer {
 public:
  explicit NodeTimer(std::string name);
  NodeTimer(const NodeTimer&) = delete;
  NodeTimer& operator=(const NodeTimer&) = delete;

  Recorder& recorder() { return recorder_; }

  // Apply it before any other, and before tensors are allocated.
  TfLiteDelegate* delegate() { return &delegate_; }

  // Both go around an Invoke, on the thread that has taken the recorder. Enter
  // returns false if some node cannot be timed; then none is.
  bool Enter() noexcept;
  void Leave() noexcept;

 private:
  // A node, at its place in the plan.
  struct Step {
    const TfLiteNode* node = nullptr;
    Kernel stand_in = nullptr;
    int index = -1;
    std::string name;
    bool reports_its_ops = false;
  };

  // It is the profiler in its context.
  struct TimedGraph final : tflite::Profiler {
    TimedGraph(NodeTimer& its_owner, Graph& its_graph, int its_number)
        : owner(its_owner), graph(its_graph), number(its_number) {}

    uint32_t BeginEvent(const char* tag, EventType type, int64_t index,
                        int64_t) override;
    void EndEvent(uint32_t handle) override;
    void EndEvent(uint32_t handle, int64_t, int64_t) override;
    void AddEvent(const char* tag, EventType type, uint64_t us, int64_t index,
                  int64_t) override;

    bool IsRunning() const;
    bool StandIn();

    NodeTimer& owner;
    Graph& graph;
    const int number;
    std::vector<Step> steps;
    bool changed = false;  // Since `steps` were made.
  };

  struct OpenRun {
    TimedGraph* graph;
    uint32_t handle;
    size_t next_step;
  };

  class RunningNode;

  static TfLiteStatus Prepare(TfLiteContext* context, TfLiteDelegate* delegate);
  static TfLiteStatus OnNode(Kernel kernel, TfLiteContext* context,
                             TfLiteNode* node);

  void Meet(TfLiteContext* context);
  TimedGraph* GraphOf(const TfLiteContext* context);
  const Step* BeginStep(const TfLiteContext* context, const TfLiteNode* node);
  void EndRunsAbove(size_t depth);

  Recorder recorder_;
  TfLiteDelegate delegate_ = {};
  std::deque<TimedGraph> graphs_;
  bool knows_all_graphs_ = true;
  std::array<OpenRun, 64> runs_ = {};
  size_t depth_ = 0;
  size_t busy_depth_ = 0;  // The runs up to here are within a node.
};

}  // namespace ringtrace::attach::lite

#endif  // RINGTRACE_TOOLS_ATTACH_TFLITE_NODE_TIMER_H_
