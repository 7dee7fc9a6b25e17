// From macros to spans: nesting, self time, runs and misuse.

#include <memory>
#include <optional>

#include "gtest/gtest.h"
#include "tests/support/net.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

using internal::Ending;
using internal::Fault;
using internal::Placement;

class SpansTest : public testing::Test, protected Net {
 protected:
  Rig rig_;
};

TEST_F(SpansTest, SelfTimesAddUpToTheRunThroughNestedRuns) {
  {
    RINGTRACE_RUN(run, main);
    Pass(1);
    RINGTRACE_STEP(run, conv);
    Pass(100);
    RINGTRACE_STEP(run, loop);
    for (int i = 0; i < 3; ++i) {
      RINGTRACE_SCOPE("pass");
      Pass(2);
      RINGTRACE_RUN(inner, body);
      Pass(5);
      RINGTRACE_OP(inner, add);
      Pass(10);
    }
  }
  EXPECT_EQ(rig_.Span("main").duration_ns(), 152);
  EXPECT_EQ(rig_.Span("main").self_ns, 1);
  EXPECT_EQ(rig_.Span("Conv").self_ns, 100);
  EXPECT_EQ(rig_.Span("While").duration_ns(), 51);
  EXPECT_EQ(rig_.Span("While").self_ns, 6);
  EXPECT_EQ(rig_.Span("pass").self_ns, 2);
  EXPECT_EQ(rig_.Span("body", 2).self_ns, 5);
  EXPECT_EQ(rig_.Span("body", 2).run_info.number, 2U);
  EXPECT_EQ(rig_.Span("Add").run_info.root, rig_.Span("main").run_info.serial);
  EXPECT_EQ(rig_.Faults(), "");
}

TEST_F(SpansTest, AnOpNestsInTheOpenStep) {
  {
    RINGTRACE_RUN(run, main);
    RINGTRACE_STEP(run, conv);
    Pass(7);
    RINGTRACE_OP(run, relu);
    Pass(3);
  }
  EXPECT_EQ(rig_.Span("Conv").self_ns, 7);
  EXPECT_EQ(rig_.Span("Relu").depth, 2U);
  EXPECT_EQ(rig_.Span("main").self_ns, 0);
}

TEST_F(SpansTest, OpsOnOtherThreadsCoverTheRunOnce) {
  Worker early;
  // Its ring is read before that of the run.
  early.Do([] { RINGTRACE_INSTANT("up"); });
  {
    RINGTRACE_RUN(run, main);
    std::optional<internal::OpGuard> far;
    early.Do([&] { far.emplace(run, conv); });
    Pass(10);
    {
      RINGTRACE_OP(run, relu);
      Pass(20);
      early.Do([&] { far.reset(); });
      Pass(5);
    }
    Pass(4);
  }
  EXPECT_EQ(rig_.Span("Conv").duration_ns(), 30);
  EXPECT_NE(rig_.Span("Conv").tid, rig_.Span("main").tid);
  EXPECT_EQ(rig_.Span("main").self_ns, 4);
  EXPECT_EQ(rig_.Faults(), "");
}

TEST_F(SpansTest, AWorkersOpInTheTickOfItsWholeRunComesBeforeTheRun) {
  Worker early;
  Worker late;
  early.Do([] { RINGTRACE_INSTANT("up"); });
  {
    RINGTRACE_RUN(run, main);
    early.Do([&] { RINGTRACE_OP(run, conv); });
    late.Do([&] { RINGTRACE_OP(run, relu); });
  }
  ASSERT_EQ(rig_.Spans().size(), 3U);
  EXPECT_EQ(rig_.Spans().back().label, "main");
  EXPECT_EQ(rig_.Faults(), "");
}

TEST_F(SpansTest, ThreeSpansInOneTickKeepTheirNesting) {
  {
    RINGTRACE_SCOPE("a");
    RINGTRACE_SCOPE("b");
    RINGTRACE_SCOPE("c");
  }
  EXPECT_FALSE(rig_.Span("a").tied);
  EXPECT_TRUE(rig_.Span("b").tied);
  EXPECT_EQ(rig_.Span("c").depth, 2U);
  EXPECT_EQ(rig_.Span("a").duration_ns(), 0);
}

