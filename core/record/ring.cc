#include "core/record/ring.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace ringtrace::internal {

namespace {

void* MapPopulated(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
#ifdef MADV_WIPEONFORK
  // Else each fork would make the parent fault on every page again.
  madvise(memory, bytes, MADV_WIPEONFORK);
#endif
  return memory;
}

// Makes part of a shared mapping read as zeros, from its start on, and frees
// the whole pages in it. Returns false if the file system cannot.
bool FreeInFile(Record* begin, Record* end) {
  const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  char* const first = reinterpret_cast<char*>(begin);
  const auto bytes = static_cast<size_t>(end - begin) * sizeof(Record);
  const size_t before =
      std::min<size_t>(bytes, -reinterpret_cast<uintptr_t>(first) % page);
  const size_t whole = (bytes - before) / page * page;
  std::memset(first, 0, before);
  if (whole > 0 && madvise(first + before, whole, MADV_REMOVE) != 0) {
    return false;
  }
  std::memset(first + before + whole, 0, bytes - before - whole);
  return true;
}

}  // namespace

Ring::Ring(uint32_t capacity, uint32_t first_position, File file)
    : Cursor{}, file_(file), seen_tail_(first_position), tail_(first_position) {
  head = first_position;
  mask = capacity - 1;
  MapSlots();
  ForgetReservations();
}

Ring::~Ring() { UnmapSlots(); }

void Ring::MapSlots() {
  if (file_.store == nullptr) {
    slots = static_cast<Record*>(MapPopulated(slot_bytes()));
  } else if (void* const memory = file_.store->Map(
                 file_.number, RingStore::kSlotsAt + slot_bytes())) {
    slots = static_cast<Record*>(memory) + RingStore::kSlotsAt / sizeof(Record);
  }
}

void Ring::ReleaseSlots() {
  if (file_.store != nullptr) FreeOldRecordsInFile();
  UnmapSlots();
}

void Ring::ForgetReservations() {
  Refill();
  withheld_ = 0;
  room = static_cast<int32_t>(capacity() - (head - seen_tail_)) - headroom();
}

// The oldest go first, so that whenever the process dies, a reader finds zeros
// and then an unbroken series of records.
void Ring::FreeOldRecordsInFile() {
  constexpr uint32_t kKeptSlots = 4096;
  if (capacity() <= kKeptSlots) return;
  const uint32_t count = capacity() - kKeptSlots;
  const uint32_t oldest = head & mask;
  const uint32_t first = std::min(count, capacity() - oldest);
  if (FreeInFile(slots + oldest, slots + oldest + first)) {
    FreeInFile(slots, slots + (count - first));
  }
}

void Ring::UnmapSlots() {
  if (!ok()) return;
  const size_t before = file_.store != nullptr ? RingStore::kSlotsAt : 0;
  munmap(reinterpret_cast<char*>(slots) - before, before + slot_bytes());
  slots = nullptr;
}

}  // namespace ringtrace::internal
