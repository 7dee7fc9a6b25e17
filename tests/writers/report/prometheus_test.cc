// Prometheus files.

#include <cstdlib>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "tests/writers/shell.h"
#include "tests/writers/writer_fixture.h"

namespace ringtrace::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class PrometheusTest : public WriterFixture {
 protected:
  PrometheusTest() { config_.formats = {"prometheus"}; }

  void AddRun(const SubgraphDef* subgraph, const OpDef* op, int64_t ns) {
    const RunInfo run = NewRun(subgraph, 0);
    Add(OpSpan(run, op, 0, ns, 1));
    Add(RunSpan(run, 0, ns, ns));
  }

  // The value of each series, of which none may come twice.
  std::map<std::string, std::string> Series() const {
    std::map<std::string, std::string> series;
    for (const absl::string_view line : absl::StrSplit(
             test::ReadFile(dir_.Path("p.prom")), '\n', absl::SkipEmpty())) {
      if (line[0] == '#') continue;
      const size_t space = line.rfind(' ');
      EXPECT_TRUE(
          series.emplace(line.substr(0, space), line.substr(space + 1)).second)
          << line;
    }
    return series;
  }
  std::string Value(const std::string& name, const std::string& labels = "") {
    return Series()["ringtrace_" + name + "{output=\"p\"" + labels + "}"];
  }
};

TEST_F(PrometheusTest, SessionsOfOneNameAddUpToExactBuckets) {
  for (const int64_t ns : {1'048'575, 1'048'576, 2'000'000'000}) {
    const SubgraphDef* main = AddSession("net");
    AddRun(main, trace.catalog.AddOp(main, 0, "Conv"), ns);
  }
  trace.faults[Fault::kDropped] = 12;
  trace.faults[Fault::kBadEnd] = 2;
  Refresh();
  const std::string run = R"(,session="net",subgraph="main")";
  const auto below = [&](const std::string& bound) {
    return Value("run_duration_seconds_bucket", run + ",le=\"" + bound + "\"");
  };
  EXPECT_EQ(below("0.000786431"), "0");
  EXPECT_EQ(below("0.001048575"), "1");
  EXPECT_EQ(below("0.001572863"), "2");
  EXPECT_EQ(below("+Inf"), "3");
  EXPECT_EQ(Value("run_duration_seconds_sum", run), "2.002097151");
  const std::string op = run + R"(,op="$0 Conv",type="Conv",backend="cpu")";
  EXPECT_EQ(Value("op_calls_total", op), "3");
  EXPECT_EQ(Value("op_seconds_total", op), "2.002097151");
  EXPECT_EQ(Value("op_self_seconds_total", op), "2.002097148");
  EXPECT_EQ(Value("dropped_events_total"), "12");
  EXPECT_EQ(Value("faults_total", R"(,kind="bad_ends")"), "2");
  EXPECT_EQ(Value("recording"), "1");
  Finish();
  EXPECT_EQ(Value("recording"), "0");
  EXPECT_THAT(dir_.List(), ElementsAre("p.prom"));
}

TEST_F(PrometheusTest, SeriesAreCappedAndThatIsSaid) {
  for (int i = 0; i < 1100; ++i) {
    const SubgraphDef* main = AddSession(absl::StrCat("net", i));
    AddRun(main, trace.catalog.AddOp(main, 0, "Conv"), 1000);
  }
  testing::internal::CaptureStderr();
  Finish();
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              HasSubstr("left out: 1036 and 100"));
  EXPECT_LT(Series().size(), 6000);
  EXPECT_EQ(Value("omitted", R"(,kind="subgraph")"), "1036");
  EXPECT_EQ(Value("omitted", R"(,kind="op")"), "100");
}

TEST_F(PrometheusTest, PromtoolAcceptsAnyNames) {
  const SubgraphDef* main = AddSession("a\"} 1\nup{b=\"\\");
  AddRun(main, trace.catalog.AddOp(main, 0, "\r\t#\xff\xc3\xa9"), 1000);
  AddSession("");
  Finish();
  EXPECT_EQ(Value("run_duration_seconds_count",
                  R"(,session="a\"} 1\nup{b=\"\\",subgraph="main")"),
            "1");
  if (std::getenv("PROMTOOL") == nullptr &&
      Shell("command -v promtool", "").status != 0) {
    GTEST_SKIP() << "no promtool: set PROMTOOL=$(tools/get_promtool.sh)";
  }
  const std::string check = R"("${PROMTOOL:-promtool}" check metrics <"$1")";
  const test::Finished good = Shell(check, dir_.Path("p.prom"));
  EXPECT_EQ(good.status, 0) << good;
  test::WriteFile(dir_.Path("bad.prom"), "up{b=\"\n\"} 1\n");
  EXPECT_NE(Shell(check, dir_.Path("bad.prom")).status, 0);
}

}  // namespace
}  // namespace ringtrace::internal
