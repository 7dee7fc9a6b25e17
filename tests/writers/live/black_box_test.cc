#include "tools/readers/capture/black_box.h"

#include <sys/stat.h>

#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <future>
#include <sstream>
#include <thread>

#include "core/record/threads.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/child_process.h"
#include "tests/support/net.h"
#include "tests/support/rig.h"
#include "tests/support/temp_dir.h"
#include "writers/live/black_box.h"

namespace ringtrace::test {
namespace {

class BlackBoxTest : public testing::Test {
 protected:
  Command Host(int runs, const std::string& how) const {
    Command command({DYING_HOST_PATH, std::to_string(runs), how});
    command.environment = {{"RINGTRACE_BLACKBOX", dir_.path()},
                           {"RINGTRACE_RING_KB", "16"},
                           {"RINGTRACE_OVERFLOW", "block"}};
    return command;
  }

  absl::Status Recover(const std::string& dir) {
    return internal::RecoverBlackBox(dir, 0, trace_, seen_, notes_);
  }

  // Each as "<label> <number of its run>".
  std::vector<std::string> Open() const {
    std::vector<std::string> open;
    for (const SeenSpan& span : seen_.spans) {
      if (span.ending != internal::Ending::kUnfinished) continue;
      open.push_back(span.label + " " + std::to_string(span.run_info.number));
    }
    return open;
  }

  void ExpectThreeWholeRuns() {
    EXPECT_THAT(Open(),
                testing::UnorderedElementsAre("Fatal 9", "body 9", "While 3",
                                              "main 3", "Add 3", "graph 3"));
    EXPECT_EQ(seen_.spans.size(), 4 * 2 + 10 * 2 + 4 * 2U);
    EXPECT_THAT(seen_.instants, testing::ElementsAre("start"));
    EXPECT_THAT(notes_, testing::IsEmpty());
  }

