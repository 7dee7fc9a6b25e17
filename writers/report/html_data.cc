#include "writers/report/html_data.h"

#include <initializer_list>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/stats/memory/summary.h"
#include "core/stats/summary.h"
#include "writers/text/caveats.h"
#include "writers/text/columns.h"
#include "writers/text/escape.h"
#include "writers/text/faults.h"
#include "writers/text/op_text.h"
#include "writers/text/table_views.h"
#include "writers/text/titles.h"

namespace ringtrace::internal {
namespace {

// Values are JSON already.
std::string PageObject(
    std::initializer_list<std::pair<const char*, std::string>> fields) {
  std::string json = "{";
  for (const auto& [key, value] : fields) {
    absl::StrAppend(&json, json.size() > 1 ? ",\"" : "\"", key, "\":", value);
  }
  return json += '}';
}

// Leaves out the items for which `format` gives nothing.
template <typename Items, typename Format>
std::string PageList(const Items& items, Format format) {
  std::string json = "[";
  for (const auto& item : items) {
    const std::string value = format(item);
    if (!value.empty())
      absl::StrAppend(&json, json.size() > 1 ? "," : "", value);
  }
  return json += ']';
}

template <typename First, typename... Rest>
std::string PageTuple(const First& first, const Rest&... rest) {
  std::string json = absl::StrCat("[", first);
  (absl::StrAppend(&json, ",", rest), ...);
  return json += ']';
}

std::string PageBool(bool value) { return value ? "true" : "false"; }

std::string PageSeries(const Envelope& series) {
  return PageList(series.bins(), [](const Envelope::Bin& bin) {
    return PageTuple(bin.first_x, bin.last_x, bin.max_x, bin.min, bin.max,
                     bin.last);
  });
}

std::string PageTrack(const KeptSpan& span) {
  if (span.placement == Placement::kDevice) {
    return absl::StrCat("device ", span.name ? span.name->text : "");
  }
  const std::string& name = span.thread.name->text;
  return absl::StrCat(
      name, name.empty() ? "" : ", ", "thread ", span.thread.tid,
      span.placement == Placement::kDetached ? ", detached" : "");
}

std::string PageSpanName(const KeptSpan& span) {
  const std::string name = span.kind == SpanKind::kOp ? LabelWithLayer(*span.op)
                           : span.kind == SpanKind::kRun
                               ? SubgraphTitle(*span.subgraph)
                               : span.name->text;
  // In the order of Ending.
  constexpr const char* kMarks[] = {"", " (unfinished)", " (the clock jumped)",
                                    " (cut)"};
  return name + kMarks[static_cast<size_t>(span.ending)];
}

std::string PageRun(const KeptRun& run) {
  // A loop repeats the same few texts.
  HashMap<std::string, size_t> indices;
  std::vector<std::string> texts;
  const auto index = [&](const std::string& text) {
    const auto [at, added] = indices.try_emplace(text, texts.size());
    if (added) texts.push_back(text);
    return at->second;
  };
  const auto format = [&](const KeptSpan& span) {
    return PageTuple(span.begin_ns - run.span.begin_ns, span.duration_ns(),
                     span.self_ns, span.depth, index(PageSpanName(span)),
                     index(PageTrack(span)),
                     index(span.kind == SpanKind::kOp ? span.op->type : ""));
  };
  return PageObject({{"number", absl::StrCat(run.number)},
                     {"cut", absl::StrCat(run.cut)},
                     {"span", format(run.span)},
                     {"inner", PageList(run.inner, format)},
                     {"texts", PageList(texts, JsonString)}});
}

// Its title, and which process is meant if there are several.
std::string PageSessionName(const Catalog& catalog, const SessionDef& session) {
  if (catalog.processes().size() < 2) return SessionTitle(session);
  return absl::StrCat(SessionTitle(session), ", pid ", session.process->pid);
}

std::string PagePlace(const Catalog& catalog, const SubgraphDef& subgraph) {
  return absl::StrCat(PageSessionName(catalog, *subgraph.session), " / ",
                      SubgraphTitle(subgraph));
}

std::string PageHistory(const std::string& place, const RunHistory& runs) {
  const auto bucket = [](const Histogram::Bucket& b) {
    return PageTuple(b.low, b.high, b.count);
  };
  return PageObject({{"place", JsonString(place)},
                     {"count", absl::StrCat(runs.durations.count())},
                     {"p50", absl::StrCat(runs.durations.Percentile(50))},
                     {"latency", PageSeries(runs.latency)},
                     {"buckets", PageList(runs.durations.Buckets(), bucket)},
                     {"median", PageRun(runs.NearestToMedian())},
                     {"slowest", PageRun(*runs.slowest)}});
}

std::string PageSession(const Catalog& catalog, const SessionSummary& session,
                        const History& history) {
  Table figures;
  AddSessionColumns(session, figures.AddRow());
  HideUnknownUse(figures);
  Table subgraphs;
  for (const SubgraphSummary& subgraph : session.subgraphs) {
    subgraphs.AddRow().Show("subgraph",
                            Cell::Text(SubgraphTitle(*subgraph.runs.subgraph)));
    AddSubgraphColumns(subgraph.runs, subgraphs);
  }
  // The page has charts of their times instead.
  subgraphs.Hide({"runs", "mean", "p50", "p90", "p99", "max", "total", "self"});
  HideUse(subgraphs);
  subgraphs.Rename("items/s", "items a second");
  const auto charts = [&](const SubgraphSummary& subgraph) {
    const SubgraphDef& def = *subgraph.runs.subgraph;
    const RunHistory* runs = history.Of(def);
    return runs ? PageHistory(PagePlace(catalog, def), *runs) : "";
  };
  return PageObject(
      {{"name", JsonString(PageSessionName(catalog, *session.session))},
       {"figures", TableForPage(figures)},
       {"subgraphs", TableForPage(subgraphs)},
       {"histories", PageList(session.subgraphs, charts)}});
}

std::string PageOps(const Catalog& catalog, const Summary& summary) {
  Table table;
  std::vector<std::string> searched;
  for (const SessionSummary& session : summary.sessions) {
    for (const SubgraphSummary& subgraph : session.subgraphs) {
      const std::string place = PagePlace(catalog, *subgraph.runs.subgraph);
      for (const Cost& cost : subgraph.ops) {
        const OpDef& op = *cost.op;
        table.AddRow().Show("session / subgraph", Cell::Text(place));
        AddOpColumns(OpRow::Of(cost), table);
        searched.push_back(absl::StrJoin(
            {op.label, op.type, op.backend, op.layer, op.data_type, place},
            " "));
      }
    }
  }
  // What matters most is in sight without scrolling sideways.
  table.MoveToFront({"op",      "layer",   "session / subgraph",
                     "self",    "share",   "GFLOP/s",
                     "count",   "mean",    "p50",
                     "p90",     "p99",     "max",
                     "total",   "on core", "preempted",
                     "blocked", "faults",  "covered",
                     "backend", "FLOPs",   "data type"});
  table.HideUnknown({"layer", "GFLOP/s", "FLOPs", "data type", "inputs",
                     "outputs", "whole layer"});
  HideUnknownUse(table);
  return PageObject({{"table", TableForPage(table)},
                     {"searched", PageList(searched, JsonString)}});
}

std::string PageSlowRun(const Catalog& catalog, const SlowRun& run) {
  const auto excess = [](const SlowRun::Excess& op) {
    return PageTuple(JsonString(op.op ? LabelWithLayer(*op.op) : "between ops"),
                     op.ns);
  };
  return PageObject(
      {{"place", JsonString(PagePlace(catalog, *run.info.subgraph))},
       {"number", absl::StrCat(run.info.number)},
       {"duration", absl::StrCat(run.duration_ns)},
       {"median", absl::StrCat(run.median_ns)},
       {"hasOps", PageBool(run.has_ops)},
       {"excess", PageList(run.ops, excess)},
       {"evidence", JsonString(EvidenceLine(run))}});
}

std::string PageCoreTypes(const Catalog& catalog, const SlowRuns& slow_runs) {
  Table table;
  for (const CoreTypeLatency& row : slow_runs.ByCoreType()) {
    table.AddRow().Show("session / subgraph",
                        Cell::Text(PagePlace(catalog, *row.subgraph)));
    AddCoreTypeColumns(row, table);
  }
  table.Rename("runs", "count");
  return TableForPage(table);
}

std::string PageFault(const StatedFault& fault) {
  return fault.count == 0 ? ""
                          : PageTuple(JsonString(fault.meaning), fault.count);
}

std::string PageProcess(const ProcessDef& process, const History& history) {
  const MemoryHistory* memory = history.Of(process);
  return PageObject({{"pid", absl::StrCat(process.pid)},
                     {"name", JsonString(process.name)},
                     {"rss", memory ? PageSeries(memory->rss) : "[]"},
                     {"live", memory ? PageSeries(memory->live) : "[]"}});
}

}  // namespace

std::string HtmlData(const WriterContext& context, const History& history,
                     bool final) {
  const Trace& trace = context.trace;
  const Summary summary(trace.catalog, context.statistics);
  const SlowRuns& slow_runs = context.analysis.slow_runs();
  const auto session = [&](const SessionSummary& one) {
    return PageSession(trace.catalog, one, history);
  };
  const auto slow_run = [&](const SlowRun& one) {
    return PageSlowRun(trace.catalog, one);
  };
  const auto process = [&](const ProcessDef& one) {
    return PageProcess(one, history);
  };
  std::vector<std::string> caveats = DetailCaveats(summary);
  for (std::string& line : SourceCaveats(trace))
    caveats.push_back(std::move(line));
  return PageObject(
      {{"final", PageBool(final)},
       {"dropped", absl::StrCat(trace.faults[Fault::kDropped])},
       {"faults", PageList(StatedFaults(trace.faults), PageFault)},
       {"warmups", absl::StrCat(summary.warmups)},
       {"tooManySubgraphs", PageBool(history.too_many_subgraphs())},
       {"tooManyOpenRuns", PageBool(history.too_many_open_runs())},
       {"approximateMemory",
        PageBool(context.analysis.memory().Summarize().approximate)},
       {"caveats", PageList(caveats, JsonString)},
       {"processes", PageList(trace.catalog.processes(), process)},
       {"sessions", PageList(summary.sessions, session)},
       {"ops", PageOps(trace.catalog, summary)},
       {"scopes", TableForPage(ScopeTable(summary.scopes))},
       {"slowRuns", PageList(slow_runs.Explain(), slow_run)},
       {"pageFaults", TableForPage(PageFaultTable(trace.page_faults))},
       {"coreTypes", PageCoreTypes(trace.catalog, slow_runs)}});
}

}  // namespace ringtrace::internal
