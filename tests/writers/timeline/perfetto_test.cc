// Perfetto files as protoc decodes them.

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/writers/shell.h"
#include "tests/writers/writer_fixture.h"
#include "writers/file/output_set.h"
#include "writers/formats.h"
#include "writers/writer.h"

namespace ringtrace::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

// A field in protoc's text.
struct Node {
  const Node* Find(const std::string& key) const {
    for (const Node& field : fields) {
      if (field.name == key) return &field;
    }
    return nullptr;
  }
  std::string operator[](const std::string& key) const {
    return Find(key) ? Find(key)->value : "";
  }

  std::string name;
  std::string value;
  std::vector<Node> fields;
};

Node ParseProtoText(const std::string& text) {
  std::vector<Node> open(1);
  for (absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    line = absl::StripLeadingAsciiWhitespace(line);
    EXPECT_FALSE(absl::ascii_isdigit(static_cast<unsigned char>(line[0])))
        << "a field that trace.proto lacks: " << line;
    if (line.back() == '{') {
      open.push_back({std::string(line.substr(0, line.size() - 2)), "", {}});
    } else if (line == "}") {
      open[open.size() - 2].fields.push_back(std::move(open.back()));
      open.pop_back();
    } else {
      const size_t colon = line.find(':');
      std::string value(line.substr(colon + 2));
      if (value[0] == '"') {
        EXPECT_TRUE(absl::CUnescape(value.substr(1, value.size() - 2), &value));
      }
      open.back().fields.push_back(
          {std::string(line.substr(0, colon)), value, {}});
    }
  }
  return open[0];
}

// Reads packets by Perfetto's rules: names and tracks must be known by then,
// events are sorted by time and then by place, and an end closes the last
// begin.
struct Timeline {
  struct Event {
    int64_t ns;
    std::string type, uuid, track, name, details;
  };

  void Read(const Node& packet) {
    EXPECT_EQ(packet["trusted_packet_sequence_id"], "1");
    if (packet["sequence_flags"] == "1") cleared = true;
    if (const Node* data = packet.Find("interned_data")) {
      for (const Node& text : data->fields) {
        EXPECT_TRUE(
            texts.emplace(text.name + text["iid"], text["name"]).second);
      }
    } else if (const Node* track = packet.Find("track_descriptor")) {
      std::string& name = tracks[(*track)["uuid"]];
      if (const Node* process = track->Find("process")) {
        name = lanes[(*process)["pid"]] = (*process)["process_name"];
      } else if (const Node* thread = track->Find("thread")) {
        name = lanes.at((*thread)["pid"]) + "/" + (*thread)["thread_name"];
      } else if (track->Find("counter")) {
        name = tracks.at((*track)["parent_uuid"]) + "#" + (*track)["name"];
      } else {
        name = (*track)["name"];
      }
    } else if (const Node* event = packet.Find("track_event")) {
      EXPECT_TRUE(cleared && packet["sequence_flags"] == "2");
      ReadEvent(std::stoll(packet["timestamp"]), *event);
    }
  }

  void ReadEvent(int64_t ns, const Node& event) {
    const auto name_of = [this](const Node& node, const std::string& kind) {
      return node.Find("name_iid") ? texts.at(kind + node["name_iid"])
                                   : node["name"];
    };
    std::string details;
    for (const Node& field : event.fields) {
      if (field.name == "debug_annotations") {
        details += " " + name_of(field, "debug_annotation_names") + "=" +
                   field["bool_value"] + field["uint_value"] +
                   field["string_value"];
      } else if (field.name == "category_iids") {
        details += " " + texts.at("event_categories" + field.value);
      } else if (absl::EndsWith(field.name, "_value") ||
                 absl::EndsWith(field.name, "_ids")) {
        details += " " + field.name + "=" + field.value;
      }
    }
    events.push_back({ns, event["type"], event["track_uuid"],
                      tracks.at(event["track_uuid"]),
                      name_of(event, "event_names"), details});
  }

  void Nest() {
    std::stable_sort(
        events.begin(), events.end(),
        [](const Event& a, const Event& b) { return a.ns < b.ns; });
    std::map<std::string, std::vector<const Event*>> stacks;
    for (const Event& event : events) {
      std::vector<const Event*>& stack = stacks[event.uuid];
      if (event.type == "BEGIN") {
        stack.push_back(&event);
      } else if (event.type != "END") {
        marks.push_back(absl::StrCat(event.track, ": ", event.name, " @",
                                     event.ns, event.details));
      } else {
        ASSERT_FALSE(stack.empty()) << "an end without a begin: " << event.ns;
        std::string path;
        for (const Event* open : stack) path += ">" + open->name;
        spans.push_back(
            absl::StrCat(path, " ", stack.back()->ns, "-", event.ns));
        placed.push_back(event.track + spans.back() + stack.back()->details);
        stack.pop_back();
      }
    }
    for (const auto& [uuid, stack] : stacks) EXPECT_TRUE(stack.empty());
  }

