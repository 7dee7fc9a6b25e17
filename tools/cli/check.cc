// ringtrace check

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "core/stats/analysis.h"
#include "tools/cli/budget.h"
#include "tools/cli/commands.h"
#include "tools/cli/inputs.h"
#include "tools/cli/terminal.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"
#include "writers/text/table_views.h"
#include "writers/text/titles.h"

namespace ringtrace::internal {
namespace {

// All durations are kept, since a histogram's 1% could turn a verdict.
struct NamedCalls {
  std::string title;
  uint64_t count = 0;
  std::vector<int64_t> durations;
  std::vector<int64_t> slowed;  // By a hook. They count if there is no other.
  bool averaged = false;
};

// Gathers the spans that go by one name.
class NamedSpans final : public Sink {
 public:
  explicit NamedSpans(std::string name) : name_(std::move(name)) {}

  void OnSpan(const SpanEvent& span) override {
    if (!span.counts()) return;
    const bool is_op = span.kind == SpanKind::kOp;
    const bool is_run = span.kind == SpanKind::kRun;
    const void* def = is_op    ? static_cast<const void*>(span.op)
                      : is_run ? static_cast<const void*>(span.run->subgraph)
                               : span.name;
    const auto [known, is_new] =
        by_def_.try_emplace({def, is_run && span.run->outermost()});
    if (is_new) known->second = Match(span);
    if (known->second == nullptr) return;
    NamedCalls& calls = *known->second;
    calls.count += std::max<uint32_t>(span.averaged, 1);
    calls.averaged |= span.averaged > 0;
    const bool slowed = is_op ? span.run->cold() : is_run && !span.is_latency();
    (slowed ? calls.slowed : calls.durations).push_back(span.duration_ns());
  }

  // Those of a scope or, if there is none, of sessions, or else of ops.
  std::map<uint32_t, NamedCalls>& Found() {
    return !scopes_.empty() ? scopes_ : !sessions_.empty() ? sessions_ : ops_;
  }
  bool found_ops() { return &Found() == &ops_; }

 private:
  NamedCalls* Match(const SpanEvent& span) {
    const auto titled = [](NamedCalls& calls, std::string title) {
      calls.title = std::move(title);
      return &calls;
    };
    if (span.kind == SpanKind::kScope)
      return span.name->text == name_ || WithoutShapes(span.name->text) == name_
                 ? titled(scopes_[0], "scope " + name_)
                 : nullptr;
    const SessionDef& session = *span.run->subgraph->session;
    if (span.kind == SpanKind::kOp) {
      const OpDef& op = *span.op;
      if (name_ != op.name && name_ != op.label && name_ != op.layer &&
          name_ != op.type)
        return nullptr;
      return titled(ops_[op.slot], absl::StrCat(LabelWithLayer(op), " in ",
                                                NumberedSession(session), " / ",
                                                SubgraphTitle(*op.subgraph)));
    }
    if (name_ == session.name
            ? !span.run->outermost()
            : !absl::c_linear_search(DeadlineNamesOf(*span.run->subgraph),
                                     name_)) {
      return nullptr;
    }
    return titled(sessions_[session.slot], SessionTitle(session));
  }

  const std::string name_;
  HashMap<std::pair<const void*, bool>, NamedCalls*> by_def_;
  std::map<uint32_t, NamedCalls> scopes_;
  std::map<uint32_t, NamedCalls> sessions_;
  std::map<uint32_t, NamedCalls> ops_;
};

double FigureOf(const Budget& budget, NamedCalls& calls) {
  if (budget.figure == Budget::Figure::kCount)
    return static_cast<double>(calls.count);
  std::vector<int64_t>& times =
      calls.durations.empty() ? calls.slowed : calls.durations;
  const auto count = static_cast<double>(times.size());
  if (budget.figure == Budget::Figure::kMean)
    return std::accumulate(times.begin(), times.end(), 0.0) / count;
  // By nearest rank, as in the reports.
  const double rank =
      std::max(1.0, std::ceil(budget.percent * count / 100 - 1e-9));
  const auto at = times.begin() + static_cast<ptrdiff_t>(rank) - 1;
  std::nth_element(times.begin(), at, times.end());
  return static_cast<double>(*at);
}

struct BudgetTable {
  void Add(const Budget& budget, const std::string& title, double value,
           Cell count) {
    const bool is_size = budget.figure == Budget::Figure::kPeakRss;
    const bool is_count = budget.figure == Budget::Figure::kCount;
    const double unit = is_size || is_count ? 1 : 1000;
    failed += budget.Allows(value) ? 0 : 1;
    table.AddRow()
        .Add("verdict", "verdict",
             Cell::Text(budget.Allows(value) ? "ok" : "failed"))
        .Add("budget", "budget", Cell::Text(budget.text))
        .Show("is",
              Cell::Digits(is_size    ? absl::StrFormat("%.1f MB", value / 1e6)
                           : is_count ? absl::StrFormat("%.0f", value)
                                      : TimeWithUnit(std::llround(value))))
        .Add("value", "", Cell::Digits(NumberText(value / unit)))
        .Add("limit", "", Cell::Digits(NumberText(budget.limit / unit)))
        .Add("unit", "",
             Cell::Text(is_size    ? "bytes"
                        : is_count ? "calls"
                                   : "us"))
        .Add("count", "calls", std::move(count))
        .Add("of", "of", Cell::Text(title));
  }

