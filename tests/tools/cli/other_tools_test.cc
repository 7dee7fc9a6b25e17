// What the command makes of other tools' files, and of flags that do nothing.

#include "tests/tools/cli/fixture.h"

namespace ringtrace::internal {
namespace {

using test::Json;
using ::testing::AllOf;
using ::testing::HasSubstr;

std::string SamplePath(const char* name) {
  return absl::StrCat(TESTS_FOLDER "/tools/readers/files/", name);
}

TEST_F(Cli, FilesAreNamedOnlyWhereSessionsWouldLookAlike) {
  const std::string encoder = SamplePath("ort_two_models_encoder.json");
  const std::string decoder = SamplePath("ort_two_models_decoder.json");
  const Json both = Report({encoder, decoder})["sessions"];
  EXPECT_EQ(both.items.at(0)["session_name"].text,
            "onnxruntime (ort_two_models_encoder.json)");
  EXPECT_EQ(both.items.at(0)["total_us"].number, 120);
  EXPECT_EQ(Report({encoder, decoder, "--session", "*decoder*"})["sessions"]
                .items.at(0)["total_us"]
                .number,
            60);
  EXPECT_EQ(Report({encoder, kIn})["sessions"].items.at(1)["session_name"].text,
            "onnxruntime");
}

TEST_F(Cli, TheTimeOutsideOpsAndTheirOverlapAreStated) {
  EXPECT_THAT(Call({"report", SamplePath("ort_wait_outside_execute.json")}).out,
              ::testing::ContainsRegex("between ops\\) +2720 +90.7%"));
  EXPECT_THAT(Call({"report", SamplePath("ort_side_by_side.json")}).out,
              AllOf(HasSubstr("ops add up to 160 µs"), HasSubstr("100 µs")));
}

TEST_F(Cli, ANameStandsForAllClassesOfItsShapes) {
  const Json report =
      Report({SamplePath("ort_dynamic_shapes.json"), "--subgraph", "main",
              "--deadline", "onnxruntime/main=1ms"});
  EXPECT_EQ(report["subgraphs"].items.size(), 2U);
  EXPECT_EQ(report["deadlines"].items.at(0)["count"].integer, 3);
  EXPECT_TRUE(report["slow_runs"].items.empty());
  EXPECT_EQ(Call({"diff", SamplePath("ort_mix_base.json"),
                  SamplePath("ort_mix_prefill_slower.json")})
                .status,
            1);
}

TEST_F(Cli, AveragesGiveNoPercentilesMaximaOrSingleRuns) {
  const std::string file = SamplePath("benchmark_model.csv");
  const Json report = Report({file, "--by-type"});
  EXPECT_EQ(report["ops"].items.at(0)["mean_us"].number, 1200);
  for (const char* list : {"sessions", "subgraphs", "ops"}) {
    for (const char* key : {"p50_us", "p90_us", "p99_us", "max_us"})
      EXPECT_EQ(report[list].items.at(0)[key].type, Json::Type::kNull);
  }
  EXPECT_THAT(Call({"convert", file, "-o", "p"}).err,
              HasSubstr("cannot show averages"));
  EXPECT_TRUE(Report({"p.chrome.json"})["ops"].items.empty());
  EXPECT_THAT(test::ReadFile(dir_.Path("p.snpe.json")),
              HasSubstr("\"Max_Time\" : null"));
  ExpectError({"convert", file, "-o", "p", "--formats", "html,one,nntrainer"},
              "only averages");
  EXPECT_THAT(Call({"diff", file, file, "--format", "csv"}).out,
              HasSubstr("SOFTMAX"));
}

TEST_F(Cli, AFlagThatHasNoEffectSaysSo) {
  WriteGeneric("g", 3, 10);
  const std::pair<Words, const char*> cases[] = {
      {{"report", "g", "--warmup", "1"}, "--warmup has no effect"},
      {{"diff", "g", "g", "--warmup", "1"}, "--warmup has no effect"},
      {{"report", kIn, "--warmup-by", "model"}, "--warmup-by has no effect"},
      {{"report", "g", "--by-type"}, "--by-type has no effect"},
      {{"report", "g", "--follow"}, "--follow has no effect"},
      {{"report", kIn, "--op", "Add", "--op", "x"}, "--op x matches no op"},
      {{"report", kIn, "--deadline", "net=1s", "--format", "csv"},
       "CSV has no"},
      {{"convert", kIn, "-o", "p", "--deadline", "x=1s"},
       "--deadline x has no"},
      {{"convert", kIn, "-o", "p", "--deadline", "net=1s", "--formats", "snpe"},
       "only markdown"}};
  for (const auto& [words, note] : cases)
    EXPECT_THAT(Call(words).err, HasSubstr(note));
  EXPECT_EQ(Call({"report", kIn, "--warmup", "1", "--warmup-by", "model",
                  "--by-type", "--op", "Add", "--deadline", "net=1s"})
                .err,
            "");
}

TEST_F(Cli, ConvertKeepsNanosecondsAndSaysWhichOutputsCanBeRead) {
  Call({"convert", SamplePath("late_clock_roundtrip.json"), "-o", "p",
        "--formats", "chrome,snpe,perfetto"});
  EXPECT_DOUBLE_EQ(
      Report({"p.chrome.json"})["ops"].items.at(0)["total_us"].number, 6.479);
  for (const char* output : {"p.snpe.json", "p.pftrace"})
    ExpectError({"report", output}, "(.chrome.json) instead");
}

}  // namespace
}  // namespace ringtrace::internal
