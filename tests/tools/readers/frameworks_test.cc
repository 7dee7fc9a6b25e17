// The traces of PyTorch and TensorFlow.

#include "gmock/gmock.h"
#include "tests/tools/readers/reading.h"

namespace ringtrace::internal {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

TEST(PyTorchReaderTest, StepsAreRunsAndOperatorsAreOps) {
  ReadOptions options;
  options.warmup = 1;
  const FileReading read = ReadSample("torch_steps.json", options);
  EXPECT_THAT(read.Subgraphs(), ElementsAre("main: 5"));
  EXPECT_EQ(
      read.statistics.Of(read.trace.catalog.ops().at(0))->durations.Mean(),
      100'000);
  EXPECT_THAT(read.lines,
              Contains("0/main/$0 aten::conv2d #0 10+900 self 900 warm-up"));
}

TEST(PyTorchReaderTest, TheGpusSpansStayApartAndTheMarkerIsNoWork) {
  EXPECT_THAT(
      ReadSample("torch_gpu_annotation.json").lines,
      ElementsAre("aten::mm 110+30 self 30", "encode (GPU) 130+400 self 2",
                  "encode 100+50 self 20", "gemm_tiles 131+398 self 398"));
  EXPECT_THAT(ReadEvents({SpanJson("cpu_op", "fused", 0, 5),
                          SpanJson("kernel", "fused", 3, 9, "", 7, 0)})
                  .lines,
              ElementsAre("fused (GPU) 3+9 self 9", "fused 0+5 self 5"));
}

TEST(PyTorchReaderTest, OpsHaveTheirShapesAndStepsAreSortedByThem) {
  std::vector<std::string> events;
  const auto add = [&events](const char* name, int ts,
                             const std::string& dims) {
    events.push_back(
        SpanJson("cpu_op", name, ts, 2,
                 R"("Input type":["c10::Half"],"Input Dims":)" + dims));
  };
  for (const int ts : {0, 100, 200}) {
    events.push_back(SpanJson("user_annotation", "ProfilerStep#1", ts, 50));
    add("aten::cat", ts + 5,
        ts == 100 ? "[[[8,4], [2,4]], []]" : "[[[1,4], [2,4]], []]");
    add("aten::nonzero", ts + 10, "[[3]]");
    add("aten::cat", ts + 15, absl::StrCat("[[", ts, "]]"));
  }
  events.push_back(SpanJson("user_annotation", "ProfilerStep#4", 300, 1));
  const FileReading read = ReadEvents(events);
  EXPECT_THAT(read.Subgraphs(), ElementsAre("main [1,4]: 2", "main [8,4]: 1"));
  EXPECT_THAT(read.notes, ElementsAre(HasSubstr("last step has no operator")));
  const OpDef& cat = *read.Spans("aten::cat").at(0).op;
  EXPECT_EQ(ShapesText(cat.input_shapes), "[1,4] [2,4] []");
  EXPECT_EQ(cat.data_type, "f16");
  EXPECT_EQ(read.Spans("aten::cat").at(1).op->index, 2U);
}

TEST(PyTorchReaderTest,
     FramesBreakNoNestingAndAKernelIsInTheStepThatLaunchedIt) {
  const FileReading read = ReadEvents({
      SpanJson("python_function", "enter", 0, 12),
      SpanJson("user_annotation", "ProfilerStep#0", 10, 40),
      SpanJson("python_function", "forward", 15, 20),
      SpanJson("cpu_op", "aten::mm", 20, 10),
      SpanJson("cuda_runtime", "launch", 22, 2, R"("correlation":7)"),
      SpanJson("python_function", "step", 45, 17),
      SpanJson("user_annotation", "ProfilerStep#1", 60, 40),
      SpanJson("cpu_op", "aten::mm", 70, 5, "", 2),
      SpanJson("kernel", "gemm", 65, 30, R"("correlation":7)", 3, 0),
  });
  EXPECT_THAT(read.lines,
              ElementsAre("0/main #0 10+40 self 30", "0/main #1 60+40 self 35",
                          "0/main/$0 aten::mm #0 20+10 self 10",
                          "0/main/$0 aten::mm #1 70+5 self 5",
                          "0/main/$0 gemm #0 65+30 self 30 on gpu",
                          "enter 0+12 self 12", "forward 15+20 self 10",
                          "launch 22+2 self 2", "step 45+17 self 17"));
  EXPECT_EQ(read.Spans("gemm").at(0).op->type, "aten::mm");
}

TEST(TensorFlowReaderTest, NodesKeepTheirNamesAndAKernelCountsOnce) {
  const FileReading read = ReadSample("tf_gpu_lanes.json");
  EXPECT_THAT(read.lines,
              ElementsAre("0/main #0 100+220 self 10",
                          "0/main/$0 dense/MatMul #0 100+10 self 10",
                          "0/main/$0 dense/MatMul #0 120+200 self 200 on gpu"));
  EXPECT_EQ(read.Spans("dense/MatMul").at(0).op->type, "MatMul");
}

TEST(TensorFlowReaderTest, MergedTimelinesAreSeveralRunsAndALoneCopyCounts) {
  std::vector<std::string> events = {
      R"({"ph":"M","name":"process_name","pid":3,"args":{"name":"/gpu:0/stream:all Compute"}})"};
  for (const int ts : {0, 100}) {
    events.push_back(
        SpanJson("Op", "NoOp", ts, 1, R"("name":"_SOURCE","op":"NoOp")"));
    events.push_back(
        SpanJson("Op", "Add", ts + 5, 9, R"("name":"sum","op":"Add")", 0, 3));
  }
  EXPECT_THAT(ReadEvents(events).lines,
              IsSupersetOf({"0/main #0 0+14 self 4",
                            "0/main/$1 sum #1 105+9 self 9 on gpu"}));
}

}  // namespace
}  // namespace ringtrace::internal
