#include "tools/readers/capture/black_box.h"

#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/child_process.h"
#include "tests/support/rig.h"
#include "tests/support/temp_dir.h"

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

  WriteFile(dir_.Path("state.json"), R"({"version":2})");
  EXPECT_THAT(std::string(Recover(dir_.path()).message()),
              testing::HasSubstr("needs a newer ringtrace"));
}

}  // namespace
}  // namespace ringtrace::test
