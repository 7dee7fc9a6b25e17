// The assembler's events that are whole in one record and its kMore records.

#include <algorithm>
#include <cstring>
#include <optional>

#include "core/model/assembler.h"
#include "core/model/packet_event.h"

namespace ringtrace::internal {

void Assembler::HandlePoint(Stream& stream, Position at) {
  const Record& record = *at.record;
  const Kind kind = record.kind();
  const Record* const more = at.More(1);
  if (kind == Kind::kInstant) {
    InstantEvent instant = {ContextOf(stream, record),
                            directory_.FindName(record.id())};
    if (instant.name != nullptr) sink_.OnInstant(instant);
  } else if (kind == Kind::kAnnotate ||
             (more != nullptr &&
              (kind == Kind::kAlloc || kind == Kind::kFree))) {
    Memory(stream, at);
  } else if (kind == Kind::kPacket) {
    PacketEvent packet = {ContextOf(stream, record)};
    if (DecodePacket(at.record, at.end, directory_, trace_, packet)) {
      sink_.OnPacket(packet);
    }
  } else if (more != nullptr &&
             (kind == Kind::kInteger || kind == Kind::kReal)) {
    CounterEvent counter = {Time(stream, record.value), process_,
                            directory_.FindName(record.id()),
                            static_cast<int64_t>(more->value), false};
    if (kind == Kind::kReal) {
      std::memcpy(&counter.value.emplace<double>(), &more->value,
                  sizeof(double));
    }
    if (counter.name != nullptr) sink_.OnCounter(counter);
  } else {
    ++trace_.faults[Fault::kBadRecord];
  }
}

void Assembler::Sample(Stream& stream, Position at) {
  const Record& record = *at.record;
  const std::optional<uint32_t> faults = stream.samples.Take(at);
  if (!faults) {
    ++trace_.faults[Fault::kBadRecord];
    return;
  }
  trace_.page_faults.of_recorders += *faults;
  if (record.kind() == Kind::kThreadUsage) return;
  const int64_t ns = Time(stream, record.value);
  if (record.arg != 0) Builtin(ns, maxrss_, record.arg);
  if (record.kind() == Kind::kUsage) Builtin(ns, minflt_, at.record[1].value);
}

void Assembler::Memory(Stream& stream, Position at) {
  const Record& record = *at.record;
  MemoryEvent memory = {ContextOf(stream, record)};
  if (record.kind() == Kind::kAnnotate) {
    memory.type = MemoryEvent::Type::kAnnotate;
  } else {
    memory.address = at.record[1].value;
    // As with malloc and free, null is no memory.
    if (memory.address == 0) return;
    memory.size = uint64_t{at.record[1].id()} << 32 | record.arg;
  }
  if (record.kind() == Kind::kFree) {
    memory.type = MemoryEvent::Type::kFree;
  } else {
    memory.name = directory_.FindName(record.id());
    if (memory.name == nullptr) return;
  }
  sink_.OnMemory(memory);
}

// False, and counted, if the times that follow the record make no span.
bool Assembler::TakeGivenTimes(Stream& stream, Position at, SpanEvent& span) {
  span.begin_ns = static_cast<int64_t>(at.record[1].value);
  span.end_ns = static_cast<int64_t>(at.record[2].value);
  if (span.begin_ns < 0 || span.end_ns < span.begin_ns ||
      span.end_ns > kLastNs) {
    ++trace_.faults[Fault::kBadTimes];
    return false;
  }
  span.self_ns = span.duration_ns();
  span.thread = &stream.stack.info;
  return true;
}

// Its run only says whose it is, and may be forgotten by now.
void Assembler::TimedScope(Stream& stream, Position at, const RunState* run) {
  SpanEvent span;
  span.placement = Placement::kDetached;
  if (!TakeGivenTimes(stream, at, span)) return;
  if (run != nullptr && run->info.subgraph != nullptr) span.run = &run->info;
  span.name = directory_.FindName(at.record->id());
  if (span.name != nullptr) sink_.OnSpan(span);
}

void Assembler::TakeRunFact(Position at, RunState* run) {
  const auto fact = static_cast<RunFact>(at.record->id());
  if (run == nullptr || run->info.delivered) {
    ++trace_.faults[Fault::kBadHandle];
  } else if (fact == RunFact::kItems) {
    run->info.items = at.record[1].value;
  } else if (fact == RunFact::kDetail) {
    const uint64_t detail = at.record[1].value;
    if (run->info.outermost() && detail <= RINGTRACE_DETAIL_SLOWED)
      run->info.detail = static_cast<Detail>(detail);
  } else if (fact == RunFact::kRanHere) {
    run->ran_here = true;
  } else if (fact == RunFact::kLateProfiler) {
    ++trace_.faults[Fault::kLateProfiler];
  }
}

void Assembler::DeviceOp(Stream& stream, Position at, RunState* run,
                         const OpDef* op) {
  SpanEvent span;
  span.kind = SpanKind::kOp;
  span.placement = Placement::kDevice;
  if (!TakeGivenTimes(stream, at, span)) return;
  const bool on_device = at.record[1].arg != kNoDevice;
  if (on_device) {
    span.name = directory_.FindName(at.record[1].id());
    if (span.name == nullptr) return;
  }
  if (!on_device || run->held_in != nullptr) {
    FinishedSpan finished = {span.begin_ns, span.end_ns};
    finished.id = at.record->id();
    finished.device = at.record[1].id();
    if (on_device) finished.placement = Placement::kDevice;
    return finished_.AddOp(stream.reported, Time(stream, at.record->value),
                           *run, finished);
  }
  span.run = &run->info;
  span.op = op;
  span.before = span.begin_ns >= run->begin_ns ? run->before : Usage();
  span.after = sweep_.usage;
  if (at.record[1].arg == kPlacedByEstimate) {
    AddEstimatedUse(stream, span);
    trace_.has_estimated_ops = true;
  }
  if (run->coverage != nullptr) run->coverage->Add(span.begin_ns, span.end_ns);
  sink_.OnSpan(span);
}

// Such a series lies somewhere between the thread's last edge and where it was
// placed. A runtime does little before it and more after, so the former is
// closer.
void Assembler::AddEstimatedUse(Stream& stream, SpanEvent& op) {
  constexpr int64_t kMeanCutNs = 500;
  const int64_t free_ns = stream.stack.last_edge_ns;
  if (op.begin_ns < free_ns - kClockNoiseNs) return;
  const int64_t begin_ns =
      op.begin_ns == stream.estimate_ns
          ? stream.earliest_ns
          : std::max(free_ns, std::min(stream.earliest_ns, op.begin_ns));
  stream.estimate_ns = op.end_ns;
  stream.earliest_ns =
      std::min(begin_ns + op.duration_ns(), kLastNs - kMeanCutNs) + kMeanCutNs;
  ThreadTracker::AddUse(stream.stack, begin_ns, stream.earliest_ns,
                        std::max<int64_t>(op.begin_ns - begin_ns, 0), op);
}

void Assembler::FinishedRun(Stream& stream, Position at) {
  const Record& record = *at.record;
  SpanEvent given;
  if (TakeGivenTimes(stream, at, given)) {
    finished_.AddRun(stream.reported, Time(stream, record.value), record,
                     given.begin_ns, given.end_ns);
  } else {
    runs_.Refuse(record.arg, Fault::kBadTimes);
  }
  // Even a run that was refused has a token for the host to end.
  runs_.Find(record.arg)->awaits_end = true;
}

// Ops that were reported for a live run are held for as long as more may come
// to nest with them: until a live span begins or ends on their thread, or their
// run ends on any.
void Assembler::DeliverReportedBefore(Stream& stream, Position at,
                                      Merger::Turn turn) {
  const Record& record = *at.record;
  const Kind kind = record.kind();
  const bool is_edge =
      kind >= Kind::kScope && kind <= Kind::kClose && !IsFinishedRun(at);
  if (!is_edge) return;
  if (stream.reported.open_runs.empty()) finished_.Deliver(stream.reported);
  // At its first turn, the end of a run only lets other threads go first.
  if (turn == Merger::Turn::kFirst) return;
  if (kind == Kind::kClose) {
    finished_.DeliverOpsOf(runs_.Find(record.arg));
  } else if (kind == Kind::kEnd && !stream.stack.frames.empty()) {
    finished_.DeliverOpsOf(stream.stack.frames.back().run);
  }
}

Context Assembler::ContextOf(Stream& stream, const Record& record) {
  Context context = {Time(stream, record.value), &stream.stack.info};
  if (!stream.stack.frames.empty()) {
    context.run = stream.stack.frames.back().span.run;
    context.op = stream.stack.frames.back().op;
  }
  return context;
}

void Assembler::Builtin(int64_t ns, const NameDef* name, uint64_t value) {
  sink_.OnCounter({ns, process_, name, static_cast<int64_t>(value), true});
}

}  // namespace ringtrace::internal
