// Rings: wrapping, overflow and reuse.

#include "core/record/ring.h"

#include <atomic>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/net.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

using internal::Fault;

TEST(RingTest, RecordsCrossBetweenThreadsInOrderAsPositionsWrap) {
  constexpr uint64_t kRecords = 200'000;
  internal::Ring ring(1024, 0xffffffff - kRecords / 2);
  std::thread writer([&ring] {
    for (uint64_t i = 0; i < kRecords; ++i) {
      for (; ring.room < 1; std::this_thread::yield()) ring.Refill();
      --ring.room;
      ring.Put(internal::More(i));
    }
  });
  uint64_t read = 0;
  uint64_t out_of_order = 0;
  for (; read < kRecords; std::this_thread::yield()) {
    ring.Read(ring.Head(), [&](auto records) {
      for (const auto& record : records) {
        out_of_order += record.value != read++ ? 1 : 0;
      }
    });
  }
  writer.join();
  EXPECT_EQ(out_of_order, 0U);
  EXPECT_EQ(ring.Head(), kRecords / 2 - 1);
}

TEST(RingTest, EventsOfSeveralRecordsWrapAtAnySlotAndTouchNothingOutside) {
  constexpr uint32_t kSlots = 256;
  internal::Ring ring(kSlots);
  ASSERT_TRUE(ring.ok());
  const uintptr_t start = ring.next;
  EXPECT_EQ(start % (2 * sizeof(internal::Record) * kSlots), 0U);
  uint64_t written = 0;
  uint64_t read = 0;
  // Each lap fills the ring to its last usable slot, and begins one slot later.
  for (uint32_t lap = 0; lap < 2 * kSlots; ++lap) {
    ring.Refill();
    for (; ring.room - 3 >= ring.least_room(); ring.room -= 3, written += 3) {
      ring.Put(internal::More(written), internal::More(written + 1),
               internal::More(written + 2));
      ASSERT_LT((ring.next & ring.wrap) - start,
                kSlots * sizeof(internal::Record));
    }
    const uint32_t count = ring.Read(ring.Head(), [&](auto records) {
      for (const auto& record : records) ASSERT_EQ(record.value, read++);
    });
    ASSERT_EQ(count, kSlots - 1);
  }
}

internal::RecordingSettings TinyRing() {
  internal::RecordingSettings settings = InjectedSettings(32);
  settings.usage = internal::UsageMode::kOff;
  return settings;
}

TEST(RingTest, AFullRingDropsWholeSpansAndEndsThoseThatAreOpen) {
  Rig rig(TinyRing());
  {
    RINGTRACE_SCOPE("outer");
    for (int i = 0; i < 100; ++i) {
      RINGTRACE_SCOPE("inner");
      Pass(1);
    }
  }
  EXPECT_EQ(rig.Span("outer").duration_ns(), 100);
  EXPECT_EQ(rig.Spans().size(), 13U);
  EXPECT_EQ(rig.Faults(), "dropped 88");
}

TEST(RingTest, ADroppedStepDoesNotLengthenTheOneBefore) {
  Rig rig(TinyRing());
  const Net net;
  {
    RINGTRACE_RUN(run, net.main);
    for (int i = 0; i < 100; ++i) {
      RINGTRACE_STEP(run, net.conv);
      Pass(10);
      if (i == 50) rig.Sweep();
    }
  }
  for (const SeenSpan& span : rig.Spans()) {
    EXPECT_EQ(span.duration_ns(), span.label == "main" ? 1000 : 10);
  }
  EXPECT_GT(rig.Count(Fault::kDropped), 0U);
  EXPECT_EQ(rig.Spans().size() + rig.Count(Fault::kDropped), 101U);
}

TEST(RingTest, ADroppedRunDropsItsOps) {
  Rig rig(TinyRing());
  const Net net;
  for (int i = 0; i < 26; ++i) RINGTRACE_INSTANT("fill");
  {
    RINGTRACE_RUN(run, net.main);
    rig.Sweep();
    RINGTRACE_STEP(run, net.conv);
    End(Begin(run, net.relu));
    Worker().Do([&] { RINGTRACE_OP(run, net.relu); });
  }
  EXPECT_TRUE(rig.Spans().empty());
  EXPECT_EQ(rig.Faults(), "dropped 4");
}

// NOLINTNEXTLINE(misc-no-recursion)
void Descend(Rig& rig, int depth) {
  rig.Sweep();
  RINGTRACE_SCOPE("level");
  if (depth > 1) Descend(rig, depth - 1);
}

TEST(RingTest, NestingDeeperThanTheRingDropsEvenInBlockMode) {
  internal::RecordingSettings settings = TinyRing();
  settings.block = true;
  Rig rig(settings);
  Descend(rig, 40);
  EXPECT_EQ(rig.Spans().size(), 28U);
  EXPECT_EQ(rig.Faults(), "dropped 12, depth_limit 12");
}

TEST(RingTest, BlockModeWaitsAndLosesNothing) {
  internal::RecordingSettings settings = TinyRing();
  settings.block = true;
  Rig rig(settings);
  const Net net;
  std::atomic<bool> done{false};
  std::thread host([&] {
    RINGTRACE_RUN(run, net.main);
    for (int i = 0; i < 1000; ++i) RINGTRACE_STEP(run, net.conv);
    done = true;
  });
  for (; !done; std::this_thread::yield()) rig.Sweep();
  host.join();
  EXPECT_EQ(rig.Spans().size(), 1001U);
  EXPECT_EQ(rig.Count(Fault::kDropped), 0U);
}

TEST(RingTest, AThreadTakesOverTheUnreadRingOfOneThatEnded) {
  Rig rig(InjectedSettings(1024));
  for (int i = 0; i < 50; ++i) {
    std::thread([] { RINGTRACE_SCOPE("short"); }).join();
  }
  EXPECT_EQ(rig.Spans().size(), 50U);
  EXPECT_NE(rig.Span("short", 0).tid, rig.Span("short", 49).tid);
}

TEST(RingTest, AGuardFromAnEarlierStartWritesNothingInTheNext) {
  const Net net;
  auto first = std::make_unique<Rig>();
  auto old_run = std::make_unique<internal::RunGuard>(net.main);
  const Token old_token = Begin(net.main);
  first.reset();
  Rig second;
  {
    RINGTRACE_RUN(run, net.main);
    RINGTRACE_OP(old_run->run(), net.conv);
    old_run.reset();
    End(old_token);
    Pass(3);
  }
  EXPECT_EQ(second.Spans().size(), 1U);
  EXPECT_EQ(second.Span("main").duration_ns(), 3);
  EXPECT_EQ(second.Faults(), "");
}

}  // namespace
}  // namespace ringtrace::test
