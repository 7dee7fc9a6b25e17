// Runs the C++ examples of the docs, each among the names that it takes for
// granted. docs.sh writes the Nth block of docs/NAME.md to NAME_N.inc.

// The examples' own #include lines, within functions, then have no effect.
#include <ringtrace/listener.h>
#include <ringtrace/observers.h>
#include <ringtrace/packets.h>
#include <ringtrace/ringtrace.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

void Log(const std::string& text) {
  std::fprintf(stderr, "%s\n", text.c_str());
}

int64_t GpuNowNs() {
  return std::chrono::steady_clock::now().time_since_epoch() /
         std::chrono::nanoseconds(1);
}

void Start() {
#include "instrumenting_6.inc"
}

void Convolve() {}

void Api() {
#include "instrumenting_1.inc"
#include "instrumenting_2.inc"
#include "instrumenting_3.inc"
#include "instrumenting_4.inc"
  RINGTRACE_RUN(run, main);
  const int64_t begin_ns = GpuNowNs();
  const int64_t end_ns = GpuNowNs();
#include "instrumenting_5.inc"
#include "production_1.inc"
}

void FinishedRuns() {
  const ringtrace::Session session("reported");
  const ringtrace::Subgraph main = session.AddSubgraph("main");
  const ringtrace::Subgraph branch = session.AddSubgraph("branch");
  const ringtrace::Op if_node = main.AddOp("If");
  const ringtrace::Op add = branch.AddOp("Add");
  const int64_t t = GpuNowNs() - 900;
#include "api_1.inc"
}

void Memory(size_t size) {
#include "instrumenting_7.inc"
}

void Observers(uint32_t subgraph, uint32_t op, const void* execution) {
#include "moving_1.inc"
#include "moving_2.inc"
  if (us != ringtrace::ExecTimeTable::kNotFound) Log("no Conv2D has run");
}

struct Frame {
  int64_t timestamp;
};
void Detect(const Frame&) {}

void Packets(const Frame& frame, int result, int64_t timestamp) {
  struct {
    void Push(int) {}
  } queue;
#include "instrumenting_8.inc"
  const int64_t begin_ns = GpuNowNs();
  const int64_t end_ns = begin_ns + 1000;
#include "instrumenting_9.inc"
}

void LoadModel() { Memory(100); }

void Listeners() {
#include "production_2.inc"
  if (bytes != 100) Log("the listener missed the weights");
}

}  // namespace

int main() {
  Start();
  Api();
  FinishedRuns();
  Memory(64);
  Observers(0, 1, nullptr);
  Packets({7}, 0, 7);
  ringtrace::Stop();
  Listeners();
}
