#include "ringtrace/observers.h"

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "gtest/gtest.h"
#include "ringtrace/exec_time.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

OpInfo Sized(uint64_t io_bytes) {
  OpInfo info;
  info.io_bytes = io_bytes;
  return info;
}

// Op 7 of "main" calls "body".
ModelInfo LoopModel() {
  OpInfo loop = Sized(8);
  loop.index = 7;
  return {"net",
          {{"main", {{"Conv2D", Sized(1000)}, {"While", loop}, {"Relu"}}},
           {"body", {{"Add", Sized(100)}}}}};
}

TEST(ObserverList, EndsInTheReverseOrderOfBegins) {
  struct Noter : Observer {
    void OnSubgraphBegin(uint32_t, const void*) override { *log += name + "["; }
    void OnJobBegin(uint32_t, uint32_t, const void*) override {
      *log += name + "(";
    }
    void OnJobEnd(uint32_t, uint32_t, const void*) override {
      *log += name + ")";
    }
    void OnSubgraphEnd(uint32_t, const void*) override { *log += name + "]"; }
    std::string name;
    std::string* log = nullptr;
  };
  std::string log;
  Noter a;
  Noter b;
  a.name = "a";
  b.name = "b";
  a.log = b.log = &log;
  ObserverList list;
  list.Add(a);
  list.Add(b);
  list.OnSubgraphBegin(0, nullptr);
  list.OnJobBegin(0, 0, nullptr);
  list.OnJobEnd(0, 0, nullptr);
  list.OnSubgraphEnd(0, nullptr);
  EXPECT_EQ(log, "a[b[a(b(b)a)b]a]");
}

TEST(TracingObserver, NestsASubgraphInItsJobOnAPoolThread) {
  Rig rig;
  TracingObserver tracing(LoopModel());
  Worker pool;
  tracing.OnSubgraphBegin(0, nullptr);
  pool.Do([&] {
    tracing.OnJobBegin(0, 7, nullptr);
    Pass(10);
    tracing.OnSubgraphBegin(1, nullptr);
    tracing.OnJobBegin(1, 0, nullptr);
    Pass(100);
    tracing.OnJobEnd(1, 0, nullptr);
    tracing.OnSubgraphEnd(1, nullptr);
    Pass(10);
    tracing.OnJobEnd(0, 7, nullptr);
  });
  Pass(1);
  tracing.OnJobBegin(0, 8, nullptr);
  Pass(30);
  pool.Do([&] { tracing.OnJobEnd(0, 8, nullptr); });
  Pass(1);
  tracing.OnSubgraphEnd(0, nullptr);

  EXPECT_EQ(rig.Span("While").duration_ns(), 120);
  EXPECT_EQ(rig.Span("While").self_ns, 20);
  EXPECT_NE(rig.Span("While").tid, rig.Span("main").tid);
  EXPECT_EQ(rig.Span("Add").run_info.root, rig.Span("main").run_info.serial);
  EXPECT_EQ(rig.Span("Relu").op->index, 8U);
  EXPECT_EQ(rig.Span("Relu").duration_ns(), 30);
  EXPECT_EQ(rig.Span("main").self_ns, 2);
  EXPECT_EQ(rig.Faults(), "");
  EXPECT_EQ(tracing.missed(), 0U);
}

TEST(TracingObserver, KeepsOverlappingExecutionsApart) {
  Rig rig;
  TracingObserver tracing(LoopModel());
  const int keys[2] = {};
  for (const int& key : keys) {
    tracing.OnSubgraphBegin(0, &key);
    tracing.OnJobBegin(0, 0, &key);
    Pass(10);
  }
  for (const int& key : keys) {
    tracing.OnJobEnd(0, 0, &key);
    tracing.OnSubgraphEnd(0, &key);
    Pass(100);
  }
  EXPECT_EQ(rig.Span("Conv2D", 0).duration_ns(), 20);
  EXPECT_EQ(rig.Span("Conv2D", 1).duration_ns(), 110);
  EXPECT_EQ(rig.Span("Conv2D", 1).run_info.number, 1U);
  EXPECT_TRUE(rig.Span("Conv2D", 1).run_info.outermost());
  EXPECT_EQ(rig.Faults(), "");
}

