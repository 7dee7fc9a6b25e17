#include "tools/readers/run_classes.h"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "ringtrace/internal/op_kinds.h"
#include "ringtrace/internal/shape_classes.h"

namespace ringtrace::internal {
namespace {

// Whether the shapes after this op may depend on the values in its inputs.
bool ShapesFollowData(const Definition& op) {
  constexpr absl::string_view kTypes[] = {"If", "Loop", "While", "Where",
                                          "aten::item"};
  constexpr absl::string_view kParts[] = {
      "NonZero", "nonzero", "NonMaxSuppression", "NMS",    "nms",
      "Unique",  "unique",  "Compress",          "Search", "masked_select"};
  const absl::string_view type = op.op.type.empty() ? op.name : op.op.type;
  return absl::c_linear_search(kTypes, type) ||
         absl::c_any_of(kParts, [type](absl::string_view part) {
           return absl::StrContains(type, part);
         });
}

// One input of one op, in all outermost runs of a subgraph.
struct InputSite {
  size_t order = std::numeric_limits<size_t>::max();  // Its earliest in a run.
  // In some run no earlier op had given its shape, so it is a model's input.
  bool from_outside = false;
  std::vector<std::pair<uint32_t, const Shape*>> by_run;
};

class RunClassifier {
 public:
  RunClassifier(const std::vector<FinishedSpan>& spans, size_t runs,
                const std::vector<Definition>& definitions,
                const std::vector<std::vector<uint32_t>>& varying)
      : spans_(spans), definitions_(definitions), runs_(runs) {
    for (size_t i = 0; i < varying.size(); ++i) {
      for (const uint32_t id : varying[i]) varying_ops_[id] = i;
      varying_subgraphs_.insert(OpOf(varying[i][0]).parent);
    }
    for (const Definition& op : definitions)
      follows_data_.push_back(ShapesFollowData(op));
  }

  RunClasses Classify() {
    FindRoots();
    for (uint32_t run = 0; run < runs_.size(); ++run) FindSites(run);
    std::vector<const InputSite*> sites;
    for (const auto& [key, site] : sites_) {
      if (site.from_outside) sites.push_back(&site);
    }
    absl::c_stable_sort(sites, [](const InputSite* a, const InputSite* b) {
      return a->order < b->order;
    });
    for (const InputSite* site : sites) TakeIfItTellsApart(*site);
    return Name();
  }

 private:
  struct Run {
    uint32_t subgraph = kNoId;
    uint32_t root = 0;
    // The rest is for outermost runs.
    std::vector<const FinishedSpan*> ops;  // Those of nested runs too.
    Shapes inputs;
  };

  const Definition& OpOf(uint32_t id) const {
    return definitions_[id - kFirstId];
  }

  void FindRoots() {
    std::vector<const FinishedSpan*> work;
    for (const FinishedSpan& span : spans_) {
      if (span.kind != SpanKind::kScope && span.placement != Placement::kDevice)
        work.push_back(&span);
      if (span.kind == SpanKind::kRun)
        runs_[span.run] = {span.id, span.run, {}, {}};
    }
    absl::c_stable_sort(
        work, [](auto* a, auto* b) { return a->begin_ns < b->begin_ns; });
    for (const FinishedSpan* span : work) {
      Run& run = runs_[span->run];
      if (span->kind == SpanKind::kOp) {
        runs_[run.root].ops.push_back(span);
      } else if (span->parent != kNoSpan &&
                 spans_[span->parent].kind == SpanKind::kOp) {
        run.root = runs_[spans_[span->parent].run].root;
      }
    }
  }

