// Chrome JSON of any tool: its syntax, its events and its limits.

#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <thread>

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "tests/support/temp_dir.h"
#include "tests/tools/readers/reading.h"

namespace ringtrace::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class ChromeReaderTest : public ::testing::Test {
 protected:
  FileReading Read(const std::string& text, const ReadOptions& options = {}) {
    test::WriteFile(path_, text);
    return FileReading(path_, options);
  }

  std::string Gzip(const std::string& text) {
    gzFile file = gzopen(path_.c_str(), "wb");
    gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
    gzclose(file);
    return test::ReadFile(path_);
  }

  test::TempDir dir_;
  const std::string path_ = dir_.Path("trace");
};

// The name is U+00E9 U+1F600.
constexpr char kCleanEvents[] =
    "{\"name\":\"\xc3\xa9\xf0\x9f\x98\x80\",\"ph\":\"X\",\"pid\":1,\"tid\":2,"
    "\"ts\":10,\"dur\":20},\n"
    R"({"name":"b, ]","ph":"B","pid":1,"tid":2,"ts":12},)"
    "\n"
    R"({"name":"b, ]","ph":"E","pid":1,"tid":2,"ts":15})";

std::string AsUtf16(const std::string& text, bool big) {
  std::string out;
  for (const char c : absl::StrReplaceAll(
           text, {{"\xc3\xa9", "\xe9"}, {"\xf0\x9f\x98\x80", "\1\2"}})) {
    std::string unit = c == 1   ? "\x3d\xd8"
                       : c == 2 ? std::string("\0\xde", 2)
                                : std::string{c, '\0'};
    if (big) std::swap(unit[0], unit[1]);
    out += unit;
  }
  return out;
}

TEST_F(ChromeReaderTest, OrdinaryVariationsReadLikeTheCleanFile) {
  const std::string events = kCleanEvents;
  const std::string clean = "{\"traceEvents\":[\n" + events + "\n]}\n";
  const std::vector<std::string> variants = {
      clean,
      "\xef\xbb\xbf" + clean,
      "\xff\xfe" + AsUtf16(clean, false),
      "\xfe\xff" + AsUtf16(clean, true),
      AsUtf16(clean, false),
      absl::StrReplaceAll(clean, {{"\n", "\r\n"}}),
      "[" + events + "]",
      "\n [" + events,
      "[" + events + ",\n",
      "[" + events + ",]",
      "[" + events + ",{ }]",
      absl::StrReplaceAll(clean, {{"}", ", }"}}),
      R"({"a":[{"b":"}\\"}],"n":1,"traceEvents":[)" + events + R"(],"z":null})",
      absl::StrReplaceAll(clean, {{":12", ":\" 12\""},
                                  {":20", ":2.0e1"},
                                  {"2,\"ts\":15", "\"2\",\"ts\":15.000"},
                                  {"1,\"tid\":2,\"ts\":10",
                                   R"(1.0,"tid":2,"args":{"x":NaN},"ts":10)"}}),
      R"([{"name":"b, ]","ph":"E","pid":1,"tid":2,"ts":15},
          {"ts":12,"tid":2,"pid":1,"ph":"B","name":"b, ]","args":null},
          {"name":"\u00e9\ud83d\ude00","ph":"X","pid":1,"tid":2,"ts":10,
           "dur":20}])",
      Gzip(clean),
      Gzip(clean.substr(0, 40)) + Gzip(clean.substr(40)) + std::string(9, '\0'),
  };
  for (const std::string& variant : variants) {
    SCOPED_TRACE(variant);
    const FileReading read = Read(variant);
    EXPECT_EQ(read.error, "");
    EXPECT_THAT(read.notes, IsEmpty());
    EXPECT_THAT(read.lines,
                ElementsAre("b, ] 12+3 self 3",
                            "\xc3\xa9\xf0\x9f\x98\x80 10+20 self 17"));
  }
}

