// P.chrome.json: the timeline, in the Trace Event format of Chrome and
// Perfetto. One event to a line.

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/record/hash_map.h"
#include "writers/formats.h"
#include "writers/text/escape.h"
#include "writers/text/faults.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"
#include "writers/timeline/lanes.h"
#include "writers/timeline/parted_file.h"
#include "writers/timeline/put_text.h"
#include "writers/timeline/tie_order.h"
#include "writers/timeline/timeline.h"
#include "writers/writer.h"

namespace ringtrace::internal {
namespace {

constexpr absl::string_view kChromeSuffix = ".chrome.json";

// What is the same in all events of one op, subgraph or name.
struct ChromeFragments {
  std::string head;  // From the comma before the event to its phase.
  std::string args;  // Each after a comma.
};

std::string ChromeHead(absl::string_view name, absl::string_view category,
                       absl::string_view phase) {
  return absl::StrCat(",\n{\"name\":", JsonString(name), R"(,"cat":")",
                      category, R"(","ph":")", phase, "\"");
}

std::string ChromeOpArgs(const OpDef& op) {
  std::string args = absl::StrCat(",\"backend\":", JsonString(op.backend));
  if (op.type != op.name) {
    absl::StrAppend(&args, ",\"type\":", JsonString(op.type));
  }
  for (const auto& [key, text] : TimelineArgs(op)) {
    absl::StrAppend(&args, ",\"", key, "\":", JsonString(text));
  }
  if (op.flops > 0) absl::StrAppend(&args, ",\"flops\":", op.flops);
  return args;
}

// The arguments that name a run, kept for the events that follow in it.
class ChromeRunArgs {
 public:
  // `run` may be null.
  absl::string_view Of(const RunInfo* run) {
    if (run == nullptr) return "";
    if (std::exchange(serial_, run->serial) != run->serial) {
      char* end = PutInteger(PutLiteral(text_, "\"session\":"), run->session);
      end = PutInteger(PutLiteral(end, ",\"subgraph\":"), run->subgraph->index);
      end = PutInteger(PutLiteral(end, ",\"run\":"), run->number);
      if (run->warmup) end = PutLiteral(end, ",\"warmup\":true");
      size_ = static_cast<size_t>(end - text_);
    }
    return {text_, size_};
  }

 private:
  uint64_t serial_ = 0;
  char text_[4 * kMaxNumberSize] = {};
  size_t size_ = 0;
};

class ChromeWriter final : public TimelineWriter {
 public:
  ChromeWriter(const WriterContext& context, OutputFile& file)
      : TimelineWriter(context, file, kChromeSuffix) {}

  void OnSpan(const SpanEvent& span) override;
  void OnInstant(const InstantEvent& instant) override;
  void OnCounter(const CounterEvent& counter) override;
  void OnFlow(const FlowEvent& flow) override;
  void OnOffCore(const OffCoreEvent& off) override;
  void OnCheckpoint(Checkpoint checkpoint) override;

 private:
  // For the numbers and marks of one event.
  static constexpr size_t kScratchBytes = 416;

  // Makes room for one event. False if the file takes no more.
  bool Prepare() {
    if (begun_ && text_.size() < kBufferBytes && !file_.failed() &&
        !file_.Full(text_.size() + ties_.held_bytes())) {
      return true;
    }
    return Drain();
  }
  bool Drain();
  void BeginPart();
  std::string Trailer(bool complete, bool continues = false) const;

  const ChromeFragments& FragmentsOf(const SpanEvent& span);
  void NameLane(const Lane& lane);
  // Names the track if this part has not yet, and sets `place_`.
  void Select(const Track& track);
  void AddMetadata(absl::string_view name, absl::string_view place,
                   absl::string_view arg, absl::string_view value);

  std::string text_;
  MicrosSeries begins_;
  ChromeRunArgs run_args_;
  TieOrder ties_{size_t{256} << 10};
  BySlot<ChromeFragments> runs_;
  BySlot<ChromeFragments> ops_;
  BySlot<ChromeFragments> scopes_;
  BySlot<std::string> instants_;
  BySlot<std::string> counters_;
  uint64_t cut_spans_ = 0;