  Table table;
  size_t failed = 0;
};

std::string SomeNames(const Catalog& catalog, const Statistics& statistics) {
  std::vector<std::string> names;
  const auto add = [&names](const std::string& name) {
    if (names.size() < 12 && !absl::c_linear_search(names, name))
      names.push_back(name);
  };
  for (const SessionDef& session : catalog.sessions()) add(session.name);
  for (const NameDef& name : catalog.names()) {
    if (statistics.Of(name) != nullptr) add(name.text);
  }
  return names.empty() ? "" : "; it has " + absl::StrJoin(names, ", ");
}

// Returns why it cannot be checked, or else an empty text.
std::string CheckBudget(const Budget& budget, NamedSpans& spans,
                        const Trace& trace, const Statistics& statistics,
                        BudgetTable& results) {
  if (budget.figure == Budget::Figure::kPeakRss) {
    const size_t before = results.table.rows();
    for (const CounterStats& counter : statistics.counters()) {
      if (!counter.builtin ||
          counter.name->as_counter.id != BuiltinCounter::kPeakRssKb)
        continue;
      results.Add(
          budget, absl::StrCat("process ", counter.process->pid),
          std::visit([](auto kb) { return 1024 * static_cast<double>(kb); },
                     counter.max),
          {});
    }
    return results.table.rows() > before ? ""
                                         : "the trace has no samples of memory";
  }
  if (spans.Found().empty()) {
    return absl::StrCat("no scope, session or op outside warm-ups is named \"",
                        budget.name, "\"",
                        SomeNames(trace.catalog, statistics));
  }
  if (budget.figure == Budget::Figure::kCount && spans.found_ops())
    return "count is for scopes and sessions, since a run may be recorded "
           "without its ops";
  for (auto& [slot, calls] : spans.Found()) {
    if (calls.averaged && budget.figure == Budget::Figure::kPercentile)
      return "the trace holds only means";
    results.Add(budget, calls.title, FigureOf(budget, calls),
                Cell::Count(calls.count));
  }
  return "";
}

}  // namespace

int CheckCommand(const CheckFlags& flags) {
  Trace trace;
  trace.warmup_by = flags.warmup_by;
  AnalysisOptions lean;
  lean.keep_runs = false;
  Analysis analysis(trace, lean);
  std::vector<Budget> budgets;
  std::map<std::string, NamedSpans> spans;
  for (const std::string& text : flags.budgets) {
    const std::optional<Budget> budget = ParseBudget(text);
    if (!budget) return kExitError;
    budgets.push_back(*budget);
    const auto [named, is_new] = spans.try_emplace(budget->name, budget->name);
    if (is_new && !budget->name.empty()) analysis.AddTimeline(&named->second);
  }
  ReadOptions options;
  options.warmup = flags.warmup;
  std::vector<std::string> notes;
  if (!ReadInputs({flags.file}, {}, options, trace, analysis, notes))
    return kExitError;
  analysis.OnCheckpoint(Checkpoint::kFinal);
  for (const std::string& line : FaultLines(trace))
    Tell(notes.emplace_back(line));

  BudgetTable results;
  for (const Budget& budget : budgets) {
    const std::string error = CheckBudget(budget, spans.at(budget.name), trace,
                                          analysis.statistics(), results);
    if (!error.empty())
      return FailCommand(absl::StrCat("\"", budget.text, "\": ", error));
  }
  const bool failed = results.failed > 0;
  const bool lossy = trace.faults[Fault::kDropped] > 0 ||
                     trace.faults[Fault::kTimelineDropped] > 0 ||
                     trace.faults[Fault::kDamagedInput] > 0;
  const std::string headline =
      failed  ? absl::StrCat("Over budget: ", results.failed, " of ",
                             results.table.rows())
      : lossy ? "Could not tell: the trace has lost events, and only the rest "
                "is within budget"
              : "Within budget";
  std::string out = TableCsv(results.table);
  if (flags.format == "text") {
    out = TitledTable("Budgets", results.table) +
          Tinted(failed  ? Tint::kRed
                 : lossy ? Tint::kPlain
                         : Tint::kGreen,
                 headline) +
          ".\n";
  } else if (flags.format == "markdown") {
    out = absl::StrCat("### ringtrace: ", headline, "\n\n",
                       TableMarkdown(results.table));
  } else if (flags.format == "json") {
    out = absl::StrCat("{\"verdict\": \"",
                       failed  ? "failed"
                       : lossy ? "could_not_tell"
                               : "pass",
                       "\",\n\"budgets\": ", TableJson(results.table),
                       ",\n\"notes\": ", TextsJson(notes), "}\n");
  }
  if (!PrintOut(out)) return kExitError;
  return failed ? kExitRegression : lossy ? kExitCouldNotTell : 0;
}

}  // namespace ringtrace::internal
