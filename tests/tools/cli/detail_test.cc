// Runs of which only some have their ops.

#include "ringtrace/ringtrace.h"
#include "tests/support/rig.h"
#include "tests/tools/cli/fixture.h"

namespace ringtrace::internal {
namespace {

class SomeDetail : public Cli {
 protected:
  SomeDetail() {
    Options options;
    options.output = dir_.Path("p");
    options.formats = "capture,chrome,markdown,html";
    test::StartInjected(options);
    session_ = Session("net");
    main_ = session_.AddSubgraph("main");
    branch_ = session_.AddSubgraph("branch");
    conv_ = main_.AddOp("Conv");
    add_ = branch_.AddOp("Add");
  }

  void Infer(Detail detail, int64_t conv_us, int64_t add_us,
             int64_t rest_us) const {
    RINGTRACE_RUN(run, main_);
    SetDetail(run, detail);
    SetItems(run, 1);
    test::Pass(1000 * rest_us);
    if (detail == Detail::kNone) return test::Pass(1000 * (conv_us + add_us));
    RINGTRACE_OP(run, conv_);
    test::Pass(1000 * conv_us);
    RINGTRACE_RUN(inner, branch_);
    RINGTRACE_OP(inner, add_);
    test::Pass(1000 * add_us);
  }

  Session session_;
  Subgraph main_;
  Subgraph branch_;
  Op conv_;
  Op add_;
};

TEST_F(SomeDetail, LatencyIsOfThePlainRunsAndOpsOfTheWarmDetailedOnes) {
  Infer(Detail::kSlowed, 10, 4790, 200);
  for (int i = 1; i < 100; ++i) {
    const bool hooked = i % 25 == 0;
    Infer(hooked ? Detail::kSlowed : Detail::kNone, 60, 30, hooked ? 210 : 10);
  }
  Stop();
  constexpr double kTotal = 5000 + 3 * 300 + 96 * 100;
  for (const char* file : {"p.rtrace", "p.chrome.json"}) {
    SCOPED_TRACE(file);
    const test::Json report = Report({file});
    for (const char* table : {"sessions", "subgraphs"}) {
      const test::Json& row = report[table].items.at(0);
      EXPECT_EQ(row["count"].integer, 100);
      EXPECT_EQ(row["total_us"].number, kTotal);
      EXPECT_EQ(row["max_us"].number, 100);
      EXPECT_EQ(row["detailed_runs"].integer, 3);
      EXPECT_NEAR(row["hook_slowdown"].number, 3, 0.03);
    }
    EXPECT_NEAR(report["subgraphs"].items.at(0)["items_per_second"].number, 1e4,
                1);
    EXPECT_EQ(report["subgraphs"].items.at(1)["count"].integer, 3);
    for (const auto& [place, us] : {std::pair(0U, 60), {1U, 30}}) {
      const test::Json& op = report["ops"].items.at(place);
      EXPECT_EQ(op["self_us"].number, 3 * us);
      EXPECT_NEAR(op["scaled_self_us"].number, 100 * us, 0.01);
      EXPECT_NEAR(op["share_percent"].number, 1e4 * us / kTotal, 0.01);
    }
    EXPECT_TRUE(report["slow_runs"].items.empty());
  }
  for (const char* file : {"p.table.md", "p.html"}) {
    EXPECT_THAT(test::ReadFile(dir_.Path(file)),
                ::testing::HasSubstr("ops are from 3 of 100 runs; with the "
                                     "hook a run takes 3.00 times as long"));
  }
}

TEST_F(SomeDetail, OpsThatTheHookMadeLongerStillFitIntoTheRuns) {
  for (int i = 0; i < 40; ++i) {
    const bool hooked = i % 10 == 5;
    Infer(hooked ? Detail::kSlowed : Detail::kNone, hooked ? 300 : 75,
          hooked ? 100 : 25, 0);
  }
  Stop();
  const test::Json report = Report({"p.rtrace"});
  EXPECT_NEAR(report["ops"].items.at(0)["share_percent"].number, 75, 0.01);
  EXPECT_NEAR(report["ops"].items.at(1)["share_percent"].number, 25, 0.01);
}

TEST_F(SomeDetail, AnOnlyRunKeepsItsOpsAndSaysWhatItsLatencyHolds) {
  Infer(Detail::kSlowed, 60, 30, 10);
  Stop();
  const test::Json report = Report({"p.rtrace"});
  EXPECT_EQ(report["sessions"].items.at(0)["mean_us"].number, 100);
  EXPECT_EQ(report["ops"].items.at(1)["share_percent"].number, 30);
  EXPECT_THAT(Call({"report", "p.rtrace"}).out,
              ::testing::HasSubstr("so latency includes it"));
}

TEST_F(SomeDetail, ASlowRunWithoutOpsBlamesNoPartOfItself) {
  for (int i = 0; i < 20; ++i) {
    Infer(i % 2 == 0 ? Detail::kFull : Detail::kNone, i == 9 ? 900 : 60, 30,
          10);
  }
  Stop();
  const test::Json report = Report({"p.rtrace"});
  const test::Json& slow = report["slow_runs"].items.at(0);
  EXPECT_EQ(slow["run"].integer, 9);
  EXPECT_TRUE(slow["ops"].items.empty());
}

TEST_F(SomeDetail, AThreadKnowsWhetherItIsInARun) {
  EXPECT_FALSE(IsInRun());
  {
    RINGTRACE_RUN(run, main_);
    EXPECT_TRUE(IsInRun());
  }
  EXPECT_FALSE(IsInRun());
  Pause();
  const Token token = Begin(main_);
  EXPECT_TRUE(IsInRun());
  End(token);
  EXPECT_FALSE(IsInRun());
  Resume();
  Stop();
}

}  // namespace
}  // namespace ringtrace::internal
