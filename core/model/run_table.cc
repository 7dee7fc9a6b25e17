#include "core/model/run_table.h"

#include <algorithm>
#include <utility>

namespace ringtrace::internal {
namespace {

template <typename T>
T* Recycle(std::deque<T>& all, std::vector<T*>& spare) {
  if (spare.empty()) return &all.emplace_back();
  T* const item = spare.back();
  spare.pop_back();
  return item;
}

}  // namespace

RunState* RunTable::Add(uint32_t token) {
  RunState* const run = Recycle(runs_, spare_runs_);
  *run = {};
  run->token = token;
  run->users = 1;
  by_token_[token] = run;
  return run;
}

void RunTable::Refuse(uint32_t token, Fault refusal) {
  RunState* const run = Add(token);
  run->refusal = refusal;
  Remember(run);
}

RunState* RunTable::Begin(uint32_t token, uint32_t subgraph_id, uint64_t ticks,
                          int64_t ns, const RunState* outer) {
  Directory::Entry* const subgraph =
      directory_.Find(subgraph_id, Definition::Type::kSubgraph);
  Directory::Entry* const session =
      subgraph == nullptr
          ? nullptr
          : directory_.Find(subgraph->parent, Definition::Type::kSession);
  const bool alive = session != nullptr && ticks <= session->end_ticks;
  if (!alive || subgraph->subgraph == nullptr) {
    const Fault refusal = alive || subgraph_id == kRefusedId
                              ? Fault::kDropped
                              : Fault::kBadHandle;
    ++trace_.faults[refusal];
    Refuse(token, refusal);
    return nullptr;
  }

  RunState* const run = Add(token);
  run->subgraph_id = subgraph_id;
  run->session_id = session->id;
  run->coverage = Recycle(coverages_, spare_coverages_);
  run->coverage->Reset(ns);
  ++session->open_runs;
  RunInfo& info = run->info;
  info.subgraph = subgraph->subgraph;
  info.session = session->number;
  info.number = subgraph->runs++;
  info.serial = ++trace_.runs;
  if (outer != nullptr && outer->session_id == session->id) {
    info.root = outer->info.root;
    info.root_subgraph = outer->info.root_subgraph;
    info.detail = outer->info.detail;
    info.first = outer->info.first;
    info.warmup = outer->info.warmup;
  } else {
    info.first = info.number == 0;
    info.root = info.serial;
    info.root_subgraph = info.subgraph;
    info.warmup = directory_.TakeRun(*session, warmup_);
  }
  return run;
}

void RunTable::End(RunState* run, const SpanEvent& span) {
  if (run->coverage->busy()) {
    waiting_.push_back({run, span, *span.thread});
  } else {
    Deliver(run, span);
  }
}

void RunTable::Settle() {
  for (Waiting& waiting : waiting_) {
    waiting.span.thread = &waiting.thread;
    Deliver(waiting.run, waiting.span);
  }
  waiting_.clear();
}

void RunTable::Deliver(RunState* run, SpanEvent span) {
  span.self_ns = std::max<int64_t>(
      0, span.duration_ns() - run->coverage->Until(span.end_ns));
  sink_.OnSpan(span);
  run->info.delivered = true;
  run->usage.absences = nullptr;
  // A file's runs are all begun at once, and no later one will want this
  // memory.
  constexpr size_t kEnoughSpare = 256;
  if (spare_coverages_.size() >= kEnoughSpare) *run->coverage = {};
  spare_coverages_.push_back(std::exchange(run->coverage, nullptr));
  --directory_.Find(run->session_id, Definition::Type::kSession)->open_runs;
  Remember(run);
}

void RunTable::Remember(RunState* run) {
  if (remembered_.size() < kRemembered) return remembered_.push_back(run);
  RunState* const old = std::exchange(remembered_[oldest_], run);
  oldest_ = (oldest_ + 1) % kRemembered;
  const auto found = by_token_.find(old->token);
  if (found != by_token_.end() && found->second == old) by_token_.erase(found);
  Release(old);
}

}  // namespace ringtrace::internal