  // What the current part has been told.
  HashSet<uint32_t> named_lanes_;
  HashMap<std::pair<uint32_t, uint32_t>, const char*> named_tracks_;
  HashMap<std::pair<const ProcessDef*, const NameDef*>, CounterStats::Value>
      builtin_values_;
  int64_t last_end_ns_ = 0;  // Of any span so far.
  int64_t earlier_parts_end_ns_ = 0;
  Track selected_;
  std::string place_;  // The pid and tid of `selected_`, and the key "ts".
};

bool ChromeWriter::Drain() {
  if (!begun_) BeginPart();
  if (!file_.failed() && file_.Full(text_.size() + ties_.held_bytes())) {
    ties_.ReleaseAll(text_);
    file_.Append(text_, Trailer(false));
    file_.NextPart(text_, Trailer(true, true));
    BeginPart();
  } else if (!text_.empty()) {
    file_.Append(text_, Trailer(false));
  }
  return !file_.failed();
}

void ChromeWriter::BeginPart() {
  begun_ = true;
  named_lanes_.clear();
  named_tracks_.clear();
  builtin_values_.clear();
  earlier_parts_end_ns_ = last_end_ns_;
  selected_ = {};
  text_.reserve(2 * kBufferBytes);
  // Some event must come first, since all others start with a comma. The file
  // is whole from here on.
  const auto& processes = trace_.catalog.processes();
  const uint32_t pid = processes.empty() ? 0 : lanes_.Of(processes[0]).pid;
  absl::StrAppend(&text_, "{\"traceEvents\":[\n",
                  R"({"name":"process_sort_index","ph":"M","pid":)", pid,
                  R"(,"tid":0,"args":{"sort_index":0}})");
  file_.Append(text_, Trailer(false));
}

std::string ChromeWriter::Trailer(bool complete, bool continues) const {
  std::string text = absl::StrCat(
      "\n],\n", R"("displayTimeUnit":"ns","otherData":{)",
      "\"complete\":", complete && cut_spans_ == 0 ? "true" : "false");
  // Only in a finished file, so that a reader can tell it from a killed one.
  if (complete && cut_spans_ > 0) {
    absl::StrAppend(&text, ",\"cut_spans\":", cut_spans_);
  }
  for (const StatedFault& fault : StatedFaults(OwnFaults())) {
    absl::StrAppend(&text, ",", JsonString(fault.key), ":", fault.count);
  }
  std::vector<absl::string_view> clocks;
  uint32_t span_cost_ns = 0;
  for (const ProcessDef& process : trace_.catalog.processes()) {
    span_cost_ns = std::max(span_cost_ns, process.span_cost_ns);
    if (std::count(clocks.begin(), clocks.end(), process.clock) == 0) {
      clocks.push_back(process.clock);
    }
  }
  absl::StrAppend(&text, ",\"clock\":", JsonString(absl::StrJoin(clocks, ",")),
                  ",\"span_cost_ns\":", span_cost_ns,
                  ",\"part\":", file_.part());
  if (continues) absl::StrAppend(&text, ",\"next_part\":", file_.part() + 1);
  if (file_.deleted_parts() > 0) {
    absl::StrAppend(&text, ",\"deleted_parts\":", file_.deleted_parts());
  }
  return text + "}}\n";
}

void ChromeWriter::AddMetadata(absl::string_view name, absl::string_view place,
                               absl::string_view arg, absl::string_view value) {
  absl::StrAppend(&text_, ",\n{\"name\":\"", name, R"(","ph":"M")", place,
                  R"(,"args":{")", arg, "\":", value, "}}");
}

void ChromeWriter::NameLane(const Lane& lane) {
  if (!named_lanes_.insert(lane.pid).second) return;
  const std::string place = absl::StrCat(",\"pid\":", lane.pid, ",\"tid\":0");
  AddMetadata("process_name", place, "name", JsonString(lane.Name()));
  if (!lane.session) return;
  AddMetadata("process_sort_index", place, "sort_index",
              absl::StrCat(lane.session->slot + 1));
}

