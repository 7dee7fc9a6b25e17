// A host whose allocations can be made to fail, ringtrace's among them.
//
//   host_starved each STRIDE       fails every STRIDEth allocation, one a
//   process host_starved soak SEED ROUNDS  does a random mix of what hosts do

#include <pthread.h>

#include <atomic>
#include <csignal>
#include <cstring>
#include <fstream>
#include <new>
#include <random>

#include "ringtrace/listener.h"
#include "ringtrace/packets.h"
#include "ringtrace/ringtrace.h"
#include "tests/hosts/programs/host.h"

namespace {

// The allocation that finds it at 0 fails, and with `for_good` all after it.
std::atomic<int64_t> countdown{-1};
std::atomic<bool> armed{false};
std::atomic<bool> for_good{false};
thread_local int own_countdown = -1;  // The same for one thread, and once.

}  // namespace

void* operator new(size_t size) {
  const int64_t left = armed ? countdown-- : 1;
  if (left == 0 || (left < 0 && for_good) ||
      (own_countdown >= 0 && own_countdown-- == 0)) {
    throw std::bad_alloc();
  }
  void* const memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void* operator new(size_t size, const std::nothrow_t& /*unused*/) noexcept {
  return std::malloc(size);
}

// Not inlined, or GCC takes the free for a mismatch.
__attribute__((noinline)) void operator delete(void* memory) noexcept {
  std::free(memory);
}
void operator delete(void* memory, size_t /*size*/) noexcept {
  operator delete(memory);
}

namespace ringtrace::test {
namespace {

constexpr int kNeverFailed = kHostStatus + 1;

// Returns how many spans it has recorded.
int LoadAndRun(const char* name, int runs) {
  const Session session(name);
  const Subgraph graph = session.AddSubgraph("graph");
  Op ops[20];
  for (Op& op : ops) op = graph.AddOp("a name too long for a short string");
  for (int i = 0; i < runs; ++i) {
    RINGTRACE_RUN(run, graph);
    for (const Op op : ops) {
      RINGTRACE_OP(run, op);
    }
  }
  return runs * 21;
}

// Every kind of event and call. The host itself allocates nothing here.
void* UseEverything(void* /*unused*/) {
  LoadAndRun("model", 4);
  const Session session("other");
  const Subgraph graph = session.AddSubgraph("graph");
  const Op op = graph.AddOp("op");
  const Token first = Begin(graph);
  const Token second = Begin(graph);
  RINGTRACE_SCOPE("scope");
  RINGTRACE_COUNTER("counter", 1);
  RINGTRACE_ALLOC(&op, 64, "tag");
  RINGTRACE_FREE(&op);
  const Packet task(PacketType::kProcess, Name("node"), 1);
  RINGTRACE_PACKET(task.Stream(Name("in"), 1));
  RINGTRACE_PACKET(task.Stream(Name("out"), 1).Finish());
  End(Begin(first.run(), op));
  End(first);
  End(second);
  const Token finished = FinishedRun(graph, 1000, 2000);
  FinishedOp(finished.run(), op, 1000, 1500);
  End(finished);
  return nullptr;
}

[[noreturn]] void FailOne(int64_t number, bool and_the_rest) {
  countdown = number;
  for_good = and_the_rest;
  armed = true;
  UseEverything(nullptr);
  pthread_t thread = {};
  if (pthread_create(&thread, nullptr, UseEverything, nullptr) == 0)
    pthread_join(thread, nullptr);
  ringtrace_dump(nullptr);
  ringtrace_snapshot([](void*, const ringtrace_span_statistics*) {}, nullptr,
                     nullptr);
  if (number % 3 != 0) ringtrace_stop(nullptr);  // Or else at exit.
  if (number % 3 == 2) {
    armed = false;
    ringtrace_start(nullptr, 0, nullptr);
    UseEverything(nullptr);
  }
  std::exit(countdown >= 0 && number % 3 != 0 ? kNeverFailed : kHostStatus);
}

int StatusOf(pid_t child) {
  int status = 0;
  HOST_CHECK(child > 0 && waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void FailEach(int stride) {
  int64_t number = 0;
  for (int status = 0; status != kNeverFailed; number += stride) {
    for (const bool and_the_rest : {false, true}) {
      const pid_t child = fork();
      if (child == 0) FailOne(number, and_the_rest);
      status = StatusOf(child);
      if (status != kHostStatus && status != kNeverFailed)
        Tell("harmed", std::to_string(number) + ": " + std::to_string(status));
    }
  }
  Tell("allocations", number);
}

int64_t RssKb() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * (getpagesize() / 1024);
}

void Soak(uint32_t seed, int rounds) {
  std::mt19937 random(seed);
  const auto below = [&random](uint32_t limit) {
    return static_cast<int>(random() % limit);
  };
  std::atomic<int> stall_ms{0};
  const Listener listener = Subscribe([&stall_ms](const Event&) {
    if (stall_ms != 0) SleepMs(stall_ms.exchange(0));
  });
  std::atomic<int64_t> recorded{LoadAndRun("first", 1)};
  int64_t early_kb = 0;
  for (int round = 0; round < rounds; ++round) {
    if (round < rounds / 2) early_kb = std::max(early_kb, RssKb());
    const int count = 1 + below(50);
    const int what = below(7);
    if (what == 0) {
      for (int i = 0; i < count; ++i) recorded += LoadAndRun("request", 1);
    } else if (what == 1) {
      Threads(1 + count / 8,
              [&](int) { recorded += LoadAndRun("threaded", 20); });
    } else if (what == 2) {
      stall_ms = count;
    } else if (what == 3) {
      own_countdown = count;
      recorded += LoadAndRun("starved", 3);
      own_countdown = -1;
    } else if (what == 4) {
      HOST_CHECK(Flush().ok);
    } else if (const pid_t child = fork(); child != 0) {
      HOST_CHECK(StatusOf(child) == (what == 5 ? 128 + SIGKILL : kHostStatus));
      if (what == 5) Tell("killed", child);
    } else {
      stall_ms = 0;
      if (what == 6) FailOne(int64_t{count} * 30, count % 2 == 0);
      LoadAndRun("killed", count);
      static_cast<void>(std::raise(SIGKILL));
    }
  }
  Tell("growth_kb", RssKb() - early_kb);
  HOST_CHECK(Stop().ok);
  Unsubscribe(listener);
  Tell("recorded", recorded);
  Tell("parent", getpid());
}

}  // namespace
}  // namespace ringtrace::test

int main(int argc, char** argv) {
  namespace test = ringtrace::test;
  if (argc == 3 && std::strcmp(argv[1], "each") == 0) {
    test::FailEach(std::stoi(argv[2]));
  } else {
    HOST_CHECK(argc == 4);
    test::Soak(static_cast<uint32_t>(std::stoul(argv[2])), std::stoi(argv[3]));
  }
  return test::kHostStatus;
}
