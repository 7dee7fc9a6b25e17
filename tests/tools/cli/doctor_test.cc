// The doctor, and its advice on made-up boards.

#include <sys/stat.h>

#include "tests/support/sample_boards.h"
#include "tests/tools/cli/fixture.h"
#include "tools/cli/advice.h"

namespace ringtrace::internal {
namespace {

using test::Finished;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

Checkup CheckupOf(const test::TempDir& root) {
  Board board(root.path());
  Checkup checkup;
  checkup.cores = board.cores();
  // So that there is no advice on governors.
  for (Core& core : checkup.cores) core.governor = "performance";
  checkup.readings = board.Read();
  checkup.is_raspberry_pi = board.is_raspberry_pi();
  return checkup;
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

TEST(Advice, SaysHowToGetTheKernelsRecords) {
  Checkup checkup;
  checkup.why_not_kernel = "refused";
  checkup.perf_event_paranoid = 4;
  EXPECT_THAT(
      Advise(checkup),
      ElementsAre(testing::EndsWith("sysctl kernel.perf_event_paranoid=2")));
  checkup.perf_event_paranoid = 2;
  EXPECT_THAT(Advise(checkup), ElementsAre(HasSubstr("Linux 4.17")));
  checkup.has_seccomp_filter = true;
  EXPECT_THAT(Advise(checkup),
              ElementsAre(testing::EndsWith("RINGTRACE_USAGE=kernel.")));
}

TEST(Advice, RecommendsAllBigCoresOfAnRk3588) {
  const test::TempDir root;
  test::PutRk3588(root);
  EXPECT_THAT(Advise(CheckupOf(root)),
              ElementsAre(HasSubstr("taskset -c 4-5,6-7 ")));
}

TEST(Advice, DoesNotRecommendAnOfflineCore) {
  const test::TempDir root;
  test::PutOdroidN2(root, /*offline=*/3);
  test::PutCapacities(root, {592, 592, 1024, 1024, 1024, 1024});
  EXPECT_THAT(Advise(CheckupOf(root)),
              ElementsAre(HasSubstr("taskset -c 2,4-5 ")));
}

TEST(Advice, AsksForAFanOnAJetsonOnlyIfItIsHot) {
  const test::TempDir root;
  test::PutJetsonZones(root, 45000);
  EXPECT_THAT(Advise(CheckupOf(root)), ElementsAre());
  test::PutJetsonZones(root, 88000);
  EXPECT_THAT(Advise(CheckupOf(root)),
              ElementsAre(HasSubstr("CPU-therm °C is at 88")));
}

// The kernel then makes CLOCK_MONOTONIC a system call, so that is no way out.
TEST(Advice, KeepsToBigCoresAndTheCounterThoughTheKernelTrapsItsReads) {
  const test::TempDir root;
  test::PutOdroidN2(root);
  Checkup checkup = CheckupOf(root);
  checkup.costs = {{"LITTLE", 42, 10, 35, 20, 900},
                   {"big", 250, 250, 520, 260, 900}};
  EXPECT_THAT(Advise(checkup),
              ElementsAre(HasSubstr("taskset -c 2-5 "),
                          AllOf(HasSubstr("250 ns on big cores"),
                                HasSubstr("RINGTRACE_STEP"),
                                HasSubstr("RINGTRACE_ONE_RUN_IN"),
                                Not(HasSubstr("RINGTRACE_CLOCK")))));
}

TEST(Advice, NamesEachFlagOfARaspberryPisFirmwareOnce) {
  const test::TempDir root;
  test::PutRaspberryPi(root, /*under_voltage=*/false);
  const auto advice = [&root](uint32_t flags) {
    Checkup checkup = CheckupOf(root);
    checkup.firmware_flags = flags;
    return Advise(checkup);
  };
  EXPECT_THAT(advice(0), ElementsAre());
  EXPECT_THAT(advice(0x50005), ElementsAre(HasSubstr("under-voltage now"),
                                           HasSubstr("throttling now")));
  EXPECT_THAT(advice(0x80002),
              ElementsAre(HasSubstr("capped clock now"),
                          HasSubstr("temperature limit earlier")));
}

TEST(Advice, HasOnlyTheVoltageAlarmIfTheFirmwareCannotBeAsked) {
  const test::TempDir root;
  test::PutRaspberryPi(root, /*under_voltage=*/true);
  EXPECT_THAT(Advise(CheckupOf(root)),
              ElementsAre(HasSubstr("under-voltage now"),
                          HasSubstr("throttling unseen")));
}

TEST_F(Cli, DoctorAsksVcgencmdForTheFirmwaresFlags) {
  const auto doctor = [this](const std::string& answer) {
    test::WriteFile(dir_.Path("vcgencmd"),
                    "#!/bin/sh\n[ \"$*\" = get_throttled ] && echo " + answer);
    chmod(dir_.Path("vcgencmd").c_str(), 0700);
    test::Command command = Ringtrace({"doctor"});
    command.environment["PATH"] = dir_.path() + ":/usr/bin:/bin";
    const Finished finished = RunChild(command);
    EXPECT_EQ(finished.status, 0) << finished;
    return finished.out;
  };
  EXPECT_THAT(
      doctor("throttled=0x2000c"),
      AllOf(HasSubstr("capped clock earlier"), HasSubstr("throttling now")));
  EXPECT_THAT(doctor("ioctl_set_msg failed"),
              Not(HasSubstr("firmware report")));
}

}  // namespace
}  // namespace ringtrace::internal
