// The times that a comparison needs of one trace, run by run.

#ifndef RINGTRACE_TOOLS_CLI_DIFF_SAMPLES_H_
#define RINGTRACE_TOOLS_CLI_DIFF_SAMPLES_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/model/sink.h"
#include "core/stats/by_slot.h"
#include "tools/cli/diff/noise.h"

namespace ringtrace::internal {

// An op's self time, or the duration of a subgraph's runs or of a scope. Calls
// within one outermost run are not independent, so they give one mean.
struct Sampled {
  const SubgraphDef* subgraph = nullptr;  // Null for a scope.
  const OpDef* op = nullptr;
  const NameDef* scope = nullptr;
  RunTimes times;
};

class CompareSamples final : public Sink {
 public:
  // Beyond this many runs it keeps a random part: the same for all ops.
  static constexpr size_t kMaxRuns = 512;

  void OnSpan(const SpanEvent& span) override;

  // Subgraphs, ops and scopes, each in the order of definition.
  std::vector<Sampled> All() const;

 private:
  struct Sum {
    uint64_t run = 0;
    double ns = 0;
    uint64_t calls = 0;
  };
  struct Series {
    void Add(uint64_t run, int64_t ns);

    Sampled what;
    std::vector<Sum> sums;  // By run.
    uint64_t calls = 0;
    int halvings = 0;
    int64_t first_ns = 0;
  };

  BySlot<Series> subgraphs_;
  BySlot<Series> ops_;
  BySlot<Series> scopes_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_DIFF_SAMPLES_H_
