// Help and mistakes.

#include "tests/tools/cli/fixture.h"

namespace ringtrace::internal {
namespace {

using test::Finished;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(Cli, EachCommandHasHelpWithExamples) {
  for (const std::string name :
       {"record", "report", "convert", "diff", "recover", "doctor"}) {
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
  // These are free to mean several traces on each side.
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

}  // namespace
}  // namespace ringtrace::internal
