// Reading a ring of the kernel's, which these tests fill themselves.

#include "core/system/kernel_ring.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace ringtrace::internal {
namespace {

class MadeUpRing : public testing::Test {
 protected:
  MadeUpRing() {
    ring_.Adopt(7, control_, page_);
    start_ns_ = ring_.since_ns();
  }

  // As the kernel does, it drops a record that does not fit.
  void Write(uint32_t type, uint16_t misc, int64_t after_ns,
             uint16_t size = 24) {
    if (control_->data_head + size - control_->data_tail >= page_) return;
    uint64_t words[8] = {};
    const perf_event_header header = {type, misc, size};
    std::memcpy(words, &header, sizeof(header));
    words[size / 8 - 2] = static_cast<uint64_t>(start_ns_ + after_ns);
    words[size / 8 - 1] = 3;
    for (int i = 0; i < size / 8; ++i, control_->data_head += 8) {
      std::memcpy(reinterpret_cast<char*>(control_) + page_ +
                      control_->data_head % page_,
                  &words[i], 8);
    }
  }

  std::vector<KernelFact> Read() {
    events_.clear();
    ring_.Read(events_);
    std::vector<KernelFact> facts;
    facts.reserve(events_.size());
    for (const KernelEvent& event : events_) facts.push_back(event.fact);
    return facts;
  }

  const size_t page_ = static_cast<size_t>(getpagesize());
  perf_event_mmap_page* const control_ = static_cast<perf_event_mmap_page*>(
      mmap(nullptr, 2 * page_, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  KernelRing ring_;
  int64_t start_ns_ = 0;
  std::vector<KernelEvent> events_;
};

TEST_F(MadeUpRing, EachKindOfRecordIsReadWhereverTheRingWraps) {
  constexpr uint16_t kOut = PERF_RECORD_MISC_SWITCH_OUT;
  for (int64_t ns = 0; ns < 10'000; ns += 10) {
    Write(PERF_RECORD_SAMPLE, 0, ns);
    Write(PERF_RECORD_SWITCH, kOut | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT,
          ns + 1);
    Write(PERF_RECORD_SWITCH, 0, ns + 2);
    Write(PERF_RECORD_FORK, 0, ns + 3, 48);
    Write(PERF_RECORD_SWITCH, kOut, ns + 4);
    Write(PERF_RECORD_EXIT, 0, ns + 5, 48);
    ASSERT_THAT(Read(), testing::ElementsAre(
                            KernelFact::kPageFault, KernelFact::kPreempted,
                            KernelFact::kOnCore, KernelFact::kBlocked,
                            KernelFact::kGone));
    ASSERT_EQ(events_[3].ns, start_ns_ + ns + 4);
    ASSERT_EQ(events_[3].core, 3U);
    ASSERT_EQ(events_[3].tid, 7U);
  }
}

TEST_F(MadeUpRing, AFullRingIsALossFromItsLastRecordUntilItIsRead) {
  for (size_t i = 0; i < page_; ++i) Write(PERF_RECORD_SAMPLE, 0, 5);
  const int64_t full_ns = KernelNowNs();
  const std::vector<KernelFact> facts = Read();
  ASSERT_EQ(facts.size(), page_ / 24 + 2);
  EXPECT_EQ(facts[facts.size() - 2], KernelFact::kLost);
  EXPECT_EQ(events_[facts.size() - 2].ns, start_ns_ + 5);
  EXPECT_EQ(facts.back(), KernelFact::kWatched);
  EXPECT_GE(events_.back().ns, full_ns);

  // One from within the loss would pass for a sign that the watch went on.
  Write(PERF_RECORD_SAMPLE, 0, 6);
  Write(PERF_RECORD_SWITCH, 0, ring_.since_ns() - start_ns_ + 1);
  EXPECT_THAT(Read(), testing::ElementsAre(KernelFact::kOnCore));
}

}  // namespace
}  // namespace ringtrace::internal
