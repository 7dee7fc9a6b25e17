// The recording calls: what inlined code falls back to, and the C API. Each
// finds the thread's producer and hands over.

#include <cstring>

#include "core/record/cold_section.h"
#include "core/record/life_cycle.h"
#include "core/record/producer.h"
#include "core/record/threads.h"
#include "ringtrace/c.h"
#include "ringtrace/internal/tokens.h"
#include "ringtrace/internal/write.h"

namespace ringtrace::internal {
namespace {

// Resolves a generation that was read from ringtrace_generation_v1.
uint32_t Decided(uint32_t generation) {
  if (generation != kUndecided) return generation;
  const ColdSection section;
  if (section.reentered()) return 0;
  StartOnFirstUse();
  return Generation();
}

// The producer for an event that carries the generation of its run, or of the
// process. Without one, the event has been counted as what it is.
Producer* ProducerForEvent(uint32_t generation) {
  if (generation == kUnbound) {
    if (Decided(Generation()) != 0) CountFault(Fault::kBadHandle);
    return nullptr;
  }
  generation = Decided(generation);
  if ((generation & kSkippedBit) != 0) return nullptr;
  if ((generation & kDroppedBit) == 0) return ProducerFor(generation);
  if (IsCurrentGeneration(generation & ~kDroppedBit)) {
    CountFault(Fault::kDropped);
  }
  return nullptr;
}

// The token of a span that could not begin.
ringtrace_token Unrecorded(uint32_t generation) {
  return {0, IsCurrentGeneration(generation) ? generation | kDroppedBit : 0};
}

// A run needs its producer even in a pause, which may end before the run does.
// Without one, `token` is set to what stands for the run.
Producer* ProducerForRun(bool& paused, ringtrace_token& token) {
  const uint32_t generation = Decided(Generation());
  paused = (generation & kSkippedBit) != 0;
  Producer* const producer = ProducerFor(generation & ~kSkippedBit);
  if (producer == nullptr) token = Unrecorded(generation & ~kSkippedBit);
  return producer;
}

// The thread's producer, if the guard with `lease` has its slots reserved
// there.
Producer* ProducerOfLease(uint32_t lease) {
  Producer* const producer = OwnProducer();
  return producer != nullptr && producer->own_lease() == (lease & ~kSampledBit)
             ? producer
             : nullptr;
}

// For any other guard: the thread's producer, if that has found the `slots` to
// end it. If the span is another thread's, and its recording goes on, a fiber
// has carried the guard away.
[[gnu::noinline]] Producer* ProducerOfFormerLease(uint32_t lease,
                                                  int32_t slots) {
  using Reserved = Producer::Reserved;
  Producer* const producer = OwnProducer();
  const Reserved reserved = producer != nullptr
                                ? producer->ReserveAgain(lease, slots)
                                : Reserved::kNotOurs;
  if (reserved == Reserved::kAgain) return producer;
  if (IsCurrentLease(lease)) {
    CountFault(reserved == Reserved::kLost ? Fault::kLostEnd : Fault::kBadEnd);
  }
  return nullptr;
}

template <typename... Records>
void NamedPoint(Kind kind, ringtrace_name name, Records... more) {
  const uint32_t generation = Generation();
  if (generation != 0) Point(generation, Tag(kind, name.id), 0, more...);
}

}  // namespace

extern "C" {

uint32_t ringtrace_enter_v1(uint32_t generation, uint32_t tag,
                            uint32_t arg) noexcept {
  Producer* const producer = ProducerForEvent(generation);
  return producer != nullptr ? producer->Enter(tag, arg) : 0;
}

void ringtrace_leave_v1(uint32_t lease, uint32_t tag) noexcept {
  Producer* producer = ProducerOfLease(lease);
  if (producer == nullptr) producer = ProducerOfFormerLease(lease, 1);
  if (producer != nullptr) producer->Leave(lease, tag);
}

void ringtrace_step_v1(uint32_t generation, uint32_t tag,
                       uint32_t run) noexcept {
  Producer* const producer = ProducerForEvent(generation);
  if (producer != nullptr) producer->Step(tag, run);
}

void ringtrace_enter_run_v1(ringtrace_subgraph subgraph,
                            RunFrame* frame) noexcept {
  bool paused = false;
  Producer* const producer = ProducerForRun(paused, frame->run);
  if (producer != nullptr) producer->EnterRun(subgraph.id, paused, *frame);
}

void ringtrace_leave_run_v1(const RunFrame* frame) noexcept {
  Producer* producer = ProducerOfLease(frame->lease);
  if (producer == nullptr) {
    // A recorded run had reserved its end, and a spare slot.
    producer = ProducerOfFormerLease(frame->lease, frame->run.id != 0 ? 2 : 0);
  }
  if (producer != nullptr) producer->LeaveRun(*frame);
}

// These two are not inlined, so that the common case before them in the C API
// has no registers to save.
[[gnu::noinline]] uint64_t ringtrace_open_v1(uint32_t generation, uint32_t tag,
                                             uint32_t run) noexcept {
  generation = Decided(generation);
  Producer* const producer = ProducerForEvent(generation);
  const ringtrace_token token =
      producer != nullptr ? producer->Open(tag, run) : Unrecorded(generation);
  return uint64_t{token.generation} << 32 | token.id;
}

[[gnu::noinline]] void ringtrace_close_v1(uint32_t generation,
                                          uint32_t token) noexcept {
  if (generation == kUnbound) {
    if (Decided(Generation()) != 0) CountFault(Fault::kBadEnd);
    return;
  }
  if (token == 0) return;
  const uint32_t recording = generation & ~(kDroppedBit | kSkippedBit);
  // Each recording has ids of its own.
  if (IsCurrentGeneration(recording)) RunPicker::CloseToken(token);
  Producer* const producer = ProducerFor(recording, Fault::kLostEnd);
  if (producer == nullptr) return;
  if (recording == generation) return producer->Close(token);
  // A run that is in no record has an id all the same, for the RunPicker.
  producer->ReleaseToken(token);
}

void ringtrace_point_v1(uint32_t generation, const Record* records,
                        uint32_t count) noexcept {
  Producer* const producer = ProducerForEvent(generation);
  if (producer != nullptr && producer->Point({records, count})) return;
  const Kind kind = records->kind();
  if ((kind == Kind::kAlloc || kind == Kind::kFree) &&
      IsCurrentGeneration(generation)) {
    CountFault(Fault::kMemoryDropped);
  }
}

RINGTRACE_API ringtrace_token
ringtrace_begin_run(ringtrace_subgraph subgraph) noexcept {
  bool paused = false;
  ringtrace_token token = {};
  Producer* const producer = ProducerForRun(paused, token);
  return producer != nullptr ? producer->OpenRun(subgraph.id, paused) : token;
}

RINGTRACE_API ringtrace_token ringtrace_begin_op(ringtrace_token run,
                                                 ringtrace_op op) noexcept {
  return BeginOp(run, op);
}

RINGTRACE_API ringtrace_token
ringtrace_begin_scope(ringtrace_name name) noexcept {
  return BeginScope(name);
}

RINGTRACE_API void ringtrace_end(ringtrace_token token) noexcept {
  EndToken(token);
}

RINGTRACE_API void ringtrace_set_items(ringtrace_token run,
                                       uint64_t items) noexcept {
  PutRunFact(run, RunFact::kItems, items);
}

RINGTRACE_API void ringtrace_set_detail(ringtrace_token run,
                                        uint32_t detail) noexcept {
  if (detail != RINGTRACE_DETAIL_FULL)
    PutRunFact(run, RunFact::kDetail, detail);
}

RINGTRACE_API void ringtrace_device_op(ringtrace_token run, ringtrace_op op,
                                       ringtrace_name device, int64_t begin_ns,
                                       int64_t end_ns) noexcept {
  if (run.generation == 0) return;
  Point(run.generation, Tag(Kind::kDeviceOp, op.id), run.id,
        More(static_cast<uint64_t>(begin_ns), device.id),
        More(static_cast<uint64_t>(end_ns)));
}

RINGTRACE_API ringtrace_token ringtrace_finished_run(
    ringtrace_subgraph subgraph, int64_t begin_ns, int64_t end_ns) noexcept {
  bool paused = false;
  ringtrace_token token = {};
  Producer* const producer = ProducerForRun(paused, token);
  if (producer == nullptr) return token;
  const Producer::GivenTimes times = {begin_ns, end_ns};
  return producer->OpenRun(subgraph.id, paused, &times);
}

RINGTRACE_API void ringtrace_finished_op(ringtrace_token run, ringtrace_op op,
                                         int64_t begin_ns,
                                         int64_t end_ns) noexcept {
  if (run.generation == 0) return;
  Point(run.generation, Tag(Kind::kDeviceOp, op.id), run.id,
        More(static_cast<uint64_t>(begin_ns), kNoId, kNoDevice),
        More(static_cast<uint64_t>(end_ns)));
}

RINGTRACE_API void ringtrace_counter(ringtrace_name name,
                                     int64_t value) noexcept {
  NamedPoint(Kind::kInteger, name, More(static_cast<uint64_t>(value)));
}

RINGTRACE_API void ringtrace_counter_real(ringtrace_name name,
                                          double value) noexcept {
  uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(bits));
  NamedPoint(Kind::kReal, name, More(bits));
}

RINGTRACE_API void ringtrace_instant(ringtrace_name name) noexcept {
  NamedPoint(Kind::kInstant, name);
}

RINGTRACE_API void ringtrace_alloc(uintptr_t address, uint64_t size,
                                   ringtrace_name tag) noexcept {
  Site<false> site = {};
  Alloc(site, address, size, Raw::To<Name>(tag));
}

RINGTRACE_API void ringtrace_free(uintptr_t address) noexcept { Free(address); }

RINGTRACE_API void ringtrace_annotate(ringtrace_name name) noexcept {
  NamedPoint(Kind::kAnnotate, name);
}

RINGTRACE_API void ringtrace_pause() noexcept { SetPaused(true); }

RINGTRACE_API void ringtrace_resume() noexcept { SetPaused(false); }

}  // extern "C"

}  // namespace ringtrace::internal
