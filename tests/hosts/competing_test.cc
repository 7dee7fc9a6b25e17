// Page faults and time off the core on the real kernel, from either source. A
// busy machine can only add time off the core, so the bounds allow for that.

#include "tests/hosts/fixture.h"

namespace ringtrace::test {
namespace {

using ::testing::HasSubstr;

class Competing : public HostTestWithCommand {
 protected:
  void SetUp() override {
    if (Emulated() || kSanitized) {
      GTEST_SKIP() << "qemu and the sanitizers take page faults of their own";
    }
    HostTestWithCommand::SetUp();
    environment_["RINGTRACE_FORMATS"] = "capture,chrome,markdown,snpe";
    environment_["RINGTRACE_WARMUP"] = "1";
  }

  Json OpOf(const std::string& session) const {
    return Report()["ops"].Where("session_name", session).at(0);
  }
  bool KernelRefused() const {
    return Report()["sessions"].items.at(0)["usage_source"].text != "kernel";
  }
};

#define SKIP_IF_THE_KERNEL_REFUSED() \
  if (KernelRefused()) GTEST_SKIP() << Ringtrace({"report", "p.rtrace"})

TEST_F(Competing, TheKernelsRecordsGiveEachSessionItsOwnFaultsAndTimes) {
  const Finished host = RunQuietly(Scenario({"TwoSessionsOnOneCore"}));
  SKIP_IF_THE_KERNEL_REFUSED();
  for (const std::string name : {"loud", "quiet"}) {
    const Json op = OpOf(name);
    const auto cpu_us = static_cast<double>(ToldNumber(host, name));
    EXPECT_EQ(op["covered"].integer, 1);
    EXPECT_NEAR(op["page_faults"].number, name == "loud" ? 2000 : 0, 10);
    // A hypervisor's time is on the core, but not on the CPU clock.
    EXPECT_GT(op["on_core_us"].number, cpu_us * 0.9) << name;
    EXPECT_GT(op["preempted_us"].number, 30'000) << name;
    EXPECT_EQ(op["blocked_us"].number >= 49'000, name == "quiet");
    EXPECT_NEAR(op["on_core_us"].number + op["preempted_us"].number +
                    op["blocked_us"].number,
                op["total_us"].number, 0.01);
  }
  EXPECT_THAT(ReadFile(dir_.Path("p.chrome.json")),
              HasSubstr(R"x("by":"loud (session 0)")x"));
  EXPECT_THAT(ReadFile(dir_.Path("p.table.md")),
              HasSubstr("from the kernel's records"));
  // A capture keeps it all, and a timeline's own slices are no scopes.
  Ringtrace({"convert", "--formats", "chrome", "-o", "again", "p.rtrace"});
  EXPECT_EQ(ReadFile(dir_.Path("again.chrome.json")),
            ReadFile(dir_.Path("p.chrome.json")));
  EXPECT_THAT(Ringtrace({"report", "p.chrome.json"}),
              testing::Not(HasSubstr("Scopes")));
}

TEST_F(Competing, SamplesGiveOwnFaultsAndSwitchesAndLeaveTheTimesUnknown) {
  environment_["RINGTRACE_USAGE"] = "sampled";
  RunQuietly(Scenario({"TwoSessionsOnOneCore"}));
  for (const std::string name : {"loud", "quiet"}) {
    const Json op = OpOf(name);
    EXPECT_EQ(op["covered"].integer, 1);
    EXPECT_NEAR(op["page_faults"].number, name == "loud" ? 2000 : 0, 10);
    EXPECT_GT(op["involuntary_switches"].integer, 0);
    EXPECT_EQ(op["voluntary_switches"].integer > 0, name == "quiet");
    EXPECT_EQ(op["on_core_us"].type, Json::Type::kNull);
  }
  EXPECT_THAT(Ringtrace({"report", "p.rtrace"}), HasSubstr("are sampled"));
}

TEST_F(Competing, FaultsWithinASystemCallAreNotMissed) {
  RunQuietly(Scenario({"ReadsIntoFreshPages"}));
  const Json op = OpOf("reader");
  ASSERT_GT(op["covered"].integer, 0);
  EXPECT_NEAR(op["page_faults"].number / op["covered"].number, 500, 5);
}

TEST_F(Competing, AWorkersFaultsGoToTheOpAlsoAfterASilence) {
  for (const char* silent_ms : {"0", "1100"}) {
    RunQuietly(Scenario({"HasAWorker", silent_ms}));
    SKIP_IF_THE_KERNEL_REFUSED();
    EXPECT_NEAR(OpOf("pooled")["page_faults"].number, 1000, 10) << silent_ms;
    EXPECT_NEAR(OpOf("pooled")["worker_faults"].number, 1000, 10) << silent_ms;
  }
}

TEST_F(Competing, WithSamplesAWorkersFaultsHaveARowOfTheirOwn) {
  environment_["RINGTRACE_USAGE"] = "sampled";
  environment_["RINGTRACE_RING_KB"] = "16";  // Its pages are faults too.
  RunQuietly(Scenario({"HasAWorker", "0"}));
  EXPECT_LT(OpOf("pooled")["page_faults"].number, 10);
  EXPECT_NEAR(Report()["page_faults"]
                  .Where("taken_by", "rest")
                  .at(0)["page_faults"]
                  .number,
              1050, 50);
}

TEST_F(Competing, LockedMemoryIsBoundedAndGivenBackAndNoChildHasIt) {
  environment_["RINGTRACE_RING_KB"] = "16";
  const Finished host =
      RunQuietly(Scenario({"HasManyThreadsAndForks", "1000"}));
  EXPECT_EQ(Outputs().Count("work"), 1000);
  if (ToldNumber(host, "alone") == 0) GTEST_SKIP() << "the kernel refused";
  EXPECT_GT(ToldNumber(host, "crowded"), ToldNumber(host, "alone"));
  EXPECT_LE(ToldNumber(host, "crowded"), 8 << 20);
  EXPECT_EQ(ToldNumber(host, "after"), ToldNumber(host, "alone"));
  EXPECT_EQ(ToldNumber(host, "stopped"), 0);
}

TEST_F(Competing, AThreadThatFoundNoRoomAtFirstIsNeverTakenForAWorker) {
  environment_["RINGTRACE_RING_KB"] = "16";
  RunQuietly(Scenario({"RecordsInACrowdThatLeaves"}));
  SKIP_IF_THE_KERNEL_REFUSED();
  const Json op = OpOf("late");
  EXPECT_GT(op["covered"].integer, 0);
  EXPECT_GE(op["blocked_us"].number, op["covered"].number * 900);
}

TEST_F(Competing, TheHostNeverSeesADescriptorOfTheKernelsRecords) {
  const Finished host = RunChild(Scenario({"LooksForOurDescriptors"}));
  if (Told(host, "private") == "0") GTEST_SKIP() << "it needs Linux 5.9";
  EXPECT_EQ(host.status, kHostStatus) << host;
  EXPECT_EQ(Outputs().Count("work"), 30);
}

TEST_F(Competing, ASeccompFilterThatKillsIsNeverTried) {
  for (const char* when : {"late", "early"}) {
    const Finished host =
        RunQuietly(Scenario({"HasASeccompFilter", "kill", when}));
    if (!Told(host, "unable").empty()) GTEST_SKIP() << "there is no seccomp";
    EXPECT_NEAR(OpOf("filtered")["page_faults"].number, 100, 10);
  }
  EXPECT_THAT(Ringtrace({"report", "p.rtrace"}), HasSubstr("seccomp filter"));
}

TEST_F(Competing, WhereTheKernelRefusesTheReportSaysSoAndSamplesStandIn) {
  environment_["RINGTRACE_USAGE"] = "kernel";
  const Finished host =
      RunQuietly(Scenario({"HasASeccompFilter", "refuse", "early"}));
  if (!Told(host, "unable").empty()) GTEST_SKIP() << "there is no seccomp";
  EXPECT_NEAR(OpOf("filtered")["page_faults"].number, 100, 10);
  EXPECT_THAT(ReadFile(dir_.Path("p.table.md")),
              HasSubstr("(Operation not permitted)"));
}

TEST_F(Competing, ThePeakRssIsNotThatOfTheProgramBeforeExec) {
  environment_["RINGTRACE_WARMUP"] = "0";
  const Finished host =
      RunQuietly(Scenario({"IsStartedByALargeProgram", "200"}));
  const auto peak_kb = static_cast<double>(ToldNumber(host, "peak"));
  const Json snpe = ReadJson(dir_.Path("p.snpe.json"));
  // The reports are written after the last sample.
  EXPECT_NEAR(snpe["Execution_Data"]["memory"]["maxrss"]["Max_Size"].number,
              peak_kb, 3000);
  const Markdown report = ReadMarkdown(dir_.Path("p.table.md"));
  EXPECT_NEAR(std::stod(report.Table("Op").Column("rss_max(kb)").at(0)),
              peak_kb, 3000);
}

}  // namespace
}  // namespace ringtrace::test
