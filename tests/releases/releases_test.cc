// The two promises: old programs run, and old files open whole.

#include <filesystem>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/child_process.h"
#include "tests/support/read_json.h"
#include "tests/support/temp_dir.h"

namespace ringtrace::test {
namespace {

Finished Ringtrace(std::vector<std::string> words, const TempDir& dir) {
  words.insert(words.begin(), RINGTRACE_CLI_PATH);
  Command command(words);
  command.directory = dir.path();
  Finished finished = RunChild(command);
  EXPECT_EQ(finished.status, 0) << finished;
  return finished;
}

Json ReportOf(const std::string& file, const TempDir& dir) {
  return ParseJson(Ringtrace({"report", "--format", "json", file}, dir).out);
}

// Objects may have gained keys, and nothing else may differ.
void ExpectAllOf(const Json& old, const Json& now, const std::string& path) {
  ASSERT_EQ(now.type, old.type) << path;
  EXPECT_EQ(now.text, old.text) << path;
  EXPECT_EQ(now.number, old.number) << path;
  EXPECT_EQ(now.boolean, old.boolean) << path;
  if (old.type == Json::Type::kArray) {
    ASSERT_EQ(now.items.size(), old.items.size()) << path;
  }
  for (size_t i = 0; i < old.items.size(); ++i) {
    const std::string key = old.keys.empty() ? std::to_string(i) : old.keys[i];
    ExpectAllOf(old.items[i], old.keys.empty() ? now.items[i] : now[key],
                std::string(path).append("/").append(key));
  }
}

TEST(Release010, ItsFilesGiveTheReportsThatTheyGaveThen) {
  const TempDir dir;
  std::filesystem::copy(TESTS_FOLDER "/releases/0.1.0", dir.path(),
                        std::filesystem::copy_options::recursive);
  Ringtrace({"recover", "box", "-o", "recovered"}, dir);
  for (const auto& [file, report] : {std::pair("trace.rtrace", "capture"),
                                     {"trace.chrome.json", "timeline"},
                                     {"recovered.chrome.json", "box"}}) {
    const Json old = ReadJson(dir.Path(std::string(report) + ".report.json"));
    ASSERT_EQ(old["ops"].items.size(), 4U);
    const Json now = ReportOf(file, dir);
    ExpectAllOf(old, now, file);
    const Json conv = now["ops"].Where("name", "Conv2D").at(0);
    EXPECT_EQ(conv["input_shapes"].items.at(0).items.size(), 4U);
    for (const char* key :
         {"layer", "output_shapes", "data_type", "flops", "gflops"}) {
      EXPECT_EQ(conv[key].type, Json::Type::kNull) << key;
    }
  }
}

Finished RunClient(const char* program, const TempDir& dir) {
  Command command({program});
  command.environment = {{"RINGTRACE_OUTPUT", dir.Path("p")}};
  Finished client = RunChild(command);
  EXPECT_EQ(client.status, 0) << client;
  EXPECT_EQ(client.err, "");
  return client;
}

TEST(Release010, ItsClientRunsWithTodaysLibrary) {
  const TempDir dir;
  EXPECT_EQ(RunClient(CLIENT_0_1_0_PATH, dir).out,
            "$0 Conv2D: 4 calls, 4 heard\n");
  const Json old = ReadJson(TESTS_FOLDER "/releases/0.1.0/capture.report.json");
  const Json now = ReportOf("p.chrome.json", dir);
  ASSERT_EQ(now["ops"].items.size(), old["ops"].items.size());
  for (const Json& then : old["ops"].items) {
    const Json op = now["ops"].Where("name", then["name"].text).at(0);
    for (const char* key : {"index", "backend", "count"})
      ExpectAllOf(then[key], op[key], key);
    // The library must not read past the end of the older struct.
    EXPECT_EQ(op["layer"].type, Json::Type::kNull);
    EXPECT_EQ(op["flops"].type, Json::Type::kNull);
  }
}

TEST(Release010, ItsClientSharesAProcessWithTheSameSourceBuiltToday) {
  const TempDir dir;
  const std::string line = "$0 Conv2D: 4 calls, 4 heard\n";
  // The second sees the first's session too.
  EXPECT_EQ(RunClient(CLIENT_TODAY_PATH, dir).out, line + line + line);
  EXPECT_EQ(ReportOf("p.chrome.json", dir)["ops"].items.size(), 8U);
}

}  // namespace
}  // namespace ringtrace::test
