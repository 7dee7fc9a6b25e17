// The reader's two shortcuts for our own timeline, repeated text and series of
// spans, against the long way and against what the live process saw.

#include <random>
#include <regex>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/support/net.h"
#include "tests/tools/readers/live_timeline.h"
#include "tools/readers/chrome/file.h"

namespace ringtrace::internal {
namespace {

// A time in quotes is never taken for a repeat, and an event that the reader
// skips, on the same track, ends a series.
std::string WithoutShortcuts(const std::string& json) {
  static const std::regex kPlace(R"(("pid":\d+,"tid":\d+,"ts":)([0-9.]+))");
  std::string changed;
  for (const absl::string_view view : absl::StrSplit(json, '\n')) {
    const std::string line(view);
    std::smatch found;
    if (std::regex_search(line, found, kPlace)) {
      absl::StrAppend(&changed, R"({"cat":"off_core","ph":"X",)", found.str(),
                      R"(,"dur":0},)", found.prefix().str(), found.str(1), "\"",
                      found.str(2), "\"", found.suffix().str(), "\n");
    } else {
      absl::StrAppend(&changed, line, "\n");
    }
  }
  return changed;
}

// With all that the sinks are told of a span's place.
std::vector<std::string> PlacedLines(const FileReading& read) {
  std::vector<std::string> lines;
  for (const test::SeenSpan& span : read.seen.spans) {
    lines.push_back(absl::StrCat(SpanLine(span), " on ", span.tid, " depth ",
                                 span.depth, span.tied ? " tied" : "", " in ",
                                 span.run_info.serial));
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

size_t CountSeries(const std::string& path) {
  Input input(path);
  Trace trace;
  test::Collector sink;
  Notes notes;
  const ReadOptions options;
  ReadContext context = {path, options, input, trace, sink, notes};
  ChromeFile file;
  EXPECT_EQ(ParseChromeFile(context, file), absl::OkStatus());
  return file.series.size();
}

class Stretches {
 public:
  explicit Stretches(uint32_t seed) : random_(seed) {}

  // NOLINTNEXTLINE(misc-no-recursion)
  void Run(int depth) {
    RINGTRACE_RUN(run, depth % 2 == 0 ? net_.main : net_.body);
    for (auto left = 1 + random_() % 6; left > 0; --left) {
      const auto action = random_() % 8;
      if (action == 0) {  // It begins in the middle of a series.
        RINGTRACE_SCOPE("layer");
        Ops(run, depth);
      } else if (action == 1) {
        worker_.Do([&] { Ops(run, depth); });
      } else if (action == 2) {
        for (int i = 0; i < 5; ++i) {
          test::Pass(10);
          DeviceOp(run, OpAt(depth), Name("dsp"), test::FakeNs() - 7,
                   test::FakeNs());
        }
      } else if (action == 3) {
        const Token token = Begin(Name("request"));
        Ops(run, depth);
        worker_.Do([token] { End(token); });
        test::Pass(1);
      } else if (action == 4) {
        Scopes();
      } else if (action == 5 && depth < 2) {
        RINGTRACE_OP(run, OpAt(depth));
        test::Pass(1);
        Run(depth + 1);
      } else {
        Ops(run, depth);
      }
    }
    test::Pass(1);
  }

  void Scopes() {
    for (auto left = random_() % 8; left > 0; --left) {
      Pause();
      RINGTRACE_SCOPE("part");
      test::Pass(1 + random_() % 3000);
    }
  }

 private:
  void Pause() { test::Pass(random_() % 2 == 0 ? 0 : random_() % 50); }

  Op OpAt(int depth) {
    return depth % 2 != 0       ? net_.add
           : random_() % 2 == 0 ? net_.conv
                                : net_.relu;
  }

  void Ops(ringtrace::Run run, int depth) {
    for (auto left = 1 + random_() % 8; left > 0; --left) {
      Pause();
      RINGTRACE_OP(run, OpAt(depth));
      test::Pass(1 + random_() % 3000);
    }
  }

  std::mt19937 random_;
  test::Net net_;
  test::Worker worker_;
};

TEST(SeriesTest, RandomProgramsReadTheSameWithAndWithoutShortcuts) {
  size_t series = 0;
  for (uint32_t seed = 0; seed < 25 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    LiveTimeline live(seed % 2);
    Stretches program(seed);
    for (int i = 0; i < 4; ++i) {
      program.Run(0);
      program.Scopes();
    }
    live.rig.Finish();
    const std::string path = live.dir.Path("p.chrome.json");
    test::WriteFile(path + ".plain", WithoutShortcuts(test::ReadFile(path)));
    series += CountSeries(path);
    ASSERT_EQ(CountSeries(path + ".plain"), 0U);

    const FileReading read = live.Read();
    ExpectSameAsLive(live, read);
    EXPECT_EQ(PlacedLines(read), PlacedLines(FileReading(path + ".plain")));
  }
  EXPECT_GT(series, 100U);
}

std::string OwnOp(int tid, absl::string_view ts, absl::string_view dur) {
  return absl::StrCat(R"({"name":"$0 A","cat":"op","ph":"X","pid":9,"tid":)",
                      tid, R"(,"ts":)", ts, R"(,"dur":)", dur,
                      R"(,"args":{"session":0,"subgraph":0,"run":0}},)");
}

TEST(SeriesTest, OpsOfTwoThreadsComeInTheOrderOfTheirEnds) {
  std::string json = "[";
  for (const int tid : {1, 2}) {
    for (int i = 0; i < 6; ++i) {
      json += OwnOp(tid, absl::StrCat(10 * i + tid), "8");
    }
  }
  const FileReading read = ReadText(json);
  std::vector<int64_t> ends;
  for (const test::SeenSpan& op : read.Spans("A")) ends.push_back(op.end_ns);
  EXPECT_EQ(ends.size(), 12U);
  EXPECT_TRUE(std::is_sorted(ends.begin(), ends.end()));
}

std::string OwnRun(absl::string_view ts, absl::string_view dur) {
  return absl::StrReplaceAll(OwnOp(1, ts, dur),
                             {{"$0 A", "main"}, {R"("op")", R"("run")"}});
}

constexpr int kDevice = 1 << 30;

TEST(SeriesTest, OpsAfterTheEndOfTheirRunDoNotMakeADeviceOpPunctual) {
  const FileReading read =
      ReadText("[" + OwnOp(1, "10", "10") + OwnRun("0", "100") +
               OwnOp(kDevice, "30", "50") + OwnOp(2, "110", "5") +
               OwnOp(2, "120", "5") + OwnOp(2, "130", "5"));
  EXPECT_EQ(read.Spans("main").at(0).self_ns, 90'000);
}

TEST(SeriesTest, ItsLastOpDoesNotHoldARunOfTheSameTimes) {
  const FileReading read =
      ReadText("[" + OwnOp(1, "0", "5") + OwnOp(1, "10", "5") +
               OwnOp(1, "20", "5") + OwnRun("20", "5"));
  EXPECT_EQ(read.Spans("A").at(2).self_ns, 5000);
}

TEST(SeriesTest, APauseInItIsNoSpanFromAnEarlierPart) {
  const FileReading read = ReadText(
      R"({"traceEvents":[)" + OwnOp(kDevice, "10", "5") +
      OwnOp(kDevice, "20", "5") + OwnOp(kDevice, "60", "5") +
      OwnOp(1, "30", "10") + R"(],"otherData":{"part":2,"span_cost_ns":1}})");
  EXPECT_EQ(read.Spans("A").size(), 4U);
  EXPECT_THAT(read.notes, ::testing::Each(::testing::Not(
                              ::testing::HasSubstr("begun in an earlier"))));
}

TEST(SeriesTest, ARepeatMayWriteItsNumbersInAnyWay) {
  const FileReading read =
      ReadText("[" + OwnOp(1, "1", "1") + OwnOp(1, "3.5", "0.0014999") +
               OwnOp(1, "4.0005", "1.25") + OwnOp(1, "1e1", "2E0") +
               OwnOp(1, "1000000000000000.001", "1"));
  std::vector<std::pair<int64_t, int64_t>> times;
  for (const test::SeenSpan& op : read.Spans("A")) {
    times.emplace_back(op.begin_ns, op.duration_ns());
  }
  using ::testing::Pair;
  EXPECT_THAT(times, ::testing::ElementsAre(Pair(1000, 1000), Pair(3500, 1),
                                            Pair(4001, 1250), Pair(10000, 2000),
                                            Pair(1000000000000000001, 1000)));
}

}  // namespace
}  // namespace ringtrace::internal
