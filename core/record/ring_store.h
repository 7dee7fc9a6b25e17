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
  // A ring's file is a Label, then its Producer, then from here its slots.
  static constexpr size_t kSlotsAt = 4096;
  static constexpr size_t kProducerAt = 64;

  struct Label {
    // The offset of Cursor::head. 0 until the ring is in use.
    uint32_t head_at;
    uint32_t number;  // Its place among the rings that the flusher sweeps.
    uint32_t first_position;
  };

  virtual ~RingStore() = default;

  // The number of a file that is yet to be mapped.
  virtual uint32_t NewFile() = 0;
  // The first `bytes` of a file, populated, which the caller unmaps. What was
  // never written is zero. Null on failure.
  virtual void* Map(uint32_t file, size_t bytes) noexcept = 0;
  // For a file that has not become a ring.
  virtual void Delete(uint32_t file) = 0;

  // The Registry has them already. They may come after their own children.
  virtual void Define(absl::Span<const Definition> definitions) noexcept = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_RING_STORE_H_
