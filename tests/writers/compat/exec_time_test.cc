#include "ringtrace/exec_time.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>
#include <utility>

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "ringtrace/ringtrace.h"
#include "tests/support/read_json.h"
#include "tests/support/rig.h"
#include "tests/support/temp_dir.h"

namespace ringtrace::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int64_t kNotFound = ExecTimeTable::kNotFound;
constexpr int64_t kUnsupported = ExecTimeTable::kUnsupported;

class ExecTimeFile : public testing::Test {
 protected:
  Result Load(const std::string& text) {
    WriteFile(path_, text);
    return table_.Load(path_);
  }
  int64_t Cpu(const char* type, uint64_t size) const {
    return table_.Lookup("cpu", type, false, size);
  }
  Options Exec() const {
    Options options;
    options.output = dir_.Path("p");
    options.formats = "exec-time";
    return options;
  }

  const TempDir dir_;
  const std::string path_ = dir_.Path("p.exec_time.json");
  const std::string stored_ =
      ReadFile(TESTS_FOLDER "/writers/compat/stored.exec_time.json");
  ExecTimeTable table_;
};

TEST_F(ExecTimeFile, LooksUpAsOneDoes) {
  ASSERT_TRUE(Load(stored_).ok);
  EXPECT_EQ(Cpu("Conv2D", 2000), 300);
  EXPECT_EQ(Cpu("Conv2D", 1500), 200);
  EXPECT_EQ(Cpu("Conv2D", 2059), 301);  // Truncated.
  EXPECT_EQ(Cpu("Conv2D", 8000), 500);
  EXPECT_EQ(Cpu("Conv2D", 750), 50);
  EXPECT_EQ(Cpu("Conv2D", 0), 1);
  EXPECT_EQ(Cpu("Conv2D", UINT64_MAX), kUnsupported - 1);
  EXPECT_EQ(Cpu("Add", 105), 49);  // Towards zero, not down.
  EXPECT_EQ(Cpu("Add", 267), 1);
  EXPECT_EQ(Cpu("Add", 1000), 50);  // The line is below zero there.
  EXPECT_EQ(Cpu("Relu", 1), kNotFound);
  EXPECT_EQ(table_.Lookup("cpu", "Add", true, 100), kNotFound);
  EXPECT_EQ(table_.Lookup("acl_cl", "Conv2D", false, 9), 40);
  EXPECT_EQ(table_.Lookup("acl_cl", "Conv2D", true, 9), kUnsupported);
}

TEST_F(ExecTimeFile, AveragesARepeatAndKeepsTheMarker) {
  EXPECT_TRUE(table_.Update("cpu", "Add", false, 1, 10));
  table_.Update("cpu", "Add", false, 1, 15);
  table_.Update("cpu", "Add", false, 2, 99);
  EXPECT_FALSE(table_.Update("cpu", "Add", false, 1, -1));
  EXPECT_FALSE(table_.Update("cpu", "Add", false, 1, kUnsupported + 1));
  EXPECT_FALSE(table_.Update("cpu", "Add", false, UINT64_MAX, 1));
  EXPECT_EQ(Cpu("Add", 1), 12);
  table_.Update("cpu", "Add", false, 1, kUnsupported);
  table_.Update("cpu", "Add", false, 1, 5);
  table_.Update("cpu", "Add", false, 3, 5);
  for (const uint64_t size : {1U, 2U, 3U}) {
    EXPECT_EQ(Cpu("Add", size), kUnsupported);
  }
}

TEST_F(ExecTimeFile, ReadsAFileHoweverItWasSaved) {
  std::string utf16 = "\xff\xfe";
  for (const char c : stored_) utf16 += {c, '\0'};
  for (const std::string& text :
       {stored_, "\xef\xbb\xbf" + stored_, utf16,
        absl::StrReplaceAll(stored_, {{"\n", "\r\n"}, {" ", "\t"}}),
        absl::StrReplaceAll(stored_, {{"\n", ""}, {" ", ""}}),
        absl::StrReplaceAll(
            stored_, {{"Add", "\\u0041dd"},
                      {"1000", "1e3"},
                      {"40]", "40.0],"},
                      {"[100, 50], [200, 20]", "[200, 20], [100, 50]"}})}) {
    ASSERT_EQ(Load(text).message, "");
    unlink(path_.c_str());
    ASSERT_EQ(table_.Save(path_).message, "");
    EXPECT_EQ(ReadFile(path_), stored_);
  }
}

TEST_F(ExecTimeFile, KeepsNamesAsText) {
  const char* name = "a\"\\\n\x01 é 😀";
  table_.Update(name, name, true, 1, 2);
  ASSERT_TRUE(table_.Save(path_).ok);
  EXPECT_TRUE(ReadJson(path_)[name][name].Has("1"));
  ASSERT_TRUE(table_.Load(path_).ok);
  EXPECT_EQ(table_.Lookup(name, name, true, 1), 2);
  ASSERT_TRUE(Load(R"({"cpu":{"\u00e9\u20ac\ud83d\ude00":{"0":[[1,3]]}}})").ok);
  EXPECT_EQ(Cpu("é€😀", 1), 3);
}

