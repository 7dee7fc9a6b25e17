// Keeps many runs open at once, as a server with requests in flight does. Each
// has one op. They end oldest first, or in a random order. in_flight.sh counts
// the flusher's instructions for it.
//
//   bench_in_flight FOLDER OPEN_RUNS RUNS oldest|random

#include <cstdlib>
#include <random>
#include <string_view>
#include <vector>

#include "bench/recording.h"

int main(int argc, char** argv) {
  namespace bench = ringtrace::bench;
  if (argc != 5 || std::atoi(argv[2]) < 1) {
    bench::Fail("usage: bench_in_flight FOLDER OPEN_RUNS RUNS oldest|random");
  }
  std::vector<ringtrace::Token> open(std::strtoul(argv[2], nullptr, 10));
  const size_t runs = std::strtoul(argv[3], nullptr, 10);
  const bool at_random = std::string_view(argv[4]) == "random";

  const bench::Recording recording(argv[1], bench::kDefaultFormats, "block");
  const bench::Network network(1);
  const auto begin_run = [&network] {
    const ringtrace::Token run = ringtrace::Begin(network.main);
    ringtrace::End(ringtrace::Begin(run.run(), network.ops[0]));
    return run;
  };
  for (ringtrace::Token& run : open) run = begin_run();
  std::minstd_rand random(static_cast<uint32_t>(open.size()));
  for (size_t i = 0; i < runs; ++i) {
    ringtrace::Token& run = open[(at_random ? random() : i) % open.size()];
    ringtrace::End(run);
    run = begin_run();
  }
  for (const ringtrace::Token run : open) ringtrace::End(run);
  bench::RequireSpans(2 * (runs + open.size()));
}
