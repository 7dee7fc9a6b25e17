// ringtrace diff

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "core/stats/analysis.h"
#include "tools/cli/commands.h"
#include "tools/cli/diff/compare.h"
#include "tools/cli/inputs.h"
#include "tools/cli/terminal.h"
#include "writers/text/columns.h"
#include "writers/text/op_text.h"
#include "writers/text/table_views.h"

namespace ringtrace::internal {
namespace {

constexpr size_t kDiffRowsInText = 20;

struct VerdictWords {
  const char* key;
  const char* title;
  Tint tint;
};

// In the order of Verdict.
constexpr VerdictWords kVerdictWords[] = {
    {"slower", "Slower", Tint::kRed},
    {"faster", "Faster", Tint::kGreen},
    {"appeared", "Appeared", Tint::kPlain},
    {"vanished", "Vanished", Tint::kPlain},
    {"too_few_runs", "Too few runs to tell", Tint::kPlain},
    {"same", nullptr, Tint::kPlain},
};

struct DiffSide {
  bool Read(const std::string& path, const DiffFlags& flags) {
    // Through an Analysis, which makes spans of packet events.
    AnalysisOptions lean;
    lean.keep_runs = false;
    Analysis analysis(trace, lean);
    analysis.AddTimeline(&samples);
    ReadOptions options;
    options.warmup = flags.warmup;
    trace.warmup_by = flags.warmup_by;
    if (!ReadInputs({path}, {}, options, trace, analysis, notes)) return false;
    analysis.OnCheckpoint(Checkpoint::kFinal);
    for (const std::string& line : FaultLines(trace)) {
      Tell(notes.emplace_back(absl::StrCat(path, ": ", line)));
    }
    return true;
  }

