// Runs the command as a user does, in a folder of its own.

#ifndef RINGTRACE_TESTS_TOOLS_CLI_FIXTURE_H_
#define RINGTRACE_TESTS_TOOLS_CLI_FIXTURE_H_

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "tests/support/child_process.h"
#include "tests/support/read_json.h"
#include "tests/support/temp_dir.h"
#include "tests/tools/cli/synthetic.h"
#include "writers/live/outputs.h"

namespace ringtrace::internal {

using Words = std::vector<std::string>;

class Cli : public ::testing::Test {
 protected:
  Cli() {
    // Op i takes 10 * (i + 1) us, and 1,000 us more in the first run.
    WriteTrace("in", {"Conv", "Add", "Conv"}, 10, [](size_t run, size_t op) {
      return 10 * (op + 1) + (run == 0 ? 1000 : 0);
    });
  }

  void WriteTrace(const std::string& prefix, const Words& ops, size_t runs,
                  const OpTimes& times, uint64_t dropped = 0) const {
    Config config;
    config.formats = {"chrome"};
    config.part_mb = 1;
    Trace trace;
    trace.faults[Fault::kDropped] = dropped;
    Problems problems;
    Outputs outputs(config, dir_.Path(prefix), trace, problems);
    PlaySession("net", ops, runs, times, trace, outputs);
    outputs.OnCheckpoint(Checkpoint::kFinal);
  }

  // A Chrome trace of no known tool.
  void WriteGeneric(const std::string& name, int count, int micros) const {
    std::string text = "[";
    for (int i = 0; i < count; ++i) {
      absl::StrAppend(&text, i == 0 ? "" : ",",
                      R"({"name":"decode","ph":"X","pid":1,"tid":1,"ts":)",
                      1000 * i, R"(,"dur":)", micros, "}");
    }
    test::WriteFile(dir_.Path(name), text + "]");
  }

  test::Command Ringtrace(Words words) const {
    words.insert(words.begin(), RINGTRACE_CLI_PATH);
    test::Command command(words);
    command.directory = dir_.path();
    return command;
  }
  test::Finished Call(const Words& words) const {
    return RunChild(Ringtrace(words));
  }

  // `words`, then the test's host program.
  static Words AndHost(Words words, bool waits = false) {
    const Words emulator = RINGTRACE_TEST_EMULATOR;
    words.insert(words.end(), emulator.begin(), emulator.end());
    words.emplace_back(CLI_HOST_PATH);
    if (waits) words.emplace_back("--wait");
    return words;
  }

  test::Json Report(Words words) const {
    words.insert(words.begin(), {"report", "--format", "json"});
    const test::Finished report = Call(words);
    EXPECT_EQ(report.status, 0) << report;
    return test::ParseJson(report.out);
  }

  Words Labels(const Words& words) const {
    Words labels;
    const test::Json report = Report(words);
    for (const test::Json& op : report["ops"].items) {
      labels.push_back(absl::StrCat(op["name"].text, op["index"].integer));
    }
    return labels;
  }

  void ExpectError(const Words& words, const std::string& cause) const {
    const test::Finished finished = Call(words);
    EXPECT_EQ(finished.status, 2) << finished;
    EXPECT_EQ(finished.out, "");
    EXPECT_THAT(finished.err, ::testing::HasSubstr(cause));
  }

  static constexpr char kIn[] = "in.chrome.json";
  test::TempDir dir_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TESTS_TOOLS_CLI_FIXTURE_H_
