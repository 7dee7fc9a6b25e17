// Clocks that are odd, wrong or broken.

#include "core/record/clock.h"

#include <cmath>

#include "gtest/gtest.h"
#include "ringtrace/ringtrace.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

constexpr int64_t kMs = 1'000'000;

// A 24 MHz counter. Nothing tells the library so, so no claim can mislead it.
int64_t counter_shift;
int64_t counter_mhz;
uint64_t BoardCounter() {
  return static_cast<uint64_t>(FakeNs() / 125 * counter_mhz / 8 +
                               counter_shift);
}

internal::RecordingSettings BoardSettings(int64_t uptime_ns = 0) {
  internal::RecordingSettings settings = InjectedSettings();
  Pass(uptime_ns);
  counter_shift = 1'000'000'000;
  counter_mhz = 24;
  settings.clock = {"board", BoardCounter, FakeNs};
  return settings;
}

void SweepFor(Rig& rig, int64_t ns, int64_t period_ns = 5 * kMs) {
  for (; ns > 0; ns -= period_ns) {
    Pass(period_ns);
    rig.Sweep();
  }
}

void TimedScope(const char* name, int64_t ns) {
  RINGTRACE_SCOPE(name);
  Pass(ns);
}

double AsReal(int64_t ns) { return static_cast<double>(ns); }

TEST(ClockTest, TheFirstMillisecondOfAnUnknownCounterIsRight) {
  Rig rig(BoardSettings());
  Pass(5000);
  TimedScope("first", kMs);
  EXPECT_NEAR(AsReal(rig.Span("first").duration_ns()), kMs, 100);
  EXPECT_NEAR(AsReal(rig.Span("first").begin_ns), kEpochNs + 5000, 100);
  EXPECT_EQ(rig.Faults(), "");
}

TEST(ClockTest, AnHourLongSpanAfter400DaysIsRight) {
  constexpr int64_t kHour = 3600'000 * kMs;
  Rig rig(BoardSettings(400 * 24 * kHour));
  {
    RINGTRACE_SCOPE("hour");
    SweepFor(rig, kHour, 200 * kMs);
    TimedScope("short", 1000);
  }
  EXPECT_NEAR(AsReal(rig.Span("hour").duration_ns()), kHour + 1000, 100);
  EXPECT_NEAR(AsReal(rig.Span("short").duration_ns()), 1000, 50);
  EXPECT_EQ(rig.Faults(), "");
}

TEST(ClockTest, FollowsAnOsClockThatIsBeingSlewed) {
  Rig rig(BoardSettings());
  SweepFor(rig, 100 * kMs);
  for (int i = 0; i < 200; ++i) {
    counter_shift += 60;  // 500 ppm.
    SweepFor(rig, 5 * kMs);
  }
  const int64_t begin_ns = FakeNs();
  TimedScope("late", 1000);
  EXPECT_NEAR(AsReal(rig.Span("late").begin_ns - begin_ns), 0, 5000);
  EXPECT_EQ(rig.Faults(), "");
}

TEST(ClockTest, ASpanAcrossAJumpIsLeftOutAndLaterOnesAreRight) {
  for (const int64_t jump : {-900'000'000, -240'000, 2'000'000'000}) {
    SCOPED_TRACE(jump);
    Rig rig(BoardSettings());
    SweepFor(rig, 50 * kMs);
    {
      RINGTRACE_SCOPE("across");
      Pass(kMs);
      counter_shift += jump;
    }
    SweepFor(rig, 50 * kMs);
    TimedScope("after", kMs);
    const SeenSpan across = rig.Span("across");
    EXPECT_EQ(across.ending, internal::Ending::kClockStep);
    EXPECT_GE(across.duration_ns(), 0);
    EXPECT_LE(across.duration_ns(), 20 * kMs);
    EXPECT_EQ(rig.Span("after").ending, internal::Ending::kEnded);
    EXPECT_NEAR(AsReal(rig.Span("after").duration_ns()), kMs, 1000);
    EXPECT_GE(rig.Count(internal::Fault::kClockStep), 1U);
  }
}

TEST(ClockTest, AStepBackOfTheOsClockGivesNoNegativeDuration) {
  Rig rig;
  TimedScope("across", -kMs);
  EXPECT_EQ(rig.Span("across").duration_ns(), 0);
  EXPECT_EQ(rig.Span("across").ending, internal::Ending::kClockStep);
}

TEST(ClockTest, ACounterThatStandsStillIsReported) {
  internal::RecordingSettings settings = BoardSettings();
  counter_mhz = 0;
  Rig rig(settings);
  TimedScope("any", 20 * kMs);
  EXPECT_EQ(rig.Span("any").ending, internal::Ending::kClockStep);
}

TEST(ClockTest, TheCounterIsUsedOnlyWhereItCanBeTrusted) {
#if defined(__aarch64__)
  EXPECT_STREQ(internal::BestClock("arch_sys_counter").name, "cntvct");
#else
  EXPECT_STREQ(internal::BestClock("hpet").name, "os");
  EXPECT_STREQ(internal::BestClock("").name, "os");
#endif
}

// Not a test of speed: the span must lie between two reads of the OS clock and
// hold two more, however long any of them took.
TEST(ClockTest, TheRealClockAgreesWithTheOsClockInAShortProcess) {
  internal::RecordingSettings settings;
  settings.clock = internal::BestClock();
  Rig rig(settings);
  int64_t reads[4] = {internal::MonotonicNs()};
  {
    RINGTRACE_SCOPE("real");
    reads[1] = internal::MonotonicNs();
    do {
      reads[2] = internal::MonotonicNs();
    } while (reads[2] - reads[1] < 50 * kMs);
  }
  reads[3] = internal::MonotonicNs();
  constexpr int64_t kThousandth = 50'000;
  const SeenSpan span = rig.Span("real");
  EXPECT_GE(span.duration_ns(), reads[2] - reads[1] - kThousandth);
  EXPECT_GE(span.begin_ns, reads[0] - kThousandth);
  EXPECT_LE(span.end_ns, reads[3] + kThousandth);
  EXPECT_LE(span.duration_ns(), reads[3] - reads[0] + kThousandth);
}

}  // namespace
}  // namespace ringtrace::test