  // Past an op whose shapes follow the data, it goes on only while the ops say
  // what they give, so that it can tell their results from inputs.
  void FindSites(uint32_t root) {
    absl::flat_hash_map<Shape, int64_t> given_ns;
    const FinishedSpan* last = nullptr;  // But for the runs inside it.
    bool after_data = false;
    bool any_tensor = false;
    size_t order = 0;
    for (const FinishedSpan* span : runs_[root].ops) {
      if (last && (span->run == last->run || span->begin_ns >= last->end_ns))
        continue;
      const OpDetails& op = OpOf(span->id).op;
      const auto varies = varying_ops_.find(span->id);
      for (size_t i = 0; i < op.input_shapes.size(); ++i) {
        const Shape& shape = op.input_shapes[i];
        any_tensor |= !shape.empty();
        if (varies == varying_ops_.end()) continue;
        InputSite& site = sites_[{runs_[root].subgraph, varies->second, i}];
        if (!site.by_run.empty() && site.by_run.back().first == root) continue;
        site.by_run.emplace_back(root, &shape);
        site.order = std::min(site.order, order);
        const auto given = given_ns.find(shape);
        site.from_outside |=
            given == given_ns.end() || given->second > span->begin_ns;
      }
      for (const Shape& shape : op.output_shapes) {
        int64_t& ns = given_ns.try_emplace(shape, span->end_ns).first->second;
        ns = std::min(ns, span->end_ns);
      }
      // PyTorch reads scalars, such as a seed, before a step has any data.
      const bool follows = follows_data_[span->id - kFirstId] &&
                           (any_tensor || OpOf(span->id).name != "aten::item");
      after_data |= follows;
      if (op.output_shapes.empty() && (follows || (after_data && !last)))
        last = span;
      ++order;
    }
  }

  void TakeIfItTellsApart(const InputSite& site) {
    constexpr size_t kMostInputs = 8;
    absl::flat_hash_map<Shapes, const Shape*> firsts;
    if (absl::c_all_of(site.by_run, [&](const auto& seen) {
          const Shapes& so_far = runs_[seen.first].inputs;
          return *firsts.try_emplace(so_far, seen.second).first->second ==
                 *seen.second;
        })) {
      return;
    }
    for (const auto& [run, shape] : site.by_run) {
      if (runs_[run].inputs.size() < kMostInputs)
        runs_[run].inputs.push_back(*shape);
    }
  }

  // Sorted, so that the same shapes get exact names whichever ran first.
  RunClasses Name() const {
    std::map<uint32_t, std::map<Shapes, uint32_t>> by_subgraph;
    for (uint32_t i = 1; i < runs_.size(); ++i) {
      if (runs_[i].root == i) by_subgraph[runs_[i].subgraph][runs_[i].inputs];
    }
    RunClasses result;
    for (auto& [subgraph, classes] : by_subgraph) {
      ShapeClasses namer;
      std::map<std::string, uint32_t> known;
      for (auto& [inputs, number] : classes) {
        const auto [name, is_new] = known.try_emplace(
            namer.NameOf(inputs), static_cast<uint32_t>(result.names.size()));
        if (is_new) result.names.push_back(name->first);
        number = name->second;
      }
      if (known.size() == 1) classes.clear();
    }
    result.of_run.assign(runs_.size(), kNoClass);
    for (uint32_t i = 1; i < runs_.size(); ++i) {
      const Run& root = runs_[runs_[i].root];
      const std::map<Shapes, uint32_t>& classes = by_subgraph[root.subgraph];
      const auto found = classes.find(root.inputs);
      if (found != classes.end() &&
          (runs_[i].root == i ||
           varying_subgraphs_.contains(runs_[i].subgraph)))
        result.of_run[i] = found->second;
    }
    return result;
  }

  const std::vector<FinishedSpan>& spans_;
  const std::vector<Definition>& definitions_;
  std::vector<Run> runs_;
  std::vector<bool> follows_data_;  // Parallel to `definitions_`.
  absl::flat_hash_map<uint32_t, size_t> varying_ops_;
  absl::flat_hash_set<uint32_t> varying_subgraphs_;
  // By outermost subgraph, varying op and input.
  std::map<std::tuple<uint32_t, size_t, size_t>, InputSite> sites_;
};

}  // namespace

RunClasses ClassifyRuns(const std::vector<FinishedSpan>& spans, size_t runs,
                        const std::vector<Definition>& definitions,
                        const std::vector<std::vector<uint32_t>>& varying) {
  return RunClassifier(spans, runs, definitions, varying).Classify();
}

}  // namespace ringtrace::internal
