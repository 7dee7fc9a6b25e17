// A ring together with the rules for writing to it: reservations, overflow and
// usage samples. One thread at a time uses it.

#ifndef RINGTRACE_CORE_RECORD_PRODUCER_H_
#define RINGTRACE_CORE_RECORD_PRODUCER_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>

#include "absl/types/span.h"
#include "core/record/listener_timeout.h"
#include "core/record/recording.h"
#include "core/record/ring.h"
#include "core/record/run_picker.h"
#include "ringtrace/internal/abi.h"
#include "ringtrace/internal/clock.h"

namespace ringtrace::internal {

// A lease numbers one thread's use of a ring. A scoped span keeps it, to tell
// at its end that it is still on the ring where it began, and that the slot for
// its end is still reserved. For any thread.
uint32_t NewLease();

// In a lease or a token id: the begin was sampled, and so the end must be.
inline constexpr uint32_t kSampledBit = 1;
// In a token id: it is a run's, whose end the RunPicker must hear of.
inline constexpr uint32_t kRunBit = 4;
static_assert((kSampledBit | kRunBit) < kTokenStride);
// A generation numbers a recording, from its Start to its Stop.
//
// In the generation of a token: it was dropped or skipped, and so are its ops.
// In that of the process, kSkippedBit means paused.
inline constexpr uint32_t kDroppedBit = 1U << 30;
inline constexpr uint32_t kSkippedBit = 1U << 29;

class Producer : public Ring {
 public:
  struct GivenTimes {
    int64_t begin_ns;
    int64_t end_ns;
  };

  // `file` is as for Ring.
  Producer(std::shared_ptr<Recording> recording, uint32_t start_generation,
           File file = {});

  // Unlike the fields of Cursor, these hold with any clock.
  uint32_t own_generation() const { return generation_; }
  uint32_t own_lease() const { return lease_; }
  bool in_run() const { return picker_.InRun(); }

  // Marks where the calling thread's records begin and end. Adopt fails if the
  // ring is full.
  bool Adopt();
  void Abandon();

  // Scoped spans. A begin reserves the room for its end.
  uint32_t Enter(uint32_t tag, uint32_t arg);
  void Leave(uint32_t guard_lease, uint32_t tag);
  void EnterRun(uint32_t subgraph, bool paused, RunFrame& frame);
  void LeaveRun(const RunFrame& frame);
  void Step(uint32_t tag, uint32_t run);

  // For the end of a guard whose lease is not own_lease(). Tries to get back
  // the `count` slots that it had reserved. Only then may the end be written.
  enum class Reserved : uint8_t { kAgain, kLost, kNotOurs };
  Reserved ReserveAgain(uint32_t guard_lease, int32_t count);

  // Spans that may end on another thread. `run` is for kOpenOp.
  ringtrace_token Open(uint32_t tag, uint32_t run);
  // `times` is for a run that is already over, and so gets no usage sample.
  ringtrace_token OpenRun(uint32_t subgraph, bool paused,
                          const GivenTimes* times = nullptr);
  void Close(uint32_t token);
  // Frees the id of a span that has ended, as Close does.
  void ReleaseToken(uint32_t token);

  // Returns false if it was dropped.
  bool Point(absl::Span<const Record> records);

  void Count(Fault fault);

  // The using thread's share of this object, which so outlives Stop.
  std::shared_ptr<Producer> keep_alive;
  // That thread's id, or 0 while the ring is free to be taken.
  std::atomic<int> user{0};
  // When the flusher first found it free and drained. Guarded by ColdMutex.
  std::optional<int64_t> idle_since_ns;

 private:
  uint64_t Now() const {
    return generation != 0 ? ReadTicks() : recording_->settings.clock.ticks();
  }

  // Takes `count` slots from `room`, leaving at least `floor`. In block mode it
  // waits for them.
  bool Take(int32_t count, int32_t floor = 0) {
    if (room - count < floor && !FindRoom(count + floor)) return false;
    room -= count;
    return true;
  }
  // As Take, for the first slots of an event.
  bool TakeOrDrop(int32_t count);
  // `may_cancel` says that every slot taken so far is written, or reserved for
  // a guard that has its lease.
  bool FindRoom(int32_t needed, bool may_cancel = false);
  void Renew();

  // A guard that longjmp skips never uses the slot that it has reserved, and
  // cannot be told from one that is alive. So when a full ring has many slots
  // reserved, all are freed and the thread gets a new lease. Older guards then
  // end through ReserveAgain.
  void CancelReservationsIfMany();
  // Ends all scoped spans of the thread as unfinished.
  void GiveUpOpenSpans();
  // Starts the thread's records afresh, with no span open.
  void BeginThread();
  void TakeNewLease();
  // What is reserved for the thread itself, and for no span.
  int32_t SlotsOfThread() const;

  // The tick from which an op may be sampled.
  uint64_t SampleDueAt() const {
    return window_.saving() ? budget_.full_at() : budget_.due_at();
  }
  // Whether an op that has just claimed its slots is to be sampled.
  bool OpIsDue(uint64_t now);
  bool TakeSampleSlots();
  ThreadUsage Sample();
  void SetStepSampled(bool sampled);
  // Tells inlined code when to call the library for the next sample.
  void ScheduleSample();
  template <typename... Records>
  void PutSampleThen(uint64_t ticks, const ThreadUsage& usage,
                     Records... begin);

  template <typename... Records>
  void PutBegin(bool sampled, Record begin, Records... more);
  // With `usage`, unless that is null or there is no room for it.
  void PutEnd(const Record& end, const ThreadUsage* usage);

  Admission AdmitRun(Admission inherited, uint32_t subgraph, bool paused,
                     int32_t slots_needed);
  uint32_t BeginRun(bool outermost, uint32_t tag, uint32_t run,
                    bool bit_in_run);
  void EndSampledRun(Record end, const ThreadUsage& usage);

  uint32_t TakeToken();

  const std::shared_ptr<Recording> recording_;
  const uint32_t generation_;
  uint32_t lease_ = 0;
  UsageBudget budget_;
  SampleWindow window_;
  RunPicker picker_;
  ListenerTimeout listener_timeout_{/*limit_ns=*/200'000'000};
  uint32_t open_run_ = 0;      // The innermost scoped run.
  bool step_sampled_ = false;  // Its open step must end with a sample.
  bool step_ended_ = false;    // Its spare slot is used, and not yet replaced.

  std::array<uint64_t, 2> thread_name_ = {};
  // A lease whose guards may be alive, and the slots that they have lost.
  struct FormerLease {
    uint32_t lease;
    int32_t slots;
  };
  std::array<FormerLease, 128> former_leases_ = {};
  uint32_t former_lease_count_ = 0;
  bool gave_up_spans_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_PRODUCER_H_
