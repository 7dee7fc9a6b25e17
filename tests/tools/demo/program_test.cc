// Runs the demo as its users do, and reads back what it leaves.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/child_process.h"
#include "tests/support/read_json.h"
#include "tests/support/read_markdown.h"
#include "tests/support/temp_dir.h"

namespace ringtrace::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

constexpr int kMeasured = 3;
constexpr int kWithWarmup = kMeasured + 1;

Finished RunDemo(const char* program, const std::string& output,
                 const char* size = "32") {
  return RunChild(Command({program, "--size", size, "--warmup", "1", "--runs",
                           absl::StrCat(kMeasured), "--output", output}));
}

// Counts and total durations in the timeline, by session and name.
struct DemoTotals {
  int count = 0;
  double measured_us = 0;
};
using DemoTimeline = std::map<std::pair<int64_t, std::string>, DemoTotals>;

DemoTimeline CheckTimeline(const Json& trace) {
  EXPECT_EQ(trace["otherData"]["dropped"].integer, 0);
#ifdef __aarch64__
  // A real board may have a counter that cannot be trusted; qemu does not.
  const std::vector<std::string> emulator = RINGTRACE_TEST_EMULATOR;
  if (!emulator.empty()) {
    EXPECT_EQ(trace["otherData"]["clock"].text, "cntvct");
  }
#endif

  DemoTimeline timeline;
  std::set<int64_t> lanes;
  std::set<int64_t> threads;
  for (const Json& span : trace["traceEvents"].Where("ph", "X")) {
    if (!span["args"].Has("session")) continue;  // A task of the pipeline.
    DemoTotals& totals =
        timeline[{span["args"]["session"].integer, span["name"].text}];
    ++totals.count;
    if (!span["args"].Has("warmup")) totals.measured_us += span["dur"].number;
    lanes.insert(span["pid"].integer);
    threads.insert(span["tid"].integer);
  }
  EXPECT_EQ(lanes.size(), 4U);
  EXPECT_EQ(threads.size(), 4U);

  EXPECT_EQ(timeline.size(), 3U * (1 + 64) + 3 + 5);
  for (const auto& [key, totals] : timeline) {
    const auto& [session, name] = key;
    int per_inference = 1;
    if (session == 2 && (name == "body" || name == "$0 Add"))
      per_inference = 10;
    if (name == "condition" || name == "$0 Less") per_inference = 11;
    EXPECT_EQ(totals.count, per_inference * kWithWarmup) << name;
  }
  return timeline;
}

void CheckReport(const Markdown& report, const DemoTimeline& timeline) {
  EXPECT_THAT(report.Table("Sessions").Column("runs"),
              ElementsAre("3", "3", "3", "3"));
  // Three sessions have a "main", and the report puts the costliest first.
  const auto rank = [&](int session) {
    size_t costlier = 0;
    for (const int other : {0, 1, 3}) {
      if (session != 2 && timeline.at({other, "main"}).measured_us >
                              timeline.at({session, "main"}).measured_us) {
        ++costlier;
      }
    }
    return costlier;
  };
  const std::vector<std::string> all_subgraphs[] = {
      {"main"}, {"main"}, {"primary", "condition", "body"}, {"main"}};
  for (const int session : {0, 1, 2, 3}) {
    SCOPED_TRACE(session);
    const std::vector<std::string>& subgraphs = all_subgraphs[session];
    double self_us = 0;
    double rounding = 0;
    for (size_t i = 0; i < subgraphs.size(); ++i) {
      const ParsedTable ops =
          report.Table(absl::StrCat("Ops of subgraph ", i, " ", subgraphs[i]),
                       rank(session));
      for (const std::string& cell : ops.Column("self")) {
        self_us += std::stod(cell);
        rounding += 0.5;
      }
    }
    EXPECT_NEAR(self_us, timeline.at({session, subgraphs[0]}).measured_us,
                rounding);
  }

  EXPECT_EQ(
      report.Table("Ops of subgraph 1 condition").Cell("$0 Less", "count"),
      absl::StrCat(11 * kMeasured));
  EXPECT_EQ(report.Table("Ops of subgraph 2 body").Cell("$0 Add", "count"),
            absl::StrCat(10 * kMeasured));
  const ParsedTable primary = report.Table("Ops of subgraph 0 primary");
  EXPECT_NEAR(std::stod(primary.Cell("$1 While", "self")),
              timeline.at({2, "$1 While"}).measured_us -
                  timeline.at({2, "condition"}).measured_us -
                  timeline.at({2, "body"}).measured_us,
              0.51);
}

