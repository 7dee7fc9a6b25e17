#include "core/model/assembler.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/model/op_series.h"

namespace ringtrace::internal {
namespace {

// Deeper than any thread's stack allows: the records are damaged.
constexpr size_t kMaxFrames = 1 << 20;

// The record that ends `begin`, if that is an op or a step of `run` and ends
// next, at or before tick `limit`. Else null.
const Record* EndAtOnce(const Record* begin, const Record* end, uint32_t run,
                        uint64_t limit) {
  const Kind kind = begin->kind();
  const ptrdiff_t size = kind == Kind::kOpenOp ? 2 : 1;
  if (end - begin <= size || begin->arg != run) return nullptr;
  const Record& next = begin[size];
  const bool ends =
      kind == Kind::kOp ? next.kind() == Kind::kEnd && next.arg == begin->tag
      : kind == Kind::kStep
          ? next.kind() == Kind::kStep && next.arg == run
          : kind == Kind::kOpenOp && begin[1].kind() == Kind::kMore &&
                next.kind() == Kind::kClose && next.arg == begin[1].arg;
  return ends && next.value <= limit && next.value >= begin->value ? &next
                                                                   : nullptr;
}

}  // namespace

Assembler::Assembler(Trace& trace, Sink& sink, uint64_t warmup)
    : trace_(trace),
      sink_(sink),
      directory_(trace),
      runs_(trace, directory_, sink, warmup),
      pairer_(trace, runs_, sink),
      finished_(trace, directory_, runs_, sink),
      threads_(trace, runs_, sink) {}

void Assembler::OnStart(const ProcessInfo& process) {
  process_ = trace_.catalog.AddProcess(process);
  timebase_.Start(process.start, process.ticks_are_ns);
  sweep_.usage = process.start_usage;
  now_ns_ = std::clamp<int64_t>(process.start.ns, 0, kLastNs);
  maxrss_ = trace_.catalog.AddName(kPeakRssName);
  minflt_ = trace_.catalog.AddName(kMinorFaultsName);
  rss_ = trace_.catalog.AddName(kRssName);
}

void Assembler::OnDefinition(const Definition& definition) {
  directory_.Add(process_, definition);
}

void Assembler::OnRecords(uint32_t ring, absl::Span<const Record> records) {
  if (ring >= kMaxStreams) {
    trace_.faults[Fault::kBadRecord] += records.size();
    return;
  }
  while (ring >= streams_.size()) {
    Stream& stream = *streams_.emplace_back(std::make_unique<Stream>(
        Samples(process_->start_usage, last_sweep_, sweep_)));
    stream.stack.info = {process_, 0, trace_.catalog.AddName("")};
  }
  merger_.Append(ring, records);
}

void Assembler::OnSweep(const Sweep& sweep) {
  last_sweep_ = std::exchange(sweep_, sweep);
  trace_.faults += sweep.faults;
  trace_.page_faults.all += sweep.host_faults;
  finished_.set_usage(sweep.usage);
  jumped_ = !timebase_.Advance(sweep.cutoff);
  if (jumped_) {
    ++trace_.faults[Fault::kClockStep];
    ++clock_jumps_;
  }
  const bool has_sample = sweep.sampled_ticks != 0;
  const int64_t ns = std::clamp<int64_t>(
      timebase_.ToNs(std::max(sweep.cutoff.ticks, sweep.sampled_ticks)), 0,
      kLastNs);
  latest_ns_ = has_sample ? ns : kLastNs;
  earliest_ns_ = jumped_ ? std::min(now_ns_, ns) : 0;
  Drain(sweep.cutoff.ticks);
  directory_.Age();

  now_ns_ = std::max(now_ns_, ns);
  trace_.now_ns = std::max(trace_.now_ns, now_ns_);
  if (!has_sample || !process_->has_usage) return;
  Builtin(ns, maxrss_, sweep.usage.maxrss_kb);
  Builtin(ns, minflt_, sweep.usage.minflt);
  if (sweep.rss_kb != 0) Builtin(ns, rss_, sweep.rss_kb);
  for (const Reading& reading : sweep.readings) {
    Builtin(ns, trace_.catalog.AddName(reading.name),
            static_cast<uint64_t>(reading.value));
  }
}

void Assembler::OnCheckpoint(Checkpoint checkpoint) {
  if (checkpoint == Checkpoint::kFinal) {
    Drain(std::numeric_limits<uint64_t>::max());
    for (const auto& stream : streams_) {
      finished_.Deliver(stream->reported);
      now_ns_ = std::max(now_ns_, stream->last_ns);
    }
    trace_.now_ns = std::max(trace_.now_ns, now_ns_);
    const Edge edge = {now_ns_, sweep_.usage, false, clock_jumps_};
    for (const auto& stream : streams_) pairer_.EndThread(stream->stack, edge);
    pairer_.EndParked(edge);
    runs_.Settle();
    directory_.Finish();
  }
  sink_.OnCheckpoint(checkpoint);
}

void Assembler::Drain(uint64_t cutoff) {
  for (const auto& stream : streams_) stream->samples.BeginSweep();
  merger_.Drain(cutoff, [this](uint32_t ring, Position& at, Merger::Turn turn) {
    return Handle(*streams_[ring], at, turn);
  });
  for (const auto& stream : streams_) {
    if (stream->stack.frames.size() <= kMaxFrames) continue;
    ++trace_.faults[Fault::kDepthLimit];
    pairer_.EndThread(stream->stack, {stream->last_ns, sweep_.usage});
  }
  runs_.Settle();
}

bool Assembler::Handle(Stream& stream, Position& at, Merger::Turn turn) {
  const Record& record = *at.record;
  ThreadStack& stack = stream.stack;
  const bool first = turn == Merger::Turn::kFirst;
  if (finished_.holds_any()) DeliverReportedBefore(stream, at, turn);
  if (threads_.IsBehind(stack) && !stream.of_kernel) {
    threads_.CatchUp(stack, LooseTime(record.value));
  }
  switch (record.kind()) {
    case Kind::kKernel:
      stream.of_kernel = true;
      trace_.catalog.NoteKernelRecords(*process_);
      threads_.Take(at, LooseTime(record.value));
      return true;
    case Kind::kSample:
    case Kind::kUsage:
    case Kind::kThreadUsage:
      Sample(stream, at);
      return true;
    case Kind::kScope:
    case Kind::kOpenScope:
      pairer_.BeginScope(
          stack, record.tag, record.kind() == Kind::kScope ? 0 : record.arg,
          directory_.FindName(record.id()), BeginEdge(stream, record));
      return true;
    case Kind::kRun:
    case Kind::kOpenRun:
      if (IsFinishedRun(at)) {
        FinishedRun(stream, at);
      } else {
        pairer_.BeginRun(stack, record, BeginEdge(stream, record));
      }
      return true;
    case Kind::kOp:
    case Kind::kOpenOp:
    case Kind::kStep:
    case Kind::kStepEnd:
    case Kind::kDeviceOp:
    case Kind::kRunFact:
    case Kind::kTimedScope:
      return HandleOp(stream, at, turn);
    case Kind::kEnd:
      // Ops of a run may be on other threads in the same tick.
      if (first && KindOf(record.arg) == Kind::kRun) return false;
      pairer_.End(stack, record.arg, EndEdge(stream, at));
      return true;
    case Kind::kClose:
      if (first && runs_.Find(record.arg) != nullptr) return false;
      if (!pairer_.IsOpen(record.arg)) {
        if (finished_.EndRun(record.arg)) return true;
        if (turn != Merger::Turn::kLast) return false;
      }
      pairer_.Close(stack, record.arg, EndEdge(stream, at));
      return true;
    case Kind::kThread:
    case Kind::kThreadEnd:
      Thread(stream, at);
      return true;
    default:
      HandlePoint(stream, at);
      return true;
  }
}

bool Assembler::HandleOp(Stream& stream, Position& at, Merger::Turn turn) {
  const Record& record = *at.record;
  ThreadStack& stack = stream.stack;
  RunState* run = stack.frames.empty() ? nullptr : stack.frames.back().run;
  if (run == nullptr || run->token != record.arg) {
    run = runs_.Find(record.arg);
    if (run == nullptr && turn != Merger::Turn::kLast) return false;
  }
  const Kind kind = record.kind();
  if (kind == Kind::kStep || kind == Kind::kStepEnd) {
    const uint64_t clock_jumps = clock_jumps_;
    const bool recorded = run != nullptr && run->info.subgraph != nullptr;
    const Edge end = EndEdge(stream, at);
    const bool in_place = recorded && pairer_.EndStep(stack, run, end);
    if (kind == Kind::kStepEnd) return true;
    if (in_place && clock_jumps == clock_jumps_ && TakeSeries(stream, at, run))
      return true;
    const Edge begin = BeginEdge(stream, record.value, end.ns, clock_jumps);
    if (recorded && !in_place) {
      ++trace_.faults[Fault::kBadStep];
    } else if (const OpDef* op = FindOp(record.id(), run)) {
      pairer_.BeginStep(stack, run, op, begin);
    }
  } else if (kind == Kind::kOp) {
    if (TakeSeries(stream, at, run)) return true;
    pairer_.BeginOp(stack, record.tag, 0, run, FindOp(record.id(), run),
                    BeginEdge(stream, record));
  } else if (at.More(kind == Kind::kOpenOp || kind == Kind::kRunFact ? 1 : 2) ==
             nullptr) {
    ++trace_.faults[Fault::kBadRecord];
  } else if (kind == Kind::kOpenOp) {
    if (TakeSeries(stream, at, run)) return true;
    pairer_.BeginOp(stack, record.tag, at.record[1].arg, run,
                    FindOp(record.id(), run), BeginEdge(stream, record));
  } else if (kind == Kind::kRunFact) {
    TakeRunFact(at, run);
  } else if (kind == Kind::kTimedScope) {
    TimedScope(stream, at, run);
  } else if (const OpDef* op = FindOp(record.id(), run)) {
    DeviceOp(stream, at, run, op);
  }
  return true;
}

// Takes ops from `at` on for as long as nothing about them is unusual. Returns
// false if that is none.
bool Assembler::TakeSeries(Stream& stream, Position& at, const RunState* run) {
  const Record* const first = at.record;
  const uint32_t token = first->arg;
  const uint64_t limit =
      sweep_.stop_ticks != 0 ? std::min(at.limit, sweep_.stop_ticks) : at.limit;
  if (EndAtOnce(first, at.end, token, limit) == nullptr ||
      !OpSeries::Fits(stream.stack, run) || jumped_ ||
      stream.samples.pending() || stream.stack.off_core ||
      first->value <= last_sweep_.sampled_ticks) {
    return false;
  }
  const bool has_usage = process_->has_usage;
  const Usage before =
      has_usage ? stream.samples.Before(first->value) : Usage();
  OpSeries series(stream.stack, before,
                  has_usage ? stream.samples.After(at) : Usage(), sink_);
  const Record* next = first;
  while (next != at.end && next->kind() == first->kind()) {
    const Record* const last = EndAtOnce(next, at.end, token, limit);
    if (last == nullptr) break;
    const Directory::Entry* entry =
        directory_.Find(next->id(), Definition::Type::kOp);
    const int64_t begin_ns = timebase_.ToNs(next->value);
    const int64_t end_ns = timebase_.ToNs(last->value);
    if (entry == nullptr || entry->parent != run->subgraph_id ||
        entry->op == nullptr || begin_ns < stream.last_ns ||
        end_ns < begin_ns || end_ns > latest_ns_) {
      break;
    }
    // Ops mostly run in the order of their ids.
    directory_.Prefetch(next->id() + 1);
    series.Add(entry->op, begin_ns, end_ns);
    stream.last_ns = end_ns;
    stream.clock_stuck = false;
    // The record that ends a step begins the next.
    next = next->kind() == Kind::kStep ? last : last + 1;
  }
  if (next == first) return false;
  at.record = next - 1;
  return true;
}

void Assembler::Thread(Stream& stream, Position at) {
  finished_.Deliver(stream.reported);
  pairer_.EndThread(stream.stack, EndEdge(stream, at));
  stream.samples.BeginThread();
  // A capture's reader ends each ring's thread where chunks are missing.
  if (stream.of_kernel) threads_.LoseAll();
  if (at.record->kind() == Kind::kThreadEnd) return;
  if (at.record->arg != stream.stack.info.tid) {
    stream.stack.last_edge_ns = 0;
    stream.reported.side_tracks.clear();
  }
  stream.stack.info = {process_, at.record->arg,
                       ThreadNameAt(at, trace_.catalog)};
  threads_.Bind(stream.stack, stream.last_ns);
}

// Time never runs backwards on a thread, nor past the sweep. A record that had
// to be moved counts as a jump of the clock, for every open span.
int64_t Assembler::MendTime(Stream& stream, int64_t read_ns) {
  const int64_t ns =
      std::max(stream.last_ns, std::clamp(read_ns, earliest_ns_, latest_ns_));
  const bool stuck =
      read_ns < ns - kClockNoiseNs || read_ns > ns + kClockNoiseNs;
  if (stuck || jumped_) {
    ++clock_jumps_;
    if (!stream.clock_stuck && !jumped_) ++trace_.faults[Fault::kClockStep];
  }
  stream.clock_stuck = stuck;
  return stream.last_ns = ns;
}

Edge Assembler::BeginEdge(Stream& stream, const Record& record) {
  const uint64_t clock_jumps = clock_jumps_;
  return BeginEdge(stream, record.value, Time(stream, record.value),
                   clock_jumps);
}

Edge Assembler::BeginEdge(Stream& stream, uint64_t ticks, int64_t ns,
                          uint64_t clock_jumps) {
  Edge edge = {ns, {}, false, clock_jumps};
  if (process_->has_usage) stream.samples.Begin(ticks, edge);
  return edge;
}

Edge Assembler::EndEdge(Stream& stream, Position at) {
  Edge edge = {Time(stream, at.record->value),
               {},
               false,
               clock_jumps_,
               sweep_.stop_ticks != 0 && at.record->value > sweep_.stop_ticks};
  if (process_->has_usage) stream.samples.End(at, edge);
  return edge;
}

// Null, and counted, unless `id` is an op of the subgraph that `run` is of.
const OpDef* Assembler::FindOp(uint32_t id, const RunState* run) {
  const Directory::Entry* entry = directory_.Find(id, Definition::Type::kOp);
  Fault fault = Fault::kBadHandle;
  if (run != nullptr && run->info.subgraph == nullptr) {
    fault = run->refusal;
  } else if (run != nullptr && entry != nullptr &&
             entry->parent == run->subgraph_id) {
    if (entry->op != nullptr) return entry->op;
    fault = Fault::kDropped;
  } else if (id == kRefusedId) {
    fault = Fault::kDropped;
  }
  ++trace_.faults[fault];
  return nullptr;
}

}  // namespace ringtrace::internal
