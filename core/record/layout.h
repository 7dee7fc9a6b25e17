// What the recording side hands to the rest: records, definitions, samples and
// fault counts. Plain data, and the only part of core/record that the model
// includes.

#ifndef RINGTRACE_CORE_RECORD_LAYOUT_H_
#define RINGTRACE_CORE_RECORD_LAYOUT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "ringtrace/internal/abi.h"
#include "ringtrace/internal/op_kinds.h"

namespace ringtrace::internal {

// Ids of names, sessions, subgraphs and ops share one range.
inline constexpr uint32_t kNoId = 0;       // A default-constructed handle.
inline constexpr uint32_t kRefusedId = 1;  // Asked for beyond a limit.
inline constexpr uint32_t kFirstId = 2;
inline constexpr uint32_t kLastId = (1U << (32 - kKindBits)) - 1;

// In the id of a sample: which neighbours it was taken for.
inline constexpr uint32_t kClosesPrevious = 1;
inline constexpr uint32_t kOpensNext = 2;
inline constexpr int kEdgeBits = 2;

// The flusher passes on what the kernel said as the records of this ring. Those
// of the host's threads have the numbers after it.
inline constexpr uint32_t kKernelRing = 0;

// What a kKernel record says of a thread. Captures store these numbers.
enum class KernelFact : uint32_t {
  kWatched,  // From here on, nothing that it does is left out.
  kLost,     // Until its next kWatched, anything may be. Thread 0 means all.
  kGone,
  kPageFault,
  kOnCore,
  kPreempted,  // It left its core, though it could have run on.
  kBlocked,    // It left its core to wait for something.
};
inline constexpr int kKernelFactBits = 3;

// The `detail` of a switch is its core, and that of kWatched is 1 for a thread
// that records or has called Start, and so is no runtime's worker.
constexpr Record KernelRecord(uint64_t ticks, KernelFact fact, uint32_t tid,
                              uint32_t detail = 0) {
  const uint32_t id = detail << kKernelFactBits | static_cast<uint32_t>(fact);
  return {ticks, Tag(Kind::kKernel, id), tid};
}

// See ringtrace::OpInfo.
struct OpDetails {
  std::string type;
  std::string backend;
  uint32_t fused = 1;
  Shapes input_shapes;
  uint64_t io_bytes = 0;
  bool quantized = false;
  std::string layer = {};
  Shapes output_shapes = {};
  std::string data_type = {};
  uint64_t flops = 0;
};

// Gives an id its meaning, or takes those of a session away.
struct Definition {
  enum class Type : uint8_t { kName, kSession, kSubgraph, kOp, kSessionEnd };

  Type type = Type::kName;
  uint32_t id = kNoId;
  uint32_t parent = kNoId;  // The session of a subgraph, the subgraph of an op.
  uint32_t index = 0;       // Its number in the parent or the process.
  std::string name;
  OpDetails op;
  uint64_t ticks = 0;  // When the session ended.
};

// The process's peak RSS and minor page faults. Neither ever falls.
struct Usage {
  uint64_t maxrss_kb = 0;
  uint64_t minflt = 0;
};

// A sample: what one thread has used so far.
struct ThreadUsage {
  uint64_t cpu_ns = 0;  // It may be up to `cpu_step_us` behind.
  uint32_t minor_faults = 0;
  uint32_t major_faults = 0;
  uint32_t voluntary_switches = 0;
  uint32_t involuntary_switches = 0;
  uint32_t core = 0;
  uint32_t maxrss_kb = 0;  // Of the process. 0 if unknown.
  uint32_t cpu_step_us = 0;
};

// Where the figures of single spans come from. Files store these numbers.
enum class UsageSource : uint8_t {
  kProcess,  // Samples of the whole process, as 0.1.0 and ONE take them.
  kSamples,  // Each thread's samples of itself.
  kKernel,   // Those, and the kernel's record of each fault and switch.
};

// A value that the flusher read from the board.
struct Reading {
  std::string name;  // Such as "cpu4 MHz".
  int64_t value = 0;
};

// One moment on the recording clock and on CLOCK_MONOTONIC.
struct ClockPair {
  uint64_t ticks = 0;
  int64_t ns = 0;
};

// All that can make a trace less than the whole truth. Captures store these
// numbers: add at the end.
enum class Fault : uint8_t {
  kDropped,
  kWaited,
  kUnfinished,
  kLostEnd,
  kClockStep,
  kBadHandle,
  kBadStep,
  kBadEnd,
  kBadTimes,
  kBadRecord,
  kThreadLimit,
  kDepthLimit,
  kNameLimit,
  kLengthLimit,
  kDefinitionLimit,
  kSessionLimit,
  kOpenSpanLimit,
  kMemoryDropped,
  kUnknownFree,
  kRepeatedAlloc,
  kAllocationLimit,
  kPacketLimit,
  kPaused,
  kSkippedRun,
  kDamagedInput,
  kLateProfiler,
  kKernelLost,
  kRingFull,  // Among kDropped, for the advice. No output states it.
  kTimelineDropped,
  kOnlyWarmups,
  kCount,
};

class FaultCounts {
 public:
  static constexpr size_t kSize = static_cast<size_t>(Fault::kCount);

  uint64_t& operator[](Fault fault) {
    return counts_[static_cast<size_t>(fault)];
  }
  uint64_t operator[](Fault fault) const {
    return counts_[static_cast<size_t>(fault)];
  }
  bool any() const { return counts_ != decltype(counts_){}; }
  FaultCounts& operator+=(const FaultCounts& other) {
    for (size_t i = 0; i < kSize; ++i) counts_[i] += other.counts_[i];
    return *this;
  }

 private:
  std::array<uint64_t, kSize> counts_ = {};
};

// The process that a stream of records comes from.
struct ProcessInfo {
  uint32_t pid = 0;
  std::string name;
  std::string clock;          // "tsc", "cntvct" or "os".
  bool ticks_are_ns = false;  // If so, no calibration is needed.
  uint32_t span_cost_ns = 0;  // 0 if unknown.
  ClockPair start;
  int64_t start_unix_ns = 0;  // CLOCK_REALTIME at `start`.
  bool has_usage = false;
  Usage start_usage;
  UsageSource usage_source = UsageSource::kProcess;
  bool warmup_by_model = false;  // As the option says.
  std::string why_not_kernel;    // For kSamples: a clause for people.
  // The type of each core by its number, such as "big" or "LITTLE". Empty if
  // they are all alike.
  std::vector<std::string> core_types;
  std::string deadlines = {};  // As the option says.
};

// Closes one pass over all rings.
struct Sweep {
  // Read before the rings: whatever led to an earlier record is in this sweep.
  ClockPair cutoff;
  // Sampled after the rings were read, and before `sampled_ticks`.
  Usage usage;
  uint64_t sampled_ticks = 0;
  // The page faults of all threads but the flusher, since the sweep before.
  uint64_t host_faults = 0;
  uint64_t stop_ticks = 0;        // When Stop was called, or 0.
  uint64_t rss_kb = 0;            // 0 if it was not read this time.
  std::vector<Reading> readings;  // Empty in most sweeps.
  FaultCounts faults;             // Since the sweep before.
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_LAYOUT_H_
