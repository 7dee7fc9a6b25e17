// The format "one".

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/stats/runs/open_runs.h"
#include "tests/support/net.h"
#include "tests/tools/readers/reading.h"
#include "tests/writers/formats_fixture.h"

namespace ringtrace::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class OneFiles : public Formats {
 protected:
  OneFiles() { config_.formats = {"one"}; }

  // "B 60 #0 model $1 subg".
  std::vector<std::string> Edges() const {
    std::vector<std::string> edges;
    const test::Json chrome = Chrome();
    for (const test::Json& event : chrome["traceEvents"].items) {
      if (event.keys.empty()) continue;
      edges.push_back(absl::StrCat(event["ph"].text, " ", event["ts"].text, " ",
                                   event["name"].text));
    }
    return edges;
  }

  std::vector<std::string> TableLines(absl::string_view start) const {
    std::vector<std::string> lines;
    const std::string text = RawReport();
    for (const absl::string_view line : absl::StrSplit(text, '\n')) {
      if (absl::StartsWith(line, start)) lines.emplace_back(line);
    }
    return lines;
  }

  FileReading ReadBack() const {
    return FileReading(dir_.Path("p.chrome.json"));
  }
};

TEST_F(OneFiles, HaveTheLayoutOfOneToTheByte) {
  AddSession("idle");
  const SubgraphDef* main = AddSession("net");
  OpDetails details;
  details.backend = "acl_cl";
  details.fused = 3;
  details.input_shapes = {{1, 8, 3}, {3}};
  details.output_shapes = {{1}};
  const RunInfo run = NewRun(main, 4);
  // 1.2 us, between readings of the clock that are 2 apart.
  SpanEvent op = OpSpan(run, trace.catalog.AddOp(main, 6, "Conv2D", details),
                        11'900, 13'100);
  op.before = {2000, 10};
  op.after = {2400, 110};
  Add(op);
  Add(RunSpan(run, 10'000, 16'999));
  Finish();

  EXPECT_THAT(dir_.List(),
              ElementsAre("p.chrome.json", "p.json", "p.table.md"));
  const std::string graph =
      R"(    { "name" : "#0 model $0 subg", "pid" : "0", )"
      R"("tid" : "$1 sess, #0 model $0 subg", "ph" : )";
  const std::string conv =
      R"(    { "name" : "@6 Conv2D", "pid" : "0", )"
      R"("tid" : "$1 sess, #0 model $0 subg, acl_cl", "ph" : )";
  const std::string args =
      R"("session" : "1", "model" : "0", "subgraph" : "0"} },)"
      "\n";
  EXPECT_EQ(test::ReadFile(dir_.Path("p.chrome.json")),
            absl::StrCat("{\n  \"traceEvents\": [\n",
                         graph + R"("B", "ts" : "10", "args" : { )" + args,
                         conv + R"("B", "ts" : "11", "args" : { )",
                         R"x("input_shape_0" : "shape(1 8 3)", )x",
                         R"x("input_shape_1" : "shape(3)", )x" + args,
                         conv + R"("E", "ts" : "13", "args" : { )" + args,
                         graph + R"("E", "ts" : "16", "args" : { )" + args,
                         "    { }\n  ]\n}\n"));
  EXPECT_EQ(RawReport(),
            "# Session: 1, Subgraph: 0, Running count: 4\n"
            "| latency(us) | rss_min(kb) | rss_max(kb) | page_reclaims_min | "
            "page_reclaims_max | \n"
            "| ----------- | ------- | ------- | ----------------- | "
            "----------------- | \n"
            "| 6 | 0 | 0 | 0 | 0 | \n"
            "\n"
            "## Op \n"
            "| Op name | backend | latency(us) | latency(%) | rss_min(kb) | "
            "rss_max(kb) | page_reclaims_min | page_reclaims_max | \n"
            "| ------- | ------- | ----------- | ----------- | ------- | "
            "------- | ----------------- | ----------------- | \n"
            "| #0 model $0 subgraph @6 Conv2D | acl_cl | 2 | 33.333333 | 2000 "
            "| 2400 | 10 | 110 | \n"
            "\n");
}

TEST_F(OneFiles, TheSummaryHasOnlyTheRowsThatOneHas) {
  PlayLoop();
  for (const char* name : {"maxrss", "minflt", "rss"}) {
    Out().OnCounter(Counter(name, int64_t{7}, true));
  }
  Finish();
  const test::Json summary = test::ReadJson(dir_.Path("p.json"));
  const test::Json& data = summary["Execution_Data"];
  EXPECT_THAT(data["runtime"].keys, ElementsAre("Graph"));
  EXPECT_THAT(data["memory"].keys, ElementsAre("maxrss", "minflt"));
  EXPECT_EQ(data["acl_cl"]["$0 subgraph $6 Conv2D"]["Avg_Time"].integer, 50);
}

