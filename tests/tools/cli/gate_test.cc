// diff with several processes, compare and check, as a CI job uses them.

#include "absl/strings/str_join.h"
#include "tests/tools/cli/fixture.h"

namespace ringtrace::internal {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Gating : public Cli {
 protected:
  // One trace for each time of its first op. Returns their names.
  Words Processes(const std::string& prefix,
                  const std::vector<double>& micros) const {
    Words files;
    for (const double first : micros) {
      const std::string name = absl::StrCat(prefix, files.size());
      WriteTrace(name, {"<b>|Conv", "Add"}, 10,
                 [first](size_t, size_t op) { return op == 0 ? first : 100; });
      files.push_back(name + ".chrome.json");
    }
    return files;
  }

  test::Finished Diff(const Words& base, const Words& changed,
                      const std::string& format = "text") const {
    Words words = {"diff", "--format", format, "--base"};
    words.insert(words.end(), base.begin(), base.end());
    words.emplace_back("--new");
    words.insert(words.end(), changed.begin(), changed.end());
    return Call(words);
  }

  // Stands in for a program that writes this trace, and counts its starts.
  static std::string Program(const std::string& side, const std::string& file) {
    return absl::StrCat("printf ", side, " >>order; cp ", file,
                        " \"${RINGTRACE_OUTPUT%/*}/1.chrome.json\"");
  }
};

TEST_F(Gating, SeveralProcessesASideGiveOneOfThreeVerdicts) {
  const Words base = Processes("a", {900, 905, 895});
  EXPECT_EQ(Diff(base, Processes("b", {902, 897, 899})).status, 0);
  const test::Finished noisy =
      Diff(base, Processes("b", {800, 1300, 1000}), "json");
  EXPECT_EQ(noisy.status, 3) << noisy;
  EXPECT_EQ(test::ParseJson(noisy.out)["verdict"].text, "could_not_tell");
  const test::Finished slower =
      Diff(base, Processes("b", {1100, 1105, 1095}), "markdown");
  EXPECT_EQ(slower.status, 1) << slower;
  EXPECT_THAT(slower.out,
              AllOf(HasSubstr("### ringtrace: Regression"), HasSubstr("+22.2%"),
                    HasSubstr("3 base, 3 new"), HasSubstr("\\|Conv"),
                    ::testing::Not(HasSubstr(" <b>"))));
}

TEST_F(Gating, NothingPassesForLackOfSomethingToLookAt) {
  const Words base = Processes("a", {900, 905});
  WriteGeneric("scopes.json", 10, 100);
  ExpectError({"diff", "--base", base[0], "--new", base[1], "scopes.json"},
              "scopes.json has no run");
  ExpectError({"diff", "--base", base[0], base[1]}, "--new");
  ExpectError({"diff", kIn}, "BASE and NEW");
  ExpectError({"diff", kIn, kIn, "--min-share", "200%"}, "--min-share");
  EXPECT_THAT(Diff({base[0], base[0]}, {base[1]}).out, HasSubstr("1 base"));
}

TEST_F(Gating, CompareAlternatesUntilItCanTell) {
  const std::string fast = Processes("a", {900})[0];
  const std::string slow = Processes("b", {1100})[0];
  const test::Finished slower =
      Call({"compare", Program("A", fast), Program("B", slow)});
  EXPECT_EQ(slower.status, 1) << slower;
  EXPECT_EQ(test::ReadFile(dir_.Path("order")), "ABBAABBAAB");
  EXPECT_EQ(Call({"compare", Program("A", slow), Program("B", fast)}).status,
            0);
}

TEST_F(Gating, CompareStopsAtItsBudget) {
  Processes("a", {500, 900, 1400});
  const std::string varying = "a$(($(wc -c <order) % 3)).chrome.json";
  for (const Words& limit :
       {Words{"--rounds", "6"}, Words{"--budget", "1ns"}}) {
    test::WriteFile(dir_.Path("order"), "");
    const test::Finished unsure =
        Call({"compare", Program("A", varying), Program("B", varying), limit[0],
              limit[1]});
    EXPECT_EQ(unsure.status, 3) << unsure;
    EXPECT_THAT(unsure.err, HasSubstr(limit[0]));
    EXPECT_EQ(test::ReadFile(dir_.Path("order")).size(),
              limit[1] == "6" ? 12U : 4U);
  }
}

TEST_F(Gating, CompareRecordsARealProgramAndSaysWhyOneFailed) {
  const std::string host = absl::StrJoin(AndHost({}), " ") + "; test $? = 7";
  const test::Finished same = Call({"compare", host, host, "--rounds", "2",
                                    "--no-attach", "--format", "json"});
  EXPECT_EQ(test::ParseJson(same.out)["new_processes"].integer, 2) << same;
  ExpectError({"compare", "echo no model; exit 7", host, "--no-attach"},
              "no model");
  ExpectError({"compare", "true", host, "--no-attach"}, "not instrumented");
  ExpectError({"compare", host, host, "--budget", "5"}, "90s");
}

// Its runs take 60 us, but for the first of ten, which takes 3,060.
TEST_F(Gating, CheckIsExactAtItsLimits) {
  for (const char* holds :
       {"net p90 <= 60us", "net MAX<3.061 ms", "net/main mean <= 0.36ms",
        "net count >= 10", "net min > 59999ns", "Conv median <= 30us",
        "$1 Add p50 < 21µs"}) {
    EXPECT_EQ(Call({"check", kIn, holds}).status, 0) << holds;
  }
  for (const char* fails :
       {"net p90 < 60us", "net p91 < 3.06ms", "net mean < 360us",
        "net count > 10", "Conv median < 30us"}) {
    EXPECT_EQ(Call({"check", kIn, "net count > 0", fails}).status, 1) << fails;
  }
  EXPECT_EQ(Call({"check", kIn, "net max <= 60us", "--warmup", "1"}).status, 0);
  const test::Json row =
      test::ParseJson(Call({"check", kIn, "net p99 < 1ms", "--format", "json"})
                          .out)["budgets"]
          .items.at(0);
  EXPECT_EQ(row["verdict"].text, "failed");
  EXPECT_EQ(row["value"].number, 3060);
  WriteGeneric("scopes.json", 10, 100);
  EXPECT_EQ(Call({"check", "scopes.json", "decode p99 < 99us"}).status, 1);
}

TEST_F(Gating, CheckPassesNothingThatItCannotSee) {
  ExpectError({"check", kIn, "nett p99 < 1s"}, "it has net");
  ExpectError({"check", kIn, "net p99 < 33"}, "ms or s");
  ExpectError({"check", kIn, "net p101 < 1s"}, "percentile");
  ExpectError({"check", kIn, "net", "p99"}, "quotes");
  ExpectError({"check", kIn, "peak_rss < 1GB"}, "no samples");
  WriteTrace(
      "lossy", {"Conv"}, 10, [](size_t, size_t) { return 1; }, 7);
  EXPECT_EQ(Call({"check", "lossy.chrome.json", "net max < 1s"}).status, 3);
}

TEST_F(Gating, CheckKnowsARealProgramsPeakMemory) {
  ASSERT_EQ(Call(AndHost({"record", "--formats", "capture", "--"})).status, 7);
  EXPECT_EQ(Call({"check", "trace.rtrace", "peak_rss < 8GiB", "peak_rss > 1MB"})
                .status,
            0);
  EXPECT_EQ(Call({"check", "trace.rtrace", "peak_rss < 900kB"}).status, 1);
}

}  // namespace
}  // namespace ringtrace::internal
