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
#include "tools/cli/conversion.h"
#include "tools/cli/terminal.h"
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
  return Passes(flags.sessions,
                {session.name, session.Label(),
                 session.file.empty() ? session.name : session.file,
                 absl::StrCat(session.number)});
}

bool Passes(const ReportFlags& flags, const SubgraphDef& subgraph) {
  return Passes(flags, *subgraph.session) &&
         Passes(flags.subgraphs,
                {subgraph.name, std::string(WithoutShapes(subgraph.name)),
                 absl::StrCat(subgraph.index)});
}

bool Passes(const ReportFlags& flags, const OpDef& op) {
  return Passes(flags, *op.subgraph) &&
         Passes(flags.ops,
                {op.name, op.type, op.label, op.layer, absl::StrCat(op.index)});
}

// For what is in no session.
bool PassesByName(const ReportFlags& flags, const std::string& name) {
  return flags.sessions.empty() && flags.subgraphs.empty() &&
         Passes(flags.ops, {name, std::string(WithoutShapes(name))});
}

// One line for each group in each session. `sums` keeps their figures, and
// `names` their names.
std::vector<OpRow> GroupLines(const std::vector<OpRow>& lines,
                              Grouping grouping, std::deque<SpanStats>& sums,
                              std::deque<std::string>& names) {
  std::map<uint32_t, std::vector<const OpRow*>> by_session;
  for (const OpRow& line : lines)
    by_session[line.session->slot].push_back(&line);
  std::vector<OpRow> groups;
  for (const auto& [slot, own] : by_session) {
    std::vector<const OpDef*> ops;
    for (const OpRow* line : own) ops.push_back(line->op);
    const std::vector<std::string> of_ops = GroupNames(ops, grouping);
    std::map<absl::string_view, size_t> found;
    for (size_t i = 0; i < own.size(); ++i) {
      const OpRow& line = *own[i];
      const auto [entry, added] = found.try_emplace(of_ops[i], groups.size());
      if (added) {
        const std::string& name =
            names.emplace_back(PartName({TimePart::Kind::kOps, of_ops[i]}));
        groups.push_back({line.session, nullptr, nullptr, name, line.type,
                          line.backend, &sums.emplace_back()});
      }
      OpRow& group = groups[entry->second];
      SpanStats& sum = sums[entry->second];
      sum.durations.Merge(line.stats->durations);
      sum.self_ns = SaturatingAdd(sum.self_ns, line.stats->self_ns);
      sum.use.Merge(line.stats->use);
      sum.sampled += line.stats->sampled;
      sum.faults += line.stats->faults;
      group.self_ns = SaturatingAdd(group.self_ns, line.self_ns);
      group.steady_ns = SaturatingAdd(group.steady_ns, line.steady_ns);
      group.gigaflops.Add(line.gigaflops.amount, line.gigaflops.ns);
      if (group.type != line.type) group.type = "(several)";
      if (group.backend != line.backend) group.backend = {};
      if (line.share) group.share = group.share.value_or(0) + *line.share;
    }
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
  const int64_t value = sort == "total"    ? times.sum()
                        : sort == "steady" ? line.steady_ns
                        : sort == "p50"    ? times.Percentile(50)
                        : sort == "p90"    ? times.Percentile(90)
                        : sort == "p99"    ? times.Percentile(99)
                        : sort == "max"    ? times.max()
                        : sort == "count"  ? static_cast<int64_t>(times.count())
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
  if (layers) table.Hide({"input"});
  if (!backends) table.Hide({"backend"});
  if (!types) table.Hide({"type"});
  if (sort != "max") table.Hide({"max"});
  if (!subgraphs && layers) table.Hide({"subgraph"});
  // Layers and shapes take room, so these make way unless they matter.
  for (const absl::string_view spare : {"p50", "p90", "total", "self"}) {
    if (layers && spare != sort && (spare != "self" || sort != "steady"))
      table.Hide({spare});
  }
  table.Shorten({"layer"}, 40);
  // Its number tells it apart, and the first table has its whole name.
  if (TerminalWidth() < 160) table.Shorten({"session"}, 14);
  table.Spare({"covered", "data", "backend", "p90", "total", "faults", "input",
               "output", "count", "type", "p50", "mean on core", "p99", "self",
               "sum", "GFLOP/s", "subgraph", "pid"});
}

// What a session's shares are of, and the parts of it that are in no op.
struct Whole {
  int64_t ns = 0;
  std::map<std::string, int64_t> beside_ops;
};

std::map<const SessionDef*, Whole> WholesOf(const Answers& answers) {
  std::map<const SessionDef*, Whole> wholes;
  for (const Breakdown& breakdown : answers.breakdowns) {
    Whole& whole = wholes[breakdown.session];
    whole.ns = SaturatingAdd(whole.ns, breakdown.runs_ns);
    for (const TimePart& part : breakdown.By(Grouping::kType)) {
      if (part.kind != TimePart::Kind::kOps &&
          part.kind != TimePart::Kind::kStalls)
        whole.beside_ops[PartName(part)] += part.ns;
    }
  }
  return wholes;
}

// With these rows, each session's shares add up.
void AddRemainders(const std::vector<OpRow>& lines, size_t shown,
                   const std::map<const SessionDef*, Whole>& wholes,
                   std::map<const SessionDef*, double>& sums, Table& table) {
  constexpr size_t kMostSessions = 4;
  std::vector<const SessionDef*> sessions;
  for (size_t i = 0; i < shown; ++i) {
    if (!absl::c_linear_search(sessions, lines[i].session))
      sessions.push_back(lines[i].session);
    if (sessions.size() > kMostSessions) return;
  }
  for (const SessionDef* session : sessions) {
    const auto whole = wholes.find(session);
    if (whole == wholes.end()) continue;
    const auto add = [&](const std::string& name, int64_t ns, Share share) {
      AddSessionName(session, table.AddRow());
      table.Show("op", Cell::Text(name))
          .Show("self", Cell::Time(ns))
          .Add("share_percent", "share", Cell::Percent(share))
          .Show("sum", Cell::Percent(sums[session] += share.value_or(0)));
    };
    OpRow others;
    size_t count = 0;
    for (size_t i = shown; i < lines.size(); ++i) {
      if (lines[i].session != session) continue;
      ++count;
      others.self_ns = SaturatingAdd(others.self_ns, lines[i].self_ns);
      others.share = others.share.value_or(0) + lines[i].share.value_or(0);
    }
    if (count > 0)
      add(absl::StrCat("(", count, " more)"), others.self_ns, others.share);
    for (const auto& [name, ns] : whole->second.beside_ops)
      add(name, ns, ShareOf(ns, whole->second.ns));
  }
}

Table SortedOpTable(const std::vector<OpRow>& lines, const ReportFlags& flags,
                    const std::map<const SessionDef*, Whole>& wholes) {
  std::vector<std::pair<decltype(SortKey({}, "")), size_t>> order;
  order.reserve(lines.size());
  for (const OpRow& line : lines) {
    order.emplace_back(SortKey(line, flags.sort), order.size());
  }
  std::sort(order.begin(), order.end());
  std::vector<OpRow> sorted;
  sorted.reserve(lines.size());
  for (const auto& [key, i] : order) sorted.push_back(lines[i]);
  const size_t shown = TopRows(flags, sorted.size());
  Table table;
  std::map<const SessionDef*, double> sums;
  for (size_t i = 0; i < shown; ++i) {
    const OpRow& line = sorted[i];
    AddOpColumns(line, table.AddRow());
    table.Show("sum",
               Cell::Percent(sums[line.session] += line.share.value_or(0))
                   .If(line.share.has_value()));
  }
  if (flags.format != "text") return table;
  if (flags.ops.empty()) AddRemainders(sorted, shown, wholes, sums, table);
  table.MoveAfter("sum", "share");
  FitOpsToText(lines, flags.sort, table);
  return table;
}

}  // namespace

