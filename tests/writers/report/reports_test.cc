// What the Markdown and SNPE reports say, and what all outputs share.

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/writers/formats_fixture.h"
#include "writers/text/escape.h"

namespace ringtrace::internal {
namespace {

using test::Json;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

TEST_F(Formats, MarkdownSelfTimesAddUpToTheRun) {
  PlayLoop();
  Finish();
  const test::Markdown report = Report();
  EXPECT_THAT(report.Table("Sessions").rows.at(0),
              ElementsAre("0 mobilenet_v2", "1", "100.0", "100.0", "100.0",
                          "100.0", "100.0", "100.0%"));
  EXPECT_THAT(report.Table("Top ops").Column("op"),
              ElementsAre("$6 Conv2D (+2)", "$7 While", "$0 Add"));
  const auto main = report.Table("Ops of subgraph 0 main");
  EXPECT_THAT(main.Column("self"), ElementsAre("50.50", "20.00", "9.500"));
  EXPECT_THAT(main.Column("share"), ElementsAre("50.5%", "20.0%", "9.5%"));
  EXPECT_THAT(main.Column("process faults"), ElementsAre("5000", "-", ""));
  EXPECT_THAT(main.Column("sampled"), ElementsAre("1/1", "-", ""));
  EXPECT_EQ(main.Cell("$7 While", "total"), "40.00");
  EXPECT_THAT(report.Table("Ops of subgraph 1 body").Column("share"),
              ElementsAre("13.9%", "6.1%"));
  EXPECT_EQ(report.Table("mobilenet_v2 (session 0)").Cell("1 body", "runs"),
            "2");
  EXPECT_THAT(report.prose, Not(HasSubstr("Self times add up to")));
  EXPECT_THAT(report.prose, HasSubstr("those of the whole process"));
}

TEST_F(Formats, MarkdownHasTheTablesOfOneToTheByte) {
  PlayLoop();
  Finish();
  EXPECT_THAT(
      RawReport(),
      HasSubstr(
          "\n# Session: 0, Subgraph: 0, Running count: 0\n"
          "| latency(us) | rss_min(kb) | rss_max(kb) | page_reclaims_min | "
          "page_reclaims_max | \n"
          "| ----------- | ------- | ------- | ----------------- | "
          "----------------- | \n"
          "| 100.000 | 0 | 0 | 0 | 0 | \n\n## Op \n"
          "| Op name | backend | latency(us) | latency(%) | rss_min(kb) | "
          "rss_max(kb) | page_reclaims_min | page_reclaims_max | \n"
          "| ------- | ------- | ----------- | ----------- | ------- | ------- "
          "| ----------------- | ----------------- | \n"
          "| $6 Conv2D (+2) | acl_cl | 50.500 | 50.500000 | 2000 | 22000 | 10 "
          "| 5010 | \n"
          "| $7 While | cpu | 40.000 | 40.000000 | 0 | 0 | 0 | 0 | \n\n"
          "# Session: 0, Subgraph: 1, Running count: 0\n"));
  EXPECT_EQ(Report().Table("Op", 2).Cell("$0 Add", "latency(%)"), "89.000000");
}

TEST_F(Formats, TheOverviewFitsOneScreenAndLeadsWithTheCostliest) {
  for (int64_t session = 0; session < 8; ++session) {
    const SubgraphDef* main = AddSession(std::string(60, 's'));
    const RunInfo run = NewRun(main, 0);
    const int64_t begin = session * 10'000'000'000;
    for (uint32_t i = 0; i < 20; ++i) {
      Add(OpSpan(run, trace.catalog.AddOp(main, i, std::string(60, 'o')), begin,
                 begin + (session * 20 + i) * 1000000));
    }
    Add(RunSpan(run, begin, begin + session * 1000000000));
  }
  Finish();
  const std::string raw = RawReport();
  const std::vector<std::string> lines =
      absl::StrSplit(raw.substr(0, raw.find("\n\n# Details")), '\n');
  EXPECT_EQ(lines.size(), 45U);
  for (const std::string& line : lines) EXPECT_LE(DisplayWidth(line), 100U);
  const test::Markdown report = Report();
  EXPECT_EQ(report.Table("Sessions (5 of 8)").rows.at(0).at(0)[0], '7');
  EXPECT_EQ(report.Table("Top ops").Column("self").at(0), "159000");
  EXPECT_EQ(report.Table("All sessions").rows.size(), 8U);
  EXPECT_THAT(report.prose, HasSubstr("Self times add up to"));
}

TEST_F(Formats, MarkdownSplitsALongTableOfOpsAndLosesNone) {
  const SubgraphDef* main = AddSession("net");
  const RunInfo run = NewRun(main, 0);
  for (uint32_t i = 0; i < 2050; ++i) {
    Add(OpSpan(run, trace.catalog.AddOp(main, i, "Add"), i, i + 1));
  }
  Add(RunSpan(run, 0, 3000));
  Finish();
  const test::Markdown report = Report();
  const auto first = report.Table("Ops of subgraph 0 main").Column("op");
  ASSERT_EQ(first.size(), 2048U);
  EXPECT_EQ(first.back(), "$2047 Add");
  EXPECT_THAT(report.Table("Ops of subgraph 0 main", 1).Column("op"),
              ElementsAre("$2048 Add", "$2049 Add", "(between ops)"));
}

TEST_F(Formats, MarkdownSaysWhichRunsItLeavesOut) {
  config_.table_runs = 1;
  const SubgraphDef* main = AddSession("net");
  for (uint64_t n = 0; n < 9; ++n) {
    RunInfo run = NewRun(main, n);
    run.warmup = n < 2;
    Add(RunSpan(run, 0, n == 6 ? 50 : 10));
  }
  Finish();
  const test::Markdown report = Report();
  EXPECT_THAT(report.prose, HasSubstr("show 2 of 7 runs"));
  EXPECT_THAT(report.prose, HasSubstr("not in this report: 2."));
  EXPECT_THAT(
      report.headings,
      ::testing::IsSupersetOf({"Session: 0, Subgraph: 0, Running count: 2",
                               "Session: 0, Subgraph: 0, Running count: 6"}));
}

TEST_F(Formats, ARunOfNoLengthHasNoNaNPercentage) {
  const SubgraphDef* main = AddSession("net");
  const RunInfo run = NewRun(main, 0);
  Add(OpSpan(run, trace.catalog.AddOp(main, 0, "Add"), 5, 5));
  Add(RunSpan(run, 5, 5));
  Finish();
  EXPECT_EQ(Report().Table("Top ops").Cell("$0 Add", "share"), "-");
  EXPECT_EQ(Report().Table("Sessions").Cell("0 net", "share"), "-");
  EXPECT_EQ(Report().Table("Op").Cell("$0 Add", "latency(%)"), "0.000000");
}

TEST_F(Formats, SnpeIsVersionTwoWithTruncatedMicroseconds) {
  PlayLoop();
  Finish();
  const Json snpe = Snpe();
  EXPECT_THAT(snpe.keys, ElementsAre("Execution_Data", "ringtrace", "version"));
  EXPECT_EQ(snpe["version"].text, "2");
  const Json& data = snpe["Execution_Data"];
  EXPECT_THAT(data.keys, ElementsAre("acl_cl", "cpu", "memory", "runtime"));
  EXPECT_THAT(data["runtime"].keys,
              ElementsAre("$0 subgraph", "$1 subgraph", "Graph"));
  EXPECT_EQ(data["runtime"]["Graph"]["Avg_Time"].integer, 40);
  EXPECT_THAT(data["acl_cl"].keys, ElementsAre("$0 subgraph $6 Conv2D"));
  EXPECT_THAT(test::ReadFile(dir_.Path("p.snpe.json")),
              HasSubstr("\t\t\t\"$1 subgraph $0 Add\" : {\n"
                        "\t\t\t\t\"Avg_Time\" : 6,\n"
                        "\t\t\t\t\"Max_Time\" : 8,\n"
                        "\t\t\t\t\"Min_Time\" : 5,\n"
                        "\t\t\t\t\"Runtime\" : \"cpu\"\n\t\t\t}"));
}

TEST_F(Formats, SnpeKeepsEqualLabelsAndReservedBackendsApart) {
  config_.bare_snpe = true;
  AddSession("first");
  const SubgraphDef* main = AddSession("second");
  const RunInfo run = NewRun(main, 0);
  for (const char* backend : {"memory", "memory", "memory #2", "runtime"}) {
    OpDetails details;
    details.backend = backend;
    Add(OpSpan(run, trace.catalog.AddOp(main, 0, "Add", details), 0, 1000));
  }
  Finish();
  const Json data = Snpe()["Execution_Data"];
  EXPECT_THAT(data.keys, ElementsAre("memory", "memory #2", "memory #2 #2",
                                     "runtime", "runtime #2"));
  EXPECT_THAT(data["memory"].keys, IsEmpty());
  EXPECT_THAT(data["memory #2"].keys,
              ElementsAre("$1 session $0 subgraph $0 Add",
                          "$1 session $0 subgraph $0 Add #2"));
  EXPECT_EQ(data["memory #2"].items.at(0)["Runtime"].text, "memory");
  EXPECT_EQ(test::ReadFile(dir_.Path("p")),
            test::ReadFile(dir_.Path("p.snpe.json")));
}

TEST_F(Formats, EveryOutputStatesTheFaultsAndWhetherItIsFinal) {
  Tick();
  EXPECT_THAT(Snpe()["ringtrace"].keys, ElementsAre("complete", "dropped"));
  EXPECT_FALSE(Snpe()["ringtrace"]["complete"].boolean);
  EXPECT_FALSE(Chrome()["otherData"]["complete"].boolean);
  EXPECT_THAT(Report().prose, HasSubstr("Incomplete report"));
  EXPECT_THAT(Report().prose, HasSubstr("Dropped events: 0."));
  trace.faults[Fault::kDropped] = 12;
  trace.faults[Fault::kBadEnd] = 3;
  Finish();
  for (const Json& stated : {Snpe()["ringtrace"], Chrome()["otherData"]}) {
    EXPECT_TRUE(stated["complete"].boolean);
    EXPECT_EQ(stated["dropped"].integer, 12);
    EXPECT_EQ(stated["bad_ends"].integer, 3);
  }
  EXPECT_THAT(Report().prose, HasSubstr("Final report"));
  EXPECT_THAT(Report().prose, HasSubstr("Dropped events: 12."));
  EXPECT_THAT(Report().prose, HasSubstr("ends without a begin: 3"));
}

TEST_F(Formats, HostileNamesStayTextEverywhere) {
  const std::vector<std::pair<std::string, std::string>> names = {
      {"\"q\" \\ a|b \\| \\", ""},
      {"<script>x</script> &amp; =1+1", ""},
      {"*a* __b__ `c` ~~d~~ ![e](f) [^g] #", ""},
      {"http://a.example www.b.example c@d.example", ""},
      {" padded ", ""},
      {std::string(1024, '*'), ""},
      {std::string("a\n# b\r\0\x1b", 8), "a\\n# b\\r\\x00\\x1b"},
      {"\xe2\x80\xa8\xe2\x80\x8f\xc2\x9b", "\\u2028\\u200f\\u009b"},
      {"\xff 畳み込み 😀", "\uFFFD 畳み込み 😀"}};
  for (const auto& [name, shown] : names) {
    const SubgraphDef* graph =
        trace.catalog.AddSubgraph(AddSession(name)->session, 1, name);
    OpDetails details;
    details.backend = name;
    const RunInfo run = NewRun(graph, 0);
    Add(OpSpan(run, trace.catalog.AddOp(graph, 0, name, details), 0, 1000));
    Add(RunSpan(run, 0, 1000, 1000));
    Add(ScopeSpan(name, 2000, 3000));
    Out().OnCounter(Counter(name, 1.5));
  }
  Add(ScopeSpan("", 0, 1));
  Finish();
  const test::Markdown report = Report();
  EXPECT_THAT(report.markup, IsEmpty());
  const auto scopes = Chrome()["traceEvents"].Where("cat", "scope");
  const Json snpe = Snpe();
  for (size_t i = 0; i < names.size(); ++i) {
    const auto& [name, spelled] = names[i];
    const std::string shown = spelled.empty() ? name : spelled;
    EXPECT_EQ(scopes.at(i)["name"].text, ValidUtf8(name));
    EXPECT_TRUE(snpe["Execution_Data"].Has(ValidUtf8(name)));
    EXPECT_EQ(report.Table("Scopes").Cell(shown, "count"), "1");
    EXPECT_EQ(report.Table("Op", i).Cell("$0 " + shown, "backend"), shown);
    EXPECT_EQ(report.Table("Ops of subgraph 1 " + shown).rows.size(), 2U);
  }
  EXPECT_EQ(report.Table("Scopes").Cell("", "total"), "0.001");
}

TEST_F(Formats, MarkdownGivesEachBuiltInCounterItsUnit) {
  for (const char* name : {"rss", "minflt", "cpu4 MHz"}) {
    Out().OnCounter(Counter(name, int64_t{7}, true));
  }
  Finish();
  EXPECT_THAT(
      Report().Table("Counters").Column("counter"),
      ElementsAre("rss (process, KB)", "minflt (process)", "cpu4 MHz (board)"));
}

TEST_F(Formats, TwoProcessesThatAreAlikeGetOneNoteOnTheirClock) {
  config_.formats = {"markdown", "html"};
  trace.catalog.AddProcess(*process);
  Finish();
  for (const char* name : {"p.table.md", "p.html"}) {
    const std::string text = test::ReadFile(dir_.Path(name));
    EXPECT_THAT(text, HasSubstr("Process 100 was timed by the tsc clock"));
    EXPECT_EQ(text.find("was timed by"), text.rfind("was timed by")) << name;
    EXPECT_THAT(text, Not(HasSubstr("A timeline was read")));
  }
}

}  // namespace
}  // namespace ringtrace::internal