TEST_F(OneFiles, ANestedRunIsWholeAndHasItsOwnTable) {
  PlayLoop();
  Finish();
  EXPECT_THAT(
      Edges(),
      ElementsAre("B 60 #0 model $1 subg", "B 61 @0 Add", "E 66 @0 Add",
                  "E 70 #0 model $1 subg", "B 70 #0 model $1 subg",
                  "B 71 @0 Add", "E 79 @0 Add", "E 80 #0 model $1 subg",
                  "B 0 #0 model $0 subg", "B 1 @6 Conv2D", "E 51 @6 Conv2D",
                  "B 55 @7 While", "E 95 @7 While", "E 100 #0 model $0 subg"));
  EXPECT_THAT(TableLines("# "),
              ElementsAre("# Session: 0, Subgraph: 1, Running count: 0",
                          "# Session: 0, Subgraph: 1, Running count: 1",
                          "# Session: 0, Subgraph: 0, Running count: 0"));
}

TEST_F(OneFiles, EveryRunHasATableWarmUpsToo) {
  const SubgraphDef* main = AddSession("net");
  const OpDef* op = trace.catalog.AddOp(main, 0, "Add");
  for (int i = 0; i < 30; ++i) {
    RunInfo run = NewRun(main, static_cast<uint64_t>(i));
    run.warmup = i < 3;
    Add(OpSpan(run, op, 0, 0));
    Add(RunSpan(run, 0, 0));
  }
  Finish();
  EXPECT_EQ(
      TableLines("| #0 model $0 subgraph @0 Add | cpu | 0 | 0.000000 |").size(),
      30U);
}

