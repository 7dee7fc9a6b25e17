// ONNX Runtime's profiles, and with them the classes of shapes.

#include "gmock/gmock.h"
#include "tests/tools/readers/reading.h"

namespace ringtrace::internal {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;

std::string OrtNode(const std::string& name, const char* type, int index,
                    int ts, int duration, int tid = 1) {
  return SpanJson(
      "Node", name + "_kernel_time", ts, duration,
      absl::StrCat(R"("op_name":")", type, R"(","node_index":")", index,
                   R"(","provider":"CPUExecutionProvider",)",
                   R"("input_type_shape":[{"float":[1,8]},{"bool":[]}])"),
      tid);
}

std::string OrtExecute(int ts, int duration) {
  return SpanJson("Session", "SequentialExecutor::Execute", ts, duration);
}

TEST(OnnxRuntimeReaderTest, RecoversRunsBranchesTypesAndSelfTimes) {
  const FileReading read = ReadEvents({
      OrtNode("act", "Tanh", 0, 13, 4),
      OrtExecute(12, 6),
      OrtNode("if", "If", 0, 11, 8),
      OrtNode("side", "Add", 1, 12, 2, 2),
      SpanJson("Session", "model_run", 10, 10),
      // Cut to whole microseconds, this one ends after its parent.
      OrtNode("act", "Sigmoid", 0, 34, 3),
      OrtExecute(32, 4),
      OrtNode("if", "If", 0, 32, 4),
      SpanJson("Session", "model_run", 30, 10),
  });
  EXPECT_THAT(read.notes, IsEmpty());
  EXPECT_THAT(
      read.lines,
      ElementsAre("0/if/Sigmoid #0 32+4 self 1 nested",
                  "0/if/Sigmoid/$0 act #0 33+3 self 3",
                  "0/if/Tanh #0 12+6 self 2 nested",
                  "0/if/Tanh/$0 act #0 13+4 self 4", "0/main #0 10+10 self 2",
                  "0/main #1 30+10 self 6", "0/main/$0 if #0 11+8 self 2",
                  "0/main/$0 if #1 32+4 self 0",
                  "0/main/$1 side #0 12+2 self 2"));
  const std::vector<test::SeenSpan> branches = read.Spans("if");
  EXPECT_EQ(branches.at(0).op->type, "If");
  EXPECT_EQ(branches[0].op->backend, "CPUExecutionProvider");
  EXPECT_THAT(branches[0].op->input_shapes,
              ElementsAre(ElementsAre(1, 8), IsEmpty()));
}

TEST(OnnxRuntimeReaderTest, NodesThatBecomeNoOpAreCounted) {
  const FileReading read = ReadEvents({
      SpanJson("node", "a_kernel_time", 11, 2),
      SpanJson("Session", "model_run", 10, 10),
      OrtNode("b", "Add", 1, 30, 2),
  });
  EXPECT_THAT(read.notes,
              ElementsAre(::testing::HasSubstr("outside any model_run"),
                          ::testing::HasSubstr("is not Node")));
}

std::string OrtRun(int ts, int duration, int tid = 1) {
  return SpanJson("Session", "model_run", ts, duration, "", tid);
}

TEST(OnnxRuntimeReaderTest, OldFilesKeepTheirNodesAndIndexes) {
  EXPECT_THAT(ReadSample("ort_old_unnamed.json").lines,
              IsSupersetOf({"0/main/$0 Conv #0 110+100 self 100",
                            "0/main/$1 Relu #0 215+10 self 10",
                            "0/main/$2 Conv #0 230+400 self 400",
                            "0/main/$3 Softmax #0 635+20 self 20"}));
  EXPECT_THAT(ReadSample("ort_graph_index.json").lines,
              IsSupersetOf({"0/main/$4 stem #0 110+100 self 100",
                            "0/main/$5 act #0 215+10 self 10"}));
}

TEST(OnnxRuntimeReaderTest, KernelsCountForTheCallThatLaunchedThem) {
  EXPECT_THAT(ReadSample("ort_cuda_kernels.json").lines,
              IsSupersetOf({"0/main/$0 heavy #0 110+10 self 10",
                            "0/main/$0 heavy #0 115+900 self 900 on gpu",
                            "0/main/$1 light #0 1016+20 self 20 on gpu"}));
  const auto kernel = [](int ts, int duration) {
    return SpanJson("Kernel", "k", ts, duration,
                    R"("parent_name":"a_kernel_time")", -1, -1);
  };
  // The first run's second kernel begins after the second run's launch.
  EXPECT_THAT(
      ReadEvents({OrtNode("a", "Conv", 0, 1, 2), kernel(3, 10), kernel(25, 5),
                  OrtRun(0, 5), OrtNode("a", "Conv", 0, 21, 2), kernel(30, 7),
                  OrtRun(20, 5)})
          .lines,
      IsSupersetOf({"0/main/$0 a #0 3+15 self 15 on gpu",
                    "0/main/$0 a #1 30+7 self 7 on gpu"}));
}

TEST(OnnxRuntimeReaderTest, BranchesThatBeginAlikeAreToldApartInAnyOrder) {
  for (const int relu : {0, 100}) {
    std::vector<std::string> events;
    for (const int ts : {0, 100}) {
      events.insert(events.end(),
                    {OrtNode("Add_0", "Add", 0, ts + 3, 2),
                     OrtNode("", ts == relu ? "Relu" : "Tanh", 1, ts + 6, 2),
                     OrtExecute(ts + 2, 8), OrtNode("", "If", 0, ts + 1, 10),
                     OrtRun(ts, 20)});
    }
    const FileReading read = ReadEvents(events);
    EXPECT_EQ(read.Spans("Relu").at(0).op->subgraph->name, "If/Add #1");
    EXPECT_EQ(read.Spans("Tanh").at(0).op->subgraph->name, "If/Add #2");
  }
}

