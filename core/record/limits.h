// The limits of a recording. docs/limits.md says what happens at each.

#ifndef RINGTRACE_CORE_RECORD_LIMITS_H_
#define RINGTRACE_CORE_RECORD_LIMITS_H_

#include <cstddef>

namespace ringtrace::internal {

inline constexpr size_t kMaxNameBytes = 1024;
inline constexpr size_t kMaxNames = 65536;
inline constexpr size_t kMaxShapes = 64;  // Of inputs, and of outputs.
inline constexpr size_t kMaxRank = 16;
// Sessions, subgraphs and ops alive at once.
inline constexpr size_t kMaxDefinitions = 262144;
// Those of ended sessions that wait for the flusher.
inline constexpr size_t kMaxStaleDefinitions = 16384;
// Threads that record at once.
inline constexpr size_t kMaxRings = 1024;

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_LIMITS_H_
