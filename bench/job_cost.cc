// How much longer one command takes than another. A command that prints a
// number has timed itself, in microseconds. Any other is timed as a whole.
//
//   bench_job_cost KEY ROUNDS 'COMMAND WITH' 'COMMAND WITHOUT'

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "bench/slowdown.h"

namespace ringtrace::bench {
namespace {

double TimeCommand(const std::string& command) {
  const double begin_ns = Nanoseconds();
  std::FILE* const out = popen(command.c_str(), "r");
  if (out == nullptr) Fail("cannot start " + command);
  char line[64] = "";
  const bool timed_itself = std::fgets(line, sizeof(line), out) != nullptr;
  if (pclose(out) != 0) Fail(command + " failed");
  return timed_itself ? std::strtod(line, nullptr) * 1000
                      : Nanoseconds() - begin_ns;
}

}  // namespace
}  // namespace ringtrace::bench

int main(int argc, char** argv) {
  namespace bench = ringtrace::bench;
  if (argc != 5) bench::Fail("usage: KEY ROUNDS COMMAND COMMAND");
  std::vector<double> with;
  std::vector<double> without;
  bench::PrintSlowdown(
      argv[1], bench::Rounds(std::stoi(argv[2])),
      [&] { return with.emplace_back(bench::TimeCommand(argv[3])); },
      [&] { return without.emplace_back(bench::TimeCommand(argv[4])); });
  bench::Print(
      std::string(argv[1]) + "/more_ms",
      (bench::Quantile(with, 0.5) - bench::Quantile(without, 0.5)) / 1e6);
}
