// What each macro costs in instructions, which does not depend on noise.
//
//   instruction_counts        prints a table of them
//   instruction_counts CHECK  runs one of the checks at the end of this file
//
// A count is what the macro adds to one pass of a loop around a call, with its
// handles read from memory. Usage sampling is off, since a stepped thread is so
// slow that a sample would always be due; an edge makes the same test either
// way.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>

#include "ringtrace/packets.h"
#include "ringtrace/ringtrace.h"
#include "tests/instructions/loop.h"
#include "tests/instructions/stepper.h"

namespace ringtrace::instructions {

namespace {

struct Probe {
  const char* name;
  void (*loop)(int passes);
  int edges;
  int clock_reads;
  bool inlined;         // Or else it calls the library while recording.
  double ceiling;       // While recording.
  double idle_ceiling;  // For each edge, while not recording. 0 for none.
};

#define LOOP(...) [](int passes) { PASSES(__VA_ARGS__) }

void (*const kBareLoop)(int) = LOOP();

const Probe kProbes[] = {
    {"run", LOOP(RINGTRACE_RUN(run, handles.subgraph)), 2, 2, false, 282, 4},
    {"op", LOOP(RINGTRACE_OP(handles.run, handles.op)), 2, 2, true, 36, 4},
    {"step", LOOP(RINGTRACE_STEP(handles.run, handles.op)), 1, 1, true, 25, 4},
    {"scope", LOOP(RINGTRACE_SCOPE("scope")), 2, 2, true, 34, 4},
    {"scope by Name", LOOP(RINGTRACE_SCOPE(handles.name)), 2, 2, true, 32, 4},
    {"counter", LOOP(RINGTRACE_COUNTER("counter", handles.number)), 1, 1, true,
     31, 4},
    {"instant", LOOP(RINGTRACE_INSTANT("instant")), 1, 1, true, 24, 4},
    {"annotate", LOOP(RINGTRACE_ANNOTATE("note")), 1, 1, true, 24, 4},
    {"alloc + free",
     LOOP(RINGTRACE_ALLOC(&handles, handles.number, "block");
          RINGTRACE_FREE(&handles)),
     2, 2, true, 58, 4},
    {"packet",
     LOOP(RINGTRACE_PACKET(
         Packet(PacketType::kPacketQueued, handles.name, handles.number)
             .Stream(handles.name, handles.number))),
     1, 1, true, 34, 4},
    {"Begin + End", LOOP(End(Begin(handles.run, handles.op))), 2, 2, true, 55,
     4},
    {"Begin + End from C",
     LOOP(ringtrace_end(ringtrace_begin_op(internal::Raw::Of(handles.run),
                                           internal::Raw::Of(handles.op)))),
     2, 2, false, 77, 0},
};

struct Cost {
  double all;
  double in_libraries;
  double clock_reads;
};

// Two lengths of the loop, so that what goes before and after it cancels.
Cost CostOfPass(void (*loop)(int)) {
  constexpr int kPasses = 4;
  RINGTRACE_RUN(run, handles.subgraph);
  handles.run = run;
  loop(1);  // A site's first use, and the binding of symbols.
  const Steps once = StepThrough(loop, kPasses);
  const Steps twice = StepThrough(loop, 2 * kPasses);
  const auto per_pass = [&](int Steps::*field) {
    return static_cast<double>(twice.*field - once.*field) / kPasses;
  };
  return {per_pass(&Steps::all), per_pass(&Steps::in_libraries),
          per_pass(&Steps::clock_reads)};
}

Cost CostOf(void (*loop)(int)) {
  Cost cost = CostOfPass(loop);
  cost.all -= CostOfPass(kBareLoop).all;
  return cost;
}

void Require(const Result& result) {
  if (result.ok && result.dropped == 0) return;
  std::printf("FAILED: the recording lost events. %s\n",
              result.message.c_str());
  std::exit(1);
}

Cost CostWhileRecording(const Probe& probe, const char* clock = "auto") {
  Options options;
  options.formats = "none";
  options.usage = "off";
  options.clock = clock;
  Require(Start(options));
  const Cost cost = CostOf(probe.loop);
  Require(Stop());
  return cost;
}

bool failed = false;

void Expect(bool good, const char* name, const char* what, double actual,
            double wanted) {
  std::printf("%-7s %s: %g %s, against %g\n", good ? "ok" : "FAILED:", name,
              actual, what, wanted);
  if (!good) failed = true;
}

[[noreturn]] void Skip(const char* reason) {
  std::printf("SKIPPED: %s\n", reason);
  std::exit(77);
}

bool FileHas(const char* path, std::string_view word) {
  std::ifstream file(path);
  const std::istream_iterator<std::string> end;
  return std::find(std::istream_iterator<std::string>(file), end, word) != end;
}

// Asks the kernel, since a fault in the library must not lead to a skip.
void NeedCycleCounter() {
  if (!FileHas("/proc/cpuinfo", "nonstop_tsc") ||
      !FileHas("/sys/devices/system/clocksource/clocksource0/"
               "current_clocksource",
               "tsc")) {
    Skip("the kernel does not trust the cycle counter, so nothing is inlined");
  }
}

void NeedKnownCompiler() {
#if defined(__clang__) || __GNUC__ != 12
  Skip("the ceilings are for the code of g++ 12");
#endif
}

void CheckFastPath() {
  NeedCycleCounter();
  for (const Probe& probe : kProbes) {
    if (!probe.inlined) continue;
    const Cost cost = CostWhileRecording(probe);
    Expect(cost.in_libraries == 0, probe.name, "instructions in a library",
           cost.in_libraries, 0);
    Expect(cost.clock_reads == probe.clock_reads, probe.name, "clock reads",
           cost.clock_reads, probe.clock_reads);
    // The check must be able to fail: the OS's clock forces the slow path.
    const double slow = CostWhileRecording(probe, "os").in_libraries;
    Expect(slow > 0, probe.name, "in a library with the OS's clock", slow, 0);
  }
}

void CheckCeilings(bool inlined) {
  NeedCycleCounter();
  NeedKnownCompiler();
#ifndef LIBRARY_IS_RELEASE
  if (!inlined) Skip("these ceilings are for a release build of the library");
#endif
  for (const Probe& probe : kProbes) {
    if (probe.inlined != inlined) continue;
    const Cost cost = CostWhileRecording(probe);
    Expect(cost.all <= probe.ceiling, probe.name, "instructions", cost.all,
           probe.ceiling);
    // Or else it is cheap because it records nothing.
    Expect(cost.clock_reads >= probe.clock_reads, probe.name, "clock reads",
           cost.clock_reads, probe.clock_reads);
  }
}

void CheckIdle() {
  for (const Probe& probe : kProbes) {
    if (probe.idle_ceiling == 0) continue;
    const double count = CostOf(probe.loop).all / probe.edges;
    Expect(count <= probe.idle_ceiling, probe.name, "instructions an edge",
           count, probe.idle_ceiling);
  }
}

void CheckIdleBeforeAndAfterRecording() {
  NeedKnownCompiler();
  CheckIdle();
  CostWhileRecording(kProbes[0]);
  CheckIdle();
}

// bench/run.sh reads this.
void PrintCounts() {
  double idle[std::size(kProbes)];
  std::transform(std::begin(kProbes), std::end(kProbes), idle,
                 [](const Probe& probe) { return CostOf(probe.loop).all; });
  std::puts("what\tedges\tnot recording\trecording\tin the library");
  for (const Probe& probe : kProbes) {
    const Cost cost = CostWhileRecording(probe);
    std::printf("%s\t%d\t%g\t%g\t%g\n", probe.name, probe.edges,
                idle[&probe - kProbes], cost.all, cost.in_libraries);
  }
}

int Main(std::string_view check) {
  const Session session("counts");
  handles.subgraph = session.AddSubgraph("main");
  handles.op = handles.subgraph.AddOp("Op");
  handles.name = Name("name");

  if (CostOf(LOOP(__asm__ __volatile__("nop; nop; nop"))).all != 3) {
    std::puts("FAILED: three instructions are not counted as three");
    return 1;
  }
  if (check.empty()) {
    PrintCounts();
  } else if (check == "fast_path") {
    CheckFastPath();
  } else if (check == "inlined" || check == "calls") {
    CheckCeilings(check == "inlined");
  } else if (check == "idle") {
    CheckIdleBeforeAndAfterRecording();
  } else {
    std::puts("usage: instruction_counts [fast_path|inlined|calls|idle]");
    return 2;
  }
  return failed ? 1 : 0;
}

}  // namespace
}  // namespace ringtrace::instructions

int main(int argc, char** argv) {
  // The first event would start a recording.
  unsetenv("RINGTRACE_OUTPUT");
  unsetenv("TRACE_FILEPATH");
  unsetenv("TRACING_MODE");
  return ringtrace::instructions::Main(argc > 1 ? argv[1] : "");
}
