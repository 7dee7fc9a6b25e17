// The op profile of TensorFlow Lite's benchmark_model.

#include "absl/strings/str_replace.h"
#include "core/stats/analysis.h"
#include "gmock/gmock.h"
#include "tests/tools/readers/reading.h"

namespace ringtrace::internal {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// "SUBGRAPH LABEL LAYER BACKEND: CALLS x MEAN self SUM", and the same of runs.
std::vector<std::string> AveragesOf(const std::string& text) {
  const test::TempDir dir;
  test::WriteFile(dir.Path("t"), text);
  Trace trace;
  Analysis analysis(trace, {});
  std::vector<std::string> lines;
  const absl::Status status =
      ReadTrace(dir.Path("t"), {}, trace, analysis, lines);
  if (!status.ok()) return {std::string(status.message())};
  EXPECT_THAT(lines, Contains(HasSubstr("only averages")));
  lines.clear();
  const auto add = [&](const std::string& what, const SpanStats& stats) {
    EXPECT_FALSE(stats.durations.has_spread()) << what;
    lines.push_back(absl::StrCat(what, ": ", stats.durations.count(), " x ",
                                 stats.durations.Mean() / 1000, " self ",
                                 stats.self_ns / 1000));
  };
  for (const SubgraphDef& subgraph : trace.catalog.subgraphs())
    add(absl::StrCat(subgraph.index, " ", subgraph.name),
        *analysis.statistics().Of(subgraph));
  for (const OpDef& op : trace.catalog.ops())
    add(absl::StrCat(op.label, " '", op.layer, "' ", op.backend),
        *analysis.statistics().Of(op));
  std::sort(lines.begin(), lines.end());
  return lines;
}

std::string BenchmarkSample(const char* ending) {
  return test::ReadFile(absl::StrCat(
      TESTS_FOLDER "/tools/readers/files/benchmark_model.", ending));
}

TEST(BenchmarkReaderTest, TextAndCsvGiveTheMeansHoweverTheyWereSaved) {
  const std::string text = BenchmarkSample("txt");
  const std::string csv = BenchmarkSample("csv");
  for (const std::string& file :
       {text, csv, "[1] " + absl::StrReplaceAll(text, {{"\n", "\r\n[1] "}}),
        std::string(5000, '.') + "\n" +
            absl::StrReplaceAll(text, {{"\t", "  "}}),
        absl::StrReplaceAll(csv, {{",", ";"}, {"0.", "0,"}, {"1.", "1,"}})}) {
    // The loop made two and a half passes a run, and one op ran only once.
    EXPECT_THAT(
        AveragesOf(file),
        ElementsAre(
            "$0 ADD 'body/sum' cpu: 125 x 100 self 12500",
            "$0 AllocateTensors 'AllocateTensors/0' cpu: 1 x 500 self 500",
            "$0 Convolution (NHWC, F32) IGEMM '' delegate: 50 x 1200 self "
            "60000",
            "$1 TANH 'body/act' cpu: 125 x 60 self 7500",
            "$7 WHILE 'loop/out' cpu: 50 x 600 self 10000",
            "$8 SOFTMAX 'scores' cpu: 50 x 200 self 10000",
            "0 main: 50 x 2010 self 0", "2 body: 125 x 160 self 0"));
  }
}

TEST(BenchmarkReaderTest, AnOldFileHasAStartAndOpsInsideTheirDelegate) {
  const std::string head =
      "==== Run Order ====\nnode type, start, first, avg_ms, %, cdf%, mem KB, "
      "times called, name\n";
  const std::string file =
      head +
      "TfLiteGpuDelegateV2, 0, 3, 2, 100%, 100%, 0, 1, [y]:9\n"
      "Timings (microseconds): count=4 curr=2000(all same)\nDelegate internal: "
      "\n" +
      head +
      "DelegateOpInvoke, 0, 2, 1.5, 100%, 100%, 0, 1, Delegate/conv:0\n"
      "Timings (microseconds): count=4 curr=1500(all same)\n";
  EXPECT_THAT(
      AveragesOf(file),
      ElementsAre("$0 conv '' delegate: 4 x 1500 self 6000",
                  "$9 TfLiteGpuDelegateV2 'y' delegate: 4 x 2000 self 2000",
                  "0 main: 4 x 2000 self 0"));
  EXPECT_EQ(ReadText(file + file).trace.catalog.sessions().size(), 2U);
}

TEST(BenchmarkReaderTest, WhatIsMissingOrDamagedIsAnError) {
  const std::string csv = BenchmarkSample("csv");
  const auto with = [&csv](const char* from, const char* to) {
    return absl::StrReplaceAll(csv, {{from, to}});
  };
  const std::pair<std::string, const char*> cases[] = {
      {"STARTING!\nInference timings in us: 1\n", "--enable_op_profiling"},
      {csv.substr(0, csv.find("SOFTMAX")), "is cut short"},
      {with("0.3, 0.2,", "0.3, fast,"), "expected an op's type"},
      {with("type, first", ""), "has no header"},
      {with("count=50", "count=9000000000"), "more than the limit"}};
  for (const auto& [file, cause] : cases)
    EXPECT_THAT(ReadText(file).error, HasSubstr(cause));
  EXPECT_THAT(ReadText(with("executed: 4", "executed: 6")).notes,
              Contains(HasSubstr("between ops: 2")));
}

}  // namespace
}  // namespace ringtrace::internal
