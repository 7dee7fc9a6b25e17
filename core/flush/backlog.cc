#include "core/flush/backlog.h"

#include <algorithm>
#include <limits>
#include <system_error>

#include "core/record/clock.h"
#include "core/record/cold_section.h"
#include "core/record/listener_timeout.h"
#include "core/system/problems.h"
#include "core/system/process_usage.h"

namespace ringtrace::internal {
namespace {

constexpr int64_t kNeverStuck = std::numeric_limits<int64_t>::max();

}  // namespace

size_t Backlog::Batch::Bytes() const {
  // Half of a definition is in its texts and shapes.
  return sizeof(Batch) + records * sizeof(Record) +
         definitions.size() * 2 * sizeof(Definition);
}

void Backlog::StartThread() {
  stuck_at_ns_ = kNeverStuck;
  try {
    thread_ = std::thread(&Backlog::Main, this);
  } catch (const std::system_error&) {
    return;  // One thread does it all, then.
  }
}

void Backlog::EndThread() {
  if (!has_thread()) return;
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

bool Backlog::HasRoom() {
  // A million ops a second. What comes faster could not be made up for anyway.
  constexpr int64_t kNsPerByte = 32;
  if (!has_thread()) return true;
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  const int64_t now_ns = MonotonicNs();
  // Listeners that go on returning are slow, not stuck.
  const uint32_t epoch = listener_epoch.load(std::memory_order_relaxed);
  if (std::exchange(listener_epoch_, epoch) != epoch)
    stuck_at_ns_ = std::max(stuck_at_ns_, now_ns);
  const int64_t stuck_bytes =
      std::clamp<int64_t>((now_ns - stuck_at_ns_) / kNsPerByte, 0, kMaxBytes);
  limit_ = std::max(limit_, usual_bytes_ + static_cast<size_t>(stuck_bytes));
  behind_ |= bytes_ >= std::min(limit_, usual_bytes_ + kMaxBytes / 4);
  return bytes_ < limit_;
}

void Backlog::Post(std::function<void()> task) {
  if (!has_thread()) return task();
  next_.task = std::move(task);
  Push();
}

void Backlog::AwaitIdle() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return batches_.empty() || failure_; });
  if (failure_) std::rethrow_exception(failure_);
}

std::optional<uint64_t> Backlog::SettledFaults() {
  const std::lock_guard lock(mutex_);
  return batches_.empty() ? std::optional(faults_) : std::nullopt;
}

void Backlog::OnDefinition(const Definition& definition) {
  if (!has_thread()) return sink_.OnDefinition(definition);
  next_.definitions.push_back(definition);
}

void Backlog::OnRecords(uint32_t ring, absl::Span<const Record> records) {
  if (!has_thread()) return sink_.OnRecords(ring, records);
  next_.pieces.emplace_back(ring, std::vector(records.begin(), records.end()));
  next_.records += records.size();
}

void Backlog::OnSweep(const Sweep& sweep) {
  if (!has_thread()) return sink_.OnSweep(sweep);
  next_.sweep = sweep;
  Push();
}

void Backlog::OnCheckpoint(Checkpoint checkpoint) {
  Post([this, checkpoint] { sink_.OnCheckpoint(checkpoint); });
}

void Backlog::Push() {
  {
    const std::lock_guard lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    bytes_ += batches_.emplace_back(std::exchange(next_, {})).Bytes();
  }
  changed_.notify_all();
}

void Backlog::Main() {
  // More than the sinks need, unless one of them waits for something.
  constexpr size_t kNsPerRecord = 500;
  constexpr size_t kNsPerDefinition = 20'000;
  SetRole(Role::kFlusher);
  PrepareToThrow();
  bool was_behind = false;
  std::unique_lock lock(mutex_);
  while (true) {
    if (batches_.empty()) {
      faults_ = OwnPageFaults();
      changed_.notify_all();
      changed_.wait(lock, [this] { return !batches_.empty() || ending_; });
      if (batches_.empty()) return;
    }
    Batch& batch = batches_.front();  // Adding to a deque moves nothing.
    const bool behind = behind_;
    stuck_at_ns_ =
        MonotonicNs() +
        static_cast<int64_t>(batch.records * kNsPerRecord +
                             batch.definitions.size() * kNsPerDefinition);
    lock.unlock();
    try {
      if (std::exchange(was_behind, behind) != behind) sink_.SetBehind(behind);
      Deliver(batch);
    } catch (const std::exception&) {
      lock.lock();
      failure_ = std::current_exception();
      changed_.notify_all();
      return;
    }
    lock.lock();
    stuck_at_ns_ = kNeverStuck;
    bytes_ -= batch.Bytes();
    // A busy host may never leave the queue quite empty.
    if (bytes_ < usual_bytes_ / 4) {
      limit_ = usual_bytes_;
      behind_ = false;
    }
    batches_.pop_front();
  }
}

void Backlog::Deliver(Batch& batch) {
  if (batch.task) return batch.task();
  for (const Definition& definition : batch.definitions)
    sink_.OnDefinition(definition);
  // Each is freed at once, since the sink keeps a copy.
  for (auto& [ring, records] : batch.pieces)
    sink_.OnRecords(ring, std::exchange(records, {}));
  sink_.OnSweep(batch.sweep);
}

}  // namespace ringtrace::internal
