// What to optimise, why a frame was late and who slowed whom, in traces whose
// times are known.

#include <algorithm>
#include <deque>
#include <tuple>

#include "absl/strings/str_split.h"
#include "tests/tools/cli/fixture.h"
#include "tests/writers/scene.h"
#include "writers/text/escape.h"

namespace ringtrace::internal {
namespace {

using test::Json;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

// Times are microseconds.
class Questions : public Cli, public Scene {
 protected:
  struct Model {
    const SubgraphDef* graph;
    std::vector<const OpDef*> ops;
    uint64_t runs = 0;
  };

  Model AddModel(const std::string& name, const Words& ops) {
    Model model = {AddSession(name), {}};
    for (const std::string& op : ops) AddOp(model, op, {});
    return model;
  }

  void AddOp(Model& model, const std::string& name, const OpDetails& details) {
    model.ops.push_back(trace.catalog.AddOp(
        model.graph, static_cast<uint32_t>(model.ops.size()), name, details));
  }

  // Its ops follow each other from `begin`, and then comes `after`. Returns its
  // end.
  int64_t Infer(Model& model, int64_t begin, const std::vector<int64_t>& times,
                uint32_t tid = 101, int64_t after = 0) {
    const RunInfo& run = runs_.emplace_back(NewRun(model.graph, model.runs++));
    const ThreadInfo* const on =
        &threads_.emplace_back(ThreadInfo{process, tid, thread.name});
    int64_t now = begin;
    for (size_t i = 0; i < times.size(); now += times[i++]) {
      spans_.push_back(
          OpSpan(run, model.ops[i], now * 1000, (now + times[i]) * 1000));
      spans_.back().thread = on;
      spans_.back().depth = 1;
    }
    spans_.push_back(
        RunSpan(run, begin * 1000, (now + after) * 1000, (now - begin) * 1000));
    spans_.back().thread = on;
    return now + after;
  }

  void AddScope(const std::string& name, int64_t begin, int64_t end) {
    spans_.push_back(ScopeSpan(name, begin * 1000, end * 1000));
  }

  // To p.*, as the spans end.
  void Write(const std::string& deadlines = "") {
    std::stable_sort(
        spans_.begin(), spans_.end(),
        [](const auto& a, const auto& b) { return a.end_ns < b.end_ns; });
    Config config;
    config.formats = {"chrome", "markdown", "html", "prometheus", "flight"};
    config.deadlines = deadlines;
    Problems problems;
    Outputs outputs(config, dir_.Path("p"), trace, problems);
    for (const SpanEvent& span : spans_) outputs.OnSpan(span);
    outputs.OnCheckpoint(Checkpoint::kFinal);
  }

  static std::vector<std::pair<std::string, double>> Column(const Json& rows,
                                                            const char* key) {
    std::vector<std::pair<std::string, double>> pairs;
    for (const Json& row : rows.items)
      pairs.emplace_back(row["name"].text, row[key].number);
    return pairs;
  }

  std::string Text(Words words, const char* columns = "") const {
    words.insert(words.begin(), {"report", kTrace});
    test::Command command = Ringtrace(words);
    command.environment = {{"COLUMNS", columns}};
    return RunChild(command).out;
  }

