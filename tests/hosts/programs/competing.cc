// Hosts whose threads compete, and hosts that mind being watched by the kernel.

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <atomic>
#include <cstddef>
#include <cstring>
#include <fstream>
#include <iterator>

#include "bench/pages.h"
#include "ringtrace/ringtrace.h"
#include "tests/hosts/programs/host.h"

namespace ringtrace::test {
namespace {

using bench::Pages;

struct OneOp {
  explicit OneOp(const char* name) : session(name) {}

  template <typename Work>
  void Run(Work work) const {
    RINGTRACE_RUN(run, main);
    RINGTRACE_OP(run, op);
    work();
  }

  Session session;
  Subgraph main = session.AddSubgraph("main");
  Op op = main.AddOp("op");
};

// The first run may begin before its thread is watched.
void WarmUp(const OneOp& net) {
  net.Run([] {});
  Flush();
  Flush();
}

int64_t CpuUs() {
  timespec time = {};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return int64_t{time.tv_sec} * 1'000'000 + time.tv_nsec / 1000;
}

// The bytes of the kernel's rings in this process.
int64_t LockedBytes() {
  int64_t bytes = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("perf_event") == std::string::npos) continue;
    size_t dash = 0;
    const uint64_t begin = std::stoull(line, &dash, 16);
    bytes += static_cast<int64_t>(
        std::stoull(line.substr(dash + 1), nullptr, 16) - begin);
  }
  return bytes;
}

// For all threads, those of ringtrace included.
bool FilterPerfEvents(uint32_t action) {
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, action),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program = {std::size(rules), rules};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                 SECCOMP_FILTER_FLAG_TSYNC, &program) == 0;
}

// On one core, "loud" takes 2,000 faults while the op of "quiet" spins. That
// one then sleeps.
HOST_SCENARIO(TwoSessionsOnOneCore) {
  HOST_CHECK(Start().ok);
  bench::PinToFirstCore();
  const OneOp nets[] = {OneOp("loud"), OneOp("quiet")};
  const Pages pages(2000);
  std::atomic<int> stage{0};
  const Threads threads(2, [&](int i) {
    WarmUp(nets[i]);
    ++stage;
    while (stage < 2) SleepMs(1);
    const int64_t begin_us = CpuUs();
    nets[i].Run([&] {
      if (i == 1) ++stage;
      while (stage < 3) {
      }
      if (i == 0) pages.Touch();
      while (CpuUs() < begin_us + 100'000 || (i == 1 && stage < 4)) {
      }
      ++stage;
      if (i == 1) SleepMs(50);
    });
    Tell(i == 0 ? "loud" : "quiet", CpuUs() - begin_us);
  });
}

// The op reads into 500 fresh pages, so that the kernel takes the faults.
HOST_SCENARIO(ReadsIntoFreshPages) {
  const OneOp net("reader");
  const int zeros = open("/dev/zero", O_RDONLY);
  WarmUp(net);
  for (int i = 0; i < 5; ++i) {
    const Pages pages(500);
    net.Run([&] { HOST_CHECK(read(zeros, pages.data(), pages.bytes()) > 0); });
  }
}

// After a silence, a thread that records nothing takes 1,000 faults for the op.
HOST_SCENARIO(HasAWorker) {
  const OneOp net("pooled");
  const Pages pages(1000);
  std::atomic<int> stage{0};
  WarmUp(net);
  SleepMs(Count());
  const Threads worker(1, [&](int) {
    while (stage == 0) SleepMs(1);
    pages.Touch();
    stage = 2;
  });
  SleepMs(150);  // The flusher looks for new threads at least this often.
  Flush();
  net.Run([&] {
    stage = 1;
    while (stage != 2) SleepMs(1);
  });
}

HOST_SCENARIO(HasManyThreadsAndForks) {
  HOST_CHECK(Start().ok);
  const int64_t alone = LockedBytes();
  Tell("alone", alone);
  std::atomic<int> recorded{0};
  std::atomic<bool> done{false};
  {
    const Threads threads(Count(), [&](int) {
      RecordWork(1);
      ++recorded;
      while (!done) SleepMs(50);
    });
    while (recorded < Count()) SleepMs(10);
    for (int i = 0; i < 10; ++i) Flush();
    Tell("crowded", LockedBytes());
    done = true;
  }
  for (int i = 0; i < 500 && LockedBytes() > alone; ++i) {
    SleepMs(10);
    Flush();
  }
  Tell("after", LockedBytes());
  const pid_t child = fork();
  if (child == 0) {
    HOST_CHECK(LockedBytes() == 0);
    _exit(kHostStatus);
  }
  AwaitChild(child);
  Stop();
  Tell("stopped", LockedBytes());
}

HOST_SCENARIO(RecordsInACrowdThatLeaves) {
  const OneOp net("late");
  std::atomic<int> stage{0};
  {
    const Threads crowd(90, [&stage](int) {
      RecordWork(1);
      ++stage;
      while (stage <= 90) SleepMs(5);
    });
    while (stage < 90) SleepMs(5);
    for (int i = 0; i < 10; ++i, SleepMs(20)) Flush();
    WarmUp(net);
    ++stage;
  }
  for (int i = 0; i < 30; ++i, SleepMs(10)) net.Run([] { SleepMs(1); });
}

// While its threads come and go, it looks for a descriptor of the kernel's.
HOST_SCENARIO(LooksForOurDescriptors) {
  Tell("private", syscall(/*close_range*/ 436, ~0U, ~0U, 0) == 0 ? 1 : 0);
  std::atomic<bool> done{false};
  const Threads looker(1, [&done](int) {
    for (int fd = 0; !done; fd = (fd + 1) % 8) {
      char target[64] = {};
      const std::string path = "/proc/self/fd/" + std::to_string(fd);
      HOST_CHECK(readlink(path.c_str(), target, sizeof(target) - 1) < 0 ||
                 std::strstr(target, "perf_event") == nullptr);
    }
  });
  for (int i = 0; i < 30; ++i) {
    std::thread(RecordWork, 1).join();
    SleepMs(10);
  }
  done = true;
}

// "kill" or "refuse", and "early" or "late".
HOST_SCENARIO(HasASeccompFilter) {
  if (std::string(Argument(1)) == "late") HOST_CHECK(Start().ok);
  if (!FilterPerfEvents(std::string(Argument(0)) == "kill"
                            ? SECCOMP_RET_KILL_PROCESS
                            : SECCOMP_RET_ERRNO | EPERM)) {
    return Tell("unable", 1);
  }
  const OneOp net("filtered");
  const Pages pages(100);
  Threads(1, [&](int) {
    WarmUp(net);
    net.Run([&pages] { pages.Touch(); });
  });
}

HOST_SCENARIO(IsStartedByALargeProgram) {
  if (Count() > 0) {
    const Pages pages(static_cast<size_t>(Count()) * (1 << 20) /
                      static_cast<size_t>(getpagesize()));
    pages.Touch();
    execl("/proc/self/exe", "host", "IsStartedByALargeProgram", "0", nullptr);
  }
  const Pages pages(2000);
  OneOp("small").Run([&pages] { pages.Touch(); });
  Stop();
  Tell("peak", StatusKb("VmHWM:"));
}

}  // namespace
}  // namespace ringtrace::test
