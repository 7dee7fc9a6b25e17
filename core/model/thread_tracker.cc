#include "core/model/thread_tracker.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "absl/algorithm/container.h"

namespace ringtrace::internal {
namespace {

// More than are ever watched, or a machine has: the records are damaged.
constexpr size_t kMaxTrackedThreads = 4096;
constexpr uint32_t kMaxTrackedCores = 8192;

// Beyond a few, the holders count as threads without a name.
void AddHolder(CoreHolder holder, const NameDef* no_name,
               std::vector<CoreHolder>& holders) {
  constexpr size_t kMaxHolders = 32;
  const auto same = [&holder](const CoreHolder& other) {
    return other.session == holder.session && other.thread == holder.thread;
  };
  auto known = absl::c_find_if(holders, same);
  if (known == holders.end() && holders.size() >= kMaxHolders &&
      (holder.session != nullptr || holder.thread != nullptr)) {
    holder = {nullptr, no_name, holder.ns};
    known = absl::c_find_if(holders, same);
  }
  if (known == holders.end()) return holders.push_back(holder);
  known->ns += holder.ns;
}

void Remember(ThreadStack& stack, RecentEvents::Type type, int64_t begin_ns,
              int64_t end_ns) {
  stack.recent.Add(type, begin_ns, end_ns, stack.last_edge_ns);
}

size_t RunsOn(const ThreadStack& stack) {
  return static_cast<size_t>(absl::c_count_if(
      stack.frames,
      [](const Frame& frame) { return frame.span.kind == SpanKind::kRun; }));
}

// Runs with tokens lie on one another, though none need hold the next.
bool HasRequestsInFlight(const ThreadStack& stack) {
  return absl::c_count_if(stack.frames, [](const Frame& frame) {
           return frame.span.kind == SpanKind::kRun && frame.token != 0 &&
                  frame.span.run->outermost();
         }) > 1;
}

}  // namespace

std::string CoreHolder::Title() const {
  if (session != nullptr) return SessionTitle(*session);
  if (thread == nullptr) return "other programs";
  return thread->text.empty() ? "other threads" : "thread " + thread->text;
}

const NameDef* ThreadNameAt(Merger::Position at, Catalog& catalog) {
  char name[17] = {};
  // A host may name each of its threads anew, without end.
  if (at.More(2) != nullptr && catalog.names().size() < Catalog::kMaxEntries) {
    std::memcpy(name, &at.record[1].value, 8);
    std::memcpy(name + 8, &at.record[2].value, 8);
  }
  return catalog.AddName(name);
}

void ThreadTracker::Bind(ThreadStack& stack, int64_t ns) {
  now_ns_ = ns;
  const uint32_t tid = stack.info.tid;
  const auto old = threads_.find(std::exchange(tids_[&stack], tid));
  if (old != threads_.end() && old->second.stack == &stack) {
    Return(old->second);
    old->second.stack = nullptr;
    if (!old->second.watched && !old->second.blind) threads_.erase(old);
  }
  Thread& thread = threads_[tid];
  if (thread.stack != nullptr) {
    Return(thread);
    thread.stack->kernel = {};
  }
  stack.kernel = {};
  thread.stack = &stack;
  thread.worker = false;
  thread.name = stack.info.name;
  SetBlind(thread, false);
  Renumber(thread);
}

void ThreadTracker::Take(Merger::Position at, int64_t ns) {
  now_ns_ = ns;
  const uint32_t tid = at.record->arg;
  const uint32_t detail = at.record->id() >> kKernelFactBits;
  const auto fact =
      static_cast<KernelFact>(at.record->id() & ((1U << kKernelFactBits) - 1));
  if (fact == KernelFact::kLost && tid == 0) return LoseAll();
  if (fact > KernelFact::kBlocked || detail >= kMaxTrackedCores ||
      (threads_.size() >= tids_.size() + kMaxTrackedThreads &&
       !threads_.contains(tid))) {
    ++trace_.faults[Fault::kBadRecord];
    return;
  }
  Thread& thread = threads_[tid];
  if (fact == KernelFact::kGone) {
    for (auto& [number, holder] : tid_on_core_) {
      if (holder != tid) continue;
      Settle(number, ns);
      holder = 0;
    }
    SetWatched(thread, false);
    SetBlind(thread, false);
    threads_.erase(tid);
  } else if (fact == KernelFact::kLost) {
    if (thread.stack != nullptr ? !thread.stack->frames.empty()
                                : thread.worker && runs_.open() > 0) {
      ++trace_.faults[Fault::kKernelLost];
    }
    SetWatched(thread, false);
    SetBlind(thread, thread.worker);
  } else {
    // After a gap in a capture, any record shows that the watch went on.
    SetWatched(thread, true);
    SetBlind(thread, false);
    if (fact == KernelFact::kWatched) {
      if (thread.stack != nullptr) return;
      thread.name = ThreadNameAt(at, trace_.catalog);
      thread.worker = detail == 0;
    } else if (fact != KernelFact::kPageFault) {
      Switch(tid, thread, fact, detail, ns);
    } else if (thread.stack != nullptr) {
      ++thread.stack->kernel.page_faults;
      Remember(*thread.stack, RecentEvents::Type::kFault, ns, ns);
    } else if (thread.worker) {
      ChargeWorkerFault();
    }
  }
}

void ThreadTracker::LoseAll() {
  tid_on_core_.clear();
  for (auto& [tid, thread] : threads_) {
    SetWatched(thread, false);
    thread.blind = false;
  }
  blind_workers_ = 0;
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    const auto old = entry++;
    if (old->second.stack == nullptr) threads_.erase(old);
  }
}