TEST(TracingObserver, CountsCallbacksThatItCannotMatch) {
  Rig rig;
  ModelInfo model = LoopModel();
  model.max_executions = 1;
  TracingObserver tracing(model);
  tracing.OnSubgraphBegin(2, nullptr);  // No such subgraph.
  tracing.OnJobBegin(0, 0, nullptr);    // Outside its subgraph.
  tracing.OnSubgraphBegin(0, nullptr);
  tracing.OnSubgraphBegin(0, &model);  // One too many.
  tracing.OnJobBegin(0, 3, nullptr);   // No such op.
  tracing.OnJobEnd(0, 0, nullptr);     // Never began.
  tracing.OnSubgraphEnd(0, nullptr);
  EXPECT_EQ(tracing.missed(), 5U);
  EXPECT_EQ(rig.Spans().size(), 1U);
  ASSERT_EQ(rig.seen.counters.size(), 1U);
  EXPECT_EQ(std::get<int64_t>(rig.seen.counters[0].value), 5);
}

TEST(Observers, ServeManyThreadsWhileTimesAreTaken) {
  Rig rig;
  ModelInfo model = LoopModel();
  model.max_executions = 8;
  TracingObserver tracing(model);
  ExecTimeObserver timing(model);
  ObserverList list;
  list.Add(tracing);
  list.Add(timing);
  std::vector<std::thread> threads(4);
  for (std::thread& thread : threads) {
    thread = std::thread([&list, key = &thread] {
      for (int i = 0; i < 200; ++i) {
        list.OnSubgraphBegin(0, key);
        list.OnJobBegin(0, 0, key);
        list.OnJobEnd(0, 0, key);
        list.OnSubgraphEnd(0, key);
      }
    });
  }
  ExecTimeTable table;
  for (std::thread& thread : threads) {
    timing.MergeInto(table);
    thread.join();
  }
  timing.MergeInto(table);
  EXPECT_GE(table.Lookup("cpu", "Conv2D", false, 1000), 0);
  EXPECT_EQ(tracing.missed() + timing.missed(), 0U);
  EXPECT_EQ(rig.Spans().size(), 1600U);
  EXPECT_EQ(rig.Faults(), "");
}

// Runs the job "Add", and returns a bound on its microseconds.
int64_t SleepInAdd(Observer& observer, int ms) {
  const auto before = std::chrono::steady_clock::now();
  observer.OnSubgraphBegin(1, nullptr);
  observer.OnJobBegin(1, 0, nullptr);
  if (ms > 0) std::this_thread::sleep_for(std::chrono::milliseconds(ms));
  observer.OnJobEnd(1, 0, nullptr);
  observer.OnSubgraphEnd(1, nullptr);
  return (std::chrono::steady_clock::now() - before) /
             std::chrono::microseconds(1) +
         1;
}

TEST(ExecTimeObserver, GivesTheMeanAfterWarmUpWithoutARecording) {
  ExecTimeObserver timing(LoopModel(), /*warmup=*/1);
  SleepInAdd(timing, 50);
  const int64_t bound = (SleepInAdd(timing, 2) + SleepInAdd(timing, 4)) / 2;
  ExecTimeTable table;
  timing.MergeInto(table);
  EXPECT_GE(table.Lookup("cpu", "Add", false, 100), 3000);
  EXPECT_LE(table.Lookup("cpu", "Add", false, 100), bound);
  EXPECT_EQ(table.Lookup("cpu", "Conv2D", false, 1000),
            ExecTimeTable::kNotFound);

  ExecTimeTable later;
  timing.MergeInto(later);
  EXPECT_EQ(later.Lookup("cpu", "Add", false, 100), ExecTimeTable::kNotFound);
}

}  // namespace
}  // namespace ringtrace::test
