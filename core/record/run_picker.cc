#include "core/record/run_picker.h"

#include <iterator>

#include "core/record/limits.h"
#include "core/record/token_blocks.h"

namespace ringtrace::internal {
namespace {

// More places than there can be subgraphs. Pages that are not used cost
// nothing.
std::atomic<uint32_t> sessions_by_subgraph[kMaxDefinitions];
std::atomic<uint32_t> counts_by_subgraph[kMaxDefinitions];
std::atomic<uint32_t> subgraphs_seen;
std::atomic<uint32_t> open_run_tokens[TokenBlocks::kMaxBlocks + 1];

// Which run is picked in a round of `one_in` runs. Steps of the golden ratio
// spread the places evenly, and in round 0 it is the first.
uint32_t PlaceInRound(uint32_t round, uint32_t one_in) {
  const uint32_t fraction = round * 2654435761U;
  return static_cast<uint32_t>(uint64_t{fraction} * one_in >> 32);
}

// The first few subgraphs begin in round 0, so that a short recording shows
// them. If all did, models that run once each would all be recorded.
uint32_t FirstRound() {
  constexpr uint32_t kFew = 16;
  const uint32_t seen = subgraphs_seen.fetch_add(1, std::memory_order_relaxed);
  return seen < kFew ? 0 : seen;
}

}  // namespace

bool RunPicker::Pick(uint32_t subgraph, uint32_t one_in) {
  if (one_in == 1) return true;
  std::atomic<uint32_t>& count = CountOf(subgraph);
  uint32_t run = count.fetch_add(1, std::memory_order_relaxed);
  if (run == 0) {
    // If this wraps, it only makes the first round a short one.
    run = FirstRound() * one_in;
    count.fetch_add(run, std::memory_order_relaxed);
  }
  return run % one_in == PlaceInRound(run / one_in, one_in);
}

std::atomic<uint32_t>& RunPicker::CountOf(uint32_t subgraph) {
  return counts_by_subgraph[subgraph % std::size(counts_by_subgraph)];
}

void RunPicker::ForgetSubgraphsSeen() {
  subgraphs_seen.store(0, std::memory_order_relaxed);
}

std::atomic<uint32_t>& RunPicker::SessionOf(uint32_t subgraph) {
  return sessions_by_subgraph[subgraph % std::size(sessions_by_subgraph)];
}

std::atomic<uint32_t>& RunPicker::SlotOf(uint32_t token) {
  return open_run_tokens[TokenBlocks::BlockOf(token)];
}

}  // namespace ringtrace::internal