void ChromeWriter::Select(const Track& track) {
  if (track.tid == selected_.tid && track.lane.pid == selected_.lane.pid &&
      track.label.data() == selected_.label.data()) {
    return;
  }
  selected_ = track;
  char scratch[kScratchBytes];
  char* end = PutInteger(PutLiteral(scratch, ",\"pid\":"), track.lane.pid);
  end = PutInteger(PutLiteral(end, ",\"tid\":"), track.tid);
  place_.assign(scratch, static_cast<size_t>(end - scratch));
  if (named_tracks_.size() >= kMaxNamedTracks) named_tracks_.clear();
  const char*& label = named_tracks_[{track.lane.pid, track.tid}];
  if (label != track.label.data()) {
    label = track.label.data();
    NameLane(track.lane);
    AddMetadata("thread_name", place_, "name", JsonString(track.Name()));
  }
  place_ += ",\"ts\":";
}

const ChromeFragments& ChromeWriter::FragmentsOf(const SpanEvent& span) {
  if (span.kind == SpanKind::kOp) {
    ChromeFragments& op = ops_[span.op->slot];
    if (op.head.empty()) {
      op = {ChromeHead(span.op->label, "op", "X"), ChromeOpArgs(*span.op)};
    }
    return op;
  }
  if (span.kind == SpanKind::kRun) {
    const SubgraphDef& subgraph = *span.run->subgraph;
    ChromeFragments& run = runs_[subgraph.slot];
    if (run.head.empty()) {
      run.head = ChromeHead(SubgraphTitle(subgraph), "run", "X");
    }
    return run;
  }
  ChromeFragments& scope = scopes_[span.name->slot];
  if (scope.head.empty())
    scope.head = ChromeHead(span.name->text, "scope", "X");
  return scope;
}

void ChromeWriter::OnSpan(const SpanEvent& span) {
  if (span.averaged != 0 || Sheds() || !Prepare()) return;
  Select(lanes_.Place(span));
  last_end_ns_ = std::max(last_end_ns_, span.end_ns);
  const ChromeFragments& fragments = FragmentsOf(span);

  const size_t start = text_.size();
  text_.append(fragments.head.size() + fragments.args.size() + kScratchBytes,
               0);
  char* end = PutText(PutText(&text_[start], fragments.head), place_);
  end = begins_.Put(end, span.begin_ns);
  end = PutDuration(PutLiteral(end, ",\"dur\":"), span.begin_ns, span.end_ns);
  end = PutText(PutLiteral(end, ",\"args\":{"), run_args_.Of(span.run));
  const auto next_arg = [&end] {
    return end[-1] == '{' ? end : PutLiteral(end, ",");
  };
  if (span.kind == SpanKind::kRun && span.run->items > 0) {
    end = PutInteger(PutLiteral(next_arg(), "\"items\":"), span.run->items);
  }
  if (const char* detail = DetailName(span)) {
    end = PutText(PutLiteral(next_arg(), "\"detail\":\""), detail);
    end = PutLiteral(end, "\"");
  }
  if (span.placement == Placement::kDetached) {
    end = PutInteger(PutLiteral(next_arg(), "\"thread\":"), span.thread->tid);
  }
  if (span.ending == Ending::kUnfinished) {
    end = PutLiteral(next_arg(), "\"unfinished\":true");
  } else if (span.ending == Ending::kClockStep) {
    end = PutLiteral(next_arg(), "\"clock_step\":true");
  } else if (span.ending == Ending::kCut) {
    end = PutLiteral(next_arg(), "\"cut\":true");
    ++cut_spans_;
  }

  end = PutLiteral(PutText(end, fragments.args), "}}");
  text_.erase(static_cast<size_t>(end - text_.data()));
  ties_.Arrange(span, text_, start);
}

