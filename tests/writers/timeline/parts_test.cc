// A timeline in several parts.

#include <algorithm>
#include <filesystem>

#include "tests/writers/file/files_fixture.h"

namespace ringtrace::internal {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(Files, PartsLoadAloneAndLoseNothing) {
  config_.part_mb = 1;
  for (const char* name : {"p.part9.chrome.json", "p.party.chrome.json"}) {
    test::WriteFile(dir_.Path(name), "from before");
  }
  for (int i = 0; i < 5; ++i) {
    AddLongSpans(450);
    Out().OnCounter(Counter("rss", int64_t{7}, true));
  }
  Finish();
  ASSERT_THAT(
      dir_.List(),
      ElementsAre("p.chrome.json", "p.part2.chrome.json", "p.part3.chrome.json",
                  "p.party.chrome.json", "p.snpe.json", "p.table.md"));
  size_t spans = 0;
  for (size_t i = 0; i < 3; ++i) {
    const std::string path = dir_.Path(dir_.List()[i]);
    EXPECT_LE(fs::file_size(path), 1U << 20);
    const test::Json part = test::ReadJson(path);
    const auto events = part["traceEvents"].Where("ph", "X");
    spans += events.size();
    EXPECT_EQ(PlaceName(part, events.at(0), "process_name"), "app");
    EXPECT_EQ(PlaceName(part, events.at(0), "thread_name"), "worker");
    EXPECT_EQ(part["traceEvents"].Where("name", "rss").size(), 1U);
    EXPECT_TRUE(part["otherData"]["complete"].boolean);
    EXPECT_EQ(part["otherData"].Has("next_part"), i < 2);
  }
  EXPECT_EQ(spans, 2250U);
}

TEST_F(Files, TheFirstAndTheLatestPartsAreKept) {
  config_.part_mb = 1;
  config_.max_parts = 3;
  ::testing::internal::CaptureStderr();
  AddLongSpans(4000);
  Finish();
  const std::string said = ::testing::internal::GetCapturedStderr();
  EXPECT_THAT(said, HasSubstr("deleted " + dir_.Path("p.part2.chrome.json")));
  EXPECT_EQ(std::count(said.begin(), said.end(), '\n'), 1);
  EXPECT_EQ(problems_.Message(), "");
  EXPECT_THAT(dir_.List(),
              ElementsAre("p.chrome.json", "p.part4.chrome.json",
                          "p.part5.chrome.json", "p.snpe.json", "p.table.md"));
  const test::Json last = test::ReadJson(dir_.Path("p.part5.chrome.json"));
  EXPECT_EQ(last["otherData"]["deleted_parts"].integer, 2);
  EXPECT_THAT(Report().Table("Scopes").Column("count"), ElementsAre("4000"));
}

TEST_F(Files, APartThatCannotBeOpenedLeavesTheLastOneIncomplete) {
  config_.part_mb = 1;
  fs::create_directory(dir_.Path("p.part2.chrome.json"));
  AddLongSpans(1500);
  Finish();
  EXPECT_EQ(problems_.Message(),
            Failure("p.part2.chrome.json", "Is a directory"));
  EXPECT_FALSE(Chrome()["otherData"]["complete"].boolean);
}

}  // namespace
}  // namespace ringtrace::internal