std::optional<Grouping> GroupingOf(const ReportFlags& flags) {
  if (flags.by_type) return Grouping::kType;
  if (flags.by_layer) return Grouping::kLayer;
  return flags.by_role ? std::optional(Grouping::kRole) : std::nullopt;
}

std::vector<std::string> IdleFlags(const ReportFlags& flags, const Trace& trace,
                                   const Analysis& analysis) {
  const Summary summary(trace.catalog, analysis.statistics());
  const std::vector<PacketRow> calculators = analysis.packets().Rows();
  std::vector<std::string> lines;
  const auto check = [&](const char* flag, auto member, const auto& defs,
                         const char* what) {
    for (const std::string& pattern : flags.*member) {
      ReportFlags alone;
      alone.*member = {pattern};
      if (absl::c_none_of(defs,
                          [&](auto& def) { return Passes(alone, def); }) &&
          absl::c_none_of(summary.scopes,
                          [&](auto& scope) {
                            return PassesByName(alone, scope.name->text);
                          }) &&
          absl::c_none_of(calculators, [&](auto& row) {
            return PassesByName(alone, row.calculator);
          })) {
        lines.push_back(absl::StrCat(flag, " ", pattern, " matches no ", what));
      }
    }
  };
  const Catalog& catalog = trace.catalog;
  check("--session", &ReportFlags::sessions, catalog.sessions(), "session");
  check("--subgraph", &ReportFlags::subgraphs, catalog.subgraphs(), "subgraph");
  check("--op", &ReportFlags::ops, catalog.ops(), "op or scope");

  const auto add = [&lines](absl::string_view flag, absl::string_view why) {
    lines.push_back(absl::StrCat(flag, " has no effect, since ", why));
  };
  if (GroupingOf(flags) && summary.ops.empty()) {
    add(flags.by_type    ? "--by-type"
        : flags.by_layer ? "--by-layer"
                         : "--by-role",
        "there are no ops to group");
  }
  if (!flags.sort.empty() && summary.ops.empty() && summary.scopes.empty()) {
    add("--sort", "there are no ops or scopes");
  } else if (trace.has_averages &&
             (flags.sort == "max" || absl::StartsWith(flags.sort, "p5") ||
              absl::StartsWith(flags.sort, "p9"))) {
    lines.push_back(
        absl::StrCat("--sort ", flags.sort,
                     " goes by the mean where an input has only that"));
  }
  if (!flags.deadlines.empty() && flags.format == "csv") {
    add("--deadline", "CSV has no deadlines");
  } else {
    for (std::string& line : IdleDeadlines(flags.deadlines, analysis))
      lines.push_back(std::move(line));
  }
  return lines;
}

