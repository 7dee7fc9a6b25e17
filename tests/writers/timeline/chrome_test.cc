// What the timeline says.

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "absl/strings/str_cat.h"
#include "tests/writers/formats_fixture.h"
#include "writers/timeline/tie_order.h"

namespace ringtrace::internal {
namespace {

using test::Json;
using ::testing::ElementsAre;

TEST_F(Formats, ChromeHasEachSessionOnItsOwnLane) {
  PlayLoop();
  Add(ScopeSpan("decode", 200001, 200003));
  Out().OnInstant(Instant("frame", 5));
  Finish();
  const Json chrome = Chrome();
  const Json op = chrome["traceEvents"].Where("cat", "op").at(0);
  EXPECT_EQ(op["name"].text, "$6 Conv2D (+2)");
  EXPECT_EQ(op["pid"].integer, (1 << 22) + 1);
  EXPECT_EQ(op["tid"].integer, 101);
  EXPECT_EQ(op["ts"].number, 1);
  EXPECT_EQ(op["dur"].number, 50.5);
  EXPECT_THAT(op["args"].keys,
              ElementsAre("session", "subgraph", "run", "backend",
                          "input_shape_0", "input_shape_1"));
  EXPECT_EQ(op["args"]["backend"].text, "acl_cl");
  EXPECT_EQ(op["args"]["input_shape_0"].text, "shape(1 224 224 3)");
  EXPECT_EQ(PlaceName(chrome, op, "process_name"), "mobilenet_v2 (session 0)");
  EXPECT_EQ(PlaceName(chrome, op, "thread_name"), "worker");
  const Json run = chrome["traceEvents"].Where("cat", "run").at(1);
  EXPECT_EQ(run["name"].text, "body");
  EXPECT_EQ(run["args"]["subgraph"].integer, 1);
  EXPECT_EQ(run["args"]["run"].integer, 1);
  const Json scope = chrome["traceEvents"].Where("cat", "scope").at(0);
  EXPECT_EQ(scope["pid"].integer, 100);
  EXPECT_EQ(PlaceName(chrome, scope, "process_name"), "app");
  EXPECT_EQ(chrome["traceEvents"].Where("ph", "i").at(0)["ts"].number, 0.005);
  EXPECT_TRUE(chrome["otherData"]["complete"].boolean);
  EXPECT_EQ(chrome["otherData"]["clock"].text, "tsc");
  EXPECT_EQ(chrome["otherData"]["span_cost_ns"].integer, 26);
}

TEST_F(Formats, ChromeMarksSpansThatAreNotCounted) {
  RunInfo run = NewRun(AddSession("net"), 0);
  run.warmup = true;
  SpanEvent span = RunSpan(run, 0, 5);
  span.ending = Ending::kUnfinished;
  Add(span);
  span = ScopeSpan("jump", 6, 7);
  span.ending = Ending::kClockStep;
  Add(span);
  Finish();
  EXPECT_TRUE(Spans().at(0)["args"]["warmup"].boolean);
  EXPECT_TRUE(Spans().at(0)["args"]["unfinished"].boolean);
  EXPECT_THAT(Spans().at(1)["args"].keys, ElementsAre("clock_step"));
}

TEST_F(Formats, NothingOverlapsOnASideTrack) {
  const SubgraphDef* main = AddSession("net");
  const OpDef* op = trace.catalog.AddOp(main, 0, "Conv2D");
  const RunInfo run = NewRun(main, 0);
  std::minstd_rand random(1);
  for (int64_t i = 0; i < 400; ++i) {
    const int64_t begin = (i + static_cast<int64_t>(random() % 9)) * 1000;
    const int64_t length = static_cast<int64_t>(random() % 9) * 1000;
    SpanEvent span = OpSpan(run, op, begin, begin + length);
    span.placement = i % 2 ? Placement::kDetached : Placement::kDevice;
    span.name = i % 2 ? nullptr : trace.catalog.AddName("gpu");
    Add(span);
  }
  Finish();
  const std::vector<Json> spans = Spans();
  ASSERT_EQ(spans.size(), 400U);
  std::map<int64_t, double> ends;
  for (const Json& span : spans) {
    double& end = ends[span["tid"].integer];
    EXPECT_GE(span["ts"].number, end);
    end = span["ts"].number + span["dur"].number;
  }
  EXPECT_EQ(ends.count(101), 0U);
  EXPECT_LT(ends.size(), 24U);
  EXPECT_EQ(PlaceName(Chrome(), spans[0], "thread_name"), "gpu");
  EXPECT_EQ(PlaceName(Chrome(), spans[1], "thread_name"), "detached ops");
  EXPECT_EQ(spans[1]["args"]["thread"].integer, 101);
}

TEST_F(Formats, ATiedSpanFollowsItsParentEvenAcrossATick) {
  Add(AtDepth(ScopeSpan("inner", 5, 5), 2, true));
  Tick();
  Add(AtDepth(ScopeSpan("middle", 5, 5), 1, true));
  Add(AtDepth(ScopeSpan("outer", 5, 5), 0, false));
  Add(ScopeSpan("next", 6, 7));
  Tick();
  EXPECT_THAT(SpanNames(), ElementsAre("outer", "middle", "inner", "next"));
}

TEST_F(Formats, TiedSiblingsAreEachFollowedByTheirOwnChildren) {
  Add(AtDepth(ScopeSpan("in a", 5, 5), 2, true));
  Add(AtDepth(ScopeSpan("a", 5, 5), 1, true));
  Add(AtDepth(ScopeSpan("in b", 5, 9), 2, true));
  Add(AtDepth(ScopeSpan("b", 5, 9), 1, true));
  Add(AtDepth(ScopeSpan("outer", 5, 9), 0, false));
  Finish();
  EXPECT_THAT(SpanNames(), ElementsAre("outer", "a", "in a", "b", "in b"));
}

TEST_F(Formats, ATiedSpanWaitsForARunThatComesLate) {
  Add(AtDepth(ScopeSpan("op", 5, 9), 2, true));
  Add(AtDepth(ScopeSpan("while", 5, 9), 0, false));
  Add(AtDepth(ScopeSpan("run", 5, 9), 1, true));
  Finish();
  EXPECT_THAT(SpanNames(), ElementsAre("while", "run", "op"));
}

TEST_F(Formats, ATiedSpanWithoutAParentIsNotHeldForLong) {
  Add(AtDepth(ScopeSpan("a", 5, 6), 1, true));
  Tick();
  Tick();
  EXPECT_THAT(SpanNames(), ElementsAre("a"));
  Add(AtDepth(ScopeSpan("b", 7, 8), 1, true));
  Refresh();
  EXPECT_THAT(SpanNames(), ElementsAre("a", "b"));

  TieOrder ties(100'000);
  std::string out;
  for (int i = 0; i < 1000; ++i) {
    out.append(1000, 'x');
    ties.Arrange(AtDepth(Timed(i, i, 0), 1, true), out, out.size() - 1000);
    ASSERT_LE(ties.held_bytes(), 100'000U);
  }
  EXPECT_EQ(out.size() + ties.held_bytes(), 1000000U);
}

TEST_F(Formats, EachOfManyThreadsIsNamedAndAReusedTidIsRenamed) {
  for (uint32_t tid = 1; tid <= 5000; ++tid) {
    thread.tid = tid;
    Add(ScopeSpan("work", 0, 1));
  }
  thread.name = trace.catalog.AddName("heir");
  Add(ScopeSpan("work", 2, 3));
  Finish();
  const auto names = Chrome()["traceEvents"].Where("name", "thread_name");
  ASSERT_EQ(names.size(), 5001U);
  EXPECT_EQ(names.back()["args"]["name"].text, "heir");
}

TEST_F(Formats, ProcessesWithOnePidGetSeparateLanes) {
  Add(ScopeSpan("a", 0, 5));
  thread.process = trace.catalog.AddProcess(*process);
  Add(ScopeSpan("b", 3, 8));
  Finish();
  EXPECT_NE(Spans().at(0)["pid"].integer, Spans().at(1)["pid"].integer);
}

TEST_F(Formats, BuiltInCountersAppearOnlyWhenTheyChange) {
  for (const int64_t value : {7, 7, 8}) {
    Out().OnCounter(Counter("rss", value, true));
    Out().OnCounter(Counter("rss", value));
  }
  Finish();
  EXPECT_EQ(Chrome()["traceEvents"].Where("name", "rss").size(), 2U);
  EXPECT_EQ(Chrome()["traceEvents"].Where("name", "rss (user)").size(), 3U);
  const Json rss = Snpe()["Execution_Data"]["memory"]["rss"];
  EXPECT_EQ(rss["Avg_Size"].integer, 7);
  EXPECT_EQ(rss["Max_Size"].integer, 8);
  EXPECT_EQ(rss["Runtime"].text, "NA");
}

TEST_F(Formats, CountersThatAreNotFiniteStayVisibleInStrictJson) {
  for (const double value : {0.1, std::nan(""), -HUGE_VAL, 1.0 / 3}) {
    Out().OnCounter(Counter("loss", value));
  }
  Finish();
  const auto events = Chrome()["traceEvents"].Where("name", "loss");
  ASSERT_EQ(events.size(), 4U);
  EXPECT_EQ(events[1]["ph"].text, "i");
  EXPECT_EQ(events[1]["args"]["value"].text, "NaN");
  EXPECT_EQ(events[2]["args"]["value"].text, "-Infinity");
  EXPECT_EQ(events[3]["args"]["value"].number, 1.0 / 3);
  EXPECT_THAT(Report().Table("Counters").rows.at(0),
              ElementsAre("loss", "2", "0.1", "0.216667", "0.33333333333333331",
                          "0.33333333333333331", "2"));
}

}  // namespace
}  // namespace ringtrace::internal
