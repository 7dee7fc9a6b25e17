#include "tools/readers/reader.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/model/packet_event.h"
#include "core/model/timebase.h"
#include "tools/readers/formats.h"

namespace ringtrace::internal {
namespace {

struct InputFormat {
  bool (*matches)(absl::string_view head);
  absl::Status (*read)(ReadContext& context);
};

// The first match wins, so the surest signs come first.
constexpr InputFormat kInputFormats[] = {
    {LooksLikeCapture, ReadCapture},
    {LooksLikeBenchmarkLog, ReadBenchmarkLog},
    {LooksLikeJson, ReadJson},
    {LooksLikeMediaPipe, ReadMediaPipe},
};

// Moves events in time, and leaves the final checkpoint to the caller.
class OffsetSink final : public Sink {
 public:
  OffsetSink(Trace& trace, Sink& sink, int64_t offset_ns)
      : trace_(trace), sink_(sink), offset_ns_(offset_ns) {}

  void OnSpan(const SpanEvent& span) override {
    if (offset_ns_ == 0) return sink_.OnSpan(span);
    SpanEvent moved = span;
    if (Move(moved.begin_ns) && Move(moved.end_ns)) sink_.OnSpan(moved);
  }
  void OnInstant(const InstantEvent& instant) override {
    Pass(instant, &Sink::OnInstant);
  }
  void OnCounter(const CounterEvent& counter) override {
    Pass(counter, &Sink::OnCounter);
  }
  void OnMemory(const MemoryEvent& memory) override {
    Pass(memory, &Sink::OnMemory);
  }
  void OnPacket(const PacketEvent& packet) override {
    Pass(packet, &Sink::OnPacket);
  }
  void OnFlow(const FlowEvent& flow) override {
    FlowEvent moved = flow;
    if (Move(moved.from.ns) && Move(moved.to.ns)) sink_.OnFlow(moved);
  }
  void OnOffCore(const OffCoreEvent& off) override {
    OffCoreEvent moved = off;
    if (Move(moved.ns) && Move(moved.end_ns)) sink_.OnOffCore(moved);
  }
  void OnCheckpoint(Checkpoint checkpoint) override {
    if (checkpoint != Checkpoint::kFinal) sink_.OnCheckpoint(checkpoint);
  }

  bool out_of_range() const { return out_of_range_; }

 private:
  template <typename Event>
  void Pass(Event event, void (Sink::*method)(const Event&)) {
    if (Move(event.ns)) (sink_.*method)(event);
  }

  bool Move(int64_t& ns) {
    if (offset_ns_ == 0) return true;
    if (__builtin_add_overflow(ns, offset_ns_, &ns) || ns < 0 || ns > kLastNs) {
      out_of_range_ = true;
      return false;
    }
    trace_.now_ns = std::max(trace_.now_ns, ns);
    return true;
  }

  Trace& trace_;
  Sink& sink_;
  const int64_t offset_ns_;
  bool out_of_range_ = false;
};

// What an output of ours is, if it cannot be read back; or else empty.
absl::string_view KindOfOutput(absl::string_view head) {
  const auto has = [head](absl::string_view part) {
    return absl::StrContains(head, part);
  };
  // The first packet has the sequence id 1, and then the clocks.
  if (head[0] == '\n' &&
      absl::StartsWith(absl::ClippedSubstr(head, 2), "\x50\x01\x32"))
    return "a Perfetto trace (.pftrace), which ui.perfetto.dev opens";
  if (has("\"Execution_Data\"") && !has("\"traceEvents\""))
    return "an SNPE summary (.snpe.json), which holds no events";
  return "";
}

absl::Status ReadByContent(ReadContext& context) {
  const absl::string_view head = context.input.Peek(kHeadBytes);
  if (head.empty()) return absl::InvalidArgumentError("byte 0: it is empty");
  if (context.options.follow && !LooksLikeCapture(head))
    context.notes.Say("--follow has no effect, since it is not a capture");
  if (!context.options.later_parts.empty()) return ReadJson(context);
  if (const absl::string_view kind = KindOfOutput(head); !kind.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "byte 0: ringtrace writes this format but does not read it: it is ",
        kind,
        "; give the capture (.rtrace) or the timeline (.chrome.json) instead, "
        "from "
        "the formats capture or chrome"));
  }
  for (const InputFormat& format : kInputFormats) {
    if (format.matches(head)) return format.read(context);
  }
  // Its error then points at the text before the JSON.
  if (absl::StrContains(head, "\"ph\"")) return ReadJson(context);
  return ReadBenchmarkLog(context);
}

}  // namespace

void Notes::Count(absl::string_view what, uint64_t count) {
  if (count == 0) return;
  auto found = counts_.find(what);
  if (found == counts_.end()) found = counts_.emplace(what, 0).first;
  found->second += count;
}

absl::Status ReadTrace(const std::string& path, const ReadOptions& options,
                       Trace& trace, Sink& sink,
                       std::vector<std::string>& notes) {
  Input input(path, options.progress);
  OffsetSink moved(trace, sink, options.offset_ns);
  Notes found;
  ReadContext context = {path, options, input, trace, moved, found};
  absl::Status status = ReadByContent(context);
  if (!input.status().ok()) status = input.status();
  if (status.ok() && moved.out_of_range()) {
    status = absl::OutOfRangeError(
        "the offset moves events before time 0 or too far ahead; move the "
        "other files the opposite way instead");
  }
  if (input.cut()) found.Say("the gzip data is cut short");

  const std::string name = path == "-" ? "standard input" : path;
  for (const auto& [what, count] : found.counts()) {
    notes.push_back(absl::StrCat(name, ": ", what));
    if (count > 0) absl::StrAppend(&notes.back(), ": ", count);
  }
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(name, ": ", status.message())};
}

}  // namespace ringtrace::internal
