#include "tools/cli/diff/judge.h"

#include <gmock/gmock.h>

#include <deque>
#include <random>

#include "tests/tools/cli/synthetic.h"
#include "tools/cli/diff/noise.h"

namespace ringtrace::internal {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

double Unchanged(size_t /*run*/, size_t /*op*/) { return 1; }
double Steady(size_t /*run*/, size_t /*op*/) { return 100; }

// Says that the thread was preempted for a part of each span.
struct PreemptedFor final : Sink {
  void OnSpan(const SpanEvent& given) override {
    SpanEvent span = given;
    span.use.watched = part.has_value();
    span.use.preempted_ns = std::llround(
        part.value_or(0) * static_cast<double>(span.duration_ns()));
    sampler.OnSpan(span);
  }

  std::optional<double> part;
  Sampler sampler;
};

struct Builds {
  Builds& Add(size_t side, const std::vector<std::string>& ops,
              const OpTimes& times, size_t runs = 30,
              std::optional<double> preempted = {},
              const std::string& subgraph = "main") {
    PreemptedFor sink;
    sink.part = preempted;
    PlaySession("net", ops, runs, times, traces.emplace_back(), sink, subgraph);
    processes[side].push_back(sink.sampler.Samples());
    return *this;
  }

  // Five processes a side on a restless machine. Each has its own speed and
  // memory layout, a drift from run to run, jitter, and stalls.
  static Builds Restless(uint32_t seed, double speeds, const OpTimes& factor) {
    std::mt19937 random(seed);
    const auto uniform = [&random] {
      return static_cast<double>(random()) / 0x1p32;
    };
    const auto normal = [&uniform] {
      return 2 * (uniform() + uniform() + uniform() - 1.5);
    };
    Builds builds;
    for (size_t process = 0; process < 10; ++process) {
      std::vector<double> levels(24, speeds * normal());
      for (double& level : levels) level += 0.015 * normal();
      double drift = 0;
      builds.Add(
          process % 2, std::vector<std::string>(levels.size(), "Conv2D"),
          [&](size_t run, size_t op) {
            if (op == 0) drift = 0.8 * drift + 0.005 * normal();
            const double usual = 200 + 50 * static_cast<double>(op % 7);
            const double jitter = 0.01 * normal();
            return usual * (process % 2 == 1 ? factor(run, op) : 1) *
                       std::exp(levels[op] + drift + jitter) +
                   (uniform() < 0.002 ? 4000 : 0);
          },
          20);
    }
    return builds;
  }

  Verdict Overall() const { return Judge(processes, {}).verdict; }
  std::vector<std::string> Judged(Verdict verdict,
                                  const Criteria& criteria = {}) const {
    std::vector<std::string> names;
    for (const Change& change : Judge(processes, criteria).changes) {
      if (change.verdict != verdict) continue;
      names.push_back(change.what->op           ? change.what->op->label
                      : change.percentile == 50 ? "run"
                                                : "tail");
    }
    return names;
  }

