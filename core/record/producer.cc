#include "core/record/producer.h"

#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

#include "ringtrace/internal/tokens.h"
#include "ringtrace/internal/write.h"

namespace ringtrace::internal {
namespace {

constexpr int32_t kSampleSlots = 3;
constexpr int64_t kBlockedNapNs = 50000;
constexpr int32_t kThreadBeginSlots = 3;
constexpr int32_t kThreadEndSlots = 1;

std::atomic<uint32_t> last_lease;

std::array<Record, kSampleSlots> SampleRecords(uint64_t ticks, uint32_t edges,
                                               const ThreadUsage& usage) {
  return {Record{ticks, Tag(Kind::kSample, usage.core << kEdgeBits | edges),
                 usage.maxrss_kb},
          More(usage.cpu_ns, usage.major_faults, usage.minor_faults),
          More(usage.voluntary_switches, usage.cpu_step_us,
               usage.involuntary_switches)};
}

}  // namespace

uint32_t NewLease() {
  // It leaves kSampledBit free, and is never 0. So no guard's is kNoLease.
  static_assert(kNoLease == kSampledBit);
  constexpr uint32_t kStride = kSampledBit + 1;
  uint32_t lease = 0;
  while (lease == 0) {
    // Whoever gets a later one than Activate did also sees the Stop before it.
    lease = last_lease.fetch_add(kStride, std::memory_order_acq_rel) + kStride;
  }
  return lease;
}

Producer::Producer(std::shared_ptr<Recording> recording,
                   uint32_t start_generation, File file)
    : Ring(recording->settings.ring_slots, recording->settings.first_position,
           file),
      recording_(std::move(recording)),
      generation_(start_generation),
      budget_(recording_->settings.usage) {
  next_token = kTokenSerials;  // The end of block 0, which has no tokens.
}

bool Producer::Adopt() {
  ForgetReservations();
  if (!Take(kThreadBeginSlots + kThreadEndSlots)) return false;
  if (recording_->settings.clock.inlined) generation = generation_;
  thread_name_ = {};
  prctl(PR_GET_NAME, thread_name_.data());
  gave_up_spans_ = false;
  BeginThread();
  return true;
}

void Producer::Abandon() { Put(Record{Now(), Tag(Kind::kThreadEnd), 0}); }

uint32_t Producer::Enter(uint32_t tag, uint32_t arg) {
  if (!TakeOrDrop(2)) return 0;
  const uint64_t now = Now();
  const bool sampled =
      KindOf(tag) == Kind::kOp && OpIsDue(now) && TakeSampleSlots();
  PutBegin(sampled, {now, tag, arg});
  return lease_ | (sampled ? kSampledBit : 0);
}

void Producer::Leave(uint32_t guard_lease, uint32_t tag) {
  const Record end = {Now(), Tag(Kind::kEnd), tag};
  if ((guard_lease & kSampledBit) == 0) return Put(end);
  const ThreadUsage usage = Sample();
  PutEnd(end, &usage);
}

void Producer::EnterRun(uint32_t subgraph, bool paused, RunFrame& frame) {
  const RunPicker::GuardPlace place = {
      &frame, reinterpret_cast<uintptr_t>(__builtin_frame_address(0))};
  picker_.ForgetDeadScopes(place);
  const Admission inherited = picker_.Inherited(subgraph);
  // The begin, the end, and a spare slot to end a step in a full ring.
  const Admission admission = AdmitRun(inherited, subgraph, paused, 3);
  frame.lease = lease_;
  frame.outer[0] = open_run_;
  const Admission outer = picker_.EnterScoped(admission);
  frame.outer[1] = static_cast<uint32_t>(outer) << 1 | (step_sampled_ ? 1 : 0);
  if (admission != Admission::kRecorded) {
    if (admission == Admission::kDropped) picker_.NoteDropped(place, outer);
    frame.run = {
        0, admission == Admission::kDropped ? generation_ | kDroppedBit : 0};
    return;
  }
  open_run_ = TakeToken();
  frame.run = {open_run_, generation_};
  frame.tag = Tag(Kind::kRun, subgraph);
  if (step_sampled_) SetStepSampled(false);
  frame.lease |=
      BeginRun(inherited == Admission::kNone, frame.tag, open_run_, false);
}

void Producer::LeaveRun(const RunFrame& frame) {
  const uint64_t now = Now();
  picker_.LeaveScoped(static_cast<Admission>(frame.outer[1] >> 1));
  if (frame.run.id == 0) return;
  const Record end = {now, Tag(Kind::kEnd), frame.tag};
  if ((frame.lease & kSampledBit) != 0 || step_sampled_) {
    const ThreadUsage usage = Sample();
    // The last step ends before the sample, in the spare slot.
    if (!step_ended_) {
      --room;
      PutEnd({now, Tag(Kind::kStepEnd), frame.run.id},
             step_sampled_ ? &usage : nullptr);
    }
    EndSampledRun(end, usage);
  } else {
    Put(end);
  }
  ReleaseToken(frame.run.id);
  ++room;
  step_ended_ = false;
  open_run_ = frame.outer[0];
  const bool outer_sampled = (frame.outer[1] & 1) != 0;
  if (step_sampled_ != outer_sampled) SetStepSampled(outer_sampled);
}

void Producer::Step(uint32_t tag, uint32_t run) {
  const uint64_t now = Now();
  if (run != open_run_) return Count(Fault::kBadStep);
  // With a sample, the step before needs an end of its own.
  constexpr int32_t kExtraSlots = 1 + kSampleSlots;
  const int32_t needed =
      step_sampled_ || budget_.MayBorrow(now) ? 1 + kExtraSlots : 1;
  const Record step_end = {now, Tag(Kind::kStepEnd), run};
  if (room < needed) Renew();
  if (room < needed) {
    // The step before must not grow by this one, or by the wait for room.
    if (!step_ended_) {
      --room;
      Put(step_end);
      step_ended_ = room <= 0;
    }
    const bool taken = TakeOrDrop(1);
    SetStepSampled(taken && OpIsDue(Now()) && TakeSampleSlots());
    if (taken) PutBegin(step_sampled_, {Now(), tag, run});
    return;
  }
  --room;
  const bool due = OpIsDue(now);
  if (!due && !step_sampled_) return Put(Record{now, tag, run});
  room -= kExtraSlots;  // They are there, even if `room` is now limited.
  window_.LeaveOut(kExtraSlots);
  // A step that was sampled at its begin is sampled at its end. That sample
  // must not count as the next step's begin, or every step would be sampled.
  step_sampled_ = due;
  const auto sample =
      SampleRecords(now, kClosesPrevious | (due ? kOpensNext : 0), Sample());
  Put(step_end, sample[0], sample[1], sample[2], Record{Now(), tag, run});
}

Producer::Reserved Producer::ReserveAgain(uint32_t guard_lease, int32_t count) {
  FormerLease* const first = former_leases_.data();
  FormerLease* const last = first + former_lease_count_;
  FormerLease* const former =
      std::find_if(first, last, [guard_lease](const FormerLease& one) {
        return one.lease == (guard_lease & ~kSampledBit);
      });
  if (former == last) {
    return gave_up_spans_ ? Reserved::kLost : Reserved::kNotOurs;
  }
  if (count == 0) return Reserved::kAgain;  // A run that is not recorded.
  if (!Take(count, least_room())) {
    // With this end missing, the next could be paired with the wrong begin.
    GiveUpOpenSpans();
    return Reserved::kLost;
  }
  former->slots -= count;
  return Reserved::kAgain;
}

ringtrace_token Producer::Open(uint32_t tag, uint32_t run) {
  const bool is_op = KindOf(tag) == Kind::kOpenOp;
  if (!TakeOrDrop(is_op ? 2 : 1)) return {0, generation_ | kDroppedBit};
  uint32_t token = TakeToken();
  const uint64_t now = Now();
  const bool sampled = is_op && OpIsDue(now) && TakeSampleSlots();
  if (sampled) token |= kSampledBit;
  if (is_op) {
    PutBegin(sampled, {now, tag, run}, More(0, 0, token));
  } else {
    PutBegin(sampled, {now, tag, token});
  }
  return {token, generation_};
}

ringtrace_token Producer::OpenRun(uint32_t subgraph, bool paused,
                                  const GivenTimes* times) {
  const Admission inherited = picker_.Inherited(subgraph);
  const Admission admission =
      AdmitRun(inherited, subgraph, paused, times != nullptr ? 3 : 1);
  ringtrace_token token = {TakeToken() | kRunBit, generation_};
  if (admission == Admission::kRecorded && times != nullptr) {
    Put(Record{Now(), Tag(Kind::kOpenRun, subgraph), token.id},
        More(static_cast<uint64_t>(times->begin_ns)),
        More(static_cast<uint64_t>(times->end_ns)));
  } else if (admission == Admission::kRecorded) {
    token.id |= BeginRun(inherited == Admission::kNone,
                         Tag(Kind::kOpenRun, subgraph), token.id, true);
  } else {
    token.generation |=
        admission == Admission::kDropped ? kDroppedBit : kSkippedBit;
  }
  if (inherited == Admission::kNone)
    picker_.OpenToken(token.id, subgraph, admission);
  return token;
}

void Producer::Close(uint32_t token) {
  const uint64_t now = Now();
  if (!Take(1, least_room())) return Count(Fault::kLostEnd);
  const Record end = {now, Tag(Kind::kClose), token};
  if ((token & kSampledBit) == 0) {
    Put(end);
  } else if (const ThreadUsage usage = Sample(); (token & kRunBit) != 0) {
    EndSampledRun(end, usage);
  } else {
    PutEnd(end, &usage);
  }
  ReleaseToken(token);
}

bool Producer::Point(absl::Span<const Record> records) {
  if (!TakeOrDrop(static_cast<int32_t>(records.size()))) return false;
  const uint64_t now = Now();
  uintptr_t slot = next & wrap;
  Store(slot, {now, records[0].tag, records[0].arg});
  for (const Record& record : records.subspan(1)) {
    Store(slot = (slot + sizeof(Record)) & wrap, record);
  }
  MoveTo(slot + sizeof(Record));
  return true;
}

void Producer::Count(Fault fault) {
  // What a thread tries after Stop is no loss. Relaxed: it only ends counting.
  if (recording_->stopped.load(std::memory_order_relaxed)) return;
  if (fault == Fault::kDropped) return CountDrop();
  recording_->faults.Add(fault);
}

bool Producer::FindRoom(int32_t needed, bool may_cancel) {
  for (bool waited = false;; waited = true) {
    Renew();
    if (room < needed && may_cancel) CancelReservationsIfMany();
    if (room >= needed) return true;
    // If the ring is empty, waiting cannot make more room.
    if (!recording_->settings.block || drained() ||
        recording_->stopped.load(std::memory_order_relaxed) ||
        listener_timeout_.Expired()) {
      return false;
    }
    if (!waited) Count(Fault::kWaited);
    recording_->mailbox.Wake();
    Nap(kBlockedNapNs);
  }
}

bool Producer::TakeOrDrop(int32_t count) {
  if (room < count && !FindRoom(count, /*may_cancel=*/true)) {
    Count(Fault::kDropped);
    if (drained()) Count(Fault::kDepthLimit);
    return false;
  }
  room -= count;
  return true;
}

void Producer::Renew() {
  UnlimitRoom();
  Refill();
  if (room > 0) step_ended_ = false;
  // The next op is to look whether the window has come.
  if (window_.phase() == SampleWindow::Phase::kBefore) sample_at = 0;
}

void Producer::CancelReservationsIfMany() {
  // The flusher holds each open span in memory, so they must not pile up.
  constexpr uint32_t kMaxCancelledSlots = 1 << 17;
  // Ordinary nesting keeps its slots, however full the ring is.
  const auto few = static_cast<int32_t>(std::max(capacity() / 8, 32U));
  const int32_t of_spans = reserved() - SlotsOfThread();
  if (of_spans <= few) return;
  // A lease is done with when all of its guards have ended. That of a run which
  // is not recorded has no slots to show for it.
  auto cancelled = static_cast<uint32_t>(of_spans);
  uint32_t kept = 0;
  for (uint32_t i = 0; i < former_lease_count_; ++i) {
    const FormerLease former = former_leases_[i];
    if (former.slots == 0 && !picker_.InUnrecordedScope()) continue;
    cancelled += static_cast<uint32_t>(former.slots);
    former_leases_[kept++] = former;
  }
  if (kept == former_leases_.size() ||
      cancelled > std::max(capacity(), kMaxCancelledSlots)) {
    Count(Fault::kDepthLimit);
    return GiveUpOpenSpans();
  }
  former_leases_[kept] = {lease_, of_spans};
  former_lease_count_ = kept + 1;
  TakeNewLease();
  ForgetReservations();
  room -= SlotsOfThread();
  Renew();
}

// A thread's first record ends all that was open in its ring.
void Producer::GiveUpOpenSpans() {
  gave_up_spans_ = true;
  BeginThread();
  ForgetReservations();
  room -= SlotsOfThread();
}

void Producer::BeginThread() {
  TakeNewLease();
  former_lease_count_ = 0;
  open_run_ = 0;
  picker_ = {};
  step_ended_ = false;
  SetStepSampled(false);
  // Relaxed: this thread wrote it.
  const auto tid = static_cast<uint32_t>(user.load(std::memory_order_relaxed));
  Put(Record{Now(), Tag(Kind::kThread), tid}, More(thread_name_[0]),
      More(thread_name_[1]));
}

void Producer::TakeNewLease() {
  lease_ = NewLease();
  if (generation != 0) lease = lease_;
}

int32_t Producer::SlotsOfThread() const {
  // Guards with former leases need the slots for GiveUpOpenSpans, and a spare
  // one to end a step.
  return kThreadEndSlots +
         (former_lease_count_ > 0 ? kThreadBeginSlots + 1 : 0);
}

bool Producer::OpIsDue(uint64_t now) {
  const bool opens_window = window_.BeginOp(claimed(), budget_.MayBorrow(now));
  ScheduleSample();
  return opens_window || now >= SampleDueAt();
}

bool Producer::TakeSampleSlots() {
  // A wait for room would come after its edge's time, and before its record.
  if (budget_.limited() && room < kSampleSlots) {
    Renew();
    if (room < kSampleSlots) return false;
  }
  if (!Take(kSampleSlots)) return false;
  window_.LeaveOut(kSampleSlots);
  return true;
}

ThreadUsage Producer::Sample() {
  const RecordingSettings& settings = recording_->settings;
  const uint64_t begin = Now();
  ThreadUsage usage = settings.read_thread_usage();
  const uint64_t end = Now();
  budget_.Spend(begin, end);
  if (end < budget_.due_at()) window_.RunOutOfCredit();
  ScheduleSample();
  if (usage.maxrss_kb <= settings.inherited_rss_kb) usage.maxrss_kb = 0;
  usage.cpu_step_us = settings.cpu_step_us;
  return usage;
}

void Producer::SetStepSampled(bool sampled) {
  step_sampled_ = sampled;
  ScheduleSample();
}

void Producer::ScheduleSample() {
  sample_at = step_sampled_ ? 0 : SampleDueAt();
  if (window_.phase() != SampleWindow::Phase::kBefore) return;
  const int32_t ahead = window_.SlotsAhead(claimed());
  if (ahead > 0) {
    LimitRoom(ahead);
  } else {
    sample_at = 0;
  }
}

template <typename... Records>
void Producer::PutSampleThen(uint64_t ticks, const ThreadUsage& usage,
                             Records... begin) {
  const auto sample = SampleRecords(ticks, kOpensNext, usage);
  Put(sample[0], sample[1], sample[2], begin...);
}

// An op's own samples lie outside it, and are published with their edge.
template <typename... Records>
void Producer::PutBegin(bool sampled, Record begin, Records... more) {
  if (!sampled) return Put(begin, more...);
  const ThreadUsage usage = Sample();
  begin.value = Now();
  PutSampleThen(begin.value, usage, begin, more...);
}

void Producer::PutEnd(const Record& end, const ThreadUsage* usage) {
  if (usage == nullptr || !TakeSampleSlots()) return Put(end);
  const auto sample = SampleRecords(end.value, kClosesPrevious, *usage);
  Put(end, sample[0], sample[1], sample[2]);
}

// Decides on a run and, if it is to be recorded, takes its slots.
Admission Producer::AdmitRun(Admission inherited, uint32_t subgraph,
                             bool paused, int32_t slots_needed) {
  if (inherited == Admission::kDropped) Count(Fault::kDropped);
  if (inherited == Admission::kDropped || inherited == Admission::kSkipped) {
    return inherited;
  }
  if (inherited == Admission::kNone) {
    if (paused) return Admission::kSkipped;
    if (!RunPicker::Pick(subgraph, recording_->settings.one_run_in)) {
      Count(Fault::kSkippedRun);
      return Admission::kSkipped;
    }
  }
  return TakeOrDrop(slots_needed) ? Admission::kRecorded : Admission::kDropped;
}

// Writes the begin of a run, and returns kSampledBit if it was sampled. An
// outermost run may exceed the budget for samples a little, since its ops would
// otherwise have used it all up; but not while they are the ones to go without.
uint32_t Producer::BeginRun(bool outermost, uint32_t tag, uint32_t run,
                            bool bit_in_run) {
  const uint64_t now = Now();
  const bool due = outermost && window_.phase() != SampleWindow::Phase::kMissed
                       ? budget_.MayBorrow(now)
                       : now >= budget_.full_at();
  const uint32_t bit = due && TakeSampleSlots() ? kSampledBit : 0;
  const Record begin = {now, tag, bit_in_run ? run | bit : run};
  if (bit == 0) {
    Put(begin);
  } else {
    PutSampleThen(now, Sample(), begin);
  }
  if (outermost && budget_.limited()) {
    window_.BeginRun(begin.id(), claimed());
    ScheduleSample();
  }
  return bit;
}

// A run's samples lie inside it, since its caller waits for them too.
void Producer::EndSampledRun(Record end, const ThreadUsage& usage) {
  end.value = Now();
  PutEnd(end, &usage);
}

uint32_t Producer::TakeToken() {
  if (!HasTokenLeft(*this)) {
    constexpr uint32_t kTokensInBlock = kTokenSerials / kTokenStride;
    recording_->tokens.GiveBack(
        next_token, static_cast<int32_t>(kTokensInBlock - ended_tokens));
    next_token = recording_->tokens.Take();
    ended_tokens = 0;
  }
  return std::exchange(next_token, next_token + kTokenStride);
}

void Producer::ReleaseToken(uint32_t token) {
  if (TokenBlocks::BlockOf(token) == TokenBlocks::BlockOf(next_token)) {
    ++ended_tokens;
  } else {
    recording_->tokens.Ended(token);
  }
}

}  // namespace ringtrace::internal