  static constexpr char kTrace[] = "p.chrome.json";
  std::deque<RunInfo> runs_;
  std::deque<ThreadInfo> threads_;
  std::vector<SpanEvent> spans_;
};

TEST_F(Questions, OpsFoldByTypeLayerAndRoleIntoSharesThatAddUp) {
  Model llama = {AddSession("llama"), {}};
  std::vector<int64_t> times;
  for (int block = 0; block < 4; ++block) {
    for (const auto& [type, role, us] : {std::tuple("MUL_MAT", "ffn_up", 100),
                                         {"MUL_MAT", "kq", 40},
                                         {"ADD", "out", 10}}) {
      OpDetails details;
      details.type = type;
      if (us == 100)
        details.layer = absl::StrCat("blk.", block, ".ffn_up.weight");
      AddOp(llama, absl::StrCat(type, " ", role, "-", block), details);
      times.push_back(block == 2 ? 2 * us : us);
    }
  }
  for (int64_t run = 0; run < 10; ++run)
    Infer(llama, run * 2000, times, 101, 250);
  Write();
  const Json report = Report({kTrace});
  EXPECT_THAT(Column(report["by_type"], "cumulative_percent"),
              ElementsAre(Pair("MUL_MAT", 70), Pair("ADD", 75),
                          Pair("(between ops)", 100)));
  EXPECT_THAT(Column(report["by_role"], "share_percent"),
              ElementsAre(Pair("MUL_MAT ffn_up", 50), Pair("MUL_MAT kq", 20),
                          Pair("ADD out", 5), Pair("(between ops)", 25)));
  EXPECT_THAT(Column(report["by_layer"], "share_percent").at(0),
              Pair("blk.2", 30));
  EXPECT_THAT(Labels({kTrace, "--by-role", "--top", "1"}),
              ElementsAre("MUL_MAT ffn_up0"));
  EXPECT_THAT(
      Text({"--top", "1"}),
      AllOf(HasSubstr("MUL_MAT 70%, ADD 5% (75%), between ops 25%"),
            ::testing::ContainsRegex("\\(11 more\\) .* 55.0% +75.0%"),
            ::testing::ContainsRegex("\\(between ops\\) .* 25.0% +100.0%")));
}

TEST_F(Questions, OneStallWinsNoRanking) {
  Model net = AddModel("net", {"Conv", "Add"});
  for (int64_t run = 0, now = 0; run < 10; ++run)
    now = Infer(net, now, {100, run == 4 ? 9020 : 10});
  Write();
  const std::string text = Text({});
  EXPECT_LT(text.find("$0 Conv"), text.find("$1 Add"));
  const std::string markdown = test::ReadFile(dir_.Path("p.table.md"));
  EXPECT_LT(markdown.find("$0 Conv"), markdown.find("$1 Add"));
  const Json types = Report({kTrace})["by_type"];
  EXPECT_EQ(types.items.at(0)["name"].text, "Conv");
  EXPECT_NEAR(types.Where("kind", "stalls").at(0)["self_us"].number, 9000, 2);
}

TEST_F(Questions, AnOpGainsWhatTheBestRateOfItsTypeWouldSave) {
  Model net = {AddSession("net"), {}};
  for (const uint64_t flops : {4'000'000U, 1'000'000U}) {
    OpDetails details;
    details.flops = flops;
    AddOp(net, "Conv", details);
  }
  for (int64_t run = 0; run < 5; ++run) Infer(net, run * 1000, {400, 600});
  Write();
  const Json report = Report({kTrace});
  ASSERT_EQ(report["gains"].items.size(), 1U);
  const Json& gain = report["gains"].items[0];
  EXPECT_EQ(gain["index"].integer, 1);
  EXPECT_NEAR(gain["gain_percent"].number, 50, 0.01);
  EXPECT_NEAR(gain["times_slower"].number, 6, 0.01);
  EXPECT_EQ(report["findings"].items.at(0)["kind"].text, "slow_layer");
}

TEST_F(Questions, AShapeThatIsSlowInEveryLayerIsAGainAndNoFinding) {
  Model net = {AddSession("net"), {}};
  for (const uint64_t flops : {4'000'000U, 1'000'000U, 1'000'000U}) {
    OpDetails details;
    details.flops = flops;
    AddOp(net, "Conv", details);
  }
  for (int64_t run = 0; run < 5; ++run) Infer(net, run * 2000, {400, 600, 600});
  Write();
  const Json report = Report({kTrace});
  EXPECT_EQ(report["gains"].items.size(), 2U);
  EXPECT_TRUE(report["findings"].items.empty());
}

TEST_F(Questions, PromptAndDecodeShareNoPercentileAndSharesFollowTheFilter) {
  Model prompt = AddModel("llama", {"MatMul"});
  Model decode = {trace.catalog.AddSubgraph(prompt.graph->session, 1, "decode"),
                  {}};
  AddOp(decode, "MatMul", {});
  Infer(prompt, 0, {9000});
  for (int64_t run = 0; run < 10; ++run)
    Infer(decode, 9000 + run * 100, {80}, 101, 20);
  Write();
  EXPECT_EQ(Report({kTrace})["sessions"].items.at(0)["p50_us"].type,
            Json::Type::kNull);
  EXPECT_EQ(Report({kTrace})["ops"].items.at(1)["share_percent"].number, 8);
  EXPECT_EQ(Report({kTrace, "--subgraph", "decode"})["ops"]
                .items.at(0)["share_percent"]
                .number,
            80);
  EXPECT_THAT(
      test::ReadFile(dir_.Path("p.table.md")),
      ::testing::ContainsRegex("0 llama / decode \\| +10 \\| 100.0 \\| 100.0"));
}

TEST_F(Questions, OpsThatExceedTheirRunGetANote) {
  Model net = AddModel("net", {"A"});
  Infer(net, 0, {100});
  spans_.insert(spans_.begin(), spans_[0]);
  spans_[0].thread =
      &threads_.emplace_back(ThreadInfo{process, 102, thread.name});
  Write();
  EXPECT_THAT(Text({}),
              AllOf(HasSubstr("add up to 200 µs, and exceed its runs' 100 µs"),
                    HasSubstr("A 100%")));
}

TEST_F(Questions, LongNamesStayApartInANarrowTerminal) {
  Words names;
  for (const char* layer : {"3", "11"}) {
    for (const char* part : {"query", "value"}) {
      names.push_back(absl::StrCat("/bert/encoder/layer.", layer,
                                   "/attention/self/", part, "/MatMul"));
    }
  }
  Model bert = AddModel(std::string(90, 'b'), names);
  for (int64_t run = 0; run < 9; ++run)
    Infer(bert, run * 2000, {10, 20, 30, run == 5 ? 900 : 40});
  Write();
  for (const size_t width : {60U, 80U}) {
    const std::string text = Text({}, absl::StrCat(width).c_str());
    for (const absl::string_view line : absl::StrSplit(text, '\n'))
      EXPECT_LE(DisplayWidth(line), width) << line;
    EXPECT_THAT(
        text.substr(text.find("Ops by")),
        ::testing::ContainsRegex("11/[^ ]*value[^\n]*\n[^\n]*11/[^ ]*query"))
        << text;
  }
}

TEST_F(Questions, ALateScopeIsExplainedByWhatRanForItOnAnyThread) {
  Model face = AddModel("face", {"Conv", "Add"});
  Model hand = AddModel("hand", {"Conv"});
  Model beside = AddModel("beside", {"Conv"});
  int64_t now = 100;
  for (int frame = 0; frame < 100; ++frame, now += 10) {
    const int64_t begin = now;
    const bool late = frame % 25 == 12;
    AddScope("resize", now + 1, now + (late ? 5000 : 1000));
    now = Infer(face, now + (late ? 5000 : 1000), {2000, late ? 21000 : 1000},
                102);
    now = Infer(hand, now, {16000}) + (late ? 100 : 1);
    AddScope("frame", begin, now);
  }
  for (int64_t at = 0; at < now;) at = Infer(beside, at, {700}, 103);
  Write("frame=33ms, hand = 0.1s,nobody=1us");

  const Json report =
      Report({kTrace, "--deadline", "frame=33ms", "--deadline", "hand=100ms"});
  EXPECT_THAT(Column(report["deadlines"], "missed"),
              ElementsAre(Pair("frame", 4), Pair("hand", 0)));
  EXPECT_THAT(Column(report["deadlines"], "count"),
              ElementsAre(Pair("frame", 100), Pair("hand", 100)));
  const std::vector<Json> late =
      report["slow_runs"].Where("subgraph_name", "frame");
  ASSERT_EQ(late.size(), 4U);
  const auto parts = Column(late[3]["ops"], "excess_us");
  EXPECT_THAT(parts, ElementsAre(Pair("Add", 20000), Pair("resize", 4000),
                                 Pair("(the rest)", ::testing::_)));
  EXPECT_NEAR(24000 + parts.at(2).second,
              late[3]["duration_us"].number - late[3]["median_us"].number,
              0.01);

  for (const char* file : {"p.table.md", "p.html"}) {
    EXPECT_THAT(test::ReadFile(dir_.Path(file)),
                AllOf(HasSubstr("frame: 4 of 100 over 33 ms"),
                      HasSubstr("1 Add of face (session 0)"),
                      HasSubstr("the name of the deadline nobody")));
  }
  EXPECT_THAT(
      test::ReadFile(dir_.Path("p.prom")),
      HasSubstr(
          "ringtrace_deadline_misses_total{output=\"p\",name=\"frame\"} 4\n"));
  EXPECT_THAT(dir_.List(),
              AllOf(::testing::Contains("p.flight4.chrome.json"),
                    Not(::testing::Contains("p.flight5.chrome.json"))));
}

TEST_F(Questions, ARunAroundTwoModelsCountsTheirTimeOnceAndIsExplainedByThem) {
  Model frame = AddModel("frame", {"Preprocess"});
  Model face = AddModel("face", {"Conv"});
  Model hand = AddModel("hand", {"Conv"});
  for (int64_t i = 0, now = 0; i < 20; ++i, ++now) {
    const int64_t begin = now;
    now = Infer(face, begin + (i == 9 ? 9000 : 1000), {2000});
    now = Infer(hand, now, {i == 9 ? 38000 : 7000});
    Infer(frame, begin, {i == 9 ? 9000 : 1000}, 101,
          now - begin - (i == 9 ? 9000 : 1000));
    spans_.back().self_ns = 0;
  }
  Write();
  const Json report = Report({kTrace});
  EXPECT_EQ(report["sessions"].items.at(0)["session_name"].text, "hand");
  EXPECT_NEAR(report["sessions"].items[0]["share_percent"].number,
              100.0 * 171 / 239, 0.01);
  const Json slow = report["slow_runs"].Where("session_name", "frame").at(0);
  EXPECT_THAT(Column(slow["ops"], "excess_us"),
              ElementsAre(Pair("Conv", 31000), Pair("Preprocess", 8000),
                          Pair("(the rest)", ::testing::_)));
  EXPECT_EQ(slow["ops"].items[0]["session_name"].text, "hand");
  EXPECT_THAT(Text({}), HasSubstr("(runs of hand) 72%, (runs of face) 17%"));
  for (const Json& pair : report["interference"].items)
    EXPECT_EQ(pair["overlapped_runs"].integer, 0);
}

TEST_F(Questions, EachPairOfSessionsHasItsMediansAloneAndOverlapped) {
  Model face = AddModel("face", {"Conv"});
  Model llama = AddModel("llama", {"MatMul"});
  int64_t now = 0;
  for (int i = 0; i < 30; ++i) now = Infer(face, now, {100});
  // It ends long after most of those that it overlaps.
  Infer(llama, now, {int64_t{20} * 250}, 102);
  for (int i = 0; i < 20; ++i) now = Infer(face, now, {250});
  Write();
  const Json report = Report({kTrace});
  const Json row = report["interference"].Where("session_name", "face").at(0);
  EXPECT_EQ(row["other_session"].integer, 1);
  EXPECT_EQ(row["alone_runs"].integer, 30);
  EXPECT_EQ(row["alone_p50_us"].number, 100);
  EXPECT_EQ(row["overlapped_runs"].integer, 20);
  EXPECT_EQ(row["overlapped_p50_us"].number, 250);
  EXPECT_EQ(report["interference"]
                .Where("session_name", "llama")
                .at(0)["alone_p50_us"]
                .type,
            Json::Type::kNull);
  EXPECT_THAT(Text({}),
              AllOf(HasSubstr("llama (session 1) slows face (session 0)"),
                    Not(HasSubstr("slows llama")), HasSubstr(" never ")));
}

TEST_F(Questions, ABadDeadlineIsRefused) {
  for (const char* bad :
       {"frame", "frame=33", "=1ms", "frame=-1ms", "frame=nanms", ""})
    ExpectError({"report", kIn, "--deadline", bad}, "as in frame=33ms");
}

TEST_F(Questions, ACaptureKeepsItsDeadlines) {
  Call(AndHost(
      {"record", "--formats", "capture", "--deadline", "net=1ns", "--"}));
  EXPECT_EQ(Report({"trace.rtrace"})["deadlines"].items.at(0)["missed"].integer,
            3);
  EXPECT_EQ(Report({"trace.rtrace", "--deadline", "net=1000s"})["deadlines"]
                .items.at(0)["missed"]
                .integer,
            0);
}

}  // namespace
}  // namespace ringtrace::internal