TEST_F(ExecTimeFile, NamesThePlaceAndCauseOfDamageAndLosesNothing) {
  ASSERT_TRUE(Load(stored_).ok);
  const std::string head = "{\"cpu\":\n{\"é\":{";
  const std::pair<std::string, const char*> cases[] = {
      {"[]", "line 1, column 1: expected '{', found '['"},
      {"{} x", "column 4: expected the end of the file, found 'x'"},
      {"{\"\xe9\":{}}", "column 3: this name is not valid UTF-8"},
      {R"({"\ud83d":{}})", "this name is not valid UTF-8"},
      {R"({"\q":{}})", "column 4: expected an escape"},
      {std::string(9, '\0'), "found the byte 0x00"},
      {head + R"("2":[])", R"(line 2, column 7: expected "0" or "1")"},
      {head + R"("0":[[1,-5]])", "column 15: expected a time (a whole number"},
      {head + R"("0":[[1.5,5]])", "found '1.5'"},
      {head + R"("0":[[1e99,5]])", "expected a size"},
      {head + R"("0":[[1,5,6]])", "expected ']', found ','"},
      {head + R"("0":[[1,5],[1,6]])", "size 1 has a second, different time"},
  };
  for (const auto& [text, cause] : cases) {
    const Result result = Load(text);
    EXPECT_FALSE(result.ok);
    EXPECT_THAT(result.message, HasSubstr("cannot read " + path_));
    EXPECT_THAT(result.message, HasSubstr(cause));
    EXPECT_THAT(table_.Save(path_).message, HasSubstr(cause));
    EXPECT_EQ(ReadFile(path_), text);
  }
  for (size_t size = 1; size + 1 < stored_.size(); ++size) {
    EXPECT_FALSE(Load(stored_.substr(0, size)).ok) << size;
  }
  EXPECT_EQ(Cpu("Conv2D", 2000), 300);
}

TEST_F(ExecTimeFile, RefusesWhatIsNoTableAtOnce) {
  WriteFile(path_, "");
  ASSERT_EQ(truncate(path_.c_str(), 17 << 20), 0);
  EXPECT_THAT(table_.Load(path_).message, HasSubstr("at most 16 MB"));
  const std::string fifo = dir_.Path("fifo");
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  EXPECT_THAT(table_.Load(fifo).message, HasSubstr("not a regular file"));
  EXPECT_FALSE(table_.Save(fifo).ok);
  EXPECT_FALSE(table_.Load("").ok);
  EXPECT_TRUE(table_.Load(dir_.Path("missing")).ok);
}

TEST_F(ExecTimeFile, SavesOverItsOwnEntriesOnly) {
  WriteFile(path_, stored_);
  table_.Update("cpu", "Conv2D", false, 2000, 222);
  table_.Update("acl_cl", "Conv2D", true, 500, 1);
  ASSERT_TRUE(table_.Save(path_).ok);
  EXPECT_EQ(ReadFile(path_), absl::StrReplaceAll(stored_, {{"300", "222"}}));
}

TEST_F(ExecTimeFile, SaveOverTheFileSizeLimitRaisesNoSignal) {
  ASSERT_TRUE(Load(stored_).ok);
  rlimit before = {};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &before), 0);
  const rlimit low = {10, before.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &low), 0);
  const Result result = table_.Save(path_);
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_THAT(result.message, HasSubstr("too large"));
  EXPECT_EQ(ReadFile(path_), stored_);
}

TEST_F(ExecTimeFile, AJobMergesItsMeansOnceWithoutWarmUps) {
  WriteFile(path_, stored_);
  Options options = Exec();
  options.warmup = 1;
  ASSERT_TRUE(StartInjected(options).ok);
  const Session session("net");
  const Subgraph main = session.AddSubgraph("main");
  OpInfo conv;
  conv.io_bytes = 1000;
  conv.type = "Conv2D";
  OpInfo fused = conv;
  fused.fused = 3;
  OpInfo refused = conv;
  refused.backend = "acl_cl";
  refused.quantized = true;
  const Op ops[] = {main.AddOp("first", conv), main.AddOp("second", conv),
                    main.AddOp("fused", fused), main.AddOp("gpu", refused)};
  for (const int64_t us : {9000, 100, 300}) {
    {
      RINGTRACE_RUN(run, main);
      int64_t factor = 0;
      for (const Op op : ops) {
        RINGTRACE_OP(run, op);
        Pass(1000 * us * ++factor);
      }
    }
    ASSERT_TRUE(Flush().ok);
  }
  ASSERT_EQ(Stop().message, "");
  // The mean of 100, 200, 300 and 600 is 300, and the file had 100.
  EXPECT_EQ(ReadFile(path_),
            absl::StrReplaceAll(stored_, {{"[1000, 100]", "[1000, 200]"},
                                          {"400]]}",
                                           "400]]},\n    \"Conv2D (+2)\": "
                                           "{\"0\": [[1000, 600]]}"}}));
  EXPECT_THAT(dir_.List(), ElementsAre("p.exec_time.json"));
}

TEST_F(ExecTimeFile, AJobWithoutOpsWritesAnEmptyTable) {
  ASSERT_TRUE(StartInjected(Exec()).ok);
  ASSERT_TRUE(Stop().ok);
  EXPECT_EQ(ReadFile(path_), "{}\n");
}

TEST_F(ExecTimeFile, AJobLeavesADamagedFileAndWritesTheOtherFormats) {
  const std::string damaged = stored_.substr(0, 40);
  WriteFile(path_, damaged);
  Options options = Exec();
  options.formats += ",snpe";
  const Result result = StartInjected(options);
  Stop();
  EXPECT_FALSE(result.ok);
  EXPECT_THAT(result.message, HasSubstr("line 3, column 25: expected"));
  EXPECT_EQ(ReadFile(path_), damaged);
  EXPECT_TRUE(ReadJson(dir_.Path("p.snpe.json")).Has("Execution_Data"));
}

}  // namespace
}  // namespace ringtrace::test
