#include "tests/support/rig.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/record/threads.h"
#include "gtest/gtest.h"
#include "writers/live/start.h"

namespace ringtrace::test {
namespace {

std::atomic<int64_t> fake_ns{kEpochNs};
std::atomic<uint64_t> fake_pages{0};
thread_local uint32_t own_fake_pages = 0;

}  // namespace

int64_t FakeNs() { return fake_ns; }
void Pass(int64_t ns) { fake_ns += ns; }

internal::Usage FakeUsage() {
  const uint64_t pages = fake_pages;
  return {1000 + 4 * pages, 100 + pages};
}
internal::ThreadUsage FakeThreadUsage() {
  internal::ThreadUsage usage = {static_cast<uint64_t>(FakeNs()),
                                 own_fake_pages};
  usage.maxrss_kb = static_cast<uint32_t>(FakeUsage().maxrss_kb);
  return usage;
}
void Touch(uint64_t pages) {
  fake_pages += pages;
  own_fake_pages += static_cast<uint32_t>(pages);
}

void Inject(internal::RecordingSettings& settings) {
  fake_ns = kEpochNs;
  fake_pages = 0;
  own_fake_pages = 0;
  settings.clock = {"injected", [] { return static_cast<uint64_t>(FakeNs()); }};
  settings.read_usage = FakeUsage;
  settings.read_thread_usage = FakeThreadUsage;
  settings.kernel_records = internal::KernelRecords::kNever;
  settings.inherited_rss_kb = 0;
  settings.cpu_step_us = 0;
  settings.board_root = "/no such folder";
}

internal::RecordingSettings InjectedSettings(uint32_t ring_slots) {
  internal::RecordingSettings settings;
  Inject(settings);
  settings.ring_slots = ring_slots;
  return settings;
}

Result StartInjected(const Options& options) {
  internal::AdjustSettingsForTest(Inject);
  Result result = Start(options);
  internal::AdjustSettingsForTest(nullptr);
  return result;
}

void Collector::OnSpan(const internal::SpanEvent& span) {
  SeenSpan& seen = spans.emplace_back();
  static_cast<internal::SpanEvent&>(seen) = span;
  seen.label = span.kind == internal::SpanKind::kRun ? span.run->subgraph->name
               : span.op != nullptr                  ? span.op->name
                                                     : span.name->text;
  seen.tid = span.thread->tid;
  if (span.run != nullptr) seen.run_info = *span.run;
  seen.thread = nullptr;
  seen.run = nullptr;
}

void Collector::OnInstant(const internal::InstantEvent& instant) {
  instants.push_back(instant.name->text);
}

void Collector::OnCounter(const internal::CounterEvent& counter) {
  if (!counter.builtin) counters.push_back(counter);
}

void Collector::OnOffCore(const internal::OffCoreEvent& off) {
  absences.push_back(absl::StrCat(
      off.preempted ? "preempted " : "blocked ", off.end_ns - off.ns, " on ",
      off.core, off.preempted ? " by " + off.holder.Title() : ""));
}

uint32_t OwnTid() { return static_cast<uint32_t>(syscall(SYS_gettid)); }

void Rig::Kernel(internal::KernelFact fact, uint32_t tid, uint32_t detail) {
  Pass(1);
  const internal::Record record =
      KernelRecord(static_cast<uint64_t>(FakeNs()), fact, tid, detail);
  assembler_.OnRecords(internal::kKernelRing, {&record, 1});
  Pass(1);
}

Rig::Rig(const internal::RecordingSettings& settings, uint64_t warmup)
    : assembler_(trace, sinks_, warmup),
      recording_(std::make_shared<internal::Recording>(settings)),
      sweeper_(*recording_, assembler_) {
  sinks_.Add(&seen);
  sweeper_.Begin();
  sweeper_.StartWatching();
  const internal::ColdSection section;
  internal::Activate(recording_);
}

void Rig::Finish() {
  if (std::exchange(finished_, true)) return;
  const internal::ColdSection section;
  internal::Deactivate();
  recording_->stopped = true;
  sweeper_.SweepThrough();
  assembler_.OnCheckpoint(internal::Checkpoint::kFinal);
  internal::ReleaseRings();
}

const std::vector<SeenSpan>& Rig::Spans() {
  Finish();
  return seen.spans;
}

SeenSpan Rig::Span(const std::string& label, int nth) {
  for (const SeenSpan& span : Spans()) {
    if (span.label == label && nth-- == 0) return span;
  }
  ADD_FAILURE() << "no such span: " << label;
  return {};
}

uint64_t Rig::Count(internal::Fault fault) {
  Finish();
  return trace.faults[fault];
}

std::string Rig::Faults() {
  std::string text;
  for (size_t i = 0; i < internal::FaultCounts::kSize; ++i) {
    const auto fault = static_cast<internal::Fault>(i);
    if (Count(fault) == 0 || fault == internal::Fault::kRingFull) continue;
    absl::StrAppend(&text, text.empty() ? "" : ", ", Describe(fault).key, " ",
                    Count(fault));
  }
  return text;
}

Worker::Worker()
    : thread_([this] {
        std::unique_lock lock(mutex_);
        while (true) {
          changed_.wait(lock, [this] { return task_ != nullptr || quit_; });
          if (quit_) return;
          task_();
          task_ = nullptr;
          changed_.notify_all();
        }
      }) {}

Worker::~Worker() {
  Do([this] { quit_ = true; });
  thread_.join();
}

void Worker::Do(std::function<void()> task) {
  std::unique_lock lock(mutex_);
  task_ = std::move(task);
  changed_.notify_all();
  changed_.wait(lock, [this] { return task_ == nullptr; });
}

}  // namespace ringtrace::test
