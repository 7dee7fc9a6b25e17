// Overload and the limits; options; odd names, numbers and control flow.

#include <filesystem>
#include <set>

#include "core/record/limits.h"
#include "tests/hosts/fixture.h"

namespace ringtrace::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

using Overload = HostTest;
using Limits = HostTest;
using Variables = HostTest;
using NamesAndNumbers = HostTest;
using MovingWork = HostTest;
using Misuse = HostTest;

// A sanitizer's or an emulator's own memory would be measured.
void ExpectKbBelow(const Finished& host, const std::string& key, int64_t kb) {
  if (kSanitized || Emulated()) return;
  EXPECT_LT(ToldNumber(host, key), kb);
}

int64_t TotalOf(const Counts& counts) {
  int64_t total = 0;
  for (const auto& [name, count] : counts) total += count;
  return total;
}

TEST_F(Overload, TheSmallestRingDropsWholeSpansAndCountsThem) {
  environment_["RINGTRACE_RING_KB"] = "1";
  const Finished host = Run(Scenario({"FloodsWithRuns", "20000"}));
  const int64_t dropped = ToldNumber(host, "dropped");
  ExpectOneLine(host, ": " + std::to_string(dropped) + "\n");
  const Timeline timeline = Outputs();
  EXPECT_EQ(timeline.faults, (Counts{{"dropped", dropped}}));
  EXPECT_EQ(TotalOf(timeline.events) + dropped, 5 * 20000);
}

TEST_F(Overload, TheSmallestRingLosesNothingInBlockMode) {
  environment_["RINGTRACE_RING_KB"] = "1";
  environment_["RINGTRACE_OVERFLOW"] = "block";
  RunQuietly(Scenario({"FloodsWithRuns", "500"}));
  EXPECT_EQ(TotalOf(Outputs().events), 5 * 500);
}

