#include "core/model/pairer.h"

#include <algorithm>
#include <iterator>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

namespace ringtrace::internal {
namespace {

// More tokens than this on one stack are requests in flight, not recursion.
constexpr uint32_t kMaxStackedTokens = 256;

// How far down an end looks for its begin, so that bad ends stay cheap.
constexpr size_t kMaxSkippedFrames = 1024;

bool IsStep(const Frame& frame) { return KindOf(frame.tag) == Kind::kStep; }

Frames::iterator Top(ThreadStack& thread) {
  return std::prev(thread.frames.end());
}

void SetRun(Frame& frame, RunState* run) {
  frame.run = run;
  if (run == nullptr) return;
  ++run->users;
  frame.span.run = &run->info;
}

void MakeOp(Frame& frame, RunState* run, const OpDef* op) {
  frame.span.kind = SpanKind::kOp;
  frame.span.op = frame.op = op;
  frame.holds = frame.token == 0;
  SetRun(frame, run);
  if (run->coverage != nullptr) run->coverage->Enter(frame.span.begin_ns);
}

// Counts the time of `frame` as spent within the one that it nests in.
void Charge(const Frame& frame, int64_t end_ns, Frame& below) {
  const int64_t duration_ns = end_ns - frame.span.begin_ns;
  const bool is_work = frame.span.kind != SpanKind::kScope;
  below.work_ns += is_work ? duration_ns : frame.work_ns;
  below.inner_ns += frame.ghost ? frame.inner_ns : duration_ns;
  if (is_work && below.holds && below.run != frame.run &&
      below.run->coverage != nullptr) {
    below.run->coverage->Add(frame.span.begin_ns, end_ns);
  }
}

// Replaces the totals at the frame's begin by what its thread has done since.
void TakeUse(Frame& frame, const Edge& end, const KernelTotals& now) {
  ThreadUse& use = frame.span.use;
  const ThreadUsage* const last = end.thread_usage;
  use.sampled = use.sampled && last != nullptr;
  if (use.sampled) {
    use.page_faults = last->minor_faults + last->major_faults - use.page_faults;
    use.waits = last->voluntary_switches - use.waits;
    use.preemptions = last->involuntary_switches - use.preemptions;
  } else {
    use = {};
  }
  const KernelTotals& first = frame.kernel;
  use.watched = first.watch != 0 && first.watch == now.watch;
  if (!use.watched) return;
  const uint32_t recorded = now.page_faults - first.page_faults;
  use.page_faults = std::max(use.page_faults, recorded);
  use.unrecorded_faults = use.page_faults - recorded;
  use.worker_faults = now.worker_faults - first.worker_faults;
  use.waits = now.waits - first.waits;
  use.preemptions = now.preemptions - first.preemptions;
  const int64_t duration_ns = frame.span.duration_ns();
  use.preempted_ns =
      std::min(now.preempted_ns - first.preempted_ns, duration_ns);
  use.blocked_ns = std::min(now.blocked_ns - first.blocked_ns,
                            duration_ns - use.preempted_ns);
}

uint32_t CoreAt(const Edge& edge, const KernelTotals& kernel) {
  return edge.thread_usage != nullptr ? edge.thread_usage->core : kernel.core;
}

void TakeRunUsage(Frame& frame, const Edge& end, const KernelTotals& now) {
  SpanEvent& span = frame.span;
  RunUsage& usage = frame.run->usage;
  ThreadUsage& used = usage.used;
  if (span.use.sampled) {
    const ThreadUsage& last = *end.thread_usage;
    used.cpu_ns = last.cpu_ns - used.cpu_ns;
    used.major_faults = (last.major_faults - used.major_faults) & kLastId;
  } else {
    used = {};
  }
  usage.last_core = CoreAt(end, now);
  if (!span.use.watched) usage.absences = nullptr;
  if (RunAbsences* const absences = usage.absences.get()) {
    absences->by_core[now.core].on_core_ns += span.end_ns - absences->back_ns;
  }
  span.run_usage = &usage;
}

// Makes the top frame a scope, in whatever is around it.
void MakeScope(ThreadStack& thread, const NameDef* name) {
  Frame& frame = thread.frames.back();
  frame.span.name = name;
  frame.ghost = name == nullptr;
  if (thread.frames.size() == 1) return;
  const Frame& below = *std::prev(Top(thread));
  SetRun(frame, below.run);
  frame.op = below.op;
  frame.holds = below.holds;
}

}  // namespace

void Pairer::BeginScope(ThreadStack& thread, uint32_t tag, uint32_t token,
                        const NameDef* name, const Edge& edge) {
  Push(thread, thread.frames.end(), tag, token, edge);
  MakeScope(thread, name);
  if (token != 0) Track(thread, token, edge);
}

void Pairer::BeginOp(ThreadStack& thread, uint32_t tag, uint32_t token,
                     RunState* run, const OpDef* op, const Edge& edge) {
  if (op == nullptr) return BeginScope(thread, tag, token, nullptr, edge);
  MakeOp(Push(thread, thread.frames.end(), tag, token, edge), run, op);
  if (token != 0) Track(thread, token, edge);
}

void Pairer::BeginRun(ThreadStack& thread, const Record& record,
                      const Edge& edge) {
  const RunState* outer = nullptr;
  if (!thread.frames.empty()) {
    // Under a token, a run of the same subgraph is taken for the next request.
    const Frame& top = thread.frames.back();
    if (top.holds ||
        (top.op != nullptr && top.run->subgraph_id != record.id())) {
      outer = top.run;
    }
  }
  const uint32_t token = record.kind() == Kind::kOpenRun ? record.arg : 0;
  RunState* const run =
      runs_.Begin(record.arg, record.id(), record.value, edge.ns, outer);
  if (run == nullptr) {
    return BeginScope(thread, record.tag, token, nullptr, edge);
  }
  Frame& frame = Push(thread, thread.frames.end(), record.tag, token, edge);
  run->begin_ns = edge.ns;
  run->before = edge.usage;
  if (edge.thread_usage != nullptr) run->usage.used = *edge.thread_usage;
  run->usage.first_core = CoreAt(edge, thread.kernel);
  frame.span.kind = SpanKind::kRun;
  frame.holds = token == 0;
  SetRun(frame, run);
  if (token != 0) Track(thread, token, edge);
}

// A step's frame lies right on that of its run. Whatever is open above them
// crosses the edge of the step, and so leaves the thread's track.
bool Pairer::EndStep(ThreadStack& thread, RunState* run, const Edge& edge) {
  Frames& frames = thread.frames;
  const auto found =
      std::find_if(frames.rbegin(), frames.rend(), [](const Frame& frame) {
        return frame.token == 0 && frame.span.kind != SpanKind::kScope;
      });
  if (found == frames.rend()) return false;
  const auto work = std::prev(found.base());
  const bool has_step = IsStep(*work);
  if (work->run != run || (!has_step && work->span.kind != SpanKind::kRun)) {
    return false;
  }
  for (auto below = Top(thread); below != work;) {
    Frame& frame = *below--;
    if (frame.token != 0) {
      Park(open_.at(frame.token));
    } else {
      frame.span.placement = Placement::kDetached;
      below->work_ns += std::exchange(frame.work_ns, 0);
    }
  }
  if (has_step) Pop(thread, work, edge, Ending::kEnded);
  return true;
}

void Pairer::BeginStep(ThreadStack& thread, RunState* run, const OpDef* op,
                       const Edge& edge) {
  auto frame = Top(thread);
  for (; frame->span.kind != SpanKind::kRun; --frame) frame->op = op;
  MakeOp(Push(thread, std::next(frame), Tag(Kind::kStep), 0, edge), run, op);
}

void Pairer::End(ThreadStack& thread, uint32_t tag, const Edge& edge) {
  Frames& frames = thread.frames;
  auto frame = frames.end();
  size_t left = std::min(frames.size(), kMaxSkippedFrames);
  for (; left > 0; --left) {
    --frame;
    if (frame->tag == tag && frame->token == 0) break;
  }
  if (left == 0) {
    ++trace_.faults[Fault::kBadEnd];
    return;
  }
  while (Top(thread) != frame) {
    if (IsStep(frames.back()) && Top(thread) == std::next(frame)) {
      Pop(thread, Top(thread), edge, Ending::kEnded);
    } else {
      UnwindTop(thread, edge);
    }
  }
  Pop(thread, frame, edge, Ending::kEnded);
}

void Pairer::Close(ThreadStack& thread, uint32_t token, const Edge& edge,
                   Ending ending) {
  const auto found = open_.find(token);
  if (found == open_.end()) {
    ++trace_.faults[Fault::kBadEnd];
    return;
  }
  Place& place = found->second;
  if (place.stack == &thread && place.frame == Top(thread)) {
    --thread.tokens;
    Pop(thread, place.frame, edge, ending);
  } else {
    if (place.stack != nullptr) Park(place);
    DeliverParked(place, edge, ending);
  }
  open_.erase(found);
}

void Pairer::EndThread(ThreadStack& thread, const Edge& edge) {
  while (!thread.frames.empty()) UnwindTop(thread, edge);
}

Frame& Pairer::Push(ThreadStack& thread, Frames::iterator above, uint32_t tag,
                    uint32_t token, const Edge& edge) {
  if (spare_.empty()) spare_.emplace_back(tag, token, edge);
  const auto frame = spare_.begin();
  thread.frames.splice(above, spare_, frame);
  // In place: an assignment would build the frame and then copy it.
  static_assert(std::is_trivially_destructible_v<Frame>);
  new (&*frame) Frame(tag, token, edge);
  SpanEvent& span = frame->span;
  span.thread = &thread.info;
  if (frame != thread.frames.begin()) {
    const SpanEvent& below = std::prev(frame)->span;
    span.depth = below.depth + 1;
    span.tied = below.begin_ns == span.begin_ns;
  }
  frame->kernel = thread.kernel;
  thread.last_edge_ns = edge.ns;
  return *frame;
}

// Notes that the top frame has `token`, and keeps open tokens within bounds.
void Pairer::Track(ThreadStack& thread, uint32_t token, const Edge& edge) {
  if (IsOpen(token)) {
    // The host has left tokens open in every block of ids, or a capture is
    // damaged. The next end could be that of either span, so both are given up.
    thread.frames.back().token = 0;
    Pop(thread, Top(thread), edge, Ending::kUnfinished);
    return Close(thread, token, edge, Ending::kUnfinished);
  }
  open_[token] = {Top(thread), &thread, {}};
  if (++thread.tokens > kMaxStackedTokens) {
    auto oldest = thread.frames.begin();
    while (oldest->token == 0) ++oldest;
    Park(open_.at(oldest->token));
  }
  if (open_.size() > kMaxOpenTokens) {
    const size_t before = open_.size();
    GiveUpParked(edge, kMaxOpenTokens / 2);
    trace_.faults[Fault::kOpenSpanLimit] += before - open_.size();
  }
}

// Ends a frame that nests in the one below it, and charges it to that one.
void Pairer::Pop(ThreadStack& thread, Frames::iterator frame, const Edge& edge,
                 Ending ending) {
  thread.last_edge_ns = edge.ns;
  if (frame != thread.frames.begin())
    Charge(*frame, edge.ns, *std::prev(frame));
  Deliver(*frame, edge, ending, &thread);
  spare_.splice(spare_.begin(), thread.frames, frame);
}

// Takes the top frame off without its end. A scoped span that is still open
// here was left by longjmp, or carried off by a fiber.
void Pairer::UnwindTop(ThreadStack& thread, const Edge& edge) {
  if (const uint32_t token = thread.frames.back().token) {
    Park(open_.at(token));
  } else {
    Pop(thread, Top(thread), edge, Ending::kUnfinished);
  }
}

void Pairer::Park(Place& place) {
  ThreadStack& thread = *std::exchange(place.stack, nullptr);
  Frame& frame = *place.frame;
  if (place.frame != thread.frames.begin()) {
    Frame& below = *std::prev(place.frame);
    below.work_ns += frame.work_ns;
    below.inner_ns += frame.inner_ns;
  }
  frame.work_ns = frame.inner_ns = 0;
  frame.span.placement = Placement::kDetached;
  frame.span.tied = false;
  place.thread = thread.info;
  --thread.tokens;
  parked_.splice(parked_.end(), thread.frames, place.frame);
}

void Pairer::DeliverParked(const Place& place, const Edge& edge,
                           Ending ending) {
  place.frame->span.thread = &place.thread;
  Deliver(*place.frame, edge, ending);
  spare_.splice(spare_.begin(), parked_, place.frame);
}

// Gives up all but the `keep` youngest, from young to old: ops before runs.
void Pairer::GiveUpParked(const Edge& edge, size_t keep) {
  std::vector<std::pair<int64_t, uint32_t>> youngest_first;
  for (const auto& [token, place] : open_) {
    if (place.stack != nullptr) continue;
    youngest_first.emplace_back(-place.frame->span.begin_ns, ~token);
  }
  std::sort(youngest_first.begin(), youngest_first.end());
  for (size_t i = keep; i < youngest_first.size(); ++i) {
    const auto node = open_.extract(~youngest_first[i].second);
    DeliverParked(node.mapped(), edge, Ending::kUnfinished);
  }
}

void Pairer::Deliver(Frame& frame, const Edge& edge, Ending ending,
                     const ThreadStack* thread) {
  if (edge.after_stop) ending = Ending::kUnfinished;
  SpanEvent& span = frame.span;
  span.end_ns = std::max(edge.ns, span.begin_ns);
  span.after = edge.usage;
  span.sampled = span.sampled && edge.sampled && ending == Ending::kEnded;
  if (thread != nullptr && ending == Ending::kEnded) {
    TakeUse(frame, edge, thread->kernel);
  } else {
    span.use = {};
  }
  span.ending =
      ending == Ending::kEnded && edge.clock_jumps != frame.clock_jumps
          ? Ending::kClockStep
          : ending;
  if (!frame.ghost) {
    if (ending == Ending::kUnfinished) ++trace_.faults[Fault::kUnfinished];
    const bool is_op = span.kind == SpanKind::kOp;
    span.self_ns = std::max<int64_t>(
        0, span.duration_ns() - (is_op ? frame.work_ns : frame.inner_ns));
    if (is_op && frame.run->coverage != nullptr) {
      frame.run->coverage->Leave(span.begin_ns, span.end_ns);
    }
    if (span.kind == SpanKind::kRun) {
      if (thread != nullptr && span.use.known()) {
        TakeRunUsage(frame, edge, thread->kernel);
      }
      runs_.End(frame.run, span);
    } else {
      sink_.OnSpan(span);
    }
  }
  if (frame.run != nullptr) runs_.Release(frame.run);
}

}  // namespace ringtrace::internal
