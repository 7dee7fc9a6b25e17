// Pauses, one run in N, snapshots and the flight recorder.

#include <thread>

#include "core/record/limits.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ringtrace/listener.h"
#include "tests/support/net.h"
#include "tests/support/read_json.h"
#include "tests/support/rig.h"
#include "tests/support/temp_dir.h"

namespace ringtrace::test {
namespace {

void InferByMacros(const Net& net, int64_t ns = 1000) {
  RINGTRACE_RUN(run, net.main);
  RINGTRACE_STEP(run, net.loop);
  RINGTRACE_RUN(inner, net.body);
  RINGTRACE_OP(inner, net.add);
  Pass(ns);
}

void InferByTokens(const Net& net) {
  const Token run = Begin(net.main);
  const Token op = Begin(run.run(), net.loop);
  End(Begin(net.body));
  End(op);
  End(run);
}

int CountOf(Rig& rig, const std::string& label) {
  int count = 0;
  for (const SeenSpan& span : rig.Spans()) {
    count += span.label == label ? 1 : 0;
    EXPECT_EQ(span.run_info.outermost(),
              span.label == "main" || span.label == "While");
  }
  return count;
}

TEST(PauseTest, RunsAreRecordedWholeOrNotAtAll) {
  Rig rig;
  const Net net;
  {
    RINGTRACE_RUN(run, net.main);
    Pause();
    RINGTRACE_STEP(run, net.loop);
    RINGTRACE_RUN(inner, net.body);
    RINGTRACE_INSTANT("paused");
  }
  InferByMacros(net);
  InferByTokens(net);
  {
    RINGTRACE_RUN(run, net.main);
    Resume();
    RINGTRACE_STEP(run, net.loop);
    RINGTRACE_RUN(inner, net.body);
    RINGTRACE_INSTANT("resumed");
  }
  InferByTokens(net);
  EXPECT_EQ(CountOf(rig, "main"), 2);
  EXPECT_EQ(CountOf(rig, "While"), 2);
  EXPECT_EQ(CountOf(rig, "body"), 2);
  EXPECT_THAT(rig.seen.instants, testing::ElementsAre("resumed"));
  EXPECT_EQ(rig.Faults(), "paused 1");
}

TEST(PauseTest, APauseBeforeStartHolds) {
  Pause();
  Rig rig;
  RINGTRACE_INSTANT("early");
  Resume();
  RINGTRACE_INSTANT("late");
  rig.Finish();
  EXPECT_THAT(rig.seen.instants, testing::ElementsAre("late"));
}

TEST(PauseTest, RunsThatEndOutOfOrderOrNeverDoNotSilenceTheThread) {
  Rig rig;
  const Net net;
  Pause();
  auto first = std::make_unique<internal::RunGuard>(net.main);
  auto second = std::make_unique<internal::RunGuard>(net.main);
  first.reset();
  second.reset();
  Resume();
  InferByMacros(net);

  // As after longjmp, a guard is made over one that was never destroyed.
  alignas(internal::RunGuard) char place[sizeof(internal::RunGuard)];
  Pause();
  new (place) internal::RunGuard(net.main);
  Resume();
  (new (place) internal::RunGuard(net.main))->~RunGuard();
  EXPECT_EQ(CountOf(rig, "main"), 2);
}

TEST(PauseTest, ARequestInFlightDoesNotDecideForAnotherSession) {
  Rig rig;
  const Net net;
  const Net other;
  Pause();
  const Token skipped = Begin(net.main);
  Resume();
  InferByTokens(other);
  End(skipped);
  EXPECT_EQ(CountOf(rig, "main"), 1);
}

TEST(PauseTest, ANestedRunFollowsItsCallerHoweverManyRunsOtherThreadsMake) {
  Rig rig;
  const Net net;
  const Net other;
  const Token run = Begin(net.main);
  const Token op = Begin(run.run(), net.loop);
  Pause();
  std::thread([&] {
    for (int i = 0; i < 50000; ++i) End(Begin(other.main));
  }).join();
  End(Begin(net.body));
  End(op);
  End(run);
  Resume();
  EXPECT_EQ(CountOf(rig, "body"), 1);
}

TEST(PauseTest, ANestedRunFollowsItsCallerHoweverManySessionsCameAndWent) {
  const Net net;
  // Two ids each, which takes them past all of the picker's places.
  for (size_t i = 0; i < internal::kMaxDefinitions / 2; ++i) {
    Session("request").AddSubgraph("main");
  }
  Rig rig;
  const Token run = Begin(net.main);
  const Token op = Begin(run.run(), net.loop);
  Pause();
  End(Begin(net.body));
  End(op);
  End(run);
  Resume();
  EXPECT_EQ(CountOf(rig, "body"), 1);
}

TEST(ListenerTest, OneThatWantsABlockedThreadsLockCostsDropsAndNoDeadlock) {
  Options options;
  options.formats = "none";
  options.overflow = "block";
  options.ring_kb = 4;
  ASSERT_TRUE(Start(options).ok);
  static std::mutex wanted;
  ringtrace_listener_info info = {};
  info.size = sizeof(info);
  info.notify = [](void*, const ringtrace_event*) {
    const std::lock_guard lock(wanted);
  };
  const ringtrace_listener listener = ringtrace_subscribe(&info);
  {
    const std::lock_guard lock(wanted);
    for (int i = 0; i < 5000; ++i) RINGTRACE_INSTANT("held");
    EXPECT_THAT(Stop().message,
                testing::HasSubstr("listener has not returned"));
  }
  ringtrace_unsubscribe(listener);
  const Result result = Stop();
  EXPECT_TRUE(result.ok);
  EXPECT_GT(result.dropped, 0U);
}

TEST(OneRunInTest, EachSubgraphGetsItsShareWithItsNestedRuns) {
  internal::RecordingSettings settings = InjectedSettings();
  settings.one_run_in = 10;
  Rig rig(settings);
  const Net first;
  const Net second;
  for (int i = 0; i < 100; ++i) {
    InferByMacros(first);
    InferByTokens(second);
  }
  EXPECT_EQ(CountOf(rig, "main"), 20);
  EXPECT_EQ(CountOf(rig, "body"), 20);
  EXPECT_EQ(CountOf(rig, "Add"), 10);
  EXPECT_EQ(rig.Faults(), "skipped_runs 180");
}

TEST(SnapshotTest, GivesTheStatisticsSoFarWithoutAFile) {
  std::vector<SpanStatistics> rows;
  EXPECT_FALSE(Snapshot(rows).ok);
  Options options;
  options.formats = "none";
  ASSERT_TRUE(StartInjected(options).ok);
  const Net net;
  InferByMacros(net, 2000);
  InferByMacros(net, 4000);
  EXPECT_TRUE(Snapshot(rows).ok);
  EXPECT_TRUE(Stop().ok);
  ASSERT_EQ(rows.size(), 4U);
  const SpanStatistics& add = rows[2];
  EXPECT_EQ(add.kind, SpanStatistics::Kind::kOp);
  EXPECT_EQ(add.session + "/" + add.subgraph + "/" + add.name,
            "net/body/$0 Add");
  EXPECT_EQ(add.count, 2U);
  EXPECT_EQ(add.self_us, 6);
  EXPECT_EQ(add.mean_us, 3);
  EXPECT_EQ(add.max_us, 4);
}

TEST(FlightTest, WritesTheLatestEventsAfterASlowRunAndOnRequestUpToTheCap) {
  const TempDir dir;
  Options options;
  options.output = dir.Path("p");
  options.formats = "flight";
  options.overflow = "block";
  options.flight_mb = 1;
  options.flight_limit_us = 50;
  options.flight_max_dumps = 2;
  ASSERT_TRUE(StartInjected(options).ok);
  const Net net;
  for (int i = 0; i < 5000; ++i) InferByMacros(net);
  Flush();
  EXPECT_THAT(dir.List(), testing::IsEmpty());
  InferByMacros(net, 51'000);
  RINGTRACE_INSTANT("after");
  EXPECT_TRUE(Dump().ok);
  EXPECT_THAT(Dump().message, testing::HasSubstr("RINGTRACE_FLIGHT_MAX_DUMPS"));
  EXPECT_TRUE(Stop().ok);

  EXPECT_THAT(dir.List(), testing::ElementsAre("p.flight1.chrome.json",
                                               "p.flight2.chrome.json"));
  const std::vector<Json> runs =
      ReadJson(dir.Path("p.flight1.chrome.json"))["traceEvents"].Where("name",
                                                                       "main");
  ASSERT_GT(runs.size(), 500U);
  EXPECT_LT(runs.size(), 5000U);
  EXPECT_EQ(runs.back()["dur"].number, 51);
  EXPECT_EQ(runs.back()["args"]["run"].integer, 5000);
  EXPECT_THAT(ReadFile(dir.Path("p.flight2.chrome.json")),
              testing::HasSubstr("after"));
}

}  // namespace
}  // namespace ringtrace::test
