// What inlined recording code shares with the library. A change to any of it
// needs new symbol names beside the old ones.
//
// Programs also have these compiled in, and pass them to functions without a
// version, so the library must keep them for good: ids of 27 bits, those of
// names valid for the life of the process; a token's id as a record's `arg`;
// the generations 0 and kUnbound; PacketCodec's records; and the counter that
// ReadTicks reads.
//
// Each thread writes Records into a ring of its own, and the flusher reads
// them:
//
//           tail                next
//   ... read | written, not read | reserved for ends | room | headroom ...
//
// The writer moves `next` and the reader `tail`. A scoped span reserves the
// slot for its end when it begins. `room` is what is left for new records, and
// the headroom is kept for the ends of tokens, which may come on any thread.
//
// The inlined code knows only the common case. Whenever a test fails (a first
// use, a new Start, a full ring, a sample due, another clock), it calls the
// library, which does the whole job.

#ifndef RINGTRACE_INTERNAL_ABI_H_
#define RINGTRACE_INTERNAL_ABI_H_

#include <cstddef>
#include <cstdint>

#include "ringtrace/c.h"

namespace ringtrace::internal {

// Comments give `id`, `arg`, and after each "+" a kMore record that follows.
enum class Kind : uint32_t {
  kMore = 0,        // The rest of the record before; `value` is no time.
  kScope = 1,       // name
  kOp = 2,          // op, run
  kRun = 3,         // subgraph, run
  kEnd = 4,         // -, the tag of the kScope, kOp or kRun that it ends
  kStep = 5,        // op, run
  kStepEnd = 6,     // -, run
  kOpenScope = 7,   // name, token
  kOpenOp = 8,      // op, run + (arg: token)
  kOpenRun = 9,     // subgraph, token (which is the run)
  kClose = 10,      // -, token
  kDeviceOp = 11,   // op, run + (value: begin ns, id: device) + (value: end ns)
  kInstant = 12,    // name
  kInteger = 13,    // name + (value: int64)
  kReal = 14,       // name + (value: double)
  kUsage = 15,      // Only in files of 0.1.0: edges, maxrss + (value: minflt)
  kThread = 16,     // -, tid + (value: name bytes 0-7) + (value: bytes 8-15)
  kThreadEnd = 17,  // -
  kAlloc = 18,  // tag, size bits 0-31 + (value: address, id: size bits 32-58)
  kFree = 19,   // - + (value: address)
  kAnnotate = 20,  // name
  kPacket = 21,    // See ringtrace/packets.h.
  // Only in files of 0.1.0, for the run edge that follows: -, core + the two
  // kMore records of a kSample.
  kThreadUsage = 22,
  kRunFact = 23,  // RunFact, run + (value: a number)
  // name, run + (value: begin ns) + (value: end ns)
  kTimedScope = 24,
  // edges | core << 2, maxrss in KB
  //   + (value: CPU ns, id: major faults, arg: minor faults)
  //   + (value: voluntary switches, id: CPU step in us, arg: involuntary ones)
  kSample = 25,
  // KernelFact | detail << 3, tid; for kWatched + the name, as in kThread.
  kKernel = 26,
};

// Finished runs and ops have no kinds of their own, since few are left:
//   a run is a kOpenRun + (value: begin ns) + (value: end ns), and its kClose
//   says only that all of its ops have been reported;
//   an op is a kDeviceOp with this as the `arg` of its first kMore.
inline constexpr uint32_t kNoDevice = 1;
// With this there instead, the op is one of several that the thread has just
// run itself. Only their lengths are known, cut to microseconds, and they are
// laid end to end up to about now.
inline constexpr uint32_t kPlacedByEstimate = 2;
// Their track, by which they are known again in a timeline.
inline constexpr char kEstimatedTrack[] = "delegate (placed by estimate)";

// What can be said of a run while it is open.
enum class RunFact : uint32_t {
  kItems = 1,
  kLateProfiler = 2,  // TensorFlow Lite did not report a delegate's ops.
  kDetail = 3,
  // Of a finished run: the thread that reports it also ran it. So the kernel's
  // records of that thread hold for it, whichever track it is drawn on.
  kRanHere = 4,
};

inline constexpr int kKindBits = 5;

constexpr uint32_t Tag(Kind kind, uint32_t id = 0) {
  return id << kKindBits | static_cast<uint32_t>(kind);
}

constexpr Kind KindOf(uint32_t tag) {
  return static_cast<Kind>(tag & ((1U << kKindBits) - 1));
}

// Every record names its own kind, so a reader can start at any of them.
struct Record {
  constexpr Kind kind() const { return KindOf(tag); }
  constexpr uint32_t id() const { return tag >> kKindBits; }

