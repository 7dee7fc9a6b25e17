// What the kernel's records add to a page fault and to a context switch: the
// same loops with them and without, in turns.
//
//   bench_kernel_cost

#include <sched.h>

#include <atomic>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "bench/pages.h"
#include "bench/recording.h"

namespace ringtrace::bench {
namespace {

constexpr int kEvents = 4000;

double FaultNs() {
  const Pages pages(kEvents);
  RINGTRACE_SCOPE("faults");
  const double begin_ns = Nanoseconds();
  pages.Touch();
  return (Nanoseconds() - begin_ns) / kEvents;
}

// Two threads on one core hand it to each other.
double SwitchNs() {
  std::atomic<int> turn{-2};
  double ns = 0;
  const auto play = [&](int side) {
    RINGTRACE_SCOPE("switches");
    PinToFirstCore();
    ++turn;
    while (turn < 0) sched_yield();
    const double begin_ns = Nanoseconds();
    for (int next = side; next < kEvents; next += 2) {
      while (turn != next) sched_yield();
      ++turn;
    }
    if (side == 0) ns = (Nanoseconds() - begin_ns) / kEvents;
  };
  std::thread first(play, 0);
  std::thread second(play, 1);
  first.join();
  second.join();
  return ns;
}

void Compare(const std::string& key, const std::function<double()>& measure) {
  const auto with = [&measure](const char* usage) {
    Options options;
    options.formats = "none";
    options.usage = usage;
    Require(Start(options));
    const double ns = measure();
    Require(Stop());
    return ns;
  };
  std::vector<double> ratios;
  std::vector<double> plain;
  for (int round = 0; round < Rounds(60); ++round) {
    double watched_ns = round % 2 == 0 ? with("kernel") : 0;
    plain.push_back(with("sampled"));
    if (round % 2 != 0) watched_ns = with("kernel");
    ratios.push_back(watched_ns / plain.back());
  }
  PrintMedian(key, ratios);
  Print(key + "/ns", Quantile(plain, 0.5));
}

}  // namespace
}  // namespace ringtrace::bench

int main() {
  ringtrace::bench::Compare("fault", ringtrace::bench::FaultNs);
  ringtrace::bench::Compare("switch", ringtrace::bench::SwitchNs);
}