TEST_F(ChromeReaderTest, ALongFileComesThroughAPipeInAnyEncoding) {
  std::string text = "[";
  for (int i = 0; i < 5000; ++i) {
    absl::StrAppend(&text, "{\"name\":\"\xf0\x9f\x98\x80\\\"\",\"ts\":", i,
                    R"(,"dur":1,"ph":"X"},)");
  }
  const std::string pipe = dir_.Path("pipe");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  for (const std::string& bytes : {text, Gzip(AsUtf16(text, false))}) {
    std::thread writer([&] { test::WriteFile(pipe, bytes); });
    std::pair<uint64_t, uint64_t> progress;
    ReadOptions options;
    options.progress = [&](uint64_t done, uint64_t total) {
      progress = {done, total};
    };
    const FileReading read(pipe, options);
    writer.join();
    EXPECT_EQ(read.Spans("\xf0\x9f\x98\x80\"").size(), 5000U) << read.error;
    EXPECT_THAT(progress, ::testing::Pair(bytes.size(), 0));
  }
}

TEST_F(ChromeReaderTest, AFileCutAnywhereGivesItsWholeEventsAndSaysSo) {
  const std::string head = "{\"traceEvents\":[";
  const std::string text = head + kCleanEvents + "]}";
  for (size_t size = head.size(); size < text.size(); ++size) {
    const std::string cut = text.substr(0, size);
    // A power cut leaves zeros.
    const FileReading read = Read(cut + std::string(size % 2 * 99, '\0'));
    ASSERT_EQ(read.error, "") << cut;
    EXPECT_EQ(read.seen.spans.size(),
              std::min<size_t>(2, static_cast<size_t>(std::count(
                                      cut.begin(), cut.end(), '}'))));
    EXPECT_THAT(read.notes,
                ::testing::Contains(HasSubstr("cut short at line")));
    EXPECT_EQ(read.trace.faults[Fault::kDamagedInput], 1U);
  }
  const std::string packed = Gzip(text);
  EXPECT_THAT(Read(packed.substr(0, packed.size() - 4)).notes,
              ElementsAre(path_ + ": the gzip data is cut short"));
}

TEST_F(ChromeReaderTest, UnixTimesKeepTheirNanoseconds) {
  EXPECT_THAT(
      Read(R"([{"name":"a","ph":"X","ts":1790000000123456.789,"dur":0.0015},
               {"name":"b","ph":"X","ts":"1.790000000123457001e15","dur":1}])")
          .lines,
      ElementsAre("a 1790000000123456.789+0.002 self 0.002",
                  "b 1790000000123457.001+1 self 1"));
}

TEST_F(ChromeReaderTest, RoundingDoesNotBreakTheNesting) {
  const FileReading read =
      Read(R"([{"name":"outer","ph":"X","ts":1.0004,"dur":1.0004},
               {"name":"inner","ph":"X","ts":1.5005,"dur":0.5003}])");
  EXPECT_THAT(read.lines, ElementsAre("inner 1.500+0.500 self 0.500",
                                      "outer 1+1 self 0.500"));
  EXPECT_THAT(read.notes, IsEmpty());
}

TEST_F(ChromeReaderTest, ReadsEveryKindOfEventAndCountsWhatItSkips) {
  const FileReading read = Read(R"([
    {"name":"process_name","ph":"M","pid":1,"args":{"name":"app"}},
    {"name":"a","ph":"X","pid":1,"tid":1,"ts":0,"dur":10},
    {"name":"crossing","ph":"X","pid":1,"tid":1,"ts":5,"dur":10},
    {"name":"b","ph":"B","pid":"GPU","tid":"stream","ts":1},
    {"ph":"E","pid":"GPU","tid":"stream","ts":3},
    {"ph":"E","pid":"GPU","tid":"stream","ts":4},
    {"name":"open","ph":"B","pid":1,"tid":2,"ts":7},
    {"name":"job","cat":"c","id":"0x1","ph":"b","pid":1,"tid":1,"ts":1},
    {"name":"job","cat":"c","id":"0x2","ph":"b","pid":1,"tid":1,"ts":2},
    {"name":"job","cat":"c","id":"0x1","ph":"e","pid":2,"tid":9,"ts":4},
    {"name":"job","cat":"c","id":"0x2","ph":"e","pid":1,"tid":1,"ts":20},
    {"name":"mark","ph":"i","pid":1,"tid":1,"ts":2},
    {"name":"q","ph":"C","pid":1,"ts":2,"args":{"value":"3","x":0.5,"y":"-"}},
    {"name":"arrow","ph":"s","id":1,"pid":1,"tid":1,"ts":2},
    {"name":"timeless","ph":"X","dur":1},
    {"name":"backwards","ph":"X","ts":5,"dur":-1}])");
  EXPECT_THAT(
      read.lines,
      ElementsAre("a 0+10 self 10", "b 1+2 self 2",
                  "crossing 5+10 self 10 detached", "job 1+3 self 3 detached",
                  "job 2+18 self 18 detached", "mark",
                  "open 7+13 self 13 unfinished", "q = 3", "q x = 0.5"));
  EXPECT_THAT(
      read.notes,
      ElementsAre(EndsWith("no number: 1"), EndsWith("a begin skipped: 1"),
                  EndsWith("without \"ts\" skipped: 1"),
                  EndsWith("flow events skipped: 1"),
                  HasSubstr("spans that cross the end of another"),
                  EndsWith("negative duration skipped: 1"),
                  HasSubstr("spans without an end")));
  const auto& processes = read.trace.catalog.processes();
  ASSERT_EQ(processes.size(), 2U);
  EXPECT_EQ(processes[0].name, "app");
  EXPECT_EQ(processes[1].name, "GPU");
  EXPECT_EQ(read.trace.faults[Fault::kUnfinished], 1U);
}

