// Packet tracing for dataflow pipelines, with the events of MediaPipe's tracer.
//
//   using ringtrace::Packet, ringtrace::PacketType;
//   const ringtrace::Name node("detector"), frames("frames"), boxes("boxes");
//
//   const Packet task(PacketType::kProcess, node, timestamp);
//   RINGTRACE_PACKET(task.Stream(frames, timestamp));  // For each input.
//   Detect();
//   RINGTRACE_PACKET(task.Stream(boxes, timestamp).Finish());  // And output.
//
// Events of one type, node and input timestamp are one task.
// docs/instrumenting.md has the rest.

#ifndef RINGTRACE_PACKETS_H_
#define RINGTRACE_PACKETS_H_

#include <cstdint>

#include "ringtrace/handles.h"
#include "ringtrace/internal/expand.h"

// Records a ringtrace::Packet. Level 3, and otherwise like the macros in
// ringtrace/macros.h.
#define RINGTRACE_PACKET(packet)                                              \
  RINGTRACE_INTERNAL_IF_3(                                                    \
      ::ringtrace::internal::PacketCodec{::ringtrace::internal::Generation()} \
          .Write(packet))

namespace ringtrace {

// A timestamp names a packet in its stream, in any unit. These have MediaPipe's
// meanings; all from kTimestampMin to kTimestampMax are ordinary.
inline constexpr int64_t kTimestampUnset = INT64_MIN;
inline constexpr int64_t kTimestampPreStream = INT64_MIN + 2;
inline constexpr int64_t kTimestampMin = INT64_MIN + 3;
inline constexpr int64_t kTimestampMax = INT64_MAX - 3;
inline constexpr int64_t kTimestampPostStream = INT64_MAX - 2;
inline constexpr int64_t kTimestampDone = INT64_MAX;

// MediaPipe's event types, with its numbers. RegisterPacketType makes others.
enum class PacketType : uint64_t {
  kUnknown = 0,
  kOpen = 1,
  kProcess = 2,
  kClose = 3,
  kNotReady = 4,
  kReadyForProcess = 5,
  kReadyForClose = 6,
  kThrottled = 7,
  kUnthrottled = 8,
  kCpuTaskUser = 9,
  kCpuTaskSystem = 10,
  kGpuTask = 11,
  kDspTask = 12,
  kTpuTask = 13,
  kGpuCalibration = 14,  // With OnDevice: what any device's clock reads now.
  kPacketQueued = 15,    // Its data is the length of the queue.
  kGpuTaskInvoke = 16,
  kTpuTaskInvoke = 17,
  kCpuTaskInvoke = 18,
  kGpuTaskInvokeAdvanced = 19,
  kTpuTaskInvokeAsync = 20,
};

// How the events of a type are treated.
struct PacketTraits {
  // Those of one node and input timestamp are one task.
  bool packet = false;
  // They name a stream: a start an input, and a finish an output.
  bool stream = false;
  // Their data is an identity, such as an address, and not a quantity.
  bool id_data = true;
};

namespace internal {
struct PacketCodec;
}  // namespace internal

// One event: the start of a task, unless Finish says otherwise. A small value;
// each method returns a changed copy.
class Packet {
 public:
  // An empty Name as `node` stands for the input of the whole graph.
  RINGTRACE_INTERNAL_INLINE constexpr Packet(
      PacketType type, Name node,
      int64_t input_timestamp = kTimestampUnset) noexcept
      : type_(type), input_timestamp_(input_timestamp), node_(node) {}

  // The packet that is read or, with Finish, sent.
  [[nodiscard]] RINGTRACE_INTERNAL_INLINE constexpr Packet Stream(
      Name stream, int64_t packet_timestamp) const noexcept {
    Packet copy = *this;
    copy.stream_ = stream;
    copy.packet_timestamp_ = packet_timestamp;
    return copy;
  }

  [[nodiscard]] RINGTRACE_INTERNAL_INLINE constexpr Packet Data(
      int64_t data) const noexcept {
    Packet copy = *this;
    copy.data_ = data;
    return copy;
  }

