// P.prom: totals in Prometheus's text format, for node_exporter's textfile
// collector.

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/model/printed.h"
#include "core/record/hash_map.h"
#include "writers/file/rewritten_file.h"
#include "writers/formats.h"
#include "writers/text/faults.h"
#include "writers/text/titles.h"

namespace ringtrace::internal {
namespace {

// With 44 series for a subgraph and 4 for an op, under 7,000 in all.
constexpr size_t kMaxPromSubgraphs = 64;
constexpr size_t kMaxPromOps = 1000;
// The buckets run from 2^16 ns, or 66 us, to 1.5 * 2^35 ns, or 52 s.
constexpr int kFirstPromOctave = 16;
constexpr int kLastPromOctave = 35;

std::string PromLabel(absl::string_view name, absl::string_view value) {
  return absl::StrCat(
      name, "=\"",
      absl::StrReplaceAll(value,
                          {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}),
      "\"");
}

std::string PromSeconds(int64_t ns) {
  constexpr int64_t kSecond = 1'000'000'000;
  return absl::StrCat(ns / kSecond, ".",
                      absl::Dec(ns % kSecond, absl::kZeroPad9));
}

// No session number where there is a name: a model that is loaded again then
// adds to the same series.
std::string PromLabels(const SubgraphDef& subgraph) {
  const SessionDef& session = *subgraph.session;
  return absl::StrCat(
      ",",
      PromLabel("session",
                session.name.empty() ? SessionTitle(session) : session.name),
      ",", PromLabel("subgraph", SubgraphTitle(subgraph)));
}

std::string PromLabels(const OpDef& op) {
  return absl::StrCat(
      PromLabels(*op.subgraph), ",", PromLabel("op", op.label), ",",
      PromLabel("type", op.type), ",", PromLabel("backend", op.backend),
      op.layer.empty() ? "" : "," + PromLabel("layer", op.layer));
}

// The subgraphs or ops that have the same labels.
struct PromGroup {
  std::string labels;
  std::vector<const SpanStats*> members;
  double work = 0;  // The items of subgraphs, or the FLOPs of ops.
};

double WorkOf(const SubgraphDef& subgraph, const Statistics& statistics) {
  return statistics.Items(subgraph).amount;
}

double WorkOf(const OpDef& op, const Statistics& statistics) {
  return static_cast<double>(op.flops) *
         static_cast<double>(statistics.Of(op)->durations.count());
}

// The first `limit` to be defined, so that no series ever vanishes or falls.
template <typename Def>
std::vector<PromGroup> PromGroups(const std::deque<Def>& defs, size_t limit,
                                  const Statistics& statistics,
                                  uint64_t& omitted) {
  std::vector<PromGroup> groups;
  HashMap<std::string, size_t> places;
  for (const Def& def : defs) {
    const SpanStats* stats = statistics.Of(def);
    const std::string labels = PromLabels(def);
    if (groups.size() < limit &&
        places.try_emplace(labels, groups.size()).second) {
      groups.push_back({labels, {}});
    }
    if (stats == nullptr) continue;
    if (const auto place = places.find(labels); place != places.end()) {
      groups[place->second].members.push_back(stats);
      groups[place->second].work += WorkOf(def, statistics);
    } else {
      ++omitted;
    }
  }
  return groups;
}

class PromText {
 public:
  // `common` keeps apart the series of two files in one folder.
  explicit PromText(std::string common) : common_(std::move(common)) {}

  void Begin(absl::string_view name, absl::string_view type,
             absl::string_view help) {
    name_ = absl::StrCat("ringtrace_", name);
    absl::StrAppend(&text_, "# HELP ", name_, " ", help, "\n# TYPE ", name_,
                    " ", type, "\n");
  }
  // Each of `labels` comes after a comma.
  void Add(absl::string_view labels, const absl::AlphaNum& value,
           absl::string_view suffix = "") {
    absl::StrAppend(&text_, name_, suffix, "{", common_, labels, "} ", value,
                    "\n");
  }
  std::string Take() { return std::move(text_); }

