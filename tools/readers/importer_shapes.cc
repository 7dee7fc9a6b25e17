// The part of the Importer that keeps runs at unlike shapes apart, and bounds
// the ops which differ in shapes alone.

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "ringtrace/internal/known_ops.h"
#include "tools/readers/importer.h"
#include "tools/readers/run_classes.h"

namespace ringtrace::internal {
namespace {

// Leaves in `shapes` what is true of `other` too.
void KeepCommonSizes(Shapes& shapes, const Shapes& other) {
  const auto same_rank = [](const Shape& a, const Shape& b) {
    return a.size() == b.size();
  };
  if (!std::equal(shapes.begin(), shapes.end(), other.begin(), other.end(),
                  same_rank)) {
    return shapes.clear();
  }
  for (size_t i = 0; i < shapes.size(); ++i) {
    for (size_t axis = 0; axis < shapes[i].size(); ++axis) {
      if (shapes[i][axis] != other[i][axis]) shapes[i][axis] = -1;
    }
  }
}

// The ids of each op that ran at several shapes.
std::vector<std::vector<uint32_t>> VaryingOps(
    const std::vector<Definition>& definitions) {
  std::map<std::string, std::vector<uint32_t>> alike;
  for (const Definition& definition : definitions) {
    OpDetails op = definition.op;
    if (definition.id == kNoId ||
        (op.input_shapes.empty() && op.output_shapes.empty())) {
      continue;
    }
    op.input_shapes = op.output_shapes = {};
    op.flops = 0;
    alike[absl::StrCat(definition.parent, " ",
                       OpKey(definition.index, definition.name, op))]
        .push_back(definition.id);
  }
  std::vector<std::vector<uint32_t>> varying;
  for (auto& [key, ids] : alike) {
    if (ids.size() > 1) varying.push_back(std::move(ids));
  }
  return varying;
}

}  // namespace

// Each class of a subgraph's runs becomes a subgraph. One that is nested
// follows its outermost run, if its own shapes vary. Scopes in a run get its
// class too, or they would still mix them.
void Importer::SplitSubgraphs() {
  const std::vector<std::vector<uint32_t>> varying = VaryingOps(definitions_);
  if (varying.empty()) return;
  const RunClasses classes =
      ClassifyRuns(spans_, runs_.size(), definitions_, varying);

  // By the old subgraph's index and id, and the class.
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> subgraphs;
  const auto key_of = [&](uint32_t subgraph, uint32_t run) {
    return std::tuple(DefinitionOf(subgraph).index, subgraph,
                      classes.of_run[run]);
  };
  for (const FinishedSpan& span : spans_) {
    if (span.kind == SpanKind::kRun && classes.of_run[span.run] != kNoClass)
      subgraphs[key_of(span.id, span.run)] = kNoId;
  }
  absl::flat_hash_map<uint32_t, uint32_t> last_indexes;  // By session.
  for (const Definition& definition : definitions_) {
    if (definition.type != Definition::Type::kSubgraph) continue;
    uint32_t& last = last_indexes[definition.parent];
    last = std::max(last, definition.index);
  }
  absl::flat_hash_set<uint32_t> replaced;
  for (auto& [key, id] : subgraphs) {
    Definition subgraph = DefinitionOf(std::get<1>(key));
    if (!replaced.insert(std::get<1>(key)).second)
      subgraph.index = ++last_indexes[subgraph.parent];
    const std::string& name = classes.names[std::get<2>(key)];
    if (!name.empty()) absl::StrAppend(&subgraph.name, " ", name);
    id = Define(std::move(subgraph));
  }

  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint32_t> copies;
  absl::flat_hash_set<uint32_t> used;
  for (FinishedSpan& span : spans_) {
    if (span.kind == SpanKind::kScope) {
      // Its parent came before it, and has passed on its run if it is a scope.
      span.run = span.parent == kNoSpan ? 0 : spans_[span.parent].run;
      const uint32_t number = classes.of_run[span.run];
      if (span.instant || number == kNoClass || classes.names[number].empty())
        continue;
      uint32_t& id = copies[{number, span.id}];
      if (id == kNoId)
        id = AddName(absl::StrCat(DefinitionOf(span.id).name, " ",
                                  classes.names[number]));
      span.id = id;
      continue;
    }
    const bool is_op = span.kind == SpanKind::kOp;
    const auto subgraph = subgraphs.find(
        key_of(is_op ? DefinitionOf(span.id).parent : span.id, span.run));
    if (subgraph != subgraphs.end() && is_op) {
      uint32_t& id = copies[{subgraph->second, span.id}];
      if (id == kNoId) {
        Definition op = DefinitionOf(span.id);
        op.parent = subgraph->second;
        id = Define(std::move(op));
      }
      span.id = id;
    } else if (subgraph != subgraphs.end()) {
      span.id = subgraph->second;
    }
    used.insert(span.id);
  }
  for (Definition& definition : definitions_) {
    if ((replaced.contains(definition.id) ||
         replaced.contains(definition.parent)) &&
        !used.contains(definition.id)) {
      definition.id = kNoId;
    }
  }
}

// An op that ran at many shapes, as with a growing cache, would have a row for
// each call. It becomes one op, with -1 for each size that varied.
void Importer::PoolShapes() {
  absl::flat_hash_map<uint32_t, uint32_t> replacements;
  for (const std::vector<uint32_t>& ids : VaryingOps(definitions_)) {
    if (ids.size() <= kMaxShapesOfAnOp) continue;
    OpDetails& pool = DefinitionOf(ids[0]).op;
    for (size_t i = 1; i < ids.size(); ++i) {
      Definition& other = DefinitionOf(ids[i]);
      KeepCommonSizes(pool.input_shapes, other.op.input_shapes);
      KeepCommonSizes(pool.output_shapes, other.op.output_shapes);
      if (pool.flops != other.op.flops) pool.flops = 0;
      replacements[ids[i]] = ids[0];
      other.id = kNoId;
    }
  }
  if (replacements.empty()) return;
  const auto replaced = [&replacements](uint32_t id) {
    const auto found = replacements.find(id);
    return found != replacements.end() ? found->second : id;
  };
  for (FinishedSpan& span : spans_) {
    span.id = replaced(span.id);
    if (span.series != nullptr) span.series->MapIds(replaced);
  }
}

}  // namespace ringtrace::internal
