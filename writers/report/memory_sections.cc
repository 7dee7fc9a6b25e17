// The sections on memory that the host recorded with RINGTRACE_ALLOC.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/model/printed.h"
#include "core/stats/memory/summary.h"
#include "writers/report/sections.h"
#include "writers/text/numbers.h"

namespace ringtrace::internal {
namespace {

constexpr size_t kMemoryRows = 100;

std::string MemoryRowsLeftOut(size_t rows) {
  if (rows <= kMemoryRows) return "";
  return absl::StrCat("These are the largest ", kMemoryRows, " of ", rows,
                      ". ");
}

void AddMemoryRow(absl::string_view kind, absl::string_view name,
                  const MemoryFigures& owner, absl::string_view remaining,
                  Table& table) {
  table.AddRow()
      .Show(kind, Cell::Text(name))
      .Show("allocations", Cell::Count(owner.allocations))
      .Show("peak", Cell::Count(owner.peak))
      .Show("average", Cell::Digits(Printed("%.0f", owner.average)))
      .Show("at the total's peak", Cell::Count(owner.at_peak.bytes))
      .Show(remaining, Cell::Count(owner.live.bytes));
}

void AddMemoryOwners(const std::string& kind,
                     const std::vector<MemoryFigures>& owners,
                     const std::string& remaining, Sections& sections) {
  if (owners.empty()) return;
  Table table;
  for (size_t i = 0; i < std::min(owners.size(), kMemoryRows); ++i) {
    AddMemoryRow(kind, owners[i].name, owners[i], remaining, table);
  }
  std::string text = MemoryRowsLeftOut(owners.size());
  const auto charted = static_cast<size_t>(absl::c_count_if(
      owners, [](const MemoryFigures& owner) { return owner.charted; }));
  if (charted < owners.size()) {
    absl::StrAppend(&text, "The timeline has counters for the first ", charted,
                    " that allocated.");
  }
  sections.push_back({"Memory by " + kind, true, std::move(table), "", text});
}

// The tags that have any of `amount`, the largest first.
void AddMemoryAmounts(const char* heading, const ProcessMemory& memory,
                      MemoryAmount MemoryFigures::*amount, Sections& sections) {
  std::vector<const MemoryFigures*> tags;
  for (const MemoryFigures& tag : memory.tags) {
    if ((tag.*amount).blocks > 0) tags.push_back(&tag);
  }
  if (tags.empty()) return;
  absl::c_stable_sort(tags, [&](const auto* a, const auto* b) {
    return (a->*amount).bytes > (b->*amount).bytes;
  });
  const auto all = static_cast<int64_t>((memory.total.*amount).bytes);
  Table table;
  for (size_t i = 0; i < std::min(tags.size(), kMemoryRows); ++i) {
    const MemoryAmount part = tags[i]->*amount;
    table.AddRow()
        .Show("tag", Cell::Text(tags[i]->name))
        .Show("allocations", Cell::Count(part.blocks))
        .Show("bytes", Cell::Count(part.bytes))
        .Show("share",
              Cell::Percent(ShareOf(static_cast<int64_t>(part.bytes), all)));
  }
  sections.push_back(
      {heading, true, std::move(table), "", MemoryRowsLeftOut(tags.size())});
}

}  // namespace

void AddMemorySections(const WriterContext& context, bool final,
                       Sections& sections) {
  const MemorySummary summary = context.analysis.memory().Summarize();
  const bool several = context.trace.catalog.processes().size() > 1;
  const std::string remaining = final ? "never freed" : "live now";
  for (const ProcessMemory& memory : summary.processes) {
    Table table;
    AddMemoryRow("memory", "total", memory.total, remaining, table);
    table.Hide({"at the total's peak"});
    sections.push_back(
        {"Memory" + ProcessSuffix(context, *memory.process), false,
         std::move(table),
         absl::StrCat(
             summary.approximate
                 ? "These figures are approximate: allocations or frees may be "
                   "missing. See the notes. "
                 : "",
             "Sizes are bytes. Averages are weighted by time, over the ",
             RoundedMicros(memory.end_ns - memory.begin_ns),
             " us from the first allocation to ",
             several ? "the last memory event" : "the end of the trace",
             ". The peak came ",
             RoundedMicros(memory.peak_ns - memory.begin_ns),
             " us into that time.")});
    AddMemoryAmounts("Live at the peak", memory, &MemoryFigures::at_peak,
                     sections);
    AddMemoryAmounts(final ? "Never freed" : "Live now", memory,
                     &MemoryFigures::live, sections);
    AddMemoryOwners("session", memory.sessions, remaining, sections);
    AddMemoryOwners("op", memory.ops, remaining, sections);
    AddMemoryOwners("tag", memory.tags, remaining, sections);
  }
}

}  // namespace ringtrace::internal
