// Puts the records of all rings in the order of time.

#ifndef RINGTRACE_CORE_MODEL_MERGER_H_
#define RINGTRACE_CORE_MODEL_MERGER_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <tuple>
#include <vector>

#include "absl/types/span.h"
#include "core/record/layout.h"

namespace ringtrace::internal {

// Order in time is order of cause, but for equal ticks and clock reads that the
// processor made early. So a record may let others go first: once those of its
// own tick, and then those of the next kSlack, with a new try after each begin.
class Merger {
 public:
  static constexpr uint64_t kSlack = 16384;

  enum class Turn : uint8_t { kFirst, kAfterTies, kLast };

  // A record whose turn it is, with all that follow it in its ring.
  struct Position {
    // The `n`th record after it, if that is one of its own.
    const Record* More(int n) const {
      return end - record > n && record[n].kind() == Kind::kMore ? record + n
                                                                 : nullptr;
    }

    const Record* record;
    const Record* end;
    uint64_t limit;  // No other ring has a record before this tick.
  };

  void Append(uint32_t ring, absl::Span<const Record> records) {
    if (ring >= queues_.size()) queues_.resize(ring + size_t{1});
    std::vector<Record>& queue = queues_[ring].records;
    queue.insert(queue.end(), records.begin(), records.end());
    queues_[ring].silent_drains = 0;
  }

  // How many records it holds memory for.
  size_t capacity() const {
    size_t records = 0;
    for (const Queue& queue : queues_) records += queue.records.capacity();
    return records;
  }

  // Calls `handle(ring, position, turn)` for each record up to tick `cutoff`
  // and each that the last call left. It returns false to let others go first,
  // except at kLast. It may take later records too, up to the position's limit,
  // by moving the position to the last of them.
  template <typename Handle>
  void Drain(uint64_t cutoff, Handle handle) {
    cutoff = std::max(cutoff, overdue_);
    ScheduleAll();
    while (!heap_.empty() && std::get<0>(heap_.front()) <= cutoff) {
      std::pop_heap(heap_.begin(), heap_.end(), std::greater<>());
      const uint32_t ring = std::get<2>(heap_.back());
      heap_.pop_back();
      const uint64_t limit =
          heap_.empty() ? cutoff : std::min(cutoff, std::get<0>(heap_.front()));
      Queue& queue = queues_[ring];
      const Record* const begin = queue.records.data();
      const Record* const end = begin + queue.records.size();
      const Record* next = begin + queue.next;
      Turn turn = queue.turn;
      if (turn == Turn::kLast) --waiting_;
      bool wake = false;
      do {
        Position at = {next, end, limit};
        if (!handle(ring, at, turn)) {
          turn = turn == Turn::kFirst ? Turn::kAfterTies : Turn::kLast;
          break;
        }
        turn = Turn::kFirst;
        wake = waiting_ > 0 && MayBeAwaited(next->kind());
        next = at.record;
        while (++next != end && next->kind() == Kind::kMore) {
        }
      } while (!wake && next != end && next->value <= limit);
      queue.next = static_cast<size_t>(next - begin);
      queue.turn = turn;
      if (wake) {
        WakeWaiting();
      } else {
        Schedule(ring);
      }
    }
    KeepLeftovers();
  }

 private:
  // A ring's thread may have ended, and its queue be as large as the ring.
  static constexpr uint32_t kDrainsToKeepMemory = 64;

  struct Queue {
    std::vector<Record> records;
    size_t next = 0;
    Turn turn = Turn::kFirst;  // Of the next record.
    uint32_t silent_drains = 0;
  };

  static uint64_t Due(const Record& record, Turn turn) {
    const uint64_t later = record.value + (turn == Turn::kLast ? kSlack : 0);
    return std::max(later, record.value);
  }

  static bool MayBeAwaited(Kind kind) {
    return kind == Kind::kRun || kind == Kind::kOpenRun ||
           kind == Kind::kOpenOp || kind == Kind::kOpenScope;
  }

  void ScheduleAll() {
    heap_.clear();
    waiting_ = 0;
    for (uint32_t ring = 0; ring < queues_.size(); ++ring) Schedule(ring);
  }

  void WakeWaiting() {
    for (Queue& queue : queues_) {
      if (queue.turn == Turn::kLast) queue.turn = Turn::kFirst;
    }
    ScheduleAll();
  }

  void Schedule(uint32_t ring) {
    const Queue& queue = queues_[ring];
    if (queue.next == queue.records.size()) return;
    if (queue.turn == Turn::kLast) ++waiting_;
    heap_.emplace_back(Due(queue.records[queue.next], queue.turn),
                       queue.turn == Turn::kFirst ? 0 : ++yields_, ring);
    std::push_heap(heap_.begin(), heap_.end(), std::greater<>());
  }

  // Whatever the clock does, no record is left twice for the same reason.
  void KeepLeftovers() {
    overdue_ = 0;
    for (Queue& queue : queues_) {
      std::vector<Record>& records = queue.records;
      records.erase(records.begin(),
                    records.begin() + static_cast<ptrdiff_t>(queue.next));
      queue.next = 0;
      if (records.empty() && ++queue.silent_drains == kDrainsToKeepMemory) {
        records = std::vector<Record>();
      }
      for (const Record& record : records) {
        if (record.kind() == Kind::kMore) continue;
        overdue_ = std::max(overdue_, Due(record, queue.turn));
      }
    }
  }

  std::vector<Queue> queues_;
  // The tick at which a ring is due, its place among ties, and the ring.
  std::vector<std::tuple<uint64_t, uint64_t, uint32_t>> heap_;
  uint64_t yields_ = 0;
  size_t waiting_ = 0;  // Rings in the heap at kLast.
  uint64_t overdue_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_MERGER_H_
