// Costs that show only in a whole recording: the wall time of lossless output,
// a network of tiny ops, and the idle flusher. Files are written below FOLDER.
//
//   bench_whole_cost floor
//   bench_whole_cost lossless FOLDER [FORMATS...]
//   bench_whole_cost tiny|idle FOLDER

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "bench/recording.h"
#include "bench/slowdown.h"

namespace ringtrace::bench {
namespace {

constexpr int kOpsPerRun = 500;

// The median of short stretches: an interruption would raise a mean, and so
// lower the ratios.
double FloorNs() {
  constexpr int kStretch = 16384;
  std::vector<double> ns(64);
  for (double& each : ns) each = TimeRepeats(kStretch, [] { Floor(); });
  return Quantile(ns, 0.5) / kStretch;
}

// From the first op until the files are complete.
void MeasureLossless(const std::string& folder,
                     std::vector<std::string> formats) {
  constexpr int kRuns = 8000;  // Sixty times what a ring holds.
  if (formats.empty())
    formats = {"capture", "snpe", "perfetto", kDefaultFormats};
  const Network network(kOpsPerRun);
  std::map<std::string, std::vector<double>> ratios;
  for (int round = Rounds(15); round != 0; --round) {
    for (const std::string& each : formats) {
      const double floor_ns = FloorNs() * kRuns * kOpsPerRun;
      Recording recording(folder, each.c_str(), "block");
      const double begin_ns = Nanoseconds();
      for (int i = 0; i < kRuns; ++i) network.RunEmpty();
      recording.Finish();
      ratios[each].push_back((Nanoseconds() - begin_ns) / floor_ns);
    }
    std::rotate(formats.begin(), formats.begin() + 1, formats.end());
  }
  for (const auto& [each, values] : ratios) {
    PrintMedian("lossless/" + each, values);
  }
}

// Independent multiply-adds, as in a real kernel. A chain of dependent ones
// would leave the processor idle units to hide the recording in.
__attribute__((noinline)) void TinyKernel(std::vector<float>& values) {
  for (float& value : values) value = value * 0.5F + 1;
  Keep(values.data());
}

void MeasureTiny(const std::string& folder) {
  constexpr double kOpNs = 300;
  const Network network(kOpsPerRun);
  std::vector<float> values(256);
  const auto bare = [&] {
    for (int i = 0; i < kOpsPerRun; ++i) TinyKernel(values);
  };
  const auto traced = [&] {
    RINGTRACE_RUN(run, network.main);
    for (const Op op : network.ops) {
      RINGTRACE_STEP(run, op);
      TinyKernel(values);
    }
  };
  const auto op_ns = [&] {
    std::vector<double> ns(101);
    for (double& each : ns) each = TimeRepeats(1, bare);
    return Quantile(ns, 0.5) / kOpsPerRun;
  };
  for (int i = 0; i < 4; ++i) {
    const double size = static_cast<double>(values.size()) * kOpNs / op_ns();
    values.resize(static_cast<size_t>(size) + 1);
  }
  Print("tiny/op_ns", op_ns());

  const auto compare = [&](const char* key, const char* formats, int rounds,
                           int runs, bool lasting) {
    constexpr int kWarmUp = 20;
    const auto on = [&] {
      const Recording recording(folder, formats, lasting ? "block" : "drop");
      TimeRepeats(kWarmUp, traced);
      const double ns = TimeRepeats(runs, traced);
      // What is still in the ring is a debt that a longer job would pay.
      return lasting ? ns + TimeRepeats(1, [] { Require(Flush()); }) : ns;
    };
    const auto off = [&] {
      TimeRepeats(kWarmUp, bare);
      return TimeRepeats(runs, bare);
    };
    PrintSlowdown(key, Rounds(rounds), on, off);
  };
  // The first fits the ring. The others show whether the flusher keeps up.
  compare("tiny/burst", kDefaultFormats, 120, 200, false);
  compare("tiny/lasting", kDefaultFormats, 12, 4000, true);
  compare("tiny/capture", "capture", 24, 4000, true);
}

void MeasureIdle(const std::string& folder) {
  constexpr unsigned kSeconds = 20;  // Takes in the refresh of the reports.
  const Network network(kOpsPerRun);
  const Recording recording(folder, kDefaultFormats, "drop");
  for (int i = 0; i < 10; ++i) network.RunEmpty();
  Require(Flush());
  rusage before = {};
  rusage after = {};
  double used_ns = 0;
  // The first pass lets the flusher settle, and faults in this code.
  for (const unsigned seconds : {1U, kSeconds}) {
    getrusage(RUSAGE_SELF, &before);
    const double begin_ns = Nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
    sleep(seconds);
    used_ns = Nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - begin_ns;
    getrusage(RUSAGE_SELF, &after);
  }
  Print("idle/percent", 100 * used_ns / (kSeconds * 1e9));
  Print("idle/faults", static_cast<double>(after.ru_minflt - before.ru_minflt +
                                           after.ru_majflt - before.ru_majflt));
}

}  // namespace
}  // namespace ringtrace::bench

int main(int argc, char** argv) {
  namespace bench = ringtrace::bench;
  const std::string part = argc > 1 ? argv[1] : "";
  if (part == "floor") {
    bench::Print("floor", bench::FloorNs());
  } else if (part == "lossless" && argc >= 3) {
    bench::MeasureLossless(argv[2], {argv + 3, argv + argc});
  } else if (part == "tiny" && argc == 3) {
    bench::MeasureTiny(argv[2]);
  } else if (part == "idle" && argc == 3) {
    bench::MeasureIdle(argv[2]);
  } else {
    bench::Fail(
        "usage: floor | lossless FOLDER [FORMATS...] | tiny|idle FOLDER");
  }
}
