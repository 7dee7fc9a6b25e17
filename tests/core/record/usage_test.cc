// Usage samples: their budget, and whom they charge.

#include "core/record/usage.h"

#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <set>
#include <utility>

#include "gtest/gtest.h"
#include "tests/support/net.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

uint64_t FaultsIn(const SeenSpan& span) {
  EXPECT_TRUE(span.use.sampled) << span.label;
  return span.use.page_faults;
}

int samples_taken;

// A sample takes a microsecond.
internal::RecordingSettings TimedSamples(internal::UsageMode mode) {
  internal::RecordingSettings settings = InjectedSettings(1 << 18);
  settings.usage = mode;
  settings.read_thread_usage = [] {
    ++samples_taken;
    Pass(1000);
    return FakeThreadUsage();
  };
  return settings;
}

TEST(UsageTest, AutoSpendsHalfAPercentOfTheTimeAndSavesUpNoMoreThanABurst) {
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
    EXPECT_NEAR(samples_taken, 251 + 32, 3);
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
      TimedSamples(internal::UsageMode::kEdge);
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
  EXPECT_GE(end_ns - middle_ns, 8'000'000);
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
  EXPECT_FALSE(rig.Span("Relu").use.sampled);
  EXPECT_EQ(samples_taken, 0);
}

// The fewest runs in which an op of one long and many short ones was sampled.
int LeastCoverage(internal::RecordingSettings settings, int runs,
                  int64_t pause_ns, int form) {
  settings.ring_slots = 1024;  // So that room runs out by itself too.
  Rig rig(settings);
  const Net nets[2];
  std::vector<Op> ops[2];
  for (int i = 0; i < 200; ++i) {
    ops[i / 150].push_back(nets[i / 150].body.AddOp("op" + std::to_string(i)));
  }
  for (int i = 0; i < 2 * runs; ++i, rig.Sweep(), Pass(pause_ns)) {
    RINGTRACE_RUN(run, nets[i % 2].body);
    for (size_t j = 0; j < ops[i % 2].size(); ++j) {
      const Op op = ops[i % 2][j];
      const int64_t ns = j == 20 && pause_ns > 0 ? 5'000'000 : 500;
      if (j % 10 == 0) RINGTRACE_INSTANT("between");
      if (form == 0) {
        RINGTRACE_OP(run, op);
        Pass(ns);
      } else if (form == 1) {
        RINGTRACE_STEP(run, op);
        Pass(ns);
      } else {
        const Token token = Begin(run, op);
        Pass(ns);
        End(token);
      }
    }
  }
  std::map<std::string, int> sampled;
  for (const SeenSpan& span : rig.Spans())
    sampled[span.label] += span.use.sampled ? 1 : 0;
  EXPECT_EQ(rig.Faults(), "");
  EXPECT_EQ(sampled.size(), 201U);
  int least = runs;
  for (const auto& [label, count] : sampled) least = std::min(least, count);
  return least;
}

TEST(UsageTest, EveryOpGetsItsTurnThoughTheCreditComesInOnePlace) {
  for (int form = 0; form < 3; ++form) {
    // Credit for 15 ops at a time, so the 150 take ten runs.
    EXPECT_GE(LeastCoverage(TimedSamples(internal::UsageMode::kAuto), 60,
                            30'000'000, form),
              5)
        << form;
  }
}

TEST(UsageTest, OpsGetTheirTurnThoughShortRunsCouldUseAllTheCredit) {
  // A round earns half a sample, and a turn for every op takes 400.
  for (int form = 0; form < 3; ++form) {
    EXPECT_GE(
        LeastCoverage(TimedSamples(internal::UsageMode::kAuto), 3000, 0, form),
        1)
        << form;
  }
}

TEST(UsageTest, OfTwoModelsInEachFrameNeitherGoesWithout) {
  Rig rig(TimedSamples(internal::UsageMode::kAuto));
  const Net net;
  for (int frame = 0; frame < 200; ++frame, Pass(2'000'000)) {
    for (const bool first : {true, false}) {
      RINGTRACE_RUN(run, first ? net.main : net.body);
      for (int i = 0; i < (first ? 60 : 10); ++i) {
        RINGTRACE_OP(run, first ? net.conv : net.add);
        Pass(2000);
      }
    }
  }
  std::map<std::string, int> sampled;
  for (const SeenSpan& span : rig.Spans())
    sampled[span.label] += span.use.sampled ? 1 : 0;
  // A frame earns eleven samples, and these four take eight.
  for (const char* label : {"main", "body", "Conv"})
    EXPECT_GE(sampled[label], 190) << label;
  // After its ten ops, a window takes one run to find that there are no more.
  EXPECT_GE(sampled["Add"], 200 * 10 / 11);
}

TEST(UsageTest, InlinedCodeFindsTheWindowToo) {
  internal::RecordingSettings settings;
  settings.clock = internal::BestClock();
  Rig rig(settings);
  const Net net;
  std::vector<Op> ops(200);
  for (size_t i = 0; i < ops.size(); ++i)
    ops[i] = net.body.AddOp(std::to_string(i));
  std::set<std::string> sampled;
  // However dear a sample is here, each pause earns some credit.
  for (int i = 0; i < 1000 && sampled.size() <= ops.size(); ++i) {
    usleep(2000);
    {
      RINGTRACE_RUN(run, net.body);
      for (const Op op : ops) {
        RINGTRACE_OP(run, op);
      }
    }
    rig.Sweep();
    for (const SeenSpan& span : std::exchange(rig.seen.spans, {})) {
      if (span.use.sampled) sampled.insert(span.label);
    }
  }
  EXPECT_EQ(sampled.size(), ops.size() + 1);
  EXPECT_EQ(rig.Faults(), "");
}

TEST(UsageTest, ANeighboursFaultsAreNotChargedButStayWithinTheBounds) {
  Rig rig(TimedSamples(internal::UsageMode::kEdge));
  const Net net;
  Worker neighbour;
  internal::Usage at_begin;
  internal::Usage at_end;
  {
    RINGTRACE_RUN(run, net.main);
    RINGTRACE_STEP(run, net.relu);
    Touch(40);
    RINGTRACE_STEP(run, net.conv);
    at_begin = FakeUsage();
    Touch(5);
    neighbour.Do([] { Touch(20'000); });
    at_end = FakeUsage();
    RINGTRACE_STEP(run, net.loop);
    Touch(300);
  }
  const SeenSpan conv = rig.Span("Conv");
  EXPECT_EQ(FaultsIn(conv), 5U);
  EXPECT_EQ(FaultsIn(rig.Span("main")), 345U);
  // The thread's own counts have made them exact.
  EXPECT_EQ(conv.before.minflt, at_begin.minflt);
  EXPECT_EQ(conv.after.minflt, at_end.minflt);
  EXPECT_EQ(conv.before.maxrss_kb, at_begin.maxrss_kb);
  EXPECT_EQ(conv.after.maxrss_kb, at_end.maxrss_kb);
  EXPECT_EQ(rig.trace.page_faults.of_recorders, 345U);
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
