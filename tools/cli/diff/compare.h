// What changed between two traces.

#ifndef RINGTRACE_TOOLS_CLI_DIFF_COMPARE_H_
#define RINGTRACE_TOOLS_CLI_DIFF_COMPARE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "tools/cli/diff/samples.h"

namespace ringtrace::internal {

enum class Verdict : uint8_t {
  kSlower,
  kFaster,
  kAppeared,
  kVanished,
  kTooFewRuns,
  kSame,  // Within the threshold, or the noise.
};

// In percent.
struct ChangeInterval {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

struct Change {
  Verdict verdict = Verdict::kSame;
  // An op, else a subgraph's runs, else a scope, else all ops of the session
  // or, if that is null too, all scopes. Of the new trace, unless it vanished.
  const SessionDef* session = nullptr;
  const SubgraphDef* subgraph = nullptr;
  const OpDef* op = nullptr;
  const NameDef* scope = nullptr;
  std::optional<double> base_ns;
  std::optional<double> changed_ns;
  std::optional<ChangeInterval> overall;
  std::optional<ChangeInterval> against_peers;
};

struct Comparison {
  std::vector<Change> changes;  // By verdict, and the most time first.
  // The least slowdown in percent that would show in half of those compared.
  std::optional<double> usual_reach;
};

Comparison CompareTraces(const CompareSamples& base,
                         const CompareSamples& changed,
                         double threshold_percent);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_DIFF_COMPARE_H_
