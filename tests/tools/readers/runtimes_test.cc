// ONE's traces, and real files of it and other tools.

#include <map>

#include "gmock/gmock.h"
#include "tests/tools/readers/reading.h"

namespace ringtrace::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::string OneEvent(const std::string& name, const std::string& tid,
                     const char* phase, int ts, const std::string& args) {
  return absl::StrCat(R"({ "name" : ")", name, R"(", "pid" : "0", "tid" : ")",
                      tid, R"(", "ph" : ")", phase, R"(", "ts" : ")", ts,
                      R"(", "args" : {)", args, "} }");
}

std::string OnePair(const std::string& name, const std::string& tid, int begin,
                    int end, const std::string& args = "") {
  return OneEvent(name, tid, "B", begin, args) + "," +
         OneEvent(name, tid, "E", end, "");
}

std::string OneUsage(int ts, int maxrss, int minflt) {
  const auto value = [](int n) {
    return absl::StrCat("\"value\":\"", n, "\"");
  };
  return OneEvent("maxrss", "", "C", ts, value(maxrss)) + "," +
         OneEvent("minflt", "", "C", ts, value(minflt));
}

TEST(OneReaderTest, Mid2020HasBoundsAndNamelessSubgraphs) {
  const FileReading read = ReadEvents({
      OnePair("Graph", "runtime", 10, 100),
      OnePair("$0 Conv2D (+5)", "cpu", 10, 30),
      OnePair("$6 While", "controlflow", 40, 90),
      OneUsage(10, 500, 7),
      OneUsage(30, 600, 19),
      OneUsage(100, 700, 25),
      OnePair("Graph", "runtime", 45, 55),
      OnePair("$0 Less", "cpu", 46, 50),
      OnePair("Graph", "runtime", 60, 90),
      OnePair("$0 Add", "cpu", 60, 90),
      "{ }",
  });
  EXPECT_THAT(read.notes, IsEmpty());
  EXPECT_THAT(read.lines, ElementsAre("0/$6 While/Add #0 60+30 self 0 nested",
                                      "0/$6 While/Add/$0 Add #0 60+30 self 30",
                                      "0/$6 While/Less #0 45+10 self 6 nested",
                                      "0/$6 While/Less/$0 Less #0 46+4 self 4",
                                      "0/Graph #0 10+90 self 20",
                                      "0/Graph/$0 Conv2D (+5) #0 10+20 self 20",
                                      "0/Graph/$6 While #0 40+50 self 10"));
  const test::SeenSpan conv = read.Spans("Conv2D").at(0);
  EXPECT_EQ(conv.op->fused, 6U);
  EXPECT_EQ(conv.before.maxrss_kb, 500U);
  EXPECT_EQ(conv.after.maxrss_kb, 600U);
  EXPECT_EQ(read.statistics.Of(*conv.op)->faults, 12U);
  const test::SeenSpan loop = read.Spans("While").at(0);
  EXPECT_EQ(loop.op->backend, "controlflow");
  EXPECT_EQ(loop.before.minflt, 19U);
  EXPECT_EQ(loop.after.minflt, 25U);
  EXPECT_FALSE(loop.sampled);
}

TEST(OneReaderTest, December2020HasSessionsShapesAndWarmUps) {
  ReadOptions options;
  options.warmup = 1;
  const FileReading read = ReadEvents(
      {
          OnePair("$0 subg", "$0 sess, $0 subg", 10, 20),
          OnePair(
              "$3 Add (2)", "$0 sess, $0 subg, cpu", 11, 19,
              R"-("input_shape_0":"shape(1 2)","input_shape_1":"shape()")-"),
          OnePair("$0 subg", "$0 sess, $0 subg", 20, 30),
          OnePair("$0 subg", "$1 sess, $0 subg", 12, 18),
      },
      options);
  EXPECT_THAT(read.lines,
              ElementsAre("0/$0 subg #0 10+10 self 2 warm-up",
                          "0/$0 subg #1 20+10 self 10",
                          "0/$0 subg/$3 Add (+1) #0 11+8 self 8 warm-up",
                          "1/$0 subg #0 12+6 self 6 warm-up"));
  EXPECT_THAT(read.Spans("Add").at(0).op->input_shapes,
              ElementsAre(ElementsAre(1, 2), IsEmpty()));
  EXPECT_FALSE(read.trace.catalog.processes().at(0).has_usage);
}

TEST(OneReaderTest, NewestHasModelsAndBackendsSideBySide) {
  const std::string first = "$0 sess, #0 model $0 subg";
  const FileReading read = ReadEvents({
      OnePair("#0 model $0 subg", first, 0, 50),
      OnePair("@0 Conv2D", first + ", acl_cl", 1, 40),
      OnePair("@1 Relu", first + ", cpu", 5, 10),
      OnePair("#1 model $0 subg", "$0 sess, #1 model $0 subg", 60, 70),
      OnePair("@0 Softmax", first + ", cpu", 61, 69),
      OnePair("@9 Stray", first + ", cpu", 80, 81),
  });
  EXPECT_THAT(read.lines,
              ElementsAre("0/#0 model $0 subg #0 0+50 self 11",
                          "0/#0 model $0 subg/$0 Conv2D #0 1+39 self 39",
                          "0/#0 model $0 subg/$1 Relu #0 5+5 self 5",
                          "0/#1 model $0 subg #0 60+10 self 2",
                          "0/#1 model $0 subg/$0 Softmax #0 61+8 self 8",
                          "@9 Stray 80+1 self 1"));
  EXPECT_THAT(read.notes, ElementsAre(::testing::EndsWith("as scopes: 1")));
}