  [[nodiscard]] RINGTRACE_INTERNAL_INLINE constexpr Packet Finish()
      const noexcept {
    Packet copy = *this;
    copy.finish_ = true;
    return copy;
  }

  // It happened when the clock of `device` read `ns`. Until a kGpuCalibration
  // names that device, its clock is taken to be CLOCK_MONOTONIC.
  [[nodiscard]] RINGTRACE_INTERNAL_INLINE constexpr Packet OnDevice(
      Name device, int64_t ns) const noexcept {
    Packet copy = *this;
    copy.on_device_ = true;
    copy.device_ = device;
    copy.device_ns_ = ns;
    return copy;
  }

 private:
  friend internal::PacketCodec;

  PacketType type_;
  int64_t input_timestamp_;
  int64_t packet_timestamp_ = kTimestampUnset;
  int64_t data_ = 0;
  int64_t device_ns_ = 0;
  Name node_;
  Name stream_;
  Name device_;
  bool finish_ = false;
  bool on_device_ = false;
};

namespace internal {

// The records of an event, which say all that is needed to decode it:
//
//   value             id          arg
//   time              node        the type's number and the flags below
//   input timestamp   stream      data bits 0-31
//   packet timestamp  type name   data bits 32-63
//   device time       device                         (only with kOnDevice)
//
// A registered PacketType is the id of its name << 32 | its number and flags.
struct PacketCodec {
  static constexpr uint32_t kNumberMask = 0xffff;
  static constexpr uint32_t kFinish = 1U << 16;
  static constexpr uint32_t kOnDevice = 1U << 17;
  static constexpr uint32_t kRegistered = 1U << 18;
  static constexpr uint32_t kPacketTrait = 1U << 19;
  static constexpr uint32_t kStreamTrait = 1U << 20;
  static constexpr uint32_t kIdDataTrait = 1U << 21;

  RINGTRACE_INTERNAL_INLINE void Write(const Packet& packet) const {
    if (generation == 0) return;
    const auto type = static_cast<uint64_t>(packet.type_);
    const auto data = static_cast<uint64_t>(packet.data_);
    const uint32_t tag = Tag(Kind::kPacket, Raw::Of(packet.node_).id);
    const uint32_t arg =
        static_cast<uint32_t>(type) | (packet.finish_ ? kFinish : 0);
    const Record second =
        More(static_cast<uint64_t>(packet.input_timestamp_),
             Raw::Of(packet.stream_).id, static_cast<uint32_t>(data));
    const Record third = More(static_cast<uint64_t>(packet.packet_timestamp_),
                              static_cast<uint32_t>(type >> 32),
                              static_cast<uint32_t>(data >> 32));
    if (packet.on_device_) {
      Point(generation, tag, arg | kOnDevice, second, third,
            More(static_cast<uint64_t>(packet.device_ns_),
                 Raw::Of(packet.device_).id));
    } else {
      Point(generation, tag, arg, second, third);
    }
  }

  // Read before the packet is made, so that the compiler can leave that out
  // while nothing is recorded.
  uint32_t generation;
};

}  // namespace internal

// A type of your own, valid for good. `number` stands for it in MediaPipe's
// files and must be 21 or more: events of a lower one are counted, not
// recorded. May lock and allocate.
RINGTRACE_INTERNAL_MODAL PacketType RegisterPacketType(
    uint16_t number, internal::Text name, PacketTraits traits = {}) noexcept {
  using Codec = internal::PacketCodec;
  return static_cast<PacketType>(
      uint64_t{internal::Raw::Of(Name(name)).id} << 32 | number |
      Codec::kRegistered | (traits.packet ? Codec::kPacketTrait : 0) |
      (traits.stream ? Codec::kStreamTrait : 0) |
      (traits.id_data ? Codec::kIdDataTrait : 0));
}

}  // namespace ringtrace

#endif  // RINGTRACE_PACKETS_H_
