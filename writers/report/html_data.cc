#include "writers/report/html_data.h"

#include <initializer_list>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/stats/memory/summary.h"
#include "core/stats/summary.h"
#include "writers/text/caveats.h"
#include "writers/text/escape.h"
#include "writers/text/faults.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"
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
std::string PageNumber(std::optional<double> number) {
  return number ? NumberText(*number) : "null";
}

std::string PageTimes(const Histogram& times) {
  return PageObject({{"count", absl::StrCat(times.count())},
                     {"mean", NumberText(times.Mean())},
                     {"p50", absl::StrCat(times.Percentile(50))},
                     {"p90", absl::StrCat(times.Percentile(90))},
                     {"p99", absl::StrCat(times.Percentile(99))},
                     {"max", absl::StrCat(times.max())},
                     {"total", absl::StrCat(times.sum())}});
}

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
  return absl::StrCat(name, span.ending == Ending::kUnfinished ? " (unfinished)"
                            : span.ending == Ending::kClockStep
                                ? " (the clock jumped)"
                                : "");
}

std::string PageRun(const KeptRun& run) {
  // A loop repeats the same few texts.
  absl::flat_hash_map<std::string, size_t> indices;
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

std::string PageHistory(const RunHistory& runs) {
  const auto bucket = [](const Histogram::Bucket& b) {
    return PageTuple(b.low, b.high, b.count);
  };
  return PageObject({{"times", PageTimes(runs.durations)},
                     {"latency", PageSeries(runs.latency)},
                     {"buckets", PageList(runs.durations.Buckets(), bucket)},
                     {"median", PageRun(runs.NearestToMedian())},
                     {"slowest", PageRun(*runs.slowest)}});
}

std::string PageOp(const Cost& cost) {
  return PageObject(
      {{"name", JsonString(cost.op->label)},
       {"type", JsonString(cost.op->type)},
       {"backend", JsonString(cost.op->backend)},
       {"layer", JsonString(cost.op->layer)},
       {"shortLayer", JsonString(ShortLayer(*cost.op))},
       {"inputs", JsonString(ShapesText(cost.op->input_shapes))},
       {"outputs", JsonString(ShapesText(cost.op->output_shapes))},
       {"dataType", JsonString(cost.op->data_type)},
       {"flops", cost.op->flops > 0 ? absl::StrCat(cost.op->flops) : "null"},
       {"gflops", PageNumber(cost.work.PerSecond())},
       {"times", PageTimes(cost.stats->durations)},
       {"self", absl::StrCat(cost.stats->self_ns)},
       {"share", PageNumber(cost.share)}});
}

std::string PageSession(const SessionSummary& session, const History& history) {
  const auto subgraph = [&](const SubgraphSummary& summary) {
    const SubgraphDef& def = *summary.runs.subgraph;
    const RunHistory* runs = history.Of(def);
    return PageObject(
        {{"id", absl::StrCat(def.slot)},
         {"name", JsonString(SubgraphTitle(def))},
         {"itemsPerSecond", PageNumber(summary.runs.work.PerSecond())},
         {"ops", PageList(summary.ops, PageOp)},
         {"history", runs ? PageHistory(*runs) : "null"}});
  };
  return PageObject({{"name", JsonString(SessionTitle(*session.session))},
                     {"pid", absl::StrCat(session.session->process->pid)},
                     {"times", PageTimes(session.stats->runs)},
                     {"share", PageNumber(session.share)},
                     {"subgraphs", PageList(session.subgraphs, subgraph)}});
}

std::string PageScope(const ScopeSummary& scope) {
  return PageObject({{"name", JsonString(scope.name->text)},
                     {"times", PageTimes(scope.stats->durations)},
                     {"self", absl::StrCat(scope.stats->self_ns)}});
}

std::string PageSlowRun(const SlowRun& run) {
  const auto excess = [](const SlowRun::Excess& op) {
    return PageTuple(JsonString(op.op ? LabelWithLayer(*op.op) : "between ops"),
                     op.ns);
  };
  return PageObject({{"subgraph", absl::StrCat(run.info.subgraph->slot)},
                     {"number", absl::StrCat(run.info.number)},
                     {"duration", absl::StrCat(run.duration_ns)},
                     {"median", absl::StrCat(run.median_ns)},
                     {"excess", PageList(run.ops, excess)},
                     {"evidence", JsonString(EvidenceLine(run))}});
}

std::string PageCoreType(const CoreTypeLatency& row) {
  return PageObject({{"subgraph", absl::StrCat(row.subgraph->slot)},
                     {"name", JsonString(row.core_type)},
                     {"times", PageTimes(*row.runs)}});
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
    return PageSession(one, history);
  };
  const auto process = [&](const ProcessDef& one) {
    return PageProcess(one, history);
  };
  return PageObject(
      {{"final", PageBool(final)},
       {"dropped", absl::StrCat(trace.faults[Fault::kDropped])},
       {"faults", PageList(StatedFaults(trace.faults), PageFault)},
       {"warmups", absl::StrCat(summary.warmups)},
       {"tooManySubgraphs", PageBool(history.too_many_subgraphs())},
       {"tooManyOpenRuns", PageBool(history.too_many_open_runs())},
       {"approximateMemory",
        PageBool(context.analysis.memory().Summarize().approximate)},
       {"caveats", PageList(SourceCaveats(trace.catalog), JsonString)},
       {"processes", PageList(trace.catalog.processes(), process)},
       {"sessions", PageList(summary.sessions, session)},
       {"scopes", PageList(summary.scopes, PageScope)},
       {"slowRuns", PageList(slow_runs.Explain(), PageSlowRun)},
       {"coreTypes", PageList(slow_runs.ByCoreType(), PageCoreType)}});
}

}  // namespace ringtrace::internal
