// Keeps rings and definitions where they outlive the process.

#ifndef RINGTRACE_CORE_RECORD_RING_STORE_H_
#define RINGTRACE_CORE_RECORD_RING_STORE_H_

#include <cstddef>

#include "absl/types/span.h"
#include "core/record/layout.h"

namespace ringtrace::internal {

// Called by host threads, several at once, in a ColdSection. A call may wait
// for a disk, so none is made under ColdMutex.
class RingStore {
 public:
  // A ring's file is a Label, then its Producer, and from kSlotsAt its slots.
  // That is a multiple of any size of page, so that they can be mapped alone.
  static constexpr size_t kProducerAt = 64;
  static constexpr size_t kProducerEnd = 4096;
  static constexpr size_t kSlotsAt = 65536;

  struct Label {
    // The offset of the reader's position. 0 until the ring is in use.
    uint32_t tail_at;
    uint32_t number;  // Its place among the rings that the flusher sweeps.
    uint32_t first_position;
    uint32_t next_at;  // The offset of Cursor::next.
  };

  virtual ~RingStore() = default;

  // The number of a file that is yet to be mapped.
  virtual uint32_t NewFile() = 0;
  // Maps a part of a file, populated, which the caller unmaps. `hint` is as for
  // mmap. What was never written is zero. Null on failure.
  virtual void* Map(uint32_t file, size_t offset, size_t bytes,
                    void* hint) noexcept = 0;
  // For a file that has not become a ring.
  virtual void Delete(uint32_t file) = 0;

  // The Registry has them already. They may come after their own children.
  virtual void Define(absl::Span<const Definition> definitions) noexcept = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_RING_STORE_H_
