#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/stats/analysis.h"
#include "core/stats/histogram.h"
#include "core/stats/runs/run_log.h"
#include "core/stats/statistics.h"
#include "core/stats/summary.h"
#include "gmock/gmock.h"
#include "tests/core/include/allocations.h"
#include "tests/writers/scene.h"

namespace ringtrace::internal {
namespace {

using ::testing::ElementsAre;

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();

TEST(Histogram, IsExactForSmallValues) {
  Histogram histogram;
  EXPECT_EQ(histogram.Percentile(50), 0);
  EXPECT_EQ(histogram.Mean(), 0);
  for (int value = 100; value > 0; --value) histogram.Add(value);
  EXPECT_EQ(histogram.Percentile(0), 1);
  EXPECT_EQ(histogram.Percentile(7), 7);
  EXPECT_EQ(histogram.Percentile(50), 50);
  EXPECT_EQ(histogram.Percentile(99), 99);
  EXPECT_EQ(histogram.Percentile(100), 100);
  EXPECT_EQ(histogram.Mean(), 50.5);
  EXPECT_EQ(histogram.Buckets().size(), 100U);
}

TEST(Histogram, KeepsTheDeviationOfLargeCloseValues) {
  Histogram histogram;
  for (const int extra : {1, 3, 5}) histogram.Add(3600000000000 + extra);
  EXPECT_EQ(histogram.StandardDeviation(), 2);
}

TEST(Histogram, TakesTheExtremesWithoutOverflow) {
  Histogram histogram;
  for (const int64_t value : {kLargest, kLargest, int64_t{-5}, kLargest}) {
    histogram.Add(value);
  }
  EXPECT_EQ(histogram.min(), 0);
  EXPECT_EQ(histogram.sum(), kLargest);
  EXPECT_DOUBLE_EQ(histogram.Mean(), 0.75 * 0x1p63);
  EXPECT_EQ(histogram.Buckets().back().high, kLargest);
}

void CheckMergedHistogramAgainstSorting() {
  std::vector<int64_t> values;
  Histogram merged;
  Histogram other;
  for (int left = *rc::gen::inRange(2, 300); left > 0; --left) {
    const int bits = *rc::gen::resize(100, rc::gen::inRange(1, 53));
    values.push_back(*rc::gen::resize(
        100, rc::gen::inRange<int64_t>(0, int64_t{1} << bits)));
    (*rc::gen::arbitrary<bool>() ? merged : other).Add(values.back());
  }
  merged.Merge(other);
  std::sort(values.begin(), values.end());
  int64_t sum = 0;
  for (const int64_t value : values) sum += value;
  RC_ASSERT(merged.count() == values.size() && merged.sum() == sum);
  RC_ASSERT(merged.min() == values.front() && merged.max() == values.back());

  for (size_t percent = 1; percent <= 100; ++percent) {
    const int64_t exact = values[(percent * values.size() + 99) / 100 - 1];
    const int64_t given = merged.Percentile(static_cast<double>(percent));
    RC_ASSERT(std::abs(given - exact) <= exact / 100);
    RC_ASSERT(given >= values.front() && given <= values.back());
  }
  const auto n = static_cast<double>(values.size());
  double squares = 0;
  for (const int64_t value : values) {
    squares += std::pow(static_cast<double>(value) - merged.Mean(), 2);
  }
  const double deviation = std::sqrt(squares / (n - 1));
  RC_ASSERT(std::abs(merged.StandardDeviation() - deviation) <=
            deviation * 1e-9);
  size_t next = 0;
  for (const Histogram::Bucket& bucket : merged.Buckets()) {
    RC_ASSERT(values.at(next) >= bucket.low);
    next += static_cast<size_t>(bucket.count);
    RC_ASSERT(values.at(next - 1) <= bucket.high);
  }
  RC_ASSERT(next == values.size());
}

TEST(Histogram, AgreesWithSortingAfterAMerge) {
  rc::detail::TestParams params;
  params.seed = 20;
  const auto result = rc::detail::checkTestable(
      CheckMergedHistogramAgainstSorting, rc::detail::TestMetadata(), params);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << result;
}

class Stats : public ::testing::Test, public Scene {
 protected:
  static AnalysisOptions Keeping(uint64_t runs, bool history = false) {
    AnalysisOptions options;
    options.table_runs = runs;
    options.keep_history = history;
    return options;
  }
  void LogRun(Analysis& analysis, const RunInfo& run, int64_t ns,
              size_t ops = 1) {
    for (size_t i = 0; i < ops; ++i) analysis.OnSpan(OpSpan(run, op_, 0, ns));
    analysis.OnSpan(RunSpan(run, 0, ns));
  }
  static std::vector<uint64_t> Numbers(const RunLog& log) {
    std::vector<uint64_t> numbers;
    for (const LoggedRun* run : log.Runs()) numbers.push_back(run->info.number);
    return numbers;
  }

