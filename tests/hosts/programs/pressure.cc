// Hosts whose models come and go, whose outputs are slow, and that die early.

#include <sched.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>

#include "bench/pages.h"
#include "ringtrace/listener.h"
#include "ringtrace/ringtrace.h"
#include "tests/hosts/programs/host.h"

namespace ringtrace::test {
namespace {

void LoadAndRun(int op_count, int runs) {
  const Session session("model");
  const Subgraph graph = session.AddSubgraph("graph");
  std::vector<Op> ops(static_cast<size_t>(op_count));
  for (Op& op : ops) op = graph.AddOp("op");
  for (int i = 0; i < runs; ++i) {
    RINGTRACE_RUN(run, graph);
    for (const Op op : ops) RINGTRACE_STEP(run, op);
  }
}

// Count() loads, one after the other, of a model with so many ops.
HOST_SCENARIO(LoadsAModel) {
  for (int i = 0; i < Count(); ++i) LoadAndRun(std::stoi(Argument(1)), 1);
  StopAndTell();
  Tell("peak_kb", StatusKb("VmHWM:"));
}

// A snapshot waits for the flusher, so no ring is ever full.
HOST_SCENARIO(PausesAfterSteadyWork) {
  for (int done = 0; done < Count(); done += 1000) {
    RecordWork(1000);
    std::vector<SpanStatistics> rows;
    HOST_CHECK(Snapshot(rows).ok);
  }
  AwaitTest();
  StopAndTell();
}

// While a listener holds the outputs up, it records Count() spans, 500 at a
// time.
HOST_SCENARIO(WorksWhileTheOutputsAreStuck) {
  std::atomic<int> stage{0};
  const Listener listener = Subscribe([&stage](const Event&) {
    int first = 0;
    if (!stage.compare_exchange_strong(first, 1)) return;
    while (stage == 1) SleepMs(1);
  });
  RecordWork(1);
  while (stage == 0) SleepMs(1);
  for (int done = 0; done < Count(); done += 500) {
    RecordWork(500);
    SleepMs(5);
  }
  stage = 2;
  StopAndTell();
  Unsubscribe(listener);
}

HOST_SCENARIO(FloodsASlowListener) {
  std::atomic<int> heard{0};
  std::atomic<bool> slow{true};
  const Listener listener = Subscribe([&](const Event&) {
    ++heard;
    if (slow) SleepMs(1);
  });
  for (int i = 0; i < 1000; ++i, SleepMs(1)) RecordWork(1000);
  slow = false;
  StopAndTell();
  Unsubscribe(listener);
  Tell("heard", heard);
}

HOST_SCENARIO(ListensLate) {
  const Session session("model");
  const Subgraph graph = session.AddSubgraph("graph");
  const Op op = graph.AddOp("op");
  std::atomic<int> heard{0};
  std::atomic<int> wrong{0};
  for (int i = 0; i < 10; ++i) {
    RINGTRACE_RUN(run, graph);
    if (i == Count()) {
      Flush();
      Subscribe([&, tid = gettid()](const Event& event) {
        ++heard;
        if (event.warmup || event.tid != static_cast<uint32_t>(tid)) ++wrong;
      });
    }
    RINGTRACE_OP(run, op);
  }
  StopAndTell();
  Tell("heard", heard);
  Tell("wrong", wrong);
}

// The report is spoiled for one Flush only.
HOST_SCENARIO(AsksForResults) {
  const auto tell = [](const char* key, const Result& result) {
    Tell(key, result.ok ? "ok" : result.message);
  };
  RecordWork(1);
  tell("first", Flush());
  const auto size = std::filesystem::file_size("p.table.md");
  std::filesystem::resize_file("p.table.md", size + 1);
  tell("spoiled", Flush());
  tell("dump", Dump());
  std::filesystem::resize_file("p.table.md", size);
  tell("mended", Flush());
  tell("stop", Stop());
}

HOST_SCENARIO(DiesAtOnce) {
  RecordWork(1);
  static_cast<void>(std::raise(SIGKILL));
}

HOST_SCENARIO(HasWorkersThatDie) {
  RecordWork(1);
  Flush();
  for (int i = 0; i < 2; ++i) {
    const pid_t child = fork();
    if (child == 0) DiesAtOnce();
    HOST_CHECK(waitpid(child, nullptr, 0) == child);
  }
}

HOST_SCENARIO(PinsItself) {
  const auto count = [](pid_t tid) {
    cpu_set_t cores = {};
    sched_getaffinity(tid, sizeof(cores), &cores);
    return CPU_COUNT(&cores);
  };
  Tell("first", count(0));
  bench::PinToFirstCore();
  RecordWork(1);
  Flush();
  std::string counts;
  for (const auto& task :
       std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    std::ifstream(task.path() / "comm") >> name;
    const int cores = count(std::stoi(task.path().filename()));
    if (name == "ringtrace" && cores > 0) counts += std::to_string(cores) + ",";
  }
  Tell("ours", counts);
}

}  // namespace
}  // namespace ringtrace::test
