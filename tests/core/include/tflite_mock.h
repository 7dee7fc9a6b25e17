// A stand-in for tflite::Profiler.

#ifndef RINGTRACE_TESTS_CORE_INCLUDE_TFLITE_MOCK_H_
#define RINGTRACE_TESTS_CORE_INCLUDE_TFLITE_MOCK_H_

#include <cstdint>

namespace ringtrace::test {

// NOLINTBEGIN(readability-identifier-naming): the names are TensorFlow Lite's.
enum class Type {  // As in 2.19.
  DEFAULT = 1,
  OPERATOR_INVOKE_EVENT = 2,
  DELEGATE_OPERATOR_INVOKE_EVENT = 4,
  DELEGATE_PROFILED_OPERATOR_INVOKE_EVENT = 8,
  GENERAL_RUNTIME_INSTRUMENTATION_EVENT = 16,
  TELEMETRY_EVENT = 32,
};
enum class OlderType {
  DEFAULT = 1,
  OPERATOR_INVOKE_EVENT = 2,
  DELEGATE_OPERATOR_INVOKE_EVENT = 4,
  GENERAL_RUNTIME_INSTRUMENTATION_EVENT = 8,
};
// NOLINTEND(readability-identifier-naming)

template <typename Enum>
struct LiteBase {
  using EventType = Enum;
  virtual ~LiteBase() = default;
  virtual uint32_t BeginEvent(const char*, Enum, int64_t, int64_t) = 0;
  virtual void EndEvent(uint32_t) = 0;
  virtual void EndEvent(uint32_t, int64_t, int64_t) {}
  virtual void AddEvent(const char*, Enum, uint64_t, int64_t, int64_t) {}
};

}  // namespace ringtrace::test

#endif  // RINGTRACE_TESTS_CORE_INCLUDE_TFLITE_MOCK_H_