  std::deque<Trace> traces;
  Sides<std::vector<ProcessSamples>> processes;
};

TEST(Noise, StudentsBoundsAreThoseOfTheTables) {
  EXPECT_NEAR(StudentBound(0.025, 1), 12.706, 0.001);
  EXPECT_NEAR(StudentBound(0.025, 2), 4.303, 0.001);
  EXPECT_NEAR(StudentBound(0.005, 7), 3.499, 0.001);
  EXPECT_NEAR(StudentBound(0.0005, 12), 4.318, 0.001);
  EXPECT_NEAR(StudentBound(0.025, 1000), 1.962, 0.001);
}

TEST(Noise, AProcessIsOneSample) {
  const Shift shift =
      ShiftOf({{{{1, 1, 99}, {2}, {3}}, {{4}, {6}, {8}}}}).value_or(Shift());
  EXPECT_DOUBLE_EQ(shift.estimate, 4);
  EXPECT_EQ(shift.freedom, 4);
  EXPECT_NEAR(shift.Margin(0.025), 2.776 * std::sqrt(2.5 * 2 / 3), 0.001);
}

TEST(Judge, SeldomFailsIdenticalBuildsAndFindsTenPercentInOneOp) {
  int alarms = 0;
  int found = 0;
  for (uint32_t seed = 0; seed < 40; ++seed) {
    alarms +=
        Builds::Restless(seed, 0.15, Unchanged).Overall() == Verdict::kSlower;
    if (seed >= 20) continue;
    const Builds slowed = Builds::Restless(
        100 + seed, 0.15,
        [seed](size_t, size_t op) { return op == seed ? 1.1 : 1; });
    found += slowed.Judged(Verdict::kSlower) ==
             std::vector<std::string>{"$" + std::to_string(seed) + " Conv2D"};
  }
  EXPECT_LE(alarms, 1);
  EXPECT_GE(found, 18);
}

TEST(Judge, PassesOnlyWhereNoiseCouldNotHideASlowdown) {
  EXPECT_EQ(Builds::Restless(1, 0.01, Unchanged).Overall(), Verdict::kSame);
  EXPECT_EQ(
      Builds::Restless(1, 0.5, [](size_t, size_t) { return 1.3; }).Overall(),
      Verdict::kCouldNotTell);
  EXPECT_THAT(Builds::Restless(1, 0.02, [](size_t, size_t) { return 1.2; })
                  .Judged(Verdict::kSlower),
              Contains("run"));
}

TEST(Judge, AnOpIsNotSlowerBecauseTheOthersGotFaster) {
  const Builds builds = Builds::Restless(
      1, 0.05, [](size_t, size_t op) { return op == 3 ? 1 : 0.7; });
  EXPECT_THAT(builds.Judged(Verdict::kSlower), IsEmpty());
  EXPECT_THAT(builds.Judged(Verdict::kFaster), Contains("$4 Conv2D"));
}

TEST(Judge, FindsASlowdownOfOnlySomeRuns) {
  EXPECT_THAT(
      Builds::Restless(1, 0.02,
                       [](size_t run, size_t) { return run % 4 == 0 ? 3 : 1; })
          .Judged(Verdict::kSlower),
      ElementsAre("tail"));
}

TEST(Judge, AChangeMustPassTheThresholdAndOneMicrosecond) {
  Builds builds;
  builds
      .Add(0, {"Big", "Tiny"},
           [](size_t, size_t op) { return op == 0 ? 100 : 3; })
      .Add(1, {"Big", "Tiny"},
           [](size_t, size_t op) { return op == 0 ? 103 : 4; });
  EXPECT_EQ(builds.Overall(), Verdict::kSame);
  EXPECT_THAT(builds.Judged(Verdict::kSlower, {0.02}),
              ElementsAre("run", "$0 Big"));
}

TEST(Judge, SeveralProcessesShowLessThanAMicrosecondIfTheirClockDoes) {
  for (const double before : {3.0, 3.1}) {
    Builds builds;
    for (size_t i = 0; i < 4; ++i)
      builds.Add(i % 2, {"Tiny"}, [&](size_t, size_t) {
        return before + static_cast<double>(i % 2);
      });
    EXPECT_EQ(builds.Overall(),
              before == 3 ? Verdict::kSame : Verdict::kSlower);
  }
}

TEST(Judge, AnOpMustMatterToItsRunHoweverLongOneCallStalls) {
  Builds builds;
  builds
      .Add(0, {"Big", "Small"},
           [](size_t, size_t op) { return op == 0 ? 13000 : 14; })
      .Add(1, {"Big", "Small"}, [](size_t run, size_t op) {
        return op == 0 ? 13000 : run == 7 ? 90000 : 28;
      });
  EXPECT_EQ(builds.Overall(), Verdict::kSame);
  EXPECT_THAT(builds.Judged(Verdict::kTooSmall), ElementsAre("$1 Small"));
  EXPECT_THAT(builds.Judged(Verdict::kSlower, {0.05, 0.001}),
              ElementsAre("$1 Small"));
}

TEST(Judge, ASlowerRunFailsThoughEveryOpWasReplaced) {
  Builds builds;
  builds.Add(0, {"A", "B", "C"}, Steady).Add(1, {"D", "E", "F", "G"}, Steady);
  EXPECT_THAT(builds.Judged(Verdict::kSlower), ElementsAre("run"));
}

TEST(Judge, LeavesOutPreemptionOnlyIfBothSidesKnowIt) {
  const auto twice = [](size_t, size_t) { return 200; };
  Builds both;
  both.Add(0, {"A"}, Steady, 30, 0).Add(1, {"A"}, twice, 30, 0.5);
  const Judgement judgement = Judge(both.processes, {});
  EXPECT_EQ(judgement.verdict, Verdict::kSame);
  EXPECT_NEAR(judgement.changes.at(0).ns[1].value_or(0), 100'000, 1);
  EXPECT_NEAR(judgement.changes.at(0).wall_ns[1].value_or(0), 200'000, 1);
  EXPECT_EQ(
      Builds().Add(0, {"A"}, Steady).Add(1, {"A"}, twice, 30, 0.5).Overall(),
      Verdict::kSlower);
}

TEST(Judge, RunsOfAboutOneSizeAreAlikeOnlyIfAsMany) {
  const auto twice = [](size_t, size_t) { return 200; };
  const std::string rough = "main [up to 64 values]";
  for (const size_t runs : {30U, 20U}) {
    Builds builds;
    builds.Add(0, {"A"}, Steady, 30, {}, rough)
        .Add(1, {"A"}, twice, runs, {}, rough);
    EXPECT_EQ(builds.Overall(),
              runs == 30 ? Verdict::kSlower : Verdict::kCouldNotTell);
  }
}

TEST(Judge, AnInsertedOpMovesNoOtherOutOfItsPair) {
  Builds builds;
  builds
      .Add(0, {"Conv", "Conv", "Relu"},
           [](size_t, size_t op) { return op == 1 ? 900 : 100; })
      .Add(1, {"Pad", "Conv", "Conv"},
           [](size_t, size_t op) { return op == 2 ? 900 : 100; });
  EXPECT_THAT(builds.Judged(Verdict::kSame),
              ElementsAre("run", "$1 Conv", "$2 Conv"));
  EXPECT_THAT(builds.Judged(Verdict::kAppeared), ElementsAre("$0 Pad"));
  EXPECT_THAT(builds.Judged(Verdict::kVanished), ElementsAre("$2 Relu"));
}

TEST(Match, KnowsTheFirstClassOfShapesByItsOps) {
  std::deque<Trace> traces;
  const auto process = [&traces](const std::vector<int64_t>& sizes) {
    Catalog& catalog = traces.emplace_back().catalog;
    const SessionDef* session =
        catalog.AddSession(catalog.AddProcess({}), 0, "net");
    ProcessSamples samples;
    for (const int64_t size : sizes) {
      const std::string suffix =
          samples.empty() ? "" : " [" + std::to_string(size) + "]";
      OpDetails details;
      details.input_shapes = {{size}};
      Sampled& item = samples.emplace_back();
      item.subgraph = catalog.AddSubgraph(
          session, static_cast<uint32_t>(samples.size()), "main" + suffix);
      item.op = catalog.AddOp(item.subgraph, 0, "fc", details);
    }
    return samples;
  };
  const Sides<std::vector<ProcessSamples>> all = {
      {{process({1, 64})}, {process({64, 1}), process({64})}}};
  const std::vector<Matched> matched = MatchAcross(all);
  ASSERT_EQ(matched.size(), 2U);
  for (const Matched& op : matched) {
    for (const Sampled* added : op.sides[1])
      EXPECT_EQ(added->op->input_shapes, op.sides[0].at(0)->op->input_shapes);
  }
}

TEST(Sampler, KeepsABoundedPartOfAllALongJobsRuns) {
  Builds job;
  job.Add(
      0, {"A", "B"}, [](size_t run, size_t) { return run % 2 == 0 ? 10 : 20; },
      20000);
  const ProcessSamples& all = job.processes[0][0];
  const std::vector<Sampled::Point>& points = all.at(1).points;
  EXPECT_LE(points.size(), Sampler::kMaxRuns);
  EXPECT_GT(points.size(), Sampler::kMaxRuns / 3);
  EXPECT_LT(points.front().run, 1000U);
  EXPECT_GT(points.back().run, 19000U);
  double odd = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    EXPECT_EQ(all.at(2).points.at(i).run, points[i].run);
    odd += static_cast<double>(points[i].run % 2);
  }
  EXPECT_NEAR(odd / static_cast<double>(points.size()), 0.5, 0.1);
}

}  // namespace
}  // namespace ringtrace::internal
