#include "tools/cli/report_tables.h"

#include <fnmatch.h>

#include <algorithm>
#include <deque>
#include <initializer_list>
#include <map>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "core/stats/summary.h"
#include "writers/text/op_text.h"

namespace ringtrace::internal {
namespace {

// An op, a scope, or all of one type.
struct ReportLine {
  const SessionDef* session = nullptr;
  const SubgraphDef* subgraph = nullptr;
  const OpDef* op = nullptr;
  absl::string_view name;
  absl::string_view type;
  absl::string_view backend;
  const SpanStats* stats = nullptr;
  Share share;
  Rate gigaflops = {};
};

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
std::vector<ReportLine> GroupByType(const std::vector<ReportLine>& lines,
                                    std::deque<SpanStats>& sums) {
  std::vector<ReportLine> groups;
  std::map<std::pair<const SessionDef*, absl::string_view>, size_t> found;
  for (const ReportLine& line : lines) {
    const auto [entry, added] =
        found.try_emplace({line.session, line.type}, groups.size());
    if (added) {
      groups.push_back({line.session, nullptr, nullptr, line.type, line.type,
                        line.backend, &sums.emplace_back(), std::nullopt});
    }
    ReportLine& group = groups[entry->second];
    SpanStats& sum = sums[entry->second];
    sum.durations.Merge(line.stats->durations);
    sum.self_ns = SaturatingAdd(sum.self_ns, line.stats->self_ns);
    group.gigaflops.Add(line.gigaflops.amount, line.gigaflops.ns);
    if (group.backend != line.backend) group.backend = {};
    if (line.share) group.share = group.share.value_or(0) + *line.share;
  }
  return groups;
}

// Lower comes first.
std::tuple<double, absl::string_view, uint32_t, uint32_t> SortKey(
    const ReportLine& line, absl::string_view sort) {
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
                                          : line.stats->self_ns;
  return {-static_cast<double>(value), "", 0, 0};
}

void AddTimeFields(const Histogram& times, absl::string_view count,
                   SheetRow& row) {
  const auto time = [&times](auto ns) {
    return times.count() > 0 ? Cell::Micros(ns) : Cell();
  };
  row.Add("count", count, Cell::Count(times.count()))
      .Add("mean_us", "mean", time(times.Mean()))
      .Add("p50_us", "p50", time(times.Percentile(50)))
      .Add("p90_us", "p90", time(times.Percentile(90)))
      .Add("p99_us", "p99", time(times.Percentile(99)))
      .Add("max_us", "", time(times.max()))
      .Add("total_us", "total", Cell::Micros(times.sum()));
}

// What the text needs to tell rows apart.
struct Distinctions {
  bool pids = false;
  bool backends = false;
  bool types = false;
  bool layers = false;
  bool subgraphs = false;
  absl::string_view sort;
};

// Layers and shapes take room, so these make way unless they matter.
void MakeRoomForLayers(const Distinctions& shown, SheetRow& row) {
  for (Field& field : row.fields) {
    const absl::string_view heading = field.heading;
    const bool spare = heading == "p50" || heading == "p90" ||
                       heading == "total" || heading == "self" ||
                       (heading == "subgraph" && !shown.subgraphs);
    if (spare && heading != shown.sort) field.heading = "";
  }
}

SheetRow RowOfLine(const ReportLine& line, const Distinctions& shown) {
  const OpDef none;
  const OpDef& op = line.op ? *line.op : none;
  SheetRow row;
  row.AddSession(line.session, shown.pids)
      .AddSubgraph(line.subgraph)
      .Add("index", "", line.op ? Cell::Count(op.index) : Cell())
      .Add("name", "", Cell::Text(line.name))
      .Add("", "name", Cell::Text(line.op ? op.label : line.name))
      .Add("type", shown.types ? "type" : "", Cell::Text(line.type))
      .Add("", "layer", Cell::TextIfAny(ShortLayer(op)))
      .Add("", "output",
           Cell::TextIfAny(op.output_shapes.empty()
                               ? ""
                               : ShapesText({op.output_shapes[0]})))
      .Add("", "data", Cell::TextIfAny(op.data_type))
      .Add("backend", shown.backends ? "backend" : "",
           Cell::TextIfAny(line.backend));
  const Histogram& times = line.stats->durations;
  AddTimeFields(times, "count", row);
  // Keys go at the end, for those who read CSV by position.
  row.Add("", shown.sort == "max" ? "max" : "", Cell::Micros(times.max()))
      .Add("self_us", "self", Cell::Micros(line.stats->self_ns))
      .Add("share_percent", "share", Cell::Percent(line.share))
      .Add("layer", "", Cell::TextIfAny(op.layer))
      .Add("input_shapes", "", Cell::ShapesIfAny(op.input_shapes))
      .Add("output_shapes", "", Cell::ShapesIfAny(op.output_shapes))
      .Add("data_type", "", Cell::TextIfAny(op.data_type))
      .Add("flops", "", Cell::CountIfAny(op.flops))
      .Add("gflops", "GFLOP/s", Cell::Rate(line.gigaflops.PerSecond()));
  if (shown.layers) MakeRoomForLayers(shown, row);
  return row;
}

Sheet SheetOfLines(const std::vector<ReportLine>& lines,
                   const ReportFlags& flags, bool with_pid) {
  Distinctions shown;
  shown.pids = with_pid;
  shown.sort = flags.sort;
  std::vector<std::pair<decltype(SortKey({}, "")), size_t>> order;
  for (const ReportLine& line : lines) {
    shown.backends |= line.backend != lines.front().backend;
    // A name such as "MUL_MAT ffn_up-0" says its type.
    shown.types |= !absl::StartsWith(absl::StrCat(line.name, " "),
                                     absl::StrCat(line.type, " "));
    shown.layers |= line.op != nullptr && !line.op->layer.empty();
    shown.subgraphs |= line.subgraph != nullptr && line.subgraph->index > 0;
    order.emplace_back(SortKey(line, flags.sort), order.size());
  }
  std::sort(order.begin(), order.end());
  Sheet sheet;
  for (const auto& [key, i] : order) {
    sheet.push_back(RowOfLine(lines[i], shown));
  }
  return sheet;
}

SheetRow RowOfCalculator(const PacketRow& packets) {
  SheetRow row;
  row.Add("calculator", "calculator", Cell::Text(packets.calculator));
  for (const PacketColumn& column : kPacketColumns) {
    row.Add(column.name, column.name,
            Cell::Number(PacketCell(packets, column)));
  }
  return row;
}

}  // namespace

SheetRow ReportTables::OpColumns() {
  const SpanStats none;
  ReportLine line;
  line.stats = &none;
  return RowOfLine(line, {});
}

ReportTables::ReportTables(const ReportFlags& flags, const Trace& trace,
                           const Analysis& analysis) {
  const Summary summary(trace.catalog, analysis.statistics());
  const bool with_pid = trace.catalog.processes().size() > 1;
  has_ops = !summary.ops.empty();

  for (const SessionSummary& session : summary.sessions) {
    if (!Passes(flags, *session.session)) continue;
    SheetRow& row =
        sessions.emplace_back().AddSession(session.session, with_pid);
    AddTimeFields(session.stats->runs, "runs", row);
    row.Add("share_percent", "share", Cell::Percent(session.share))
        .Add("warmups", summary.warmups > 0 ? "warm-ups" : "",
             Cell::Count(session.stats->warmups));
    for (const SubgraphSummary& subgraph : session.subgraphs) {
      const Cost& cost = subgraph.runs;
      if (!Passes(flags, *cost.subgraph)) continue;
      SheetRow& runs = subgraphs.emplace_back()
                           .AddSession(session.session, with_pid)
                           .AddSubgraph(cost.subgraph);
      AddTimeFields(cost.stats->durations, "runs", runs);
      runs.Add("self_us", "self", Cell::Micros(cost.stats->self_ns))
          .Add("items", "", Cell::CountIfAny(cost.work.Whole()))
          .Add("items_per_second", "items/s",
               Cell::Rate(cost.work.PerSecond()));
      has_items |= cost.work.amount > 0;
    }
  }

  std::vector<ReportLine> lines;
  for (const Cost& cost : summary.ops) {
    const OpDef& op = *cost.op;
    if (!Passes(flags, op)) continue;
    lines.push_back({op.subgraph->session, op.subgraph, &op, op.name, op.type,
                     op.backend, cost.stats, cost.share, cost.work});
  }
  std::deque<SpanStats> sums;
  if (flags.by_type) lines = GroupByType(lines, sums);
  ops = SheetOfLines(lines, flags, with_pid);

  lines.clear();
  for (const ScopeSummary& scope : summary.scopes) {
    const std::string& name = scope.name->text;
    if (!PassesByName(flags, name)) continue;
    lines.push_back(
        {nullptr, nullptr, nullptr, name, name, {}, scope.stats, std::nullopt});
  }
  scopes = SheetOfLines(lines, flags, false);

  for (const PacketRow& row : analysis.packets().Rows()) {
    if (PassesByName(flags, row.calculator)) {
      calculators.push_back(RowOfCalculator(row));
    }
  }

  for (const CoreTypeLatency& latency : analysis.slow_runs().ByCoreType()) {
    if (!Passes(flags, *latency.subgraph)) continue;
    AddTimeFields(*latency.runs, "runs",
                  core_types.emplace_back()
                      .AddSession(latency.subgraph->session, with_pid)
                      .AddSubgraph(latency.subgraph)
                      .Add("core_type", "core", Cell::Text(latency.core_type)));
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
