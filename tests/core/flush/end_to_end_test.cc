// From Start to the three files, with the flusher running.

#include <cstdlib>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/net.h"
#include "tests/support/read_json.h"
#include "tests/support/read_markdown.h"
#include "tests/support/rig.h"
#include "tests/support/temp_dir.h"

namespace ringtrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class EndToEndTest : public testing::Test {
 protected:
  EndToEndTest() { options_.output = dir_.Path("p"); }
  ~EndToEndTest() override { Stop(); }

  // Start must fail with one line that has `cause`, and the host run on.
  void ExpectRefused(const std::string& cause) {
    testing::internal::CaptureStderr();
    const Result result = Start(options_);
    { RINGTRACE_SCOPE("unrecorded"); }
    EXPECT_EQ(testing::internal::GetCapturedStderr(),
              "ringtrace: " + result.message + "\n");
    EXPECT_FALSE(result.ok);
    EXPECT_THAT(result.message, HasSubstr(cause));
    EXPECT_THAT(dir_.List(), testing::IsEmpty());
  }

  TempDir dir_;
  Options options_;
};

void InferWithLoop(const Net& net, int64_t conv_us) {
  RINGTRACE_RUN(run, net.main);
  Pass(10'000);
  RINGTRACE_STEP(run, net.conv);
  Touch(25);
  Pass(conv_us * 1000);
  RINGTRACE_STEP(run, net.loop);
  for (int i = 0; i < 2; ++i) {
    Pass(5000);
    RINGTRACE_RUN(inner, net.body);
    RINGTRACE_OP(inner, net.add);
    Pass(40'000);
  }
}

TEST_F(EndToEndTest, TheThreeFilesAreExact) {
  const Net net;
  options_.warmup = 1;
  ASSERT_TRUE(StartInjected(options_).ok);
  for (const int64_t conv_us : {5000, 100, 300}) InferWithLoop(net, conv_us);
  const Result result = Stop();
  EXPECT_TRUE(result.ok);
  EXPECT_EQ(result.dropped, 0U);

  const Markdown report = ReadMarkdown(dir_.Path("p.table.md"));
  const ParsedTable top = report.Table("Top ops");
  EXPECT_THAT(top.Column("op"), ElementsAre("$0 Conv", "$0 Add", "$2 While"));
  EXPECT_THAT(top.Column("count"), ElementsAre("2", "4", "2"));
  EXPECT_THAT(top.Column("share"), ElementsAre("66.7%", "26.7%", "3.3%"));

  const Json events = ReadJson(dir_.Path("p.chrome.json"))["traceEvents"];
  const std::vector<Json> convs = events.Where("name", "$0 Conv");
  ASSERT_EQ(convs.size(), 3U);
  EXPECT_EQ(convs[1]["ts"].number, 1'005'110);
  EXPECT_EQ(convs[1]["dur"].number, 100);
  EXPECT_EQ(convs[1]["args"]["run"].integer, 1);

  const std::string heading =
      "Session: " + std::to_string(convs[1]["args"]["session"].integer) +
      ", Subgraph: 0, Running count: 1";
  EXPECT_THAT(
      report.Table(heading).rows,
      ElementsAre(ElementsAre("200.000", "1100", "1200", "125", "150")));
  EXPECT_THAT(
      ReadFile(dir_.Path("p.table.md")),
      HasSubstr("| $0 Conv | cpu | 100.000 | 50.000000 | 1100 | 1200 | 125 "
                "| 150 | \n| $2 While | cpu | 90.000 | 45.000000 | 1200 | "
                "1200 | 150 | 150 | \n"));

  const Json cpu = ReadJson(dir_.Path("p.snpe.json"))["Execution_Data"]["cpu"];
  ASSERT_EQ(cpu.keys.size(), 3U);
  EXPECT_THAT(cpu.keys[0], testing::EndsWith("$0 subgraph $0 Conv"));
  EXPECT_EQ(cpu.items[0]["Min_Time"].integer, 100);
  EXPECT_EQ(cpu.items[0]["Avg_Time"].integer, 200);
  EXPECT_EQ(cpu.items[0]["Max_Time"].integer, 300);
}

TEST_F(EndToEndTest, AfterFlushTheFilesHaveEverythingAndSayThatMoreMayCome) {
  const Net net;
  ASSERT_TRUE(Start(options_).ok);
  InferWithLoop(net, 1);
  ASSERT_TRUE(Flush().ok);
  const Json trace = ReadJson(dir_.Path("p.chrome.json"));
  EXPECT_EQ(trace["traceEvents"].Where("ph", "X").size(), 7U);
  EXPECT_FALSE(trace["otherData"]["complete"].boolean);
  EXPECT_EQ(ReadMarkdown(dir_.Path("p.table.md")).Table("Top ops").rows.size(),
            3U);
}

TEST_F(EndToEndTest, ASecondStartKnowsEarlierSessionsAndNoEarlierEvents) {
  const Net net;
  for (int i = 0; i < 2; ++i) {
    options_.clock = i == 0 ? "auto" : "os";
    ASSERT_TRUE(Start(options_).ok);
    InferWithLoop(net, 1);
    ASSERT_TRUE(Stop().ok);
    InferWithLoop(net, 1);
  }
  const Json trace = ReadJson(dir_.Path("p.chrome.json"));
  EXPECT_EQ(trace["traceEvents"].Where("name", "$0 Conv").size(), 1U);
  EXPECT_EQ(trace["otherData"]["clock"].text, "os");
}

TEST_F(EndToEndTest, StartWhileRecordingFailsAndTheRecordingGoesOn) {
  ASSERT_TRUE(Start(options_).ok);
  EXPECT_THAT(Start(options_).message, HasSubstr("already recording"));
  RINGTRACE_INSTANT("still");
  EXPECT_TRUE(Stop().ok);
  EXPECT_THAT(ReadFile(dir_.Path("p.chrome.json")), HasSubstr("still"));
}

TEST_F(EndToEndTest, CodeOverridesTheEnvironmentWhichOverridesTheDefault) {
  setenv("RINGTRACE_FORMATS", " SNPE, chrome ", 1);
  setenv("RINGTRACE_CLOCK", "not looked at", 1);
  options_.clock = "os";
  EXPECT_TRUE(Start(options_).ok);
  unsetenv("RINGTRACE_FORMATS");
  unsetenv("RINGTRACE_CLOCK");
  Stop();
  EXPECT_THAT(dir_.List(), ElementsAre("p.chrome.json", "p.snpe.json"));
}

TEST_F(EndToEndTest, ABadOptionGetsOneLineAndStartsNothing) {
  options_.usage = "always";
  ExpectRefused(
      "is \"always\" but must be one of auto, kernel, sampled, edge, off");
  options_.usage = "";
  options_.ring_kb = -1;
  ExpectRefused("RINGTRACE_RING_KB");
  options_.ring_kb = 64;
  options_.formats = "chrome,pdf";
  ExpectRefused("a comma list of chrome, markdown, snpe");
  options_ = {};
  ExpectRefused("no output");
}

TEST_F(EndToEndTest, AnOutputThatCannotBeWrittenGetsOneLineAndStopReturnsIt) {
  options_.output = dir_.Path("missing/p");
  ExpectRefused("No such file or directory");
  EXPECT_THAT(Stop().message, HasSubstr(options_.output));
  EXPECT_TRUE(Stop().ok);
}

}  // namespace
}  // namespace ringtrace::test
