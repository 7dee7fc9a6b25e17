// Recording under a test's control: its own clock and usage, threads that move
// in step, and sweeps where it wants them.

#ifndef RINGTRACE_TESTS_SUPPORT_RIG_H_
#define RINGTRACE_TESTS_SUPPORT_RIG_H_

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "core/flush/sweeper.h"
#include "core/model/assembler.h"
#include "core/model/sink.h"
#include "core/record/recording.h"
#include "ringtrace/control.h"

namespace ringtrace::test {

// The injected clock, in nanoseconds, and usage. They move only when told to.
inline constexpr int64_t kEpochNs = 1'000'000'000;
int64_t FakeNs();
void Pass(int64_t ns);
internal::Usage FakeUsage();
internal::ThreadUsage FakeThreadUsage();
void Touch(uint64_t pages);  // One fault and 4 KB each.
// Sets both back, and makes `settings` use them.
void Inject(internal::RecordingSettings& settings);
internal::RecordingSettings InjectedSettings(uint32_t ring_slots = 4096);

// ringtrace::Start with the injected clock and usage.
Result StartInjected(const Options& options);

// A span, with copies of what it pointed to.
struct SeenSpan : internal::SpanEvent {
  std::string label;  // Its name, its op's name or its subgraph's name.
  uint32_t tid = 0;
  internal::RunInfo run_info;
};

struct Collector : internal::Sink {
  void OnSpan(const internal::SpanEvent& span) override;
  void OnInstant(const internal::InstantEvent& instant) override;
  void OnCounter(const internal::CounterEvent& counter) override;
  void OnOffCore(const internal::OffCoreEvent& off) override;

  std::vector<SeenSpan> spans;
  std::vector<std::string> instants;
  std::vector<std::string> absences;  // "preempted 500 on 2 by other programs".
  std::vector<internal::CounterEvent> counters;  // The user's only.
};

// A recording without a flusher thread.
class Rig {
 public:
  explicit Rig(const internal::RecordingSettings& settings = InjectedSettings(),
               uint64_t warmup = 0);
  ~Rig() { Finish(); }

  void AddSink(internal::Sink* sink) { sinks_.Add(sink); }
  void Sweep() { sweeper_.SweepOnce(); }
  // Adds a record of the kernel's at the injected time, which it moves past.
  void Kernel(internal::KernelFact fact, uint32_t tid, uint32_t detail = 0);
  bool HasWork() const { return sweeper_.HasWork(); }
  // Stops, and delivers all that is left.
  void Finish();

  // These call Finish. Span fails the test if there is no such span.
  const std::vector<SeenSpan>& Spans();
  SeenSpan Span(const std::string& label, int nth = 0);
  uint64_t Count(internal::Fault fault);
  // "dropped 2, bad_ends 1", or "" if all went well.
  std::string Faults();

  internal::Trace trace;
  Collector seen;

 private:
  internal::FanOut sinks_;
  internal::Assembler assembler_;
  std::shared_ptr<internal::Recording> recording_;
  internal::Sweeper sweeper_;
  bool finished_ = false;
};

uint32_t OwnTid();

// A thread that does one thing at a time, while the caller waits.
class Worker {
 public:
  Worker();
  ~Worker();

  void Do(std::function<void()> task);

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> task_;
  bool quit_ = false;
  std::thread thread_;
};

}  // namespace ringtrace::test

#endif  // RINGTRACE_TESTS_SUPPORT_RIG_H_
