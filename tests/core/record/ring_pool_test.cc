// The memory of rings: when there is none, and when it is no longer needed.

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <fstream>
#include <memory>
#include <vector>

#include "core/model/merger.h"
#include "core/record/threads.h"
#include "gtest/gtest.h"
#include "ringtrace/ringtrace.h"
#include "tests/support/child_process.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

internal::RecordingSettings RingsOf(uint32_t slots) {
  internal::RecordingSettings settings = InjectedSettings(slots);
  settings.usage = internal::UsageMode::kOff;
  return settings;
}

void SweepForSeconds(Rig& rig, int seconds) {
  for (int i = 0; i < 10 * seconds; ++i) {
    Pass(100'000'000);
    rig.Sweep();
  }
}

// Has no room, and counts the attempts to make a ring.
struct FullStore : internal::RingStore {
  uint32_t NewFile() override { return attempts++; }
  void* Map(uint32_t /*file*/, size_t /*offset*/, size_t /*bytes*/,
            void* /*hint*/) noexcept override {
    return nullptr;
  }
  void Delete(uint32_t /*file*/) override {}
  void Define(absl::Span<const internal::Definition> /*definitions*/) noexcept
      override {}

  std::atomic<uint32_t> attempts{0};
};

// While it lives, the process can map only 16 MB more.
class LittleAddressSpace {
 public:
  LittleAddressSpace() {
    getrlimit(RLIMIT_AS, &before_);
    rlimit limit = before_;
    std::ifstream("/proc/self/statm") >> limit.rlim_cur;
    limit.rlim_cur =
        limit.rlim_cur * static_cast<rlim_t>(getpagesize()) + (16 << 20);
    setrlimit(RLIMIT_AS, &limit);
  }
  ~LittleAddressSpace() { setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_ = {};
};

TEST(RingPoolTest, AfterAFailedMappingThreadsAskAgainButNotAtEachEvent) {
  constexpr uint32_t kSlots = 1 << 21;  // 32 MB.
  const auto store = std::make_shared<FullStore>();
  internal::RecordingSettings settings = RingsOf(kSlots);
  settings.store = store;
  Rig rig(settings);
  Worker refused;
  Worker later;
  const auto record = [] {
    for (int i = 0; i < 100; ++i) RINGTRACE_INSTANT("event");
  };
  // A thread's first allocation may reserve much address space.
  refused.Do([] { const Session session("allocates"); });
  rig.Sweep();
  {
    const LittleAddressSpace limit;
    if (internal::Ring(kSlots).ok()) GTEST_SKIP() << "an emulator ignores it";
    refused.Do(record);
    rig.Sweep();
    refused.Do(record);
    EXPECT_EQ(store->attempts, 1U);
    Pass(100'000'000);
    rig.Sweep();
    refused.Do(record);
    EXPECT_EQ(store->attempts, 2U);
  }
  later.Do(record);
  Pass(100'000'000);
  rig.Sweep();
  refused.Do(record);
  EXPECT_EQ(rig.Faults(), "dropped 300, thread_limit 300");
  EXPECT_EQ(rig.seen.instants.size(), 200U);
}

// Records on `count` threads at once, which then end. Returns their rings.
std::vector<const internal::Ring*> RecordOnThreads(size_t count) {
  std::vector<const internal::Ring*> rings;
  std::vector<Worker> workers(count);
  for (Worker& worker : workers) {
    worker.Do([&rings] {
      RINGTRACE_SCOPE("work");
      rings.push_back(internal::OwnProducer());
    });
  }
  return rings;
}

size_t CountMapped(const std::vector<const internal::Ring*>& rings) {
  size_t mapped = 0;
  for (const internal::Ring* ring : rings) mapped += ring->ok() ? 1U : 0U;
  return mapped;
}

TEST(RingPoolTest, AllButAFewIdleRingsAreGivenBackAfterAWhile) {
  Rig rig(RingsOf(4096));
  const auto rings = RecordOnThreads(100);
  rig.Sweep();
  EXPECT_EQ(CountMapped(rings), 100U);
  SweepForSeconds(rig, 2);
  EXPECT_EQ(CountMapped(rings), 4U);
  RecordOnThreads(100);
  EXPECT_EQ(CountMapped(rings), 100U);
  EXPECT_EQ(rig.Spans().size(), 200U);
  EXPECT_EQ(rig.Faults(), "");
}

TEST(RingPoolTest, ARingThatIsUnreadOrInUseIsKept) {
  Rig rig(RingsOf(4096));
  const auto rings = RecordOnThreads(10);
  for (int i = 0; i < 5; ++i) {
    Pass(1'000'000'000);
    internal::TendRings(FakeNs());
  }
  EXPECT_EQ(CountMapped(rings), 10U);
  std::array<Worker, 10> silent;
  for (Worker& worker : silent) worker.Do([] { RINGTRACE_SCOPE("work"); });
  SweepForSeconds(rig, 2);
  EXPECT_EQ(CountMapped(rings), 10U);
  EXPECT_EQ(rig.Spans().size(), 20U);
}

TEST(RingPoolTest, ARingThatIsUsedAgainHasAllItsPagesInAdvance) {
  if (Emulated()) GTEST_SKIP() << "qemu ignores madvise, and reports success";
  constexpr size_t kBytes = 1 << 20;
  Rig rig(RingsOf(kBytes / sizeof(internal::Record)));
  const auto rings = RecordOnThreads(6);
  SweepForSeconds(rig, 2);
  ASSERT_EQ(CountMapped(rings), 4U);
  std::array<Worker, 6> workers;
  for (Worker& worker : workers) {
    worker.Do([] {
      RINGTRACE_INSTANT("first");
      // Counting faults would count those of a sanitizer too.
      std::vector<unsigned char> pages(kBytes /
                                       static_cast<size_t>(getpagesize()));
      const uintptr_t slots = internal::OwnProducer()->next & ~(2 * kBytes - 1);
      ASSERT_EQ(mincore(reinterpret_cast<void*>(slots), kBytes, pages.data()),
                0);
      for (const unsigned char page : pages) ASSERT_EQ(page & 1, 1);
    });
  }
}

TEST(RingPoolTest, TheQueueOfARingThatHasLongBeenSilentIsFreed) {
  internal::Merger merger;
  const std::vector<internal::Record> burst(
      1000, {1, Tag(internal::Kind::kInstant), 0});
  const auto drain = [&](int times) {
    for (int i = 0; i < times; ++i) {
      merger.Append(2, {burst.data(), 1});
      merger.Drain(1, [](auto&&...) { return true; });
    }
  };
  merger.Append(1, burst);
  drain(10);
  EXPECT_GT(merger.capacity(), burst.size());
  drain(100);
  EXPECT_EQ(merger.capacity(), 1U);
}

}  // namespace
}  // namespace ringtrace::test
