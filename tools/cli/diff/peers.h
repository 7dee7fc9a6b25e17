// A shared machine's speed changes from moment to moment, and moves like ops
// alike. So an op's time over that of such peers, run by run, is far steadier
// than its time. They serve as control variates.

#ifndef RINGTRACE_TOOLS_CLI_DIFF_PEERS_H_
#define RINGTRACE_TOOLS_CLI_DIFF_PEERS_H_

#include <optional>
#include <vector>

#include "tools/cli/diff/match.h"
#include "tools/cli/diff/noise.h"

namespace ringtrace::internal {

// Of the own or the wall times of its points.
LogsByProcess LogsOf(const Matched& item, bool own);

// For each of `ops`, which are of one subgraph, its change against its peers
// among them. Nothing for one that has none.
std::vector<std::optional<Shift>> ShiftsAgainstPeers(
    const std::vector<const Matched*>& ops, bool own);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_DIFF_PEERS_H_
