#include "core/stats/held_runs.h"

#include "absl/algorithm/container.h"
#include "core/stats/histogram.h"

namespace ringtrace::internal {

void HeldRuns::Add(const SpanEvent& run) {
  constexpr size_t kMaxThreads = 256;
  constexpr size_t kMaxEnded = 512;
  constexpr size_t kMaxSessions = 16;
  if (run.placement != Placement::kThread) return;
  if (by_thread_.size() > kMaxThreads) by_thread_.clear();
  std::vector<Ended>& ended =
      by_thread_[{run.thread->process->slot, run.thread->tid}];
  const SubgraphDef& subgraph = *run.run->subgraph;
  for (; !ended.empty() && ended.back().begin_ns >= run.begin_ns &&
         ended.back().end_ns <= run.end_ns;
       ended.pop_back()) {
    const SessionDef* session = ended.back().session;
    if (session == subgraph.session || !run.counts() || ended.back().ns == 0)
      continue;
    Times& times = held_[subgraph.slot];
    const auto same = [&session](const auto& row) {
      return row.first == session;
    };
    if (times.size() >= kMaxSessions && absl::c_none_of(times, same))
      session = nullptr;
    auto row = absl::c_find_if(times, same);
    if (row == times.end()) row = times.insert(row, {session, 0});
    row->second = SaturatingAdd(row->second, ended.back().ns);
  }
  ended.push_back(
      {subgraph.session, run.begin_ns, run.end_ns, run.duration_ns()});
  if (ended.size() < kMaxEnded) return;
  // A long run may yet turn out to hold thousands, so the older are merged.
  for (size_t i = 0; i < kMaxEnded / 4; ++i) {
    const Ended first = ended[2 * i];
    const Ended second = ended[2 * i + 1];
    ended[i] = {first.session == second.session ? first.session : nullptr,
                first.begin_ns, second.end_ns,
                SaturatingAdd(first.ns, second.ns)};
  }
  ended.erase(ended.begin() + kMaxEnded / 4, ended.begin() + kMaxEnded / 2);
}

}  // namespace ringtrace::internal
