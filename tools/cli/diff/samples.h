// The times that a comparison needs of one process, run by run.

#ifndef RINGTRACE_TOOLS_CLI_DIFF_SAMPLES_H_
#define RINGTRACE_TOOLS_CLI_DIFF_SAMPLES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/model/sink.h"
#include "core/stats/by_slot.h"
#include "core/stats/histogram.h"

namespace ringtrace::internal {

// An op's self time, or the duration of a subgraph's runs or of a scope.
struct Sampled {
  // Calls within one outermost run are not independent, so they give one mean.
  struct Point {
    uint64_t run = 0;
    float calls = 0;
    float wall_ns = 0;
    float own_ns = 0;  // Less the time for which the thread was preempted.
  };

  const SubgraphDef* subgraph = nullptr;  // Null for a scope.
  const OpDef* op = nullptr;
  const NameDef* scope = nullptr;
  bool outermost = false;  // Runs that were nested in none of their session's.
  bool watched = false;    // `own_ns` is known for most calls.
  bool has_nanoseconds = false;  // Some time was no whole microsecond.
  // The process had only runs that a hook slowed, or cold ones.
  bool makeshift = false;
  uint64_t calls = 0;
  std::vector<Point> points;  // By run; never empty.
  // Of the wall time of all calls. Unknown if the file holds only means.
  std::optional<double> p99_ns;
  // From 0 to 1: of its runs' time or, for a scope, of the process's.
  double share = 1;
};

// Subgraphs, ops and scopes, each in the order of definition.
using ProcessSamples = std::vector<Sampled>;

class Sampler final : public Sink {
 public:
  // Beyond this many runs it keeps a random part: the same for all ops.
  static constexpr size_t kMaxRuns = 512;

  void OnSpan(const SpanEvent& span) override;

  ProcessSamples Samples() const;

 private:
  struct Series {
    void Add(const SpanEvent& span, bool makeshift);
    // By the median, so that one stall cannot make a small op matter.
    double UsualTotalNs() const;

    Sampled what;
    // That of the outermost runs that it was in, unless there were several.
    const SubgraphDef* root = nullptr;
    Histogram wall;
    uint64_t watched = 0;
    int halvings = 0;
  };

  BySlot<Series> subgraphs_;
  BySlot<Series> ops_;
  BySlot<Series> scopes_;
  BySlot<Series> runs_with_ops_;  // What the ops' shares are of.
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_DIFF_SAMPLES_H_