 private:
  std::string common_;
  std::string name_;
  std::string text_;
};

// Each bound is the top of one of the Histogram's buckets, so counts are exact.
void AddPromHistogram(const PromGroup& group, PromText& text) {
  Histogram runs;
  for (const SpanStats* stats : group.members) runs.Merge(stats->durations);
  const std::vector<Histogram::Bucket> buckets = runs.Buckets();
  auto next = buckets.begin();
  uint64_t count = 0;
  for (int octave = kFirstPromOctave; octave <= kLastPromOctave; ++octave) {
    for (const int64_t halves : {2, 3}) {
      const int64_t bound = (halves << (octave - 1)) - 1;
      for (; next != buckets.end() && next->high <= bound; ++next) {
        count += next->count;
      }
      text.Add(absl::StrCat(group.labels, ",le=\"", PromSeconds(bound), "\""),
               count, "_bucket");
    }
  }
  text.Add(group.labels + ",le=\"+Inf\"", runs.count(), "_bucket");
  text.Add(group.labels, PromSeconds(runs.sum()), "_sum");
  text.Add(group.labels, runs.count(), "_count");
}

// No series where the work is not known.
void AddPromWork(const std::vector<PromGroup>& groups, absl::string_view name,
                 absl::string_view help, PromText& text) {
  bool begun = false;
  for (const PromGroup& group : groups) {
    if (group.work == 0) continue;
    if (!std::exchange(begun, true)) text.Begin(name, "counter", help);
    text.Add(group.labels, Printed("%.0f", group.work));
  }
}

void AddPromOps(const std::vector<PromGroup>& ops, PromText& text) {
  const auto add = [&](auto figure, auto format) {
    for (const PromGroup& group : ops) {
      int64_t sum = 0;
      for (const SpanStats* stats : group.members) {
        sum = SaturatingAdd(sum, static_cast<int64_t>(figure(*stats)));
      }
      text.Add(group.labels, format(sum));
    }
  };
  text.Begin("op_calls_total", "counter", "How often an op ran.");
  add([](const SpanStats& op) { return op.durations.count(); },
      [](int64_t count) { return count; });
  text.Begin("op_seconds_total", "counter", "The time in an op.");
  add([](const SpanStats& op) { return op.durations.sum(); }, PromSeconds);
  text.Begin("op_self_seconds_total", "counter",
             "The time in an op, outside the ops and runs in it.");
  add([](const SpanStats& op) { return op.self_ns; }, PromSeconds);
  AddPromWork(ops, "op_flops_total",
              "The floating-point operations of an op's calls.", text);
}

void AddPromDeadlines(const std::vector<DeadlineCount>& deadlines,
                      PromText& text) {
  if (deadlines.empty()) return;
  const auto add = [&](auto figure) {
    for (const DeadlineCount& deadline : deadlines)
      text.Add("," + PromLabel("name", deadline.name), figure(deadline));
  };
  text.Begin("deadline_seconds", "gauge",
             "How long a scope or a run may take.");
  add([](const DeadlineCount& deadline) { return PromSeconds(deadline.ns); });
  text.Begin("deadline_checks_total", "counter",
             "The scopes or runs that had a deadline.");
  add([](const DeadlineCount& deadline) { return deadline.count; });
  text.Begin("deadline_misses_total", "counter", "Those that took longer.");
  add([](const DeadlineCount& deadline) { return deadline.missed; });
}

std::string RenderPrometheus(const WriterContext& context, bool final) {
  const Catalog& catalog = context.trace.catalog;
  const std::string& prefix = context.files.prefix();
  PromText text(
      PromLabel("output", ValidUtf8(prefix.substr(prefix.rfind('/') + 1))));

  uint64_t omitted_subgraphs = 0;
  text.Begin("run_duration_seconds", "histogram",
             "The latency of a subgraph's runs, without warm-ups.");
  const std::vector<PromGroup> subgraphs =
      PromGroups(catalog.subgraphs(), kMaxPromSubgraphs, context.statistics,
                 omitted_subgraphs);
  for (const PromGroup& group : subgraphs) AddPromHistogram(group, text);
  AddPromWork(subgraphs, "run_items_total",
              "The items, such as tokens, of a subgraph's runs.", text);
  uint64_t omitted_ops = 0;
  AddPromOps(
      PromGroups(catalog.ops(), kMaxPromOps, context.statistics, omitted_ops),
      text);

  AddPromDeadlines(context.analysis.deadlines().All(), text);

  text.Begin("dropped_events_total", "counter",
             "Events that are missing from these figures.");
  text.Add("", context.trace.faults[Fault::kDropped]);
  text.Begin("faults_total", "counter",
             "All else that makes these figures less than the whole truth.");
  const std::vector<StatedFault> faults = StatedFaults(context.trace.faults);
  for (size_t i = 1; i < faults.size(); ++i) {
    text.Add("," + PromLabel("kind", faults[i].key), faults[i].count);
  }
  text.Begin("omitted", "gauge",
             "Subgraphs and ops that ran but are beyond the cap on series.");
  text.Add(",kind=\"subgraph\"", omitted_subgraphs);
  text.Add(",kind=\"op\"", omitted_ops);
  text.Begin("recording", "gauge", "1 until the recording has ended.");
  text.Add("", final ? 0 : 1);
  if (final && omitted_subgraphs + omitted_ops > 0) {
    Say(absl::StrCat(prefix, ".prom has series for only the first ",
                     kMaxPromSubgraphs, " subgraphs and ", kMaxPromOps,
                     " ops; left out: ", omitted_subgraphs, " and ",
                     omitted_ops));
  }
  return text.Take();
}

}  // namespace

std::unique_ptr<Sink> MakePrometheusWriter(const WriterContext& context) {
  return MakeReport(context, {".prom"}, RenderPrometheus);
}

}  // namespace ringtrace::internal
