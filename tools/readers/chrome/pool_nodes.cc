#include "tools/readers/chrome/pool_nodes.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"

namespace ringtrace::internal {
namespace {

// Calls that follow each other on a thread until a node repeats. They are
// likely to be of one run.
struct CallChain {
  int64_t end_ns = 0;
  uint32_t run = kNoSpan;
};

struct StrayCall {
  NodeCall* call;
  size_t chain;
  std::vector<uint32_t> holders;
};

// `strays` are by begin.
void FindHolders(const std::vector<FinishedSpan>& spans,
                 const std::vector<uint32_t>& runs, int64_t slack_ns,
                 std::vector<StrayCall>& strays) {
  constexpr size_t kMostOpenRuns = 256;
  std::vector<uint32_t> open;
  auto next = runs.begin();
  for (StrayCall& stray : strays) {
    const FinishedSpan& node = spans[stray.call->span];
    while (next != runs.end() && spans[*next].begin_ns <= node.begin_ns)
      open.push_back(*next++);
    const auto is_over = [&](uint32_t run) {
      return spans[run].end_ns + slack_ns < node.begin_ns;
    };
    open.erase(std::remove_if(open.begin(), open.end(), is_over), open.end());
    if (open.size() > kMostOpenRuns)
      open.erase(open.begin(), open.end() - kMostOpenRuns);
    for (const uint32_t run : open) {
      if (node.end_ns <= spans[run].end_ns + slack_ns)
        stray.holders.push_back(run);
    }
  }
}

}  // namespace

uint64_t PlacePoolNodes(const std::vector<FinishedSpan>& spans,
                        const std::vector<uint32_t>& runs, int64_t slack_ns,
                        std::vector<NodeCall>& calls) {
  std::vector<CallChain> chains;
  std::vector<StrayCall> strays;
  absl::flat_hash_set<uint32_t> in_chain;
  for (NodeCall& call : calls) {
    if (call.run != kNoSpan) continue;
    const FinishedSpan& span = spans[call.span];
    if (strays.empty() ||
        spans[strays.back().call->span].thread != span.thread ||
        !in_chain.insert(call.node).second) {
      chains.emplace_back();
      in_chain = {call.node};
    }
    chains.back().end_ns = span.end_ns;
    strays.push_back({&call, chains.size() - 1, {}});
  }
  if (strays.empty()) return 0;
  absl::c_stable_sort(strays, [&spans](const auto& a, const auto& b) {
    return spans[a.call->span].begin_ns < spans[b.call->span].begin_ns;
  });
  FindHolders(spans, runs, slack_ns, strays);

  // A run calls each node once, which rules out those that have had it.
  absl::flat_hash_set<std::pair<uint32_t, uint32_t>> had;
  for (const NodeCall& call : calls) had.emplace(call.run, call.node);
  uint64_t guesses = 0;
  const auto place = [&](const StrayCall& stray, bool may_guess) {
    NodeCall& call = *stray.call;
    if (call.run != kNoSpan) return;
    std::vector<uint32_t> left;
    for (const uint32_t run : stray.holders) {
      if (call.node == 0 || !had.contains(std::pair(run, call.node)))
        left.push_back(run);
    }
    if (left.empty()) left = stray.holders;
    if (left.empty() || (left.size() > 1 && !may_guess)) return;
    if (left.size() > 1) ++guesses;
    // The chain's run, or else the one that ends soonest after the chain.
    CallChain& chain = chains[stray.chain];
    const auto misfit = [&](uint32_t run) {
      const int64_t end_ns = spans[run].end_ns + slack_ns;
      return std::tuple(run != chain.run, end_ns < chain.end_ns, end_ns);
    };
    call.run = chain.run = *absl::c_min_element(
        left, [&](uint32_t a, uint32_t b) { return misfit(a) < misfit(b); });
    had.emplace(call.run, call.node);
  };
  for (const StrayCall& stray : strays) place(stray, false);
  for (size_t i = strays.size(); i-- > 0;) place(strays[i], false);
  for (const StrayCall& stray : strays) place(stray, true);
  return guesses;
}

}  // namespace ringtrace::internal
