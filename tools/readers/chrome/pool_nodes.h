// Finds the run of each node that a pool's thread ran. The file does not say,
// and several runs may have been open.

#ifndef RINGTRACE_TOOLS_READERS_CHROME_POOL_NODES_H_
#define RINGTRACE_TOOLS_READERS_CHROME_POOL_NODES_H_

#include <cstdint>
#include <vector>

#include "core/model/nesting.h"

namespace ringtrace::internal {

// One call of a node of the main graph. Spans and runs are indexes of spans.
struct NodeCall {
  uint32_t span = 0;
  uint32_t node = 0;  // The same for all calls of one node; 0 if not known.
  uint32_t run = kNoSpan;
};

// Gives each call without a run one that holds it whole, if there is any.
// `calls` are by thread and begin, and `runs` by begin. Returns how many of
// them could have been in another.
uint64_t PlacePoolNodes(const std::vector<FinishedSpan>& spans,
                        const std::vector<uint32_t>& runs, int64_t slack_ns,
                        std::vector<NodeCall>& calls);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_CHROME_POOL_NODES_H_
