// Help and mistakes.

#include "tests/tools/cli/fixture.h"

namespace ringtrace::internal {
namespace {

using test::Finished;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(Cli, EachCommandHasHelpWithExamples) {
  for (const std::string name : {"record", "report", "convert", "diff",
                                 "compare", "check", "recover", "doctor"}) {
    const Finished help = Call({name, "--help"});
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, AllOf(HasSubstr("Examples:"),
                                HasSubstr("  ringtrace " + name)));
  }
}

TEST_F(Cli, MistakesNameTheirCauseAndExitWithTwo) {
  ExpectError({}, "Usage");
  ExpectError({"repotr"}, "repotr");
  ExpectError({"report", "gone.json"}, "gone.json");
  ExpectError({"report", kIn, "--warmup=-1"}, "whole number");
  ExpectError({"report", kIn, "--sort", "size"}, "size");
  ExpectError({"convert", kIn, "-o", "no/p"}, "cannot write no/p");
  ExpectError({"convert", kIn, "-o", "p", "--formats", "pdf"}, "pdf");
  ExpectError({"convert", kIn, "-o", "p", "--formats", "capture"}, "capture");
  ExpectError({"convert", kIn, "-o", "p", "--offset", "5"}, "us, ms");
  ExpectError({"convert", kIn, kIn, "-o", "p", "--offset", "0"}, "each file");
  ExpectError({"diff", kIn, kIn, "--threshold", "0.05"}, "percentage");
  ExpectError({"diff", kIn, kIn, kIn}, "not expected");
  ExpectError({"diff", ".", kIn}, "directory");
  ExpectError({"record", "-o", "no/p", "--", "true"}, "cannot write no/p");
  EXPECT_THAT(dir_.List(), ElementsAre(kIn));
}

TEST_F(Cli, PrintsItsVersion) {
  const Finished version = Call({"--version"});
  EXPECT_EQ(version.status, 0);
  EXPECT_THAT(version.out,
              ::testing::MatchesRegex("ringtrace [0-9]+[.][0-9]+[.][0-9]+\n"));
}

TEST_F(Cli, KeywordsAndUnitsInFlagsIgnoreCase) {
  const Finished lower =
      Call({"report", kIn, "--format", "json", "--sort", "name"});
  EXPECT_EQ(Call({"report", kIn, "--format", "JSON", "--sort", "Name"}).out,
            lower.out);
  EXPECT_THAT(Labels({kIn, "--sort", "P99"}),
              ElementsAre("Conv2", "Add1", "Conv0"));
  EXPECT_EQ(Call({"diff", kIn, kIn, "--format", "Csv"}).out,
            Call({"diff", kIn, kIn, "--format", "csv"}).out);

  WriteGeneric("a.json", 1, 100);
  const Finished convert = Call({"convert", "a.json", "-o", "p", "--formats",
                                 "CHROME", "--offset", "2.5MS"});
  ASSERT_EQ(convert.status, 0) << convert;
  const test::Json trace = test::ReadJson(dir_.Path("p.chrome.json"));
  EXPECT_EQ(trace["traceEvents"].Where("name", "decode").at(0)["ts"].number,
            2500);
}

TEST_F(Cli, APrefixThatEndsInASlashIsAFolder) {
  const test::TempDir converted;
  EXPECT_EQ(
      Call({"convert", kIn, "-o", converted.Path(""), "--formats", "snpe"})
          .status,
      0);
  EXPECT_THAT(converted.List(), ElementsAre("trace.snpe.json"));

  const test::TempDir recorded;
  const Finished record = Call(
      AndHost({"record", "-o", recorded.Path(""), "--formats", "snpe", "--"}));
  EXPECT_THAT(record.err,
              HasSubstr("wrote " + recorded.Path("trace.snpe.json")));
  EXPECT_THAT(recorded.List(), ElementsAre("trace.snpe.json"));
  ExpectError({"convert", kIn, "-o", "no/"}, "cannot write no/trace");
}

}  // namespace
}  // namespace ringtrace::internal
