// The outermost runs of a session or a subgraph, where only some have their
// ops.

#ifndef RINGTRACE_CORE_STATS_DETAIL_STATS_H_
#define RINGTRACE_CORE_STATS_DETAIL_STATS_H_

#include <cstdint>
#include <optional>

#include "core/model/events.h"
#include "core/stats/histogram.h"

namespace ringtrace::internal {

class DetailStats {
 public:
  // Also adds the run to `latency`, which holds the runs that were not slowed,
  // or the slowed ones for as long as there is no other.
  void Add(const SpanEvent& run, Histogram& latency);
  // For one that is `averaged`.
  void AddAverage(const SpanEvent& run);

  // Of all runs.
  uint64_t count() const { return count_; }
  int64_t total_ns() const { return total_ns_; }

  // Whether any run went without ops or was slowed.
  bool partial() const { return full_ < count_; }
  bool all_slowed() const { return count_ > 0 && slowed_ == count_; }
  bool any_slowed() const { return slowed_ > 0; }

  // How many runs the ops' figures are from. A cold run is one of them only if
  // there is no other.
  uint64_t detailed() const { return Detailed().count; }
  bool uses_cold_runs() const { return warm_.count == 0; }

  // What those figures must be multiplied by to stand for all runs. The hook
  // may have made ops longer, so it is lowered until they fit into the runs.
  double Weight() const;
  // The time of all runs that this leaves over.
  int64_t BetweenOpsNs() const;

  // How many times as long as others a run is when it is slowed, by medians.
  // None until a few have been.
  std::optional<double> Slowdown(const Histogram& latency) const;

 private:
  struct WithOps {
    uint64_t count = 0;
    int64_t ns = 0;
    int64_t in_ops_ns = 0;
  };

  const WithOps& Detailed() const { return uses_cold_runs() ? cold_ : warm_; }

  uint64_t count_ = 0;
  uint64_t full_ = 0;
  uint64_t slowed_ = 0;
  int64_t total_ns_ = 0;
  WithOps warm_;
  WithOps cold_;
  Histogram warm_and_slowed_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_DETAIL_STATS_H_
