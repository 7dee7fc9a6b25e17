#include "writers/live/pipeline.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/flush/listeners.h"
#include "core/record/producer.h"

namespace ringtrace::internal {

namespace {

// Whether two sizes differ by more than a refresh itself is likely to take.
bool SizesDiffer(uint64_t a_kb, uint64_t b_kb) {
  constexpr uint64_t kNoiseKb = 4096;
  return std::max(a_kb, b_kb) - std::min(a_kb, b_kb) > kNoiseKb;
}

bool IsOfThreadOrRun(const Record& record) {
  const Kind kind = record.kind();
  if (kind == Kind::kEnd) return KindOf(record.arg) == Kind::kRun;
  if (kind == Kind::kClose) return (record.arg & kRunBit) != 0;
  return kind == Kind::kRun || kind == Kind::kOpenRun ||
         kind == Kind::kThread || kind == Kind::kThreadEnd;
}

}  // namespace

Pipeline::Pipeline(const Config& config, const std::string& prefix,
                   Problems& problems)
    : problems_(problems),
      listeners_(MakeListenerSink()),
      outputs_(config, prefix, trace_, problems, listeners_.get()),
      assembler_(trace_, outputs_, static_cast<uint64_t>(config.warmup)) {
  sinks_ = outputs_.RecordWriters();
  // A capture alone is the cheapest output because no op is assembled.
  assembles_ = config.formats.size() > sinks_.size();
  warmup_by_model_ = config.warmup_by == "model";
  deadlines_ = config.deadlines;
}

void Pipeline::OnStart(const ProcessInfo& given) {
  ProcessInfo process = given;
  process.warmup_by_model = warmup_by_model_;
  process.deadlines = deadlines_;
  for (RecordSink* sink : sinks_) sink->OnStart(process);
  assembler_.OnStart(process);
}

void Pipeline::OnDefinition(const Definition& definition) {
  NoteNews();
  for (RecordSink* sink : sinks_) sink->OnDefinition(definition);
  assembler_.OnDefinition(definition);
}

void Pipeline::OnRecords(uint32_t ring, absl::Span<const Record> records) {
  // The kernel's records change no report until a span ends.
  if (ring != kKernelRing) NoteNews();
  for (RecordSink* sink : sinks_) sink->OnRecords(ring, records);
  if (assembles_ || heard_ || (heard_ = AnyoneListens())) {
    return assembler_.OnRecords(ring, records);
  }
  // Just enough that a listener who comes later knows threads and warm-ups.
  for (const Record& record : records) {
    if (record.kind() != Kind::kMore) keeps_more_ = IsOfThreadOrRun(record);
    if (keeps_more_) assembler_.OnRecords(ring, {&record, 1});
  }
}

void Pipeline::OnSweep(const Sweep& sweep) {
  if (sweep.faults.any()) NoteNews();
  sizes_.maxrss_kb = sweep.usage.maxrss_kb;
  if (sweep.rss_kb != 0) sizes_.rss_kb = sweep.rss_kb;
  if (unsettled_sweeps_ > 0) --unsettled_sweeps_;
  for (RecordSink* sink : sinks_) sink->OnSweep(sweep);
  assembler_.OnSweep(sweep);
  swept_faults_ += sweep.faults;
  dropped_ = faults()[Fault::kDropped];
}

void Pipeline::OnCheckpoint(Checkpoint checkpoint) {
  if (checkpoint != Checkpoint::kTick) problems_.ForgetMentions();
  for (RecordSink* sink : sinks_) sink->OnCheckpoint(checkpoint);
  assembler_.OnCheckpoint(checkpoint);
  dropped_ = faults()[Fault::kDropped];
  SayFaults(checkpoint == Checkpoint::kFinal);
  if (checkpoint != Checkpoint::kRefresh) return;
  // A report that could not be written is to be tried again.
  stale_ = unsettled_sweeps_ > 0 || !problems_.Message(false).empty();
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
  // What the user asked for, or can do nothing about, is for the outputs only.
  constexpr Fault kUnsaid[] = {Fault::kWaited,     Fault::kPaused,
                               Fault::kSkippedRun, Fault::kUnfinished,
                               Fault::kKernelLost, Fault::kRingFull};
  for (size_t i = 0; i < FaultCounts::kSize; ++i) {
    const auto fault = static_cast<Fault>(i);
    // Drops wait for the end, to be said with their total.
    const bool waits = !final && (fault == Fault::kDropped ||
                                  fault == Fault::kTimelineDropped);
    if (faults()[fault] == 0 || said_[i] || waits ||
        absl::c_linear_search(kUnsaid, fault))
      continue;
    said_[i] = true;
    Say(absl::StrCat(Describe(fault, faults()).meaning, ": ", faults()[fault],
                     final ? "" : " so far"));
  }
}

}  // namespace ringtrace::internal
