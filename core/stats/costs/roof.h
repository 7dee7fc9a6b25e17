// What an op could gain. The best rates of FLOPs and of bytes that ops of its
// kind reached in the same trace are its roof, so no table of hardware is
// needed.

#ifndef RINGTRACE_CORE_STATS_COSTS_ROOF_H_
#define RINGTRACE_CORE_STATS_COSTS_ROOF_H_

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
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

  std::map<Kind, Rates> best_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_COSTS_ROOF_H_
