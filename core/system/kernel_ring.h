// The kernel's own record of one thread's page faults and context switches,
// from perf_event_open. The thread does nothing for it, and it needs no
// privilege beyond a perf_event_paranoid of 2.

#ifndef RINGTRACE_CORE_SYSTEM_KERNEL_RING_H_
#define RINGTRACE_CORE_SYSTEM_KERNEL_RING_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/record/layout.h"

namespace ringtrace::internal {

struct KernelEvent {
  int64_t ns = 0;  // Of CLOCK_MONOTONIC.
  KernelFact fact = KernelFact::kWatched;
  uint32_t tid = 0;
  uint32_t core = 0;
};

// It holds a mapping and no descriptor. A forked child has no such mapping, and
// so must not destroy this.
class KernelRing {
 public:
  KernelRing() = default;
  KernelRing(const KernelRing&) = delete;
  KernelRing& operator=(const KernelRing&) = delete;
  ~KernelRing();

  // Returns 0 or an errno. `bytes` is a power of two and at least a page, and
  // is locked in memory with one page more. The first call on a machine can
  // take 20 ms. It makes system calls only, as WithOwnDescriptors needs.
  int Open(uint32_t tid, size_t bytes, bool with_page_faults);
  // Takes over a ring laid out as the kernel's are, in a mapping of that size.
  void Adopt(uint32_t tid, void* mapping, size_t bytes);

  size_t bytes() const { return bytes_; }
  // Nothing that happens after this time has been passed on or lost.
  int64_t since_ns() const { return last_ns_; }
  // From 0 to 1.
  double Fill() const;

  // Appends what has come, in the order of time. If the ring was full, that
  // ends with a kLost and a kWatched around what may be missing.
  void Read(std::vector<KernelEvent>& events);

 private:
  uint64_t Head() const;
  uint64_t WordAt(uint64_t position) const;

  void* mapping_ = nullptr;
  size_t bytes_ = 0;
  uint32_t tid_ = 0;
  uint64_t tail_ = 0;
  int64_t last_ns_ = 0;  // Of the last event that was passed on.
};

// The time that the kernel stamps its records with.
int64_t KernelNowNs();

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_SYSTEM_KERNEL_RING_H_
