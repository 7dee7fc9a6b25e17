// The field numbers of MediaPipe's GraphProfile and the messages in it.

#ifndef RINGTRACE_WRITERS_COMPAT_MEDIAPIPE_FIELDS_H_
#define RINGTRACE_WRITERS_COMPAT_MEDIAPIPE_FIELDS_H_

#include <cstdint>

namespace ringtrace::internal {

struct GraphProfileField {
  enum : uint8_t { kGraphTrace = 1, kCalculatorProfile, kConfig };
};

struct GraphConfigField {
  enum : uint8_t { kNode = 1 };
};

struct GraphNodeField {
  enum : uint8_t { kName = 1, kCalculator, kInputStream, kOutputStream };
};

struct GraphTraceField {
  enum : uint8_t {
    kBaseTime = 1,
    kBaseTimestamp,
    kCalculatorName,
    kStreamName,
    kCalculatorTrace,
  };
};

struct CalculatorTraceField {
  enum : uint8_t {
    kNodeId = 1,
    kInputTimestamp,
    kEventType,
    kStartTime,
    kFinishTime,
    kInputTrace,
    kOutputTrace,
    kThreadId,
  };
};

struct StreamTraceField {
  enum : uint8_t {
    kStartTime = 1,
    kFinishTime,
    kPacketTimestamp,
    kStreamId,
    kPacketId,  // What older files have in place of kEventData.
    kEventData,
  };
};

struct CalculatorProfileField {
  enum : uint8_t {
    kName = 1,
    kOpenRuntime,
    kCloseRuntime,
    kProcessRuntime,
    kProcessInputLatency,
    kProcessOutputLatency,
    kInputStreamProfile,
  };
};

struct StreamProfileField {
  enum : uint8_t { kName = 1, kBackEdge, kLatency };
};

struct TimeHistogramField {
  enum : uint8_t { kTotal = 1, kIntervalSizeUsec, kNumIntervals, kCount };
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_COMPAT_MEDIAPIPE_FIELDS_H_
