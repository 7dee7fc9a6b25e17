// P.pftrace: the timeline, as Perfetto's native track events.
//
// Perfetto sorts by time, keeps the file's order among equal times, and gives
// each end to the latest open begin of its track. So at any one time the ends
// of earlier spans must come first, then the begins, a parent's before its
// children's. Spans arrive the other way round: when they end, children first.

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/record/hash_map.h"
#include "writers/formats.h"
#include "writers/text/faults.h"
#include "writers/text/message.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"
#include "writers/timeline/lanes.h"
#include "writers/timeline/perfetto_fields.h"
#include "writers/timeline/perfetto_packets.h"
#include "writers/timeline/tie_order.h"
#include "writers/timeline/timeline.h"
#include "writers/writer.h"

namespace ringtrace::internal {
namespace pftrace {
namespace {

constexpr absl::string_view kSuffix = ".pftrace";

// A lane's uuid is its pid, and a thread's has the pid above the tid.
constexpr uint64_t kCounterUuids = uint64_t{1} << 63;
constexpr uint64_t kStatusUuid = ~uint64_t{0};

void Label(Message<Event>& event, Category category, uint64_t name) {
  event.add_uint32(Event::kCategoryId, static_cast<uint32_t>(category));
  event.add_uint64(Event::kNameId, name);
}

// The fields that are the same in all spans of one op, subgraph or name.
struct SpanFields {
  int64_t part = 0;  // The last that was told its name.
  std::string label;
  std::string args;
};

class Writer final : public TimelineWriter {
 public:
  Writer(const WriterContext& context, OutputFile& file)
      : TimelineWriter(context, file, kSuffix) {}

  void OnSpan(const SpanEvent& span) override;
  void OnInstant(const InstantEvent& instant) override;
  void OnCounter(const CounterEvent& counter) override;
  void OnFlow(const FlowEvent& flow) override;
  void OnOffCore(const OffCoreEvent& off) override;
  void OnCheckpoint(Checkpoint checkpoint) override;

 private:
  // Makes room for one event, which ends at `ns`. False if the file takes no
  // more.
  bool Prepare(int64_t ns);
  void BeginPart();
  // All that is ready, for the caller to write and clear.
  std::string& Join();
  std::string Trailer(bool complete, bool continues = false);

  // These return an id, after telling this part what it means.
  uint64_t Describe(const Lane& lane);
  uint64_t Describe(const Track& track);
  template <typename Text>
  uint64_t NameId(SpanKind kind, uint32_t slot, Text text) {
    const uint64_t id = uint64_t{slot} * 3 + static_cast<uint64_t>(kind) + 1;
    if (names_.insert(id).second) {
      Intern(early_, Interned::kName, id, {text()});
    }
    return id;
  }
  uint64_t NameId(const NameDef& name) {
    return NameId(SpanKind::kScope, name.slot, [&] { return name.text; });
  }
  const SpanFields& FieldsOf(const SpanEvent& span);
  // The annotations that name a run, which may be null.
  const std::string& FieldsOf(const RunInfo* run);

  template <typename Fill>
  void AddEvent(std::string& out, int64_t ns, EventType type, uint64_t uuid,
                Fill fill) {
    events_.Add(out, ns, type, uuid, Encode(fill));
  }

  std::string early_;  // Packets that keep the order of their arrival.
  // Begins and arrows. They follow all early packets, also those of a run that
  // is delivered late.
  std::string late_;
  // A begin that goes out before its parent's is drawn wrongly however late the
  // parent comes, so these wait longer than Chrome's: to the end of the part.
  TieOrder ties_{size_t{4} << 20};
  int64_t last_ns_ = 0;
  std::string end_;
  EventEncoder events_;
  std::array<BySlot<SpanFields>, 3> span_fields_;  // By kind.
  uint64_t run_serial_ = 0;
  std::string run_fields_;