  TempDir dir_;
  internal::Trace trace_;
  Collector seen_;
  std::vector<std::string> notes_;
};

TEST_F(BlackBoxTest, ASegfaultLeavesEveryEventAndWhatWasOpen) {
  EXPECT_EQ(RunChild(Host(3, "segv")).status, 128 + SIGSEGV);
  ASSERT_EQ(Recover(dir_.path()), absl::OkStatus());
  ExpectThreeWholeRuns();
}

TEST_F(BlackBoxTest, AStoredVersion1BoxOpens) {
  ASSERT_EQ(Recover(TESTS_FOLDER "/writers/live/black_box_v1"),
            absl::OkStatus());
  ExpectThreeWholeRuns();
}

TEST_F(BlackBoxTest, AStoredVersion2BoxOpens) {
  ASSERT_EQ(Recover(TESTS_FOLDER "/writers/live/black_box_v2"),
            absl::OkStatus());
  ExpectThreeWholeRuns();
}

TEST_F(BlackBoxTest, RingsThatHaveWrappedKeepOpenSpansAndRunNumbers) {
  EXPECT_EQ(RunChild(Host(1000, "kill")).status, 128 + SIGKILL);
  ASSERT_EQ(Recover(dir_.path()), absl::OkStatus());
  EXPECT_THAT(Open(), testing::UnorderedElementsAre("Fatal 3000", "body 3000",
                                                    "While 1000", "main 1000",
                                                    "Add 1000", "graph 1000"));
  EXPECT_GT(seen_.spans.size(), 200U);
  for (const SeenSpan& span : seen_.spans) {
    if (span.label == "body") {
      EXPECT_FALSE(span.run_info.outermost());
    }
  }
  EXPECT_THAT(notes_,
              testing::ElementsAre(testing::HasSubstr("latest events only")));
}

TEST_F(BlackBoxTest, ACleanExitLeavesNothing) {
  EXPECT_EQ(RunChild(Host(3, "exit")).status, 0);
  EXPECT_THAT(dir_.List(), testing::IsEmpty());
  EXPECT_THAT(std::string(Recover(dir_.path()).message()),
              testing::HasSubstr("no black box"));
}

TEST_F(BlackBoxTest, ItIsPrivateAndNotReadWhileItsProcessLives) {
  ChildProcess host(Host(3, "wait"));
  ASSERT_TRUE(host.AwaitOutput("waiting"));
  struct stat status = {};
  ASSERT_EQ(stat(dir_.Path(dir_.List().at(0)).c_str(), &status), 0);
  EXPECT_EQ(status.st_mode & 0777, 0700U);
  EXPECT_THAT(std::string(Recover(dir_.path()).message()),
              testing::HasSubstr("still running"));
}

TEST_F(BlackBoxTest, OnlyAFolderOffTmpfsGetsAWarning) {
  Command command = Host(3, "exit");
  command.environment["RINGTRACE_BLACKBOX"] = "/dev/shm";
  EXPECT_EQ(RunChild(command).err, "");
  command.environment["RINGTRACE_BLACKBOX"] = dir_.Path("no/such");
  const Finished refused = RunChild(command);
  EXPECT_EQ(refused.status, 0);
  EXPECT_THAT(refused.err, testing::HasSubstr("cannot write a black box in"));

  Command type({"stat", "-f", "-c", "%T", dir_.path()});
  type.native = true;
  if (RunChild(type).out == "tmpfs\n") GTEST_SKIP() << "no folder off tmpfs";
  EXPECT_THAT(RunChild(Host(3, "exit")).err,
              testing::HasSubstr("not on tmpfs"));
}

TEST_F(BlackBoxTest, DamageIsSaidAndTheRestIsRead) {
  std::filesystem::copy(TESTS_FOLDER "/writers/live/black_box_v1", dir_.path());
  WriteFile(dir_.Path("ring-1"), "cut");
  WriteFile(dir_.Path("definitions.jsonl"),
            ReadFile(dir_.Path("definitions.jsonl")) + "[3,99,");
  ASSERT_EQ(Recover(dir_.path()), absl::OkStatus());
  EXPECT_THAT(Open(), testing::Contains("Fatal 9"));
  EXPECT_THAT(notes_, testing::Contains(testing::HasSubstr("ring-1: damaged")));
  EXPECT_THAT(notes_,
              testing::Contains(testing::HasSubstr("jsonl:11: damaged")));

  WriteFile(dir_.Path("state.json"), R"({"version":3})");
  EXPECT_THAT(std::string(Recover(dir_.path()).message()),
              testing::HasSubstr("needs a newer ringtrace"));
}

TEST_F(BlackBoxTest, DefinitionsMayComeTwiceAndBeforeTheirParents) {
  std::filesystem::copy(TESTS_FOLDER "/writers/live/black_box_v1", dir_.path());
  const std::string lines = ReadFile(dir_.Path("definitions.jsonl"));
  std::string reversed;
  std::istringstream in(lines);
  for (std::string line; std::getline(in, line);) {
    reversed.insert(0, line + "\n");
  }
  WriteFile(dir_.Path("definitions.jsonl"), reversed + lines);
  ASSERT_EQ(Recover(dir_.path()), absl::OkStatus());
  ExpectThreeWholeRuns();
  EXPECT_EQ(trace_.faults[internal::Fault::kBadRecord], 0U);
}

// A recording into a box in this process, with sweeps where the test wants
// them, and a disk on which it can stall a write.
class OwnBlackBoxTest : public BlackBoxTest {
 protected:
  OwnBlackBoxTest() {
    const internal::ColdSection section;
    sweeper_.Begin();
    internal::Activate(recording_);
  }

  ~OwnBlackBoxTest() override {
    const internal::ColdSection section;
    internal::Deactivate();
    internal::ReleaseRings();
    box_->Remove();
    EXPECT_THAT(dir_.List(), testing::IsEmpty());
    EXPECT_EQ(problems_.Message(), "");
  }

  static ssize_t StallingWrite(int fd, const void* bytes, size_t size) {
    if (std::exchange(stall_next_write, false)) {
      for (stalled = true; stalled;) std::this_thread::yield();
    }
    return write(fd, bytes, size);
  }

