// What spans get from the kernel's records, which these tests make up.

#include <functional>
#include <string>

#include "absl/strings/str_cat.h"
#include "core/stats/analysis.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ringtrace/internal/write.h"
#include "tests/support/net.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

using internal::KernelFact;
using ::testing::ElementsAre;

constexpr uint32_t kWorker = 1U << 23;  // No real thread has it.

internal::RecordingSettings WithoutSamples() {
  internal::RecordingSettings settings = InjectedSettings();
  settings.usage = internal::UsageMode::kOff;
  return settings;
}

class MadeUpKernel : public testing::Test {
 protected:
  MadeUpKernel() : rig_(WithoutSamples()) {
    rig_.AddSink(&analysis_);
    rig_.Kernel(KernelFact::kWatched, OwnTid(), 1);
    rig_.Kernel(KernelFact::kWatched, kWorker);
  }

  ~MadeUpKernel() override { rig_.Finish(); }

  void Faults(int count, uint32_t tid = OwnTid()) {
    for (int i = 0; i < count; ++i) rig_.Kernel(KernelFact::kPageFault, tid);
  }

  void Away(KernelFact how, int64_t ns, uint32_t core = 0) {
    rig_.Kernel(how, OwnTid(), core);
    Pass(ns - 2);
    rig_.Kernel(KernelFact::kOnCore, OwnTid(), core);
  }

  // "faults+workers' preempted blocked", or "unknown".
  std::string Use(const std::string& label, int nth = 0) {
    const internal::ThreadUse use = rig_.Span(label, nth).use;
    return use.watched
               ? absl::StrCat(use.page_faults, "+", use.worker_faults, " ",
                              use.preempted_ns, " ", use.blocked_ns)
               : "unknown";
  }

