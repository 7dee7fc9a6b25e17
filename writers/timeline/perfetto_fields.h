// The numbers of those fields of Perfetto's trace format that we write.

#ifndef RINGTRACE_WRITERS_TIMELINE_PERFETTO_FIELDS_H_
#define RINGTRACE_WRITERS_TIMELINE_PERFETTO_FIELDS_H_

#include <cstdint>

namespace ringtrace::internal::pftrace {

enum class File : uint32_t { kPacket = 1 };
enum class Packet : uint32_t {
  kClockSnapshot = 6,
  kTimestamp = 8,
  kSequenceId = 10,
  kTrackEvent = 11,
  kInternedData = 12,
  kSequenceFlags = 13,
  kDefaults = 59,
  kTrackDescriptor = 60,
};
enum class Defaults : uint32_t { kClockId = 58 };
enum class Snapshot : uint32_t { kClock = 1, kPrimaryClock = 2 };
enum class ClockReading : uint32_t { kId = 1, kTimestamp = 2 };
enum class Descriptor : uint32_t {
  kUuid = 1,
  kName = 2,
  kProcess = 3,
  kThread = 4,
  kParentUuid = 5,
  kCounter = 8,
};
enum class Process : uint32_t { kPid = 1, kName = 6 };
enum class Thread : uint32_t { kPid = 1, kTid = 2, kName = 5 };
enum class Event : uint32_t {
  kCategoryId = 3,
  kAnnotation = 4,
  kType = 9,
  kNameId = 10,
  kTrackUuid = 11,
  kName = 23,
  kCounterValue = 30,
  kDoubleCounterValue = 44,
  kFlowId = 47,
  kTerminatingFlowId = 48,
};
enum class Annotation : uint32_t {
  kNameId = 1,
  kBool = 2,
  kUint = 3,
  kString = 6,
  kName = 10,
};
enum class Interned : uint32_t {
  kCategory = 1,
  kName = 2,
  kAnnotationName = 3
};
enum class InternedText : uint32_t { kId = 1, kText = 2 };

enum class EventType : int32_t { kBegin = 1, kEnd, kInstant, kCounter };

inline constexpr uint32_t kStateCleared = 1;
inline constexpr uint32_t kNeedsState = 2;
inline constexpr uint32_t kMonotonicClock = 3;

}  // namespace ringtrace::internal::pftrace

#endif  // RINGTRACE_WRITERS_TIMELINE_PERFETTO_FIELDS_H_
