#include "writers/live/pipeline.h"

#include "gtest/gtest.h"
#include "tests/support/temp_dir.h"

namespace ringtrace::internal {
namespace {

TEST(Pipeline, ReportsAreStaleOnlyUntilARefreshHasTakenInTheNews) {
  const test::TempDir dir;
  Config config;
  config.formats = {"snpe"};
  Problems problems;
  Pipeline pipeline(config, dir.Path("p"), problems);
  pipeline.OnStart({});
  Sweep sweep;
  const auto stale_after = [&](int sweeps) {
    for (int i = 0; i < sweeps; ++i) pipeline.OnSweep(sweep);
    return pipeline.IsStale();
  };
  const auto refresh = [&] { pipeline.OnCheckpoint(Checkpoint::kRefresh); };
  refresh();
  sweep.usage.maxrss_kb += 100;
  EXPECT_FALSE(stale_after(5)) << "the refresh's own memory";

  const Record record = {0, Tag(Kind::kThreadEnd), 0};
  pipeline.OnRecords(kKernelRing + 1, {&record, 1});
  EXPECT_TRUE(stale_after(1));
  refresh();
  EXPECT_TRUE(stale_after(5)) << "the record may have been waiting";
  refresh();
  EXPECT_FALSE(stale_after(5));

  const auto expect_news = [&](const char* what) {
    EXPECT_TRUE(stale_after(1)) << what;
    sweep.faults = {};
    stale_after(5);
    refresh();
    EXPECT_FALSE(stale_after(5)) << what;
  };
  sweep.rss_kb = sweep.usage.maxrss_kb = 50000;
  expect_news("the host grew");
  sweep.rss_kb = 10000;
  expect_news("the host shrank");
  sweep.faults[Fault::kSkippedRun] = 1;
  expect_news("a count");

  test::WriteFile(dir.Path("p.snpe.json"), "Something else has changed it.");
  refresh();
  EXPECT_TRUE(stale_after(5)) << "it is to be tried again";
}

}  // namespace
}  // namespace ringtrace::internal
