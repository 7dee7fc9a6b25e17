// Follows the kernel's records: which thread is on which core, and whose each
// page fault is. It keeps the KernelTotals of each thread's stack, from which
// the Pairer takes those of a span.

#ifndef RINGTRACE_CORE_MODEL_THREAD_TRACKER_H_
#define RINGTRACE_CORE_MODEL_THREAD_TRACKER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/model/merger.h"
#include "core/model/pairer.h"
#include "core/model/run_table.h"
#include "core/model/sink.h"
#include "core/model/trace.h"
#include "core/record/hash_map.h"

namespace ringtrace::internal {

class ThreadTracker {
 public:
  ThreadTracker(Trace& trace, const RunTable& runs, Sink& sink)
      : trace_(trace), runs_(runs), sink_(sink) {}

  // Call when `stack` has become that of the thread in its `info`, at `ns`.
  void Bind(ThreadStack& stack, int64_t ns);

  // Takes a kKernel record, which is of time `ns`.
  void Take(Merger::Position at, int64_t ns);
  // Some records are missing, of whichever threads.
  void LoseAll();

  // Call before each record of a host's thread that this is true for.
  bool IsBehind(const ThreadStack& stack) const {
    return stack.off_core || !preempted_.empty();
  }
  void CatchUp(ThreadStack& stack, int64_t ns);

  // Gives `op` its figures. The thread of `stack` ran it, and reported it later
  // as lying from `begin_ns` to `end_ns`, or up to `slack_ns` after that.
  static void AddUse(ThreadStack& stack, int64_t begin_ns, int64_t end_ns,
                     int64_t slack_ns, SpanEvent& op);

 private:
  struct Thread {
    const NameDef* name = nullptr;
    ThreadStack* stack = nullptr;  // Null if it has no ring.
    bool worker = true;
    bool watched = false;
    bool blind = false;  // It is a worker whose faults are being lost.
    // While it is off its core, if it has a stack.
    bool preempted = false;
    int64_t left_ns = 0;
    int64_t settled_ns = 0;  // `holders` reach up to here.
    std::vector<CoreHolder> holders;
  };

  void SetWatched(Thread& thread, bool watched);
  void SetBlind(Thread& thread, bool blind);
  void Renumber(Thread& thread);
  void Switch(uint32_t tid, Thread& thread, KernelFact fact, uint32_t core,
              int64_t ns);
  void Return(Thread& thread);
  void Settle(uint32_t core, int64_t ns);
  void ChargeAbsence(Thread& thread, int64_t ns);
  void ChargeWorkerFault();
  ThreadStack* StackWithRuns() const;

  Trace& trace_;
  const RunTable& runs_;
  Sink& sink_;
  NodeHashMap<uint32_t, Thread> threads_;  // Watched, or with a stack.
  HashMap<const ThreadStack*, uint32_t> tids_;
  HashMap<uint32_t, uint32_t> tid_on_core_;
  std::vector<Thread*> preempted_;
  size_t blind_workers_ = 0;
  uint32_t watches_ = 0;
  int64_t now_ns_ = 0;
  ThreadStack* last_charged_ = nullptr;  // With a worker's fault.
};

// The name in the two kMore records after `at`; empty if there is none.
const NameDef* ThreadNameAt(Merger::Position at, Catalog& catalog);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_THREAD_TRACKER_H_
