#include "core/record/run_picker.h"

#include <iterator>

#include "core/record/limits.h"
#include "core/record/token_blocks.h"

namespace ringtrace::internal {
namespace {

std::atomic<uint32_t> runs_by_subgraph[4096];
// More places than there can be subgraphs. Pages that are not used cost
// nothing.
std::atomic<uint32_t> sessions_by_subgraph[kMaxDefinitions];
std::atomic<uint32_t> open_run_tokens[TokenBlocks::kMaxBlocks + 1];

// The top 12 bits of the result depend on all of `number`.
uint32_t Scatter(uint32_t number) { return number * 2654435761U >> 20; }

}  // namespace

void RunPicker::ResetCounts() {
  for (auto& runs : runs_by_subgraph) runs.store(0, std::memory_order_relaxed);
}

bool RunPicker::Pick(uint32_t subgraph, uint32_t one_in) {
  if (one_in == 1) return true;
  const uint32_t run =
      runs_by_subgraph[subgraph % std::size(runs_by_subgraph)].fetch_add(
          1, std::memory_order_relaxed);
  return run % one_in == Scatter(run / one_in) % one_in;
}

std::atomic<uint32_t>& RunPicker::SessionOf(uint32_t subgraph) {
  return sessions_by_subgraph[subgraph % std::size(sessions_by_subgraph)];
}

std::atomic<uint32_t>& RunPicker::SlotOf(uint32_t token) {
  return open_run_tokens[TokenBlocks::BlockOf(token)];
}

}  // namespace ringtrace::internal
