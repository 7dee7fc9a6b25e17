#include "core/flush/sweeper.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <limits>
#include <mutex>
#include <utility>

#include "core/record/cold_section.h"
#include "core/record/registry.h"
#include "core/record/threads.h"
#include "ringtrace/internal/write.h"

namespace ringtrace::internal {
namespace {

// Times the writes of an empty span on a scratch ring. 0 with a test's clock.
uint32_t MeasureSpanCostNs(const Clock& clock) {
  constexpr uint32_t kSlots = 256;
  constexpr int kRounds = 8;
  if (!clock.inlined && clock.ticks != OsClock().ticks) return 0;
  Ring ring(kSlots);
  if (!ring.ok()) return 0;
  int64_t best = std::numeric_limits<int64_t>::max();
  for (int round = 0; round < kRounds; ++round) {
    const int64_t begin = MonotonicNs();
    for (uint32_t i = 0; i < kSlots; ++i) {
      ring.Put(Record{clock.inlined ? ReadTicks() : clock.ticks(), i, 0});
    }
    best = std::min(best, MonotonicNs() - begin);
    ring.MoveTo(ring.next);
  }
  return static_cast<uint32_t>(best / (kSlots / 2));
}

}  // namespace

Sweeper::Sweeper(Recording& recording, RecordSink& sink)
    : recording_(recording),
      sink_(sink),
      usage_(recording.settings.inherited_rss_kb) {
  const RecordingSettings& settings = recording.settings;
  process_.pid = static_cast<uint32_t>(getpid());
  process_.name = program_invocation_short_name;
  process_.clock = settings.clock.name;
  process_.ticks_are_ns = settings.clock.os_ns == nullptr;
  process_.has_usage = settings.usage != UsageMode::kOff;
  if (process_.has_usage) process_.start_usage = ReadUsage();
  counted_faults_ = host_faults_ = usage_.faults();
  last_cutoff_ = process_.start = settings.clock.ReadPair();
  process_.start_unix_ns =
      std::chrono::nanoseconds(
          std::chrono::system_clock::now().time_since_epoch())
          .count();
}

Usage Sweeper::ReadUsage() {
  const auto injected = recording_.settings.read_usage;
  return injected != nullptr ? injected() : usage_.Read();
}

void Sweeper::StartWatching() {
  if (watcher_ && watcher_->Start()) return;
  watcher_.reset();
  for (std::atomic<int>& seat : recording_.watch_seats) {
    seat.store(Recording::kClosedSeat, std::memory_order_relaxed);
  }
}

// Those of ringtrace's own threads are left out, and so must be known.
uint64_t Sweeper::TakeHostFaults() {
  if (!second_threads_faults_ || usage_.faults() == counted_faults_) return 0;
  counted_faults_ = usage_.faults();
  const uint64_t own = OwnPageFaults() + *second_threads_faults_;
  const uint64_t all =
      std::max(counted_faults_ - std::min(counted_faults_, own), host_faults_);
  return all - std::exchange(host_faults_, all);
}

void Sweeper::Begin() {
  process_.span_cost_ns = MeasureSpanCostNs(recording_.settings.clock);
  if (process_.has_usage) {
    process_.usage_source = UsageSource::kSamples;
    process_.why_not_kernel =
        recording_.settings.kernel_records == KernelRecords::kNever
            ? "they were not asked for"
            : watcher_.emplace(recording_).Refusal();
    if (process_.why_not_kernel.empty()) {
      process_.why_not_kernel = Watcher::kLateRefusal;
    } else {
      watcher_.reset();
    }
    for (const Core& core :
         board_.emplace(recording_.settings.board_root).cores()) {
      if (core.type.empty()) continue;
      process_.core_types.resize(core.number);
      process_.core_types.push_back(core.type);
    }
  }
  sink_.OnStart(process_);
}

double Sweeper::SweepOnce(uint64_t rss_kb) {
  const RecordingSettings& settings = recording_.settings;
  if (watcher_) watcher_->WatchNewThreads();
  Sweep sweep;
  sweep.rss_kb = rss_kb;
  sweep.cutoff = settings.clock.ReadPair();

  for (Mailbox::Message message; recording_.mailbox.Take(message);) {
    request_ = std::max(request_, message.request);
    if (message.new_ring == nullptr) continue;
    rings_.resize(std::max<size_t>(rings_.size(), message.ring_number + 1));
    rings_[message.ring_number] = message.new_ring;
  }
  heads_.clear();
  for (const Ring* ring : rings_) {
    heads_.push_back(ring != nullptr ? ring->Head() : 0);
  }

  // Both after the heads: the sample then bounds every record from above, and
  // every id in a record has its definition.
  if (process_.has_usage) {
    sweep.usage = ReadUsage();
    sweep.host_faults = TakeHostFaults();
  }
  sweep.sampled_ticks = settings.clock.ticks();
  sweep.stop_ticks = recording_.stop_ticks;
  {
    const ColdSection section;
    const std::lock_guard lock(ColdMutex());
    Registry::Get().TakeLog(definitions_);
  }
  for (const Definition& definition : definitions_) {
    sink_.OnDefinition(definition);
  }
  definitions_.clear();
  // The log of a large model's ops is megabytes, and comes only once.
  if (definitions_.capacity() > 1024) definitions_.shrink_to_fit();

  uint32_t fullest = 0;
  for (uint32_t i = 0; i < rings_.size(); ++i) {
    if (rings_[i] == nullptr) continue;
    const auto pass_on = [&](auto records) {
      if (watcher_) watcher_->See(records);
      sink_.OnRecords(i, records);
    };
    fullest = std::max(fullest, rings_[i]->Read(heads_[i], pass_on));
    sweep.faults[Fault::kRingFull] += rings_[i]->TakeDrops();
  }
  sweep.faults[Fault::kDropped] = sweep.faults[Fault::kRingFull];
  // After the heads, so that it holds all that came before a thread's records.
  if (watcher_) {
    const auto records = watcher_->Read(last_cutoff_, sweep.cutoff);
    if (!records.empty()) sink_.OnRecords(kKernelRing, records);
  }
  last_cutoff_ = sweep.cutoff;
  // An idle host has no use for readings.
  if (board_ && fullest > 0 && sweep.cutoff.ns >= next_reading_ns_) {
    constexpr int64_t kReadingPeriodNs = 250'000'000;
    next_reading_ns_ = sweep.cutoff.ns + kReadingPeriodNs;
    sweep.readings = board_->Read();
  }
  recording_.faults.MoveTo(sweep.faults);
  process_faults.MoveTo(sweep.faults);
  sink_.OnSweep(sweep);
  if (has_second_thread_) second_threads_faults_.reset();
  TendRings(sweep.cutoff.ns);
  return std::max(static_cast<double>(fullest) / settings.ring_slots,
                  watcher_ ? watcher_->fill() : 0);
}

bool Sweeper::HasWork() const {
  if (watcher_ && watcher_->HasWork()) return true;
  for (size_t i = 0; i < heads_.size(); ++i) {
    if (rings_[i] != nullptr && rings_[i]->Head() != heads_[i]) return true;
  }
  const ColdSection section;
  const std::lock_guard lock(ColdMutex());
  return Registry::Get().HasLog() || !recording_.mailbox.empty();
}

void Sweeper::SweepThrough(uint64_t rss_kb) {
  for (int i = 1; i < kSweepsToSettle; ++i) SweepOnce();
  SweepOnce(rss_kb);
}

}  // namespace ringtrace::internal
