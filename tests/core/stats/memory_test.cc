// The memory figures, and the outputs that show them.

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/stats/analysis.h"
#include "core/stats/memory/ledger.h"
#include "core/stats/memory/summary.h"
#include "gmock/gmock.h"
#include "tests/writers/writer_fixture.h"

namespace ringtrace::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// Notes "+size=total" for each allocation, and "-size=total" for each free.
struct MemoryLog : Sink {
  void OnMemory(const MemoryEvent& event) override {
    const bool is_free = event.type == MemoryEvent::Type::kFree;
    if (!on) return;
    absl::StrAppend(&text, text.empty() ? "" : " ", is_free ? "-" : "+",
                    event.size, "=", event.total);
  }
  bool on = true;
  std::string text;
};

class Memory : public WriterFixture {
 protected:
  Memory() { config_.formats = {"none"}; }

  Outputs& Logged() {
    if (!outputs_) {
      outputs_.emplace(config_, dir_.Path("p"), trace, problems_, &log_);
    }
    return *outputs_;
  }
  void Send(MemoryEvent::Type type, int64_t ns, uint64_t address, uint64_t size,
            const std::string& name) {
    const ThreadInfo on_thread = {in_process_, tid_, thread.name};
    trace.now_ns = std::max(trace.now_ns, ns);
    Logged().OnMemory({{ns, &on_thread, run_, op_},
                       type,
                       address,
                       size,
                       trace.catalog.AddName(name)});
  }
  void Alloc(int64_t ns, uint64_t address, uint64_t size,
             const std::string& tag = "t") {
    Send(MemoryEvent::Type::kAlloc, ns, address, size, tag);
  }
  void Free(int64_t ns, uint64_t address) {
    Send(MemoryEvent::Type::kFree, ns, address, 0, "");
  }
  void AllocOn(uint32_t tid, int64_t ns, uint64_t address, uint64_t size) {
    tid_ = tid;
    Alloc(ns, address, size);
  }
  void FreeOn(uint32_t tid, int64_t ns, uint64_t address) {
    tid_ = tid;
    Free(ns, address);
  }
  MemorySummary Figures() {
    Refresh();
    return Out().analysis().memory().Summarize();
  }
  uint64_t Mismatches() const {
    return trace.faults[Fault::kUnknownFree] +
           trace.faults[Fault::kRepeatedAlloc];
  }
  std::string Profile() const {
    return test::ReadFile(dir_.Path("p.profile.txt"));
  }

