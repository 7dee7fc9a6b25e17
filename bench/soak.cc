// Records many spans in block mode, and prints the peak memory of the process.
// It fails unless the statistics hold every span. RINGTRACE_OUTPUT and
// RINGTRACE_FORMATS say what is written.
//
//   bench_soak THREADS MILLIONS_OF_SPANS [SPANS_PER_RUN]

#include <cstdlib>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "bench/recording.h"

int main(int argc, char** argv) {
  namespace bench = ringtrace::bench;
  const int threads = argc >= 3 ? std::atoi(argv[1]) : 0;
  const int64_t spans = argc >= 3 ? std::atoll(argv[2]) * 1'000'000 : 0;
  const int per_run = argc >= 4 ? std::atoi(argv[3]) : 125;
  if (threads < 1 || spans < 1 || per_run < 1) {
    bench::Fail("usage: bench_soak THREADS MILLIONS_OF_SPANS [SPANS_PER_RUN]");
  }
  const int64_t runs = spans / per_run / threads;

  ringtrace::Options options;
  options.overflow = "block";
  bench::Require(ringtrace::Start(options));
  std::vector<std::thread> pool(static_cast<size_t>(threads));
  for (std::thread& thread : pool) {
    thread = std::thread([runs, per_run] {
      const bench::Network network(per_run - 1);
      for (int64_t i = 0; i < runs; ++i) network.RunEmpty();
    });
  }
  for (std::thread& thread : pool) thread.join();

  // A capture alone has no statistics, and a large graph's snapshot would be
  // much of the memory.
  const char* formats = std::getenv("RINGTRACE_FORMATS");
  if (argc < 4 &&
      (formats == nullptr || std::string_view(formats) != "capture")) {
    bench::RequireSpans(static_cast<uint64_t>(runs * per_run * threads));
  }
  bench::Require(ringtrace::Stop());
  bench::Print(std::string("memory/") + argv[1] + "/" + argv[2] +
                   (argc >= 4 ? "/graph" : ""),
               bench::PeakMebibytes());
}
