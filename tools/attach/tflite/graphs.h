// An interpreter's subgraphs, seen through their TfLiteContexts. The methods in
// lower case are those of tflite::Interpreter that the adapter calls.

#ifndef RINGTRACE_TOOLS_ATTACH_TFLITE_GRAPHS_H_
#define RINGTRACE_TOOLS_ATTACH_TFLITE_GRAPHS_H_

#include <algorithm>
#include <cstddef>
#include <deque>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "tools/attach/tflite/abi.h"

namespace ringtrace::attach::lite {

// A context has these only while a delegate is applied, but they work at any
// time.
struct GraphCalls {
  decltype(TfLiteContext::GetExecutionPlan) get_plan = nullptr;
  decltype(TfLiteContext::GetNodeAndRegistration) get_node = nullptr;
};

class Graph {
 public:
  using Node = std::pair<TfLiteNode, TfLiteRegistration>;

  Graph(TfLiteContext* context, GraphCalls calls)
      : context_(context), calls_(calls) {}

  TfLiteContext* context() const { return context_; }

  // Call it after delegates may have changed the plan. It allocates.
  void ReadPlan() {
    plan_.clear();
    last_node_ = -1;
    TfLiteIntArray* plan = nullptr;
    if (calls_.get_plan(context_, &plan) != kTfLiteOk) return;
    plan_.assign(plan->data, plan->data + plan->size);
    for (const int index : plan_) last_node_ = std::max(last_node_, index);
    if (!std::exchange(knows_inputs_, true)) FindInputs();
  }

  const std::vector<int>& inputs() const { return inputs_; }
  const std::vector<int>& execution_plan() const { return plan_; }

  Node* node_and_registration(int index) const {
    TfLiteNode* node = nullptr;
    TfLiteRegistration* registration = nullptr;
    // The runtime would log an error. A delegate's node comes after all that
    // it replaces, so those are in range.
    if (index < 0 || index > last_node_) return nullptr;
    calls_.get_node(context_, index, &node, &registration);
    return reinterpret_cast<Node*>(node);  // The runtime keeps them in pairs.
  }

  const TfLiteTensor* tensor(int index) const {
    return index >= 0 && static_cast<size_t>(index) < context_->tensors_size
               ? &context_->tensors[index]
               : nullptr;
  }

 private:
  // A context does not list them. They are what some node reads and none
  // writes, but for weights and state. Converters number them in their order.
  void FindInputs() {
    std::set<int> read;
    for (const int index : plan_) {
      const TfLiteIntArray& in = *node_and_registration(index)->first.inputs;
      read.insert(in.data, in.data + in.size);
    }
    for (const int index : plan_) {
      const TfLiteIntArray& out = *node_and_registration(index)->first.outputs;
      for (int i = 0; i < out.size; ++i) read.erase(out.data[i]);
    }
    for (const int index : read) {
      if (tensor(index) == nullptr) continue;
      const TfLiteAllocationType kind = tensor(index)->allocation_type;
      if (kind != kTfLiteMmapRo && kind != kTfLitePersistentRo &&
          kind != kTfLiteArenaRwPersistent) {
        inputs_.push_back(index);
      }
    }
  }

  TfLiteContext* context_;
  GraphCalls calls_;
  std::vector<int> plan_;
  int last_node_ = -1;
  bool knows_inputs_ = false;
  std::vector<int> inputs_;
};

class Graphs {
 public:
  // It stays at its address.
  Graph& Add(size_t number, const Graph& graph) {
    if (graphs_.size() <= number) graphs_.resize(number + 1);
    return graphs_[number].emplace(graph);
  }

  // Null if it was not added.
  const Graph* subgraph(int number) const {
    const auto place = static_cast<size_t>(number);
    return place < graphs_.size() && graphs_[place] ? &*graphs_[place]
                                                    : nullptr;
  }

 private:
  std::deque<std::optional<Graph>> graphs_;
};

}  // namespace ringtrace::attach::lite

#endif  // RINGTRACE_TOOLS_ATTACH_TFLITE_GRAPHS_H_
