// To add a column to all five views, add one line to its list:
//
//   .Add("min_us", "min", Cell::Time(row.stats->durations.min()))
//
// Put it last, for those who read CSV by position.

#include "writers/text/columns.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "writers/text/escape.h"
#include "writers/text/op_text.h"
#include "writers/text/titles.h"

namespace ringtrace::internal {
namespace {

// A terminal has the least room.
constexpr Views kInWideViews = kInMarkdown | kInHtml;

// With `details`, the count and the total are of more runs than `times` has.
void AddTimeColumns(const Histogram& times, absl::string_view count_heading,
                    Table& table, const DetailStats* details = nullptr,
                    bool is_mixed = false) {
  const bool any = times.count() > 0;
  const bool alike = any && !is_mixed;
  const auto percentile = [&](double percent) {
    return Cell::Time(times.Percentile(percent))
        .If(alike && times.has_spread());
  };
  const int64_t total_ns = details ? details->total_ns() : times.sum();
  table
      .Add("count", count_heading,
           Cell::Count(details ? details->count() : times.count()))
      .Add("mean_us", "", Cell::Time(times.Mean()).If(any))
      .Show("mean", Cell::Time(times.Mean()).If(alike))
      .Add("p50_us", "p50", percentile(50))
      .Add("p90_us", "p90", percentile(90))
      .Add("p99_us", "p99", percentile(99))
      .Add("max_us", "max", Cell::Time(times.max()).If(times.has_spread()),
           kInWideViews)
      .Add("total_us", "total", Cell::Time(total_ns), kInText | kInHtml)
      .Show("total", Cell::Time(total_ns).If(any), kInMarkdown);
}

// People get these as a sentence, from DetailCaveats.
void AddDetailColumns(uint64_t detailed, std::optional<double> slowdown,
                      Table& table) {
  table.Add("detailed_runs", "", Cell::Count(detailed))
      .Add("hook_slowdown", "", Cell::Rate(slowdown));
}

// All but `covered` are sums over the covered calls.
void AddUseColumns(const UseStats& stats, Table& table) {
  const std::optional<UseFigures> figures = stats.Figures();
  const UseFigures use = figures.value_or(UseFigures());
  const auto count = [&figures](uint64_t number) {
    return Cell::Count(number).If(figures.has_value());
  };
  const auto time = [&use](int64_t ns) {
    return Cell::Time(ns).If(use.watched);
  };
  table.Add("covered", "", Cell::Count(use.covered))
      .Show("covered", count(use.covered))
      .Add("page_faults", "faults", count(use.page_faults))
      .Show("mean on core",
            Cell::Time(static_cast<double>(use.on_core_ns()) /
                       static_cast<double>(std::max<uint64_t>(use.covered, 1)))
                .If(use.watched),
            kInText)
      .Add("on_core_us", "on core", time(use.on_core_ns()))
      .Add("preempted_us", "preempted", time(use.preempted_ns))
      .Add("blocked_us", "blocked", time(use.blocked_ns))
      .Add("worker_faults", "", count(use.worker_faults).If(use.watched))
      .Add("involuntary_switches", "", count(use.preemptions))
      .Add("voluntary_switches", "", count(use.waits))
      // For people, these two make way for the times.
      .Show("preemptions", count(use.preemptions).If(!use.watched))
      .Show("waits", count(use.waits).If(!use.watched));
}

void AddProcessFaultColumns(const SpanStats& stats, Table& table) {
  const bool any = stats.sampled > 0;
  const std::string sampled =
      absl::StrCat(stats.sampled, "/", stats.durations.count());
  table.Show("process faults", Cell::Count(stats.faults).If(any), kInMarkdown)
      .Show("sampled", Cell::Digits(sampled).If(any), kInMarkdown);
}

// For an op that has nothing else to tell it from others of its name.
std::string FirstInputs(const OpDef& op) {
  Shapes first;
  for (const std::vector<int64_t>& shape : op.input_shapes) {
    if (!shape.empty() && first.size() < 2) first.push_back(shape);
  }
  return op.layer.empty() && op.output_shapes.empty() ? ShapesText(first) : "";
}

Cell SourceCell(const ProcessDef& process) {
  constexpr const char* kNames[] = {"process", "sampled", "kernel"};
  return Cell::Text(kNames[static_cast<size_t>(process.usage_source)])
      .If(process.has_usage);
}

}  // namespace

OpRow OpRow::Of(const Cost& cost) {
  const OpDef& op = *cost.op;
  return {op.subgraph->session,
          op.subgraph,
          &op,
          op.name,
          op.type,
          op.backend,
          cost.stats,
          cost.self_ns,
          cost.steady_ns,
          cost.share,
          cost.work};
}

OpRow OpRow::Of(const ScopeSummary& scope) {
  const std::string& name = scope.name->text;
  return {nullptr,
          nullptr,
          nullptr,
          name,
          name,
          {},
          scope.stats,
          scope.stats->self_ns,
          scope.steady_ns,
          scope.share};
}

void AddOpColumns(const OpRow& row, Table& table) {
  const OpDef none;
  const OpDef& op = row.op ? *row.op : none;
  const std::string layer = ShortLayer(op);
  const bool shortened = !layer.empty() && layer != op.layer;
  const std::string output =
      op.output_shapes.empty() ? "" : ShapesText({op.output_shapes[0]});

  AddSessionName(row.session, table);
  AddSubgraphName(row.subgraph, table);
  table.Add("index", "", Cell::Count(op.index).If(row.op != nullptr))
      .Add("name", "", Cell::Text(row.name))
      .Show("op", Cell::Text(row.op ? op.label : row.name))
      .Add("type", "type", Cell::Text(row.type), kInText | kInHtml)
      .Show("layer", Cell::TextIfAny(layer.empty() ? "" : FirstLayer(op)),
            kInText | kInHtml)
      .Show("layer", Cell::TextIfAny(layer.empty() ? op.layer : layer),
            kInMarkdown)
      .Show("input", Cell::TextIfAny(FirstInputs(op)), kInText)
      .Show("output", Cell::TextIfAny(output), kInText)
      .Show("data", Cell::TextIfAny(op.data_type), kInText)
      .Add("backend", "backend", Cell::TextIfAny(row.backend));
  const Histogram& times = row.stats->durations;
  AddTimeColumns(times, "count", table);
  table.Show("max", Cell::Time(times.max()).If(times.has_spread()), kInText)
      .Add("self_us", "", Cell::Time(row.stats->self_ns))
      .Show("self", Cell::Time(row.self_ns))
      .Add("share_percent", "share", Cell::Percent(row.share));
  table.Add("layer", "", Cell::TextIfAny(op.layer))
      .Add("input_shapes", "inputs", Cell::ShapesIfAny(op.input_shapes),
           kInWideViews)
      .Add("output_shapes", "outputs", Cell::ShapesIfAny(op.output_shapes),
           kInWideViews)
      .Add("data_type", "data type", Cell::TextIfAny(op.data_type),
           kInWideViews)
      .Add("flops", "FLOPs", Cell::CountIfAny(op.flops), kInWideViews)
      .Add("gflops", "GFLOP/s", Cell::Rate(row.gigaflops.PerSecond()));
  AddUseColumns(row.stats->use, table);
  AddProcessFaultColumns(*row.stats, table);
  table.Add("scaled_self_us", "", Cell::Time(row.self_ns))
      .Add("steady_us", "steady", Cell::Time(row.steady_ns), kInHtml);
  // After the figures, which its length would push out of line.
  table.Show("whole layer", shortened ? Cell::Text(op.layer) : Cell(),
             kInMarkdown);
}

void AddSessionColumns(const SessionSummary& session, Table& table) {
  AddSessionName(session.session, table);
  AddTimeColumns(session.stats->runs, "runs", table, &session.stats->details,
                 session.is_mixed);
  table.Add("share_percent", "share", Cell::Percent(session.share))
      .Add("warmups", "warm-ups", Cell::Count(session.stats->warmups), kInText);
  AddUseColumns(session.stats->use, table);
  table.Add("usage_source", "", SourceCell(*session.session->process));
  AddDetailColumns(session.detailed_runs, session.slowdown, table);
}

void AddRunTimeColumns(const Cost& runs, Table& table) {
  AddTimeColumns(runs.stats->durations, "runs", table, runs.details);
}

void AddSubgraphColumns(const Cost& runs, Table& table) {
  AddSessionName(runs.subgraph->session, table);
  AddSubgraphName(runs.subgraph, table);
  const Histogram& times = runs.stats->durations;
  AddRunTimeColumns(runs, table);
  table
      .Add("self_us", "self",
           Cell::Time(runs.details ? runs.self_ns : runs.stats->self_ns))
      .Show("share", Cell::Percent(runs.share), kInMarkdown);
  table.Add("items", "", Cell::CountIfAny(runs.work.Whole()))
      .Add("items_per_second", "items/s", Cell::Rate(runs.work.PerSecond()));
  AddUseColumns(runs.stats->use, table);
  AddProcessFaultColumns(*runs.stats, table);
  AddDetailColumns(runs.details ? runs.details->detailed() : times.count(),
                   runs.details ? runs.details->Slowdown(times) : std::nullopt,
                   table);
}

void AddCoreTypeColumns(const CoreTypeLatency& latency, Table& table) {
  AddSessionName(latency.subgraph->session, table);
  AddSubgraphName(latency.subgraph, table);
  table.Add("core_type", "core", Cell::Text(latency.core_type));
  AddTimeColumns(*latency.runs, "runs", table);
}

void AddCalculatorColumns(const PacketRow& packets, Table& table) {
  table.Add("calculator", "calculator", Cell::Text(packets.calculator));
  for (const PacketColumn& column : kPacketColumns) {
    table.Add(column.name, column.name,
              Cell::Digits(PacketCell(packets, column)));
  }
}

void AddSessionName(const SessionDef* session, Table& table) {
  table
      .Add("pid", "pid", session ? Cell::Count(session->process->pid) : Cell(),
           kInText)
      .Add("session", "", session ? Cell::Count(session->number) : Cell())
      .Add("session_name", "", session ? Cell::Text(session->Label()) : Cell())
      .Show("session", session ? Cell::Text(NumberedSession(*session)) : Cell(),
            kInText);
}

void AddSubgraphName(const SubgraphDef* subgraph, Table& table) {
  table.Add("subgraph", "", subgraph ? Cell::Count(subgraph->index) : Cell())
      .Add("subgraph_name", "", subgraph ? Cell::Text(subgraph->name) : Cell())
      .Show("subgraph",
            subgraph ? Cell::Text(NumberedSubgraph(*subgraph)) : Cell(),
            kInText);
}

void HideUnknownUse(Table& table) {
  table.HideUnknown({"covered", "faults", "on core", "preempted", "blocked",
                     "mean on core", "preemptions", "waits", "process faults",
                     "sampled"});
}

void HideUse(Table& table) {
  table.Hide({"covered", "faults", "on core", "preempted", "blocked",
              "mean on core", "preemptions", "waits"});
}

Table PageFaultTable(const PageFaults& faults) {
  Table table;
  if (faults.all == 0) return table;
  uint64_t rest = faults.all;
  const auto add = [&](const char* key, const char* words, uint64_t count) {
    table.AddRow()
        .Add("taken_by", "", Cell::Text(key))
        .Show("taken by", Cell::Text(words))
        .Add("page_faults", "faults", Cell::Count(count));
    rest -= std::min(rest, count);
  };
  add("recording_threads", "recording threads, from first run to last",
      faults.of_recorders);
  if (faults.of_workers_in_run > 0) {
    add("workers_in_run", "workers, charged to the one open run",
        faults.of_workers_in_run);
  }
  if (faults.of_workers_beside_runs > 0) {
    add("workers_beside_runs", "workers, while several runs were open",
        faults.of_workers_beside_runs);
  }
  add("rest", "other threads, or at other times", rest);
  return table;
}

Table ScopeTable(const std::vector<ScopeSummary>& scopes, size_t rows,
                 size_t name_width) {
  Table table;
  for (size_t i = 0; i < std::min(rows, scopes.size()); ++i) {
    AddOpColumns(OpRow::Of(scopes[i]), table.AddRow());
  }
  table.Shorten({"op"}, name_width);
  table.Rename("op", "scope");
  table.Hide({"type", "steady", "process faults", "sampled"});
  table.HideUnknown();
  return table;
}

}  // namespace ringtrace::internal