  const SubgraphDef* main_ = AddSession("net");
  const SubgraphDef* body_ = trace.catalog.AddSubgraph(main_->session, 1, "b");
  const OpDef* op_ = trace.catalog.AddOp(main_, 0, "While");
  Statistics statistics_;
};

TEST_F(Stats, NestedTimeIsCountedOnce) {
  const OpDef* add = trace.catalog.AddOp(body_, 0, "Add");
  AddSession("never run");
  const RunInfo outer = NewRun(main_, 0);
  const RunInfo inner = NewRun(body_, 0, &outer);
  statistics_.OnSpan(OpSpan(inner, add, 30, 80));
  statistics_.OnSpan(RunSpan(inner, 25, 85, 50));
  statistics_.OnSpan(OpSpan(outer, op_, 10, 90, 60));
  statistics_.OnSpan(RunSpan(outer, 0, 100, 80));

  const Summary summary(trace.catalog, statistics_);
  ASSERT_EQ(summary.sessions.size(), 1U);
  EXPECT_EQ(summary.sessions[0].stats->runs.sum(), 100);
  EXPECT_EQ(summary.sessions[0].self_ns, 100);
  ASSERT_EQ(summary.ops.size(), 2U);
  EXPECT_EQ(summary.ops[0].op, add);
  EXPECT_EQ(summary.ops[0].share, 50.0);
  EXPECT_EQ(summary.ops[1].share, 20.0);
  EXPECT_EQ(summary.sessions[0].subgraphs[1].runs.share, 10.0);
  EXPECT_EQ(summary.all_runs.count(), 2U);
}

TEST_F(Stats, WarmUpsAndBrokenSpansAreLeftOut) {
  RunInfo run = NewRun(main_, 0);
  Analysis analysis(trace, Keeping(5));
  const RunLog& log = analysis.run_log();
  FanOut both;
  both.Add(&statistics_);
  both.Add(&analysis);
  for (const Ending ending : {Ending::kUnfinished, Ending::kClockStep}) {
    for (SpanEvent span : {OpSpan(run, op_, 0, 9), RunSpan(run, 0, 9)}) {
      span.ending = ending;
      both.OnSpan(span);
    }
  }
  run.warmup = true;
  both.OnSpan(OpSpan(run, op_, 0, 9));
  both.OnSpan(RunSpan(run, 0, 9));
  EXPECT_EQ(statistics_.Of(*op_), nullptr);
  EXPECT_EQ(statistics_.Of(*main_), nullptr);
  EXPECT_EQ(statistics_.Of(*main_->session)->warmups, 1U);
  EXPECT_TRUE(log.Runs().empty());
}

TEST_F(Stats, FaultsComeOnlyFromSampledSpans) {
  const RunInfo run = NewRun(main_, 0);
  SpanEvent span = OpSpan(run, op_, 0, 9);
  span.before.minflt = 100;
  span.after.minflt = 5100;
  statistics_.OnSpan(span);
  span.sampled = true;
  statistics_.OnSpan(span);
  EXPECT_EQ(statistics_.Of(*op_)->faults, 5000U);
  EXPECT_EQ(statistics_.Of(*op_)->sampled, 1U);
}

TEST_F(Stats, CountersKeepLargeIntegersAndSetNaNAside) {
  statistics_.OnCounter(Counter("rss", kLargest - 1));
  statistics_.OnCounter(Counter("rss", kLargest));
  statistics_.OnCounter(Counter("rss", std::nan("")));
  statistics_.OnCounter(Counter("rss", 1.5e308, true));
  statistics_.OnCounter(Counter("rss", 1.7e308, true));
  ASSERT_EQ(statistics_.counters().size(), 2U);
  const CounterStats& users = statistics_.counters()[0];
  EXPECT_EQ(std::get<int64_t>(users.min), kLargest - 1);
  EXPECT_EQ(std::get<int64_t>(users.max), kLargest);
  EXPECT_EQ(users.count, 2U);
  EXPECT_EQ(users.not_finite, 1U);
  EXPECT_DOUBLE_EQ(statistics_.counters()[1].Mean(), 1.6e308);
}

TEST_F(Stats, TheMeanOfRssIsOverTimeThoughSilenceIsReadLessOften) {
  const auto read = [this](int64_t tick, int64_t kb) {
    CounterEvent counter = Counter("rss", kb, true);
    counter.ns = tick * kTickNs;
    statistics_.OnCounter(counter);
  };
  for (int64_t tick = 0; tick < 100; tick += 10) read(tick, 100);
  for (int64_t tick = 100; tick < 200; ++tick) read(tick, 1000);
  EXPECT_EQ(statistics_.counters()[0].count, 110U);
  EXPECT_DOUBLE_EQ(statistics_.counters()[0].Mean(), 550);
}

TEST_F(Stats, TheLogKeepsTheFirstAndSlowestRunsInAnyOrderOfEnding) {
  const int64_t durations[] = {1, 2, 90, 3, 80, 4, 70, 5};
  std::vector<uint64_t> order = {0, 1, 2, 3, 4, 5, 6, 7};
  do {
    Analysis analysis(trace, Keeping(2));
    const RunLog& log = analysis.run_log();
    for (const uint64_t n : order)
      LogRun(analysis, NewRun(main_, n), durations[n]);
    ASSERT_THAT(Numbers(log), ElementsAre(0, 1, 2, 4));
    ASSERT_EQ(log.seen(), 8U);
    std::rotate(order.begin(), order.begin() + 1, order.end());
  } while (order[0] != 0);
}

TEST_F(Stats, TheLogSortsOpsAndKeepsInterleavedRunsApart) {
  Analysis analysis(trace, Keeping(5));
  const RunLog& log = analysis.run_log();
  RunInfo a = NewRun(main_, 0);
  const RunInfo b = NewRun(main_, 1);
  analysis.OnSpan(OpSpan(a, op_, 5, 6));
  analysis.OnSpan(OpSpan(b, op_, 3, 4));
  analysis.OnSpan(OpSpan(a, op_, 1, 9));
  analysis.OnSpan(RunSpan(a, 0, 10));
  a.delivered = true;
  analysis.OnSpan(OpSpan(a, op_, 7, 8));
  analysis.OnSpan(RunSpan(b, 0, 10));
  const auto runs = log.Runs();
  ASSERT_EQ(runs.size(), 2U);
  ASSERT_EQ(runs[0]->ops.size(), 2U);
  EXPECT_EQ(runs[0]->ops[0].begin_ns, 1);
  EXPECT_EQ(runs[0]->ops[1].begin_ns, 5);
  ASSERT_EQ(runs[1]->ops.size(), 1U);
  EXPECT_EQ(runs[1]->ops[0].begin_ns, 3);
}

TEST_F(Stats, ALoopBodyAtTheLimitLeavesRoomForThePrimaryGraph) {
  Analysis analysis(trace, Keeping(1000));
  const RunLog& log = analysis.run_log();
  const RunInfo outer = NewRun(main_, 0);
  for (uint64_t n = 0; n < 60; ++n) {
    LogRun(analysis, NewRun(body_, n, &outer), 5, 999);
  }
  LogRun(analysis, outer, 100, OpenRuns::kMaxOpsPerRun + 7);
  EXPECT_TRUE(log.full());
  const auto runs = log.Runs();
  ASSERT_EQ(runs.size(), 1 + RunLog::kMaxKeptRows / 1000);
  EXPECT_EQ(runs[0]->info.subgraph, main_);
  EXPECT_EQ(runs[0]->ops.size(), OpenRuns::kMaxOpsPerRun);
  EXPECT_EQ(runs[0]->cut_ops, 7U);
}

TEST_F(Stats, ReplacedRunsGiveTheirRowsBack) {
  Analysis analysis(trace, Keeping(1));
  const RunLog& log = analysis.run_log();
  for (int n = 0; n < 100; ++n) {
    LogRun(analysis, NewRun(main_, static_cast<uint64_t>(n)), n, 999);
  }
  EXPECT_FALSE(log.full());
  EXPECT_THAT(Numbers(log), ElementsAre(0, 99));
}

TEST_F(Stats, AChartAtItsLimitTakesNothingFromTablesOrSelfTimes) {
  const OpDef* add = trace.catalog.AddOp(body_, 0, "Add");
  Analysis analysis(trace, Keeping(1, true));
  for (uint64_t n = 0; n < 3; ++n) LogRun(analysis, NewRun(main_, n), 0);
  const RunInfo outer = NewRun(main_, 3);
  constexpr int64_t kLoops = 15000;
  for (int64_t n = 0; n < kLoops; ++n) {
    const RunInfo inner = NewRun(body_, static_cast<uint64_t>(n), &outer);
    const int64_t ns = n == kLoops - 1 ? 2 : 1;
    analysis.OnSpan(OpSpan(inner, add, n, n + ns));
    analysis.OnSpan(RunSpan(inner, n, n + ns, ns));
  }
  analysis.OnSpan(OpSpan(outer, op_, 0, kLoops + 1, kLoops + 1));
  analysis.OnSpan(RunSpan(outer, 0, kLoops + 1, kLoops + 1));

  const KeptRun& drawn = *analysis.history().Of(*main_)->slowest;
  EXPECT_EQ(drawn.inner.size(), OpenRuns::kMaxDetailsPerRun);
  EXPECT_EQ(drawn.inner.size() + drawn.cut, 30001U);
  EXPECT_THAT(Numbers(analysis.run_log()), ElementsAre(0, 3, 0, 14999));
  for (const LoggedRun* run : analysis.run_log().Runs()) {
    EXPECT_EQ(run->ops.size(), 1U);
  }
  const std::vector<SlowRun> slow = analysis.slow_runs().Explain();
  EXPECT_EQ(slow.at(0).ops.at(0).op, add);
  EXPECT_EQ(slow.at(0).ops.at(0).ns, kLoops + 1);
}

TEST_F(Stats, NestedRunsThatOutliveTheirRootsDoNotPileUp) {
  OpenRuns open(true);
  for (uint64_t n = 0; n <= OpenRuns::kMaxRuns; ++n) {
    const RunInfo outer = NewRun(main_, n);
    const RunInfo inner = NewRun(body_, n, &outer);
    open.Close(outer);
    open.Add(OpSpan(inner, op_, 0, 9));
    ASSERT_EQ(open.Of(inner).own_ops, 1U);
    open.Close(inner);
  }
  EXPECT_FALSE(open.too_many());
}

TEST_F(Stats, ASteadyFlowOfRunsAllocatesNothingWhileTheyAreOpen) {
  for (const bool detailed : {false, true}) {
    OpenRuns open(detailed);
    const auto runs = [&] {
      for (uint64_t n = 0; n < 100; ++n) {
        const RunInfo outer = NewRun(main_, n);
        const RunInfo inner = NewRun(body_, n, &outer);
        for (int i = 0; i < 50; ++i) open.Add(OpSpan(inner, op_, 0, 9));
        open.Close(inner);
        open.Add(OpSpan(outer, op_, 0, 9));
        open.Close(outer);
      }
    };
    runs();
    EXPECT_EQ(test::AllocationsIn(runs), 0U);
  }
}

}  // namespace
}  // namespace ringtrace::internal