  // Ten runs, of which the last also does `extra`. Returns its evidence.
  std::string Evidence(const std::function<void(ringtrace::Run)>& extra) {
    for (int i = 0; i < 10; ++i) {
      RINGTRACE_RUN(run, net_.main);
      {
        RINGTRACE_OP(run, net_.conv);
        Away(KernelFact::kPreempted, 100'000);
        Pass(900'000);
      }
      if (i == 9) extra(run);
    }
    rig_.Finish();
    return analysis_.slow_runs().Explain().at(0).EvidenceText();
  }

  // As the TensorFlow Lite adapter reports a delegate's ops.
  static void Report(ringtrace::Run run, Op op, int64_t begin_ns,
                     int64_t end_ns) {
    using internal::Raw;
    internal::PutEstimatedOp(Raw::Of(run), Raw::Of(op),
                             Raw::Of(Name("delegate")), begin_ns, end_ns);
  }

  Rig rig_;
  internal::Analysis analysis_{rig_.trace, {}};
  const Net net_;
  const Net other_;
};

TEST_F(MadeUpKernel, EachSpanGetsWhatHappenedWithinIt) {
  Faults(9);
  {
    RINGTRACE_SCOPE("frame");
    RINGTRACE_RUN(run, net_.main);
    Away(KernelFact::kBlocked, 30);
    RINGTRACE_STEP(run, net_.conv);
    Faults(3);
    Away(KernelFact::kPreempted, 500, 2);
    RINGTRACE_STEP(run, net_.relu);
    Pass(10);
    RINGTRACE_STEP(run, net_.loop);
    Away(KernelFact::kBlocked, 700);
  }
  Away(KernelFact::kBlocked, 9000);
  EXPECT_EQ(Use("Conv"), "3+0 500 0");
  EXPECT_EQ(Use("Relu"), "0+0 0 0");
  EXPECT_EQ(Use("While"), "0+0 0 700");
  EXPECT_EQ(Use("main"), "3+0 500 730");
  EXPECT_EQ(Use("frame"), "3+0 500 730");
  EXPECT_THAT(
      rig_.seen.absences,
      ElementsAre("blocked 30 on 0", "preempted 500 on 2 by other programs",
                  "blocked 700 on 0"));
  EXPECT_EQ(rig_.Faults(), "");
}

TEST_F(MadeUpKernel, ALossMakesTheSpansAroundItUnknownAndNoOthers) {
  {
    RINGTRACE_RUN(run, net_.main);
    RINGTRACE_STEP(run, net_.conv);
    Faults(1);
    RINGTRACE_STEP(run, net_.relu);
    rig_.Kernel(KernelFact::kLost, OwnTid());
    RINGTRACE_STEP(run, net_.relu);
    rig_.Kernel(KernelFact::kWatched, OwnTid(), 1);
    RINGTRACE_STEP(run, net_.loop);
    Faults(2);
  }
  EXPECT_EQ(Use("Conv"), "1+0 0 0");
  EXPECT_EQ(Use("Relu", 0), "unknown");
  EXPECT_EQ(Use("Relu", 1), "unknown");
  EXPECT_EQ(Use("While"), "2+0 0 0");
  EXPECT_EQ(Use("main"), "unknown");
  EXPECT_EQ(rig_.Faults(), "kernel_records_lost 1");
}

TEST_F(MadeUpKernel, SoDoesALossOfAWorkersOrOfEveryThreads) {
  for (const uint32_t tid : {kWorker, 0U}) {
    RINGTRACE_RUN(run, net_.main);
    RINGTRACE_STEP(run, net_.conv);
    rig_.Kernel(KernelFact::kLost, tid);
    rig_.Kernel(KernelFact::kWatched, kWorker);
    rig_.Kernel(KernelFact::kWatched, OwnTid(), 1);
    RINGTRACE_STEP(run, net_.relu);
  }
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(Use("Conv", i), "unknown");
    EXPECT_EQ(Use("Relu", i), "0+0 0 0");
  }
}

TEST_F(MadeUpKernel, ASpanThatEndsOnAnotherThreadOrOnOneNotWatchedIsUnknown) {
  Worker worker;
  const Token moved = Begin(net_.main);
  Faults(1);
  worker.Do([&] {
    End(moved);
    RINGTRACE_SCOPE("unwatched");
  });
  EXPECT_EQ(Use("main"), "unknown");
  EXPECT_EQ(Use("unwatched"), "unknown");
}

TEST_F(MadeUpKernel, AWorkersFaultsGoToTheOneOpenRunOrElseToNone) {
  Worker neighbour;
  Token second;
  Faults(1, kWorker);
  {
    RINGTRACE_RUN(run, net_.main);
    RINGTRACE_STEP(run, net_.conv);
    Faults(20, kWorker);
    RINGTRACE_STEP(run, net_.relu);
    neighbour.Do([&] { second = Begin(other_.body); });
    Faults(300, kWorker);
    neighbour.Do([&] { End(second); });
    RINGTRACE_STEP(run, net_.loop);
    // Neither is a worker: one has recorded, and one is about to.
    uint32_t tid = 0;
    neighbour.Do([&tid] { tid = OwnTid(); });
    Faults(5, tid);
    rig_.Kernel(KernelFact::kWatched, kWorker + 1, 1);
    Faults(5, kWorker + 1);
  }
  EXPECT_EQ(Use("Conv"), "0+20 0 0");
  EXPECT_EQ(Use("Relu"), "0+0 0 0");
  EXPECT_EQ(Use("While"), "0+0 0 0");
  EXPECT_EQ(Use("main"), "0+20 0 0");
  EXPECT_EQ(rig_.trace.page_faults.of_workers_in_run, 20U);
  EXPECT_EQ(rig_.trace.page_faults.of_workers_beside_runs, 300U);
}

TEST_F(MadeUpKernel, NorToRequestsThatAreInFlightOnOneThread) {
  const Token first = Begin(net_.main);
  const Token second = Begin(net_.main);
  Faults(7, kWorker);
  End(second);
  End(first);
  EXPECT_EQ(Use("main"), "0+0 0 0");
  EXPECT_EQ(rig_.trace.page_faults.of_workers_beside_runs, 7U);
}

TEST_F(MadeUpKernel, EvidenceSaysHowLongInWhichOpAndWhoHadTheCore) {
  Worker neighbour;
  Session hand("hand");
  const Subgraph palm = hand.AddSubgraph("palm");
  const std::string text = Evidence([&](ringtrace::Run run) {
    RINGTRACE_OP(run, net_.relu);
    rig_.Kernel(KernelFact::kPreempted, OwnTid(), 1);
    Pass(400'000);
    neighbour.Do([&] {
      rig_.Kernel(KernelFact::kOnCore, OwnTid(), 1);
      RINGTRACE_RUN(inference, palm);
      Pass(3'000'000);
      rig_.Kernel(KernelFact::kBlocked, OwnTid(), 1);
      // What it does on another core is nothing to the thread that waits.
      rig_.Kernel(KernelFact::kOnCore, OwnTid(), 3);
      Pass(500'000);
    });
    rig_.Kernel(KernelFact::kOnCore, OwnTid(), 1);
  });
  EXPECT_THAT(
      text, testing::MatchesRegex(
                "preempted: 4000 us \\(median 100 us\\), in \\$1 Relu, by hand "
                "\\(session [0-9]+\\) for 75% and other programs for 25%"));
}

TEST_F(MadeUpKernel, ARunThatSleptAndWasPreemptedHasEachTimeOnce) {
  EXPECT_EQ(
      Evidence([&](ringtrace::Run run) {
        Away(KernelFact::kPreempted, 2'000'000);
        RINGTRACE_OP(run, net_.relu);
        Away(KernelFact::kBlocked, 3'000'000);
      }),
      "preempted: 2100 us (median 100 us), between ops, by other programs; "
      "waiting: 3000 us (median 0), in $1 Relu");
}

TEST_F(MadeUpKernel, ADelegatesOpsGetTheirsThoughTheyAreReportedLate) {
  EXPECT_THAT(
      Evidence([&](ringtrace::Run run) {
        Pass(10'000);
        Faults(4);
        Pass(90'000);
        Away(KernelFact::kPreempted, 3'000'000);
        Pass(100'000);
        Pass(30'000);  // The delegate collects its times.
        const int64_t ns = FakeNs();
        Report(run, net_.relu, ns - 3'200'000, ns - 3'150'000);
        Report(run, net_.loop, ns - 3'150'000, ns);
      }),
      testing::StartsWith("preempted: 3100 us (median 100 us), in $2 While"));
  EXPECT_EQ(Use("Relu"), "4+0 0 0");
  EXPECT_EQ(Use("While"), "0+0 3000000 0");
}

TEST_F(MadeUpKernel, ButNotIfTheThreadLostItsCoreBeforeItReportedThem) {
  {
    RINGTRACE_RUN(run, net_.main);
    Faults(4);
    Pass(100'000);
    Away(KernelFact::kPreempted, 3'000'000);
    Report(run, net_.relu, FakeNs() - 100'000, FakeNs());
  }
  EXPECT_EQ(Use("Relu"), "unknown");
}

TEST_F(MadeUpKernel, AFinishedRunGetsItsOwnUnlessItsThreadSleptThroughIt) {
  RINGTRACE_INSTANT("the thread's first event");
  for (const bool slept : {false, true}) {
    const int64_t ns = FakeNs() + 100'000;
    if (slept) Away(KernelFact::kBlocked, 400'000);
    Pass(120'000);
    Faults(2);
    Pass(50'000);
    Away(KernelFact::kBlocked, 10'000);
    Pass(50'000);
    const Token token = FinishedRun(net_.main, ns, ns + 100'000);
    FinishedOp(token.run(), net_.conv, ns, ns + 50'000);
    FinishedOp(token.run(), net_.relu, ns + 50'000, ns + 100'000);
    End(token);
  }
  EXPECT_EQ(Use("Conv"), "2+0 0 0");
  EXPECT_EQ(Use("Relu"), "0+0 0 10000");
  EXPECT_EQ(Use("main"), "2+0 0 10000");
  EXPECT_EQ(Use("Conv", 1), "unknown");
  EXPECT_EQ(Use("main", 1), "unknown");
}

internal::SpanEvent Call(bool watched, bool sampled, uint32_t faults,
                         uint32_t unrecorded = 0) {
  internal::SpanEvent span;
  span.use = {watched, sampled, faults, 0, unrecorded};
  return span;
}

TEST(UseStats, AllFiguresAreOfTheSameCallsAndThoseAreTheBestKnown) {
  internal::UseStats stats;
  stats.Add(Call(false, false, 0));
  EXPECT_FALSE(stats.Figures());
  const auto figures = [&stats] {
    const internal::UseFigures use =
        stats.Figures().value_or(internal::UseFigures());
    return absl::StrCat(use.page_faults, " in ", use.covered,
                        use.watched ? " watched" : "");
  };
  stats.Add(Call(false, true, 7));
  EXPECT_EQ(figures(), "7 in 1");
  stats.Add(Call(true, false, 10));
  stats.Add(Call(true, true, 10));
  EXPECT_EQ(figures(), "20 in 2 watched");
  // It takes faults within system calls, which the records alone would miss.
  stats.Add(Call(true, true, 110, 100));
  EXPECT_EQ(figures(), "120 in 2 watched");
}

}  // namespace
}  // namespace ringtrace::test