void ChromeWriter::OnInstant(const InstantEvent& instant) {
  if (Sheds() || !Prepare()) return;
  Select(lanes_.Of(*instant.thread, instant.run));
  std::string& head = instants_[instant.name->slot];
  if (head.empty()) head = ChromeHead(instant.name->text, "instant", "i");
  char ts[kMaxNumberSize + 1];
  *PutMicros(ts, instant.ns) = '\0';
  absl::StrAppend(&text_, head, place_, ts, R"(,"s":"t","args":{)",
                  run_args_.Of(instant.run), "}}");
}

void ChromeWriter::OnCounter(const CounterEvent& counter) {
  if (Sheds(!counter.builtin) || !Prepare()) return;
  if (counter.builtin) {
    const auto [last, is_new] = builtin_values_.try_emplace(
        {counter.process, counter.name}, counter.value);
    if (!is_new && last->second == counter.value) return;
    last->second = counter.value;
  }
  const Lane lane = lanes_.Of(*counter.process);
  NameLane(lane);
  const std::string& name = counter.name->text;
  std::string value = NumberText(counter.value);
  const auto* real = std::get_if<double>(&counter.value);
  if (real && !std::isfinite(*real)) {
    // JSON has no such number, so it is a mark on the lane instead.
    absl::StrAppend(&text_, ChromeHead(name, "counter", "i"), R"(,"s":"p")");
    value = JsonString(value);
  } else if (!counter.builtin && counter.name->as_counter.is_usage()) {
    text_ += ChromeHead(name + " (user)", "counter", "C");
  } else {
    std::string& head = counters_[counter.name->slot];
    if (head.empty()) head = ChromeHead(name, "counter", "C");
    text_ += head;
  }
  char ts[kMaxNumberSize + 1];
  *PutMicros(ts, counter.ns) = '\0';
  absl::StrAppend(&text_, ",\"pid\":", lane.pid, ",\"tid\":", lane.pid,
                  ",\"ts\":", ts, R"(,"args":{"value":)", value, "}}");
}

void ChromeWriter::OnFlow(const FlowEvent& flow) {
  if (Sheds(false) || !Prepare()) return;
  // An arrow needs both of its spans in this part.
  if (file_.part() > 1 && flow.from.ns <= earlier_parts_end_ns_) return;
  const auto add = [&](const FlowEvent::End& end, absl::string_view phase,
                       absl::string_view binding) {
    Select(lanes_.Of(*end.thread, nullptr));
    absl::StrAppend(&text_, ChromeHead(flow.name->text, "packet", phase),
                    place_, ExactMicros(end.ns), ",\"id\":", flow.id, binding,
                    "}");
  };
  add(flow.from, "s", "");
  add(flow.to, "f", R"(,"bp":"e")");
}

void ChromeWriter::OnOffCore(const OffCoreEvent& off) {
  if (Sheds(false) || !Prepare()) return;
  Select(lanes_.Of(off));
  char times[kScratchBytes];
  *PutDuration(PutLiteral(PutMicros(times, off.ns), ",\"dur\":"), off.ns,
               off.end_ns) = '\0';
  absl::StrAppend(&text_, ChromeHead(OffCoreName(off), "off_core", "X"), place_,
                  times, R"(,"args":{"core":)", off.core);
  if (off.preempted)
    absl::StrAppend(&text_, ",\"by\":", JsonString(off.holder.Title()));
  text_ += "}}";
}

void ChromeWriter::OnCheckpoint(Checkpoint checkpoint) {
  if (!begun_) BeginPart();
  if (checkpoint == Checkpoint::kTick) {
    // A parent that comes much later is also longer, and so needs no help.
    ties_.ReleaseOld(text_);
  } else {
    ties_.ReleaseAll(text_);
  }
  file_.Append(text_, Trailer(false));
  if (checkpoint == Checkpoint::kFinal) file_.Finish(text_, Trailer(true));
}

}  // namespace

std::unique_ptr<Sink> MakeChromeWriter(const WriterContext& context) {
  OutputFile* file = context.files.Open(kChromeSuffix);
  return file ? std::make_unique<ChromeWriter>(context, *file) : nullptr;
}

}  // namespace ringtrace::internal
