// Whether a thread records a run: not in a pause, and only one in N if that is
// asked for. A run that begins while another is open on the thread goes the way
// of that one, or a subgraph's runs would show without their caller.
//
// This does not decide what is nested in what. The Pairer does that, from the
// records, where it also sees the ops and the other threads.

#ifndef RINGTRACE_CORE_RECORD_RUN_PICKER_H_
#define RINGTRACE_CORE_RECORD_RUN_PICKER_H_

#include <atomic>
#include <cstdint>
#include <utility>

#include "core/record/layout.h"

namespace ringtrace::internal {

// What becomes of a run, and of its ops.
enum class Admission : uint8_t {
  kNone,  // There is no run.
  kRecorded,
  kSkipped,  // In a pause, or not the one in N.
  kDropped,  // Its ring was full.
};

// One for each producer. All atomics are relaxed: they carry no other data.
class RunPicker {
 public:
  // True of exactly one in each `one_in` calls for a subgraph. Its place among
  // them varies, so that a load that repeats every N runs is still sampled
  // fairly. The first call is the one only for the first few subgraphs.
  static bool Pick(uint32_t subgraph, uint32_t one_in);

  // For the Registry, which gives a new subgraph only an id whose place is
  // free. Noting the session kNoId frees it again.
  static bool HasPlaceFor(uint32_t subgraph) {
    return SessionOf(subgraph).load(std::memory_order_relaxed) == kNoId;
  }
  static void NoteSubgraph(uint32_t subgraph, uint32_t session) {
    SessionOf(subgraph).store(session, std::memory_order_relaxed);
  }

  // Where a subgraph is in its count, which the Registry hands on to an equal
  // one. It is 0 before the first run.
  static std::atomic<uint32_t>& CountOf(uint32_t subgraph);
  // Makes the next subgraphs that run count as the first few again.
  static void ForgetSubgraphsSeen();

  // For any thread.
  static void CloseToken(uint32_t token) {
    // Its ring may be storing the next run's token just now.
    SlotOf(token).compare_exchange_strong(token, 0, std::memory_order_relaxed);
  }

  // What a run of `subgraph` takes over from the open run, if there is one.
  Admission Inherited(uint32_t subgraph) const {
    if (scoped_ != Admission::kNone) return scoped_;
    // Beside a run with a token, one of the same subgraph or of another session
    // is the next request, and gets a decision of its own.
    const bool follows =
        token_ != 0 && subgraph != subgraph_ &&
        SessionOf(subgraph).load(std::memory_order_relaxed) ==
            SessionOf(subgraph_).load(std::memory_order_relaxed) &&
        SlotOf(token_).load(std::memory_order_relaxed) == token_;
    return follows ? token_admission_ : Admission::kNone;
  }

  bool InRun() const {
    return scoped_ != Admission::kNone ||
           (token_ != 0 &&
            SlotOf(token_).load(std::memory_order_relaxed) == token_);
  }

  // Notes a run with a token, which inherited nothing.
  void OpenToken(uint32_t token, uint32_t subgraph, Admission admission) {
    token_ = token;
    subgraph_ = subgraph;
    token_admission_ = admission;
    SlotOf(token).store(token, std::memory_order_relaxed);
  }

  // Where the guard of a scoped run is, and how deep the stack was there.
  struct GuardPlace {
    // A guard is dead if a new one has its address, or is nearer the stack's
    // base.
    bool Replaces(const GuardPlace& old) const {
      return guard == old.guard || stack > old.stack;
    }

    const void* guard = nullptr;
    uintptr_t stack = 0;
  };

  // Call before Inherited for a scoped run. A guard that longjmp has skipped
  // never ends its run, which would then decide for the thread for good.
  void ForgetDeadScopes(const GuardPlace& place) {
    if (depth_ == 0 || place.Replaces(outermost_)) {
      depth_ = 0;
      scoped_ = Admission::kNone;
      outermost_ = place;
    } else if (scoped_ == Admission::kDropped &&
               place.Replaces(first_dropped_)) {
      scoped_ = around_dropped_;
    }
  }

  // Notes a scoped run that was dropped, and what EnterScoped returned for it.
  void NoteDropped(const GuardPlace& place, Admission outer) {
    if (outer == Admission::kDropped) return;
    first_dropped_ = place;
    around_dropped_ = outer;
  }

  bool InUnrecordedScope() const {
    return scoped_ == Admission::kSkipped || scoped_ == Admission::kDropped;
  }

  // Enter returns what Leave needs. Coroutines may leave in any order.
  Admission EnterScoped(Admission admission) {
    ++depth_;
    return std::exchange(scoped_, admission);
  }
  void LeaveScoped(Admission outer) {
    if (depth_ > 0) --depth_;
    scoped_ = depth_ > 0 ? outer : Admission::kNone;
  }

 private:
  // Holds `token` for as long as its run is open. There is one for each block
  // of ids, and so only the ring that holds the block puts tokens in it.
  static std::atomic<uint32_t>& SlotOf(uint32_t token);

  static std::atomic<uint32_t>& SessionOf(uint32_t subgraph);

  Admission scoped_ = Admission::kNone;  // Of the innermost scoped run.
  uint32_t depth_ = 0;
  GuardPlace outermost_;
  // The outermost of the scoped runs that were dropped, and the run around it.
  GuardPlace first_dropped_;
  Admission around_dropped_ = Admission::kNone;
  uint32_t token_ = 0;
  uint32_t subgraph_ = 0;
  Admission token_admission_ = Admission::kNone;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_RUN_PICKER_H_
