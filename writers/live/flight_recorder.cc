#include "writers/live/flight_recorder.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "writers/file/output_set.h"
#include "writers/formats.h"

namespace ringtrace::internal {

// It opens no file until a dump, so it only checks that it could.
std::unique_ptr<Sink> MakeFlightRecorder(const WriterContext& context) {
  const std::string& prefix = context.files.prefix();
  if (access(prefix.substr(0, prefix.rfind('/') + 1).c_str(), W_OK) == 0) {
    return std::make_unique<FlightRecorder>(context);
  }
  context.problems.Report(absl::StrCat(
      "cannot write ", prefix,
      ".flight1.chrome.json: ", std::generic_category().message(errno)));
  return nullptr;
}

void OverwrittenSpans::Add(const SpanEvent& span) {
  if (span.placement == Placement::kThread) {
    const uint32_t tid = span.thread->tid;
    if (span.depth > 0) {
      Note(by_thread_, tid, span.end_ns);
    } else if (const auto inner = by_thread_.find(tid);
               inner != by_thread_.end() && inner->second <= span.end_ns) {
      by_thread_.erase(inner);
    }
  }
  // A run's ops may be on any thread or device. Those that come late are no
  // part of it.
  if (span.kind == SpanKind::kScope || span.run->delivered) return;
  if (span.kind == SpanKind::kRun) {
    by_run_.erase(span.run->serial);
  } else {
    Note(by_run_, span.run->serial, span.end_ns);
  }
  if (!span.run->outermost()) Note(by_run_, span.run->root, span.end_ns);
}

void OverwrittenSpans::Note(Ends& ends, uint64_t key, int64_t end_ns) {
  if (ends.size() == kMaxEntries) {
    for (const auto& entry : ends) {
      cleared_end_ns_ = std::max(cleared_end_ns_, entry.second);
    }
    ends.clear();
  }
  int64_t& latest_ns = ends[key];
  latest_ns = std::max(latest_ns, end_ns);
}

bool OverwrittenSpans::AnyIn(const SpanEvent& span) const {
  const auto reaches_into_span = [&](const Ends& ends, uint64_t key) {
    const auto found = ends.find(key);
    return cleared_end_ns_ > span.begin_ns ||
           (found != ends.end() && found->second > span.begin_ns);
  };
  return (span.placement == Placement::kThread &&
          reaches_into_span(by_thread_, span.thread->tid)) ||
         (span.kind == SpanKind::kRun &&
          reaches_into_span(by_run_, span.run->serial));
}

SpanEvent* FlightRecorder::Entry::span() {
  auto* const span = std::get_if<SpanEvent>(&event);
  if (span == nullptr) return nullptr;
  span->thread = threads;
  if (span->run != nullptr) span->run = &run;
  return span;
}

FlightRecorder::FlightRecorder(const WriterContext& context)
    : context_(context),
      capacity_((static_cast<size_t>(context.config.flight_mb) << 20) /
                sizeof(Entry)) {
  entries_.reserve(capacity_);
}

std::string FlightRecorder::Dump() {
  Problems own;  // The caller hears of them, and no later one need.
  const std::string refusal = Dump(own);
  return refusal.empty() ? own.Message() : refusal;
}

std::string FlightRecorder::Dump(Problems& problems) {
  if (dumps_ == context_.config.flight_max_dumps) {
    return absl::StrCat("the flight recorder has written its ", dumps_,
                        " timelines (RINGTRACE_FLIGHT_MAX_DUMPS)");
  }
  Config config;
  config.part_mb = context_.config.part_mb;
  OutputSet files(absl::StrCat(context_.files.prefix(), ".flight", ++dumps_));
  const WriterContext context = {
      config,           context_.trace,   problems, files, context_.statistics,
      context_.run_log, context_.analysis};
  const std::unique_ptr<Sink> timeline = MakeChromeWriter(context);
  if (files.Claim(problems) && timeline != nullptr) {
    Replay(*timeline);
    timeline->OnCheckpoint(Checkpoint::kFinal);
  }
  return "";
}

void FlightRecorder::OnSpan(const SpanEvent& span) {
  Entry& entry = Next();
  entry.event.emplace<SpanEvent>(span).run_usage = nullptr;
  entry.threads[0] = *span.thread;
  if (span.run != nullptr) entry.run = *span.run;

  const int64_t limit_ns = context_.config.flight_limit_us * 1000;
  const bool is_slow = span.kind == SpanKind::kRun && limit_ns > 0 &&
                       span.duration_ns() > limit_ns && span.is_latency() &&
                       span.run->outermost();
  if (!is_slow && !context_.analysis.span_is_late()) return;
  const std::string refusal = Dump(context_.problems);
  if (!refusal.empty() && !std::exchange(said_limit_, true)) Say(refusal);
}

void FlightRecorder::OnInstant(const InstantEvent& instant) {
  Entry& entry = Next();
  entry.event = instant;
  entry.threads[0] = *instant.thread;
  if (instant.run != nullptr) entry.run = *instant.run;
}

void FlightRecorder::OnCounter(const CounterEvent& counter) {
  if (counter.builtin) {
    const CounterStats::Value* last = builtin_values_.Find(counter.name->slot);
    if (last != nullptr && *last == counter.value) return;
    builtin_values_[counter.name->slot] = counter.value;
  }
  Next().event = counter;
}

void FlightRecorder::OnFlow(const FlowEvent& flow) {
  Entry& entry = Next();
  entry.event = flow;
  entry.threads[0] = *flow.from.thread;
  entry.threads[1] = *flow.to.thread;
}

void FlightRecorder::OnOffCore(const OffCoreEvent& off) {
  Entry& entry = Next();
  entry.event = off;
  entry.threads[0] = *off.thread;
  if (off.run != nullptr) entry.run = *off.run;
}

FlightRecorder::Entry& FlightRecorder::Next() {
  if (entries_.size() < capacity_) return entries_.emplace_back();
  Entry& entry = entries_[oldest_];
  if (++oldest_ == capacity_) oldest_ = 0;
  if (const SpanEvent* span = entry.span()) overwritten_.Add(*span);
  return entry;
}

void FlightRecorder::Replay(Sink& sink) {
  // An arrow from before this may start in a span that is gone.
  int64_t first_end_ns = std::numeric_limits<int64_t>::max();
  for (size_t i = 0; i < entries_.size(); ++i) {
    Entry& entry = entries_[(oldest_ + i) % entries_.size()];
    if (SpanEvent* span = entry.span()) {
      if (span->ending == Ending::kEnded && overwritten_.AnyIn(*span)) {
        span->ending = Ending::kCut;
      }
      first_end_ns = std::min(first_end_ns, span->end_ns);
      sink.OnSpan(*span);
    } else if (auto* instant = std::get_if<InstantEvent>(&entry.event)) {
      instant->thread = entry.threads;
      if (instant->run != nullptr) instant->run = &entry.run;
      sink.OnInstant(*instant);
    } else if (auto* off = std::get_if<OffCoreEvent>(&entry.event)) {
      off->thread = entry.threads;
      if (off->run != nullptr) off->run = &entry.run;
      sink.OnOffCore(*off);
    } else if (auto* flow = std::get_if<FlowEvent>(&entry.event)) {
      flow->from.thread = &entry.threads[0];
      flow->to.thread = &entry.threads[1];
      if (flow->from.ns >= first_end_ns) sink.OnFlow(*flow);
    } else {
      sink.OnCounter(std::get<CounterEvent>(entry.event));
    }
  }
}

}  // namespace ringtrace::internal