TEST_F(OneFiles, NamesStayText) {
  const std::string name = "a|b \"c\" \\ <i>\n$x$";
  const SubgraphDef* main = AddSession("net");
  OpDetails details;
  details.backend = "g|\"pu";
  const RunInfo run = NewRun(main, 0);
  Add(OpSpan(run, trace.catalog.AddOp(main, 0, name, details), 1000, 2000));
  Add(RunSpan(run, 0, 3000));
  Finish();
  EXPECT_EQ(ReadBack().Spans(name).size(), 1U);
  EXPECT_EQ(Chrome()["traceEvents"].items.at(1)["tid"].text,
            "$0 sess, #0 model $0 subg, g|\"pu");
  EXPECT_THAT(
      TableLines("| #"),
      ElementsAre(HasSubstr(R"(@0 a\|b "c" \\ \<i>\n\$x\$ | g\|"pu | 1 |)")));
}

TEST_F(OneFiles, AreWholeWhileARunIsOpenAndSaySo) {
  const SubgraphDef* main = AddSession("net");
  const OpDef* op = trace.catalog.AddOp(main, 0, "Add");
  Add(RunSpan(NewRun(main, 0), 0, 1000));
  const RunInfo open = NewRun(main, 1);
  Add(OpSpan(open, op, 2000, 3000));
  Tick();
  const std::vector<std::string> first = {"B 0 #0 model $0 subg",
                                          "E 1 #0 model $0 subg"};
  EXPECT_EQ(Edges(), first);
  EXPECT_THAT(ReadBack().notes, ElementsAre(HasSubstr("not complete")));
  EXPECT_THAT(RawReport(),
              EndsWith("\n\nIncomplete. The recording has not ended.\n"));

  SpanEvent unfinished = RunSpan(open, 2000, 9000);
  unfinished.ending = Ending::kUnfinished;
  Add(unfinished);
  trace.faults[Fault::kDropped] = 12;
  Finish();
  EXPECT_EQ(Edges(), first);
  EXPECT_EQ(ReadBack().trace.faults[Fault::kDropped], 12U);
  EXPECT_THAT(RawReport(), EndsWith("\n\nIncomplete. Events dropped: 12.\n"));
}

TEST_F(OneFiles, AnOpThatCannotWaitForItsRunIsStillOnTheTimeline) {
  const SubgraphDef* main = AddSession("net");
  const OpDef* op = trace.catalog.AddOp(main, 0, "Add");
  RunInfo run = NewRun(main, 0);
  for (size_t i = 0; i <= OpenRuns::kMaxOpsPerRun; ++i)
    Add(OpSpan(run, op, 1000, 2000));
  Add(RunSpan(run, 0, 3000));
  run.delivered = true;
  Add(OpSpan(run, op, 2000, 3000));
  Finish();
  const std::string text = test::ReadFile(dir_.Path("p.chrome.json"));
  EXPECT_EQ(std::count(text.begin(), text.end(), '@'), 2 * 10'002);
  EXPECT_THAT(RawReport(), EndsWith("Ops left out of their run's table: 2.\n"));
}

TEST_F(OneFiles, EndWithAWholeRunAtTheLimitAndCountTheRest) {
  constexpr size_t kRuns = 1000;
  config_.part_mb = 1;
  const SubgraphDef* main = AddSession("net");
  const OpDef* op = trace.catalog.AddOp(main, 0, std::string(1000, 'x'));
  ::testing::internal::CaptureStderr();
  for (size_t i = 0; i < kRuns; ++i) {
    const RunInfo run = NewRun(main, i);
    Add(OpSpan(run, op, 1000, 2000));
    Add(RunSpan(run, 0, 3000));
  }
  Finish();
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              HasSubstr("p.table.md has reached 1 MB"));
  for (const char* name : {"p.chrome.json", "p.table.md"}) {
    EXPECT_LE(std::filesystem::file_size(dir_.Path(name)), 1U << 20);
    EXPECT_GT(std::filesystem::file_size(dir_.Path(name)), 1'000'000U);
  }
  const size_t tables = TableLines("# ").size();
  EXPECT_EQ(TableLines("| #").size(), tables);
  EXPECT_THAT(RawReport(),
              EndsWith(absl::StrCat(
                  "\n\nIncomplete. Runs left out at the limit on size: ",
                  kRuns - tables, ".\n")));
  const auto omitted =
      static_cast<size_t>(Chrome()["otherData"]["omitted_runs"].integer);
  EXPECT_EQ(Edges().size(), 4 * (kRuns - omitted));
  EXPECT_THAT(ReadBack().notes, ElementsAre(HasSubstr("runs left out")));
}

TEST_F(OneFiles, CannotShareTheirNamesWithOurOwn) {
  for (const char* formats : {"one,chrome", "markdown,one"}) {
    EXPECT_THAT(SetOption("RINGTRACE_FORMATS", formats, config_),
                HasSubstr("one goes with neither"));
  }
  EXPECT_EQ(SetOption("RINGTRACE_FORMATS", "one,snpe,html", config_), "");
}

// Each span with its session, run and times, but not the names of subgraphs.
std::vector<std::string> SpansAsOneKnowsThem(const FileReading& read) {
  std::vector<std::string> lines;
  for (const test::SeenSpan& span : read.seen.spans) {
    const RunInfo& run = span.run_info;
    lines.push_back(absl::StrCat(
        run.session, "/", run.subgraph != nullptr ? run.subgraph->index : 99,
        run.outermost() ? " " : " nested ", span.op ? span.op->label : "run",
        " ", span.begin_ns, "+", span.duration_ns()));
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

TEST(OneRoundTrip, OurReaderFindsTheSpansThatACaptureHas) {
  const test::TempDir dir;
  Options options;
  options.output = dir.Path("p");
  options.formats = "one,capture";
  ASSERT_TRUE(test::StartInjected(options).ok);
  {
    test::Net first;
    test::Net second;
    const Op shouted = second.main.AddOp("WHILE");
    test::Worker other;
    const auto infer = [](const test::Net& net, Op loop, int64_t ns) {
      RINGTRACE_RUN(run, net.main);
      RINGTRACE_STEP(run, net.conv);
      test::Pass(ns);
      RINGTRACE_STEP(run, net.relu);
      RINGTRACE_STEP(run, loop);
      for (int i = 0; i < 2; ++i) {
        RINGTRACE_RUN(body, net.body);
        RINGTRACE_OP(body, net.add);
        test::Pass(2000);
      }
    };
    for (int64_t i = 1; i <= 3; ++i) {
      infer(first, first.loop, i * 1000);
      other.Do([&] { infer(second, shouted, i * 7000); });
    }
    // Two threads in one subgraph, whose runs and ops cross.
    const Token early = Begin(first.main);
    const Token early_op = Begin(early.run(), first.conv);
    test::Pass(5000);
    Token late;
    Token late_op;
    other.Do([&] {
      late = Begin(first.main);
      late_op = Begin(late.run(), first.conv);
    });
    test::Pass(3000);
    End(early_op);
    End(early);
    test::Pass(9000);
    other.Do([&] {
      End(late_op);
      End(late);
    });
  }
  ASSERT_TRUE(Stop().ok);
  const FileReading one(dir.Path("p.chrome.json"));
  EXPECT_EQ(one.error, "");
  EXPECT_THAT(one.notes, IsEmpty());
  EXPECT_EQ(one.seen.spans.size(), 52U);
  EXPECT_THAT(SpansAsOneKnowsThem(one),
              ::testing::ContainerEq(
                  SpansAsOneKnowsThem(FileReading(dir.Path("p.rtrace")))));
}

}  // namespace
}  // namespace ringtrace::internal
