// Hosts that are short of memory, load models without end, stall the outputs
// and die. With RINGTRACE_TEST_LONG=N, every allocation is failed in turn, and
// the soak is N times as long.

#include <sched.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "tests/hosts/fixture.h"

namespace ringtrace::test {
namespace {

using ::testing::HasSubstr;

constexpr char kAllFormats[] =
    "chrome,markdown,snpe,html,perfetto,nntrainer,mediapipe,exec-time,"
    "prometheus,flight,capture";

int LongFactor() {
  const char* const factor = std::getenv("RINGTRACE_TEST_LONG");
  return factor != nullptr ? std::stoi(factor) : 1;
}

int64_t SumOf(const Json& rows, const std::string& key) {
  int64_t sum = 0;
  for (const Json& row : rows.items) sum += row[key].integer;
  return sum;
}

using Pressure = HostTestWithCommand;

TEST_F(Pressure, NoFailedAllocationChangesTheHostsStatus) {
  if (kThreadSanitizer || Emulated()) GTEST_SKIP() << "it would take minutes";
  environment_["RINGTRACE_FORMATS"] = kAllFormats;
  environment_["RINGTRACE_RING_KB"] = "16";
  environment_["RINGTRACE_FLIGHT_MB"] = "1";
  environment_["RINGTRACE_BLACKBOX"] = "box";
  environment_["RINGTRACE_DEADLINES"] = "scope=1ns";
  // A table that was broken by the failure is given up.
  environment_["ASAN_OPTIONS"] = "detect_leaks=0";
  // Neither stride is a multiple of 3, by which the host chooses its end.
  const int stride = LongFactor() > 1 ? 1 : Scaled(101, 701);
  Command command =
      Program({HOST_STARVED_PATH, "each", std::to_string(stride)});
  command.timeout *= LongFactor();
  const Finished host = Run(command);
  EXPECT_EQ(Told(host, "harmed"), "") << host.out;
  EXPECT_GT(ToldNumber(host, "allocations"), 2000);
  EXPECT_THAT(host.err, HasSubstr("recording ended"));
}

// The format "one" cannot be among the others, whose names its files have.
TEST_F(Pressure, NoFailedAllocationInOnesFormatChangesTheHostsStatus) {
  if (kThreadSanitizer || Emulated()) GTEST_SKIP() << "it would take minutes";
  environment_["RINGTRACE_FORMATS"] = "one";
  environment_["RINGTRACE_RING_KB"] = "16";
  environment_["ASAN_OPTIONS"] = "detect_leaks=0";
  const int stride = LongFactor() > 1 ? 1 : Scaled(101, 701);
  Command command =
      Program({HOST_STARVED_PATH, "each", std::to_string(stride)});
  command.timeout *= LongFactor();
  const Finished host = Run(command);
  EXPECT_EQ(Told(host, "harmed"), "") << host.out;
  EXPECT_THAT(host.err, HasSubstr("recording ended"));
}

TEST_F(Pressure, InASoakAllIsWrittenOrCountedAndMemoryStaysFlat) {
  if (kSanitized || Emulated())
    GTEST_SKIP() << "its forked children start threads";
  environment_["RINGTRACE_OUTPUT"] = "%p";
  environment_["RINGTRACE_FORMATS"] = "capture,snpe";
  environment_["RINGTRACE_RING_KB"] = "64";
  for (const char* seed : {"1", "2"}) {
    Command command = Program(
        {HOST_STARVED_PATH, "soak", seed, std::to_string(200 * LongFactor())});
    command.timeout *= LongFactor();
    const Finished host = Run(command);
    const std::string parent = Told(host, "parent");
    const Json report = Report(parent + ".rtrace");
    const int64_t dropped = report["faults"]["dropped"].integer;
    EXPECT_EQ(SumOf(report["ops"], "count") +
                  SumOf(report["subgraphs"], "count") + dropped,
              ToldNumber(host, "recorded"));
    EXPECT_EQ(ReadJson(dir_.Path(parent + ".snpe.json"))["ringtrace"]["dropped"]
                  .integer,
              dropped);
    EXPECT_LT(ToldNumber(host, "growth_kb"), 8000);
    EXPECT_FALSE(ReadJson(dir_.Path(Told(host, "killed") +
                                    ".snpe.json"))["ringtrace"]["complete"]
                     .boolean);
  }
}

TEST_F(Pressure, ALargeModelThatIsLoadedAgainAndAgainTakesNoMoreRoom) {
  environment_["RINGTRACE_OVERFLOW"] = "block";
  environment_["RINGTRACE_FORMATS"] = "markdown,snpe,capture";
  const int loads = Scaled(100, 4);
  const Finished host =
      RunQuietly(Scenario({"LoadsAModel", std::to_string(loads), "2500"}));
  const Json report = Report();
  EXPECT_EQ(SumOf(report["ops"], "count"), loads * 2500);
  EXPECT_EQ(report["sessions"].items.size(), 3U);
  if (!kSanitized && !Emulated()) {
    EXPECT_LT(ToldNumber(host, "peak_kb"), 64 * 1024);
  }
}

TEST_F(Pressure, SessionsAtFullSpeedAreWrittenOrCountedInBoundedMemory) {
  if (kSanitized || Emulated()) GTEST_SKIP() << "it needs the real memory";
  environment_["RINGTRACE_FORMATS"] = "markdown,snpe";
  for (const std::string overflow : {"drop", "block"}) {
    environment_["RINGTRACE_OVERFLOW"] = overflow;
    const Finished host = Run(Scenario({"LoadsAModel", "40000", "20"}));
    EXPECT_LT(ToldNumber(host, "peak_kb"), 64 * 1024) << overflow;
    if (overflow == "block") {
      EXPECT_EQ(ToldNumber(host, "dropped"), 0);
    }
  }
}

TEST_F(Pressure, SessionsThatOnlyWarmUpAreSaidToAndMayWarmUpByModel) {
  environment_["RINGTRACE_FORMATS"] = "markdown,capture";
  environment_["RINGTRACE_WARMUP"] = "1";
  const Command command = Scenario({"LoadsAModel", "10", "2"});
  ExpectOneLine(Run(command), "RINGTRACE_WARMUP_BY=model");
  EXPECT_EQ(Report()["faults"]["only_warmups"].integer, 10);
  const Json by_model = ParseJson(Ringtrace(
      {"report", "--format", "json", "--warmup-by", "model", "p.rtrace"}));
  EXPECT_EQ(SumOf(by_model["sessions"], "count"), 9);

  environment_["RINGTRACE_WARMUP_BY"] = "model";
  RunQuietly(Scenario({"LoadsAModel", "10", "2"}));
  EXPECT_EQ(SumOf(Report()["sessions"], "count"), 9);
}

TEST_F(Pressure, TheRingsAreDrainedWhileTheOutputsAreStuck) {
  if (kSanitized || Emulated()) GTEST_SKIP() << "the flusher would be too slow";
  // Three times what the ring holds, and more than the backlog usually does.
  environment_["RINGTRACE_RING_KB"] = "1024";
  environment_["RINGTRACE_FORMATS"] = "markdown";
  RunQuietly(Scenario({"WorksWhileTheOutputsAreStuck", "100000"}));
  EXPECT_EQ(WorkInReport(), 100001);
}

// Or Stop and exit would wait for it to work off all of the backlog.
TEST_F(Pressure, ASlowListenerDoesNotGrowTheBacklog) {
  if (kSanitized || Emulated()) GTEST_SKIP() << "the host would be slow too";
  environment_["RINGTRACE_RING_KB"] = "64";
  environment_["RINGTRACE_FORMATS"] = "markdown";
  // The usual backlog holds 32,768 spans, of the million that are recorded.
  EXPECT_LT(ToldNumber(Run(Scenario({"FloodsASlowListener"})), "heard"),
            3 * 32768);
}

TEST_F(Pressure, AListenerHearsAllBesideACaptureAlone) {
  environment_["RINGTRACE_FORMATS"] = "capture";
  environment_["RINGTRACE_WARMUP"] = "2";
  const Finished host = RunQuietly(Scenario({"ListensLate", "3"}));
  EXPECT_EQ(ToldNumber(host, "heard"), 14);
  EXPECT_EQ(ToldNumber(host, "wrong"), 0);
}

TEST_F(Pressure, AResultSpeaksOfItsOwnCall) {
  environment_["RINGTRACE_WARMUP"] = "x";
  environment_["RINGTRACE_FORMATS"] = "markdown,flight";
  const Finished host = Run(Scenario({"AsksForResults"}));
  EXPECT_THAT(host.err, HasSubstr("RINGTRACE_WARMUP"));
  EXPECT_THAT(Told(host, "spoiled"),
              testing::EndsWith("something else has changed it"));
  for (const char* call : {"first", "dump", "mended", "stop"})
    EXPECT_EQ(Told(host, call), "ok") << call;
}

TEST_F(Pressure,
       ADeathRightAfterTheFirstEventLeavesFilesThatSayTheyAreIncomplete) {
  if (kSanitized || Emulated())
    GTEST_SKIP() << "the first event would give up waiting";
  environment_["RINGTRACE_FORMATS"] = kAllFormats;
  EXPECT_EQ(RunChild(Scenario({"DiesAtOnce"})).status, 128 + SIGKILL);
  for (const std::string& name : dir_.List())
    EXPECT_NE(ReadFile(dir_.Path(name)), "") << name;
  EXPECT_FALSE(Timeline(dir_.Path("p.chrome.json")).complete);
  EXPECT_FALSE(
      ReadJson(dir_.Path("p.snpe.json"))["ringtrace"]["complete"].boolean);
  EXPECT_THAT(ReadFile(dir_.Path("p.table.md")), HasSubstr("Incomplete"));
  EXPECT_EQ(Report()["faults"]["damaged_input"].integer, 1);
}

TEST_F(Pressure, EachForkedWorkerHasABlackBox) {
  if (kSanitized || Emulated())
    GTEST_SKIP() << "its forked children start threads";
  environment_["RINGTRACE_BLACKBOX"] = "box";
  Run(Scenario({"HasWorkersThatDie"}));
  EXPECT_EQ(Outputs().events, (Counts{{"work", 1}}));
  Ringtrace({"recover", "box", "-o", "crash"});
  EXPECT_EQ(Timeline(dir_.Path("crash.chrome.json")).Count("work"), 2);
}

TEST_F(Pressure, OurThreadsKeepTheCoresThatTheProcessBeganWithOrTakeTheChosen) {
  const auto all_are = [](const std::string& count) {
    return testing::MatchesRegex("(" + count + ",){2,3}");
  };
  const Finished host = RunQuietly(Scenario({"PinsItself"}));
  if (Told(host, "first") == "1") GTEST_SKIP() << "there is only one core";
  EXPECT_THAT(Told(host, "ours"), all_are(Told(host, "first")));
  environment_["RINGTRACE_FLUSHER_CORES"] = std::to_string(sched_getcpu());
  EXPECT_THAT(Told(RunQuietly(Scenario({"PinsItself"})), "ours"), all_are("1"));
  environment_["RINGTRACE_FLUSHER_CORES"] = "1000-1001";
  ExpectOneLine(Run(Scenario({"PinsItself"})), "may use none of those");
  environment_["RINGTRACE_FLUSHER_CORES"] = "3-1";
  ExpectOneLine(Run(Scenario({"PinsItself"})), "a list of cores such as");
}

TEST_F(Pressure, APrefixThatEndsInASlashIsAFolder) {
  std::filesystem::create_directory(dir_.Path("out"));
  environment_["RINGTRACE_OUTPUT"] = "out/";
  RunQuietly(Scenario({"Works", "3"}));
  EXPECT_EQ(Outputs("out/trace").Count("work"), 3);
}

TEST_F(Pressure, TheAdviceOnDropsFitsTheirCause) {
  if (kSanitized || Emulated()) GTEST_SKIP() << "it takes a thousand threads";
  environment_["RINGTRACE_RING_KB"] = "4";
  const Finished host = Run(Scenario({"ManyThreads", "1030"}));
  EXPECT_THAT(host.err, HasSubstr("use fewer threads"));
  EXPECT_THAT(host.err, testing::Not(HasSubstr("OVERFLOW=block")));
}

}  // namespace
}  // namespace ringtrace::test
