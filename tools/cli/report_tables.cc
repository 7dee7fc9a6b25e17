#include "tools/cli/report_tables.h"

#include <fnmatch.h>

#include <algorithm>
#include <deque>
#include <initializer_list>
#include <map>
#include <tuple>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/stats/summary.h"
#include "writers/text/caveats.h"
#include "writers/text/columns.h"

namespace ringtrace::internal {
namespace {

bool Passes(const std::vector<std::string>& patterns,
            std::initializer_list<std::string> names) {
  for (const std::string& pattern : patterns) {
    for (const std::string& name : names) {
      // A name with brackets is no pattern for itself.
      if (name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0) {
        return true;
      }
    }
  }
  return patterns.empty();
}

bool Passes(const ReportFlags& flags, const SessionDef& session) {
  return Passes(flags.sessions, {session.name, absl::StrCat(session.number)});
}

bool Passes(const ReportFlags& flags, const SubgraphDef& subgraph) {
  return Passes(flags, *subgraph.session) &&
         Passes(flags.subgraphs, {subgraph.name, absl::StrCat(subgraph.index)});
}

bool Passes(const ReportFlags& flags, const OpDef& op) {
  return Passes(flags, *op.subgraph) &&
         Passes(flags.ops,
                {op.name, op.type, op.label, op.layer, absl::StrCat(op.index)});
}

// For what is in no session.
bool PassesByName(const ReportFlags& flags, const std::string& name) {
  return flags.sessions.empty() && flags.subgraphs.empty() &&
         Passes(flags.ops, {name});
}

// One line for each type in each session. `sums` keeps their figures.
std::vector<OpRow> GroupByType(const std::vector<OpRow>& lines,
                               std::deque<SpanStats>& sums) {
  std::vector<OpRow> groups;
  std::map<std::pair<const SessionDef*, absl::string_view>, size_t> found;
  for (const OpRow& line : lines) {
    const auto [entry, added] =
        found.try_emplace({line.session, line.type}, groups.size());
    if (added) {
      groups.push_back({line.session, nullptr, nullptr, line.type, line.type,
                        line.backend, &sums.emplace_back()});
    }
    OpRow& group = groups[entry->second];
    SpanStats& sum = sums[entry->second];
    sum.durations.Merge(line.stats->durations);
    sum.self_ns = SaturatingAdd(sum.self_ns, line.stats->self_ns);
    group.self_ns = SaturatingAdd(group.self_ns, line.self_ns);
    sum.use.Merge(line.stats->use);
    sum.sampled += line.stats->sampled;
    sum.faults += line.stats->faults;
    group.gigaflops.Add(line.gigaflops.amount, line.gigaflops.ns);
    if (group.backend != line.backend) group.backend = {};
    if (line.share) group.share = group.share.value_or(0) + *line.share;
  }
  return groups;
}

// Lower comes first.
std::tuple<double, absl::string_view, uint32_t, uint32_t> SortKey(
    const OpRow& line, absl::string_view sort) {
  if (sort == "name") return {0, line.name, 0, 0};
  if (sort == "place") {
    return {line.session ? line.session->slot : 0, line.op ? "" : line.name,
            line.op ? line.subgraph->index : 0, line.op ? line.op->index : 0};
  }
  const Histogram& times = line.stats->durations;
  if (sort == "mean") return {-times.Mean(), "", 0, 0};
  const int64_t value = sort == "total"   ? times.sum()
                        : sort == "p50"   ? times.Percentile(50)
                        : sort == "p90"   ? times.Percentile(90)
                        : sort == "p99"   ? times.Percentile(99)
                        : sort == "max"   ? times.max()
                        : sort == "count" ? static_cast<int64_t>(times.count())
                                          : line.self_ns;
  return {-static_cast<double>(value), "", 0, 0};
}

// A terminal is narrow, so this hides what does not tell `lines` apart.
void FitOpsToText(const std::vector<OpRow>& lines, absl::string_view sort,
                  Table& table) {
  bool backends = false;
  bool types = false;
  bool layers = false;
  bool subgraphs = false;
  UseSums use;
  for (const OpRow& line : lines) {
    backends |= line.backend != lines.front().backend;
    // A name such as "MUL_MAT ffn_up-0" says its type.
    types |= !absl::StartsWith(absl::StrCat(line.name, " "),
                               absl::StrCat(line.type, " "));
    layers |= line.op != nullptr && !line.op->layer.empty();
    subgraphs |= line.subgraph != nullptr && line.subgraph->index > 0;
    if (const auto figures = line.stats->use.Figures()) use += *figures;
  }
  table.Hide({"on core", "preempted", "blocked", "preemptions", "waits"});
  if (use.page_faults == 0) table.Hide({"covered", "faults"});
  if (use.on_core_ns() >= use.duration_ns - use.duration_ns / 20) {
    table.Hide({"mean on core"});
  }
  table.Rename("op", "name");
  if (!backends) table.Hide({"backend"});
  if (!types) table.Hide({"type"});
  if (sort != "max") table.Hide({"max"});
  if (!layers) return;
  // Layers and shapes take room, so these make way unless they matter.
  if (!subgraphs) table.Hide({"subgraph"});
  for (const absl::string_view spare : {"p50", "p90", "total", "self"}) {
    if (spare != sort) table.Hide({spare});
  }
}

Table SortedOpTable(const std::vector<OpRow>& lines, const ReportFlags& flags) {
  std::vector<std::pair<decltype(SortKey({}, "")), size_t>> order;
  order.reserve(lines.size());
  for (const OpRow& line : lines) {
    order.emplace_back(SortKey(line, flags.sort), order.size());
  }
  std::sort(order.begin(), order.end());
  Table table;
  for (const auto& [key, i] : order) AddOpColumns(lines[i], table.AddRow());
  if (flags.format == "text") FitOpsToText(lines, flags.sort, table);
  return table;
}

}  // namespace

ReportTables::ReportTables(const ReportFlags& flags, const Trace& trace,
                           const Analysis& analysis) {
  const Summary summary(trace.catalog, analysis.statistics());
  has_ops = !summary.ops.empty();
  caveats = DetailCaveats(summary);

  for (const SessionSummary& session : summary.sessions) {
    if (!Passes(flags, *session.session)) continue;
    AddSessionColumns(session, sessions.AddRow());
    for (const SubgraphSummary& subgraph : session.subgraphs) {
      const Cost& cost = subgraph.runs;
      if (!Passes(flags, *cost.subgraph)) continue;
      AddSubgraphColumns(cost, subgraphs.AddRow());
      has_items |= cost.work.amount > 0;
    }
  }

  std::vector<OpRow> lines;
  for (const Cost& cost : summary.ops) {
    if (Passes(flags, *cost.op)) lines.push_back(OpRow::Of(cost));
  }
  std::deque<SpanStats> sums;
  if (flags.by_type) lines = GroupByType(lines, sums);
  ops = SortedOpTable(lines, flags);

  lines.clear();
  for (const ScopeSummary& scope : summary.scopes) {
    if (PassesByName(flags, scope.name->text)) {
      lines.push_back(OpRow::Of(scope));
    }
  }
  scopes = SortedOpTable(lines, flags);

  for (const PacketRow& row : analysis.packets().Rows()) {
    if (PassesByName(flags, row.calculator)) {
      AddCalculatorColumns(row, calculators.AddRow());
    }
  }

  for (const CoreTypeLatency& latency : analysis.slow_runs().ByCoreType()) {
    if (!Passes(flags, *latency.subgraph)) continue;
    AddCoreTypeColumns(latency, core_types.AddRow());
  }
  sessions_use = sessions;
  sessions_use.Hide({"mean", "p50", "p90", "p99", "total", "share", "warm-ups",
                     "mean on core"});
  HideUnknownUse(sessions_use);
  const auto is_covered = [](const SessionSummary& session) {
    return session.stats->use.Figures().has_value();
  };
  if (absl::c_none_of(summary.sessions, is_covered)) sessions_use = {};
  HideUse(sessions);
  HideUse(subgraphs);
  page_faults = PageFaultTable(trace.page_faults);
  if (summary.warmups == 0) sessions.Hide({"warm-ups"});
  for (Table* table :
       {&sessions, &sessions_use, &subgraphs, &ops, &core_types}) {
    if (trace.catalog.processes().size() < 2) table->Hide({"pid"});
  }

  for (SlowRun& run : analysis.slow_runs().Explain()) {
    if (Passes(flags, *run.info.subgraph)) slow_runs.push_back(std::move(run));
  }
  std::stable_sort(slow_runs.begin(), slow_runs.end(),
                   [](const SlowRun& a, const SlowRun& b) {
                     return a.duration_ns - a.median_ns >
                            b.duration_ns - b.median_ns;
                   });
}

}  // namespace ringtrace::internal
