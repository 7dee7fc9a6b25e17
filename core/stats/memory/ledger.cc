#include "core/stats/memory/ledger.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"

namespace ringtrace::internal {

std::string PathOf(const SessionDef& session) {
  return absl::StrCat(session.number, session.pooled ? "+" : "",
                      session.name.empty() ? "" : " ", session.name);
}

std::string PathOf(const SubgraphDef& subgraph) {
  return absl::StrCat(PathOf(*subgraph.session), "/",
                      subgraph.name.empty() ? absl::StrCat("$", subgraph.index)
                                            : subgraph.name);
}

std::string PathOf(const OpDef& op) {
  return absl::StrCat(PathOf(*op.subgraph), "/", op.label);
}

MemoryLedger::MemoryLedger(Trace& trace, const ProcessDef& process,
                           Sink& timeline)
    : trace_(trace), process_(process), timeline_(timeline) {
  OwnerAt(kTotal, 0);
}

void MemoryLedger::Enter(MemoryEvent event) {
  // An event that waited for another takes effect when that one did.
  event.ns = now_.ns = std::max(now_.ns, event.ns);
  switch (event.type) {
    case MemoryEvent::Type::kAlloc:
      return Allocate(event);
    case MemoryEvent::Type::kFree:
      return Free(event);
    case MemoryEvent::Type::kAnnotate:
      event.total = total().live().bytes;
      timeline_.OnMemory(event);
      return timeline_.OnInstant({event, event.name});
  }
}

void MemoryLedger::Allocate(MemoryEvent& event) {
  if (const auto old = blocks_.extract(event.address)) {
    ++trace_.faults[Fault::kRepeatedAlloc];
    Release(old.mapped());
    Chart(old.mapped());
  }
  if (blocks_.size() == kMaxLive ||
      event.size > uint64_t{INT64_MAX} - total().live().bytes) {
    ++trace_.faults[Fault::kAllocationLimit];
    return;
  }
  Block block = {event.size,
                 event.ns,
                 {0, OwnerAt(kTag, event.name->slot), kNobody, kNobody}};
  if (event.run != nullptr && event.run->subgraph != nullptr) {
    block.owners[kSession] =
        OwnerAt(kSession, event.run->subgraph->session->slot);
  }
  if (event.op != nullptr) block.owners[kOp] = OwnerAt(kOp, event.op->slot);
  blocks_.try_emplace(event.address, block);

  const uint64_t old_peak = total().peak();
  for (size_t group = 0; group < kGroups; ++group) {
    if (block.owners[group] == kNobody) continue;
    groups_[group].all[block.owners[group]].account.Add(block.size, now_);
  }
  if (events_ == 0) begin_ns_ = event.ns;
  if (events_ == 0 || total().peak() > old_peak) {
    ++now_.peaks;
    peak_ns_ = event.ns;
  }
  PassOn(event, block);
}

void MemoryLedger::Free(MemoryEvent& event) {
  const auto node = blocks_.extract(event.address);
  if (!node) {
    ++trace_.faults[Fault::kUnknownFree];
    return;
  }
  const Block& block = node.mapped();
  Release(block);
  event.size = block.size;
  event.name =
      &trace_.catalog.names()[groups_[kTag].all[block.owners[kTag]].slot];
  event.lifetime_ns = event.ns - block.ns;
  PassOn(event, block);
}

void MemoryLedger::Release(const Block& block) {
  for (size_t group = 0; group < kGroups; ++group) {
    if (block.owners[group] == kNobody) continue;
    groups_[group].all[block.owners[group]].account.Remove(block.size, now_);
  }
}

void MemoryLedger::PassOn(MemoryEvent& event, const Block& block) {
  event.total = total().live().bytes;
  ++events_;
  sum_of_totals_ += event.total;
  series_.Add(event.ns, event.total);
  timeline_.OnMemory(event);
  Chart(block);
}

void MemoryLedger::Chart(const Block& block) {
  for (size_t group = 0; group < kGroups; ++group) {
    if (block.owners[group] == kNobody) continue;
    const Owner& owner = groups_[group].all[block.owners[group]];
    if (owner.counter == nullptr) continue;
    timeline_.OnCounter({now_.ns, &process_, owner.counter,
                         static_cast<int64_t>(owner.account.live().bytes),
                         true});
  }
}

uint32_t MemoryLedger::OwnerAt(Group group, uint32_t slot) {
  // A viewer gives each counter a track, so only the first owners get one.
  static constexpr struct {
    const char* prefix;
    size_t limit;
  } kCounters[kGroups] = {{"live bytes", 1},
                          {"live bytes of tag ", 32},
                          {"live bytes of session ", 16},
                          {"live bytes of op ", 64}};
  Owners& owners = groups_[group];
  const auto [entry, is_new] = owners.by_slot.try_emplace(
      slot, static_cast<uint32_t>(owners.all.size()));
  if (is_new) {
    Owner& owner = owners.all.emplace_back();
    owner.slot = slot;
    if (owners.all.size() <= kCounters[group].limit) {
      owner.counter =
          trace_.catalog.AddName(kCounters[group].prefix + NameOf(group, slot));
    }
  }
  return entry->second;
}

std::string MemoryLedger::NameOf(Group group, uint32_t slot) const {
  switch (group) {
    case kTag:
      return trace_.catalog.names()[slot].text;
    case kSession:
      return PathOf(trace_.catalog.sessions()[slot]);
    case kOp:
      return PathOf(trace_.catalog.ops()[slot]);
    default:
      return "";
  }
}

std::vector<MemoryFigures> MemoryLedger::FiguresOf(Group group,
                                                   MemoryMoment end) const {
  std::vector<MemoryFigures> figures;
  for (const Owner& owner : groups_[group].all) {
    const MemoryAccount& account = owner.account;
    const double average =
        end.ns > begin_ns_
            ? account.ByteNs(end) / static_cast<double>(end.ns - begin_ns_)
            : static_cast<double>(account.live().bytes);
    figures.push_back({NameOf(group, owner.slot), account.allocations(),
                       account.peak(), average, account.AtPeak(end),
                       account.live(), owner.counter != nullptr});
  }
  std::stable_sort(
      figures.begin(), figures.end(),
      [](const auto& a, const auto& b) { return a.peak > b.peak; });
  return figures;
}

ProcessMemory MemoryLedger::Summarize() const {
  MemoryMoment end = now_;
  if (trace_.catalog.processes().size() == 1) {
    end.ns = std::max(end.ns, trace_.now_ns);
  }
  return {&process_,
          begin_ns_,
          end.ns,
          peak_ns_,
          FiguresOf(kTotal, end).front(),
          FiguresOf(kSession, end),
          FiguresOf(kOp, end),
          FiguresOf(kTag, end),
          series_.points()};
}

}  // namespace ringtrace::internal