  bool cleared = false;
  std::map<std::string, std::string> texts, tracks, lanes;
  std::vector<Event> events;
  std::vector<std::string> spans;   // ">parent>name 10-20"
  std::vector<std::string> placed;  // With the track and the details.
  std::vector<std::string> marks;
};

class PerfettoTest : public WriterFixture {
 protected:
  void SetUp() override {
    config_.formats = {"perfetto"};
    if (Shell("command -v protoc", "").status != 0) {
      GTEST_SKIP() << "protoc (Debian's protobuf-compiler) is not installed";
    }
  }

  Timeline Decode(const std::string& name = "p.pftrace") const {
    const test::Finished protoc =
        Shell("cd '" TESTS_FOLDER
              "/writers/timeline' && protoc --decode=Trace trace.proto <\"$1\"",
              dir_.Path(name));
    EXPECT_EQ(protoc.status, 0) << protoc.err;
    Timeline timeline;
    for (const Node& packet : ParseProtoText(protoc.out).fields) {
      timeline.Read(packet);
    }
    timeline.Nest();
    return timeline;
  }

  // A scope with random children, on a clock that mostly stands still.
  void Grow(const std::string& path, uint32_t depth, int64_t parent_ns,
            std::map<std::string, std::string>& expected) {
    const std::string name = absl::StrCat("s", ++made_);
    const int64_t begin = now_ += random_() % 3 == 0 ? 1 : 0;
    while (depth < 4 && random_() % 5 < 3) {
      Grow(absl::StrCat(path, ">", name), depth + 1, begin, expected);
    }
    now_ += random_() % 3 == 0 ? 1 : 0;
    Add(AtDepth(ScopeSpan(name, begin, now_), depth, begin == parent_ns));
    expected[name] = absl::StrCat(path, ">", name, " ", begin, "-", now_);
    if (random_() % 16 == 0) Refresh();
  }

  std::mt19937 random_{1};
  int64_t now_ = 100;
  int made_ = 0;
};

TEST_F(PerfettoTest, SpansHaveTheLanesNamesAndArgumentsOfTheChromeFile) {
  const SubgraphDef* main = AddSession("net");
  const OpDef* conv = trace.catalog.AddOp(
      main, 6, "a\"\n\xc3\xa9", {"Conv2D", "gpu", 1, {{1, 3}}, 0, false});
  RunInfo run = NewRun(main, 4);
  run.warmup = true;
  SpanEvent device = OpSpan(run, conv, 10, 30);
  device.placement = Placement::kDevice;
  device.name = trace.catalog.AddName("npu");
  Add(device);
  Add(device);
  Add(AtDepth(RunSpan(run, 10, 50), 1, true));
  SpanEvent open = ScopeSpan("serve", 10, 60);
  open.ending = Ending::kUnfinished;
  Add(open);
  Finish();
  const std::string args = " session=0 subgraph=0 run=4 warmup=true";
  const std::string op = ">$6 a\"\n\xc3\xa9 10-30 op" + args +
                         " backend=gpu type=Conv2D input_shape_0=shape(1 3)";
  EXPECT_THAT(Decode().placed,
              UnorderedElementsAre(
                  "net (session 0)/npu" + op, "net (session 0)/npu #2" + op,
                  "net (session 0)/worker>main 10-50 run" + args,
                  "app/worker>serve 10-60 scope unfinished=true"));
}

TEST_F(PerfettoTest, TimesOffTheCoreHaveATrackBesideTheirThreads) {
  const SubgraphDef* main = AddSession("net");
  const RunInfo run = NewRun(main, 0);
  const SpanEvent span = RunSpan(run, 10, 90);
  Out().OnOffCore({{20, span.thread, &run}, 30, true, 4, {main->session}});
  Out().OnOffCore({{30, span.thread, &run}, 50, false, 5, {}});
  Add(span);
  Finish();
  const std::string track = "net (session 0)/worker off core>";
  EXPECT_THAT(Decode().placed,
              testing::IsSupersetOf(
                  {track + "preempted 20-30 off_core core=4 by=net (session 0)",
                   track + "blocked 30-50 off_core core=5"}));
}