  // Calls `meanwhile` while the first write of `slow` is stalled.
  template <typename Slow, typename Meanwhile>
  static void WhileStalled(Slow slow, Meanwhile meanwhile) {
    std::thread writer([&slow] {
      stall_next_write = true;
      slow();
    });
    while (!stalled) std::this_thread::yield();
    const auto other = std::async(std::launch::async, meanwhile);
    // The limit only turns a deadlock into a failure.
    EXPECT_EQ(other.wait_for(std::chrono::minutes(1)),
              std::future_status::ready);
    stalled = false;
    writer.join();
  }

  std::string Path(const std::string& name) const {
    return dir_.Path(dir_.List().at(0)) + "/" + name;
  }
  std::string Definitions() const {
    return ReadFile(Path("definitions.jsonl"));
  }

  // Describes an op, and runs it as the first event of its thread.
  void DescribeAndRun(const std::string& name) const {
    const Op op = net_.main.AddOp(name);
    EXPECT_THAT(Definitions(), testing::HasSubstr(name));
    RINGTRACE_RUN(run, net_.main);
    RINGTRACE_OP(run, op);
  }

  // The labels of the spans in the box.
  std::vector<std::string> Recovered() {
    EXPECT_EQ(Recover(dir_.path()), absl::OkStatus());
    EXPECT_EQ(trace_.faults[internal::Fault::kBadRecord], 0U);
    std::vector<std::string> labels;
    for (const SeenSpan& span : seen_.spans) labels.push_back(span.label);
    return labels;
  }

  internal::RecordingSettings Settings() const {
    internal::RecordingSettings settings = InjectedSettings(1 << 16);
    settings.usage = internal::UsageMode::kOff;
    settings.store = box_;
    return settings;
  }

  static inline thread_local bool stall_next_write = false;
  static inline std::atomic<bool> stalled{false};

