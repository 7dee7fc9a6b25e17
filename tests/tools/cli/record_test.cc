// The commands that deal with a running or a dead program.

#include <csignal>
#include <filesystem>

#include "tests/tools/cli/fixture.h"

namespace ringtrace::internal {
namespace {

using test::ChildProcess;
using test::Finished;
using test::ReadFile;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(Cli, RecordPrintsASummaryAndPassesOnTheStatus) {
  for (const char* formats : {"markdown", "capture"}) {
    const Finished record =
        Call(AndHost({"record", "--formats", formats, "--"}));
    EXPECT_EQ(record.status, 7) << record;
    EXPECT_EQ(record.out, "");
    EXPECT_THAT(record.err, HasSubstr("$0 Conv2D"));
  }
  EXPECT_THAT(dir_.List(), ElementsAre(kIn, "trace.rtrace", "trace.table.md"));
}

TEST_F(Cli, RecordSummarizesOnesFilesRatherThanPrintEveryRun) {
  const Finished record = Call(AndHost({"record", "--formats", "one", "--"}));
  EXPECT_THAT(record.err, AllOf(HasSubstr("$0 Conv2D"),
                                ::testing::Not(HasSubstr("Running count"))));
}

TEST_F(Cli, RecordIsNotFooledByEarlierFiles) {
  const Finished record =
      Call({"record", "-o", "in", "--", "sh", "-c", "echo -o --help; exit 3"});
  EXPECT_EQ(record.status, 3);
  EXPECT_EQ(record.out, "-o --help\n");
  EXPECT_THAT(record.err, HasSubstr("not instrumented"));
}

TEST_F(Cli, RecordPassesOnSignals) {
  const std::string script =
      "trap 'echo caught; trap - TERM; kill $$' TERM; echo waiting; "
      "while :; do sleep 0.05; done";
  ChildProcess record(Ringtrace({"record", "--", "sh", "-c", script}));
  ASSERT_TRUE(record.AwaitOutput("waiting"));
  record.Signal(SIGTERM);
  const Finished finished = record.Wait();
  EXPECT_EQ(finished.status, 128 + SIGTERM);
  EXPECT_THAT(finished.out, HasSubstr("caught"));
}

TEST_F(Cli, FollowRefreshesUntilTheCaptureEnds) {
  ChildProcess host(
      Ringtrace(AndHost({"record", "--formats", "capture", "--"}, true)));
  ASSERT_TRUE(host.AwaitOutput("waiting"));
  ChildProcess follow(
      Ringtrace({"report", "trace.rtrace", "--follow", "--format", "csv"}));
  ASSERT_TRUE(follow.AwaitOutput(",cpu,3,"));
  host.Wait();
  const Finished finished = follow.Wait();
  EXPECT_EQ(finished.status, 0) << finished;
  EXPECT_THAT(finished.out, HasSubstr(",cpu,4,"));
}

TEST_F(Cli, RecoverPrintsWhatWasOpenAtDeath) {
  test::Command command({CLI_HOST_PATH, "--wait"});
  command.environment = {{"RINGTRACE_OUTPUT", dir_.Path("live")},
                         {"RINGTRACE_BLACKBOX", dir_.Path("box")}};
  ChildProcess host(command);
  ASSERT_TRUE(host.AwaitOutput("waiting"));
  host.Signal(SIGKILL);
  host.Wait();
  const Finished recover = Call({"recover", "box", "-o", "p"});
  ASSERT_EQ(recover.status, 0) << recover;
  EXPECT_THAT(recover.out, AllOf(HasSubstr("run 3 of main in net (session 0)"),
                                 HasSubstr("op $0 Conv2D")));
  EXPECT_THAT(recover.err, HasSubstr("unfinished spans"));
  EXPECT_EQ(Report({"p.chrome.json"})["ops"].items.at(0)["count"].integer, 3);
}

TEST_F(Cli, RecoverSaysWhatADamagedBoxLacksAndReadsTheRest) {
  std::filesystem::copy(TESTS_FOLDER "/writers/live/black_box_v1",
                        dir_.Path("box"));
  const std::string definitions = dir_.Path("box/definitions.jsonl");
  const Words words = {"recover", "box", "-o", "p"};
  test::WriteFile(definitions, ReadFile(definitions) + " \r\n");
  EXPECT_THAT(Call(words).err, ::testing::Not(HasSubstr("damaged")));

  std::filesystem::remove(dir_.Path("box/ring-0"));
  const Finished one_ring = Call(words);
  EXPECT_THAT(one_ring.err, HasSubstr("ring 0: damaged"));
  EXPECT_THAT(one_ring.out, HasSubstr("op $0 Add in run 3 of graph"));

  test::WriteFile(definitions, "");
  const Finished no_names = Call(words);
  EXPECT_THAT(no_names.err, HasSubstr("definitions.jsonl: damaged"));
  EXPECT_THAT(no_names.out, HasSubstr("but events are missing"));
}

TEST_F(Cli, WarmupReplacesWhatATraceWasRecordedWith) {
  Call(AndHost({"record", "--formats", "capture,chrome,nntrainer", "--warmup",
                "2", "--"}));
  const auto runs = [this](const Words& words) {
    return Report(words)["ops"].items.at(0)["count"].integer;
  };
  for (const char* file : {"trace.rtrace", "trace.chrome.json"}) {
    EXPECT_EQ(runs({file}), 1) << file;
    EXPECT_EQ(runs({file, "--warmup", "1"}), 2) << file;
    EXPECT_EQ(runs({file, "--warmup", "0"}), 3) << file;
  }
  Call({"convert", "trace.rtrace", "-o", "p", "--formats", "nntrainer"});
  EXPECT_EQ(ReadFile(dir_.Path("p.profile.txt")),
            ReadFile(dir_.Path("trace.profile.txt")));

  test::Command record = Ringtrace(AndHost({"record", "--warmup", "0", "--"}));
  record.environment = {{"RINGTRACE_WARMUP", "2"}};
  RunChild(record);
  EXPECT_EQ(runs({"trace.chrome.json"}), 3);
}

}  // namespace
}  // namespace ringtrace::internal
