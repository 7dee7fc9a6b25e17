// Appends one event to a ring:
//
//   Appender ring;  // The calling thread's.
//   if (ring.Takes(generation) && ring.TakeRoom(1)) ring.PutNow(tag, arg);
//
// What lives on until a span's end is kept in structs, here and in the callers.
// A scalar variable would draw -Wclobbered in a host that calls setjmp.

#ifndef RINGTRACE_INTERNAL_APPENDER_H_
#define RINGTRACE_INTERNAL_APPENDER_H_

#include <cstdint>

#include "ringtrace/internal/abi.h"
#include "ringtrace/internal/mode.h"
#include "ringtrace/internal/store.h"

namespace ringtrace::internal {

class Appender {
 public:
  RINGTRACE_INTERNAL_INLINE explicit Appender(
      Cursor* cursor = ringtrace_cursor_v3)
      : cursor_(cursor), seen_(Look(cursor)) {}

  // It may or may not show what has been changed since.
  RINGTRACE_INTERNAL_INLINE const Cursor& seen() const { return seen_; }
  RINGTRACE_INTERNAL_INLINE Cursor& cursor() const { return *cursor_; }

  RINGTRACE_INTERNAL_INLINE bool Takes(uint32_t generation) const {
    return RINGTRACE_INTERNAL_LIKELY(seen_.generation == generation);
  }

  // Takes `slots` from the room, or returns false.
  RINGTRACE_INTERNAL_INLINE bool TakeRoom(int32_t slots) const {
    if (RINGTRACE_INTERNAL_LIKELY((cursor_->room = seen_.room - slots) >= 0)) {
      return true;
    }
    // Without this, a compiler tests first, which costs two instructions more.
    __asm__("" : "+m"(cursor_->room));
    cursor_->room += slots;
    return false;
  }

  // Appends records, for which there must be room, and publishes them together.
  template <typename... Records>
  RINGTRACE_INTERNAL_INLINE void Put(Record first, Records... more) const {
    const uintptr_t slot = NextSlot();
    Store(slot, first);
    PutRest(slot, more...);
  }

  // The same, with the time in the first.
  template <typename... Records>
  RINGTRACE_INTERNAL_INLINE void PutNow(uint32_t tag, uint32_t arg,
                                        Records... more) const {
    const uintptr_t slot = NextSlot();
    StoreNow(slot, tag, arg);
    PutRest(slot, more...);
  }

  // The same for the end of a span, whose begin has asked for the next line.
  RINGTRACE_INTERNAL_INLINE void PutEndNow(Kind kind, uint32_t arg) const {
    const uintptr_t slot = NextSlot();
    StoreNow(slot, Tag(kind), arg);
    Publish<1>(cursor_, slot);
  }

 private:
#if defined(__aarch64__)
  // An in-order core waits for each load that follows a branch. So the fields
  // are all loaded first, which the compiler would undo if it saw them. It
  // still drops those that are not used.
  RINGTRACE_INTERNAL_INLINE static Cursor Look(const Cursor* cursor) {
    Cursor seen = {cursor->next,       cursor->wrap,        cursor->sample_at,
                   cursor->room,       cursor->generation,  cursor->lease,
                   cursor->next_token, cursor->ended_tokens};
    Hide(seen.next, seen.wrap, seen.sample_at, seen.room, seen.generation,
         seen.lease, seen.next_token, seen.ended_tokens);
    return seen;
  }
  template <typename... Fields>
  RINGTRACE_INTERNAL_INLINE static void Hide(Fields&... fields) {
    (HideOne(fields), ...);
  }
  template <typename Field>
  RINGTRACE_INTERNAL_INLINE static void HideOne(Field& field) {
    __asm__("" : "+r"(field));
  }
#else
  // x86-64 compares in memory, and ARMv7 has no registers to spare.
  RINGTRACE_INTERNAL_INLINE static const Cursor& Look(const Cursor* cursor) {
    return *cursor;
  }
#endif

  RINGTRACE_INTERNAL_INLINE uintptr_t NextSlot() const {
    return seen_.next & seen_.wrap;
  }

  template <typename... Records>
  RINGTRACE_INTERNAL_INLINE void PutRest(uintptr_t slot,
                                         Records... more) const {
    // The flusher had the ring's lines last. A store that waits for one would
    // hold up all of the host's stores behind it.
    ClaimAhead(slot);
    [[maybe_unused]] const uintptr_t wrap = seen_.wrap;
    (Store(slot = (slot + sizeof(Record)) & wrap, more), ...);
    Publish<1 + sizeof...(more)>(cursor_, slot);
  }

  Cursor* cursor_;
  decltype(Look(nullptr)) seen_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_APPENDER_H_