void CheckSnpe(const Json& snpe, const DemoTimeline& timeline) {
  EXPECT_EQ(snpe["ringtrace"]["dropped"].integer, 0);
  const Json& ops = snpe["Execution_Data"]["cpu"];
  EXPECT_EQ(ops.keys.size(), 3U * 64 + 5);
  // Averages are cut to whole microseconds.
  EXPECT_NEAR(ops["$0 session $0 subgraph $0 Conv2D"]["Avg_Time"].number + 0.5,
              timeline.at({0, "$0 Conv2D"}).measured_us / kMeasured, 0.51);
  EXPECT_NEAR(ops["$2 session $2 subgraph $0 Add"]["Avg_Time"].number + 0.5,
              timeline.at({2, "$0 Add"}).measured_us / (10 * kMeasured), 0.51);
}

// Every frame passes every stage, each on a thread of its own.
void CheckPipeline(const Json& trace) {
  const Json& events = trace["traceEvents"];
  std::map<std::string, int> tasks;
  std::set<int64_t> threads;
  for (const Json& span : events.Where("ph", "X")) {
    if (span["args"].Has("session") || span["cat"].text == "off_core") continue;
    ++tasks[span["name"].text];
    threads.insert(span["tid"].integer);
  }
  EXPECT_THAT(tasks, ElementsAre(Pair("frames", kWithWarmup),
                                 Pair("network", kWithWarmup),
                                 Pair("post-processing", kWithWarmup)));
  EXPECT_EQ(threads.size(), 3U);
  EXPECT_EQ(events.Where("ph", "s").size(), 2U * kWithWarmup);

  std::set<std::string> counters;
  for (const Json& counter : events.Where("ph", "C")) {
    counters.insert(counter["name"].text);
  }
  for (const char* name : {"images", "logits", "xnnpack"}) {
    EXPECT_THAT(counters, Contains(HasSubstr(name)));
  }
}

TEST(Demo, LeavesFourFilesThatAgree) {
  const TempDir dir;
  const Finished outcome = RunDemo(RINGTRACE_DEMO_PATH, dir.Path("p"));
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(outcome.err, "");
  ASSERT_THAT(dir.List(), ElementsAre("p.chrome.json", "p.html", "p.snpe.json",
                                      "p.table.md"));
  for (const std::string& file : dir.List()) {
    EXPECT_THAT(outcome.out, HasSubstr(dir.Path(file)));
  }
  EXPECT_THAT(outcome.out, HasSubstr("random weights"));
  EXPECT_THAT(outcome.out, HasSubstr("$1 While"));

  const Json trace = ReadJson(dir.Path("p.chrome.json"));
  const DemoTimeline timeline = CheckTimeline(trace);
  CheckPipeline(trace);
  CheckReport(ReadMarkdown(dir.Path("p.table.md")), timeline);
  CheckSnpe(ReadJson(dir.Path("p.snpe.json")), timeline);
}

TEST(Demo, TakesItsOutputAndFormatsFromTheEnvironment) {
  const TempDir dir;
  Command command(
      {RINGTRACE_DEMO_PATH, "--size", "32", "--runs", "1", "--warmup", "0"});
  command.directory = dir.Path("");
  command.environment = {{"RINGTRACE_OUTPUT", dir.Path("e")},
                         {"RINGTRACE_FORMATS", "markdown"}};
  const Finished outcome = RunChild(command);
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(dir.List(), ElementsAre("e.table.md"));
}

TEST(Demo, RunsAndWritesNothingWithTheProfilerCompiledOut) {
  const TempDir dir;
  const Finished outcome = RunDemo(RINGTRACE_DEMO_OFF_PATH, dir.Path("p"));
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.out, HasSubstr("compiled out"));
  EXPECT_THAT(dir.List(), ElementsAre());
}

TEST(Demo, NamesTheCauseOfBadInput) {
  const TempDir dir;
  const Finished size = RunDemo(RINGTRACE_DEMO_PATH, dir.Path("p"), "0");
  EXPECT_GT(size.status, 0);
  EXPECT_LT(size.status, 128);
  EXPECT_THAT(size.err, HasSubstr("--size"));

  WriteFile(dir.Path("file"), "");
  const Finished path = RunDemo(RINGTRACE_DEMO_PATH, dir.Path("file/p"));
  EXPECT_EQ(path.status, 1);
  EXPECT_THAT(path.err, HasSubstr(dir.Path("file/p")));
  EXPECT_THAT(path.err, HasSubstr("Not a directory"));
}

}  // namespace
}  // namespace ringtrace::test
