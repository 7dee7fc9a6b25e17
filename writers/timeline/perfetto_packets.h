// The packets of a Perfetto trace.

#ifndef RINGTRACE_WRITERS_TIMELINE_PERFETTO_PACKETS_H_
#define RINGTRACE_WRITERS_TIMELINE_PERFETTO_PACKETS_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>

#include "absl/strings/string_view.h"
#include "writers/text/message.h"
#include "writers/timeline/perfetto_fields.h"
#include "writers/timeline/put_text.h"

namespace ringtrace::internal::pftrace {

// Interned ids, in the order of the texts that each part begins with.
enum class Category : uint8_t {
  kRun = 1,
  kOp,
  kScope,
  kInstant,
  kPacket,
  kOffCore
};
enum class Arg : uint8_t { kSession = 1, kSubgraph, kRun, kBackend, kType };

template <typename Fill>
void AddPacket(std::string& out, uint32_t flags, Fill fill) {
  Message<File> file(out);
  Message<Packet> packet(file, File::kPacket);
  packet.add_uint32(Packet::kSequenceId, 1);
  if (flags != 0) packet.add_uint32(Packet::kSequenceFlags, flags);
  fill(packet);
}

// The fields of an event that `fill` adds, as bytes.
template <typename Fill>
std::string Encode(Fill fill) {
  std::string bytes;
  Message<Event> event(bytes);
  fill(event);
  return bytes;
}

// Writes the packets of events. There are millions, so it does that by hand,
// around fields that were encoded before.
class EventEncoder {
 public:
  template <typename... Fields>
  void Add(std::string& out, int64_t ns, EventType type, uint64_t uuid,
           const Fields&... fields) {
    if (uuid != uuid_) {
      track_ = Encode([uuid](Message<Event>& event) {
        event.add_uint64(Event::kTrackUuid, uuid);
      });
      uuid_ = uuid;
    }
    const auto time = static_cast<uint64_t>(ns);
    const size_t event_size = ((2 + track_.size()) + ... + fields.size());
    const size_t size = 4 + SizeOf(time) + SizeOf(event_size) + event_size;
    const size_t start = out.size();
    out.append(SizeOf(size) + size, 0);
    char* end = PutLength(&out[start], File::kPacket, size);
    end = PutNumber(end, Packet::kSequenceId, 1);
    end = PutNumber(end, Packet::kSequenceFlags, kNeedsState);
    end = PutNumber(end, Packet::kTimestamp, time);
    end = PutLength(end, Packet::kTrackEvent, event_size);
    end = PutNumber(end, Event::kType, static_cast<uint64_t>(type));
    end = PutText(end, track_);
    ((end = PutText(end, fields)), ...);
  }

 private:
  // Of a number with its key.
  static size_t SizeOf(uint64_t value) {
    return 2 + static_cast<size_t>(63 - __builtin_clzll(value | 1)) / 7;
  }
  static char* PutVarint(char* out, uint64_t value) {
    return out + protozero::add_varint_to_buffer(out, value);
  }
  // `field` is below 16.
  template <typename Field>
  static char* PutKey(char* out, Field field, uint32_t wire_type) {
    *out = static_cast<char>(static_cast<uint32_t>(field) << 3 | wire_type);
    return out + 1;
  }
  template <typename Field>
  static char* PutNumber(char* out, Field field, uint64_t value) {
    return PutVarint(PutKey(out, field, 0), value);
  }
  template <typename Field>
  static char* PutLength(char* out, Field field, size_t size) {
    return PutVarint(PutKey(out, field, 2), size);
  }

  uint64_t uuid_ = 0;  // No track's.
  std::string track_;
};

template <typename Fill>
void AddTrack(std::string& out, uint64_t uuid, Fill fill) {
  AddPacket(out, 0, [&](Message<Packet>& packet) {
    Message<Descriptor> track(packet, Packet::kTrackDescriptor);
    track.add_uint64(Descriptor::kUuid, uuid);
    fill(track);
  });
}

// Gives `texts` the ids from `id` on.
inline void Intern(std::string& out, Interned kind, uint64_t id,
                   std::initializer_list<absl::string_view> texts) {
  AddPacket(out, kNeedsState, [&](Message<Packet>& packet) {
    Message<Interned> interned(packet, Packet::kInternedData);
    for (const absl::string_view text : texts) {
      Message<InternedText> entry(interned, kind);
      entry.add_uint64(InternedText::kId, id++);
      entry.add_string(InternedText::kText, text.data(), text.size());
    }
  });
}

template <typename Name, typename Value>
void Annotate(Message<Event>& event, const Name& name, const Value& value) {
  Message<Annotation> annotation(event, Event::kAnnotation);
  if constexpr (std::is_same_v<Name, Arg>) {
    annotation.add_uint32(Annotation::kNameId, static_cast<uint32_t>(name));
  } else {
    const absl::string_view text = name;
    annotation.add_string(Annotation::kName, text.data(), text.size());
  }
  if constexpr (std::is_same_v<Value, bool>) {
    annotation.add_bool(Annotation::kBool, value);
  } else if constexpr (std::is_integral_v<Value>) {
    annotation.add_uint64(Annotation::kUint, static_cast<uint64_t>(value));
  } else {
    annotation.add_string(Annotation::kString, value);
  }
}

}  // namespace ringtrace::internal::pftrace

#endif  // RINGTRACE_WRITERS_TIMELINE_PERFETTO_PACKETS_H_
