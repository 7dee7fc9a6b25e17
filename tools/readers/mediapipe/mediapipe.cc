// MediaPipe's GraphProfile, or several appended, as packet events.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "absl/strings/str_cat.h"
#include "core/model/packet_event.h"
#include "core/model/timebase.h"
#include "core/record/limits.h"
#include "tools/readers/formats.h"
#include "tools/readers/mediapipe/wire.h"
#include "writers/compat/mediapipe_fields.h"

namespace ringtrace::internal {
namespace {

constexpr size_t kMaxProfileBytes = size_t{256} << 20;
constexpr size_t kMaxEventsPerGraphTrace = size_t{1} << 22;

class ProfileReader {
 public:
  explicit ProfileReader(ReadContext& context) : context_(context) {}

  // Throws WireError.
  void Read(absl::string_view file);

 private:
  const NameDef* AddName(absl::string_view text);
  // The first pass, since a file may name its nodes after their events. Returns
  // the whole traces.
  std::vector<absl::string_view> Survey(absl::string_view file);
  void ReadNames(absl::string_view trace, uint32_t number,
                 std::vector<const NameDef*>& names);
  void NameNodesByConfig();
  const NameDef* NameOf(const WireField& id, absl::string_view kind,
                        std::vector<const NameDef*>& names);

  void ReadGraphTrace(absl::string_view trace);
  void ReadRecord(absl::string_view record);
  // An event for each StreamTrace in field `number`, or else one.
  void AddEvents(absl::string_view record, uint32_t number,
                 const PacketEvent& model, int64_t latest_ns);
  int64_t NsOf(const WireField& time) const;
  PacketTypeInfo TypeOf(const WireField& type, bool has_streams);
  const ThreadInfo* ThreadOf(int64_t id, const char* at);
  void Send();

