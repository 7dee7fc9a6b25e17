#include "core/flush/pace.h"

#include <cstdint>

#include "gtest/gtest.h"
#include "ringtrace/ringtrace.h"
#include "tests/support/rig.h"

namespace ringtrace::internal {
namespace {

constexpr int64_t kPaceMs = 1'000'000;
constexpr uint32_t kDefaultSlots = 131072;

// Sweeps empty rings from `now_ns` on for `span_ns`, and counts the ticks.
int SweepNothing(Pace& pace, int64_t& now_ns, int64_t span_ns) {
  int ticks = 0;
  for (const int64_t end_ns = now_ns + span_ns; now_ns < end_ns;) {
    now_ns += pace.pause_ns();
    if (pace.TakeTick(now_ns)) ++ticks;
    pace.Swept(now_ns, 0);
  }
  return ticks;
}

TEST(Pace, AimsToFindTheFullestRingAnEighthFull) {
  Pace pace(kDefaultSlots, true, 0);
  pace.Swept(kPaceMs, 0.25);
  EXPECT_EQ(pace.pause_ns(), kPaceMs / 2);
  pace.Swept(2 * kPaceMs, 0.5);
  EXPECT_EQ(pace.pause_ns(), 0);
}

TEST(Pace, DozesOnlyAfterASecondOfSilence) {
  Pace pace(kDefaultSlots, true, 0);
  int64_t now_ns = 0;
  EXPECT_EQ(SweepNothing(pace, now_ns, 950 * kPaceMs), 9);
  EXPECT_FALSE(pace.dozing());
  EXPECT_EQ(pace.pause_ns(), 20 * kPaceMs);
  SweepNothing(pace, now_ns, 100 * kPaceMs);
  EXPECT_TRUE(pace.dozing());
  EXPECT_EQ(pace.pause_ns() / kPaceMs, 60);
  EXPECT_EQ(SweepNothing(pace, now_ns, 10500 * kPaceMs), 10);
}

TEST(Pace, OneRecordEndsADozeAtOnce) {
  Pace pace(kDefaultSlots, true, 0);
  int64_t now_ns = 0;
  SweepNothing(pace, now_ns, 5000 * kPaceMs);
  pace.Swept(now_ns + pace.pause_ns(), 1.0 / kDefaultSlots);
  EXPECT_FALSE(pace.dozing());
  EXPECT_LT(pace.pause_ns(), kPaceMs);
}

TEST(Pace, AfterABurstOutOfADozeItLooksAsOftenAsEver) {
  Pace pace(kDefaultSlots, true, 0);
  int64_t now_ns = 0;
  SweepNothing(pace, now_ns, 5000 * kPaceMs);
  pace.Swept(now_ns += pace.pause_ns(), 0.5);
  SweepNothing(pace, now_ns, 5000 * kPaceMs);
  EXPECT_TRUE(pace.dozing());
  EXPECT_EQ(pace.pause_ns(), 20 * kPaceMs);
}

TEST(Pace, TicksGoOnWhereItMayNotDoze) {
  Pace pace(kDefaultSlots, false, 0);
  int64_t now_ns = 0;
  EXPECT_EQ(SweepNothing(pace, now_ns, 5050 * kPaceMs), 50);
}

TEST(Pace, ADozingFlusherSeesEachKindOfNews) {
  test::Rig rig;
  const Name name("news");
  const auto expect_news = [&rig](const char* kind) {
    EXPECT_TRUE(rig.HasWork()) << kind;
    rig.Sweep();
    EXPECT_FALSE(rig.HasWork()) << kind;
  };
  rig.Sweep();
  RINGTRACE_INSTANT(name);
  expect_news("a new ring");
  RINGTRACE_INSTANT(name);
  expect_news("a record");
  const Session session("news");
  expect_news("a definition");
}

TEST(Pace, ASmallRingIsWatchedAsCloselyInADoze) {
  Pace pace(4096, true, 0);
  int64_t now_ns = 0;
  SweepNothing(pace, now_ns, 5000 * kPaceMs);
  EXPECT_TRUE(pace.dozing());
  EXPECT_EQ(pace.pause_ns(), 20 * kPaceMs);
}

}  // namespace
}  // namespace ringtrace::internal
