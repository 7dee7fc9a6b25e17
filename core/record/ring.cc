#include "core/record/ring.h"

#include <sys/mman.h>

#include <cstring>

#include "core/record/page_size.h"

namespace ringtrace::internal {

namespace {

// A multiple of twice `bytes` at which so many were free just now, or null.
void* FindAligned(size_t bytes) {
  const size_t step = 2 * std::max(bytes, PageBytes());
  // More than enough, since a kernel with huge pages wants spare room behind.
  void* const found =
      mmap(nullptr, 2 * step, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (found == MAP_FAILED) return nullptr;
  munmap(found, 2 * step);
  return static_cast<char*>(found) + -reinterpret_cast<uintptr_t>(found) % step;
}

void* MapPopulated(void* hint, size_t bytes) {
  void* memory = mmap(hint, bytes, PROT_READ | PROT_WRITE,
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
  const size_t page = PageBytes();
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
    : file_(file),
      mask_(capacity - 1),
      seen_tail_(first_position),
      tail_(first_position) {
  wrap = ~uintptr_t{slot_bytes()};
  MapSlots();
  ForgetReservations();
}

Ring::~Ring() { UnmapSlots(); }

RingStore::Label Ring::LabelFrom(const void* start) const {
  const auto offset = [start](const void* member) {
    return static_cast<uint32_t>(static_cast<const char*>(member) -
                                 static_cast<const char*>(start));
  };
  return {offset(&tail_), 0, seen_tail_, offset(&next)};
}

// Another thread may take the place first. MAP_FIXED on a reservation would
// prevent that, but if it fails nobody knows whose the place is.
void Ring::MapSlots() {
  constexpr int kAttempts = 64;
  const size_t bytes = slot_bytes();
  for (int i = 0; i < kAttempts; ++i) {
    void* at = FindAligned(bytes);
    if (at == nullptr) return;
    at = file_.store == nullptr
             ? MapPopulated(at, bytes)
             : file_.store->Map(file_.number, RingStore::kSlotsAt, bytes, at);
    if (at == nullptr) return;
    if (reinterpret_cast<uintptr_t>(at) % (2 * bytes) == 0) {
      slots_ = static_cast<Record*>(at);
      return MoveTo(reinterpret_cast<uintptr_t>(slots_ + (seen_tail_ & mask_)));
    }
    munmap(at, bytes);
  }
}

void Ring::ReleaseSlots() {
  if (file_.store != nullptr) FreeOldRecordsInFile();
  UnmapSlots();
}

void Ring::ForgetReservations() {
  Refill();
  withheld_ = 0;
  room = static_cast<int32_t>(capacity() - unread()) - headroom();
}

// The oldest go first, so that whenever the process dies, a reader finds zeros
// and then an unbroken series of records.
void Ring::FreeOldRecordsInFile() {
  constexpr uint32_t kKeptSlots = 4096;
  if (capacity() <= kKeptSlots) return;
  const uint32_t count = capacity() - kKeptSlots;
  const uint32_t oldest = seen_tail_ & mask_;
  const uint32_t first = std::min(count, capacity() - oldest);
  if (FreeInFile(slots_ + oldest, slots_ + oldest + first)) {
    FreeInFile(slots_, slots_ + (count - first));
  }
}

void Ring::UnmapSlots() {
  if (ok()) munmap(std::exchange(slots_, nullptr), slot_bytes());
}

}  // namespace ringtrace::internal
