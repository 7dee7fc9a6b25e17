// Threads, recordings, modules and processes that begin and end.

#include <pthread.h>
#include <spawn.h>

#include <atomic>
#include <csignal>
#include <mutex>
#include <utility>

#include "ringtrace/ringtrace.h"
#include "tests/hosts/programs/host.h"

namespace ringtrace::test {
namespace {

void SleepBriefly() {
  std::this_thread::sleep_for(std::chrono::microseconds(50));
}

HOST_SCENARIO(ThreadDestructors) {
  struct Local {
    ~Local() { RINGTRACE_SCOPE("thread_local"); }
  };
  // One key older than ringtrace's, and one younger.
  pthread_key_t keys[2];
  for (pthread_key_t& key : keys) {
    pthread_key_create(&key, [](void*) { RINGTRACE_SCOPE("key"); });
    RecordWork(1);
  }
  // Every other thread records for the first time in a destructor.
  const Threads threads(10, [&](int index) {
    thread_local const Local local;
    for (const pthread_key_t key : keys) pthread_setspecific(key, &local);
    RecordWork(index % 2);
  });
}

HOST_SCENARIO(ShortThreads) {
  int64_t early_kb = 0;
  for (int i = 0; i < Count(); ++i) {
    if (i == Count() / 5) early_kb = StatusKb("VmRSS:");
    std::thread(RecordWork, 1).join();
  }
  Flush();
  Tell("growth_kb", StatusKb("VmRSS:") - early_kb);
}

HOST_SCENARIO(IdleWorker) {
  static std::atomic<bool> recorded;
  std::thread([] {
    RecordWork(1);
    RINGTRACE_SCOPE("for ever");
    for (recorded = true;;) pause();
  }).detach();
  while (!recorded) SleepMs(1);
}

HOST_SCENARIO(MainLeavesFirst) {
  RecordWork(1);
  std::thread([] {
    SleepMs(250);
    RecordWork(1);
  }).detach();
  pthread_exit(nullptr);
}

HOST_SCENARIO(ExitOnAWorker) {
  RINGTRACE_SCOPE("main");
  std::thread([] {
    RecordWork(3);
    std::exit(kHostStatus);
  }).join();
}

// A cancellation is pending through each kind of call, and must wait for the
// host's own cancellation point.
HOST_SCENARIO(Cancel) {
  std::atomic<bool> came_through{false};
  std::thread([&] {
    pthread_cancel(pthread_self());
    RINGTRACE_SCOPE("cancelled");
    const Session session("model");
    RecordWork(1000);
    Flush();
    came_through = true;
    pthread_testcancel();
    HOST_CHECK(false);
  }).join();
  HOST_CHECK(came_through);
}

// Tells when each recording began and ended, for its events to be held against.
HOST_SCENARIO(Cycles) {
  const Session session("model");
  const Subgraph graph = session.AddSubgraph("graph");
  const Op op = graph.AddOp("op");
  std::atomic<int> cycle{0};
  std::atomic<int> passes{0};
  // A thread makes only so many passes between one Start's return and the next.
  // Its ring holds twice that, so no event depends on the flusher's speed.
  constexpr int kMostPasses = 48;
  std::atomic<int> starts{0};
  const Threads threads(8, [&](int) {
    for (int seen = 0, made = 0; cycle < Count(); ++passes) {
      RINGTRACE_RUN(run, graph);
      RINGTRACE_STEP(run, op);
      const Token token = Begin(run, op);
      RINGTRACE_SCOPE("scope");
      ++made;
      do {
        SleepBriefly();
        if (const int now = starts; std::exchange(seen, now) != now) made = 0;
      } while (made >= kMostPasses && cycle < Count());
      End(token);
    }
  });
  const auto now = [] {
    return std::to_string(
        std::chrono::nanoseconds(
            std::chrono::steady_clock::now().time_since_epoch())
            .count());
  };
  for (; cycle < Count(); ++cycle) {
    Options options;
    options.output = std::to_string(cycle);
    Tell(("begin" + options.output).c_str(), now());
    HOST_CHECK(Start(options).ok);
    ++starts;
    for (const int before = passes; passes < before + 17;) SleepBriefly();
    HOST_CHECK(Stop().ok);
    Tell(("end" + options.output).c_str(), now());
  }
}

HOST_SCENARIO(ControlFromManyThreads) {
  const Threads threads(4, [](int) {
    for (int i = 0; i < Count(); ++i) {
      Start();
      RecordWork(10);
      Flush();
      Stop();
    }
  });
}

HOST_SCENARIO(Plugins) {
  for (const int index : {0, 1}) Plugin(Argument(index)).Work();
  const Plugin first(Argument(0));
  const Plugin second(Argument(1));
  RecordWork(1);
  first.Work();
  second.Work();
}

// Children record, then exit or run the shell, in turn.
HOST_SCENARIO(Forks) {
  std::atomic<bool> done{false};
  std::atomic<int> recorded{0};
  RINGTRACE_SCOPE("across");
  {
    const Threads threads(4, [&](int) {
      for (; !done; ++recorded) {
        const Session takes_the_lock("model");
        RecordWork(1);
        SleepBriefly();
      }
    });
    for (int i = 0; i < Count(); ++i) {
      const pid_t child = fork();
      if (child == 0) {
        { RINGTRACE_SCOPE("child"); }
        const Session session("child");
        if (i % 2 == 0) execl("/bin/sh", "sh", "-c", "exit 7", nullptr);
        // A sanitizer's exit minds the threads that the child has lost.
        if (kSanitized) _exit(Stop().ok ? kHostStatus : 1);
        std::exit(kHostStatus);
      }
      AwaitChild(child);
    }
    done = true;
  }
  Tell("recorded", recorded);
}

// The child leaves the spans that were open at the fork, and returns from main.
HOST_SCENARIO(ForkInASpan) {
  const Session session("model");
  const Subgraph graph = session.AddSubgraph("graph");
  const Op op = graph.AddOp("op");
  const auto infer = [&] {
    RINGTRACE_RUN(run, graph);
    RINGTRACE_OP(run, op);
  };
  RecordWork(1);
  pid_t child = 0;
  {
    RINGTRACE_SCOPE("across");
    Flush();  // The flusher is then idle, and holds no sanitizer's lock.
    child = fork();
    if (child == 0) HOST_CHECK(chdir("/") == 0);
    infer();
  }
  if (child == 0) return infer();
  AwaitChild(child);
  Tell("parent", getpid());
  Tell("child", child);
}

void ForkAndAwait() {
  const pid_t child = fork();
  if (child == 0) _exit(kHostStatus);
  AwaitChild(child);
}

HOST_SCENARIO(RecordInForkHandlers) {
  for (int i = 0; i < 2; ++i) {
    pthread_atfork([] { RINGTRACE_SCOPE("prepare"); },
                   [] { RINGTRACE_SCOPE("parent"); },
                   [] { RINGTRACE_SCOPE("child"); });
    RecordWork(1);
  }
  ForkAndAwait();
}

// The usual way to make a lock safe to fork with, and a model loaded under it.
HOST_SCENARIO(LockInForkHandlers) {
  static std::mutex models;
  static std::atomic<bool> forking;
  const auto unlock = [] { models.unlock(); };
  pthread_atfork(
      [] {
        forking = true;
        models.lock();
      },
      unlock, unlock);
  RecordWork(1);
  std::unique_lock lock(models);
  const Threads forker(1, [](int) { ForkAndAwait(); });
  while (!forking) SleepMs(1);
  const Session session("model");
  lock.unlock();
}

HOST_SCENARIO(Spawns) {
  RINGTRACE_SCOPE("across");
  HOST_CHECK(WEXITSTATUS(std::system("exit 7")) == kHostStatus);
  // The new program lists the descriptors that it was left.
  const char* words[] = {"/bin/sh", "-c", "ls -l /proc/$$/fd; exit 7", nullptr};
  char* const* arguments = const_cast<char* const*>(words);
  pid_t child = 0;
  HOST_CHECK(
      posix_spawn(&child, words[0], nullptr, nullptr, arguments, environ) == 0);
  AwaitChild(child);
  child = vfork();
  if (child == 0) {
    execv(words[0], arguments);
    _exit(1);
  }
  AwaitChild(child);
  RecordWork(1);
}

// Records and waits for the test, twice.
HOST_SCENARIO(Pauses) {
  for (int i = 0; i < 2; ++i) {
    RecordWork(Count());
    AwaitTest();
  }
  StopAndTell();
}

HOST_SCENARIO(DiesAfterFlush) {
  RecordWork(10);
  Flush();
  _exit(kHostStatus);
}

HOST_SCENARIO(IsTerminated) {
  RecordWork(10);
  Flush();
  std::raise(SIGTERM);
}

// Stays in a call of the given kind until a handler calls exit.
HOST_SCENARIO(ExitInAHandler) {
  const std::string kind = Argument(0);
  RecordWork(10);
  std::signal(SIGALRM, [](int) { std::exit(kHostStatus); });
  // The first pass allocates, and exit must not interrupt that.
  for (bool armed = false;; armed = true) {
    RINGTRACE_SCOPE("interrupted");
    if (kind == "flush") Flush();
    if (!armed) ualarm(30000, 0);
  }
}

}  // namespace
}  // namespace ringtrace::test