size_t TopRows(const ReportFlags& flags, size_t all) {
  constexpr uint64_t kDefaultTextRows = 20;
  const uint64_t top = flags.top > 0 ? static_cast<uint64_t>(flags.top)
                       : flags.top < 0 && flags.format == "text"
                           ? kDefaultTextRows
                           : all;
  return static_cast<size_t>(std::min<uint64_t>(top, all));
}

ReportTables::ReportTables(const ReportFlags& flags, const Trace& trace,
                           const Analysis& analysis)
    : summary(trace.catalog, analysis.statistics()),
      answers(analysis, summary, [&flags](const SubgraphDef& subgraph) {
        return Passes(flags, subgraph);
      }) {
  for (const SessionSummary& session : summary.sessions) {
    if (!Passes(flags, *session.session)) continue;
    AddSessionColumns(session, sessions.AddRow());
    std::vector<Cost> costs;
    for (const SubgraphSummary& subgraph : session.subgraphs) {
      if (Passes(flags, *subgraph.runs.subgraph))
        costs.push_back(subgraph.runs);
    }
    // Text may be cut short, so it has the costliest first.
    if (flags.format == "text") {
      absl::c_stable_sort(costs, [](const Cost& a, const Cost& b) {
        return a.total_ns() > b.total_ns();
      });
    }
    for (const Cost& cost : costs) {
      AddSubgraphColumns(cost, subgraphs.AddRow());
      has_items |= cost.work.amount > 0;
    }
  }

  const std::map<const SessionDef*, Whole> wholes = WholesOf(answers);
  std::vector<OpRow> lines;
  for (const Cost& cost : summary.ops) {
    if (!Passes(flags, *cost.op)) continue;
    OpRow& line = lines.emplace_back(OpRow::Of(cost));
    if (!flags.subgraphs.empty())
      line.share = ShareOf(line.self_ns, wholes.at(line.session).ns);
  }
  std::deque<SpanStats> sums;
  std::deque<std::string> names;
  if (const std::optional<Grouping> grouping = GroupingOf(flags))
    lines = GroupLines(lines, *grouping, sums, names);
  all_ops = lines.size();
  ops = SortedOpTable(lines, flags, wholes);

  lines.clear();
  for (const ScopeSummary& scope : summary.scopes) {
    if (PassesByName(flags, scope.name->text)) {
      lines.push_back(OpRow::Of(scope));
    }
  }
  all_scopes = lines.size();
  scopes = SortedOpTable(lines, flags, {});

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
  for (Table* table : {&sessions, &subgraphs})
    table->Spare({"p90", "self", "mean", "total", "warm-ups"});
}

}  // namespace ringtrace::internal
