// The host's process state, its signals and limits, and faults of the outputs.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/hosts/fixture.h"

namespace ringtrace::test {
namespace {

using ::testing::HasSubstr;

using ProcessState = HostTest;
using Signals = HostTest;
using ResourceLimits = HostTest;
using OutputFaults = HostTest;
using SamePath = HostTest;

// Expects one line with `text`, and that Stop returned the same.
void ExpectFailure(const Finished& host, const std::string& text) {
  ExpectOneLine(host, text);
  EXPECT_EQ(Told(host, "ok"), "0");
  EXPECT_THAT(Told(host, "message"), HasSubstr(text));
}

TEST_F(ProcessState, IsNotChanged) {
  environment_["RINGTRACE_OVERFLOW"] = "block";
  environment_["RINGTRACE_RING_KB"] = "1";
  environment_["RINGTRACE_USAGE"] = "edge";
  RunQuietly(Scenario({"WatchesItsState"}));
  EXPECT_EQ(Outputs().Count("work"), 1000);
}

TEST_F(ProcessState, IsNotChangedByAStartThatFails) {
  environment_["RINGTRACE_OUTPUT"] = "missing/p";
  ExpectOneLine(Run(Scenario({"WatchesItsState"})), "No such file");
}

TEST_F(ProcessState, FloatingPointTrapsDoNotFire) {
  RunQuietly(Scenario({"TrapsFloatingPoint"}));
  EXPECT_EQ(Outputs().Count("graph"), 100);
}

TEST_F(ProcessState, OurBytesNeverReachAFileThatTookOurDescriptor) {
  RunQuietly(Scenario({"ReplacesDescriptors"}));
  EXPECT_EQ(ReadFile(dir_.Path("own")), "mine");
  EXPECT_EQ(Outputs().events, (Counts{{"work", 20}}));
}

TEST_F(ProcessState, ADaemonRecordsWhereItWasStarted) {
  if (kThreadSanitizer || Emulated()) {
    GTEST_SKIP() << "the sanitizer or qemu aborts at a forked child's thread";
  }
  environment_["RINGTRACE_OUTPUT"] = "%p";
  // The leak checker complains of the threads that a child has lost.
  environment_["ASAN_OPTIONS"] = "detect_leaks=0";
  const std::string daemon = Told(RunQuietly(Scenario({"Daemon"})), "daemon");
  EXPECT_EQ(Outputs(daemon).events, (Counts{{"work", 10}}));
  EXPECT_EQ(ReadFile(dir_.Path("log")), "");
  struct stat status = {};
  ASSERT_EQ(stat(dir_.Path(daemon + ".table.md").c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0600U);
}

TEST_F(ProcessState, RecordingGoesOnAfterChrootAndSetuid) {
  const TempDir jail;
  const Finished host = RunQuietly(Scenario({"DropsPrivileges", jail.path()}));
  if (!Told(host, "unable").empty()) GTEST_SKIP() << "only root may chroot";
  EXPECT_EQ(Outputs().events, (Counts{{"work", 20}}));
  EXPECT_EQ(WorkInReport(), 20);
  EXPECT_EQ(jail.List(), Words());
}

TEST_F(ProcessState, ClosedStandardDescriptorsStayClosed) {
  Run(Scenario({"ClosesStandardDescriptors"}));
  EXPECT_EQ(Outputs().events, (Counts{{"work", 10}}));
}

TEST_F(ProcessState, ABrokenStderrRaisesNoSignal) {
  Run(Scenario({"BreaksStderr"}));
  EXPECT_EQ(Outputs().faults, (Counts{{"bad_ends", 1}}));
}

TEST_F(Signals, GoToTheThreadThatWaitsForThem) {
  RunQuietly(Scenario({"WaitsForSignals"}));
  EXPECT_EQ(Outputs().Count("work"), 1);
}

TEST_F(Signals, InterruptedWaitsLoseNothing) {
  environment_["RINGTRACE_OVERFLOW"] = "block";
  environment_["RINGTRACE_RING_KB"] = "1";
  RunQuietly(Scenario({"IsInterrupted"}));
  EXPECT_EQ(Outputs().Count("work"), 1000);
}

class ExitInAHandler : public HostTest {
 protected:
  void SetUp() override {
    if (kThreadSanitizer) GTEST_SKIP() << "it reports any exit in a handler";
    environment_["RINGTRACE_RING_KB"] = "16";
  }

  // Several times, as the signal lands somewhere else in each.
  void ExpectWholeFiles(const std::string& interrupted) {
    for (int i = 0; i < Scaled(8, 2) && !HasFailure(); ++i) {
      Run(Scenario({"ExitInAHandler", interrupted}));
      EXPECT_THAT(ReadMarkdown(dir_.Path("p.table.md")).prose,
                  HasSubstr("Final report."));
      EXPECT_EQ(WorkInReport(), 10);
    }
  }
};

TEST_F(ExitInAHandler, ThatInterruptsARecord) { ExpectWholeFiles("record"); }

TEST_F(ExitInAHandler, ThatInterruptsFlush) { ExpectWholeFiles("flush"); }

class RecordingAllocator : public HostTest {
 protected:
  void ExpectOnlyTheHostsAllocations(const Words& words) {
    RunQuietly(Program(words));
    const Timeline timeline = Outputs();
    EXPECT_EQ(timeline.Count("the host's own"), 300);
    EXPECT_GE(timeline.Count("new"), 300);
    EXPECT_GE(timeline.Count("delete"), 300);
    EXPECT_EQ(timeline.faults, Counts());
  }
};

TEST_F(RecordingAllocator, MayStartTheRecording) {
  ExpectOnlyTheHostsAllocations({HOST_ALLOCATOR_PATH});
}

TEST_F(RecordingAllocator, KeepsItsNamesIfRingtraceCallsItFirst) {
  ExpectOnlyTheHostsAllocations({HOST_ALLOCATOR_PATH, "start"});
}

TEST_F(ResourceLimits, FewDescriptorsAreEnough) {
  RunQuietly(Scenario({"Limited", "files", "12"}));
  EXPECT_EQ(Outputs().events, (Counts{{"work", 1000}}));
}

TEST_F(ResourceLimits, NoDescriptorsIsSaid) {
  if (kAddressSanitizer) GTEST_SKIP() << "checking a type needs a pipe";
  ExpectFailure(Run(Scenario({"Limited", "files", "3"})),
                "Too many open files");
}

TEST_F(ResourceLimits, NoThreadsIsSaid) {
  ASSERT_EQ(chmod(dir_.path().c_str(), 0777), 0);
  const Finished host = Run(Scenario({"Limited", "threads", "1"}));
  if (!Told(host, "unable").empty() || Told(host, "ok") == "1") {
    GTEST_SKIP() << "this system does not limit threads";
  }
  ExpectFailure(host, "cannot start the flusher thread");
}

TEST_F(ResourceLimits, WithLittleMemoryAllIsWrittenOrTheLossIsSaid) {
  if (kSanitized || Emulated()) GTEST_SKIP() << "needs the real address space";
  for (int spare_kb = 0; spare_kb < 16000 && !HasFailure(); spare_kb += 250) {
    SCOPED_TRACE(spare_kb);
    const Finished host =
        Run(Scenario({"Limited", "memory", std::to_string(spare_kb)}));
    if (Told(host, "ok") == "0" || Told(host, "dropped") == "1000") {
      EXPECT_THAT(host.err, HasSubstr("ringtrace: "));
    } else {
      EXPECT_EQ(WorkInReport() + ToldNumber(host, "dropped"), 1000);
    }
  }
}

TEST_F(OutputFaults, NoSuchFolder) {
  environment_["RINGTRACE_OUTPUT"] = "missing/p";
  const Finished host = Run(Scenario({"Works", "10"}));
  ExpectFailure(host, "No such file or directory");
  EXPECT_THAT(host.err, HasSubstr("/missing/p.chrome.json"));
}

TEST_F(OutputFaults, NoPermission) {
  ASSERT_EQ(chmod(dir_.path().c_str(), 0555), 0);
  const Finished host = Run(Scenario({"Unprivileged"}));
  if (!Told(host, "unable").empty()) GTEST_SKIP() << "cannot give up root";
  ExpectFailure(host, "Permission denied");
}

TEST_F(OutputFaults, AFullDiskStopsOnlyItsOwnOutput) {
  ASSERT_EQ(symlink("/dev/full", dir_.Path("p.chrome.json").c_str()), 0);
  ExpectFailure(Run(Scenario({"Works", "10"})),
                "p.chrome.json: No space left on device");
  EXPECT_EQ(WorkInReport(), 10);
}

TEST_F(OutputFaults, AFileSizeLimitLeavesAValidTimeline) {
  ExpectFailure(Run(Scenario({"Limited", "size", "50000"})),
                "p.chrome.json: File too large");
  EXPECT_FALSE(Timeline(dir_.Path("p.chrome.json")).complete);
  EXPECT_EQ(WorkInReport(), 1000);
}

// The timeline goes to a pipe, which this test reads or does not.
class PipedTimeline : public HostTest {
 protected:
  void SetUp() override {
    ASSERT_EQ(mkfifo(path_.c_str(), 0600), 0);
    reader_ = open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ASSERT_GE(reader_, 0);
  }
  void TearDown() override { CloseReader(); }
  void CloseReader() {
    if (reader_ >= 0) close(std::exchange(reader_, -1));
  }

  const std::string path_ = dir_.Path("p.chrome.json");
  int reader_ = -1;
};

TEST_F(PipedTimeline, WithoutAReaderDoesNotHoldUpTheStart) {
  CloseReader();
  ExpectFailure(Run(Scenario({"Works", "10"})), "nothing is reading this pipe");
  EXPECT_EQ(WorkInReport(), 10);
}

TEST_F(PipedTimeline, WhoseReaderLeavesRaisesNoSignal) {
  ChildProcess child(Scenario({"Pauses", "10"}));
  ASSERT_TRUE(child.AwaitOutput("waiting"));
  CloseReader();
  const Finished host = child.Wait();
  EXPECT_EQ(host.status, kHostStatus);
  ExpectFailure(host, "p.chrome.json: Broken pipe");
  EXPECT_EQ(WorkInReport(), 20);
}

TEST_F(PipedTimeline, ThatStallsLosesOnlyItsOwnEventsAndCountsThemExactly) {
  ChildProcess child(Scenario({"PausesAfterSteadyWork", "40000"}));
  ASSERT_TRUE(child.AwaitOutput("waiting"));
  child.Send("\n");
  WriteFile(dir_.Path("copy"), ReadFile(path_));
  const Finished host = child.Wait();
  EXPECT_EQ(host.status, kHostStatus);
  ExpectOneLine(host, "left out of a timeline");
  EXPECT_EQ(ToldNumber(host, "dropped"), 0);
  EXPECT_EQ(WorkInReport(), 40000);
  const Timeline timeline(dir_.Path("copy"));
  const int64_t lost = 40000 - timeline.Count("work");
  EXPECT_EQ(timeline.faults,
            (Counts{{"dropped", lost}, {"timeline_dropped", lost}}));
}

TEST_F(PipedTimeline, ThatStallsForGoodIsGivenUpAndFreesBlockedThreads) {
  environment_["RINGTRACE_OVERFLOW"] = "block";
  environment_["RINGTRACE_RING_KB"] = "64";
  ExpectFailure(Run(Scenario({"Works", "20000"})), "it took no data for 10 s");
  EXPECT_EQ(WorkInReport(), 20000);
}

TEST_F(SamePath, TheSecondProcessIsToldAndTheFirstIsWhole) {
  ChildProcess first(Scenario({"Pauses", "10"}));
  ASSERT_TRUE(first.AwaitOutput("waiting"));
  ExpectFailure(Run(Scenario({"Works", "7"})), "another process is writing it");
  EXPECT_EQ(Told(first.Wait(), "ok"), "1");
  EXPECT_EQ(Outputs().events, (Counts{{"work", 20}}));
}

TEST_F(SamePath, ProcessesThatStartTogetherNeverMix) {
  for (int i = 0; i < Scaled(20, 3) && !HasFailure(); ++i) {
    ChildProcess first(Scenario({"Pauses", "10"}));
    ChildProcess second(Scenario({"Pauses", "15"}));
    ASSERT_TRUE(first.AwaitOutput("waiting") && second.AwaitOutput("waiting"));
    const bool first_won = Told(first.Wait(), "ok") == "1";
    EXPECT_NE(Told(second.Wait(), "ok") == "1", first_won);
    EXPECT_EQ(Outputs().Count("work"), first_won ? 20 : 30);
    EXPECT_EQ(WorkInReport(), first_won ? 20 : 30);
  }
}

}  // namespace
}  // namespace ringtrace::test
