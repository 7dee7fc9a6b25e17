// A single-producer, single-consumer ring of records. ringtrace/internal/abi.h
// has the diagram. Positions are 32-bit counts that wrap.

#ifndef RINGTRACE_CORE_RECORD_RING_H_
#define RINGTRACE_CORE_RECORD_RING_H_

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/types/span.h"
#include "core/record/ring_store.h"
#include "ringtrace/internal/abi.h"
#include "ringtrace/internal/appender.h"

namespace ringtrace::internal {

class Ring : public Cursor {
 public:
  // Where the slots lie: in a file of a store, or else in ordinary memory.
  struct File {
    RingStore* store;
    uint32_t number;
  };

  // `capacity` is a power of two. It calls MapSlots.
  explicit Ring(uint32_t capacity, uint32_t first_position = 0, File file = {});
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring();

  bool ok() const { return slots_ != nullptr; }
  uint32_t capacity() const { return mask_ + 1; }
  // What a black box's reader needs to find the records.
  RingStore::Label LabelFrom(const void* start) const;

  // The writer's side.

  // Gets memory for the slots, touched so that recording causes no page fault.
  // If that fails, ok() is false.
  void MapSlots();
  // Gives it back, which needs the ring to be drained. The positions stay as
  // they are, and a file keeps the latest records.
  void ReleaseSlots();

  // There must be room for them.
  template <typename... Records>
  RINGTRACE_INTERNAL_INLINE void Put(Records... records) {
    Appender(this).Put(records...);
  }

  // Slots outside `room`, for ends that could not be reserved because they may
  // come on any thread.
  int32_t headroom() const { return static_cast<int32_t>(capacity() / 16); }
  // How far such ends may take `room`. One slot stays free, or a full ring
  // would look empty.
  int32_t least_room() const { return 1 - headroom(); }

  // Sets `room` for a writer that has reserved nothing.
  void ForgetReservations();

  // The slots that are reserved and not yet written.
  int32_t reserved() const {
    return static_cast<int32_t>(capacity() - unread()) - headroom() - room -
           withheld_;
  }

  // Adds what the reader has freed to `room`.
  void Refill() {
    // Pairs with the release store in Read.
    const uint32_t tail = tail_.load(std::memory_order_acquire);
    room += static_cast<int32_t>(tail - seen_tail_);
    seen_tail_ = tail;
    MoveTo(next);
  }

  // Publishes the records before `slot`, which may lie past the end.
  void MoveTo(uintptr_t slot) {
    // Pairs with the acquire load in Head.
    __atomic_store_n(&next, slot & wrap, __ATOMIC_RELEASE);
  }

  // The slots that are written or reserved, counted from an arbitrary start.
  uint32_t claimed() const {
    return seen_tail_ - static_cast<uint32_t>(room + withheld_);
  }

  // Shows inlined code no more room than `slots_shown`, so that it calls the
  // library once it has claimed those.
  void LimitRoom(int32_t slots_shown) {
    const int32_t all = room + withheld_;
    room = std::min(all, slots_shown);
    withheld_ = all - room;
  }
  void UnlimitRoom() { room += std::exchange(withheld_, 0); }

  // Whether the reader had caught up at the last Refill.
  bool drained() const { return unread() == 0; }

  void CountDrop() {
    // Relaxed: there is one writer, and a count orders nothing.
    dropped_.store(dropped_.load(std::memory_order_relaxed) + 1,
                   std::memory_order_relaxed);
  }

  // The reader's side.

  // The position after the last published record.
  uint32_t Head() const {
    // Relaxed: this thread wrote it.
    const uint32_t tail = tail_.load(std::memory_order_relaxed);
    // Pairs with the release stores in Publish and MoveTo.
    return tail + SlotsFrom(tail, __atomic_load_n(&next, __ATOMIC_ACQUIRE));
  }

  // Passes the records before position `end` to `consume`, in at most two
  // pieces, and frees them. Returns how many there were.
  template <typename Consume>
  uint32_t Read(uint32_t end, Consume consume) {
    // Relaxed: this thread wrote it.
    const uint32_t tail = tail_.load(std::memory_order_relaxed);
    const uint32_t count = end - tail;
    if (count == 0) return 0;
    const uint32_t offset = tail & mask_;
    const uint32_t first = std::min(count, capacity() - offset);
    consume(absl::MakeConstSpan(slots_ + offset, first));
    if (first < count) consume(absl::MakeConstSpan(slots_, count - first));
    // Pairs with the acquire load in Refill.
    tail_.store(end, std::memory_order_release);
    return count;
  }

  // Drops since the last call.
  size_t TakeDrops() {
    const size_t before = seen_drops_;
    seen_drops_ = dropped_.load(std::memory_order_relaxed);
    return seen_drops_ - before;
  }

 private:
  static constexpr size_t kCacheLine = 64;

  size_t slot_bytes() const { return capacity() * sizeof(Record); }
  // The slots are so aligned that an address gives the position's low bits.
  uint32_t SlotsFrom(uint32_t position, uintptr_t slot) const {
    return (static_cast<uint32_t>(slot / sizeof(Record)) - position) & mask_;
  }
  uint32_t unread() const { return SlotsFrom(seen_tail_, next); }
  void FreeOldRecordsInFile();
  void UnmapSlots();

  const File file_;
  const uint32_t mask_;
  Record* slots_ = nullptr;
  uint32_t seen_tail_;
  int32_t withheld_ = 0;
  std::atomic<size_t> dropped_{0};

  alignas(kCacheLine) std::atomic<uint32_t> tail_;
  size_t seen_drops_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_RING_H_