TEST_F(SpansTest, ASpanEndsOnAnotherThreadAfterItsOwnHasExited) {
  Token request;
  Token op;
  Worker().Do([&] {
    request = Begin(main);
    Pass(2);
    op = Begin(request.run(), conv);
  });
  Pass(50);
  rig_.Sweep();
  End(op);
  Pass(3);
  End(request);
  EXPECT_EQ(rig_.Span("Conv").duration_ns(), 50);
  EXPECT_EQ(rig_.Span("Conv").placement, Placement::kDetached);
  EXPECT_EQ(rig_.Span("main").self_ns, 5);
  EXPECT_EQ(rig_.Faults(), "");
}

TEST_F(SpansTest, TokensThatEndInOrderNestLikeScopes) {
  const Token run = Begin(main);
  const Token op = Begin(run.run(), loop);
  Pass(1);
  const Token inner = Begin(body);
  Pass(10);
  End(inner);
  End(op);
  End(run);
  EXPECT_EQ(rig_.Span("While").self_ns, 1);
  EXPECT_EQ(rig_.Span("While").placement, Placement::kThread);
  EXPECT_FALSE(rig_.Span("body").run_info.outermost());
}

TEST_F(SpansTest, RequestsInFlightAreNotNested) {
  const Token first = Begin(main);
  const Token op = Begin(first.run(), conv);
  Pass(10);
  const Token second = Begin(main);
  Pass(10);
  End(op);
  End(first);
  Pass(10);
  End(second);
  EXPECT_EQ(rig_.Span("main", 0).placement, Placement::kDetached);
  EXPECT_TRUE(rig_.Span("main", 1).run_info.outermost());
  EXPECT_EQ(rig_.Span("main", 1).self_ns, 20);
  EXPECT_EQ(rig_.Span("Conv").self_ns, 20);
}

TEST_F(SpansTest, InterleavedRequestsAreNotCreditedWithEachOthersOps) {
  const Token first = Begin(main);
  const Token second = Begin(main);
  for (const Token request : {first, second}) {
    RINGTRACE_OP(request.run(), conv);
    Pass(10);
  }
  End(first);
  End(second);
  EXPECT_EQ(rig_.Span("main", 0).self_ns, 10);
  EXPECT_EQ(rig_.Span("main", 1).self_ns, 10);
}

TEST_F(SpansTest, AnOpWhoseClockReadCameEarlyStillCoversItsRun) {
  Worker worker;
  Pass(10);
  {
    RINGTRACE_RUN(run, main);
    Pass(-1);
    worker.Do([&] {
      RINGTRACE_OP(run, conv);
      Pass(101);
    });
  }
  EXPECT_EQ(rig_.Span("main").self_ns, 0);
  EXPECT_EQ(rig_.Faults(), "");
}

TEST_F(SpansTest, AnEndThatIsPublishedLateTakesNothingFromOtherOps) {
  Worker slow;
  {
    RINGTRACE_RUN(run, main);
    std::optional<internal::OpGuard> held;
    slow.Do([&] { held.emplace(run, conv); });
    {
      RINGTRACE_OP(run, relu);
      Pass(900);
    }
    rig_.Sweep();
    Pass(-800);
    slow.Do([&] { held.reset(); });
    Pass(800);
  }
  EXPECT_EQ(rig_.Span("main").self_ns, 0);
}

TEST_F(SpansTest, AScopeAcrossStepsLeavesTheThreadsTrack) {
  {
    RINGTRACE_RUN(run, main);
    for (const Op op : {conv, relu}) {
      RINGTRACE_SCOPE("layer");
      Pass(1);
      RINGTRACE_STEP(run, op);
      Pass(10);
    }
  }
  EXPECT_EQ(rig_.Span("Conv").duration_ns(), 11);
  EXPECT_EQ(rig_.Span("Relu").duration_ns(), 10);
  EXPECT_EQ(rig_.Span("layer", 1).placement, Placement::kDetached);
  EXPECT_EQ(rig_.Faults(), "");
}

