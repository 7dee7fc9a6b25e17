#include "bench/bursts.h"

#include <sched.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <thread>

namespace ringtrace::bench {
namespace {

constexpr int kBurstRounds = 31;
// A round adds up its bursts, so that rare costs are not lost in the median.
constexpr int kBurstsPerRound = 4;

// Each thread gets a core of its own, or two might only take turns. The last
// cores, since on a board those are mostly the big ones.
void PinToCore(int thread) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) != 0) return;
  int to_skip = thread % CPU_COUNT(&cores);
  for (size_t core = 0; core < CPU_SETSIZE; ++core) {
    const size_t from_last = CPU_SETSIZE - 1 - core;
    if (CPU_ISSET(from_last, &cores) && to_skip-- != 0) {
      CPU_CLR(from_last, &cores);
    }
  }
  sched_setaffinity(0, sizeof(cores), &cores);
}

void AddBurst(const Subject& subject, int threads, bool singly,
              std::vector<Burst>& bursts) {
  std::atomic<int> arrivals = 0;
  std::atomic<int> running = threads;
  const size_t first = bursts.size();
  for (int i = 0; i < threads; ++i) {
    bursts.emplace_back(i, threads, subject.spans, singly, arrivals);
  }
  std::vector<std::thread> pool;
  for (size_t i = first; i < bursts.size(); ++i) {
    pool.emplace_back([&, i] {
      PinToCore(bursts[i].thread());
      subject.record(bursts[i]);
      --running;
    });
  }
  while (running != 0) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    subject.drain();
  }
  for (std::thread& thread : pool) thread.join();
  subject.drain();
  subject.reset();
}

std::vector<Burst> RunRound(const Subject& subject, int threads, bool singly) {
  std::vector<Burst> bursts;
  for (int i = 0; i < kBurstsPerRound; ++i) {
    AddBurst(subject, threads, singly, bursts);
  }
  return bursts;
}

double MeanRatio(const Subject& subject, int threads) {
  double floor_ns = 0;
  double subject_ns = 0;
  for (const Burst& burst : RunRound(subject, threads, false)) {
    floor_ns += burst.floor().ns;
    subject_ns += burst.subject().ns;
  }
  return subject_ns / floor_ns;
}

double TailRatio(const Subject& subject, int threads) {
  std::vector<double> floor;
  std::vector<double> spans;
  for (const Burst& burst : RunRound(subject, threads, true)) {
    floor.insert(floor.end(), burst.floor().ticks.begin(),
                 burst.floor().ticks.end());
    spans.insert(spans.end(), burst.subject().ticks.begin(),
                 burst.subject().ticks.end());
  }
  // Timing adds one read to the floor's two. Left in, it would pull every ratio
  // towards 1.
  const double timing = Quantile(floor, 0.5) / 3;
  // A counter too coarse to see the floor still has a resolution of one tick.
  return std::max(Quantile(spans, 0.999) - timing, 1.0) /
         std::max(Quantile(floor, 0.999) - timing, 1.0);
}

struct Figure {
  std::string key;
  std::function<double()> measure;  // One round.
  std::vector<double> ratios;
};

// The rounds of all figures are shuffled together, so that a slow spell of the
// machine does not fall on one of them.
void MeasureInterleaved(std::vector<Figure>& figures) {
  std::vector<Figure*> rounds;
  for (Figure& figure : figures) {
    figure.measure();  // A warm-up.
    rounds.insert(rounds.end(), static_cast<size_t>(Rounds(kBurstRounds)),
                  &figure);
  }
  std::shuffle(rounds.begin(), rounds.end(), std::random_device());
  for (Figure* figure : rounds) figure->ratios.push_back(figure->measure());
  for (const Figure& figure : figures) PrintMedian(figure.key, figure.ratios);
}

std::vector<Subject> Named(const std::vector<Subject>& subjects,
                           const std::vector<std::string>& names) {
  std::vector<Subject> chosen;
  for (const std::string& name : names) {
    const auto found = std::find_if(
        subjects.begin(), subjects.end(),
        [&](const Subject& subject) { return subject.name == name; });
    if (found == subjects.end()) Fail("nothing is called " + name);
    chosen.push_back(*found);
  }
  return chosen;
}

}  // namespace

Burst::Burst(int thread, int threads, int spans, bool singly,
             std::atomic<int>& arrivals)
    : thread_(thread), threads_(threads), spans_(spans), arrivals_(&arrivals) {
  if (!singly) return;
  floor_.ticks.resize(static_cast<size_t>(spans));
  subject_.ticks.resize(static_cast<size_t>(spans));
}

void Burst::MeetOtherThreads() {
  ++*arrivals_;
  ++meetings_;
  while (*arrivals_ < meetings_ * threads_) std::this_thread::yield();
}

void MeasureBursts(std::vector<Subject> subjects, int argc, char** argv) {
  const std::string mode = argc > 1 ? argv[1] : "";
  if (mode != "mean" && mode != "tail") Fail("usage: mean|tail [NAME...]");
  if (argc > 2) subjects = Named(subjects, {argv + 2, argv + argc});
  std::vector<Figure> figures;
  for (const Subject& subject : subjects) {
    if (mode == "tail") {
      figures.push_back({"tail/" + subject.name,
                         [&subject] { return TailRatio(subject, 1); },
                         {}});
      continue;
    }
    for (int threads = 1; threads <= Subject::kMaxThreads; ++threads) {
      figures.push_back(
          {"mean/" + subject.name + "/" + std::to_string(threads),
           [&subject, threads] { return MeanRatio(subject, threads); },
           {}});
    }
  }
  MeasureInterleaved(figures);
}

}  // namespace ringtrace::bench