TEST_F(ChromeReaderTest, UnsortedEdgesAtOneTimeStillPair) {
  EXPECT_THAT(
      Read(R"([{"name":"a","ph":"E","ts":9},{"name":"a","ph":"B","ts":5},
                       {"name":"z","ph":"E","ts":7},{"name":"z","ph":"B","ts":7},
                       {"name":"a","ph":"E","ts":5},{"name":"a","ph":"B","ts":1}])")
          .lines,
      ElementsAre("a 1+4 self 4", "a 5+4 self 4", "z 7+0 self 0"));
}

TEST_F(ChromeReaderTest, TextThatIsNotUnicodeIsReplacedAndCounted) {
  const FileReading read = Read(
      "[{\"name\":\"a\xe9\",\"ph\":\"i\",\"ts\":1},"
      R"({"name":"b\ud800","ph":"i","ts":2}])");
  EXPECT_THAT(read.lines, ElementsAre("a\uFFFD", "b\uFFFD"));
  EXPECT_THAT(read.notes, ElementsAre(EndsWith("U+FFFD: 2")));
}

TEST_F(ChromeReaderTest, APathThatWasNotEscapedIsTakenAsItStands) {
  EXPECT_THAT(ReadSample("windows_backslash_in_args.json").lines,
              ElementsAre("aten::mm 110+30 self 30"));
  const FileReading read = Read(R"([{"name":"C:\users\new","ph":"i","ts":1},
      {"name":"a\t\"","ph":"i","ts":2,"args":{"x":"\"\w\\"}}])");
  EXPECT_THAT(read.lines, ElementsAre("C:\\users\\new", "a\t\""));
  EXPECT_THAT(read.notes, ElementsAre(EndsWith("a plain \\: 2")));
}

TEST_F(ChromeReaderTest, AsyncSpansOfOneIdNest) {
  EXPECT_THAT(ReadSample("async_nested.json").lines,
              ElementsAre("Frontend 0+110 self 110", "Source 10+90 self 20",
                          "Source 20+70 self 70"));
  // Those of another id overlap them, and take nothing from them.
  std::vector<std::string> events;
  for (const int id : {0, 1}) {
    for (const int ts : {10, 20, 30, 40}) {
      events.push_back(absl::StrCat(R"({"name":"a","ph":")",
                                    ts < 30 ? "b" : "e", R"(","id":)", id,
                                    R"(,"ts":)", ts + id, "}"));
    }
  }
  EXPECT_THAT(ReadEvents(events).lines,
              ElementsAre("a 10+30 self 20", "a 11+30 self 20",
                          "a 20+10 self 10", "a 21+10 self 10"));
}

TEST_F(ChromeReaderTest, AVeryLongNameIsCutAndCounted) {
  const FileReading read =
      Read(R"([{"ph":"i","ts":1,"name":")" + std::string(20000, 'a') + "\"}]");
  EXPECT_THAT(read.lines, ElementsAre(std::string(16384, 'a')));
  EXPECT_THAT(read.notes, ElementsAre(EndsWith("16 KiB: 1")));
}