TEST_F(SpansTest, DeviceOpsKeepTheCallersTimesEvenAfterTheRun) {
  const Name gpu("gpu");
  ringtrace::Run kept;
  {
    RINGTRACE_RUN(run, main);
    kept = run;
    Pass(100);
    DeviceOp(run, conv, gpu, kEpochNs + 10, kEpochNs + 70);
  }
  DeviceOp(kept, relu, gpu, kEpochNs + 70, kEpochNs + 80);
  DeviceOp(kept, relu, gpu, kEpochNs + 70, kEpochNs);
  EXPECT_EQ(rig_.Span("Conv").begin_ns, kEpochNs + 10);
  EXPECT_EQ(rig_.Span("Conv").name->text, "gpu");
  EXPECT_EQ(rig_.Span("main").self_ns, 40);
  EXPECT_TRUE(rig_.Span("Relu").run_info.delivered);
  EXPECT_EQ(rig_.Faults(), "bad_times 1");
}

TEST_F(SpansTest, AStepInAnOpOrOnAnotherThreadIsCountedAndChangesNothing) {
  {
    RINGTRACE_RUN(run, main);
    RINGTRACE_STEP(run, conv);
    Pass(1);
    Worker().Do([&] { RINGTRACE_STEP(run, relu); });
    RINGTRACE_OP(run, loop);
    RINGTRACE_STEP(run, relu);
    Pass(1);
  }
  EXPECT_EQ(rig_.Spans().size(), 3U);
  EXPECT_EQ(rig_.Span("Conv").duration_ns(), 2);
  EXPECT_EQ(rig_.Faults(), "bad_steps 2");
}

TEST_F(SpansTest, BadHandlesAreCounted) {
  const Subgraph stale = Session("gone").AddSubgraph("main");
  Pass(1);
  { RINGTRACE_RUN(run, stale); }
  {
    RINGTRACE_RUN(run, Subgraph());
    RINGTRACE_OP(run, conv);
  }
  {
    RINGTRACE_RUN(run, main);
    RINGTRACE_OP(run, Op());
    RINGTRACE_OP(run, add);
    RINGTRACE_OP(ringtrace::Run(), conv);
    RINGTRACE_SCOPE(Name());
  }
  EXPECT_EQ(rig_.Spans().size(), 1U);
  EXPECT_EQ(rig_.Faults(), "bad_handles 7");
}

TEST_F(SpansTest, EndsWithoutABeginAreCounted) {
  const Token once = Begin(Name("once"));
  End(once);
  End(once);
  End(Token());
  EXPECT_EQ(rig_.Spans().size(), 1U);
  EXPECT_EQ(rig_.Faults(), "bad_ends 2");
}

TEST_F(SpansTest, AGuardCarriedToAnotherThreadLeavesItsSpanUnfinished) {
  {
    RINGTRACE_RUN(run, main);
    auto guard = std::make_unique<internal::OpGuard>(run, conv);
    Worker().Do([&] { guard.reset(); });
    Pass(5);
  }
  EXPECT_EQ(rig_.Span("Conv").ending, Ending::kUnfinished);
  EXPECT_EQ(rig_.Span("main").ending, Ending::kEnded);
  EXPECT_EQ(rig_.Faults(), "unfinished 1, bad_ends 1");
}

TEST_F(SpansTest, SpansOpenAtStopAreUnfinished) {
  RINGTRACE_RUN(run, main);
  RINGTRACE_STEP(run, conv);
  Begin(Name("never"));
  Pass(9);
  for (const SeenSpan& span : rig_.Spans()) {
    EXPECT_EQ(span.ending, Ending::kUnfinished);
    EXPECT_EQ(span.duration_ns(), 9);
  }
  EXPECT_EQ(rig_.Faults(), "unfinished 3");
}

TEST_F(SpansTest, TokensThatNeverEndAreGivenUpAtTheLimit) {
  const Name name("leak");
  for (size_t i = 0; i <= internal::Pairer::kMaxOpenTokens; ++i) {
    Begin(name);
    Pass(1);
    if (i % 1000 == 0) rig_.Sweep();
  }
  EXPECT_GT(rig_.Count(Fault::kOpenSpanLimit), 0U);
  EXPECT_EQ(rig_.Spans().size(), internal::Pairer::kMaxOpenTokens + 1);
}