TEST(OnnxRuntimeReaderTest, APoolsNodeGoesToTheRunThatHoldsIt) {
  // The short run is the later to begin. It is too short for the first b, and
  // has had its own c when the last one comes.
  std::vector<std::string> events = {OrtRun(0, 100),
                                     OrtRun(10, 40, 2),
                                     OrtNode("b", "Add", 1, 20, 60, 3),
                                     OrtNode("b", "Add", 1, 21, 5, 4),
                                     OrtNode("c", "Add", 2, 30, 5, 4),
                                     OrtNode("c", "Add", 2, 90, 5, 3)};
  const std::vector<std::string> right = {
      "0/main/$1 b #0 20+60 self 60", "0/main/$1 b #1 21+5 self 5",
      "0/main/$2 c #0 90+5 self 5", "0/main/$2 c #1 30+5 self 5"};
  const FileReading sure = ReadEvents(events);
  EXPECT_THAT(sure.lines, IsSupersetOf(right));
  EXPECT_THAT(sure.notes, IsEmpty());
  // Either run could hold either a, so their threads decide.
  events.insert(events.end(), {OrtNode("a", "Add", 0, 11, 2, 3),
                               OrtNode("a", "Add", 0, 12, 3, 4)});
  const FileReading guessed = ReadEvents(events);
  EXPECT_THAT(guessed.lines, IsSupersetOf({"0/main/$0 a #0 11+2 self 2",
                                           "0/main/$0 a #1 12+3 self 3"}));
  EXPECT_THAT(guessed.notes, ElementsAre(HasSubstr("the likeliest: 1")));
}

struct ShapedNode {
  const char* type;
  std::string input;
  std::string output = {};
};

std::vector<std::string> ClassesOf(
    const std::vector<std::vector<ShapedNode>>& runs) {
  std::vector<std::string> events;
  int ts = 0;
  for (const std::vector<ShapedNode>& nodes : runs) {
    events.push_back(OrtRun(ts += 100, 50));
    int index = 0;
    for (const auto& [type, input, output] : nodes) {
      ++index;
      events.push_back(SpanJson(
          "Node", absl::StrCat(type, "_kernel_time"), ts + 5 * index, 2,
          absl::StrCat(
              R"("op_name":")", type, R"(","input_type_shape":[{"float":[)",
              input, R"(]},{"float":[8,4]}],"output_type_shape":[)",
              output.empty() ? "" : R"({"float":[)" + output + "]}", "]")));
    }
  }
  return ReadEvents(events).Subgraphs();
}

TEST(ShapeClassesOfFiles, ComeFromTheEarliestInputsThatDiffer) {
  const FileReading read = ReadSample("ort_dynamic_shapes.json");
  EXPECT_THAT(read.Subgraphs(), ElementsAre("main [1,8]: 2", "main [64,8]: 1"));
  EXPECT_THAT(read.Spans("fc").at(2).op->input_shapes,
              ElementsAre(ElementsAre(64, 8)));
  EXPECT_THAT(read.lines,
              Contains("SequentialExecutor::Execute [64,8] 2102+506 self 6"));
  // A second input counts only if it tells more runs apart.
  EXPECT_THAT(
      ClassesOf({{{"A", "1"}, {"B", "1,2"}, {"C", "7"}},
                 {{"A", "1"}, {"B", "1,2"}, {"C", "9"}},
                 {{"A", "5"}, {"B", "5,2"}, {"C", "7"}}}),
      ElementsAre("main [1] [7]: 1", "main [1] [9]: 1", "main [5] [7]: 1"));
}

TEST(ShapeClassesOfFiles, DoNotComeFromTheData) {
  for (const char* type : {"NonZero", "NonMaxSuppression", "Loop", "If"}) {
    EXPECT_THAT(
        ClassesOf({{{type, "9"}, {"B", "2"}}, {{type, "9"}, {"B", "3"}}}),
        ElementsAre("main: 2"));
  }
  // Outputs show it for any type, and let a later input be seen.
  EXPECT_THAT(ClassesOf({{{"Range", "9", "2"}, {"B", "2", "2"}},
                         {{"Range", "9", "3"}, {"B", "3", "3"}}}),
              ElementsAre("main: 2"));
  EXPECT_THAT(ClassesOf({{{"NonZero", "9", "2"}, {"B", "5", "5"}},
                         {{"NonZero", "9", "3"}, {"B", "6", "6"}}}),
              ElementsAre("main [5]: 1", "main [6]: 1"));
}

TEST(ShapeClassesOfFiles, AreBoundedAndNamedAlikeInAnyOrder) {
  std::vector<std::vector<ShapedNode>> runs;
  for (int size = 1; size <= 30; ++size)
    runs.push_back({{"A", absl::StrCat(size)}});
  const std::vector<std::string> classes = ClassesOf(runs);
  EXPECT_EQ(classes.size(), 10U);
  EXPECT_THAT(classes,
              IsSupersetOf({"main [8]: 1", "main [up to 32 values]: 14"}));
  EXPECT_EQ(ClassesOf({runs.rbegin(), runs.rend()}), classes);
}

}  // namespace
}  // namespace ringtrace::internal