TEST_F(ChromeReaderTest, NegativeTimesAndOffsetsMoveTheTimeline) {
  const std::string text = R"([{"name":"a","ph":"X","ts":-5,"dur":2}])";
  ReadOptions options;
  options.offset_ns = 7000;
  const FileReading read = Read(text, options);
  EXPECT_THAT(read.lines, ElementsAre("a 7+2 self 2"));
  EXPECT_THAT(read.notes, ElementsAre(HasSubstr("negative")));
  options.offset_ns = -1;
  EXPECT_THAT(Read(text, options).error, HasSubstr("before time 0"));
}

TEST_F(ChromeReaderTest, AnErrorHasFilePositionAndCause) {
  std::string damaged = Gzip(std::string("[") + kCleanEvents);
  damaged[damaged.size() - 6] ^= 1;
  const std::pair<std::string, std::string> cases[] = {
      {"", "byte 0: it is empty"},
      {"name,ts\n", "byte 0: not a trace"},
      {"{\"a\":1}", "line 1, column 8: not a trace"},
      {"[{\"a\":1}]", "line 1, column 1: not a trace"},
      {"# a\n[{\"ph\":\"i\"}]", "line 1, column 1: found '#' but expected '{'"},
      {"[1]", "line 1, column 2: found '1' but expected the '{'"},
      {"[{}\n {}]", "line 2, column 2: found '{' but expected ',' or ']'"},
      {"[{\"a\":\"b\n}]", "line 1, column 9: found '\\n'"},
      {"[{\"a\":[1}]", "line 1, column 9: found '}'"},
      {"[\n{\"ph\" \"X\"}]", "line 2, column 1: this object is not valid JSON"},
      {"[{\"ph\":X}]", "line 1, column 2: this object is not valid JSON"},
      {"[{}][{}]", "line 1, column 5: found '[' but expected the end"},
      {R"([{"ph":"i","ts":"1,5"}])", "line 1, column 2: \"ts\" is 1,5 but"},
      {R"([{"ph":"i","ts":1e18}])", "line 1, column 2: \"ts\" is 1e18 but"},
      {damaged, absl::StrCat("byte ", damaged.size() - 4, ": damaged gzip")},
  };
  for (const auto& [text, error] : cases) {
    const FileReading read = Read(text);
    EXPECT_THAT(read.error, ::testing::StartsWith(path_ + ": " + error));
    EXPECT_THAT(read.lines, IsEmpty());
  }
  EXPECT_THAT(FileReading(dir_.Path("none")).error,
              EndsWith("none: cannot open it: No such file or directory"));
  EXPECT_THAT(FileReading(dir_.path()).error, EndsWith("Is a directory"));
}

TEST_F(ChromeReaderTest, InputPastALimitIsRefusedWithoutReadingOn) {
  uint64_t done = 0;
  ReadOptions options;
  options.progress = [&done](uint64_t bytes, uint64_t) { done = bytes; };
  EXPECT_THAT(Read("[{\"a\":" + std::string(1 << 20, '['), options).error,
              HasSubstr("column 262: nested deeper than the limit of 256"));
  EXPECT_LT(done, 100'000U);

  ASSERT_EQ(truncate(path_.c_str(), (int64_t{4} << 30) + 1), 0);
  EXPECT_THAT(FileReading(path_, options).error, HasSubstr("limit of 4 GiB"));
  EXPECT_LT(done, 100'000U);

  const std::string member = Gzip(std::string(1 << 20, ' '));
  std::string bomb = Gzip("[");
  for (int i = 0; i < 1000; ++i) bomb += member;
  EXPECT_THAT(Read(bomb, options).error, HasSubstr("limit of 200 times"));
  EXPECT_LT(done, 100'000U);

  EXPECT_THAT(Read("[{\"a\":\"" + std::string(17 << 20, 'a')).error,
              HasSubstr("limit of 16 MiB"));
  std::string deep = "[";
  std::string wide = "[";
  for (int i = 0; i <= 4096; ++i) {
    absl::StrAppend(&deep, R"({"ph":"X","dur":9999,"ts":0},)");
    absl::StrAppend(&wide, R"({"ph":"i","ts":0,"pid":)", i, "},");
  }
  EXPECT_THAT(Read(deep).error, HasSubstr("deeper than the limit of 4096"));
  EXPECT_THAT(Read(wide).error, HasSubstr("more pids than the limit of 4096"));
}

}  // namespace
}  // namespace ringtrace::internal