TEST_F(SpansTest, ARunOutlivesItsSession) {
  {
    RINGTRACE_RUN(run, main);
    session = Session();
    for (int i = 0; i < 10; ++i) rig_.Sweep();
    Pass(1);
    RINGTRACE_OP(run, conv);
  }
  EXPECT_EQ(rig_.Spans().size(), 2U);
  EXPECT_EQ(rig_.Faults(), "");
}

TEST_F(SpansTest, ShortSessionsArePooledByNameAndKeepTheirNumbers) {
  constexpr size_t kSessions = 500;
  for (size_t i = 0; i < kSessions; ++i) {
    {
      const Net net;
      RINGTRACE_RUN(run, net.main);
      RINGTRACE_OP(run, net.conv);
      Pass(1);
    }
    rig_.Sweep();
  }
  ASSERT_EQ(rig_.Spans().size(), 2 * kSessions);
  EXPECT_EQ(rig_.Spans().back().run_info.session,
            rig_.Spans().front().run_info.session + kSessions - 1);
  EXPECT_TRUE(rig_.Spans().back().run_info.subgraph->session->pooled);
  EXPECT_EQ(rig_.trace.catalog.sessions().size(),
            internal::Directory::kMaxEndedSessions + 2);
}

TEST(WarmupTest, TheFirstRunsInTimeAreWarmupsWhicheverRingHasThem) {
  Rig rig(InjectedSettings(), 1);
  const Net net;
  const Net other;
  const auto infer = [](const Net& model) {
    RINGTRACE_RUN(run, model.main);
    RINGTRACE_STEP(run, model.loop);
    RINGTRACE_RUN(inner, model.body);
    Pass(1);
  };
  RINGTRACE_INSTANT("this ring is the first");
  Worker worker;
  worker.Do([&] { infer(net); });
  Pass(1);
  infer(net);
  infer(other);
  for (const char* label : {"main", "While", "body"}) {
    EXPECT_TRUE(rig.Span(label, 0).run_info.warmup);
    EXPECT_FALSE(rig.Span(label, 1).run_info.warmup);
    EXPECT_TRUE(rig.Span(label, 2).run_info.warmup);
  }
  EXPECT_NE(rig.Span("main", 0).tid, rig.Span("main", 1).tid);
}

TEST(CoverageTest, StaysExactOverMoreGapsThanItKeeps) {
  internal::Coverage coverage;
  coverage.Reset(0);
  constexpr int64_t kOps = 3 * internal::Coverage::kMaxIntervals;
  for (int64_t i = 0; i < kOps; ++i) coverage.Add(10 * i, 10 * i + 3);
  coverage.Add(10 * kOps - 25, 10 * kOps + 100);
  EXPECT_EQ(coverage.Until(10 * kOps), 3 * (kOps - 2) + 25);
}

TEST_F(SpansTest, EachOfManyRunsInFlightKeepsItsTimesInAnyOrderOfEnds) {
  constexpr int64_t kRuns = 600;
  std::vector<Token> runs;
  for (int64_t i = 0; i < kRuns; ++i) {
    rig_.Sweep();
    runs.push_back(Begin(main));
    RINGTRACE_OP(runs.back().run(), conv);
    Pass(1);
  }
  for (int64_t i = 0; i < kRuns; ++i) {
    rig_.Sweep();
    End(runs[static_cast<size_t>(i * 7 % kRuns)]);
    Pass(1);
  }
  int64_t ended = 0;
  for (const SeenSpan& span : rig_.Spans()) {
    if (span.label != "main") continue;
    EXPECT_EQ(span.begin_ns, kEpochNs + ended * 7 % kRuns);
    EXPECT_EQ(span.end_ns, kEpochNs + kRuns + ended++);
    EXPECT_EQ(span.self_ns, span.duration_ns() - 1);
    EXPECT_EQ(span.tid, OwnTid());
  }
  EXPECT_EQ(ended, kRuns);
  EXPECT_EQ(rig_.Faults(), "");
}

}  // namespace
}  // namespace ringtrace::test
