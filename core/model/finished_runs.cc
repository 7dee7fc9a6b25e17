#include "core/model/finished_runs.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/model/span_player.h"
#include "core/model/thread_tracker.h"
#include "core/model/timebase.h"

namespace ringtrace::internal {
namespace {

// Runtimes often cut a begin and a duration to microseconds.
constexpr int64_t kReportRoundingNs = 1000;
// More open tokens than this on a thread were forgotten, not nested. It also
// keeps the rank of a span within its byte.
constexpr size_t kMaxOpenFinishedRuns = 100;
// Made-up thread ids lie above Linux's and below those of the writers' tracks.
constexpr uint32_t kFirstReportTid = 1U << 28;
// Older side tracks of a thread are forgotten, and so never used again.
constexpr size_t kMaxReportTracks = 64;

bool LiesWithin(const FinishedSpan& inner, const FinishedSpan& outer) {
  return inner.begin_ns >= outer.begin_ns - kReportRoundingNs &&
         inner.end_ns - kReportRoundingNs <= outer.end_ns;
}

const FinishedSpan& HeldSpanOf(const RunState& run) {
  return run.held_in->spans[run.held_in->places.at(&run).span];
}

// The innermost run, open on the thread, that the finished run `span` is part
// of. One of the same subgraph is another request.
RunState* RunAroundReport(const ReportedSpans& reported,
                          const FinishedSpan& span) {
  const std::vector<RunState*>& open = reported.open_runs;
  for (auto run = open.rbegin(); run != open.rend(); ++run) {
    if ((*run)->subgraph_id != span.id && LiesWithin(span, HeldSpanOf(**run))) {
      return *run;
    }
  }
  if (reported.thread.frames.empty()) return nullptr;
  RunState* const live = reported.thread.frames.back().run;
  return live != nullptr && live->coverage != nullptr &&
                 live->subgraph_id != span.id &&
                 span.begin_ns >= live->begin_ns - kClockNoiseNs
             ? live
             : nullptr;
}

// Counts the outermost spans of a report as time within the open `frame`.
void ChargeReport(const ReportedSpans& reported, Frame& frame) {
  for (const FinishedSpan& span : reported.spans) {
    if (span.placement != Placement::kThread || span.parent != kNoSpan)
      continue;
    frame.work_ns += span.end_ns - span.begin_ns;
    frame.inner_ns += span.end_ns - span.begin_ns;
    if (frame.holds && frame.run->coverage != nullptr) {
      frame.run->coverage->Add(span.begin_ns, span.end_ns);
    }
  }
}

}  // namespace

void FinishedRuns::AddRun(ReportedSpans& caller, int64_t now_ns,
                          const Record& record, int64_t begin_ns,
                          int64_t end_ns) {
  if (caller.open_runs.size() == kMaxOpenFinishedRuns) Deliver(caller);
  FinishedSpan span = {begin_ns, end_ns};
  span.kind = SpanKind::kRun;
  span.id = record.id();
  // Of equal times: a run, its op, the run in that op, and so on.
  span.rank = static_cast<uint8_t>(2 * caller.open_runs.size() + 2);
  RunState* const outer = RunAroundReport(caller, span);
  RunState* const run =
      runs_.Begin(record.arg, span.id, record.value, begin_ns, outer);
  if (run == nullptr) return;
  if (!run->info.outermost() && outer != nullptr && outer->held_in == nullptr) {
    caller.for_live_run = true;
    outer->coverage->Add(begin_ns, end_ns);
  }
  run->begin_ns = begin_ns;
  run->held_in = &caller;
  caller.open_runs.push_back(run);
  caller.reported_ns = now_ns;
  Hold(caller, *run, span);
}

void FinishedRuns::AddOp(ReportedSpans& caller, int64_t now_ns, RunState& run,
                         FinishedSpan op) {
  if (run.info.delivered) {
    // If its token is still open, a limit made it go early.
    ++trace_.faults[run.awaits_end ? Fault::kDropped : Fault::kBadHandle];
    return;
  }
  op.kind = SpanKind::kOp;
  if (run.held_in == nullptr) {
    op.rank = 1;
    caller.for_live_run = true;
    caller.reported_ns = now_ns;
    return Hold(caller, run, op);
  }
  if (op.placement == Placement::kThread && !LiesWithin(op, HeldSpanOf(run))) {
    ++trace_.faults[Fault::kBadTimes];
    return;
  }
  op.rank = static_cast<uint8_t>(HeldSpanOf(run).rank + 1);
  Hold(*run.held_in, run, op);
}

bool FinishedRuns::EndRun(uint32_t token) {
  RunState* const run = runs_.Find(token);
  if (run == nullptr || !std::exchange(run->awaits_end, false)) return false;
  ReportedSpans* const reported = run->held_in;
  if (reported == nullptr) return true;
  std::vector<RunState*>& open = reported->open_runs;
  open.erase(std::remove(open.begin(), open.end(), run), open.end());
  if (open.empty() && !reported->for_live_run) Deliver(*reported);
  return true;
}

void FinishedRuns::Hold(ReportedSpans& reported, RunState& run,
                        FinishedSpan span) {
  if (reported.spans.empty()) holding_.push_back(&reported);
  span.source = static_cast<uint32_t>(reported.spans.size());
  const auto [place, is_new] = reported.places.try_emplace(&run);
  if (is_new) {
    place->second.index = static_cast<uint32_t>(reported.runs.size());
    if (span.kind == SpanKind::kRun) place->second.span = span.source;
    reported.runs.push_back(&run);
    ++run.users;
  }
  span.run = place->second.index;
  reported.spans.push_back(span);
  if (reported.spans.size() == kMaxHeldSpans) Deliver(reported);
}

void FinishedRuns::DeliverOpsOf(const RunState* run) {
  // Backwards, since Deliver takes its argument out of the list.
  for (size_t i = holding_.size(); i-- > 0;) {
    ReportedSpans& reported = *holding_[i];
    if (reported.open_runs.empty() && reported.places.contains(run)) {
      Deliver(reported);
    }
  }
}

void FinishedRuns::Deliver(ReportedSpans& reported) {
  std::vector<FinishedSpan>& spans = reported.spans;
  if (spans.empty()) return;
  NestSpans(spans, {kReportRoundingNs, nullptr});
  int64_t begin_ns = kLastNs;
  int64_t end_ns = 0;
  for (const FinishedSpan& span : spans) {
    if (span.placement == Placement::kDevice) continue;
    begin_ns = std::min(begin_ns, span.begin_ns);
    end_ns = std::max(end_ns, span.end_ns);
  }

  // The thread's track is free from its last edge until now. Those two times
  // come from the cycle counter, which may disagree a little with the host's
  // clock, so a span that sticks out by no more than that is cut to fit.
  ThreadStack& thread = reported.thread;
  const int64_t from_ns = thread.last_edge_ns;
  const int64_t until_ns = reported.reported_ns;
  const int64_t stray_ns = std::max<int64_t>(0, from_ns - begin_ns) +
                           std::max<int64_t>(0, end_ns - until_ns);
  // Cutting must not make much of a difference to the report's length.
  const bool fits = from_ns <= until_ns && stray_ns <= kClockNoiseNs &&
                    stray_ns <= (end_ns - begin_ns) / 10;
  for (FinishedSpan& span : spans) {
    if (fits && span.placement != Placement::kDevice) {
      span.begin_ns = std::clamp(span.begin_ns, from_ns, until_ns);
      span.end_ns = std::clamp(span.end_ns, from_ns, until_ns);
    }
    if (span.kind != SpanKind::kRun) continue;
    RunState& run = *reported.runs[span.run];
    run.held_in = nullptr;
    run.coverage->Reset(span.begin_ns);  // Its begin may have moved.
  }
  const ThreadInfo track =
      fits ? thread.info : SideTrackFor(reported, begin_ns, end_ns);
  if (fits) thread.last_edge_ns = std::clamp(end_ns, from_ns, until_ns);
  Frame* const frame =
      fits && !thread.frames.empty() ? &thread.frames.back() : nullptr;
  if (frame != nullptr) ChargeReport(reported, *frame);

  SpanPlayer(spans, {&track, 1}, reported.runs)
      .Play(trace_, directory_, runs_, sink_, [&](SpanEvent& span) {
        span.after = usage_;
        if (fits && span.placement == Placement::kThread) {
          ThreadTracker::AddUse(thread, span.begin_ns, span.end_ns, 0, span);
        } else if (span.placement == Placement::kThread &&
                   reported.runs[0]->ran_here && thread.kernel.watch != 0) {
          span.use = thread.recent.UseIn(span.begin_ns, span.end_ns, 0);
        }
        if (frame == nullptr || span.placement == Placement::kDevice) return;
        if (span.depth == 0 && span.placement == Placement::kThread) {
          span.tied = span.begin_ns == frame->span.begin_ns;
        }
        span.depth += frame->span.depth + 1;
      });

  for (RunState* const run : reported.runs) runs_.Release(run);
  spans.clear();
  reported.runs.clear();
  reported.places.clear();
  reported.open_runs.clear();
  reported.for_live_run = false;
  holding_.erase(std::find(holding_.begin(), holding_.end(), &reported));
}

// A whole report goes on one made-up thread. Unlike detached spans, its spans
// then still nest in a viewer, and in a timeline that is read back.
ThreadInfo FinishedRuns::SideTrackFor(ReportedSpans& reported, int64_t begin_ns,
                                      int64_t end_ns) {
  auto& tracks = reported.side_tracks;
  auto track = std::find_if(
      tracks.begin(), tracks.end(),
      [begin_ns](const auto& side) { return side.free_ns <= begin_ns; });
  if (track == tracks.end()) {
    if (tracks.size() == kMaxReportTracks) tracks.erase(tracks.begin());
    tracks.push_back(
        {kFirstReportTid + side_tracks_made_++ % kFirstReportTid, 0});
    track = tracks.end() - 1;
  }
  track->free_ns = end_ns;
  const ThreadInfo& real = reported.thread.info;
  const std::string& name = real.name->text;
  return {real.process, track->tid,
          trace_.catalog.AddName(
              absl::StrCat(name.empty() ? "thread" : name, " (reported)"))};
}

}  // namespace ringtrace::internal
