#include "writers/report/html_data.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/stats/memory/summary.h"
#include "core/stats/summary.h"
#include "writers/report/html_json.h"
#include "writers/report/html_runs.h"
#include "writers/report/sections.h"
#include "writers/text/answer_tables.h"
#include "writers/text/caveats.h"
#include "writers/text/columns.h"
#include "writers/text/escape.h"
#include "writers/text/faults.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"
#include "writers/text/table_views.h"

namespace ringtrace::internal {
namespace {

std::string PageSession(const Catalog& catalog, const SessionSummary& session) {
  Table figures;
  AddSessionColumns(session, figures.AddRow());
  HideUnknownUse(figures);
  Table subgraphs;
  for (const SubgraphSummary& subgraph : session.subgraphs) {
    subgraphs.AddRow().Show("subgraph",
                            Cell::Text(SubgraphTitle(*subgraph.runs.subgraph)));
    AddSubgraphColumns(subgraph.runs, subgraphs);
  }
  // A section has the rest.
  subgraphs.Hide({"runs", "mean", "p90", "p99", "max", "total", "self"});
  if (!session.is_mixed) subgraphs.Hide({"p50"});
  HideUse(subgraphs);
  subgraphs.Rename("p50", "median");
  subgraphs.Rename("items/s", "items a second");
  return PageObject(
      {{"name", JsonString(PageSessionName(catalog, *session.session))},
       {"figures", TableForPage(figures)},
       {"subgraphs", TableForPage(subgraphs)}});
}

// In a trace without runs, the scopes take their place.
std::string PageOps(const Catalog& catalog, const Summary& summary) {
  Table table;
  std::vector<std::string> searched;
  std::vector<std::string> work;
  for (const SessionSummary& session : summary.sessions) {
    for (const SubgraphSummary& subgraph : session.subgraphs) {
      const std::string place = PagePlace(catalog, *subgraph.runs.subgraph);
      for (const Cost& cost : subgraph.ops) {
        const OpDef& op = *cost.op;
        table.AddRow().Show("session / subgraph", Cell::Text(place));
        AddOpColumns(OpRow::Of(cost), table);
        searched.push_back(absl::StrJoin(
            {op.label, op.type, op.backend, op.layer, op.data_type, place},
            " | "));
        const double bytes = BytesOf(op);
        const auto flops = static_cast<double>(op.flops);
        const auto ns =
            static_cast<double>(cost.stats->durations.Percentile(50));
        if (flops == 0 || bytes == 0 || ns == 0) continue;
        work.push_back(PageTuple(searched.size() - 1, NumberText(flops / bytes),
                                 NumberText(flops / ns)));
      }
    }
  }
  for (size_t i = 0; summary.sessions.empty() && i < summary.scopes.size();
       ++i) {
    AddOpColumns(OpRow::Of(summary.scopes[i]), table.AddRow());
    searched.push_back(summary.scopes[i].name->text);
  }
  // What matters most is in sight without scrolling sideways.
  table.MoveToFront({"op",      "self",      "share",   "steady",
                     "layer",   "type",      "outputs", "session / subgraph",
                     "GFLOP/s", "count",     "mean",    "p50",
                     "p90",     "p99",       "max",     "total",
                     "on core", "preempted", "blocked", "faults",
                     "covered", "backend",   "FLOPs",   "data type"});
  table.HideUnknown({"layer", "GFLOP/s", "FLOPs", "data type", "inputs",
                     "outputs", "backend"});
  HideUnknownUse(table);
  if (summary.sessions.empty()) table.Hide({"type"});
  return PageObject(
      {{"table", TableForPage(table)},
       {"searched", PageList(searched, JsonString)},
       {"work", absl::StrCat("[", absl::StrJoin(work, ","), "]")}});
}

std::string PageBreakdown(const Breakdown& breakdown) {
  std::vector<std::string> groups;
  for (const Grouping grouping :
       {Grouping::kType, Grouping::kLayer, Grouping::kRole}) {
    Table parts;
    if (breakdown.Folds(grouping)) AddParts(breakdown, grouping, parts);
    if (!parts.empty()) groups.push_back(TableForPage(parts));
  }
  Table gains;
  AddGains(breakdown, gains);
  return PageObject(
      {{"title", JsonString(BreakdownTitle(breakdown))},
       {"groups", absl::StrCat("[", absl::StrJoin(groups, ","), "]")},
       {"gains", TableForPage(gains)}});
}

Sections PageSections(const WriterContext& context, const Summary& summary,
                      bool final) {
  const Catalog& catalog = context.trace.catalog;
  Table subgraphs;
  for (const SessionSummary& session : summary.sessions) {
    for (const SubgraphSummary& subgraph : session.subgraphs) {
      subgraphs.AddRow().Show(
          "session / subgraph",
          Cell::Text(PagePlace(catalog, *subgraph.runs.subgraph)));
      AddSubgraphColumns(subgraph.runs, subgraphs);
    }
  }
  subgraphs.HideUnknown();
  Table core_types;
  for (const CoreTypeLatency& row : context.analysis.slow_runs().ByCoreType()) {
    core_types.AddRow().Show("session / subgraph",
                             Cell::Text(PagePlace(catalog, *row.subgraph)));
    AddCoreTypeColumns(row, core_types);
  }
  Sections sections = {
      {"Subgraphs", false, std::move(subgraphs)},
      {"Latency by core type", false, std::move(core_types)},
      {"Page faults", false, PageFaultTable(context.trace.page_faults)},
      {"Scopes", false,
       summary.sessions.empty() ? Table() : ScopeTable(summary.scopes)}};
  AddMemorySections(context, final, sections);
  AddPacketSections(context, sections);
  AddCounterSection(context, sections);
  return sections;
}

std::string PageSection(const Section& section) {
  if (section.table.empty()) return "";
  return PageObject({{"title", JsonString(section.title)},
                     {"isPart", PageBool(section.is_part)},
                     {"table", TableForPage(section.table)},
                     {"text", JsonString(section.before + section.after)}});
}

std::string PageFault(const StatedFault& fault) {
  return fault.count == 0 ? ""
                          : PageTuple(JsonString(fault.meaning), fault.count);
}

std::string PageProcess(const ProcessDef& process, const History& history) {
  const ProcessHistory none;
  const ProcessHistory& own = history.Of(process) ? *history.Of(process) : none;
  const auto clock = [](const auto& core) {
    return PageTuple(core.first, PageSeries(core.second));
  };
  return PageObject({{"pid", absl::StrCat(process.pid)},
                     {"name", JsonString(process.name)},
                     {"rss", PageSeries(own.rss)},
                     {"live", PageSeries(own.live)},
                     {"mhz", PageList(own.mhz, clock)}});
}

// The names of the files that it was read from, or else that of the output.
std::string PageSource(const WriterContext& context) {
  constexpr size_t kMostNames = 3;
  const std::vector<std::string>& sources = context.trace.sources;
  const auto name = [](const std::string& path) {
    return ValidUtf8(path.substr(path.rfind('/') + 1));
  };
  if (sources.empty()) return name(context.files.prefix());
  std::string text;
  for (size_t i = 0; i < std::min(sources.size(), kMostNames); ++i)
    absl::StrAppend(&text, i > 0 ? ", " : "", name(sources[i]));
  return sources.size() > kMostNames ? text + ", …" : text;
}

}  // namespace

std::string HtmlData(const WriterContext& context, const History& history,
                     bool final) {
  const Trace& trace = context.trace;
  const Summary summary(trace.catalog, context.statistics);
  const Answers answers(
      context.analysis, summary, [](const SubgraphDef&) { return true; },
      TimeWithUnit);
  const auto session = [&](const SessionSummary& one) {
    return PageSession(trace.catalog, one);
  };
  const auto process = [&](const ProcessDef& one) {
    return PageProcess(one, history);
  };
  const auto finding = [](const Finding& one) { return JsonString(one.text); };
  std::vector<std::string> caveats = answers.caveats;
  for (std::string& line : SourceCaveats(trace))
    caveats.push_back(std::move(line));
  return PageObject(
      {{"source", JsonString(PageSource(context))},
       {"final", PageBool(final)},
       {"dropped", absl::StrCat(trace.faults[Fault::kDropped])},
       {"faults", PageList(StatedFaults(trace.faults), PageFault)},
       {"warmups", absl::StrCat(summary.warmups)},
       {"tooManySubgraphs", PageBool(history.too_many_subgraphs())},
       {"tooManyOpenRuns", PageBool(history.too_many_open_runs())},
       {"approximateMemory",
        PageBool(context.analysis.memory().Summarize().approximate)},
       {"caveats", PageList(caveats, JsonString)},
       {"findings", PageList(answers.findings, finding)},
       {"deadlines", TableForPage(DeadlineTable(answers))},
       {"interference", TableForPage(InterferenceTable(answers, true))},
       {"breakdowns", PageList(answers.breakdowns, PageBreakdown)},
       {"processes", PageList(trace.catalog.processes(), process)},
       {"sessions", PageList(summary.sessions, session)},
       {"histories", PageHistories(context, summary, answers)},
       {"ops", PageOps(trace.catalog, summary)},
       {"slowRuns", PageSlowRuns(trace.catalog, answers)},
       {"sections",
        PageList(PageSections(context, summary, final), PageSection)}});
}

}  // namespace ringtrace::internal
