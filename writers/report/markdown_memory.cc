// The section on memory that the host recorded with RINGTRACE_ALLOC.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/model/printed.h"
#include "core/stats/memory/summary.h"
#include "writers/report/markdown.h"
#include "writers/text/numbers.h"
#include "writers/text/table_views.h"

namespace ringtrace::internal {
namespace {

constexpr size_t kMemoryRows = 100;

std::string MemoryRowsLeftOut(size_t rows) {
  if (rows <= kMemoryRows) return "";
  return absl::StrCat("These are the largest ", kMemoryRows, " of ", rows,
                      ".\n\n");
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

std::string MemoryOwnerTable(const std::string& kind,
                             const std::vector<MemoryFigures>& owners,
                             const std::string& remaining) {
  if (owners.empty()) return "";
  Table table;
  for (size_t i = 0; i < std::min(owners.size(), kMemoryRows); ++i) {
    AddMemoryRow(kind, owners[i].name, owners[i], remaining, table);
  }
  std::string text =
      absl::StrCat("### Memory by ", kind, "\n\n", TableMarkdown(table),
                   MemoryRowsLeftOut(owners.size()));
  const auto charted = static_cast<size_t>(absl::c_count_if(
      owners, [](const MemoryFigures& owner) { return owner.charted; }));
  if (charted < owners.size()) {
    absl::StrAppend(&text, "The timeline has counters for the first ", charted,
                    " that allocated.\n\n");
  }
  return text;
}

// The tags that have any of `amount`, the largest first.
std::string MemoryAmountTable(absl::string_view heading,
                              const ProcessMemory& memory,
                              MemoryAmount MemoryFigures::*amount) {
  std::vector<const MemoryFigures*> tags;
  for (const MemoryFigures& tag : memory.tags) {
    if ((tag.*amount).blocks > 0) tags.push_back(&tag);
  }
  if (tags.empty()) return "";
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
  return absl::StrCat("### ", heading, "\n\n", TableMarkdown(table),
                      MemoryRowsLeftOut(tags.size()));
}

}  // namespace

void AddMarkdownMemory(const MarkdownInput& input, std::string& out) {
  const MemorySummary summary = input.context.analysis.memory().Summarize();
  const bool several = input.context.trace.catalog.processes().size() > 1;
  const std::string remaining = input.final ? "never freed" : "live now";
  for (const ProcessMemory& memory : summary.processes) {
    absl::StrAppend(
        &out, "## Memory",
        several ? absl::StrCat(" (pid ", memory.process->pid, ")") : "", "\n\n",
        summary.approximate ? "**These figures are approximate**: allocations "
                              "or frees may be missing. See the notes.\n\n"
                            : "",
        "Sizes are bytes. Averages are weighted by time, over the ",
        RoundedMicros(memory.end_ns - memory.begin_ns),
        " us from the first allocation to ",
        several ? "the last memory event" : "the end of the trace",
        ". The peak came ", RoundedMicros(memory.peak_ns - memory.begin_ns),
        " us into that time.\n\n");
    Table table;
    AddMemoryRow("memory", "total", memory.total, remaining, table);
    table.Hide({"at the total's peak"});
    absl::StrAppend(
        &out, TableMarkdown(table),
        MemoryAmountTable("Live at the peak", memory, &MemoryFigures::at_peak),
        MemoryAmountTable(input.final ? "Never freed" : "Live now", memory,
                          &MemoryFigures::live),
        MemoryOwnerTable("session", memory.sessions, remaining),
        MemoryOwnerTable("op", memory.ops, remaining),
        MemoryOwnerTable("tag", memory.tags, remaining));
  }
}

}  // namespace ringtrace::internal