  Trace trace;
  CompareSamples samples;
  std::vector<std::string> notes;
};

void AddInterval(const std::optional<ChangeInterval>& interval,
                 const std::array<const char*, 3>& keys, const char* heading,
                 Table& table) {
  if (!interval) {
    for (const char* key : keys) table.Add(key, "", {});
    table.Show(heading, {});
    return;
  }
  // With very few runs it may be astronomical.
  const std::string high =
      interval->high < 1e4 ? absl::StrFormat("%+.1f%%", interval->high) : "?";
  table.Add(keys[0], "", Cell::Percent(interval->estimate))
      .Add(keys[1], "", Cell::Percent(interval->low))
      .Add(keys[2], "", Cell::Percent(interval->high))
      .Show(heading, Cell::Text(absl::StrFormat("%+.1f%% (%+.1f%% to %s)",
                                                interval->estimate,
                                                interval->low, high)));
}

void AddChangeRow(const Change& change, Table& table) {
  const VerdictWords& words = kVerdictWords[static_cast<int>(change.verdict)];
  const OpDef* op = change.op;
  const char* kind = op                ? "op"
                     : change.subgraph ? "run"
                     : change.scope    ? "scope"
                     : change.session  ? "all ops"
                                       : "all scopes";
  const Cell name = op             ? Cell::Text(op->name)
                    : change.scope ? Cell::Text(change.scope->text)
                                   : Cell();
  const auto time = [](std::optional<double> ns) {
    return ns ? Cell::Time(*ns) : Cell();
  };
  table.AddRow()
      .Add("verdict", "", Cell::Text(words.key))
      .Add("kind", "", Cell::Text(KeyOfWords(kind)));
  AddSessionName(change.session, table);
  AddSubgraphName(change.subgraph, table);
  table.Add("index", "", op ? Cell::Count(op->index) : Cell())
      .Add("name", "", name)
      .Show("name", op             ? Cell::Text(LabelWithLayer(*op))
                    : change.scope ? name
                                   : Cell::Text(absl::StrCat("(", kind, ")")))
      .Add("base_us", "base", time(change.base_ns))
      .Add("new_us", "new", time(change.changed_ns));
  AddInterval(change.overall,
              {"change_percent", "change_low_percent", "change_high_percent"},
              "change", table);
  AddInterval(change.against_peers,
              {"peers_percent", "peers_low_percent", "peers_high_percent"},
              "against its peers", table);
  table.Add("layer", "", op ? Cell::TextIfAny(op->layer) : Cell())
      .Add("input_shapes", "",
           op ? Cell::ShapesIfAny(op->input_shapes) : Cell());
}

size_t CountOf(const Comparison& comparison, Verdict verdict) {
  return static_cast<size_t>(std::count_if(
      comparison.changes.begin(), comparison.changes.end(),
      [verdict](const Change& change) { return change.verdict == verdict; }));
}

// What the exit status cannot say.
std::vector<std::string> DiffCaveats(const Comparison& comparison,
                                     double threshold) {
  std::vector<std::string> caveats;
  if (const size_t few = CountOf(comparison, Verdict::kTooFewRuns); few > 0) {
    caveats.push_back(absl::StrCat("There are too few runs to tell for ", few,
                                   ": each needs ", kLeastRunsToCompare,
                                   " in both traces, and 30 is better."));
  }
  // The reach is never below the threshold, but for rounding.
  if (comparison.usual_reach.value_or(0) > threshold + 0.5) {
    caveats.push_back(absl::StrFormat(
        "Noise would hide a slowdown of up to %.0f%% in half of those "
        "compared, and a larger one in the others: there are too few runs, or "
        "times differ too "
        "much between processes.",
        *comparison.usual_reach));
  }
  return caveats;
}

std::string DiffText(const Comparison& comparison, double threshold) {
  std::string out;
  for (size_t i = 0; kVerdictWords[i].title != nullptr; ++i) {
    const auto verdict = static_cast<Verdict>(i);
    Table table;
    for (const Change& change : comparison.changes) {
      if (change.verdict == verdict && table.rows() < kDiffRowsInText) {
        AddChangeRow(change, table);
      }
    }
    std::string title = kVerdictWords[i].title;
    if (const size_t all = CountOf(comparison, verdict); all > table.rows()) {
      absl::StrAppend(&title, " (", table.rows(), " of ", all,
                      "; --format csv has all)");
    }
    table.Hide({"pid"});
    out += TitledTable(title, table, kVerdictWords[i].tint);
  }
  if (!out.empty()) out += "Times are microseconds, at the lower quartile.\n";
  const size_t slower = CountOf(comparison, Verdict::kSlower);
  if (comparison.usual_reach) {
    absl::StrAppend(&out,
                    slower > 0 ? Tinted(Tint::kRed, "Regression")
                               : Tinted(Tint::kGreen, "No regression found"),
                    ": ", slower, " slower, ",
                    CountOf(comparison, Verdict::kFaster), " faster, ",
                    CountOf(comparison, Verdict::kSame), " within ", threshold,
                    "% or the noise.\n");
  }
  for (const std::string& caveat : DiffCaveats(comparison, threshold)) {
    absl::StrAppend(&out, caveat, "\n");
  }
  return out;
}

}  // namespace

int DiffCommand(const DiffFlags& flags) {
  absl::string_view number = flags.threshold;
  const bool percent = absl::ConsumeSuffix(&number, "%");
  double threshold = 0;
  // A bare 0.05 might mean 5% or 0.05%.
  if (!absl::SimpleAtod(number, &threshold) || !std::isfinite(threshold) ||
      threshold < 0 || (!percent && threshold > 0 && threshold < 1)) {
    return FailCommand(absl::StrCat("--threshold is \"", flags.threshold,
                                    "\" but must be a percentage, such as 5%"));
  }
  DiffSide base;
  DiffSide changed;
  if (!base.Read(flags.base, flags) || !changed.Read(flags.changed, flags)) {
    return kExitError;
  }
  const Comparison comparison =
      CompareTraces(base.samples, changed.samples, threshold);
  const size_t appeared = CountOf(comparison, Verdict::kAppeared);
  const size_t vanished = CountOf(comparison, Verdict::kVanished);
  // A gate must not pass because it had nothing to look at.
  if (appeared + vanished == comparison.changes.size()) {
    return FailCommand(
        absl::StrCat("nothing to compare: ", flags.base, " has ", vanished,
                     " ops, subgraphs and scopes outside warm-ups, ",
                     flags.changed, " has ", appeared, ", and no names match"));
  }
  const bool regression = CountOf(comparison, Verdict::kSlower) > 0;

  std::string out;
  if (flags.format == "text") {
    out = DiffText(comparison, threshold);
  } else {
    Table table;
    for (const Change& change : comparison.changes) {
      AddChangeRow(change, table);
    }
    const std::vector<std::string> caveats = DiffCaveats(comparison, threshold);
    for (const std::string& caveat : caveats) Tell(caveat);
    std::vector<std::string> notes = base.notes;
    notes.insert(notes.end(), changed.notes.begin(), changed.notes.end());
    notes.insert(notes.end(), caveats.begin(), caveats.end());
    out = flags.format == "csv"
              ? TableCsv(table)
              : absl::StrCat("{\"regression\": ", regression ? "true" : "false",
                             ",\n\"changes\": ", TableJson(table),
                             ",\n\"notes\": ", TextsJson(notes), "}\n");
  }
  if (!PrintOut(out)) return kExitError;
  return regression ? kExitRegression : 0;
}

}  // namespace ringtrace::internal
