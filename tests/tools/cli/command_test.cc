// Help, mistakes, and the doctor.

#include "tests/tools/cli/fixture.h"
#include "tools/cli/advice.h"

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

TEST_F(Cli, DoctorMeasuresAndWritesNothing) {
  const Finished doctor = Call({"doctor"});
  EXPECT_EQ(doctor.status, 0) << doctor;
  EXPECT_THAT(doctor.out, AllOf(HasSubstr("Clock"), HasSubstr("usage sample"),
                                HasSubstr("governor"), HasSubstr("Advice")));
  EXPECT_THAT(dir_.List(), ElementsAre(kIn));
}

TEST(Advice, NamesOnlyWhatWouldSpoilAMeasurement) {
  Checkup checkup;
  checkup.cores = {{0, "", "performance", 1800}, {1, "", "", 0}};
  checkup.readings = {{"cpu0 MHz", 1800}, {"soc °C", 45}};
  checkup.costs = {{"", 42, 20, 45, 25, 900}};
  EXPECT_THAT(Advise(checkup), ElementsAre());

  checkup.cores = {{0, "LITTLE", "ondemand", 1900},
                   {1, "big", "performance", 1800},
                   {2, "big", "performance", 1800}};
  checkup.readings[1].value = 83;
  checkup.costs = {{"big", 42, 400, 830, 420, 900}};
  checkup.load = 3;
  EXPECT_THAT(
      Advise(checkup),
      ElementsAre(HasSubstr("cores 0 is ondemand"), HasSubstr("taskset -c 1-2"),
                  HasSubstr("at 83"), HasSubstr("load average is 3.0"),
                  HasSubstr("400 ns on big cores")));
}

}  // namespace
}  // namespace ringtrace::internal
