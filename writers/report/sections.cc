#include "writers/report/sections.h"

#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/model/printed.h"
#include "writers/text/answer_tables.h"
#include "writers/text/numbers.h"

namespace ringtrace::internal {

std::string ProcessSuffix(const WriterContext& context,
                          const ProcessDef& process) {
  if (context.trace.catalog.processes().size() < 2) return "";
  return absl::StrCat(" (pid ", process.pid, ")");
}

void AddGroupSections(const Answers& answers, Sections& sections) {
  constexpr size_t kMostBreakdowns = 16;
  for (size_t i = 0; i < std::min(answers.breakdowns.size(), kMostBreakdowns);
       ++i) {
    const Breakdown& breakdown = answers.breakdowns[i];
    for (const Grouping grouping :
         {Grouping::kType, Grouping::kLayer, Grouping::kRole}) {
      if (!breakdown.Folds(grouping)) continue;
      const bool is_part = grouping != Grouping::kType;
      Section& section = sections.emplace_back();
      section.title =
          absl::StrCat(is_part ? "By " : BreakdownTitle(breakdown) + ", by ",
                       GroupingName(grouping));
      section.is_part = is_part;
      AddParts(breakdown, grouping, section.table);
    }
    if (breakdown.gains.empty()) continue;
    Section& section = sections.emplace_back();
    section.title = "Most to gain";
    section.is_part = true;
    AddGains(breakdown, section.table);
  }
}

void AddCounterSection(const WriterContext& context, Sections& sections) {
  const auto& counters = context.statistics.counters();
  if (counters.empty()) return;
  Table table;
  for (const CounterStats& counter : counters) {
    std::string name = counter.name->text;
    if (counter.builtin) {
      const BuiltinCounter& builtin = counter.name->as_counter;
      name += builtin.id == BuiltinCounter::kMinorFaults ? " (process)"
              : builtin.is_usage()                       ? " (process, KB)"
                                                         : " (board)";
    }
    const double mean = counter.Mean();
    const bool plain = std::abs(mean) >= 1e4 && std::abs(mean) < 1e19;
    const std::string mean_text =
        plain ? Printed("%.1f", mean) : Printed("%.6g", mean);
    const bool any = counter.count > 0;
    table.AddRow()
        .Show("counter",
              Cell::Text(name + ProcessSuffix(context, *counter.process)))
        .Show("values", Cell::Count(counter.count))
        .Show("min", Cell::Digits(NumberText(counter.min)).If(any))
        .Show("mean", Cell::Digits(mean_text).If(any))
        .Show("max", Cell::Digits(NumberText(counter.max)).If(any))
        .Show("last", Cell::Digits(NumberText(counter.last)).If(any))
        .Show("NaN or infinite", Cell::Count(counter.not_finite));
  }
  sections.push_back({"Counters", false, std::move(table)});
}

}  // namespace ringtrace::internal
