#include "writers/live/pipeline.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "core/flush/listeners.h"

namespace ringtrace::internal {

namespace {

// Whether two sizes differ by more than a refresh itself is likely to take.
bool SizesDiffer(uint64_t a_kb, uint64_t b_kb) {
  constexpr uint64_t kNoiseKb = 4096;
  return std::max(a_kb, b_kb) - std::min(a_kb, b_kb) > kNoiseKb;
}

}  // namespace

Pipeline::Pipeline(const Config& config, const std::string& prefix,
                   Problems& problems)
    : problems_(problems),
      listeners_(MakeListenerSink()),
      outputs_(config, prefix, trace_, problems, listeners_.get()),
      assembler_(trace_, outputs_, static_cast<uint64_t>(config.warmup)) {
  sinks_ = outputs_.RecordWriters();
  // A capture alone is the cheapest output because nothing is assembled.
  assembles_ = config.formats.size() > sinks_.size();
  if (assembles_) sinks_.push_back(&assembler_);
}

void Pipeline::OnStart(const ProcessInfo& process) {
  for (RecordSink* sink : sinks_) sink->OnStart(process);
}

void Pipeline::OnDefinition(const Definition& definition) {
  NoteNews();
  for (RecordSink* sink : sinks_) sink->OnDefinition(definition);
}

void Pipeline::OnRecords(uint32_t ring, absl::Span<const Record> records) {
  // The kernel's records change no report until a span ends.
  if (ring != kKernelRing) NoteNews();
  for (RecordSink* sink : sinks_) sink->OnRecords(ring, records);
}

void Pipeline::OnSweep(const Sweep& sweep) {
  if (sweep.faults.any()) NoteNews();
  sizes_.maxrss_kb = sweep.usage.maxrss_kb;
  if (sweep.rss_kb != 0) sizes_.rss_kb = sweep.rss_kb;
  if (unsettled_sweeps_ > 0) --unsettled_sweeps_;
  for (RecordSink* sink : sinks_) sink->OnSweep(sweep);
  if (!assembles_) trace_.faults += sweep.faults;
  dropped_ = trace_.faults[Fault::kDropped];
}

void Pipeline::OnCheckpoint(Checkpoint checkpoint) {
  for (RecordSink* sink : sinks_) sink->OnCheckpoint(checkpoint);
  dropped_ = trace_.faults[Fault::kDropped];
  SayFaults(checkpoint == Checkpoint::kFinal);
  if (checkpoint != Checkpoint::kRefresh) return;
  // A report that could not be written is to be tried again.
  stale_ = unsettled_sweeps_ > 0 || !problems_.Message().empty();
  reported_sizes_ = sizes_;
}

bool Pipeline::IsStale() const {
  // For a capture alone, a refresh is what says that the process still lives.
  return stale_ || !assembles_ ||
         SizesDiffer(sizes_.maxrss_kb, reported_sizes_.maxrss_kb) ||
         SizesDiffer(sizes_.rss_kb, reported_sizes_.rss_kb);
}

void Pipeline::NoteNews() {
  stale_ = true;
  unsettled_sweeps_ = kSweepsToSettle;
}

void Pipeline::SayFaults(bool final) {
  for (size_t i = 0; i < FaultCounts::kSize; ++i) {
    const auto fault = static_cast<Fault>(i);
    // Drops wait for the end, to be said with their total. What the user asked
    // for or can do nothing about is for the outputs only.
    if (trace_.faults[fault] == 0 || said_[i] || fault == Fault::kWaited ||
        fault == Fault::kPaused || fault == Fault::kSkippedRun ||
        fault == Fault::kUnfinished || fault == Fault::kKernelLost ||
        (fault == Fault::kDropped && !final)) {
      continue;
    }
    said_[i] = true;
    Say(absl::StrCat(Describe(fault).meaning, ": ", trace_.faults[fault],
                     final ? "" : " so far"));
  }
}

}  // namespace ringtrace::internal