void ThreadTracker::SetWatched(Thread& thread, bool watched) {
  if (std::exchange(thread.watched, watched) == watched) return;
  Renumber(thread);
  if (watched || thread.stack == nullptr) return;
  Return(thread);
  thread.stack->kernel.core = kUnknownCore;
}

// A worker's faults may belong to any thread's run, so no span can do without.
void ThreadTracker::SetBlind(Thread& thread, bool blind) {
  if (std::exchange(thread.blind, blind) == blind) return;
  blind_workers_ = blind ? blind_workers_ + 1 : blind_workers_ - 1;
  if (blind_workers_ > (blind ? 1 : 0)) return;
  for (auto& [tid, other] : threads_) Renumber(other);
}

void ThreadTracker::Renumber(Thread& thread) {
  if (thread.stack == nullptr) return;
  const bool whole = thread.watched && blind_workers_ == 0;
  watches_ = std::max(watches_ + 1, 1U);
  thread.stack->kernel.watch = whole ? watches_ : 0;
  thread.stack->recent.Restart(now_ns_);
}

void ThreadTracker::Switch(uint32_t tid, Thread& thread, KernelFact fact,
                           uint32_t core, int64_t ns) {
  const bool on = fact == KernelFact::kOnCore;
  Settle(core, ns);
  tid_on_core_[core] = on ? tid : 0;
  ThreadStack* const stack = thread.stack;
  if (stack == nullptr) return;
  if (stack->off_core) ChargeAbsence(thread, ns);
  Return(thread);
  stack->kernel.core = core;
  if (on) return;
  stack->off_core = true;
  thread.left_ns = thread.settled_ns = std::max(ns, thread.left_ns);
  thread.preempted = fact == KernelFact::kPreempted;
  ++(thread.preempted ? stack->kernel.preemptions : stack->kernel.waits);
  if (thread.preempted) preempted_.push_back(&thread);
}

// Forgets that a thread with a stack is off its core.
void ThreadTracker::Return(Thread& thread) {
  thread.stack->off_core = false;
  thread.holders.clear();
  if (std::exchange(thread.preempted, false)) {
    preempted_.erase(absl::c_find(preempted_, &thread));
  }
}

void ThreadTracker::CatchUp(ThreadStack& stack, int64_t ns) {
  // The record may begin or end a run, and so change who has the core.
  if (!stack.off_core) return Settle(stack.kernel.core, ns);
  // The two clocks disagree by a hair about which came first.
  const auto thread = threads_.find(stack.info.tid);
  if (thread != threads_.end() && thread->second.stack == &stack) {
    ChargeAbsence(thread->second, ns);
  }
}

// Tells the threads that were preempted on `core` who has had it up to `ns`.
void ThreadTracker::Settle(uint32_t core, int64_t ns) {
  for (Thread* const waiting : preempted_) {
    if (waiting->stack->kernel.core != core || ns <= waiting->settled_ns)
      continue;
    CoreHolder holder;
    holder.ns = ns - std::exchange(waiting->settled_ns, ns);
    if (const auto on = threads_.find(tid_on_core_[core]);
        on != threads_.end()) {
      const ThreadStack* const stack = on->second.stack;
      const RunInfo* const run = stack == nullptr || stack->frames.empty()
                                     ? nullptr
                                     : stack->frames.back().span.run;
      if (run != nullptr) holder.session = run->subgraph->session;
      if (run == nullptr) holder.thread = on->second.name;
    }
    AddHolder(holder, trace_.catalog.AddName(""), waiting->holders);
  }
}

