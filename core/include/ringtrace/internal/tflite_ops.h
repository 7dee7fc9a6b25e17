// The ops of one subgraph of TensorFlow Lite in one class of its runs, each
// described at its first sight.

#ifndef RINGTRACE_INTERNAL_TFLITE_OPS_H_
#define RINGTRACE_INTERNAL_TFLITE_OPS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ringtrace/handles.h"
#include "ringtrace/internal/known_ops.h"
#include "ringtrace/internal/mode.h"
#include "ringtrace/internal/tflite_model.h"

namespace ringtrace::internal {

class RINGTRACE_INTERNAL_MODAL_LAYOUT TfLiteOps {
 public:
  struct Known {
    ShapedOp op;
    std::optional<uint32_t> index = {};
    bool is_delegate = false;
    bool is_xnnpack = false;
    // A delegate's node that reports the ops in it. Its time is theirs, so it
    // is recorded as a scope.
    bool holds_ops = false;
    std::optional<Name> scope = {};
    bool is_rest = false;  // It stands for all ops beyond the limit.
  };

  // What a delegate ran in place of some nodes.
  struct Partition {
    int64_t number;  // Any that is the same in each run.
    int node;        // The delegate's, or -1.
    const std::vector<std::string_view>& kernels;
    // Worked out when they are first needed.
    std::optional<ShapeHash> shapes = {};
    std::vector<KernelMatch> matches = {};
  };

  TfLiteOps(Subgraph subgraph, int number, bool is_exact,
            const TfLiteModel& model)
      : subgraph_(subgraph),
        number_(number),
        is_exact_(is_exact),
        model_(model) {}

  Subgraph subgraph() const { return subgraph_; }
  int number() const { return number_; }
  const std::vector<int>* Plan() const { return model_.Plan(number_); }

  bool HasMetDelegatedOps() const { return delegated_ > 0; }

  // Only if there is a plan.
  size_t CountUnreported() const {
    size_t count = 0;
    for (const int node : *Plan()) {
      if (model_.IsUnreported({number_, node})) ++count;
    }
    return count;
  }

  // A node of the model, or a delegate's in place of some. Sets `op`.
  Known& FindNode(std::string_view tag, int64_t index, Op& op) {
    const TfLiteNodeId node = {number_, index >= 0 && index <= INT32_MAX
                                            ? static_cast<int>(index)
                                            : -1};
    const auto meet = [&](bool alone) {
      Known known;
      known.is_rest = !alone;
      if (!alone) return known;
      if (node.index >= 0) known.index = static_cast<uint32_t>(node.index);
      // A first guess, from names such as TfLiteXNNPackDelegate.
      known.holds_ops = known.is_delegate =
          tag.find("Delegate") != tag.npos || tag == "DELEGATE";
      known.is_xnnpack = tag == kXnnpackNode;
      return known;
    };
    Known& known = known_.Get(meet, true, int64_t{0}, index, tag);
    op = OpOf(known, tag, model_.HashShapes(node),
              [&](bool with_shapes, OpInfo& info) {
                model_.Describe(node, tag, with_shapes, info);
              });
    return known;
  }

  // An op that a delegate reports as it runs. Sets `op`.
  Known& FindDelegated(std::string_view tag, int64_t index, int64_t partition,
                       Op& op) {
    Known& known = Delegated(tag, index, partition);
    op = OpOf(known, tag, {}, [](bool, OpInfo&) {});
    return known;
  }

  // The op at `place` among those that a delegate reported afterwards.
  Op FindReported(Partition& partition, size_t place, int64_t index) {
    const TfLiteNodeId node = {number_, partition.node};
    const std::string_view tag = partition.kernels[place];
    if (!partition.shapes) partition.shapes = model_.HashShapes(node);
    const auto describe = [&](bool with_shapes, OpInfo& info) {
      if (partition.matches.empty())
        partition.matches = model_.Match(node, partition.kernels);
      const KernelMatch& match = partition.matches[place];
      info.type = match.type;
      model_.Describe(match.node, match.type,
                      with_shapes && match.shapes_are_current, info);
      if (info.data_type == "f32" && IsHalfPrecision(tag))
        info.data_type = "f16";
    };
    return OpOf(Delegated(tag, index, partition.number), tag, *partition.shapes,
                describe);
  }

 private:
  // They are numbered through all partitions.
  Known& Delegated(std::string_view tag, int64_t index, int64_t partition) {
    const auto meet = [&](bool alone) {
      Known known;
      known.is_rest = !alone;
      known.is_delegate = alone;
      if (alone) known.index = delegated_++;
      return known;
    };
    return known_.Get(meet, false, partition, index, tag);
  }

  template <typename Describe>
  Op OpOf(Known& known, std::string_view tag, ShapeHash shapes,
          Describe describe) const {
    return known.op.Get(
        known.is_rest ? ShapeHash() : shapes,
        [&](bool with_shapes) {
          if (known.is_rest) return subgraph_.AddOp("(other ops)");
          OpInfo info;
          info.index = known.index;
          if (known.is_delegate) info.backend = "delegate";
          describe(with_shapes, info);
          return subgraph_.AddOp(tag, info);
        },
        is_exact_);
  }

  Subgraph subgraph_;
  int number_;
  bool is_exact_;
  const TfLiteModel& model_;
  uint32_t delegated_ = 0;
  // By whether it is a node, its partition, its index and its tag.
  KnownOps<Known, bool, int64_t, int64_t, std::string> known_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_TFLITE_OPS_H_
