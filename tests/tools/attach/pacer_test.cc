#include "tools/attach/pacer.h"

#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <vector>

#include "gtest/gtest.h"

namespace ringtrace::attach {
namespace {

struct PacedJob {
  // `time(hooked)` gives the nanoseconds of the next run.
  template <typename Time>
  PacedJob(int runs, Time time) {
    Pacer pacer(Pace::kSome);
    for (int i = 0; i < runs; ++i) {
      const Detail detail = pacer.Next();
      const int64_t ns = time(detail != Detail::kNone);
      pacer.Ended(detail, ns);
      ++counts[detail];
      total_ns += static_cast<double>(ns);
      if (detail != Detail::kNone) last_hooked = i;
    }
  }

  std::map<Detail, int> counts;
  double total_ns = 0;
  int last_hooked = -1;
};

TEST(Pacer, KeepsACostlyHookWithinAFewPercentAndInUse) {
  for (const int64_t factor : {2, 3, 100}) {
    PacedJob job(100'000, [factor](bool hooked) {
      return int64_t{100'000} * (hooked ? factor : 1);
    });
    EXPECT_LT(job.total_ns, 1.015e10) << factor;
    EXPECT_GT(job.last_hooked, 90'000) << factor;
    EXPECT_EQ(job.counts[Detail::kFull], 0) << factor;
  }
}

TEST(Pacer, HooksNearlyEveryRunIfThatIsCheap) {
  PacedJob job(1000,
               [](bool hooked) { return hooked ? 10'150'000 : 10'000'000; });
  EXPECT_GT(job.counts[Detail::kFull], 900);
}

TEST(Pacer, DoesNotBlameTheHookForABusyNeighbour) {
  std::mt19937 random(1);
  int64_t unhooked_ns = 0;
  PacedJob job(100'000, [&](bool hooked) {
    const int64_t ns = random() % 30 == 0 ? 3'100'000 : 100'000;
    unhooked_ns += ns;
    return ns + (hooked ? 200'000 : 0);
  });
  EXPECT_GT(job.counts[Detail::kSlowed], 400);
  EXPECT_LT(job.total_ns / static_cast<double>(unhooked_ns), 1.04);
}

TEST(Pacer, SharesOneBudgetAmongManyClassesAndGetsToEach) {
  Pacer pacer(Pace::kSome);
  std::vector<Pacer::Class> classes(70);
  std::set<size_t> hooked;
  int64_t plain_ns = 0;
  int64_t hooks_ns = 0;
  for (int round = 1; round <= 2000; ++round) {
    for (size_t i = 0; i < classes.size(); ++i) {
      const Detail detail = pacer.Next(classes[i]);
      const int64_t ns = i % 2 == 0 ? 100'000 : 1'000'000;
      const int64_t hook_ns = detail == Detail::kNone ? 0 : 1'000'000;
      pacer.Ended(classes[i], detail, ns + hook_ns);
      plain_ns += ns;
      hooks_ns += hook_ns;
      if (hook_ns > 0 && round > 1) hooked.insert(i);
    }
    // Besides the budget, there are two runs in each of the first four.
    ASSERT_LT(hooks_ns, plain_ns / 50 + 10'000'000) << round;
  }
  EXPECT_EQ(hooked.size(), classes.size());
}

TEST(Pacer, HooksAnOnlyRun) {
  EXPECT_EQ(Pacer(Pace::kSome).Next(), Detail::kSlowed);
}

}  // namespace
}  // namespace ringtrace::attach
