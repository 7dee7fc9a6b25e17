// Finds the same subgraph, op or scope in each process.

#ifndef RINGTRACE_TOOLS_CLI_DIFF_MATCH_H_
#define RINGTRACE_TOOLS_CLI_DIFF_MATCH_H_

#include <array>
#include <cstddef>
#include <vector>

#include "tools/cli/diff/samples.h"

namespace ringtrace::internal {

// That of the base, then the new one.
template <typename T>
using Sides = std::array<T, 2>;

struct Matched {
  const Sampled& latest() const { return *sides[sides[1].empty() ? 0 : 1][0]; }

  Sides<std::vector<const Sampled*>> sides;  // From each process that has it.
  // Equal for the same one in all processes. 0 for a scope.
  size_t session = 0;
  size_t subgraph = 0;
};

std::vector<Matched> MatchAcross(const Sides<std::vector<ProcessSamples>>& all);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_DIFF_MATCH_H_
