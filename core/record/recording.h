// What the host's threads and the flusher share from one Start to its Stop.

#ifndef RINGTRACE_CORE_RECORD_RECORDING_H_
#define RINGTRACE_CORE_RECORD_RECORDING_H_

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

struct RecordingSettings {
  Clock clock = OsClock();
  Usage (*read_usage)() = ReadUsage;
  ThreadUsage (*read_thread_usage)() = ReadThreadUsage;
  std::string board_root;            // Goes before /sys and /proc.
  std::shared_ptr<RingStore> store;  // May be null.
  UsageMode usage = UsageMode::kAuto;
  uint32_t one_run_in = 1;
  bool block = false;
  uint32_t ring_slots = 4096;  // A power of two.
  // Where a new ring's positions start. Just short of the wrap, so that every
  // recording crosses it and not only one that runs for days.
  uint32_t first_position = 0xffffff80;
  uint32_t token_blocks = TokenBlocks::kMaxBlocks;
};

struct Recording {
  explicit Recording(RecordingSettings chosen)
      : settings(std::move(chosen)), tokens(settings.token_blocks) {}

  const RecordingSettings settings;
  TokenBlocks tokens;
  Mailbox mailbox;
  FaultCounters faults;
  // Stored before threads are turned away, and read after the heads.
  std::atomic<uint64_t> stop_ticks{0};
  // Set when the flusher is told to end, or fails: waiting for it is no use.
  std::atomic<bool> stopped{false};
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_RECORDING_H_
