// How much longer one command takes than another, each as a whole process.
//
//   bench_job_cost KEY ROUNDS 'COMMAND WITH' 'COMMAND WITHOUT'

#include <cstdlib>
#include <string>

#include "bench/slowdown.h"

int main(int argc, char** argv) {
  namespace bench = ringtrace::bench;
  if (argc != 5) bench::Fail("usage: KEY ROUNDS COMMAND COMMAND");
  const auto time = [](const char* command) {
    return bench::TimeRepeats(1, [command] {
      if (std::system(command) != 0)
        bench::Fail(std::string(command) + " failed");
    });
  };
  double without_ns = 0;
  bench::PrintSlowdown(
      argv[1], bench::Rounds(std::stoi(argv[2])), [&] { return time(argv[3]); },
      [&] { return without_ns = time(argv[4]); });
  bench::Print(std::string(argv[1]) + "/ms", without_ns / 1e6);
}