  ReadContext& context_;
  const ProcessDef* process_ = nullptr;
  std::vector<absl::string_view> config_names_;
  std::vector<const NameDef*> nodes_;
  std::vector<const NameDef*> streams_;
  absl::node_hash_map<int64_t, ThreadInfo> threads_;
  // PROCESS records that have only a start, by node and input timestamp.
  absl::flat_hash_set<std::pair<const NameDef*, int64_t>> unfinished_;
  // Of the current GraphTrace.
  int64_t base_time_ = 0;
  int64_t base_timestamp_ = 0;
  std::vector<PacketEvent> events_;
};

void CheckProfileCount(size_t count, const char* at, absl::string_view what) {
  if (count <= kMaxNames) return;
  throw WireError{at, absl::StrCat("more than ", kMaxNames, " ", what)};
}

void ProfileReader::Read(absl::string_view file) {
  for (const absl::string_view trace : Survey(file)) ReadGraphTrace(trace);
}

const NameDef* ProfileReader::AddName(absl::string_view text) {
  if (text.size() > kMaxNameBytes) ++context_.trace.faults[Fault::kLengthLimit];
  return context_.trace.catalog.AddName(text.substr(0, kMaxNameBytes));
}

std::vector<absl::string_view> ProfileReader::Survey(absl::string_view file) {
  std::vector<absl::string_view> traces;
  const auto read_node = [this](const WireField& node) {
    if (node.number != GraphConfigField::kNode) return;
    absl::string_view name;
    absl::string_view calculator;
    ForEachField(node.Bytes(), [&](const WireField& field) {
      if (field.number == GraphNodeField::kName) name = field.Bytes();
      if (field.number == GraphNodeField::kCalculator) {
        calculator = field.Bytes();
      }
    });
    config_names_.push_back(name.empty() ? calculator : name);
    CheckProfileCount(config_names_.size(), node.at, "nodes");
  };
  // A power cut may leave zeros in place of the last writes. A whole message
  // ends in one at most.
  constexpr size_t kLeastLostBytes = 64;
  const size_t zeros_at = file.find_last_not_of('\0') + 1;
  const bool zeroed = file.size() - zeros_at >= kLeastLostBytes;
  if (zeroed) file = file.substr(0, zeros_at + 1);
  WireReader reader(file);
  for (;;) {
    WireField field;
    try {
      if (!reader.Next(field) && !zeroed) break;
      if (field.number == 0)
        throw WireError{field.at, "only zeros follow", true};
    } catch (const WireError& error) {
      // A process that is killed leaves its last write unfinished.
      const bool in_zeros = zeroed && error.at >= file.data() + zeros_at;
      if ((!error.cut && !in_zeros) || traces.empty()) throw;
      ++context_.trace.faults[Fault::kDamagedInput];
      context_.notes.Say(absl::StrCat(
          "byte ", error.at - file.data(),
          ": the file ends in the middle of a message, which is left out"));
      break;
    }
    if (field.number == GraphProfileField::kGraphTrace) {
      if (field.Bytes().empty()) continue;
      traces.push_back(field.Bytes());
      ReadNames(field.Bytes(), GraphTraceField::kCalculatorName, nodes_);
    } else if (field.number == GraphProfileField::kConfig) {
      ForEachField(field.Bytes(), read_node);
    } else if (field.number == GraphProfileField::kCalculatorProfile) {
      context_.notes.Count(
          "calculator profiles skipped, since all figures come from events");
    } else {
      context_.notes.Count("unknown fields skipped");
    }
  }
  NameNodesByConfig();
  return traces;
}

void ProfileReader::ReadNames(absl::string_view trace, uint32_t number,
                              std::vector<const NameDef*>& names) {
  size_t id = 0;
  ForEachField(trace, [&](const WireField& field) {
    if (field.number != number) return;
    CheckProfileCount(++id, field.at, "names in a list");
    if (id > names.size()) names.resize(id);
    if (!field.Bytes().empty()) names[id - 1] = AddName(field.Bytes());
  });
}

void ProfileReader::NameNodesByConfig() {
  absl::flat_hash_map<absl::string_view, std::pair<int, int>> seen_and_all;
  for (const absl::string_view name : config_names_)
    ++seen_and_all[name].second;
  nodes_.resize(std::max(nodes_.size(), config_names_.size()));
  for (size_t id = 0; id < config_names_.size(); ++id) {
    const absl::string_view name = config_names_[id];
    auto& [seen, all] = seen_and_all[name];
    ++seen;
    if (nodes_[id] != nullptr || name.empty()) continue;
    nodes_[id] =
        all > 1 ? AddName(absl::StrCat(name, "_", seen)) : AddName(name);
  }
}

const NameDef* ProfileReader::NameOf(const WireField& id,
                                     absl::string_view kind,
                                     std::vector<const NameDef*>& names) {
  if (id.Integer() < 0 || id.Integer() >= static_cast<int64_t>(kMaxNames)) {
    throw WireError{
        id.at, absl::StrCat(kind, " id ", id.Integer(), " is out of range")};
  }
  const auto index = static_cast<size_t>(id.Integer());
  if (index >= names.size()) names.resize(index + 1);
  if (names[index] == nullptr) {
    names[index] = AddName(absl::StrCat(kind, " ", index));
  }
  return names[index];
}

void ProfileReader::ReadGraphTrace(absl::string_view trace) {
  using Field = GraphTraceField;
  ReadNames(trace, Field::kStreamName, streams_);
  base_time_ = base_timestamp_ = 0;
  ForEachField(trace, [this](const WireField& field) {
    if (field.number == Field::kBaseTime) base_time_ = field.Integer();
    if (field.number == Field::kBaseTimestamp) {
      base_timestamp_ = field.Integer();
    }
  });
  ForEachField(trace, [this](const WireField& field) {
    if (field.number == Field::kCalculatorTrace) ReadRecord(field.Bytes());
  });
  Send();
}

void ProfileReader::ReadRecord(absl::string_view record) {
  using Field = CalculatorTraceField;
  // A number that is absent is 0.
  WireField node = {record.data()};
  WireField type = node;
  int64_t thread = 0;
  std::optional<int64_t> start_ns;
  std::optional<int64_t> finish_ns;
  bool has_streams = false;
  PacketEvent event;
  ForEachField(record, [&](const WireField& field) {
    switch (field.number) {
      case Field::kNodeId:
        node = field;
        break;
      case Field::kInputTimestamp:
        event.input_timestamp = WrappingAdd(field.Integer(), base_timestamp_);
        break;
      case Field::kEventType:
        type = field;
        break;
      case Field::kStartTime:
        start_ns = NsOf(field);
        break;
      case Field::kFinishTime:
        finish_ns = NsOf(field);
        break;
      case Field::kInputTrace:
      case Field::kOutputTrace:
        has_streams = true;
        break;
      case Field::kThreadId:
        thread = field.Integer();
        break;
      default:
        break;
    }
  });
  if (!start_ns && !finish_ns) {
    return context_.notes.Count("records without a time skipped");
  }
  if (node.Integer() != -1) event.node = NameOf(node, "node", nodes_);
  event.type = TypeOf(type, has_streams);
  event.type.packet |= start_ns && finish_ns;
  event.thread = ThreadOf(thread, record.data());
  if (start_ns) {
    event.ns = *start_ns;
    AddEvents(record, Field::kInputTrace, event, finish_ns.value_or(kLastNs));
  }
  if (finish_ns) {
    event.ns = *finish_ns;
    event.finish = true;
    event.split = !start_ns;
    AddEvents(record, Field::kOutputTrace, event, event.ns);
  }
  if (!event.type.Is(PacketType::kProcess)) return;
  const std::pair task(event.node, event.input_timestamp);
  if (!finish_ns) {
    unfinished_.insert(task);
  } else if (!start_ns) {
    context_.notes.Count(
        "tasks split over two records, whose input latency counts as 0, as in "
        "MediaPipe's reporter",
        unfinished_.erase(task));
  }
}

void ProfileReader::AddEvents(absl::string_view record, uint32_t number,
                              const PacketEvent& model, int64_t latest_ns) {
  using Field = StreamTraceField;
  const size_t first = events_.size();
  const auto add = [&](const char* at) -> PacketEvent& {
    if (events_.size() >= kMaxEventsPerGraphTrace) {
      throw WireError{at, absl::StrCat("more than ", kMaxEventsPerGraphTrace,
                                       " events in one graph_trace")};
    }
    return events_.emplace_back(model);
  };
  bool has_earliest = false;
  ForEachField(record, [&](const WireField& stream) {
    if (stream.number != number) return;
    PacketEvent& event = add(stream.at);
    event.packet_timestamp = base_timestamp_;
    ForEachField(stream.Bytes(), [&](const WireField& field) {
      if (field.number == Field::kFinishTime) {
        event.ns = std::max(model.ns, std::min(NsOf(field), latest_ns));
      } else if (field.number == Field::kPacketTimestamp) {
        event.packet_timestamp = WrappingAdd(field.Integer(), base_timestamp_);
      } else if (field.number == Field::kStreamId && field.Integer() != 0) {
        event.stream = NameOf(field, "stream", streams_);
      } else if (field.number == Field::kEventData ||
                 field.number == Field::kPacketId) {
        event.data = field.Integer();
      }
    });
    has_earliest = has_earliest || event.ns == model.ns;
  });
  if (events_.size() == first) add(record.data());
  if (!has_earliest) events_[first].ns = model.ns;
}

int64_t ProfileReader::NsOf(const WireField& time) const {
  int64_t micros = 0;
  if (__builtin_add_overflow(base_time_, time.Integer(), &micros) ||
      micros < 0 || micros > kLastNs / 1000) {
    throw WireError{time.at,
                    absl::StrCat("time ", time.Integer(), " after base_time ",
                                 base_time_, " is not from 1970 to 2116")};
  }
  return micros * 1000;
}

PacketTypeInfo ProfileReader::TypeOf(const WireField& type, bool has_streams) {
  if (type.Integer() < 0 || type.Integer() > PacketCodec::kNumberMask) {
    throw WireError{type.at, absl::StrCat("event type ", type.Integer(),
                                          " is out of range")};
  }
  const auto number = static_cast<uint32_t>(type.Integer());
  if (number < kBuiltinPacketTypes) return BuiltinPacketType(number);
  // A file has neither the name nor the traits of a user's type.
  return {{has_streams, has_streams, false},
          number,
          AddName(absl::StrCat("type ", number))->text};
}

const ThreadInfo* ProfileReader::ThreadOf(int64_t id, const char* at) {
  const auto [entry, is_new] = threads_.try_emplace(id);
  if (is_new) {
    CheckProfileCount(threads_.size(), at, "threads");
    // From 1: viewers take tid 0 for the process.
    entry->second = {process_, static_cast<uint32_t>(threads_.size()),
                     AddName(absl::StrCat("thread ", id))};
  }
  return &entry->second;
}

void ProfileReader::Send() {
  if (events_.empty()) return;
  std::stable_sort(events_.begin(), events_.end(),
                   [](const auto& a, const auto& b) { return a.ns < b.ns; });
  Trace& trace = context_.trace;
  if (process_ == nullptr) {
    ProcessInfo info;
    info.name = "MediaPipe graph";
    info.start.ns = info.start_unix_ns = events_.front().ns;
    process_ = trace.catalog.AddProcess(info);
    for (auto& [id, thread] : threads_) thread.process = process_;
  }
  for (const PacketEvent& event : events_) context_.sink.OnPacket(event);
  trace.now_ns = std::max(trace.now_ns, events_.back().ns);
  events_.clear();
}

}  // namespace

// The format has no signature, so this goes by its first two tags.
bool LooksLikeMediaPipe(absl::string_view head) {
  size_t inner = 1;
  while (inner < head.size() && inner < 5 && (head[inner] & 0x80) != 0) ++inner;
  if (++inner >= head.size()) return false;
  if (head[0] == '\x12' || head[0] == '\x1a') return head[inner] == '\x0a';
  return head[0] == '\x0a' &&
         absl::string_view("\x08\x10\x1a\x22\x2a").find(head[inner]) !=
             absl::string_view::npos;
}

absl::Status ReadMediaPipe(ReadContext& context) {
  const bool too_large = context.input.stored_size() > kMaxProfileBytes;
  const absl::string_view file =
      too_large ? "" : context.input.Peek(kMaxProfileBytes + 1);
  if (too_large || file.size() > kMaxProfileBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("byte ", kMaxProfileBytes, ": a GraphProfile may have ",
                     kMaxProfileBytes >> 20, " MiB at most"));
  }
  try {
    ProfileReader(context).Read(file);
  } catch (const WireError& error) {
    return absl::InvalidArgumentError(
        absl::StrCat("byte ", error.at - file.data(),
                     ": damaged GraphProfile: ", error.cause));
  }
  context.input.Skip(file.size());
  return absl::OkStatus();
}

}  // namespace ringtrace::internal
