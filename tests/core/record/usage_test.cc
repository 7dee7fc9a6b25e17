// Usage samples: their budget, and whom they charge.

#include "core/record/usage.h"

#include <sys/mman.h>
#include <unistd.h>

#include "gtest/gtest.h"
#include "tests/support/net.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

uint64_t FaultsIn(const SeenSpan& span) {
  EXPECT_TRUE(span.sampled) << span.label;
  return span.after.minflt - span.before.minflt;
}

int samples_taken;

// A sample takes a microsecond.
internal::RecordingSettings TimedSamples(internal::UsageMode mode) {
  internal::RecordingSettings settings = InjectedSettings(1 << 18);
  settings.usage = mode;
  settings.read_usage = [] {
    ++samples_taken;
    Pass(1000);
    return FakeUsage();
  };
  return settings;
}

TEST(UsageTest, AutoSpendsAHundredthOfTheTimeAndSavesUpNoMoreThanABurst) {
  for (const bool steps : {false, true}) {
    Rig rig(TimedSamples(internal::UsageMode::kAuto));
    const Net net;
    Pass(1'000'000'000);
    samples_taken = 0;
    RINGTRACE_RUN(run, net.main);
    for (int i = 0; i < 10'000; ++i) {
      if (steps) {
        RINGTRACE_STEP(run, net.conv);
        Pass(5000);
      } else {
        RINGTRACE_OP(run, net.conv);
        Pass(5000);
      }
    }
    EXPECT_NEAR(samples_taken, 505 + 32, 3);
  }
}

TEST(UsageTest, AnOpsOwnSamplesLieOutsideIt) {
  Rig rig(TimedSamples(internal::UsageMode::kEdge));
  const Net net;
  {
    RINGTRACE_RUN(run, net.main);
    {
      RINGTRACE_OP(run, net.conv);
      Touch(7);
      Pass(10);
    }
    RINGTRACE_STEP(run, net.relu);
    Touch(3);
    Pass(20);
    RINGTRACE_STEP(run, net.loop);
    Pass(30);
  }
  EXPECT_EQ(rig.Span("Conv").duration_ns(), 10);
  EXPECT_EQ(rig.Span("Relu").duration_ns(), 20);
  EXPECT_EQ(rig.Span("While").duration_ns(), 30);
  EXPECT_EQ(FaultsIn(rig.Span("Conv")), 7U);
  EXPECT_EQ(FaultsIn(rig.Span("Relu")), 3U);
  EXPECT_EQ(FaultsIn(rig.Span("While")), 0U);
  EXPECT_EQ(FaultsIn(rig.Span("main")), 10U);
}

TEST(UsageTest, ARunLastsAsLongAsItsCallerWaitsHoweverLongItsSamplesTake) {
  internal::RecordingSettings settings =
      TimedSamples(internal::UsageMode::kAuto);
  settings.read_thread_usage = [] {
    Pass(4'000'000);  // The thread loses its core.
    return internal::ThreadUsage();
  };
  Rig rig(settings);
  const Net net;
  const int64_t begin_ns = FakeNs();
  {
    RINGTRACE_RUN(run, net.main);
    RINGTRACE_STEP(run, net.conv);
    Pass(10);
  }
  const int64_t middle_ns = FakeNs();
  End(Begin(net.body));
  const int64_t end_ns = FakeNs();
  EXPECT_GT(middle_ns - begin_ns, 8'000'000);
  EXPECT_EQ(rig.Span("main").duration_ns(), middle_ns - begin_ns);
  EXPECT_EQ(rig.Span("Conv").duration_ns(), 10);
  EXPECT_GT(end_ns - middle_ns, 8'000'000);
  EXPECT_EQ(rig.Span("body").duration_ns(), end_ns - middle_ns);
  EXPECT_EQ(rig.Faults(), "");
}

TEST(UsageTest, ScopesNeverSampleAndOffSamplesNothing) {
  const Net net;
  {
    const Rig rig(TimedSamples(internal::UsageMode::kEdge));
    samples_taken = 0;
    { RINGTRACE_SCOPE("scope"); }
    End(Begin(Name("token")));
    EXPECT_EQ(samples_taken, 0);
  }
  samples_taken = 0;
  Rig rig(TimedSamples(internal::UsageMode::kOff));
  {
    RINGTRACE_RUN(run, net.main);
    RINGTRACE_STEP(run, net.conv);
    RINGTRACE_OP(run, net.relu);
  }
  EXPECT_FALSE(rig.Span("Relu").sampled);
  EXPECT_EQ(samples_taken, 0);
}

TEST(UsageTest, OnePreemptedSampleDoesNotStopTheSampling) {
  internal::UsageBudget budget(internal::UsageMode::kAuto);
  uint64_t now = 1'000'000'000;
  for (int i = 0; i < 100; ++i, now += 100'000) budget.Spend(now, now + 1000);
  budget.Spend(now, now + 50'000'000);
  EXPECT_LE(budget.due_at(), now + 50'000'000);
}

TEST(UsageTest, AnOpThatTouchesNewPagesIsChargedAndItsNeighboursAreNot) {
  constexpr size_t kPages = 5000;
  const auto page = static_cast<size_t>(getpagesize());
  void* memory = mmap(nullptr, kPages * page, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  madvise(memory, kPages * page, MADV_NOHUGEPAGE);
  internal::RecordingSettings settings;
  settings.clock = internal::BestClock();
  Rig rig(settings);
  const Net net;
  {
    RINGTRACE_RUN(run, net.main);
    RINGTRACE_STEP(run, net.relu);
    RINGTRACE_STEP(run, net.conv);
    for (size_t i = 0; i < kPages; ++i) {
      static_cast<volatile char*>(memory)[i * page] = 1;
    }
    RINGTRACE_STEP(run, net.loop);
  }
  munmap(memory, kPages * page);
  EXPECT_GE(FaultsIn(rig.Span("Conv")), kPages);
  EXPECT_GE(rig.Span("Conv").after.maxrss_kb, kPages * page / 1024);
  // The first pass through code and stack faults a little.
  EXPECT_LT(FaultsIn(rig.Span("Relu")), kPages / 50);
  EXPECT_LT(FaultsIn(rig.Span("While")), kPages / 50);
}

}  // namespace
}  // namespace ringtrace::test
