#include "tests/hosts/fixture.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ringtrace::test {
namespace {

using SliceNs = std::pair<int64_t, int64_t>;

void ExpectSlicesNest(std::vector<SliceNs>& slices) {
  std::sort(slices.begin(), slices.end(), [](SliceNs a, SliceNs b) {
    return a.first != b.first ? a.first < b.first : a.second > b.second;
  });
  std::vector<int64_t> ends;
  for (const auto& [begin, end] : slices) {
    while (!ends.empty() && ends.back() <= begin) ends.pop_back();
    ASSERT_LE(begin, end);
    ASSERT_TRUE(ends.empty() || end <= ends.back()) << "overlap at " << begin;
    ends.push_back(end);
  }
}

}  // namespace

int Scaled(int native, int reduced) {
  return kSanitized || Emulated() ? reduced : native;
}

std::string Told(const Finished& host, const std::string& key) {
  const size_t line = ("\n" + host.out).find("\n" + key + " ");
  if (line == std::string::npos) return "";
  const size_t value = line + key.size() + 1;
  return host.out.substr(value, host.out.find('\n', value) - value);
}

int64_t ToldNumber(const Finished& host, const std::string& key) {
  const std::string value = Told(host, key);
  EXPECT_NE(value, "") << key << " was not told\n" << host;
  return value.empty() ? -1 : std::stoll(value);
}

void ExpectOneLine(const Finished& host, const std::string& text) {
  EXPECT_EQ(std::count(host.err.begin(), host.err.end(), '\n'), 1) << host.err;
  EXPECT_THAT(host.err, ::testing::StartsWith("ringtrace: "));
  EXPECT_THAT(host.err, ::testing::HasSubstr(text));
}

Timeline::Timeline(const std::string& path) : json(ReadJson(path)) {
  const Json& other = json["otherData"];
  complete = other["complete"].boolean;
  const Words no_faults = {"waited", "span_cost_ns", "part", "next_part",
                           "deleted_parts"};
  for (size_t i = 0; i < other.keys.size(); ++i) {
    if (other.items[i].integer != 0 &&
        std::count(no_faults.begin(), no_faults.end(), other.keys[i]) == 0) {
      faults[other.keys[i]] = other.items[i].integer;
    }
  }
  std::map<std::pair<int64_t, int64_t>, std::vector<SliceNs>> tracks;
  for (const Json& event : json["traceEvents"].items) {
    const std::string& phase = event["ph"].text;
    if (phase != "X" && phase != "i") continue;
    if (!event["args"].Has("unfinished") && event["cat"].text != "off_core")
      ++events[event["name"].text];
    if (phase != "X") continue;
    const int64_t begin = std::llround(event["ts"].number * 1000);
    tracks[{event["pid"].integer, event["tid"].integer}].emplace_back(
        begin, begin + std::llround(event["dur"].number * 1000));
  }
  for (auto& [track, slices] : tracks) ExpectSlicesNest(slices);
}

int64_t Timeline::Count(const std::string& name) const {
  const auto found = events.find(name);
  return found == events.end() ? 0 : found->second;
}

Json Timeline::Only(const std::string& name) const {
  const std::vector<Json> found = json["traceEvents"].Where("name", name);
  EXPECT_EQ(found.size(), 1U) << name;
  return found.empty() ? Json() : found[0];
}

Command HostTest::Program(Words words) const {
  Command command(std::move(words));
  command.environment = environment_;
  command.environment["TSAN_OPTIONS"] = "atexit_sleep_ms=0";
  command.directory = dir_.path();
  command.timeout = std::chrono::seconds(Scaled(60, 120));
  return command;
}

Command HostTest::Scenario(Words words) const {
  words.insert(words.begin(), HOST_PROGRAM_PATH);
  return Program(std::move(words));
}

Finished HostTest::Run(const Command& command) {
  Finished host = RunChild(command);
  EXPECT_EQ(host.status, kHostStatus) << host;
  return host;
}

Finished HostTest::RunQuietly(const Command& command) {
  Finished host = Run(command);
  EXPECT_EQ(host.err, "");
  return host;
}

Timeline HostTest::Outputs(const std::string& prefix) const {
  const std::string path = dir_.Path(prefix);
  Timeline timeline(path + ".chrome.json");
  EXPECT_TRUE(timeline.complete);
  const Json snpe = ReadJson(path + ".snpe.json");
  EXPECT_TRUE(snpe["ringtrace"]["complete"].boolean);
  EXPECT_EQ(snpe["ringtrace"]["dropped"].integer,
            timeline.json["otherData"]["dropped"].integer);
  EXPECT_THAT(ReadMarkdown(path + ".table.md").prose,
              ::testing::HasSubstr("Final report."));
  return timeline;
}

int64_t HostTest::WorkInReport() const {
  const std::string count = ReadMarkdown(dir_.Path("p.table.md"))
                                .Table("Scopes")
                                .Cell("work", "count");
  return count.empty() ? -1 : std::stoll(count);
}

void HostTestWithCommand::SetUp() {
  if (std::string(RINGTRACE_CLI_PATH).empty())
    GTEST_SKIP() << "the command is not built";
}

std::string HostTestWithCommand::Ringtrace(Words words) const {
  words.insert(words.begin(), RINGTRACE_CLI_PATH);
  Command command = Program(words);
  command.environment.clear();
  const Finished finished = RunChild(command);
  EXPECT_EQ(finished.status, 0) << finished;
  return finished.out;
}

Json HostTestWithCommand::Report(const std::string& file) const {
  return ParseJson(Ringtrace({"report", "--format", "json", file}));
}

}  // namespace ringtrace::test
