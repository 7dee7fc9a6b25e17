// What the encoder and the decoder of a capture agree on. docs/formats.md is
// the specification. No number in here may ever change its meaning.

#ifndef RINGTRACE_WRITERS_CAPTURE_FORMAT_H_
#define RINGTRACE_WRITERS_CAPTURE_FORMAT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "absl/strings/string_view.h"
#include "core/record/layout.h"

namespace ringtrace::internal::capture {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

inline constexpr absl::string_view kMarker = "\xFFRTR";
inline constexpr uint16_t kVersion = 1;
inline constexpr uint32_t kMaxPayloadBytes = 1U << 20;

enum ChunkType : uint16_t { kDescriptions = 1, kEvents = 2 };

struct ChunkHeader {
  char marker[4];
  uint32_t checksum;  // Of all that follows it in the chunk.
  uint16_t version;
  uint16_t type;
  uint32_t number;
  uint32_t payload_bytes;
};
static_assert(sizeof(ChunkHeader) == 20);

// The CRC-32 that belongs in the header of a whole `chunk`.
uint32_t ChecksumOf(absl::string_view chunk);

// The protobuf field numbers of a payload and its messages.
enum class Entry : uint32_t {
  kStart = 1,
  kDefinition,
  kRecords,
  kSweep,
  kCheckpoint,
  kNextSweep,
  kRecordsBefore,
};
enum class StartField : uint32_t {
  kPid = 1,
  kName,
  kClock,
  kTicksAreNs,
  kSpanCostNs,
  kTicks,
  kNs,
  kUnixNs,
  kHasUsage,
  kMaxrssKb,
  kMinflt,
  kCoreType,
  kWarmup,
  kUsageSource,
  kWhyNotKernel,
  kWarmupByModel,
  kDeadlines,
};
enum class DefinitionField : uint32_t {
  kType = 1,
  kId,
  kParent,
  kIndex,
  kName,
  kOpType,
  kBackend,
  kFused,
  kInputShape,
  kIoBytes,
  kQuantized,
  kTicks,
  kLayer,
  kOutputShape,
  kDataType,
  kFlops,
};
enum class SweepField : uint32_t {
  kTicks = 1,
  kNs,
  kMaxrssKb,
  kMinflt,
  kSampledTicks,
  kStopTicks,
  kRssKb,
  kReading,
  kFault,
  kHostFaults,
};
// Of a reading (name, value) and of a fault (number, count).
enum class PairField : uint32_t { kKey = 1, kValue };

// The numbers that a sweep stores as differences from the sweep before it, for
// the fields from SweepField::kTicks to kStopTicks.
using SweepNumbers = std::array<uint64_t, 6>;

// A packed record begins with a word of 1 to 4 bytes: its length less one in 2
// bits, its Form in 2 bits, and a number. Only 0.1.0 writes a kSample.
enum Form : uint32_t { kExpectedEnd, kExpectedBegin, kSample, kSpelled };
inline constexpr uint64_t kWordLimit = uint64_t{1} << 28;

// In the byte after a kSpelled word, above the kind: which varints follow.
inline constexpr uint32_t kHasId = 0x20;
inline constexpr uint32_t kHasArg = 0x40;
inline constexpr uint32_t kHasValue = 0x80;

// What both sides expect of the next record. Each chunk has a new one.
class Predictor {
 public:
  // All that most records touch, apart so that a loop can keep it in registers.
  struct Recent {
    Record End(const Predictor& tables) const {
      return {ticks, Tag(Kind::kEnd), tables.open_[depth % kDepth]};
    }
    Record Begin(const Predictor& tables) const {
      const Successor& known = tables.successors_[SlotOf(begin)];
      const uint32_t tag =
          known.of == begin ? known.tag : begin + Tag(Kind::kMore, 1);
      const Kind kind = KindOf(tag);
      return {ticks, tag,
              kind == Kind::kScope ? 0 : run + (kind == Kind::kRun ? 2 : 0)};
    }

    void Ended() { --depth; }
    void Began(const Record& record, Predictor& tables) {
      begin = record.tag;
      if (record.kind() != Kind::kScope) run = record.arg;
      if (record.kind() != Kind::kStep) tables.open_[++depth % kDepth] = begin;
    }

    uint64_t ticks = 0;
    uint32_t begin = 0;  // The tag of the last begin.
    uint32_t run = 0;
    uint32_t depth = 0;
  };

  // What a kSpelled record of this kind is the difference from.
  Record Base(Kind kind) const {
    if (kind == Kind::kMore) return last_[more_];
    if (kind == Kind::kEnd) return recent.End(*this);
    Record base = last_[static_cast<size_t>(kind)];
    base.value = recent.ticks;
    if (NamesRun(kind)) base.arg = recent.run;
    return base;
  }

  // Learns from a kSpelled record.
  void Spelled(const Record& record) {
    const Kind kind = record.kind();
    if (kind == Kind::kMore) {
      last_[more_] = record;
      more_ |= 1;
      return;
    }
    last_[static_cast<size_t>(kind)] = record;
    more_ = kKinds + 2 * static_cast<size_t>(kind);
    recent.ticks = record.value;
    if (NamesRun(kind)) recent.run = record.arg;
    if (kind == Kind::kEnd) recent.Ended();
    if (kind == Kind::kScope || kind == Kind::kOp || kind == Kind::kRun ||
        kind == Kind::kStep) {
      successors_[SlotOf(recent.begin)] = {recent.begin, record.tag};
      recent.Began(record, *this);
    }
  }

  // The last kUsage record that was spelled, and the last kMore of any.
  uint32_t maxrss_kb() const { return last_[kUsageKind].arg; }
  uint64_t& minflt() { return last_[kKinds + 2 * kUsageKind].value; }

  Recent recent;

 private:
  static constexpr size_t kKinds = size_t{1} << kKindBits;
  static constexpr auto kUsageKind = static_cast<size_t>(Kind::kUsage);
  static constexpr uint32_t kDepth = 64;
  static constexpr uint32_t kSuccessors = 256;

  struct Successor {
    uint32_t of;
    uint32_t tag;
  };

  static uint32_t SlotOf(uint32_t tag) {
    return (tag >> kKindBits) % kSuccessors;
  }
  static bool NamesRun(Kind kind) {
    return kind == Kind::kOp || kind == Kind::kRun || kind == Kind::kStep ||
           kind == Kind::kStepEnd || kind == Kind::kOpenOp ||
           kind == Kind::kOpenRun || kind == Kind::kDeviceOp;
  }

  std::array<uint32_t, kDepth> open_ = {};
  std::array<Successor, kSuccessors> successors_ = {};
  // By kind; then for each kind its first kMore, and its later ones.
  std::array<Record, 3 * kKinds> last_ = {};
  size_t more_ = kKinds;
};

}  // namespace ringtrace::internal::capture

#endif  // RINGTRACE_WRITERS_CAPTURE_FORMAT_H_
