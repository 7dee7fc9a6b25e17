#include "tools/cli/diff/views.h"

#include <array>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "tools/cli/terminal.h"
#include "writers/text/columns.h"
#include "writers/text/op_text.h"
#include "writers/text/table_views.h"
#include "writers/text/titles.h"

namespace ringtrace::internal {
namespace {

struct VerdictWords {
  const char* key;
  const char* title;
  Tint tint;
  size_t rows;  // The most that people are shown.
};

// In the order of Verdict. Of the last, people are shown only runs and scopes.
constexpr VerdictWords kVerdictWords[] = {
    {"slower", "Slower", Tint::kRed, 20},
    {"could_not_tell", "Could not tell", Tint::kPlain, 5},
    {"faster", "Faster", Tint::kGreen, 10},
    {"too_small", "Changed, but too small to matter", Tint::kPlain, 5},
    {"appeared", "Appeared", Tint::kPlain, 5},
    {"vanished", "Vanished", Tint::kPlain, 5},
    {"too_few_runs", "Too few runs to tell", Tint::kPlain, 5},
    {"same", "Runs and scopes within the noise", Tint::kPlain, 10},
};

Cell TimeIfAny(std::optional<double> ns) {
  return ns ? Cell::Time(*ns) : Cell();
}

void AddInterval(const std::optional<ChangeInterval>& interval,
                 const std::string& key, const char* heading, Table& table) {
  const ChangeInterval known = interval.value_or(ChangeInterval());
  const auto cell = [&interval](double percent) {
    return interval ? Cell::Percent(percent) : Cell();
  };
  // With very few runs it may be astronomical.
  const std::string high =
      known.high < 1e4 ? absl::StrFormat("%+.0f%%", known.high) : "?";
  table.Add(key + "_percent", "", cell(known.estimate))
      .Add(key + "_low_percent", "", cell(known.low))
      .Add(key + "_high_percent", "", cell(known.high))
      .Show(heading, interval ? Cell::Digits(absl::StrFormat(
                                    "%+.1f%% (%+.0f%% to %s)", known.estimate,
                                    known.low, high))
                              : Cell());
}

// A figure that is reported, but not judged.
void AddBeside(const Sides<std::optional<double>>& ns, const std::string& key,
               Table& table) {
  const auto& [base, changed] = ns;
  table.Add("base_" + key + "_us", "", TimeIfAny(base))
      .Add("new_" + key + "_us", "", TimeIfAny(changed))
      .Show(key, base && changed && *base > 0
                     ? Cell::Digits(absl::StrFormat(
                           "%+.0f%%", 100 * (*changed / *base - 1)))
                     : Cell());
}

void AddChangeRow(const Change& change, Table& table) {
  const Sampled& what = *change.what;
  const OpDef* op = what.op;
  const SessionDef* session = what.subgraph ? what.subgraph->session : nullptr;
  const std::string label = op           ? LabelWithLayer(*op)
                            : what.scope ? what.scope->text
                                         : "(run)";
  table.AddRow()
      .Add("verdict", "",
           Cell::Text(kVerdictWords[static_cast<int>(change.verdict)].key))
      .Add("kind", "",
           Cell::Text(op           ? "op"
                      : what.scope ? "scope"
                                   : "run"));
  AddSessionName(session, table);
  AddSubgraphName(what.subgraph, table);
  table
      .Show("model",
            session ? Cell::Text(absl::StrCat(NumberedSession(*session), " / ",
                                              SubgraphTitle(*what.subgraph)))
                    : Cell(),
            kInMarkdown)
      .Add("index", "", op ? Cell::Count(op->index) : Cell())
      .Add("name", "",
           op           ? Cell::Text(op->name)
           : what.scope ? Cell::Text(label)
                        : Cell())
      .Show("name",
            Cell::Text(change.percentile == 50
                           ? label
                           : absl::StrCat(label, " at p", change.percentile)))
      .Add("base_us", "base", TimeIfAny(change.ns[0]))
      .Add("new_us", "new", TimeIfAny(change.ns[1]));
  AddInterval(change.outright, "change", "change", table);
  AddInterval(change.against_peers, "peers", "against its peers", table);
  table.Add("layer", "", op ? Cell::TextIfAny(op->layer) : Cell())
      .Add("input_shapes", "",
           op ? Cell::ShapesIfAny(op->input_shapes) : Cell())
      .Add("share_percent", "share",
           what.outermost ? Cell() : Cell::Percent(100 * change.share))
      .Add("time", "", Cell::Text(change.own ? "own" : "wall"))
      .Add("percentile", "",
           Cell::Count(static_cast<uint64_t>(change.percentile)));
  AddBeside(change.wall_ns, "wall", table);
  AddBeside(change.p99_ns, "p99", table);
}

size_t CountOf(const Judgement& judgement, Verdict verdict) {
  return static_cast<size_t>(absl::c_count_if(
      judgement.changes,
      [verdict](auto& change) { return change.verdict == verdict; }));
}

// Its title, and its first rows.
std::pair<std::string, Table> TableOf(const Judgement& judgement,
                                      Verdict verdict) {
  const VerdictWords& words = kVerdictWords[static_cast<int>(verdict)];
  Table table;
  size_t all = 0;
  for (const Change& change : judgement.changes) {
    if (change.verdict != verdict ||
        (verdict == Verdict::kSame && !change.what->outermost &&
         !change.what->scope)) {
      continue;
    }
    if (all++ < words.rows) AddChangeRow(change, table);
  }
  table.Hide({"pid"});
  table.HideUnknown();
  table.Spare({"p99", "wall", "subgraph", "share", "base", "new"});
  return {all > table.rows()
              ? absl::StrCat(words.title, " (", table.rows(), " of ", all,
                             "; --format csv has all)")
              : words.title,
          std::move(table)};
}

VerdictWords HeadlineOf(const Judgement& judgement) {
  if (judgement.verdict == Verdict::kSlower)
    return {"regression", "Regression", Tint::kRed, 0};
  if (judgement.verdict == Verdict::kSame)
    return {"pass", "No regression found", Tint::kGreen, 0};
  return kVerdictWords[static_cast<int>(Verdict::kCouldNotTell)];
}

std::string CountsLine(const Outcome& outcome) {
  const Judgement& judgement = outcome.judgement;
  return absl::StrCat(CountOf(judgement, Verdict::kSlower), " slower, ",
                      CountOf(judgement, Verdict::kFaster), " faster, ",
                      CountOf(judgement, Verdict::kSame), " within ",
                      100 * outcome.criteria.threshold, "% or the noise.");
}

std::string MethodLine(const Outcome& outcome) {
  const bool own = absl::c_any_of(outcome.judgement.changes,
                                  [](auto& change) { return change.own; });
  return absl::StrCat("Processes: ", outcome.processes[0], " base, ",
                      outcome.processes[1],
                      " new. Times are medians in microseconds, ",
                      own ? "less preemption." : "by the wall clock.");
}

// What the exit status cannot say.
std::vector<std::string> CaveatsOf(const Outcome& outcome) {
  std::vector<std::string> caveats;
  if (outcome.judgement.verdict != Verdict::kSlower)
    caveats = outcome.judgement.doubts;
  if (outcome.processes[0] + outcome.processes[1] == 2) {
    caveats.emplace_back(
        "One process a side cannot show how processes differ. For a gate, use "
        "--base and --new, or compare.");
  }
  return caveats;
}

std::string OutcomeText(const Outcome& outcome) {
  std::string out;
  for (size_t i = 0; i < std::size(kVerdictWords); ++i) {
    const auto [title, table] =
        TableOf(outcome.judgement, static_cast<Verdict>(i));
    out += TitledTable(title, table, kVerdictWords[i].tint);
  }
  const VerdictWords headline = HeadlineOf(outcome.judgement);
  absl::StrAppend(&out, MethodLine(outcome), "\n",
                  Tinted(headline.tint, headline.title), ": ",
                  CountsLine(outcome), "\n");
  for (const std::string& caveat : CaveatsOf(outcome))
    absl::StrAppend(&out, TerminalText(caveat), "\n");
  return out;
}

std::string OutcomeMarkdown(const Outcome& outcome) {
  std::string out = absl::StrCat(
      "### ringtrace: ", HeadlineOf(outcome.judgement).title, "\n\n",
      CountsLine(outcome), " ", MethodLine(outcome), "\n\n");
  for (const auto& lines : {CaveatsOf(outcome), outcome.notes}) {
    for (const std::string& line : lines)
      absl::StrAppend(&out, "**Note:** ", MarkdownText(ValidUtf8(line)),
                      "\n\n");
  }
  for (size_t i = 0; i < std::size(kVerdictWords); ++i) {
    const auto [title, table] =
        TableOf(outcome.judgement, static_cast<Verdict>(i));
    if (!table.empty())
      absl::StrAppend(&out, "#### ", title, "\n\n", TableMarkdown(table));
  }
  return out;
}

}  // namespace

std::string OutcomeAs(const std::string& format, const Outcome& outcome) {
  if (format == "text") return OutcomeText(outcome);
  if (format == "markdown") return OutcomeMarkdown(outcome);
  const Judgement& judgement = outcome.judgement;
  Table table;
  for (const Change& change : judgement.changes) AddChangeRow(change, table);
  std::vector<std::string> notes = outcome.notes;
  for (const std::string& caveat : CaveatsOf(outcome))
    Tell(notes.emplace_back(caveat));
  if (format == "csv") return TableCsv(table);
  return absl::StrCat("{\"regression\": ",
                      judgement.verdict == Verdict::kSlower ? "true" : "false",
                      ", \"verdict\": \"", HeadlineOf(judgement).key,
                      "\", \"base_processes\": ", outcome.processes[0],
                      ", \"new_processes\": ", outcome.processes[1],
                      ",\n\"changes\": ", TableJson(table),
                      ",\n\"notes\": ", TextsJson(notes), "}\n");
}

}  // namespace ringtrace::internal
