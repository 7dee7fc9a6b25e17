// What an op could gain. The best rates of FLOPs and of bytes that ops of its
// kind reached in the same trace are its roof, so no table of hardware is
// needed.

#ifndef RINGTRACE_CORE_STATS_COSTS_ROOF_H_
#define RINGTRACE_CORE_STATS_COSTS_ROOF_H_

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "core/stats/summary.h"

namespace ringtrace::internal {

// What one call reads and writes, by its shapes. 0 if they are not known.
double BytesOf(const OpDef& op);

struct Gain {
  const Cost* cost = nullptr;
  const OpDef* best = nullptr;  // The op whose rate would still limit it.
  double times_slower = 0;      // Than it would be at the roof.
  int64_t ns = 0;               // In all runs.
  // Another op of its model does the same work about as slowly, so the cause is
  // the shape and not this layer.
  bool has_slow_twin = false;
};

class Roof {
 public:
  explicit Roof(const std::vector<Cost>& ops);

  // Its `ns` is 0 if the op is at the roof, or its work is not known.
  Gain GainOf(const Cost& cost) const;

 private:
  struct Best {
    double per_ns = 0;
    const OpDef* op = nullptr;
  };
  struct Rates {
    Best flops;
    Best bytes;
  };
  using Kind =
      std::tuple<absl::string_view, absl::string_view, absl::string_view, bool>;

  static Kind KindOf(const OpDef& op) {
    return {op.type, op.backend, op.data_type, op.flops > 0};
  }

  using Work = std::tuple<const SessionDef*, Kind, uint64_t, double>;
  static Work WorkOf(const OpDef& op) {
    return {op.subgraph->session, KindOf(op), op.flops, BytesOf(op)};
  }

  std::map<Kind, Rates> best_;
  // How many ops do some work, and the time of the fastest.
  std::map<Work, std::pair<size_t, double>> twins_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_COSTS_ROOF_H_
