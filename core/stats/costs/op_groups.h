// Which ops belong together, going by their names.

#ifndef RINGTRACE_CORE_STATS_COSTS_OP_GROUPS_H_
#define RINGTRACE_CORE_STATS_COSTS_OP_GROUPS_H_

#include <string>
#include <vector>

#include "core/model/catalog.h"

namespace ringtrace::internal {

enum class Grouping : uint8_t {
  kType,
  // The block of the model that it is in, as "blk.3" for "blk.3.ffn_up.weight".
  kLayer,
  // What it does there, in whichever block: "MUL_MAT ffn_up" for "...
  // ffn_up-3".
  kRole,
};

// The name of the group of each of `ops`, which are of one model. It is empty
// for an op that is in no block.
std::vector<std::string> GroupNames(const std::vector<const OpDef*>& ops,
                                    Grouping grouping);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_COSTS_OP_GROUPS_H_
