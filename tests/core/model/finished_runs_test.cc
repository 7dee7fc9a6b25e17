// Runs and ops that are reported afterwards, with their times.

#include "core/model/finished_runs.h"

#include <cstdint>
#include <limits>
#include <string>

#include "gtest/gtest.h"
#include "tests/core/include/allocations.h"
#include "tests/support/net.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

using internal::Fault;
using internal::Placement;

// The injected clock, `us` microseconds after it started.
int64_t AtUs(int64_t us) { return kEpochNs + us * 1000; }

// main 0-90 > Conv 0-20, While 30-80 > body 40-70 > Add 45-65, from `us` on.
// Children come first, as in ONNX Runtime's profile.
void ReportNestedRun(const Net& net, int64_t us = 0) {
  const Token outer = FinishedRun(net.main, AtUs(us), AtUs(us + 90));
  const Token inner = FinishedRun(net.body, AtUs(us + 40), AtUs(us + 70));
  FinishedOp(inner.run(), net.add, AtUs(us + 45), AtUs(us + 65));
  End(inner);
  FinishedOp(outer.run(), net.loop, AtUs(us + 30), AtUs(us + 80));
  FinishedOp(outer.run(), net.conv, AtUs(us), AtUs(us + 20));
  SetItems(outer.run(), 7);
  End(outer);
}

void ExpectNestedSelfTimes(Rig& rig, int nth = 0) {
  EXPECT_EQ(rig.Span("main", nth).self_ns, 20000);
  EXPECT_EQ(rig.Span("Conv", nth).self_ns, 20000);
  EXPECT_EQ(rig.Span("While", nth).self_ns, 20000);
  EXPECT_EQ(rig.Span("body", nth).self_ns, 10000);
  EXPECT_EQ(rig.Span("Add", nth).self_ns, 20000);
  EXPECT_EQ(rig.Span("body", nth).run_info.root,
            rig.Span("main", nth).run_info.serial);
}