TEST_F(PerfettoTest, TouchingTiedAndEmptySpansNestAsTheyWereRecorded) {
  std::map<std::string, std::string> expected;
  while (made_ < 2000) Grow("", 0, -1, expected);
  Finish();
  const Timeline timeline = Decode();
  ASSERT_EQ(timeline.spans.size(), expected.size());
  for (const std::string& span : timeline.spans) {
    const size_t name = span.rfind('>') + 1;
    ASSERT_EQ(span, expected[span.substr(name, span.find(' ') - name)]);
  }
}

TEST_F(PerfettoTest, ARunThatIsDeliveredLateDoesNotEndTheNextOne) {
  const SubgraphDef* main = AddSession("net");
  const RunInfo first = NewRun(main, 0);
  const RunInfo second = NewRun(main, 1);
  Add(RunSpan(second, 20, 30));
  Add(RunSpan(first, 10, 20));
  Finish();
  EXPECT_THAT(Decode().spans, ElementsAre(">main 10-20", ">main 20-30"));
}

TEST_F(PerfettoTest, ARunThatIsDeliveredAfterItsTiedParentKeepsItsPlace) {
  const SubgraphDef* main = AddSession("net");
  const OpDef* op = trace.catalog.AddOp(main, 0, "If");
  const RunInfo run = NewRun(main, 0);
  Add(AtDepth(OpSpan(run, op, 10, 12), 2, true));
  Add(OpSpan(run, op, 10, 30));
  Add(AtDepth(RunSpan(run, 10, 20), 1, true));
  Finish();
  EXPECT_THAT(Decode().spans, ElementsAre(">$0 If>main>$0 If 10-12",
                                          ">$0 If>main 10-20", ">$0 If 10-30"));
}

TEST_F(PerfettoTest, CountersInstantsAndDropsAreThereBeforeTheEnd) {
  Out().OnCounter(Counter("rss", int64_t{7}, true));
  Out().OnCounter(Counter("rss", int64_t{7}, true));
  Out().OnCounter(Counter("rss", int64_t{-3}));
  Out().OnCounter(Counter("loss", 0.25));
  Out().OnCounter(Counter("loss", std::nan("")));
  Out().OnInstant(Instant("frame", 2000));
  trace.faults[Fault::kDropped] = 12;
  Tick();
  EXPECT_THAT(
      Decode().marks,
      ElementsAre(
          "app#rss:  @1000 counter_value=7",
          "app#rss (user):  @1000 counter_value=-3",
          "app#loss:  @1000 double_counter_value=0.25",
          "app: loss @1000 value=NaN", "app/worker: frame @2000 instant",
          "ringtrace: dropped: 12 @2000 complete=false dropped=12 part=1"));
  Finish();
  EXPECT_THAT(Decode().marks, testing::SizeIs(6));
  EXPECT_THAT(Decode().marks.back(), HasSubstr("complete=true"));
}

TEST_F(PerfettoTest, AFlowJoinsAnInstantInEachOfItsSpans) {
  OutputSet files(dir_.Path("p"));
  const Analysis analysis(trace, {});
  const auto writer =
      MakePerfettoWriter({config_, trace, problems_, files,
                          analysis.statistics(), analysis.run_log(), analysis});
  ASSERT_TRUE(files.Claim(problems_));
  writer->OnSpan(ScopeSpan("source", 10, 20));
  writer->OnSpan(ScopeSpan("sink", 30, 40));
  writer->OnFlow(
      {9, trace.catalog.AddName("video"), {15, &thread}, {30, &thread}});
  writer->OnCheckpoint(Checkpoint::kFinal);
  EXPECT_THAT(Decode().marks,
              ElementsAre("app/worker: video @15 packet flow_ids=9",
                          "app/worker: video @30 packet terminating_flow_ids=9",
                          HasSubstr("dropped: 0")));
}

TEST_F(PerfettoTest, EachPartStandsAlone) {
  config_.part_mb = 1;
  constexpr int64_t kSpans = 1500;
  const SubgraphDef* main = AddSession("net");
  const OpDef* op = trace.catalog.AddOp(
      main, 0, "op", {std::string(1000, 'x'), "cpu", 1, {}, 0, false});
  const RunInfo run = NewRun(main, 0);
  for (int64_t i = 0; i < kSpans; ++i) {
    Add(AtDepth(OpSpan(run, op, i, i + 1), 1, i == 0));
  }
  Add(RunSpan(run, 0, kSpans));
  Finish();
  EXPECT_THAT(dir_.List(), ElementsAre("p.part2.pftrace", "p.pftrace"));
  const Timeline first = Decode();
  EXPECT_EQ(first.spans.size() + Decode("p.part2.pftrace").spans.size(),
            kSpans + 1);
  EXPECT_THAT(first.marks, ElementsAre(HasSubstr("next_part=2")));
}

}  // namespace
}  // namespace ringtrace::internal
