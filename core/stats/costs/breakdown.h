// Where the time of a model went, in parts that add up to all of it.

#ifndef RINGTRACE_CORE_STATS_COSTS_BREAKDOWN_H_
#define RINGTRACE_CORE_STATS_COSTS_BREAKDOWN_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/stats/costs/op_groups.h"
#include "core/stats/costs/roof.h"
#include "core/stats/summary.h"

namespace ringtrace::internal {

struct TimePart {
  enum class Kind : uint8_t {
    kOps,      // `name` is their group's, and is empty if they have none.
    kSession,  // The runs of another, which these runs held. `name` is its.
    kBetweenOps,
    kStalls,   // What Cost::steady_ns leaves out.
    kMissing,  // No span accounts for it.
  };

  Kind kind = Kind::kOps;
  std::string name;
  size_t ops = 0;
  int64_t ns = 0;
};

struct Breakdown {
  const std::vector<TimePart>& By(Grouping grouping) const {
    return parts[static_cast<size_t>(grouping)];
  }
  // Whether that says more than the list of ops, or a grouping before it.
  bool Folds(Grouping grouping) const;

  const SessionDef* session = nullptr;
  const SubgraphDef* subgraph = nullptr;  // Null for all of the session.
  size_t ops = 0;
  int64_t runs_ns = 0;
  // What the parts add up to. It is more than the runs' time if ops ran side by
  // side, or outside their run.
  int64_t whole_ns = 0;
  // For each Grouping: ops and sessions, the largest first, then the others.
  std::array<std::vector<TimePart>, 3> parts;
  std::vector<Gain> gains;  // The few largest, from 2% of the whole.
};

using SubgraphFilter = absl::FunctionRef<bool(const SubgraphDef&)>;

// One for each session that has ops or holds others. One whose outermost runs
// are of several subgraphs, or that `wanted` cuts, has one for each subgraph.
std::vector<Breakdown> BreakDown(const Summary& summary, SubgraphFilter wanted);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_COSTS_BREAKDOWN_H_
