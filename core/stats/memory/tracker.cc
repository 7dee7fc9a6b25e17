#include "core/stats/memory/tracker.h"

#include <algorithm>
#include <optional>

#include "absl/algorithm/container.h"
#include "core/stats/memory/ledger.h"
#include "core/stats/memory/summary.h"

namespace ringtrace::internal {

// Puts the events of a process in the order of cause. The order on each thread
// is sure, but two threads' events may be swapped if they are close in time. So
// an event that does not fit stalls its thread, until another thread's event
// makes it fit or patience runs out.
class MemoryTracker::Process {
 public:
  Process(Trace& trace, const ProcessDef& process, Sink& timeline)
      : ledger_(trace, process, timeline) {}

  const MemoryLedger& ledger() const { return ledger_; }

  void Add(const MemoryEvent& event) {
    while (!waiting_.empty() &&
           (waiting_.size() == kMaxWaiting ||
            event.ns - waiting_.front().event.ns > kPatienceNs)) {
      GiveUpOnFirst();
    }
    const bool stalled = absl::c_any_of(waiting_, [&](const Held& held) {
      return held.thread.tid == event.thread->tid;
    });
    if (stalled || !ledger_.Fits(event)) {
      waiting_.push_back({event, *event.thread, std::nullopt, false});
      if (event.run != nullptr) waiting_.back().run = *event.run;
      return;
    }
    ledger_.Enter(event);
    EnterWhatFits();
  }

  // A tick spares what came since the last one: its cause may be in the next
  // sweep.
  void OnCheckpoint(Checkpoint checkpoint) {
    while (!waiting_.empty() &&
           (checkpoint != Checkpoint::kTick || waiting_.front().old)) {
      GiveUpOnFirst();
    }
    for (Held& held : waiting_) held.old = true;
  }

 private:
  static constexpr size_t kMaxWaiting = 256;

  // An event, with copies of what it pointed to.
  struct Held {
    MemoryEvent event;
    ThreadInfo thread;
    std::optional<RunInfo> run;
    bool old;
  };

  void Enter(Held& held) {
    held.event.thread = &held.thread;
    held.event.run = held.run ? &*held.run : nullptr;
    ledger_.Enter(held.event);
  }

  void GiveUpOnFirst() {
    Enter(waiting_.front());
    waiting_.erase(waiting_.begin());
    EnterWhatFits();
  }

  void EnterWhatFits() {
    for (size_t before = 0; !waiting_.empty() && before != waiting_.size();) {
      before = waiting_.size();
      stalled_.clear();
      size_t kept = 0;
      for (Held& held : waiting_) {
        if (!absl::c_linear_search(stalled_, held.thread.tid)) {
          if (ledger_.Fits(held.event)) {
            Enter(held);
            continue;
          }
          stalled_.push_back(held.thread.tid);
        }
        waiting_[kept++] = held;
      }
      waiting_.resize(kept);
    }
  }

  MemoryLedger ledger_;
  std::vector<Held> waiting_;      // In the order of arrival.
  std::vector<uint32_t> stalled_;  // Scratch: thread ids.
};

MemoryTracker::MemoryTracker(Trace& trace, Sink& timeline)
    : trace_(trace), timeline_(timeline) {}

MemoryTracker::~MemoryTracker() = default;

void MemoryTracker::OnMemory(const MemoryEvent& memory) {
  const ProcessDef& def = *memory.thread->process;
  if (def.slot >= processes_.size()) processes_.resize(def.slot + size_t{1});
  std::unique_ptr<Process>& process = processes_[def.slot];
  if (!process) process = std::make_unique<Process>(trace_, def, timeline_);
  process->Add(memory);
}

void MemoryTracker::OnCheckpoint(Checkpoint checkpoint) {
  for (const auto& process : processes_) {
    if (process) process->OnCheckpoint(checkpoint);
  }
}

MemorySummary MemoryTracker::Summarize() const {
  MemorySummary summary;
  uint64_t events = 0;
  absl::uint128 sum = 0;
  for (const auto& process : processes_) {
    if (!process || process->ledger().events() == 0) continue;
    const MemoryLedger& ledger = process->ledger();
    summary.processes.push_back(ledger.Summarize());
    summary.event_max =
        std::max(summary.event_max, summary.processes.back().total.peak);
    events += ledger.events();
    sum += ledger.sum_of_totals();
  }
  if (events > 0) summary.event_mean = absl::Uint128Low64(sum / events);
  for (const Fault fault :
       {Fault::kMemoryDropped, Fault::kAllocationLimit, Fault::kPaused,
        Fault::kSkippedRun, Fault::kDamagedInput}) {
    if (trace_.faults[fault] > 0) summary.approximate = true;
  }
  return summary;
}

}  // namespace ringtrace::internal