  Net net_;
  internal::Problems problems_;
  const std::shared_ptr<internal::BlackBox> box_ =
      internal::BlackBox::Make(dir_.path(), problems_, StallingWrite);
  const std::shared_ptr<internal::Recording> recording_ =
      std::make_shared<internal::Recording>(Settings());
  internal::Sweeper sweeper_{*recording_, *box_};
};

TEST_F(OwnBlackBoxTest, NoOtherThreadWaitsForTheWriteOfADefinition) {
  WhileStalled([this] { DescribeAndRun("Slow"); },
               [this] {
                 DescribeAndRun("Quick");
                 sweeper_.SweepOnce();
               });
  EXPECT_THAT(Recovered(),
              testing::UnorderedElementsAre("Quick", "main", "Slow", "main"));
}

TEST_F(OwnBlackBoxTest, AFinishedRunFromTheCInterfaceKeepsItsTimes) {
  using internal::Raw;
  Pass(100'000);
  const ringtrace_token run =
      ringtrace_finished_run(Raw::Of(net_.main), kEpochNs, kEpochNs + 90'000);
  ringtrace_finished_op(run, Raw::Of(net_.conv), kEpochNs + 10'000,
                        kEpochNs + 30'000);
  ringtrace_end(run);
  sweeper_.SweepOnce();
  ASSERT_THAT(Recovered(), testing::ElementsAre("Conv", "main"));
  EXPECT_EQ(seen_.spans[0].begin_ns, kEpochNs + 10'000);
  EXPECT_EQ(seen_.spans[0].duration_ns(), 20'000);
  EXPECT_EQ(seen_.spans[1].duration_ns(), 90'000);
  EXPECT_EQ(seen_.spans[1].self_ns, 70'000);
}

TEST_F(OwnBlackBoxTest, NoOtherThreadWaitsForTheWriteOfTheState) {
  WhileStalled([this] { sweeper_.SweepOnce(); },
               [this] { DescribeAndRun("Quick"); });
  EXPECT_THAT(Recovered(), testing::ElementsAre("Quick", "main"));
}

TEST_F(OwnBlackBoxTest, CompactionHoldsUpNoOtherThreadAndMissesNothing) {
  for (int i = 0; i < 4200; ++i) const Session ended(std::string(1000, 'x'));
  sweeper_.SweepOnce();
  const size_t before = Definitions().size();
  WhileStalled([this] { box_->OnCheckpoint(internal::Checkpoint::kTick); },
               [this] { DescribeAndRun("During"); });
  std::thread([this] { DescribeAndRun("After"); }).join();
  EXPECT_LT(Definitions().size() + 4'000'000, before);
  EXPECT_THAT(Recovered(),
              testing::UnorderedElementsAre("During", "main", "After", "main"));
}

TEST_F(OwnBlackBoxTest, AReleasedRingKeepsItsLatestEventsAndIsUsedAgain) {
  if (Emulated()) GTEST_SKIP() << "qemu ignores madvise, and reports success";
  constexpr int kThreads = 8;
  constexpr int kLong = 40'000;  // More than a ring holds.
  const auto record = [this](const char* name, int scopes) {
    std::array<Worker, kThreads> workers;
    for (Worker& worker : workers) {
      worker.Do([&] {
        for (int i = 0; i < scopes; ++i) {
          RINGTRACE_SCOPE(name);
          Pass(1);
          if (i % 10'000 == 0) sweeper_.SweepOnce();
        }
      });
    }
  };
  const auto ring_bytes = [this] {
    int64_t bytes = 0;
    for (int i = 0; i < kThreads; ++i) {
      struct stat status = {};
      EXPECT_EQ(stat(Path("ring-" + std::to_string(i)).c_str(), &status), 0);
      bytes += status.st_blocks * 512;
    }
    return bytes;
  };
  record("before", kLong);
  const int64_t full = ring_bytes();
  for (int i = 0; i < 3; ++i) {
    Pass(1'000'000'000);
    sweeper_.SweepOnce();
  }
  EXPECT_LT(ring_bytes(), full * 2 / 3);
  record("after", 10);
  EXPECT_GE(ring_bytes(), full);
  EXPECT_FALSE(std::filesystem::exists(Path("ring-8")));

  EXPECT_THAT(Recovered(), testing::Contains("after").Times(kThreads * 10));
  for (const SeenSpan& span : seen_.spans) {
    ASSERT_EQ(span.duration_ns(), 1);
  }
  EXPECT_THAT(notes_,
              testing::ElementsAre(testing::HasSubstr("latest events only")));
}

TEST_F(OwnBlackBoxTest, TheReleaseOfRingsLosesNothingOfShortThreads) {
  {
    std::array<Worker, 8> workers;
    for (Worker& worker : workers) worker.Do([] { RINGTRACE_SCOPE("short"); });
  }
  for (int i = 0; i < 3; ++i) {
    Pass(1'000'000'000);
    sweeper_.SweepOnce();
  }
  EXPECT_THAT(Recovered(), testing::Contains("short").Times(8));
  EXPECT_THAT(notes_, testing::IsEmpty());
}

TEST_F(OwnBlackBoxTest, ARunWhoseWorkersRingWasReleasedIsNotShownWithoutOps) {
  if (Emulated()) GTEST_SKIP() << "qemu ignores madvise, and reports success";
  {
    std::array<Worker, 5> workers;
    for (Worker& worker : workers) worker.Do([] { RINGTRACE_INSTANT("up"); });
    RINGTRACE_RUN(run, net_.main);
    workers.back().Do([&] {
      for (int i = 0; i < 5000; ++i) {
        Pass(1);
        RINGTRACE_OP(run, net_.conv);
      }
    });
  }
  for (int i = 0; i < 3; ++i) {
    Pass(1'000'000'000);
    sweeper_.SweepOnce();
  }
  { RINGTRACE_SCOPE("later"); }
  EXPECT_THAT(Recovered(), testing::ElementsAre("later"));
}

TEST_F(OwnBlackBoxTest, DefinitionsGoOnAfterTheHostClosesTheirFile) {
  const std::string path = Path("definitions.jsonl");
  int closed = 0;
  for (const auto& fd : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code error;
    if (!std::filesystem::equivalent(fd.path(), path, error)) continue;
    close(std::stoi(fd.path().filename()));
    ++closed;
  }
  ASSERT_EQ(closed, 1);
  std::thread([this] { DescribeAndRun("Later"); }).join();
}

}  // namespace
}  // namespace ringtrace::test
