// Which recording is current, and which thread has which ring in it.

#ifndef RINGTRACE_CORE_RECORD_THREADS_H_
#define RINGTRACE_CORE_RECORD_THREADS_H_

#include <cstdint>
#include <memory>

#include "core/record/cold_section.h"
#include "core/record/producer.h"
#include "core/record/recording.h"

namespace ringtrace::internal {

// The generation until the environment has been read.
inline constexpr uint32_t kUndecided = 0xfffffffe;

// The life of a recording, in order. Each needs a ColdSection.

// Makes `recording` current: from now on threads record. May throw.
void Activate(std::shared_ptr<Recording> recording);
// No new span or thread begins. Spans that are open may still end.
void Deactivate();
// Once nobody reads them: frees the rings, each when its thread lets go.
void ReleaseRings();

// For the flusher, after each sweep. Gives back the memory of rings that have
// long been idle, and lets threads that got no ring ask again. It does so only
// now and then, by the recording's `now_ns`.
void TendRings(int64_t now_ns);

// Call before a session is made. If ended ones pile up, it wakes the flusher,
// and in block mode waits for it.
void KeepUpWithSessions();

// Holds for this and later recordings. It takes no lock.
void SetPaused(bool paused);

// Forgets the parent's recording, leaving its memory as it is. If `resume`, the
// next event calls StartOnFirstUse.
void AbandonRecordingInChild(bool resume);

// For when the library is unloaded: threads that end will not call into it.
void StopWatchingThreads();

// The calling thread's producer, whatever its generation, or null.
inline Producer* OwnProducer() {
  Cursor* const cursor = ringtrace_cursor_v3;
  return IsRing(cursor) ? static_cast<Producer*>(cursor) : nullptr;
}

// Gives the calling thread a producer for `generation`. If there is none, and
// not because that recording is over, `loss` is counted.
Producer* NewProducerFor(uint32_t generation, Fault loss);

// The calling thread's producer for `generation`, which a first use makes.
inline Producer* ProducerFor(uint32_t generation,
                             Fault loss = Fault::kDropped) {
  Producer* const own = OwnProducer();
  return own != nullptr && own->own_generation() == generation
             ? own
             : NewProducerFor(generation, loss);
}

// Counts a fault in the current recording, if there is one.
void CountFault(Fault fault);

// Whether these were given out by the current recording.
bool IsCurrentGeneration(uint32_t generation);
bool IsCurrentLease(uint32_t lease);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_THREADS_H_