  uint64_t value;  // Clock ticks, except in kMore.
  uint32_t tag;
  uint32_t arg;
};

// A token's id has, from the top: the number of a block of ids that one ring
// holds, its serial number in that block, and bits that are the library's own.
inline constexpr uint32_t kTokenStride = 8;
inline constexpr uint32_t kTokenBlockSpan = 1U << 18;
inline constexpr uint32_t kTokenSerials = kTokenBlockSpan - kTokenStride;

// No guard has this lease, not even one with nothing to end, whose lease is 0.
inline constexpr uint32_t kNoLease = 1;

// The writing side of a ring. Only `next` is read by another thread.
struct Cursor {
  // The next slot is at `next & wrap`. The slots begin at a multiple of twice
  // their size, so clearing one bit leads from their end back to their start.
  uintptr_t next = 0;
  uintptr_t wrap = 0;
  // From this tick on, an op begins in the library, for a usage sample.
  uint64_t sample_at = 0;
  // Slots known to be free and not reserved. Below 0, headroom is in use.
  int32_t room = 0;
  // The Start that the ring belongs to, and a number for this thread's use of
  // it. They stay as they are here if inlined code must not write.
  uint32_t generation = 0;
  uint32_t lease = kNoLease;
  // The id of the next token, or the last id of a block if that is used up; and
  // how many of the block's have ended here.
  uint32_t next_token = 0;
  uint32_t ended_tokens = 0;
};

// What the library needs to end a scoped run.
struct RunFrame {
  ringtrace_token run;
  uint32_t tag;
  uint32_t lease;     // 0 if there is nothing to end.
  uint32_t outer[4];  // The library's own. Not all of it is used.
};

static_assert(sizeof(Record) == 16 && offsetof(Record, arg) == 12);
static_assert(offsetof(Cursor, ended_tokens) == 2 * sizeof(uintptr_t) + 24);
static_assert(sizeof(RunFrame) == 32 && offsetof(RunFrame, lease) == 12);

extern "C" {

// Never null: a thread without a ring has a cursor that takes no record.
RINGTRACE_API extern __thread Cursor* ringtrace_cursor_v3
    __attribute__((tls_model("initial-exec")));

// Code that was inlined from the headers of 0.1.0 looks here for a cursor of
// another layout. It finds zeros, and so calls the library for each event.
RINGTRACE_API extern __thread const uint64_t* ringtrace_cursor_v1
    __attribute__((tls_model("initial-exec")));

// The current Start, or 0 while nothing is recorded.
RINGTRACE_API extern uint32_t ringtrace_generation_v1;

// Begins a kScope or kOp. Returns the lease to end it with, or 0.
RINGTRACE_API uint32_t ringtrace_enter_v1(uint32_t generation, uint32_t tag,
                                          uint32_t arg) noexcept;
RINGTRACE_API void ringtrace_leave_v1(uint32_t lease, uint32_t tag) noexcept;
RINGTRACE_API void ringtrace_step_v1(uint32_t generation, uint32_t tag,
                                     uint32_t run) noexcept;
RINGTRACE_API void ringtrace_enter_run_v1(ringtrace_subgraph subgraph,
                                          RunFrame* frame) noexcept;
RINGTRACE_API void ringtrace_leave_run_v1(const RunFrame* frame) noexcept;
// Begins a kOpenScope or kOpenOp. Returns its token, the generation on top.
RINGTRACE_API uint64_t ringtrace_open_v1(uint32_t generation, uint32_t tag,
                                         uint32_t run) noexcept;
RINGTRACE_API void ringtrace_close_v1(uint32_t generation,
                                      uint32_t token) noexcept;
// Writes a point event, with the time in its first record.
RINGTRACE_API void ringtrace_point_v1(uint32_t generation,
                                      const Record* records,
                                      uint32_t count) noexcept;

}  // extern "C"
}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_ABI_H_
