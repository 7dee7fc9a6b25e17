// What `ringtrace report` says of competing sessions, beside what their threads
// measured themselves: by a stopwatch around each call, by their CPU clocks,
// and by getrusage.
//
//   bench_truth FOLDER RINGTRACE_COMMAND

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "bench/pages.h"
#include "bench/recording.h"
#include "simdjson.h"

#ifdef MODELS
#include "bench/real_model.h"
#endif

namespace ringtrace::bench {
namespace {

constexpr int kRuns = 200;

// Does one run, and returns the page faults of its workers.
using Runner = std::function<double()>;

struct Player {
  const char* session;
  std::function<Runner(const char* session)> load;
};

struct Case {
  const char* name;
  bool one_core;
  bool busy_thread;
  std::vector<Player> players;
};

struct Truth {
  double wall_us = 0;
  double cpu_us = 0;
  double faults = 0;
};

double OwnFaults() {
  rusage usage = {};
  getrusage(RUSAGE_THREAD, &usage);
  return static_cast<double>(usage.ru_minflt + usage.ru_majflt);
}

void Compute() {
  for (int i = 0; i < 150'000; ++i) Keep(i);
}

// A thread that touches pages when it is told to, and records nothing.
class Pool {
 public:
  explicit Pool(size_t pages) : pages_(pages), thread_([this] { Work(); }) {}
  ~Pool() {
    state_ = kQuit;
    thread_.join();
  }

  void Begin() { state_ = kBusy; }
  // Returns its faults.
  double Await() {
    while (state_ == kBusy) std::this_thread::yield();
    return faults_;
  }

 private:
  enum State { kIdle, kBusy, kQuit };

  void Work() {
    for (; state_ != kQuit; std::this_thread::yield()) {
      if (state_ != kBusy) continue;
      const double before = OwnFaults();
      pages_.Touch();
      pages_.Forget();
      faults_ = OwnFaults() - before;
      state_ = kIdle;
    }
  }

  const Pages pages_;
  std::atomic<State> state_{kIdle};
  double faults_ = 0;
  std::thread thread_;
};

// Forty ops that compute, of which one also touches `pages`, as does a worker.
Runner LoadNetwork(const char* name, size_t pages, bool with_pool) {
  const auto session = std::make_shared<Session>(name);
  const Subgraph main = session->AddSubgraph("main");
  std::vector<Op> ops(40);
  for (Op& op : ops) op = main.AddOp("Conv2D");
  const auto memory = pages > 0 ? std::make_shared<Pages>(pages) : nullptr;
  const auto pool = with_pool ? std::make_shared<Pool>(pages) : nullptr;
  return [session, main, ops, memory, pool] {
    double worker_faults = 0;
    RINGTRACE_RUN(run, main);
    for (size_t i = 0; i < ops.size(); ++i) {
      RINGTRACE_OP(run, ops[i]);
      Compute();
      if (i != 30 || memory == nullptr) continue;
      if (pool != nullptr) pool->Begin();
      memory->Touch();
      memory->Forget();
      if (pool != nullptr) worker_faults = pool->Await();
    }
    return worker_faults;
  };
}

Runner LoadQuiet(const char* name) { return LoadNetwork(name, 0, false); }
Runner LoadFaulty(const char* name) { return LoadNetwork(name, 500, false); }
Runner LoadPooled(const char* name) { return LoadNetwork(name, 500, true); }

Runner LoadWithoutOps(const char* name) {
  const auto session = std::make_shared<Session>(name);
  return [session, main = session->AddSubgraph("main")] {
    RINGTRACE_RUN(run, main);
    for (int i = 0; i < 40; ++i) Compute();
    return 0.0;
  };
}

#ifdef MODELS
Player Real(const char* session, const char* path) {
  return {session, [path](const char* name) -> Runner {
            return [real = std::make_shared<RealModel>(name, path)] {
              real->model.Invoke();
              return 0.0;
            };
          }};
}
#endif

std::vector<Case> Cases() {
  return {
      {"A quiet core", true, false, {{"faulty", LoadFaulty}}},
      {"A busy thread on the core", true, true, {{"faulty", LoadFaulty}}},
      {"Two sessions on one core",
       true,
       false,
       {{"faulty", LoadFaulty}, {"quiet", LoadQuiet}}},
      {"Two sessions on two cores",
       false,
       false,
       {{"faulty", LoadFaulty}, {"quiet", LoadQuiet}}},
      {"Two without ops on one core",
       true,
       false,
       {{"first", LoadWithoutOps}, {"second", LoadWithoutOps}}},
      {"A pool of two threads", false, false, {{"pooled", LoadPooled}}},
#ifdef MODELS
      {"Two real models on one core",
       true,
       false,
       {Real("face", kFaceModel), Real("hand", kHandModel)}},
#endif
  };
}

Truth Play(const Runner& run, bool one_core) {
  if (one_core) PinToFirstCore();
  run();  // The warm-up.
  // Reading the CPU clock can cost the core, so it is not done for each run.
  Truth truth = {0, -Nanoseconds(CLOCK_THREAD_CPUTIME_ID) / 1000, -OwnFaults()};
  for (int i = 0; i < kRuns; ++i) {
    const double begin_ns = Nanoseconds();
    truth.faults += run();
    truth.wall_us += (Nanoseconds() - begin_ns) / 1000;
  }
  truth.faults += OwnFaults();
  truth.cpu_us += Nanoseconds(CLOCK_THREAD_CPUTIME_ID) / 1000;
  return truth;
}

std::vector<Truth> Record(const Case& test, const char* usage,
                          const std::string& prefix) {
  Options options;
  options.output = prefix;
  options.formats = "capture";
  options.usage = usage;
  options.warmup = 1;
  Require(Start(options));
  std::vector<Runner> runners;
  runners.reserve(test.players.size());
  for (const Player& player : test.players)
    runners.push_back(player.load(player.session));
  std::atomic<bool> done{!test.busy_thread};
  std::thread busy([&done] {
    PinToFirstCore();
    while (!done) Compute();
  });
  std::vector<std::future<Truth>> played;
  played.reserve(runners.size());
  for (const Runner& run : runners) {
    played.push_back(std::async(std::launch::async, Play, run, test.one_core));
  }
  std::vector<Truth> truths;
  truths.reserve(played.size());
  for (std::future<Truth>& truth : played) truths.push_back(truth.get());
  done = true;
  busy.join();
  Require(Stop());
  return truths;
}

std::string OutputOf(const std::string& command) {
  // NOLINTNEXTLINE(cert-env33-c): the report is read as a user would read it.
  std::FILE* const pipe = popen(command.c_str(), "r");
  std::string text;
  for (int c = 0; pipe != nullptr && (c = std::fgetc(pipe)) != EOF;) {
    text += static_cast<char>(c);
  }
  if (pipe == nullptr || pclose(pipe) != 0) Fail(command + " failed");
  return text;
}

void PrintRow(const Case& test, const char* session, const Truth& truth,
              simdjson::dom::element report) {
  const auto rows = [&](const char* list) {
    std::vector<simdjson::dom::element> found;
    for (const simdjson::dom::element row :
         simdjson::dom::array(report[list])) {
      if (std::string_view(row["session_name"]) == session)
        found.push_back(row);
    }
    return found;
  };
  // A sum over the covered calls, scaled to all calls. -1 if it is unknown.
  const auto scaled = [](simdjson::dom::element row, const char* key) {
    return row[key].is_null() ? -1
                              : double{row[key]} * double{row["count"]} /
                                    double{row["covered"]};
  };
  const simdjson::dom::element runs = rows("sessions").at(0);
  double least_covered = rows("ops").empty() ? -1 : kRuns;
  double faults = rows("ops").empty() ? scaled(runs, "page_faults") : 0;
  for (const simdjson::dom::element op : rows("ops")) {
    least_covered = std::min(least_covered, double{op["covered"]});
    faults += std::max(scaled(op, "page_faults"), 0.0);
  }
  std::printf("truth\t%s\t%s\t%s\t%f\t%f\t%f\t%f\t%f\t%f\t%f\t%f\t%d\n",
              test.name, session, std::string(runs["usage_source"]).c_str(),
              double{runs["total_us"]}, truth.wall_us,
              double{rows("subgraphs").at(0)["self_us"]},
              scaled(runs, "on_core_us"), truth.cpu_us, faults, truth.faults,
              least_covered, kRuns);
}

void CompareAll(const std::string& folder, const std::string& command) {
  const std::string ask =
      "'" + command + "' report --format json '" + folder + "/truth.rtrace'";
  for (const Case& test : Cases()) {
    for (const char* usage : {"auto", "sampled"}) {
      const std::vector<Truth> truths = Record(test, usage, folder + "/truth");
      simdjson::dom::parser parser;
      const simdjson::dom::element report = parser.parse(OutputOf(ask));
      for (size_t i = 0; i < truths.size(); ++i) {
        PrintRow(test, test.players[i].session, truths[i], report);
      }
    }
  }
}

}  // namespace
}  // namespace ringtrace::bench

int main(int argc, char** argv) {
  if (argc != 3)
    ringtrace::bench::Fail("usage: bench_truth FOLDER RINGTRACE_COMMAND");
  try {
    ringtrace::bench::CompareAll(argv[1], argv[2]);
  } catch (const std::exception& error) {
    ringtrace::bench::Fail(error.what());
  }
}
