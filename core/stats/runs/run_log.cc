#include "core/stats/runs/run_log.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace ringtrace::internal {
namespace {

bool RunIsEarlier(const LoggedRun& a, const LoggedRun& b) {
  return a.info.number < b.info.number;
}

bool RunIsSlower(const LoggedRun& a, const LoggedRun& b) {
  return a.span.duration_ns > b.span.duration_ns;
}

// Adds `run` to a heap of at most `keep`. Returns whether that pushed one out,
// which may be the same one, and is then left in `run`.
bool PushRun(std::vector<LoggedRun>& heap, uint64_t keep, LoggedRun& run,
             bool (*better)(const LoggedRun&, const LoggedRun&)) {
  const bool full = heap.size() >= keep;
  if (full && !better(run, heap.front())) return true;
  if (full) {
    std::pop_heap(heap.begin(), heap.end(), better);
    std::swap(heap.back(), run);
  } else {
    heap.push_back(std::move(run));
  }
  std::push_heap(heap.begin(), heap.end(), better);
  return full;
}

}  // namespace

void RunLog::OnRun(const SpanEvent& span, const OpenRun& open) {
  if (!span.counts()) return;
  ++seen_;
  if (keep_ == 0 || span.run->detail == Detail::kNone) return;
  Kept& kept = kept_[span.run->subgraph->slot];
  LoggedRun run = {*span.run, LoggedSpan(span), {}, open.cut_ops};
  const LoggedRun* leaving = nullptr;
  if (kept.slowest.size() >= keep_) {
    // Runs on several threads can end out of order, and so displace a first.
    const LoggedRun& rival =
        RunIsEarlier(run, kept.first.front()) ? kept.first.front() : run;
    leaving = RunIsSlower(rival, kept.slowest.front()) ? &kept.slowest.front()
                                                       : &rival;
    if (leaving == &run) return;
  }
  if (!MakeRoom(run.info, open.own_ops, leaving)) {
    full_ = true;
    return;
  }
  run.ops.reserve(open.own_ops);
  for (const OpenRun::Span& inner : open.spans) {
    if (inner.own_op) run.ops.push_back(inner);
  }
  std::stable_sort(run.ops.begin(), run.ops.end(),
                   [](const LoggedSpan& a, const LoggedSpan& b) {
                     return a.begin_ns < b.begin_ns;
                   });
  if (PushRun(kept.first, keep_, run, RunIsEarlier)) {
    PushRun(kept.slowest, keep_, run, RunIsSlower);
  }
}

bool RunLog::MakeRoom(const RunInfo& run, size_t ops,
                      const LoggedRun* leaving) {
  auto rows = kept_rows_;
  if (leaving) rows[leaving->info.outermost()] -= leaving->ops.size() + 1;
  rows[run.outermost()] += ops + 1;
  if (rows[run.outermost()] > kMaxKeptRows) return false;
  kept_rows_ = rows;
  return true;
}

std::vector<const LoggedRun*> RunLog::Runs() const {
  std::vector<const LoggedRun*> runs;
  kept_.ForEach([&runs](const Kept& kept) {
    for (const LoggedRun& run : kept.first) runs.push_back(&run);
    for (const LoggedRun& run : kept.slowest) runs.push_back(&run);
  });
  const auto key = [](const LoggedRun* run) {
    const RunInfo& info = run->info;
    return std::tuple(info.subgraph->session->process->slot, info.session,
                      info.subgraph->index, info.number, info.serial);
  };
  std::sort(runs.begin(), runs.end(),
            [key](auto* a, auto* b) { return key(a) < key(b); });
  return runs;
}

}  // namespace ringtrace::internal
