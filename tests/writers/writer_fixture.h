// A Scene that is written into a folder of its own, under the prefix "p".

#ifndef RINGTRACE_TESTS_WRITERS_WRITER_FIXTURE_H_
#define RINGTRACE_TESTS_WRITERS_WRITER_FIXTURE_H_

#include <optional>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/read_json.h"
#include "tests/support/read_markdown.h"
#include "tests/support/temp_dir.h"
#include "tests/writers/scene.h"
#include "writers/live/outputs.h"

namespace ringtrace::internal {

class WriterFixture : public ::testing::Test, public Scene {
 protected:
  // Opens the files at its first use.
  Outputs& Out() {
    if (!outputs_) outputs_.emplace(config_, dir_.Path("p"), trace, problems_);
    return *outputs_;
  }
  void Add(const SpanEvent& span) { Out().OnSpan(span); }
  void Tick() { Out().OnCheckpoint(Checkpoint::kTick); }
  void Refresh() { Out().OnCheckpoint(Checkpoint::kRefresh); }
  void Finish() { Out().OnCheckpoint(Checkpoint::kFinal); }

  test::Json Chrome() const {
    return test::ReadJson(dir_.Path("p.chrome.json"));
  }
  test::Json Snpe() const { return test::ReadJson(dir_.Path("p.snpe.json")); }
  std::string RawReport() const {
    return test::ReadFile(dir_.Path("p.table.md"));
  }
  test::Markdown Report() const { return test::ParseMarkdown(RawReport()); }

  std::vector<test::Json> Spans() const {
    return Chrome()["traceEvents"].Where("ph", "X");
  }
  std::vector<std::string> SpanNames() const {
    std::vector<std::string> names;
    for (const test::Json& span : Spans()) names.push_back(span["name"].text);
    return names;
  }

  test::TempDir dir_;
  Config config_;
  Problems problems_;
  std::optional<Outputs> outputs_;
};

// The latest "process_name" or "thread_name" for where `event` is.
inline std::string PlaceName(const test::Json& trace, const test::Json& event,
                             const std::string& kind) {
  std::string name;
  for (const test::Json& meta : trace["traceEvents"].Where("name", kind)) {
    if (meta["pid"].integer == event["pid"].integer &&
        (kind == "process_name" ||
         meta["tid"].integer == event["tid"].integer)) {
      name = meta["args"]["name"].text;
    }
  }
  return name;
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TESTS_WRITERS_WRITER_FIXTURE_H_