  // What the current part has been told.
  HashSet<uint64_t> names_;
  HashSet<uint32_t> lane_pids_;
  HashMap<uint64_t, const char*> track_labels_;
  std::pair<uint64_t, const char*> last_track_;  // One of those.
  HashMap<uint64_t, CounterStats::Value> counter_values_;
};

bool Writer::Prepare(int64_t ns) {
  if (file_.failed()) return false;
  if (!begun_) BeginPart();
  const size_t ready_bytes = early_.size() + late_.size();
  if (file_.Full(ready_bytes + ties_.held_bytes())) {
    ties_.ReleaseAll(late_);
    file_.Append(Join(), Trailer(false));
    file_.NextPart(Join(), Trailer(true, true));
    BeginPart();
  } else if (ready_bytes >= kBufferBytes) {
    file_.Append(Join(), Trailer(false));
  }
  last_ns_ = std::max(last_ns_, ns);
  return !file_.failed();
}

std::string& Writer::Join() {
  early_ += late_;
  late_.clear();
  return early_;
}

void Writer::BeginPart() {
  begun_ = true;
  names_.clear();
  lane_pids_.clear();
  track_labels_.clear();
  last_track_ = {};
  counter_values_.clear();
  std::string& out = early_;
  AddPacket(out, 0, [](Message<Packet>& packet) {
    Message<Snapshot> snapshot(packet, Packet::kClockSnapshot);
    snapshot.add_uint32(Snapshot::kPrimaryClock, kMonotonicClock);
    Message<ClockReading> clock(snapshot, Snapshot::kClock);
    clock.add_uint32(ClockReading::kId, kMonotonicClock);
    clock.add_uint64(ClockReading::kTimestamp, 0);
  });
  AddPacket(out, kStateCleared, [](Message<Packet>& packet) {
    Message<Defaults>(packet, Packet::kDefaults)
        .add_uint32(Defaults::kClockId, kMonotonicClock);
  });
  Intern(out, Interned::kCategory, 1,
         {"run", "op", "scope", "instant", "packet", "off_core"});
  Intern(out, Interned::kAnnotationName, 1,
         {"session", "subgraph", "run", "backend", "type"});
  AddTrack(out, kStatusUuid, [](Message<Descriptor>& track) {
    track.add_string(Descriptor::kName, "ringtrace");
  });
  file_.Append(out, Trailer(false));
}

// A last instant, which says what is missing.
std::string Writer::Trailer(bool complete, bool continues) {
  std::string packet;
  AddEvent(packet, last_ns_ != 0 ? last_ns_ : trace_.now_ns,
           EventType::kInstant, kStatusUuid, [&](Message<Event>& event) {
             event.add_string(
                 Event::kName,
                 absl::StrCat("dropped: ", OwnFaults()[Fault::kDropped]));
             Annotate(event, "complete", complete);
             for (const StatedFault& fault : StatedFaults(OwnFaults())) {
               Annotate(event, fault.key, fault.count);
             }
             Annotate(event, "part", file_.part());
             if (continues) Annotate(event, "next_part", file_.part() + 1);
             if (file_.deleted_parts() > 0) {
               Annotate(event, "deleted_parts", file_.deleted_parts());
             }
           });
  return packet;
}

uint64_t Writer::Describe(const Lane& lane) {
  if (!lane_pids_.insert(lane.pid).second) return lane.pid;
  AddTrack(early_, lane.pid, [&](Message<Descriptor>& track) {
    Message<Process> process(track, Descriptor::kProcess);
    process.add_uint32(Process::kPid, lane.pid);
    process.add_string(Process::kName, lane.Name());
  });
  return lane.pid;
}

uint64_t Writer::Describe(const Track& track) {
  // To Perfetto, thread 0 is the kernel's idle task.
  const uint32_t tid = track.tid != 0 ? track.tid : track.lane.pid;
  const uint64_t uuid = uint64_t{track.lane.pid} << 32 | tid;
  const std::pair named(uuid, track.label.data());
  if (std::exchange(last_track_, named) == named) return uuid;
  if (track_labels_.size() >= kMaxNamedTracks) track_labels_.clear();
  const char*& label = track_labels_[uuid];
  if (label == track.label.data()) return uuid;
  label = track.label.data();
  Describe(track.lane);
  AddTrack(early_, uuid, [&](Message<Descriptor>& descriptor) {
    Message<Thread> thread(descriptor, Descriptor::kThread);
    thread.add_uint32(Thread::kPid, track.lane.pid);
    thread.add_uint32(Thread::kTid, tid);
    thread.add_string(Thread::kName, track.Name());
  });
  return uuid;
}

const SpanFields& Writer::FieldsOf(const SpanEvent& span) {
  const OpDef* const op = span.kind == SpanKind::kOp ? span.op : nullptr;
  const bool is_run = span.kind == SpanKind::kRun;
  const uint32_t slot = op       ? op->slot
                        : is_run ? span.run->subgraph->slot
                                 : span.name->slot;
  SpanFields& fields = span_fields_[static_cast<size_t>(span.kind)][slot];
  if (fields.part == file_.part()) return fields;
  const uint64_t name = NameId(span.kind, slot, [&] {
    return op       ? op->label
           : is_run ? SubgraphTitle(*span.run->subgraph)
                    : span.name->text;
  });
  fields.label = Encode([&](Message<Event>& event) {
    Label(event,
          op       ? Category::kOp
          : is_run ? Category::kRun
                   : Category::kScope,
          name);
  });
  fields.args = Encode([op](Message<Event>& event) {
    if (op == nullptr) return;
    Annotate(event, Arg::kBackend, op->backend);
    if (op->type != op->name) Annotate(event, Arg::kType, op->type);
    for (const auto& [key, text] : TimelineArgs(*op))
      Annotate(event, key, text);
    if (op->flops > 0) Annotate(event, "flops", op->flops);
  });
  fields.part = file_.part();
  return fields;
}

const std::string& Writer::FieldsOf(const RunInfo* run) {
  const uint64_t serial = run ? run->serial : 0;
  if (run_serial_ == serial) return run_fields_;
  run_fields_ = Encode([run](Message<Event>& event) {
    if (run == nullptr) return;
    Annotate(event, Arg::kSession, run->session);
    Annotate(event, Arg::kSubgraph, run->subgraph->index);
    Annotate(event, Arg::kRun, run->number);
    if (run->warmup) Annotate(event, "warmup", true);
  });
  run_serial_ = serial;
  return run_fields_;
}

void AnnotateUnusual(const SpanEvent& span, std::string& out) {
  Message<Event> event(out);
  if (span.kind == SpanKind::kRun && span.run->items > 0) {
    Annotate(event, "items", span.run->items);
  }
  if (const char* detail = DetailName(span)) {
    Annotate(event, "detail", std::string(detail));
  }
  if (span.placement == Placement::kDetached) {
    Annotate(event, "thread", span.thread->tid);
  }
  if (span.ending == Ending::kUnfinished) {
    Annotate(event, "unfinished", true);
  } else if (span.ending == Ending::kClockStep) {
    Annotate(event, "clock_step", true);
  } else if (span.ending == Ending::kCut) {
    Annotate(event, "cut", true);
  }
}

void Writer::OnSpan(const SpanEvent& span) {
  if (span.averaged != 0 || Sheds() || !Prepare(span.end_ns)) return;
  const uint64_t uuid = Describe(lanes_.Place(span));
  const SpanFields& fields = FieldsOf(span);
  std::string unusual;
  if (span.kind == SpanKind::kRun || span.ending != Ending::kEnded ||
      span.placement == Placement::kDetached) {
    AnnotateUnusual(span, unusual);
  }
  // An empty span may be the last child of one that ends at the same time.
  const bool empty = span.duration_ns() == 0;
  std::string& out = empty && !TieOrder::MustWait(span) ? early_ : late_;
  const size_t start = out.size();
  events_.Add(out, span.begin_ns, EventType::kBegin, uuid, fields.label,
              FieldsOf(span.run), fields.args, unusual);
  // The end of an empty span must stay behind its begin and its children.
  end_.clear();
  events_.Add(empty ? end_ : early_, span.end_ns, EventType::kEnd, uuid);
  ties_.Arrange(span, out, start, end_);
}

void Writer::OnInstant(const InstantEvent& instant) {
  if (Sheds() || !Prepare(instant.ns)) return;
  const uint64_t uuid = Describe(lanes_.Of(*instant.thread, instant.run));
  const uint64_t name = NameId(*instant.name);
  events_.Add(early_, instant.ns, EventType::kInstant, uuid,
              Encode([name](Message<Event>& event) {
                Label(event, Category::kInstant, name);
              }),
              FieldsOf(instant.run));
}

void Writer::OnCounter(const CounterEvent& counter) {
  if (Sheds(!counter.builtin) || !Prepare(counter.ns)) return;
  const uint64_t lane = Describe(lanes_.Of(*counter.process));
  const std::string& name = counter.name->text;
  const auto* real = std::get_if<double>(&counter.value);
  if (real && !std::isfinite(*real)) {
    // It would spoil the scale of the track, so it is a mark on the lane.
    return AddEvent(early_, counter.ns, EventType::kInstant, lane,
                    [&](Message<Event>& event) {
                      event.add_string(Event::kName, name);
                      Annotate(event, "value", NumberText(counter.value));
                    });
  }
  const uint64_t uuid = kCounterUuids | uint64_t{counter.process->slot} << 33 |
                        uint64_t{counter.name->slot} << 1 |
                        (counter.builtin ? 1U : 0U);
  const auto [last, is_new] = counter_values_.try_emplace(uuid, counter.value);
  if (is_new) {
    const bool taken = !counter.builtin && counter.name->as_counter.is_usage();
    AddTrack(early_, uuid, [&](Message<Descriptor>& track) {
      track.add_uint64(Descriptor::kParentUuid, lane);
      track.add_string(Descriptor::kName, taken ? name + " (user)" : name);
      track.add_message(Descriptor::kCounter, "", 0);
    });
  } else if (counter.builtin && last->second == counter.value) {
    return;
  }
  last->second = counter.value;
  AddEvent(early_, counter.ns, EventType::kCounter, uuid,
           [&](Message<Event>& event) {
             if (real)
               return event.add_double(Event::kDoubleCounterValue, *real);
             event.add_int64(Event::kCounterValue,
                             std::get<int64_t>(counter.value));
           });
}

// Its spans are written by now, so the arrow joins an instant in each.
void Writer::OnFlow(const FlowEvent& flow) {
  if (Sheds(false) || !Prepare(std::max(flow.from.ns, flow.to.ns))) return;
  const uint64_t name = NameId(*flow.name);
  const auto add = [&](const FlowEvent::End& end, Event field) {
    const uint64_t uuid = Describe(lanes_.Of(*end.thread, nullptr));
    AddEvent(late_, end.ns, EventType::kInstant, uuid,
             [&](Message<Event>& event) {
               Label(event, Category::kPacket, name);
               event.add_fixed64(field, flow.id);
             });
  };
  add(flow.from, Event::kFlowId);
  // Perfetto refuses an arrow that terminates before it begins.
  add(flow.to,
      flow.to.ns < flow.from.ns ? Event::kFlowId : Event::kTerminatingFlowId);
}

void Writer::OnOffCore(const OffCoreEvent& off) {
  if (Sheds(false) || !Prepare(off.end_ns)) return;
  const uint64_t uuid = Describe(lanes_.Of(off));
  AddEvent(early_, off.ns, EventType::kBegin, uuid, [&](Message<Event>& event) {
    event.add_uint32(Event::kCategoryId,
                     static_cast<uint32_t>(Category::kOffCore));
    event.add_string(Event::kName, OffCoreName(off));
    Annotate(event, "core", off.core);
    if (off.preempted) Annotate(event, "by", off.holder.Title());
  });
  events_.Add(early_, off.end_ns, EventType::kEnd, uuid);
}

void Writer::OnCheckpoint(Checkpoint checkpoint) {
  if (!begun_) BeginPart();
  const bool final = checkpoint == Checkpoint::kFinal;
  if (final) ties_.ReleaseAll(late_);
  file_.Append(Join(), Trailer(false));
  if (final) file_.Finish(Join(), Trailer(true));
}

}  // namespace
}  // namespace pftrace

std::unique_ptr<Sink> MakePerfettoWriter(const WriterContext& context) {
  OutputFile* file = context.files.Open(pftrace::kSuffix);
  return file ? std::make_unique<pftrace::Writer>(context, *file) : nullptr;
}

}  // namespace ringtrace::internal
