// ringtrace report and diff.

#include "tests/tools/cli/fixture.h"

namespace ringtrace::internal {
namespace {

using test::Finished;
using test::Json;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

TEST_F(Cli, ReportGivesEachOpsFigures) {
  const Json report = Report({kIn, "--warmup", "1"});
  const Json& op = report["ops"].items.at(0);
  EXPECT_EQ(op["session"].type, Json::Type::kNumber);
  EXPECT_EQ(op["subgraph_name"].text, "main");
  EXPECT_EQ(op["type"].text, "Conv");
  EXPECT_EQ(op["backend"].text, "cpu");
  EXPECT_EQ(op["count"].integer, 9);
  for (const char* key : {"total_us", "self_us"})
    EXPECT_EQ(op[key].number, 270);
  for (const char* key : {"mean_us", "p50_us", "p90_us", "p99_us"}) {
    EXPECT_EQ(op[key].number, 30);
  }
  EXPECT_EQ(op["share_percent"].number, 50);
}

TEST_F(Cli, ReportSortsCutsFiltersAndGroups) {
  EXPECT_THAT(Labels({kIn, "--top", "2"}), ElementsAre("Conv2", "Add1"));
  EXPECT_THAT(Labels({kIn, "--sort", "place"}),
              ElementsAre("Conv0", "Add1", "Conv2"));
  EXPECT_THAT(
      Labels({"--op", "C*", kIn, "--session", "net", "--subgraph", "0"}),
      ElementsAre("Conv2", "Conv0"));
  EXPECT_THAT(Call({"report", kIn, "--session", "1"}).err,
              HasSubstr("leave no op"));
  const Json types = Report({kIn, "--by-type"});
  ASSERT_EQ(types["ops"].items.size(), 2U);
  EXPECT_EQ(types["ops"].items[0]["count"].integer, 20);
  EXPECT_EQ(types["ops"].items[0]["total_us"].number, 2400);
}

TEST_F(Cli, ReportBlamesASlowRunOnItsOp) {
  WriteTrace("slow", {"Conv", "Add"}, 10, [](size_t run, size_t op) {
    return run == 6 && op == 1 ? 900 : 100;
  });
  EXPECT_THAT(Call({"report", "slow.chrome.json"}).out,
              AllOf(HasSubstr("run 6: 1000 against"), HasSubstr("$1 Add +800"),
                    HasSubstr("evidence: none (the input does not hold")));
  const Json report = Report({"slow.chrome.json"});
  EXPECT_THAT(Call({"report", "slow.chrome.json", "--format", "json"}).out,
              HasSubstr(R"("sampled": false, "evidence": [])"));
  EXPECT_EQ(report["slow_runs"].items.at(0)["ops"].items.at(0)["name"].text,
            "Add");
}

TEST_F(Cli, NamesStayTextInEveryFormat) {
  const Words names = {"=1+1", "a,\"b\"\n", "\x1b[31m*", "007"};
  WriteTrace("odd", names, 1, [](size_t, size_t op) { return 9 - op; });
  EXPECT_THAT(Call({"report", "odd.chrome.json"}).out,
              AllOf(HasSubstr("\\x1b[31m*"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(Call({"report", "odd.chrome.json", "--format", "csv"}).out,
              AllOf(HasSubstr(",'=1+1,"), HasSubstr(R"(,"a,""b""\n",)"),
                    HasSubstr(",'007,"), Not(HasSubstr("\x1b"))));
  const Json report = Report({"odd.chrome.json"});
  for (size_t i = 0; i < names.size(); ++i) {
    EXPECT_EQ(report["ops"].items.at(i)["name"].text, names[i]);
  }
}

TEST_F(Cli, ReportReadsThePartsOfATimelineAsOneFile) {
  WriteTrace(
      "long", {"Conv", "Add"}, 3000, [](size_t, size_t) { return 10; }, 7);
  const Json report =
      Report({"long.part2.chrome.json", kIn, "long.chrome.json"});
  EXPECT_EQ(report["faults"]["dropped"].integer, 7);
  EXPECT_EQ(report["notes"].items.size(), 0U);
  ASSERT_EQ(report["sessions"].items.size(), 2U);
  EXPECT_EQ(report["sessions"].items[0]["count"].integer, 3000);
  EXPECT_EQ(report["sessions"].items[0]["total_us"].number, 60000);
}

TEST_F(Cli, AGenericTracesScopesAreReportedAndCompared) {
  WriteGeneric("a.json", 20, 100);
  WriteGeneric("b.json", 20, 120);
  const Json report = Report({"a.json"});
  EXPECT_EQ(report["ops"].items.at(0)["session"].type, Json::Type::kNull);
  EXPECT_EQ(report["ops"].items.at(0)["total_us"].number, 2000);
  const Finished slower = Call({"diff", "a.json", "b.json"});
  EXPECT_EQ(slower.status, 1) << slower;
  EXPECT_THAT(slower.out, AllOf(HasSubstr("decode"), HasSubstr("+20.0%")));
  EXPECT_EQ(Call({"diff", "a.json", "b.json", "--threshold", "25%"}).status, 0);
  const Finished faster =
      Call({"diff", "b.json", "a.json", "--format", "json"});
  EXPECT_EQ(faster.status, 0);
  EXPECT_EQ(test::ParseJson(faster.out)["changes"].items.at(0)["verdict"].text,
            "faster");
}

TEST_F(Cli, DiffSaysWhenItCannotTell) {
  WriteGeneric("a.json", 4, 100);
  WriteGeneric("b.json", 4, 200);
  EXPECT_EQ(Call({"diff", "a.json", "b.json"}).status, 1);
  WriteGeneric("b.json", 2, 200);
  EXPECT_EQ(Call({"diff", "a.json", "b.json", "--strict"}).status, 3);
  const Finished few = Call({"diff", "a.json", "b.json"});
  EXPECT_EQ(few.status, 0);
  EXPECT_THAT(few.out, AllOf(HasSubstr("too few runs"),
                             Not(HasSubstr("No regression"))));
  ExpectError({"diff", "a.json", kIn}, "nothing to compare");
}

TEST_F(Cli, DiffAsJsonHasIntervalsAndWhatTheTracesLack) {
  WriteTrace(
      "lossy", {"Conv", "Add", "Conv"}, 10,
      [](size_t, size_t op) { return 20 * (op + 1); }, 7);
  const Json diff = test::ParseJson(
      Call({"diff", kIn, "lossy.chrome.json", "--format", "json"}).out);
  const Json& change = diff["changes"].items.at(0);
  EXPECT_EQ(change["change_percent"].number, 100);
  EXPECT_LE(change["change_low_percent"].number, 100);
  EXPECT_GE(change["change_high_percent"].number, 100);
  EXPECT_THAT(diff["notes"].items.at(0).text,
              HasSubstr("lossy.chrome.json: events dropped"));
}

}  // namespace
}  // namespace ringtrace::internal