  // 100 bytes of weights throughout; 300 of scratch, in an op, for a quarter of
  // the time; 40 that leak, for half of it.
  void Play() {
    const SubgraphDef* main = AddSession("net");
    const RunInfo run = NewRun(main, 0);
    Alloc(0, 1, 100, "weights");
    Send(MemoryEvent::Type::kAnnotate, 5000, 0, 0, "epoch\n1");
    run_ = &run;
    op_ = trace.catalog.AddOp(main, 0, "Conv");
    Alloc(10'000, 2, 300, "scratch");
    run_ = nullptr;
    op_ = nullptr;
    FreeOn(2, 20'000, 2);
    Alloc(20'000, 2, 40, "a|b");
    Free(40'000, 1);
  }

  MemoryLog log_;
  const ProcessDef* in_process_ = process;
  uint32_t tid_ = 1;
  const RunInfo* run_ = nullptr;
  const OpDef* op_ = nullptr;
};

TEST_F(Memory, AFreeJustBeforeItsAllocationOnAnotherThreadMatchesIt) {
  FreeOn(2, 100, 1);
  AllocOn(2, 100, 2, 5);
  Tick();
  AllocOn(1, 150, 1, 10);
  EXPECT_EQ(log_.text, "+10=10 -10=0 +5=5");
  Finish();
  EXPECT_EQ(Mismatches(), 0U);
}

TEST_F(Memory, AnAllocationJustBeforeTheOldFreeWaitsForIt) {
  AllocOn(1, 0, 1, 10);
  AllocOn(2, 9000, 1, 20);
  FreeOn(2, 9000, 1);
  FreeOn(1, 9000, 1);
  EXPECT_EQ(log_.text, "+10=10 -10=0 +20=20 -20=0");
  Finish();
  EXPECT_EQ(Mismatches(), 0U);
}

TEST_F(Memory, AStrayFreeMatchesNothingLaterOrOnItsOwnThread) {
  FreeOn(1, 0, 1);
  AllocOn(1, 0, 1, 10);
  FreeOn(1, 10'000, 2);
  AllocOn(2, 10'001 + MemoryTracker::kPatienceNs, 2, 5);
  EXPECT_EQ(log_.text, "+10=10 +5=15");
  EXPECT_EQ(trace.faults[Fault::kUnknownFree], 2U);
}

TEST_F(Memory, ARepeatedAllocationReplacesTheOldOneAfterTwoTicks) {
  Alloc(0, 1, 10);
  Alloc(1, 1, 7);
  Tick();
  Tick();
  EXPECT_EQ(log_.text, "+10=10 +7=7");
  EXPECT_EQ(trace.faults[Fault::kRepeatedAlloc], 1U);
}

TEST_F(Memory, FiguresEqualThoseOfAPlainModel) {
  constexpr size_t kTags = 4;
  std::mt19937 random(1);
  std::vector<uint64_t> sizes(64);
  std::vector<uint64_t> live(kTags);
  std::vector<uint64_t> at_peak;
  uint64_t total = 0;
  uint64_t peak = 0;
  uint64_t sum = 0;
  for (int64_t i = 0; i < 5000; ++i) {
    const size_t at = random() % sizes.size();
    tid_ = random() % 3 == 0 ? 1 : 2;
    const uint64_t size = sizes[at] == 0 ? 1 + random() % 1000 : 0;
    size > 0 ? Alloc(i, at + 1, size, absl::StrCat(at % kTags))
             : Free(i, at + 1);
    live[at % kTags] += size - sizes[at];
    total += size - sizes[at];
    sizes[at] = size;
    sum += total;
    if (total > peak) at_peak = live;
    peak = std::max(peak, total);
  }
  trace.now_ns = 5000;
  const MemorySummary summary = Figures();
  EXPECT_EQ(summary.event_max, peak);
  EXPECT_EQ(summary.event_mean, sum / 5000);
  const ProcessMemory& memory = summary.processes.at(0);
  EXPECT_DOUBLE_EQ(memory.total.average, static_cast<double>(sum) / 5000);
  ASSERT_EQ(memory.tags.size(), kTags);
  for (const MemoryFigures& tag : memory.tags) {
    EXPECT_EQ(tag.at_peak.bytes, at_peak[std::stoul(tag.name)]);
    EXPECT_EQ(tag.live.bytes, live[std::stoul(tag.name)]);
  }
  EXPECT_LE(memory.series.size(), MemorySeries::kMaxPoints);
  EXPECT_GT(memory.series.size(), MemorySeries::kMaxPoints / 4);
  uint64_t most = 0;
  for (const auto& point : memory.series) most = std::max(most, point.most);
  EXPECT_EQ(most, peak);
  EXPECT_EQ(memory.series.back().last, total);
}

TEST_F(Memory, ProcessesHaveTheirOwnAddresses) {
  Alloc(0, 1, 10);
  in_process_ = trace.catalog.AddProcess({});
  Alloc(0, 1, 30);
  EXPECT_EQ(Figures().processes.size(), 2U);
  EXPECT_EQ(log_.text, "+10=10 +30=30");
}

TEST_F(Memory, AllocationsPastTheLimitMakeFiguresApproximate) {
  log_.on = false;
  MemoryEvent event = {{0, &thread}, MemoryEvent::Type::kAlloc, 0, 1};
  event.name = thread.name;
  while (event.address++ < MemoryLedger::kMaxLive) Logged().OnMemory(event);
  EXPECT_FALSE(Figures().approximate);
  Out().OnMemory(event);
  EXPECT_TRUE(Figures().approximate);
  EXPECT_EQ(Figures().event_max, MemoryLedger::kMaxLive);
}

TEST_F(Memory, TheMarkdownSaysWhoHeldWhat) {
  config_.formats = {"markdown"};
  Play();
  Finish();
  const test::Markdown report = Report();
  EXPECT_THAT(report.Table("Memory").rows.at(0),
              ElementsAre("total", "3", "400", "195", "40"));
  EXPECT_THAT(report.Table("Live at the peak").Column("tag"),
              ElementsAre("scratch", "weights"));
  EXPECT_THAT(report.Table("Never freed").rows,
              ElementsAre(ElementsAre("a|b", "1", "40", "100.0%")));
  EXPECT_THAT(report.Table("Memory by op").rows.at(0),
              ElementsAre("0 net/main/$0 Conv", "1", "300", "75", "300", "0"));
  EXPECT_EQ(report.Table("Memory by session").Cell("0 net", "peak"), "300");
  EXPECT_THAT(report.prose, Not(HasSubstr("approximate")));
}

TEST_F(Memory, TheTimelineHasCountersAndAnnotations) {
  config_.formats = {"chrome"};
  Play();
  Finish();
  const test::Json events = Chrome()["traceEvents"];
  const auto values = [&](const std::string& name) {
    std::vector<int64_t> found;
    for (const test::Json& event : events.Where("name", name)) {
      found.push_back(event["args"]["value"].integer);
    }
    return found;
  };
  EXPECT_THAT(values("live bytes"), ElementsAre(100, 400, 100, 140, 40));
  EXPECT_THAT(values("live bytes of tag weights"), ElementsAre(100, 0));
  EXPECT_THAT(values("live bytes of session 0 net"), ElementsAre(300, 0));
  EXPECT_THAT(values("live bytes of op 0 net/main/$0 Conv"),
              ElementsAre(300, 0));
  EXPECT_EQ(events.Where("name", "epoch\n1").size(), 1U);
}

TEST_F(Memory, TheProfileHasTimesEventsAndTotals) {
  config_.formats = {"nntrainer"};
  Play();
  Add(ScopeSpan("load", 0, 4000));
  Add(ScopeSpan("step", 0, 3000));
  Add(ScopeSpan("step", 3000, 11'000));
  Finish();
  std::vector<std::string> lines;
  for (absl::string_view line : absl::StrSplit(Profile(), '\n')) {
    std::string& words = lines.emplace_back();
    for (absl::string_view word :
         absl::StrSplit(line, ' ', absl::SkipEmpty())) {
      absl::StrAppend(&words, words.empty() ? "" : " ", word);
    }
  }
  const std::string rule(181, '=');
  EXPECT_EQ(
      lines,
      (std::vector<std::string>{
          "profiled for 40", "key avg min max sum pct", rule,
          "step 5 3 8 11 27.50", "load 4 4 4 4 10.00", rule, "", "",
          "event size total info dur policy fsu", rule, "ALLOC 100 100 weights",
          "epoch\\x0a1", "ALLOC 300 400 scratch", "DEALLOC 300 100 scratch 10",
          "ALLOC 40 140 a|b", "DEALLOC 100 40 weights 40",
          "Max Memory Size = 400", "Average Memory Size = 156", ""}));
}

TEST_F(Memory, ALongProfileHasEveryEventInOrder) {
  constexpr uint64_t kEvents = 30'000;
  config_.formats = {"nntrainer"};
  for (uint64_t i = 1; i <= kEvents; ++i) Alloc(0, i, 1);
  Refresh();
  EXPECT_THAT(Profile(),
              HasSubstr("of 30000 events until the recording stops"));
  Finish();
  uint64_t rows = 0;
  for (absl::string_view line : absl::StrSplit(Profile(), '\n')) {
    if (line.find("ALLOC") == line.npos) continue;
    ASSERT_EQ(std::stoull(std::string(line.substr(50, 20))), ++rows);
  }
  EXPECT_EQ(rows, kEvents);
  EXPECT_THAT(Profile(), testing::EndsWith("Average Memory Size = 15000\n"));
  EXPECT_THAT(dir_.List(), ElementsAre("p.profile.txt"));
}

TEST_F(Memory, AProfileAtItsLimitSaysSoAndKeepsItsTotals) {
  config_.formats = {"nntrainer"};
  config_.part_mb = 1;
  config_.max_parts = 2;
  for (uint64_t i = 1; i <= 20'000; ++i) Alloc(0, i, 1);
  Finish();
  EXPECT_THAT(Profile(), HasSubstr("Max Memory Size = 20000\n"));
  EXPECT_THAT(Profile(), HasSubstr("the first 12264 of 20000 events"));
}

TEST_F(Memory, BothReportsSayWhenEventsAreMissing) {
  config_.formats = {"markdown", "nntrainer"};
  Play();
  for (const Fault fault : {Fault::kMemoryDropped, Fault::kPaused,
                            Fault::kSkippedRun, Fault::kDamagedInput}) {
    trace.faults = {};
    ++trace.faults[fault];
    Refresh();
    EXPECT_THAT(RawReport(), HasSubstr("These figures are approximate"));
    EXPECT_THAT(Profile(), HasSubstr("the memory figures are approximate"));
  }
}

}  // namespace
}  // namespace ringtrace::internal