TEST(FinishedRunsTest, NestOnTheThreadsTrackInsideItsOpenSpans) {
  Rig rig;
  Net net;
  {
    RINGTRACE_SCOPE("frame");
    Pass(100'000);
    RINGTRACE_COUNTER("no span", 1);
    ReportNestedRun(net);
  }
  ExpectNestedSelfTimes(rig);
  EXPECT_EQ(rig.Span("frame").self_ns, 10000);
  EXPECT_TRUE(rig.Span("main").tied);
  EXPECT_EQ(rig.Span("main").run_info.items, 7U);
  EXPECT_EQ(rig.Span("Add").depth, 4U);
  std::string order;
  for (const SeenSpan& span : rig.Spans()) {
    order += span.label + " ";
    EXPECT_EQ(span.placement, Placement::kThread);
    EXPECT_EQ(span.tid, rig.Span("frame").tid);
  }
  EXPECT_EQ(order, "Conv Add body While main frame ");
  EXPECT_EQ(rig.Faults(), "");
}

TEST(FinishedRunsTest, ShareNumbersAndWarmUpsWithLiveRuns) {
  Rig rig(InjectedSettings(), 1);
  Net net;
  Pass(100'000);
  ReportNestedRun(net);
  rig.Sweep();
  rig.Sweep();
  EXPECT_EQ(rig.seen.spans.size(), 5U);
  End(Begin(net.main));
  EXPECT_TRUE(rig.Span("Add").run_info.warmup);
  EXPECT_FALSE(rig.Span("main", 1).run_info.warmup);
  EXPECT_EQ(rig.Span("main", 1).run_info.number, 1U);
}

TEST(FinishedRunsTest, OpsAndRunsCanBeReportedForALiveRun) {
  Rig rig;
  Net net;
  {
    RINGTRACE_RUN(run, net.main);
    Pass(90'000);
    const Token inner = FinishedRun(net.body, AtUs(40), AtUs(70));
    FinishedOp(inner.run(), net.add, AtUs(45), AtUs(65));
    End(inner);
    rig.Sweep();
    FinishedOp(run, net.conv, AtUs(0), AtUs(20));
    FinishedOp(run, net.loop, AtUs(30), AtUs(80));
  }
  ExpectNestedSelfTimes(rig);
  EXPECT_EQ(rig.Span("Add").tid, rig.Span("main").tid);
  EXPECT_EQ(rig.Spans().back().label, "main");
  EXPECT_EQ(rig.Faults(), "");
}

TEST(FinishedRunsTest, ALiveOpLosesTheTimeOfOpsReportedInIt) {
  Rig rig;
  Net net;
  Worker worker;
  {
    RINGTRACE_RUN(run, net.main);
    {
      RINGTRACE_OP(run, net.loop);
      Pass(50'000);
      FinishedOp(run, net.conv, AtUs(10), AtUs(40));
    }
    Pass(50'000);
    worker.Do([&] { FinishedOp(run, net.relu, AtUs(45), AtUs(75)); });
  }
  EXPECT_EQ(rig.Span("While").self_ns, 20000);
  EXPECT_EQ(rig.Span("main").self_ns, 25000);
  EXPECT_FALSE(rig.Span("Relu").run_info.delivered);
  EXPECT_NE(rig.Span("Relu").tid, rig.Span("main").tid);
}

TEST(FinishedRunsTest, WhatOverlapsTheThreadsSpansGoesBesideThemWhole) {
  Rig rig;
  Net net;
  Pass(50'000);
  {
    RINGTRACE_SCOPE("live");
    Pass(300'000);
  }
  ReportNestedRun(net, 0);
  ReportNestedRun(net, 10);
  ReportNestedRun(net, 200);
  ReportNestedRun(net, 400);  // In the future.
  for (int i = 0; i < 4; ++i) {
    ExpectNestedSelfTimes(rig, i);
    EXPECT_NE(rig.Span("main", i).tid, rig.Span("live").tid);
    EXPECT_EQ(rig.Span("Add", i).tid, rig.Span("main", i).tid);
  }
  EXPECT_NE(rig.Span("main", 1).tid, rig.Span("main", 0).tid);
  EXPECT_EQ(rig.Span("main", 2).tid, rig.Span("main", 0).tid);
  EXPECT_EQ(rig.Span("live").self_ns, 300000);
  EXPECT_EQ(rig.Faults(), "");
}

TEST(FinishedRunsTest, ClockNoiseAndRoundingDoNotBreakTheNesting) {
  Rig rig;
  Net net;
  Pass(100);
  {
    RINGTRACE_SCOPE("frame");
    Pass(100'000);
    const Token token = FinishedRun(net.main, AtUs(0), AtUs(90));
    FinishedOp(token.run(), net.conv, AtUs(81), AtUs(91));
    End(token);
  }
  EXPECT_EQ(rig.Span("main").tid, rig.Span("frame").tid);
  EXPECT_EQ(rig.Span("main").begin_ns, rig.Span("frame").begin_ns);
  EXPECT_EQ(rig.Span("Conv").begin_ns, AtUs(80));
  EXPECT_EQ(rig.Span("Conv").self_ns, 10000);
}

TEST(FinishedRunsTest, OpsSideBySideAndOnADeviceCoverTheRunOnce) {
  Rig rig;
  Net net;
  Pass(100'000);
  const Token token = FinishedRun(net.main, AtUs(0), AtUs(100));
  DeviceOp(token.run(), net.loop, Name("gpu"), AtUs(50), AtUs(90));
  FinishedOp(token.run(), net.conv, AtUs(0), AtUs(40));
  FinishedOp(token.run(), net.relu, AtUs(20), AtUs(60));
  End(token);
  EXPECT_EQ(rig.Span("Relu").placement, Placement::kDetached);
  EXPECT_EQ(rig.Span("While").placement, Placement::kDevice);
  EXPECT_EQ(rig.Span("Conv").self_ns, 40000);
  EXPECT_EQ(rig.Span("main").self_ns, 10000);
}

TEST(FinishedRunsTest, MistakesAreCounted) {
  Rig rig;
  Net net;
  Pass(100'000);
  const Token backwards = FinishedRun(net.main, AtUs(9), AtUs(1));
  FinishedOp(backwards.run(), net.conv, AtUs(2), AtUs(3));
  End(backwards);
  End(FinishedRun(net.main, 0, std::numeric_limits<int64_t>::max()));
  End(FinishedRun(Subgraph(), AtUs(0), AtUs(1)));
  const Token token = FinishedRun(net.main, AtUs(10), AtUs(20));
  FinishedOp(token.run(), net.conv, -1, AtUs(12));
  FinishedOp(token.run(), net.conv, AtUs(15), AtUs(25));
  FinishedOp(token.run(), net.add, AtUs(11), AtUs(12));
  End(token);
  FinishedOp(token.run(), net.conv, AtUs(11), AtUs(12));
  End(token);
  EXPECT_EQ(rig.Spans().size(), 1U);
  EXPECT_EQ(rig.Faults(), "bad_handles 3, bad_ends 1, bad_times 5");
}

TEST(FinishedRunsTest, ARunWhoseTokenIsNeverEndedIsStillDelivered) {
  Rig rig;
  Net net;
  Pass(1'000'000);
  for (int i = 0; i < 300; ++i) FinishedRun(net.main, AtUs(i), AtUs(i + 1));
  rig.Sweep();
  rig.Sweep();
  EXPECT_GE(rig.seen.spans.size(), 200U);
  EXPECT_EQ(rig.Spans().size(), 300U);
}

TEST(FinishedRunsTest, OpsBeyondTheLimitAreDropped) {
  Rig rig;
  Net net;
  constexpr auto kOps = int64_t{internal::FinishedRuns::kMaxHeldSpans} + 4;
  Pass(kOps);
  const Token token = FinishedRun(net.main, kEpochNs, kEpochNs + kOps);
  for (int64_t i = 0; i < kOps; ++i) {
    FinishedOp(token.run(), net.conv, kEpochNs + i, kEpochNs + i + 1);
    if (i % 500 == 0) rig.Sweep();
  }
  End(token);
  EXPECT_EQ(rig.Faults(), "dropped 5");
}

TEST(FinishedRunsTest, ObeyPausesAndOneRunInWithTheirNestedRuns) {
  internal::RecordingSettings settings = InjectedSettings();
  settings.one_run_in = 4;
  Rig rig(settings);
  Net net;
  Pass(1'000'000);
  Pause();
  ReportNestedRun(net);
  Resume();
  for (int i = 1; i <= 8; ++i) ReportNestedRun(net, i * 100);
  EXPECT_EQ(rig.Spans().size(), 10U);
  ExpectNestedSelfTimes(rig, 1);
  EXPECT_EQ(rig.Count(Fault::kSkippedRun), 6U);
}

TEST(FinishedRunsTest, AFullRingDropsAndCountsEverySpanThatItLoses) {
  Rig rig(InjectedSettings(64));
  Net net;
  Pass(1'000'000);
  for (int i = 0; i < 9; ++i) {
    const Token token = FinishedRun(net.main, AtUs(i * 9), AtUs(i * 9 + 8));
    FinishedOp(token.run(), net.conv, AtUs(i * 9), AtUs(i * 9 + 1));
    FinishedOp(token.run(), net.relu, AtUs(i * 9 + 1), AtUs(i * 9 + 2));
    End(token);
  }
  EXPECT_GT(rig.Count(Fault::kDropped), 0U);
  EXPECT_EQ(rig.Spans().size() + rig.Count(Fault::kDropped), 27U);
}

int usage_reads = 0;

TEST(FinishedRunsTest, RecordingAllocatesNothingAndReadsNoUsage) {
  internal::RecordingSettings settings = InjectedSettings();
  settings.read_thread_usage = [] {
    ++usage_reads;
    return FakeThreadUsage();
  };
  Rig rig(settings);
  Net net;
  RINGTRACE_INSTANT("the thread's first event");
  Pass(100'000'000);
  usage_reads = 0;
  EXPECT_EQ(AllocationsIn([&] { ReportNestedRun(net); }), 0U);
  EXPECT_EQ(usage_reads, 0);
  End(Begin(net.main));
  EXPECT_GT(usage_reads, 0);
}

}  // namespace
}  // namespace ringtrace::test
