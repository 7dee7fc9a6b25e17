// One run in N, when sessions come and go.

#include <deque>
#include <string>

#include "gtest/gtest.h"
#include "ringtrace/ringtrace.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

internal::RecordingSettings OneRunInAHundred() {
  internal::RecordingSettings settings = InjectedSettings(1 << 14);
  settings.usage = internal::UsageMode::kOff;
  settings.one_run_in = 100;
  return settings;
}

struct PickedModel {
  explicit PickedModel(const std::string& name) : session(name) {}

  // Returns 1 if the run was recorded, and else 0.
  int Infer() const {
    RINGTRACE_RUN(run, main);
    return IsRecorded(run) ? 1 : 0;
  }

  Session session;
  Subgraph main = session.AddSubgraph("main");
};

TEST(RunPickerTest, ASessionForEachRequestGetsOneRunInEachHundred) {
  Rig rig(OneRunInAHundred());
  for (int round = 0; round < 80; ++round) {
    rig.Sweep();  // Only so many ended sessions may wait for the flusher.
    int picked = 0;
    for (int i = 0; i < 100; ++i) picked += PickedModel("net").Infer();
    ASSERT_EQ(picked, 1) << round;
  }
}

TEST(RunPickerTest, ARareModelGetsItsShareBesideABusyOne) {
  const Rig rig(OneRunInAHundred());
  int busy = 0;
  int rare = 0;
  for (int i = 0; i < 4000; ++i) {
    busy += PickedModel("busy").Infer();
    if (i % 20 == 0) rare += PickedModel("rare").Infer();
  }
  EXPECT_EQ(busy, 40);
  EXPECT_EQ(rare, 2);
}

TEST(RunPickerTest, EqualSessionsThatAreAliveAtOnceEachGetTheirShare) {
  const Rig rig(OneRunInAHundred());
  const PickedModel busy("net");
  const PickedModel rare("net");
  int of_busy = 0;
  int of_rare = 0;
  for (int i = 0; i < 3000; ++i) {
    of_busy += busy.Infer();
    if (i % 10 == 0) of_rare += rare.Infer();
  }
  EXPECT_EQ(of_busy, 30);
  EXPECT_EQ(of_rare, 3);
}

TEST(RunPickerTest, RequestsThatOverlapGetOneRunInAHundred) {
  Rig rig(OneRunInAHundred());
  std::deque<PickedModel> alive;
  int picked = 0;
  for (int i = 0; i < 8000; ++i) {
    if (i % 100 == 0) rig.Sweep();
    picked += alive.emplace_back("net").Infer();
    if (alive.size() == 8) alive.pop_front();
  }
  EXPECT_EQ(picked, 80);
}

TEST(RunPickerTest, EndlessNamesArePickedEvenlyAfterTheFirstFew) {
  const Rig rig(OneRunInAHundred());
  int names = 0;
  const auto picked_of = [&names](int requests) {
    int picked = 0;
    for (int i = 0; i < requests; ++i) {
      picked += PickedModel(std::to_string(names++)).Infer();
    }
    return picked;
  };
  EXPECT_EQ(picked_of(16), 16);
  for (int i = 0; i < 8; ++i) EXPECT_NEAR(picked_of(1000), 10, 2);
}

TEST(RunPickerTest, EachRecordingBeginsWithTheFirstRun) {
  const PickedModel lasting("lasting");
  for (int i = 0; i < 20; ++i) {
    const Rig rig(OneRunInAHundred());
    EXPECT_EQ(lasting.Infer(), 1);
    EXPECT_EQ(PickedModel("passing").Infer(), 1);
  }
}

}  // namespace
}  // namespace ringtrace::test
