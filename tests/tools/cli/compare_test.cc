#include "tools/cli/diff/compare.h"

#include <gmock/gmock.h>

#include <random>

#include "tests/tools/cli/synthetic.h"

namespace ringtrace::internal {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

struct Measured {
  Measured(const std::vector<std::string>& ops, size_t runs,
           const OpTimes& times) {
    PlaySession("net", ops, runs, times, trace, samples);
  }

  Trace trace;
  CompareSamples samples;
};

// One process on a restless machine: its own speed and memory layout, a drift
// from run to run, jitter, and preemption. The same on every platform.
Measured Restless(uint32_t seed, size_t ops, const OpTimes& factor) {
  std::mt19937 random(seed);
  const auto uniform = [&random] {
    return static_cast<double>(random()) / 0x1p32;
  };
  const auto normal = [&uniform] {
    return 2 * (uniform() + uniform() + uniform() - 1.5);
  };
  const double speed = 0.02 * normal();
  std::vector<double> layout(ops);
  for (double& shift : layout) shift = 0.004 * normal();
  double drift = 0;
  return {std::vector<std::string>(ops, "Conv2D"), 30,
          [&](size_t run, size_t op) {
            if (op == 0) drift = 0.8 * drift + 0.02 * normal();
            const double usual = 200 + 50 * static_cast<double>(op % 7);
            const double jitter = 0.01 * normal();
            return usual * factor(run, op) *
                       std::exp(speed + drift + layout[op] + jitter) +
                   (uniform() < 0.03 ? 4000 : 0);
          }};
}

double Unchanged(size_t /*run*/, size_t /*op*/) { return 1; }
double Steady(size_t /*run*/, size_t /*op*/) { return 100; }

std::vector<std::string> Judged(Verdict verdict, const Measured& base,
                                const Measured& changed, double threshold = 5) {
  std::vector<std::string> names;
  for (const Change& change :
       CompareTraces(base.samples, changed.samples, threshold).changes) {
    if (change.verdict != verdict) continue;
    names.push_back(change.op         ? change.op->label
                    : change.subgraph ? "run"
                                      : "all ops");
  }
  return names;
}

TEST(Compare, NoiseAloneSeldomRaisesAnAlarm) {
  int alarms = 0;
  for (uint32_t pair = 0; pair < 20; ++pair) {
    if (!Judged(Verdict::kSlower, Restless(2 * pair, 24, Unchanged),
                Restless(2 * pair + 1, 24, Unchanged))
             .empty()) {
      ++alarms;
    }
  }
  EXPECT_LE(alarms, 1);
}

TEST(Compare, FindsTenPercentInOneOfTwoHundredOps) {
  const auto one_slower = [](size_t, size_t op) { return op == 77 ? 1.1 : 1; };
  const Measured base = Restless(1, 200, Unchanged);
  const Measured changed = Restless(2, 200, one_slower);
  const Comparison result = CompareTraces(base.samples, changed.samples, 5);
  const Change& first = result.changes.at(0);
  ASSERT_EQ(first.verdict, Verdict::kSlower);
  ASSERT_NE(first.op, nullptr);
  EXPECT_EQ(first.op->index, 77U);
  const ChangeInterval peers = first.against_peers.value_or(ChangeInterval());
  EXPECT_GT(peers.low, 0);
  EXPECT_LT(peers.low, 10);
  EXPECT_GT(peers.high, 10);
  EXPECT_EQ(result.changes.at(1).verdict, Verdict::kSame);
}

TEST(Compare, FindsAUniformSlowdownBeyondTheDrift) {
  const Measured slow = Restless(2, 24, [](size_t, size_t) { return 1.3; });
  const Measured usual = Restless(1, 24, Unchanged);
  EXPECT_THAT(Judged(Verdict::kSlower, usual, slow), Contains("all ops"));
  EXPECT_THAT(Judged(Verdict::kFaster, slow, usual), Contains("all ops"));
  EXPECT_THAT(Judged(Verdict::kSlower, slow, usual), IsEmpty());
}

TEST(Compare, AnOpIsNotSlowerBecauseTheOthersGotFaster) {
  const std::vector<std::string> ops(10, "Add");
  const Measured base(ops, 30, Steady);
  const Measured changed(ops, 30,
                         [](size_t, size_t op) { return op == 3 ? 100 : 70; });
  EXPECT_THAT(Judged(Verdict::kSlower, base, changed), IsEmpty());
  EXPECT_THAT(Judged(Verdict::kFaster, base, changed), Contains("$4 Add"));
}

TEST(Compare, AChangeMustPassTheThresholdAndOneMicrosecond) {
  const Measured base({"Big", "Tiny"}, 30,
                      [](size_t, size_t op) { return op == 0 ? 100 : 3; });
  const Measured changed({"Big", "Tiny"}, 30,
                         [](size_t, size_t op) { return op == 0 ? 103 : 4; });
  EXPECT_THAT(Judged(Verdict::kSlower, base, changed), IsEmpty());
  EXPECT_THAT(Judged(Verdict::kSlower, base, changed, 2),
              ElementsAre("run", "$0 Big"));
}

TEST(Compare, AnInsertedOpMovesNoOtherOutOfItsPair) {
  const Measured base({"Conv", "Conv", "Relu"}, 10,
                      [](size_t, size_t op) { return op == 1 ? 900 : 100; });
  const Measured changed({"Pad", "Conv", "Conv"}, 10,
                         [](size_t, size_t op) { return op == 2 ? 900 : 100; });
  EXPECT_THAT(Judged(Verdict::kSame, base, changed),
              ElementsAre("run", "$1 Conv", "$2 Conv"));
  EXPECT_THAT(Judged(Verdict::kAppeared, base, changed), ElementsAre("$0 Pad"));
  EXPECT_THAT(Judged(Verdict::kVanished, base, changed),
              ElementsAre("$2 Relu"));
}

TEST(Compare, KeepsABoundedPartOfAllALongJobsRuns) {
  const Measured job({"A", "B"}, 20000,
                     [](size_t run, size_t) { return run % 2 == 0 ? 10 : 20; });
  const std::vector<Sampled> all = job.samples.All();
  const std::vector<RunTimes::Point>& points = all.at(1).times.points;
  EXPECT_LE(points.size(), CompareSamples::kMaxRuns);
  EXPECT_GT(points.size(), CompareSamples::kMaxRuns / 3);
  EXPECT_LT(points.front().run, 1000U);
  EXPECT_GT(points.back().run, 19000U);
  double odd = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    EXPECT_EQ(all.at(2).times.points.at(i).run, points[i].run);
    odd += static_cast<double>(points[i].run % 2);
  }
  EXPECT_NEAR(odd / static_cast<double>(points.size()), 0.5, 0.1);
}

}  // namespace
}  // namespace ringtrace::internal
