#include "core/system/kernel_ring.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <optional>

#include "core/record/page_size.h"

namespace ringtrace::internal {
namespace {

perf_event_mmap_page* ControlPage(void* mapping) {
  return static_cast<perf_event_mmap_page*>(mapping);
}

std::optional<KernelFact> FactOf(const perf_event_header& header) {
  if (header.type == PERF_RECORD_SAMPLE) return KernelFact::kPageFault;
  if (header.type == PERF_RECORD_EXIT) return KernelFact::kGone;
  if (header.type != PERF_RECORD_SWITCH) return std::nullopt;
  if ((header.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0) {
    return KernelFact::kOnCore;
  }
  return (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0
             ? KernelFact::kPreempted
             : KernelFact::kBlocked;
}

}  // namespace

int64_t KernelNowNs() {
  return std::chrono::nanoseconds(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

KernelRing::~KernelRing() {
  if (mapping_ != nullptr) munmap(mapping_, PageBytes() + bytes_);
}

int KernelRing::Open(uint32_t tid, size_t bytes, bool with_page_faults) {
  perf_event_attr wanted = {};
  wanted.size = sizeof(wanted);
  wanted.type = PERF_TYPE_SOFTWARE;
  wanted.config =
      with_page_faults ? PERF_COUNT_SW_PAGE_FAULTS : PERF_COUNT_SW_DUMMY;
  wanted.sample_period = 1;
  // So every record ends with these two words.
  wanted.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
  wanted.sample_id_all = 1;
  wanted.context_switch = 1;
  wanted.task = 1;            // For the thread's end.
  wanted.exclude_kernel = 1;  // Or it would need a privilege.
  wanted.use_clockid = 1;
  wanted.clockid = CLOCK_MONOTONIC;
  const auto fd = static_cast<int>(
      syscall(SYS_perf_event_open, &wanted, tid, -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (fd < 0) return errno;
  // Writable, so that the kernel heeds our tail and overwrites nothing unread.
  void* const mapping = mmap(nullptr, PageBytes() + bytes,
                             PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  const int error = errno;
  syscall(SYS_close, fd);  // The mapping keeps the records coming.
  // Here EPERM means that the limit on locked memory is reached.
  if (mapping == MAP_FAILED) return error == EPERM ? ENOMEM : error;
  Adopt(tid, mapping, bytes);
  return 0;
}

void KernelRing::Adopt(uint32_t tid, void* mapping, size_t bytes) {
  mapping_ = mapping;
  bytes_ = bytes;
  tid_ = tid;
  last_ns_ = KernelNowNs();
}

uint64_t KernelRing::Head() const {
  // Only its low half, which a 32-bit processor reads in one piece, and which
  // is enough beside the tail. The load pairs with the kernel's write barrier,
  // and with the store of the tail in Read.
  const auto* low =
      reinterpret_cast<const uint32_t*>(&ControlPage(mapping_)->data_head);
  return tail_ + (__atomic_load_n(low, __ATOMIC_SEQ_CST) -
                  static_cast<uint32_t>(tail_));
}

uint64_t KernelRing::WordAt(uint64_t position) const {
  uint64_t word = 0;
  std::memcpy(&word,
              static_cast<const char*>(mapping_) + PageBytes() +
                  static_cast<size_t>(position & (bytes_ - 1)),
              sizeof(word));
  return word;
}

double KernelRing::Fill() const {
  return static_cast<double>(Head() - tail_) / static_cast<double>(bytes_);
}

void KernelRing::Read(std::vector<KernelEvent>& events) {
  // More than our longest record and the kernel's note of a loss together.
  constexpr uint64_t kLongestWrite = 128;
  const uint64_t old_tail = tail_;
  const uint64_t head = Head();
  if (head == old_tail) return;
  for (uint64_t at = old_tail; at < head;) {
    perf_event_header header = {};
    const uint64_t word = WordAt(at);
    std::memcpy(&header, &word, sizeof(header));
    if (header.size < sizeof(header)) break;
    at += header.size;
    const std::optional<KernelFact> fact = FactOf(header);
    const auto ns = static_cast<int64_t>(WordAt(at - 16));
    // An earlier one is from before the watch began, or began again.
    if (!fact || (ns < last_ns_ && fact != KernelFact::kGone)) continue;
    last_ns_ = std::max(last_ns_, ns);
    events.push_back(
        {last_ns_, *fact, tid_, static_cast<uint32_t>(WordAt(at - 8))});
  }
  tail_ = head;
  // The kernel may reuse the space once it sees this. Sequentially consistent,
  // so that the head that is read next is no older.
  __atomic_store_n(&ControlPage(mapping_)->data_tail, head, __ATOMIC_SEQ_CST);

  // The kernel's own note of a loss comes only with its next record, which may
  // be long after the spans have been passed on.
  if (Head() - old_tail + kLongestWrite < bytes_) return;
  events.push_back({last_ns_, KernelFact::kLost, tid_});
  last_ns_ = std::max(last_ns_, KernelNowNs());
  events.push_back({last_ns_, KernelFact::kWatched, tid_});
}

}  // namespace ringtrace::internal
