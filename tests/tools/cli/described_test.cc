// An op's layer, shapes, data type and FLOPs, and a run's items: from the API
// to every output, and back from those that can be read.

#include <filesystem>
#include <string>
#include <vector>

#include "ringtrace/listener.h"
#include "ringtrace/ringtrace.h"
#include "tests/support/rig.h"
#include "tests/tools/cli/fixture.h"

namespace ringtrace::internal {
namespace {

using test::Json;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

constexpr char kLayer[] = "=up|\"1\"<b>";

class Described : public Cli {
 protected:
  // Three runs of 1 ms, of which two have items. In each the described op does
  // 3 million FLOPs in 0.5 ms.
  static void Infer(const Session& session) {
    const Subgraph main = session.AddSubgraph("main");
    OpInfo info;
    info.layer = kLayer;
    info.input_shapes = {{1, 8}, {}};
    info.output_shapes = {{1, -1}};
    info.data_type = "q8_0";
    info.flops = 3'000'000;
    const Op product = main.AddOp("MatMul", info);
    const Op plain = main.AddOp("Relu");
    for (const uint64_t items : {10U, 0U, 20U}) {
      RINGTRACE_RUN(run, main);
      RINGTRACE_STEP(run, product);
      test::Pass(500'000);
      RINGTRACE_STEP(run, plain);
      if (items > 0) SetItems(run, items);
      test::Pass(500'000);
    }
  }

  void Record() {
    Options options;
    options.output = dir_.Path("p");
    options.formats = "capture,chrome,markdown,html,prometheus";
    options.blackbox = dir_.Path("live");
    std::filesystem::create_directory(options.blackbox);
    test::StartInjected(options);
    const Session session("net");
    Infer(session);
    Snapshot(rows_);
    Flush();
    std::filesystem::copy(options.blackbox, dir_.Path("box"),
                          std::filesystem::copy_options::recursive);
    Stop();
  }

  std::vector<SpanStatistics> rows_;
};

TEST_F(Described, SurvivesACaptureABlackBoxAndATimeline) {
  Record();
  ASSERT_EQ(Call({"recover", "box", "-o", "recovered"}).status, 0);
  for (const char* file :
       {"p.rtrace", "p.chrome.json", "recovered.chrome.json"}) {
    SCOPED_TRACE(file);
    const Json report = Report({file});
    const Json op = report["ops"].Where("name", "MatMul").at(0);
    EXPECT_EQ(op["layer"].text, kLayer);
    EXPECT_EQ(op["input_shapes"].items.at(0).items.at(1).integer, 8);
    EXPECT_TRUE(op["input_shapes"].items.at(1).items.empty());
    EXPECT_EQ(op["output_shapes"].items.at(0).items.at(1).integer, -1);
    EXPECT_EQ(op["data_type"].text, "q8_0");
    EXPECT_EQ(op["flops"].integer, 3'000'000);
    EXPECT_EQ(op["gflops"].number, 6);
    const Json plain = report["ops"].Where("name", "Relu").at(0);
    for (const char* key : {"layer", "input_shapes", "output_shapes",
                            "data_type", "flops", "gflops"}) {
      EXPECT_EQ(plain[key].type, Json::Type::kNull) << key;
    }
    EXPECT_EQ(report["subgraphs"].items.at(0)["items"].integer, 30);
    EXPECT_EQ(report["subgraphs"].items.at(0)["items_per_second"].number,
              15000);
  }
}

TEST_F(Described, ReachesEveryReport) {
  Record();
  const std::string text = Call({"report", "p.rtrace"}).out;
  EXPECT_THAT(text,
              ContainsRegex(R"(MatMul +=up\|"1"<b> +\[1,-1\] +q8_0 .* 6\.00)"));
  EXPECT_THAT(text, ContainsRegex("items/s\n.* 15000\n"));
  EXPECT_THAT(Call({"report", "--by-type", "p.rtrace"}).out,
              ContainsRegex("MatMul .* 6\\.00\n"));
  EXPECT_THAT(Labels({"--op", "=up*", "p.rtrace"}),
              testing::ElementsAre("MatMul0"));
  EXPECT_THAT(
      Call({"report", "--format", "csv", "p.rtrace"}).out,
      HasSubstr(R"(,"'=up|""1""<b>","[1,8] []","[1,-1]",q8_0,3000000,6,)"));

  const std::string markdown = test::ReadFile(dir_.Path("p.table.md"));
  EXPECT_THAT(
      markdown,
      ContainsRegex(
          R"(MatMul +\| cpu +\| =up\\\|.* q8_0 .* 3000000 \| +6\.00 \|)"));
  EXPECT_THAT(markdown, ContainsRegex(R"(0 main .* 15000 \|)"));
  const std::string page = test::ReadFile(dir_.Path("p.html"));
  EXPECT_THAT(
      page, HasSubstr(R"(["session / subgraph","text"],["GFLOP/s","rate"],)"));
  EXPECT_THAT(
      page,
      ContainsRegex(
          R"("MatMul",".1,-1.","[^"]*main",6,[0-9,]+"cpu",3000000,"q8_0")"));
  EXPECT_THAT(page, testing::Not(HasSubstr("\"<b>")));
  const std::string metrics = test::ReadFile(dir_.Path("p.prom"));
  EXPECT_THAT(
      metrics,
      ContainsRegex(R"(op_flops_total\{.*layer="=up\|\\"1\\"<b>"\} 9000000)"));
  EXPECT_THAT(metrics, ContainsRegex(R"(run_items_total\{.*\} 30)"));
}

TEST_F(Described, ReachesSnapshotsAndListeners) {
  std::string heard;
  const Listener listener = Subscribe([&heard](const Event& event) {
    if (event.kind == Event::kRun) absl::StrAppend(&heard, event.items, " ");
    if (event.kind == Event::kOp) heard += event.layer;
  });
  Record();
  Unsubscribe(listener);
  EXPECT_EQ(heard, absl::StrCat(kLayer, "10 ", kLayer, "0 ", kLayer, "20 "));
  ASSERT_EQ(rows_.size(), 3U);
  EXPECT_EQ(rows_[0].items, 30U);
  EXPECT_EQ(rows_[1].layer, kLayer);
  EXPECT_EQ(rows_[1].data_type, "q8_0");
  EXPECT_EQ(rows_[1].input_shapes, (Shapes{{1, 8}, {}}));
  EXPECT_EQ(rows_[1].output_shapes, (Shapes{{1, -1}}));
  EXPECT_EQ(rows_[1].flops, 3'000'000U);
}

TEST(Items, OfARunThatHasEndedAreMisuse) {
  test::Rig rig;
  const Session session("net");
  const Token run = Begin(session.AddSubgraph("main"));
  End(run);
  SetItems(run.run(), 5);
  EXPECT_EQ(rig.Span("main").run_info.items, 0U);
  EXPECT_EQ(rig.Faults(), "bad_handles 1");
}

// A profile of ONNX Runtime in which a product of `rows` rows takes as many
// times `us`.
std::string OnnxProfile(const std::vector<int>& all_rows, int us = 10) {
  std::string text = "[";
  int ts = 0;
  for (const int rows : all_rows) {
    absl::StrAppend(
        &text, ts == 0 ? "" : ",",
        R"({"cat":"Node","pid":1,"tid":1,"ph":"X","name":"fc_kernel_time","ts":)",
        ts + 1, R"(,"dur":)", rows * us,
        R"(,"args":{"op_name":"MatMulInteger","node_index":"0","input_type_shape":[{"uint8":[)",
        rows, R"(,8]}],"output_type_shape":[{"int32":[)", rows, ",4]}]}},",
        R"({"cat":"Session","pid":1,"tid":1,"ph":"X","name":"model_run","ts":)",
        ts, R"(,"dur":)", rows * us + 2, "}");
    ts += 10000;
  }
  return text + "]";
}

TEST_F(Described, AnOpOfOnnxRuntimeHasARowForEachOfAFewShapes) {
  test::WriteFile(dir_.Path("few.json"), OnnxProfile({1, 64, 1}));
  const Json few = Report({"few.json"})["ops"];
  ASSERT_EQ(few.items.size(), 2U);
  EXPECT_EQ(few.items[0]["flops"].integer, 2 * 64 * 8 * 4);
  EXPECT_EQ(few.items[0]["data_type"].text, "u8");
  EXPECT_EQ(few.items[1]["count"].integer, 2);
  EXPECT_EQ(few.items[1]["flops"].integer, 2 * 8 * 4);

  // Eight get classes of their own, and the next nine share one.
  test::WriteFile(dir_.Path("many.json"),
                  OnnxProfile({17, 18, 19, 20, 21, 22, 23, 24, 25, 1, 2, 3, 4,
                               5, 6, 7, 8}));
  const Json many =
      Report({"many.json", "--subgraph", "main [up to 256 values]"})["ops"];
  ASSERT_EQ(many.items.size(), 1U);
  EXPECT_EQ(many.items[0]["count"].integer, 9);
  EXPECT_EQ(many.items[0]["input_shapes"].items.at(0).items.at(0).integer, -1);
  EXPECT_EQ(many.items[0]["input_shapes"].items.at(0).items.at(1).integer, 8);
  EXPECT_EQ(many.items[0]["flops"].type, Json::Type::kNull);
}

TEST_F(Described, DiffPairsAnOpsRowsByShapeInWhateverOrderTheyCame) {
  std::vector<int> rows(40, 1);
  for (size_t i = 1; i < rows.size(); i += 2) rows[i] = 64;
  test::WriteFile(dir_.Path("a.json"), OnnxProfile(rows));
  test::WriteFile(dir_.Path("b.json"),
                  OnnxProfile({rows.rbegin(), rows.rend()}));
  const test::Finished same = Call({"diff", "a.json", "b.json"});
  EXPECT_EQ(same.status, 0) << same;
}

}  // namespace
}  // namespace ringtrace::internal
