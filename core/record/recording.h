// What the host's threads and the flusher share from one Start to its Stop.

#ifndef RINGTRACE_CORE_RECORD_RECORDING_H_
#define RINGTRACE_CORE_RECORD_RECORDING_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "core/record/clock.h"
#include "core/record/fault_counters.h"
#include "core/record/mailbox.h"
#include "core/record/ring_store.h"
#include "core/record/token_blocks.h"
#include "core/record/usage.h"

namespace ringtrace::internal {

// When to ask the kernel for its record of each page fault and switch.
enum class KernelRecords : uint8_t { kNever, kUnlessFiltered, kAlways };

struct RecordingSettings {
  Clock clock = OsClock();
  // For the flusher. Null stands for the real process.
  Usage (*read_usage)() = nullptr;
  ThreadUsage (*read_thread_usage)() = ReadThreadUsage;
  std::string flusher_cores;         // As the option.
  std::string board_root;            // Goes before /sys and /proc.
  std::shared_ptr<RingStore> store;  // May be null.
  UsageMode usage = UsageMode::kAuto;
  KernelRecords kernel_records = KernelRecords::kNever;
  // getrusage reports no peak RSS below this, that of the program before exec.
  uint64_t inherited_rss_kb = 0;
  uint32_t cpu_step_us = 0;  // See ThreadUsage.
  uint32_t one_run_in = 1;
  bool block = false;
  uint32_t ring_slots = 4096;  // A power of two.
  // Where a new ring's positions start. Just short of the wrap, so that every
  // recording crosses it and not only one that runs for days.
  uint32_t first_position = 0xffffff80;
  uint32_t token_blocks = TokenBlocks::kMaxBlocks;
};

struct Recording {
  static constexpr int kClosedSeat = 0;
  static constexpr int kFreeSeat = -1;

  explicit Recording(RecordingSettings chosen)
      : settings(std::move(chosen)), tokens(settings.token_blocks) {}

  const RecordingSettings settings;
  TokenBlocks tokens;
  Mailbox mailbox;
  FaultCounters faults;
  // A thread that wants to be watched puts its id in a free seat. The flusher
  // closes the seat when that is done, and frees it only later, so that a host
  // which starts threads without end seldom waits.
  std::array<std::atomic<int>, 8> watch_seats = {};
  // Stored before threads are turned away, and read after the heads.
  std::atomic<uint64_t> stop_ticks{0};
  // Set when the flusher is told to end, or fails: waiting for it is no use.
  std::atomic<bool> stopped{false};
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_RECORDING_H_