TEST_F(Overload, AHundredMillionSpansAreWrittenOrCounted) {
  environment_["RINGTRACE_FORMATS"] = "markdown";
  const int each = Scaled(50'000'000, 300'000);
  const Finished host = Run(Scenario({"Floods", std::to_string(each)}));
  EXPECT_EQ(WorkInReport() + ToldNumber(host, "dropped"), 2 * each);
  ExpectKbBelow(host, "peak_kb", 32 * 1024);
}

TEST_F(Limits, NamesBeyondTheLimitShareOneAndAreCounted) {
  environment_["RINGTRACE_FORMATS"] = "snpe";
  environment_["RINGTRACE_OVERFLOW"] = "block";
  const int names = Scaled(1'000'000, 70'000);
  const Finished host = Run(Scenario({"ManyNames", std::to_string(names)}));
  ExpectOneLine(host, "limit on distinct names");
  const Json stated = ReadJson(dir_.Path("p.snpe.json"))["ringtrace"];
  EXPECT_EQ(stated["name_limit"].integer, names - int64_t{internal::kMaxNames});
  EXPECT_EQ(stated["dropped"].integer, 0);
  ExpectKbBelow(host, "growth_kb", 4096);
}

TEST_F(Limits, ThreadsBeyondTheRingsAreCountedAndLaterOnesRecord) {
  environment_["RINGTRACE_RING_KB"] = "1";
  constexpr int64_t kRings = internal::kMaxRings;
  const Finished host =
      Run(Scenario({"ManyThreads", std::to_string(kRings + 10)}));
  EXPECT_THAT(host.err, HasSubstr("thread limit"));
  const Timeline timeline = Outputs();
  EXPECT_EQ(timeline.events, (Counts{{"work", kRings}, {"afterwards", 1}}));
  EXPECT_EQ(timeline.faults, (Counts{{"dropped", 10}, {"thread_limit", 10}}));
}

TEST_F(Limits, NestingDeeperThanTheRingNeverBlocks) {
  environment_["RINGTRACE_RING_KB"] = "1";
  environment_["RINGTRACE_OVERFLOW"] = "block";
  RunQuietly(Scenario({"Nests", "500"}));
  const Timeline timeline = Outputs();
  EXPECT_EQ(timeline.Count("nested"), 500);
  EXPECT_EQ(timeline.Count("work"), 1);
}

TEST_F(Limits, ASessionPerRequestLeavesMemoryFlat) {
  environment_["RINGTRACE_FORMATS"] = "markdown,snpe";
  environment_["RINGTRACE_OVERFLOW"] = "block";
  environment_["RINGTRACE_RING_KB"] = "64";
  const int requests = Scaled(300'000, 3000);
  const Finished host =
      Run(Scenario({"SessionPerRequest", std::to_string(requests)}));
  ExpectOneLine(host, "pooled by name");
  ExpectKbBelow(host, "growth_kb", 4096);
  int64_t runs = 0;
  for (const ParsedTable& table :
       ReadMarkdown(dir_.Path("p.table.md")).tables) {
    if (table.heading.rfind("Ops of subgraph", 0) != 0) continue;
    runs += std::stoll(table.Cell("$0 op", "count"));
  }
  EXPECT_EQ(runs, requests);
}

TEST_F(Limits, ALongTimelineIsCutIntoPartsThatEachLoad) {
  environment_["RINGTRACE_OVERFLOW"] = "block";
  environment_["RINGTRACE_PART_MB"] = "1";
  RunQuietly(Scenario({"Works", "13000"}));
  int64_t spans = 0;
  for (const std::string part : {"p", "p.part2"}) {
    const std::string path = dir_.Path(part + ".chrome.json");
    EXPECT_LE(ReadFile(path).size(), size_t{1} << 20);
    const Timeline timeline(path);
    // If the thread lost its core, that has a track with a name too.
    const Json& events = timeline.json["traceEvents"];
    const int64_t tid = events.Where("name", "work").at(0)["tid"].integer;
    int names = 0;
    for (const Json& name : events.Where("name", "thread_name")) {
      if (name["tid"].integer == tid && name["ph"].text == "M") ++names;
    }
    EXPECT_EQ(names, 1);
    spans += timeline.Count("work");
  }
  EXPECT_EQ(spans, 13000);
}

TEST_F(Limits, OldPartsAreDeletedAndTheStatisticsCoverEverything) {
  environment_["RINGTRACE_OVERFLOW"] = "block";
  environment_["RINGTRACE_PART_MB"] = "1";
  environment_["RINGTRACE_MAX_PARTS"] = "2";
  ExpectOneLine(Run(Scenario({"Works", "60000"})), "RINGTRACE_MAX_PARTS");
  EXPECT_EQ(dir_.List().size(), 4U);
  EXPECT_EQ(WorkInReport(), 60000);
  // A shorter job leaves no part of the longer one.
  RunQuietly(Scenario({"Works", "1"}));
  EXPECT_EQ(dir_.List().size(), 3U);
}

TEST_F(Variables, WithoutAnOutputNothingHappens) {
  environment_ = {{"RINGTRACE_OUTPUT", ""}, {"RINGTRACE_RING_KB", "bad"}};
  RunQuietly(Scenario({"Infers", "3"}));
  EXPECT_EQ(dir_.List(), Words());
}

TEST_F(Variables, ABadValueIsNamedAndTheDefaultIsUsed) {
  const std::pair<std::string, std::string> cases[] = {
      {"FORMATS", "chrome,xml"}, {"USAGE", "always"},
      {"OVERFLOW", "a\nb"},      {"CLOCK", "tsc"},
      {"RING_KB", "0"},          {"WARMUP", "-1"},
      {"TABLE_RUNS", "1.5"},     {"PART_MB", "99999999999999999999"},
      {"MAX_PARTS", "1"},        {"REFRESH_S", "10s"}};
  for (const auto& [name, value] : cases) {
    environment_ = {{"RINGTRACE_OUTPUT", name}, {"RINGTRACE_" + name, value}};
    const Finished host = Run(Scenario({"Infers", "3"}));
    ExpectOneLine(host, "RINGTRACE_" + name);
    EXPECT_THAT(host.err, HasSubstr("must be"));
    EXPECT_EQ(Outputs(name).Count("graph"), 3);
  }
}

TEST_F(Variables, ChooseFormatsAndWarmUp) {
  environment_["RINGTRACE_FORMATS"] = " Markdown, chrome\r";
  environment_["RINGTRACE_WARMUP"] = "2";
  environment_["RINGTRACE_USAGE"] = "off";
  RunQuietly(Scenario({"Infers", "5"}));
  EXPECT_EQ(dir_.List(), (Words{"p.chrome.json", "p.table.md"}));
  const Timeline timeline(dir_.Path("p.chrome.json"));
  EXPECT_EQ(timeline.Count("graph"), 5);
  EXPECT_TRUE(timeline.json["traceEvents"].Where("name", "minflt").empty());
  EXPECT_EQ(ReadMarkdown(dir_.Path("p.table.md"))
                .Table("Top ops")
                .Cell("$0 op", "count"),
            "3");
}

TEST_F(Variables, TraceFilepathAlsoWritesTheBarePath) {
  environment_ = {{"TRACE_FILEPATH", "p"}};
  RunQuietly(Scenario({"Infers", "3"}));
  EXPECT_EQ(Outputs().Count("graph"), 3);
  EXPECT_EQ(ReadFile(dir_.Path("p")), ReadFile(dir_.Path("p.snpe.json")));
}

TEST_F(Variables, CodeComesFirstThenOursThenTraceFilepath) {
  environment_ = {{"RINGTRACE_OUTPUT", "ours"},
                  {"TRACE_FILEPATH", "theirs"},
                  {"RINGTRACE_FORMATS", "snpe"}};
  ExpectOneLine(Run(Scenario({"StartsFromCode"})), "RINGTRACE_RING_KB");
  EXPECT_EQ(dir_.List(), Words{"p.snpe.json"});
  RunQuietly(Scenario({"Infers", "1"}));
  EXPECT_EQ(dir_.List(), (Words{"ours.snpe.json", "p.snpe.json"}));
}

TEST_F(Variables, TracingModeWritesOnesFilesInTheWorkspace) {
  const Words files = {"trace.chrome.json", "trace.json", "trace.table.md"};
  environment_ = {{"TRACING_MODE", "1"}};
  RunQuietly(Scenario({"Infers", "12"}));
  EXPECT_EQ(dir_.List(), files);
  EXPECT_THAT(
      ReadFile(dir_.Path("trace.table.md")),
      ::testing::StartsWith("# Session: 0, Subgraph: 0, Running count: 0\n"));
  EXPECT_EQ(
      ReadJson(dir_.Path("trace.chrome.json"))["traceEvents"].items.size(),
      12U * 4 + 1);

  for (const std::string folder : {"a%p%%", "b/"}) {
    environment_["WORKSPACE_DIR"] = folder;
    std::filesystem::create_directory(dir_.Path(folder));
    RunQuietly(Scenario({"Infers", "1"}));
    EXPECT_TRUE(std::filesystem::exists(dir_.Path(folder + "/trace.json")));
  }
  environment_["WORKSPACE_DIR"] = "missing";
  ExpectOneLine(Run(Scenario({"Infers", "1"})), "missing/trace.json");
}

TEST_F(Variables, TracingModeMustSayYes) {
  for (const char* value : {"", "0", "OFF", "noop"}) {
    environment_ = {{"TRACING_MODE", value}, {"WORKSPACE_DIR", "."}};
    RunQuietly(Scenario({"Infers", "1"}));
    EXPECT_EQ(dir_.List(), Words{}) << value;
  }
}

TEST_F(Variables, TracingModeYieldsToAnyOtherPrefix) {
  for (const char* variable : {"RINGTRACE_OUTPUT", "TRACE_FILEPATH"}) {
    environment_ = {{"TRACING_MODE", "1"}, {variable, "p"}};
    RunQuietly(Scenario({"Infers", "3"}));
    EXPECT_EQ(Outputs().Count("graph"), 3);
  }
  EXPECT_EQ(dir_.List(),
            (Words{"p", "p.chrome.json", "p.snpe.json", "p.table.md"}));
}

TEST_F(Variables, TracingModeKeepsFurtherFormats) {
  environment_ = {{"TRACING_MODE", "ON"}, {"RINGTRACE_FORMATS", "none"}};
  RunQuietly(Scenario({"Infers", "1"}));
  EXPECT_EQ(dir_.List(), Words{});
  environment_["RINGTRACE_FORMATS"] = "markdown,capture";
  RunQuietly(Scenario({"Infers", "1"}));
  EXPECT_EQ(dir_.List(), (Words{"trace.chrome.json", "trace.json",
                                "trace.rtrace", "trace.table.md"}));
}

TEST_F(NamesAndNumbers, NamesStayTextInEveryOutput) {
  const Words printable = {"\"quoted\"", "back\\slash", "a|b",
                           "<script>",   "=1+1",        "[a](b) *c* `d`",
                           "memory",     "runtime",     "größe"};
  Words words = {"Names", "", "new\nline", "\x01\x1b", "\xff\xc0"};
  words.insert(words.end(), printable.begin(), printable.end());
  ExpectOneLine(Run(Scenario(words)), "length limit");
  const Timeline timeline = Outputs();
  const Markdown report = ReadMarkdown(dir_.Path("p.table.md"));
  EXPECT_EQ(report.markup, Words());
  for (const std::string& name : printable) {
    EXPECT_EQ(timeline.Count(name), 3) << name;  // Run, scope and instant.
    EXPECT_EQ(timeline.Count("$0 " + name), 2) << name;
    EXPECT_EQ(report.Table("Scopes").Cell(name, "count"), "1");
  }
  for (const std::string& name :
       {std::string("new\nline"), std::string("nul\0byte", 8),
        std::string(internal::kMaxNameBytes, 'x')}) {
    EXPECT_EQ(timeline.Count(name), 3) << name;
  }
  EXPECT_TRUE(
      ReadJson(dir_.Path("p.snpe.json"))["Execution_Data"]["memory"].Has(
          "maxrss"));
}

class OddNumbers : public HostTest {
 protected:
  void ExpectThemRight() {
    const Timeline timeline = Outputs();
    EXPECT_EQ(timeline.json["traceEvents"]
                  .Where("name", "real")
                  .at(0)["args"]["value"]
                  .number,
              1234.5);
    EXPECT_EQ(timeline.Only("whole")["args"]["value"].integer, INT64_MIN);
    EXPECT_EQ(timeline.Only("$0 op")["dur"].number, 0);
    const std::string text = ReadFile(dir_.Path("p.table.md"));
    EXPECT_THAT(text, Not(::testing::ContainsRegex("[0-9],[0-9]|nan|inf%")));
    const ParsedTable counters = ParseMarkdown(text).Table("Counters");
    EXPECT_EQ(counters.Cell("real", "min"), "0.25");
    EXPECT_EQ(counters.Cell("real", "NaN or infinite"), "3");
  }
};

TEST_F(OddNumbers, LeaveStrictJson) {
  environment_["LC_ALL"] = "C";
  RunQuietly(Scenario({"Numbers"}));
  ExpectThemRight();
}

TEST_F(OddNumbers, IgnoreADecimalComma) {
  // Only this one category, which needs no locale sources installed.
  WriteFile(dir_.Path("source"),
            "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\n"
            "grouping 3\nEND LC_NUMERIC\n");
  Command localedef({"sh", "-c", "localedef -c -i ./source ./comma"});
  localedef.native = true;
  localedef.directory = dir_.path();
  const Finished made = RunChild(localedef);
  if (made.status > 1) GTEST_SKIP() << "localedef made no locale: " << made.err;
  environment_["LOCPATH"] = dir_.path();
  environment_["LC_ALL"] = "comma";
  EXPECT_EQ(Told(RunQuietly(Scenario({"Numbers"})), "point"), ",");
  ExpectThemRight();
}

TEST_F(MovingWork, ASpanEndsOnAnotherThreadAfterItsOwnHasExited) {
  RunQuietly(Scenario({"HandsOver"}));
  const Timeline timeline = Outputs();
  EXPECT_EQ(timeline.faults, Counts());
  const double op_us = timeline.Only("$0 op")["dur"].number;
  EXPECT_GE(op_us, 29'900);
  EXPECT_GE(timeline.Only("graph")["dur"].number, op_us);
}

TEST_F(MovingWork, OpsOnPoolsBelongToTheirOwnRuns) {
  RunQuietly(Scenario({"Pools"}));
  Counts ops_by_run;
  std::set<int64_t> tracks;
  for (const Json& op : Outputs().json["traceEvents"].Where("cat", "op")) {
    ++ops_by_run[std::to_string(op["args"]["run"].integer)];
    tracks.insert(op["tid"].integer);
  }
  EXPECT_EQ(ops_by_run, (Counts{{"0", 3}, {"1", 3}}));
  EXPECT_EQ(tracks.size(), 6U);
}

TEST_F(MovingWork, ASubgraphMayCallItself) {
  RunQuietly(Scenario({"Recurses", "500"}));
  EXPECT_EQ(Outputs().events, (Counts{{"graph", 500}, {"$0 op", 500}}));
}

TEST_F(MovingWork, AnExceptionEndsTheSpansThatItLeaves) {
  RunQuietly(Scenario({"Throws"}));
  EXPECT_EQ(
      Outputs().events,
      (Counts{
          {"graph", 10}, {"$0 op", 10}, {"thrown through", 10}, {"work", 10}}));
}

TEST_F(Misuse, ASpanThatLongjmpSkipsGetsNoDuration) {
  RunQuietly(Scenario({"Jumps"}));
  const Timeline timeline = Outputs();
  EXPECT_EQ(timeline.events, (Counts{{"outer", 1}, {"work", 1}}));
  EXPECT_EQ(timeline.faults, (Counts{{"unfinished", 1}}));
}

TEST_F(Misuse, IsCountedAndSaid) {
  const Finished host = Run(Scenario({"Misuses"}));
  const Timeline timeline = Outputs();
  EXPECT_EQ(timeline.events,
            (Counts{{"ended twice", 1}, {"graph", 1}, {"work", 1}}));
  EXPECT_EQ(timeline.faults, (Counts{{"bad_ends", 2},
                                     {"bad_handles", 5},
                                     {"bad_steps", 1},
                                     {"bad_times", 1}}));
  EXPECT_EQ(std::count(host.err.begin(), host.err.end(), '\n'), 4) << host.err;
}

}  // namespace
}  // namespace ringtrace::test