TEST(OneReaderTest, RunsAtUnlikeShapesAreUnlikeSubgraphs) {
  std::vector<std::string> events;
  for (const int rows : {4, 1}) {
    events.push_back(
        OnePair("$0 subg", "$0 sess, $0 subg", rows * 10, rows * 10 + 5));
    events.push_back(
        OnePair("$0 Add", "$0 sess, $0 subg, cpu", rows * 10, rows * 10 + 5,
                absl::StrCat(R"("input_shape_0":"shape()", rows, " 2)\"")));
  }
  EXPECT_THAT(ReadEvents(events).Subgraphs(),
              ElementsAre("$0 subg [1,2]: 1", "$0 subg [4,2]: 1"));
}

class RealJsonTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (folder_.empty()) GTEST_SKIP() << "RINGTRACE_TEST_DATA is not set";
  }
  FileReading Read(const std::string& name) {
    return FileReading(folder_ + "/" + name);
  }

  const std::string folder_ = RINGTRACE_TEST_DATA;
};

TEST_F(RealJsonTest, OneOnAnOdroid) {
  const FileReading read = Read("one/odroid_mobilenet_v2.chrome.json");
  ASSERT_EQ(read.seen.spans.size(), 23U) << read.error;
  EXPECT_THAT(read.notes, IsEmpty());
  EXPECT_EQ(read.trace.catalog.ops().size(), 22U);
  EXPECT_EQ(read.Spans("Graph").at(0).duration_ns(), 4699570000);
  const test::SeenSpan& first = read.seen.spans[0];
  EXPECT_EQ(first.op->label, "$0 Conv2D (+5)");
  EXPECT_EQ(first.duration_ns(), 1706882000);
  EXPECT_EQ(first.before.maxrss_kb, 83144U);
  EXPECT_EQ(first.after.maxrss_kb, 85072U);
  EXPECT_EQ(first.before.minflt, 9422U);
  EXPECT_EQ(first.after.minflt, 10742U);
  EXPECT_EQ(read.Spans("Permute").back().op->label, "$66 Permute");
  EXPECT_EQ(read.Spans("Permute").back().op->backend, "controlflow");
}

TEST_F(RealJsonTest, OnnxRuntime) {
  const FileReading read = Read("onnxruntime/loop_if.json");
  EXPECT_THAT(read.notes, IsEmpty());
  const std::vector<test::SeenSpan> runs = read.Spans("main");
  ASSERT_EQ(runs.size(), 2U) << read.error;
  EXPECT_EQ(runs[0].duration_ns(), 348000);
  EXPECT_EQ(runs[1].duration_ns(), 157000);
  std::map<std::string, int> acts;
  for (const test::SeenSpan& act : read.Spans("act")) ++acts[act.op->type];
  EXPECT_THAT(acts, ElementsAre(::testing::Pair("Sigmoid", 2),
                                ::testing::Pair("Tanh", 4)));
  int64_t node_ns = 0;
  int64_t self_ns = 0;
  for (const test::SeenSpan& span : read.seen.spans) {
    if (span.kind == SpanKind::kOp) node_ns += span.duration_ns();
    if (span.kind != SpanKind::kScope) self_ns += span.self_ns;
  }
  EXPECT_EQ(node_ns, 670000);
  EXPECT_EQ(self_ns, 505000);
  EXPECT_EQ(read.trace.catalog.subgraphs().size(), 4U);
  EXPECT_EQ(Read("onnxruntime/sigmoid_10_runs.json").Spans("main").size(), 10U);
}

TEST_F(RealJsonTest, OtherToolsLoseNoSpan) {
  // PyTorch's marker is no span, and TensorFlow's 12 nodes have a run.
  const std::pair<const char*, size_t> files[] = {
      {"catapult_simple_trace.json", 12}, {"catapult_nestable_async.json", 9},
      {"catapult_flow_simple.json", 5},   {"catapult_trivial_trace.json", 2},
      {"pytorch_cpu.json", 15},           {"pytorch_alexnet.json.gz", 867},
      {"tensorflow_cpu.json", 13},        {"one_vscode_timeline.json", 140}};
  for (const auto& [name, spans] : files) {
    const FileReading read = Read(std::string("chrome/") + name);
    EXPECT_EQ(read.seen.spans.size(), spans) << name << read.error;
    // One begin there has no end of its name.
    EXPECT_EQ(read.trace.faults[Fault::kUnfinished], spans == 9 ? 1U : 0U);
    EXPECT_EQ(read.trace.faults[Fault::kClockStep], 0U) << name;
  }
}

}  // namespace
}  // namespace ringtrace::internal