// Counts the thread's time off its core up to `ns`.
void ThreadTracker::ChargeAbsence(Thread& thread, int64_t ns) {
  if (ns <= thread.left_ns) return;
  ThreadStack& stack = *thread.stack;
  Settle(stack.kernel.core, ns);
  OffCoreEvent off = {{std::exchange(thread.left_ns, ns), &stack.info},
                      ns,
                      thread.preempted,
                      stack.kernel.core,
                      {}};
  const int64_t absent_ns = ns - off.ns;
  (off.preempted ? stack.kernel.preempted_ns : stack.kernel.blocked_ns) +=
      absent_ns;
  Remember(stack,
           off.preempted ? RecentEvents::Type::kPreempted
                         : RecentEvents::Type::kBlocked,
           off.ns, ns);
  if (stack.frames.empty()) return thread.holders.clear();
  off.run = stack.frames.back().span.run;
  off.op = stack.frames.back().op;
  for (const CoreHolder& holder : thread.holders) {
    if (holder.ns > off.holder.ns) off.holder = holder;
  }
  sink_.OnOffCore(off);

  for (const Frame& frame : stack.frames) {
    if (frame.span.kind != SpanKind::kRun || !frame.span.run->outermost())
      continue;
    std::shared_ptr<RunAbsences>& run = frame.run->usage.absences;
    if (run == nullptr) {
      run = std::make_shared<RunAbsences>();
      run->back_ns = frame.span.begin_ns;
    }
    RunAbsences::Times& on_core = run->by_core[off.core];
    on_core.on_core_ns += std::max<int64_t>(off.ns - run->back_ns, 0);
    run->back_ns = ns;
    for (RunAbsences::Times* times : {&on_core, &run->by_op[off.op]}) {
      (off.preempted ? times->preempted_ns : times->blocked_ns) += absent_ns;
    }
    for (const CoreHolder& holder : thread.holders) {
      AddHolder(holder, trace_.catalog.AddName(""), run->holders);
    }
  }
  thread.holders.clear();
}

void ThreadTracker::AddUse(ThreadStack& stack, int64_t begin_ns, int64_t end_ns,
                           int64_t slack_ns, SpanEvent& op) {
  if (stack.kernel.watch == 0) return;
  ThreadUse& use = op.use = stack.recent.UseIn(begin_ns, end_ns, slack_ns);
  use.preempted_ns = std::min(use.preempted_ns, op.duration_ns());
  use.blocked_ns =
      std::min(use.blocked_ns, op.duration_ns() - use.preempted_ns);
  if (op.op == nullptr || use.preempted_ns + use.blocked_ns == 0) return;
  // The open runs have so far had this time in whatever was open around it.
  for (const Frame& frame : stack.frames) {
    if (frame.span.kind != SpanKind::kRun ||
        frame.run->usage.absences == nullptr)
      continue;
    auto& by_op = frame.run->usage.absences->by_op;
    RunAbsences::Times& around = by_op[stack.frames.back().op];
    const int64_t preempted_ns =
        std::min(use.preempted_ns, around.preempted_ns);
    const int64_t blocked_ns = std::min(use.blocked_ns, around.blocked_ns);
    around.preempted_ns -= preempted_ns;
    around.blocked_ns -= blocked_ns;
    RunAbsences::Times& own = by_op[op.op];
    own.preempted_ns += preempted_ns;
    own.blocked_ns += blocked_ns;
  }
}

void ThreadTracker::ChargeWorkerFault() {
  if (runs_.open() == 0) return;
  if (last_charged_ == nullptr || RunsOn(*last_charged_) == 0) {
    last_charged_ = StackWithRuns();
  }
  // A run that was passed over has left no record, and may be open too.
  if (last_charged_ != nullptr && RunsOn(*last_charged_) == runs_.open() &&
      !HasRequestsInFlight(*last_charged_) &&
      trace_.faults[Fault::kSkippedRun] == 0) {
    ++last_charged_->kernel.worker_faults;
    Remember(*last_charged_, RecentEvents::Type::kWorkerFault, now_ns_,
             now_ns_);
    ++trace_.page_faults.of_workers_in_run;
  } else {
    ++trace_.page_faults.of_workers_beside_runs;
  }
}

ThreadStack* ThreadTracker::StackWithRuns() const {
  for (const auto& [tid, thread] : threads_) {
    if (thread.stack != nullptr && RunsOn(*thread.stack) > 0)
      return thread.stack;
  }
  return nullptr;
}

}  // namespace ringtrace::internal
