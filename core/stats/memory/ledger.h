// The live allocations of one process, and who owns them.

#ifndef RINGTRACE_CORE_STATS_MEMORY_LEDGER_H_
#define RINGTRACE_CORE_STATS_MEMORY_LEDGER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/numeric/int128.h"
#include "core/model/sink.h"
#include "core/model/trace.h"
#include "core/record/hash_map.h"
#include "core/stats/memory/account.h"
#include "core/stats/memory/summary.h"

namespace ringtrace::internal {

class MemoryLedger {
 public:
  static constexpr size_t kMaxLive = size_t{1} << 20;

  MemoryLedger(Trace& trace, const ProcessDef& process, Sink& timeline);

  // False for a free of what is not live, and an allocation of what is.
  bool Fits(const MemoryEvent& event) const {
    return event.type == MemoryEvent::Type::kAnnotate ||
           blocks_.contains(event.address) ==
               (event.type == MemoryEvent::Type::kFree);
  }

  // Books `event` and passes it on. One that does not fit is counted as a
  // fault.
  void Enter(MemoryEvent event);

  // The allocations and frees passed on, and the sum of their totals.
  uint64_t events() const { return events_; }
  absl::uint128 sum_of_totals() const { return sum_of_totals_; }

  // Not before the first allocation.
  ProcessMemory Summarize() const;

 private:
  enum Group : uint8_t { kTotal, kTag, kSession, kOp, kGroups };
  static constexpr uint32_t kNobody = UINT32_MAX;

  struct Owner {
    MemoryAccount account;
    const NameDef* counter = nullptr;  // Null past the limit on counters.
    uint32_t slot = 0;
  };
  struct Owners {
    std::vector<Owner> all;
    HashMap<uint32_t, uint32_t> by_slot;
  };
  struct Block {
    uint64_t size;
    int64_t ns;
    uint32_t owners[kGroups];  // Indices into Owners::all.
  };

  void Allocate(MemoryEvent& event);
  void Free(MemoryEvent& event);
  void Release(const Block& block);
  void PassOn(MemoryEvent& event, const Block& block);
  void Chart(const Block& block);
  uint32_t OwnerAt(Group group, uint32_t slot);
  std::string NameOf(Group group, uint32_t slot) const;
  std::vector<MemoryFigures> FiguresOf(Group group, MemoryMoment end) const;
  const MemoryAccount& total() const { return groups_[kTotal].all[0].account; }

  Trace& trace_;
  const ProcessDef& process_;
  Sink& timeline_;
  HashMap<uint64_t, Block> blocks_;  // By address.
  Owners groups_[kGroups];
  MemorySeries series_;
  MemoryMoment now_;
  int64_t begin_ns_ = 0;
  int64_t peak_ns_ = 0;
  uint64_t events_ = 0;
  absl::uint128 sum_of_totals_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_MEMORY_LEDGER_H_
