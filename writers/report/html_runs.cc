#include "writers/report/html_runs.h"

#include <cstdlib>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "writers/report/html_json.h"
#include "writers/text/caveats.h"
#include "writers/text/escape.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"

namespace ringtrace::internal {
namespace {

std::string PageThread(const ThreadInfo& thread) {
  const std::string& name = thread.name->text;
  return absl::StrCat(name, name.empty() ? "" : ", ", "thread ", thread.tid);
}

std::string PageTrack(const KeptSpan& span) {
  if (span.placement == Placement::kDevice) {
    return absl::StrCat("device ", span.name ? span.name->text : "");
  }
  return PageThread(span.thread) +
         (span.placement == Placement::kDetached ? ", detached" : "");
}

// A run says whose it is if that is not the session of the picture.
std::string PageSpanName(const KeptSpan& span, const KeptSpan& whole) {
  std::string name = span.kind == SpanKind::kOp ? LabelWithLayer(*span.op)
                     : span.kind == SpanKind::kRun
                         ? SubgraphTitle(*span.subgraph)
                         : span.name->text;
  if (span.kind == SpanKind::kRun &&
      (whole.kind != SpanKind::kRun ||
       whole.subgraph->session != span.subgraph->session)) {
    name = absl::StrCat(NumberedSession(*span.subgraph->session), " / ", name);
  }
  // In the order of Ending.
  constexpr const char* kMarks[] = {"", " (unfinished)", " (the clock jumped)",
                                    " (cut)"};
  return name + kMarks[static_cast<size_t>(span.ending)];
}

// Lines for its tooltip.
std::string PageOpDetails(const OpDef& op) {
  std::vector<std::string> lines;
  for (const auto& [label, text] : {std::pair("layer: ", op.layer),
                                    {"type: ", op.type},
                                    {"inputs: ", ShapesText(op.input_shapes)},
                                    {"outputs: ", ShapesText(op.output_shapes)},
                                    {"data: ", op.data_type}}) {
    if (!text.empty()) lines.push_back(label + text);
  }
  return absl::StrJoin(lines, "\n");
}

std::string PageRun(const KeptRun* run) {
  if (run == nullptr) return "null";
  // A loop repeats the same few texts.
  HashMap<std::string, size_t> indices;
  std::vector<std::string> texts;
  const auto index = [&](const std::string& text) {
    const auto [at, added] = indices.try_emplace(text, texts.size());
    if (added) texts.push_back(text);
    return at->second;
  };
  const int64_t zero_ns = run->span.begin_ns;
  const auto format = [&](const KeptSpan& span) {
    const bool is_op = span.kind == SpanKind::kOp;
    return PageTuple(span.begin_ns - zero_ns, span.duration_ns(), span.self_ns,
                     span.depth, index(PageSpanName(span, run->span)),
                     index(PageTrack(span)), index(is_op ? span.op->type : ""),
                     index(is_op ? PageOpDetails(*span.op) : ""));
  };
  const auto absence = [&](const KeptAbsence& off) {
    return PageTuple(
        off.begin_ns - zero_ns, off.end_ns - off.begin_ns,
        index(off.preempted ? "preempted by " + off.holder.Title() : "blocked"),
        index(PageThread(off.thread)), PageBool(off.preempted));
  };
  return PageObject({{"number", absl::StrCat(run->number)},
                     {"cut", absl::StrCat(run->cut)},
                     {"span", format(run->span)},
                     {"inner", PageList(run->inner, format)},
                     {"absences", PageList(run->absences, absence)},
                     {"texts", PageList(texts, JsonString)}});
}

struct PageCharts {
  std::string place;
  bool is_scope;
  int64_t deadline_ns;
  const Histogram& durations;
  const Envelope& latency;
  const Envelope& by_begin;
  const Envelope* overlapped;
  const KeptRun* median;
  const KeptRun* slowest;
};

std::string PageHistory(const PageCharts& charts) {
  const auto bucket = [](const Histogram::Bucket& b) {
    return PageTuple(b.low, b.high, b.count);
  };
  return PageObject(
      {{"place", JsonString(charts.place)},
       {"isScope", PageBool(charts.is_scope)},
       {"deadline", absl::StrCat(charts.deadline_ns)},
       {"count", absl::StrCat(charts.durations.count())},
       {"p50", absl::StrCat(charts.durations.Percentile(50))},
       {"latency", PageSeries(charts.latency)},
       {"byBegin", PageSeries(charts.by_begin)},
       {"overlapped",
        charts.overlapped ? PageSeries(*charts.overlapped) : "[]"},
       {"buckets", PageList(charts.durations.Buckets(), bucket)},
       {"median", PageRun(charts.median)},
       {"slowest", PageRun(charts.slowest)}});
}

std::string PageFrames(const FrameHistory& frames) {
  const int64_t median_ns = frames.durations.Percentile(50);
  const auto nearest = absl::c_min_element(
      frames.others, [median_ns](const auto& a, const auto& b) {
        return std::abs(a->span.duration_ns() - median_ns) <
               std::abs(b->span.duration_ns() - median_ns);
      });
  return PageHistory({frames.scope->text, true, frames.deadline_ns,
                      frames.durations, frames.latency, frames.by_begin,
                      nullptr,
                      nearest != frames.others.end() ? nearest->get() : nullptr,
                      frames.slowest.get()});
}

}  // namespace

std::string PageHistories(const WriterContext& context, const Summary& summary,
                          const Answers& answers) {
  std::vector<std::string> all;
  for (const FrameHistory* frames : context.analysis.slow_runs().Frames())
    all.push_back(PageFrames(*frames));
  const auto& overlapped = answers.interference.overlapped;
  for (const SessionSummary& session : summary.sessions) {
    for (const SubgraphSummary& subgraph : session.subgraphs) {
      const SubgraphDef& def = *subgraph.runs.subgraph;
      const RunHistory* const runs = context.analysis.history().Of(def);
      if (runs == nullptr) continue;
      const auto found = overlapped.find(def.slot);
      all.push_back(
          PageHistory({PagePlace(context.trace.catalog, def), false,
                       context.analysis.deadlines().NsOf(def), runs->durations,
                       runs->latency, runs->by_begin,
                       found != overlapped.end() ? &found->second : nullptr,
                       &runs->NearestToMedian(), runs->slowest.get()}));
    }
  }
  return absl::StrCat("[", absl::StrJoin(all, ","), "]");
}

std::string PageSlowRuns(const Catalog& catalog, const Answers& answers) {
  return PageList(answers.slow_runs, [&](const SlowRun& run) {
    return PageObject(
        {{"place",
          JsonString(run.scope ? run.scope->text
                               : PagePlace(catalog, *run.info.subgraph))},
         {"number", absl::StrCat(run.info.number)},
         {"duration", absl::StrCat(run.duration_ns)},
         {"median", absl::StrCat(run.median_ns)},
         {"late", PageBool(run.deadline_ns > 0)},
         {"excess", JsonString(ExcessText(run, TimeWithUnit))},
         {"evidence", JsonString(EvidenceLine(run))},
         {"picture", PageRun(run.picture.get())}});
  });
}

}  // namespace ringtrace::internal
