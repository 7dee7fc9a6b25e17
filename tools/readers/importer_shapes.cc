// The part of the Importer that bounds the ops which differ in shapes alone.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "ringtrace/internal/known_ops.h"
#include "tools/readers/importer.h"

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

}  // namespace

// An op that ran at many shapes, as with a growing cache, would have a row for
// each call. It becomes one op, with -1 for each size that varied.
void Importer::PoolShapes() {
  absl::flat_hash_map<std::string, std::vector<Definition*>> alike;
  for (Definition& definition : definitions_) {
    OpDetails op = definition.op;
    if (op.input_shapes.empty() && op.output_shapes.empty()) continue;
    op.input_shapes = op.output_shapes = {};
    op.flops = 0;
    alike[absl::StrCat(definition.parent, " ",
                       OpKey(definition.index, definition.name, op))]
        .push_back(&definition);
  }
  absl::flat_hash_map<uint32_t, uint32_t> replacements;
  for (const auto& [key, ops] : alike) {
    if (ops.size() <= kMaxShapesOfAnOp) continue;
    OpDetails& pool = ops[0]->op;
    for (size_t i = 1; i < ops.size(); ++i) {
      KeepCommonSizes(pool.input_shapes, ops[i]->op.input_shapes);
      KeepCommonSizes(pool.output_shapes, ops[i]->op.output_shapes);
      if (pool.flops != ops[i]->op.flops) pool.flops = 0;
      replacements[ops[i]->id] = ops[0]->id;
      ops[i]->id = kNoId;
    }
  }
  for (FinishedSpan& span : spans_) {
    const auto found = replacements.find(span.id);
    if (found != replacements.end()) span.id = found->second;
  }
}

}  // namespace ringtrace::internal
