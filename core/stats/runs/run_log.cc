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
  } else {
    heap.emplace_back();
  }
  std::swap(heap.back(), run);
  std::push_heap(heap.begin(), heap.end(), better);
  return full;
}

}  // namespace

void RunLog::OnSpan(const SpanEvent& span) {
  if (span.kind == SpanKind::kRun) EndRun(span);
  if (span.kind != SpanKind::kOp || keep_ == 0) return;
  if (!span.counts() || span.run->delivered) return;
  OpenRun& run =
      span.run->serial == current_serial_ ? *current_ : Find(span.run->serial);
  if (run.ops.size() < run.ops.capacity() || Grow(run)) {
    run.ops.emplace_back(span);
  } else {
    ++run.cut_ops;
  }
}

RunLog::OpenRun& RunLog::Find(uint64_t serial) {
  std::unique_ptr<OpenRun>& run = open_[serial];
  if (!run) {
    if (spare_.empty()) spare_.push_back(std::make_unique<OpenRun>());
    run = std::move(spare_.back());
    spare_.pop_back();
  }
  current_serial_ = serial;
  current_ = run.get();
  return *run;
}

bool RunLog::Grow(OpenRun& run) {
  const size_t before = run.ops.capacity();
  const size_t wanted = std::clamp<size_t>(2 * before, 8, kMaxRowsPerRun);
  if (wanted <= before) return false;
  while (open_capacity_ + wanted - before > kMaxOpenRows) {
    if (spare_.empty()) return false;
    open_capacity_ -= spare_.back()->ops.capacity();
    spare_.pop_back();
  }
  run.ops.reserve(wanted);
  open_capacity_ += run.ops.capacity() - before;
  return true;
}

void RunLog::EndRun(const SpanEvent& span) {
  if (span.counts()) ++seen_;
  if (keep_ == 0) return;
  const auto entry = open_.find(span.run->serial);
  if (entry == open_.end()) {
    if (span.counts()) Offer(span, {});
    return;
  }
  OpenRun& run = *entry->second;
  if (span.counts()) Offer(span, run);
  run.ops.clear();
  run.cut_ops = 0;
  spare_.push_back(std::move(entry->second));
  open_.erase(entry);
  current_serial_ = 0;
}

void RunLog::Offer(const SpanEvent& span, const OpenRun& open) {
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
  if (!MakeRoom(run.info, open.ops.size(), leaving)) {
    full_ = true;
    return;
  }
  run.ops = open.ops;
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
