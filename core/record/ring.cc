#include "core/record/ring.h"

#include <sys/mman.h>

namespace ringtrace::internal {

namespace {

Record* MapSlots(uint32_t capacity) {
  const size_t bytes = capacity * sizeof(Record);
  // Populated, so that recording causes no page fault.
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
#ifdef MADV_WIPEONFORK
  // Else each fork would make the parent fault on every page again.
  madvise(memory, bytes, MADV_WIPEONFORK);
#endif
  return static_cast<Record*>(memory);
}

}  // namespace

Ring::Ring(uint32_t capacity, uint32_t first_position, Record* memory)
    : Cursor{},
      owns_slots_(memory == nullptr),
      seen_tail_(first_position),
      tail_(first_position) {
  slots = owns_slots_ ? MapSlots(capacity) : memory;
  head = first_position;
  mask = capacity - 1;
  ForgetReservations();
}

Ring::~Ring() {
  if (ok() && owns_slots_) munmap(slots, capacity() * sizeof(Record));
}

void Ring::ForgetReservations() {
  Refill();
  withheld_ = 0;
  room = static_cast<int32_t>(capacity() - (head - seen_tail_)) - headroom();
}

}  // namespace ringtrace::internal
