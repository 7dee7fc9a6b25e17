#include "writers/text/answers.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/model/printed.h"
#include "writers/text/caveats.h"
#include "writers/text/fit.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"
#include "writers/text/titles.h"

namespace ringtrace::internal {
namespace {

constexpr size_t kFindingsOfAKind = 3;

std::string NameInSentence(const std::string& name) {
  constexpr size_t kLongest = 56;
  return ShortenApart({name}, kLongest)[0];
}

std::string WholePercent(int64_t part, int64_t whole) {
  return Printed("%.0f%%", ShareOf(part, whole).value_or(0));
}

// Its session, and its own name if the session has others.
std::string WhoseRuns(const SubgraphDef& subgraph) {
  const std::string session = NameInSentence(SessionTitle(*subgraph.session));
  return subgraph.index == 0 && subgraph.name == "main"
             ? session
             : absl::StrCat(session, " / ",
                            NameInSentence(SubgraphTitle(subgraph)));
}

bool IsUnder(const SlowRun& run, const DeadlineCount& deadline) {
  if (run.deadline_ns != deadline.ns) return false;
  if (run.scope != nullptr) {
    const std::string& name = run.scope->text;
    return deadline.name == name || deadline.name == WithoutShapes(name);
  }
  const auto names = DeadlineNamesOf(*run.info.subgraph);
  return !deadline.is_of_scope &&
         std::find(names.begin(), names.end(), deadline.name) != names.end();
}

// From the few slowest, which are all that is kept.
std::string WhyLate(const DeadlineCount& deadline,
                    const std::vector<SlowRun>& runs) {
  const SlowRun* worst = nullptr;
  std::map<std::string, int64_t> parts;
  int64_t excess_ns = 0;
  for (const SlowRun& run : runs) {
    if (!IsUnder(run, deadline)) continue;
    if (worst == nullptr) worst = &run;
    excess_ns += run.duration_ns - run.median_ns;
    for (const SlowRun::Excess& part : run.ops)
      parts[ExcessName(run, part)] += part.ns;
  }
  if (worst == nullptr) return "";
  if (worst->median_ns > deadline.ns) {
    return absl::StrCat(" The median is ", TimeWithUnit(worst->median_ns),
                        ", so the usual work is too long.");
  }
  std::string text;
  const auto most = absl::c_max_element(
      parts, [](const auto& a, const auto& b) { return a.second < b.second; });
  if (most != parts.end() && most->second >= excess_ns / 4) {
    absl::StrAppend(&text, " Of the slowest ones' excess, ",
                    WholePercent(std::min(most->second, excess_ns), excess_ns),
                    " was in ", most->first, ".");
  }
  absl::StrAppend(&text, " The worst took ", TimeWithUnit(worst->duration_ns));
  if (!worst->evidence.empty())
    absl::StrAppend(&text, "; ", worst->evidence[0].text);
  return text + ".";
}

void FindLate(const std::vector<DeadlineCount>& deadlines,
              const std::vector<SlowRun>& runs,
              std::vector<Finding>& findings) {
  for (const DeadlineCount& deadline : deadlines) {
    if (deadline.missed == 0) continue;
    std::string text = absl::StrCat(NameInSentence(deadline.name), ": ",
                                    deadline.missed, " of ", deadline.count,
                                    " over ", TimeWithUnit(deadline.ns));
    if (deadline.missed_when_slowed > 0) {
      absl::StrAppend(&text, ", ", deadline.missed_when_slowed,
                      " of them with ringtrace's hook for ops on");
    }
    findings.push_back({"late", text + "." + WhyLate(deadline, runs)});
  }
}

void FindRivals(const std::vector<Rivalry>& rows,
                std::vector<Finding>& findings) {
  constexpr uint64_t kLeastRuns = 5;
  std::vector<std::pair<double, std::string>> found;
  for (const Rivalry& row : rows) {
    const bool compares =
        row.alone_runs >= kLeastRuns && row.overlapped_runs >= kLeastRuns;
    const int64_t more_ns = row.overlapped_p50_ns - row.alone_p50_ns;
    const bool is_slower = compares && more_ns >= row.alone_p50_ns / 5 * 2;
    const bool is_preempted = row.preempted_ns > row.watched_ns / 10 &&
                              row.overlapped_runs >= kLeastRuns;
    // A third session may only have been there while another had the core.
    const auto explains_it = [&row](const Rivalry& other) {
      return other.subgraph == row.subgraph &&
             other.preempted_ns > other.watched_ns / 10;
    };
    if (!is_preempted && (!is_slower || absl::c_any_of(rows, explains_it)))
      continue;
    std::vector<std::string> signs;
    if (row.preempted_ns > row.watched_ns / 100) {
      signs.push_back(absl::StrCat(
          "preempted for ", WholePercent(row.preempted_ns, row.watched_ns),
          " of its time"));
    }
    if (row.alone_runs == 0) {
      signs.emplace_back("never alone");
    } else if (more_ns > 0) {
      signs.push_back(absl::StrCat(
          "a median of ", TimeWithUnit(row.overlapped_p50_ns), " in ",
          row.overlapped_runs, " overlapped runs, against ",
          TimeWithUnit(row.alone_p50_ns), " in ", row.alone_runs, " alone"));
    }
    std::string text = absl::StrCat(NameInSentence(SessionTitle(*row.other)),
                                    " slows ", WhoseRuns(*row.subgraph), ": ",
                                    absl::StrJoin(signs, "; "), ".");
    const double lost_ns =
        std::max(static_cast<double>(row.preempted_ns),
                 is_slower ? static_cast<double>(more_ns) *
                                 static_cast<double>(row.overlapped_runs)
                           : 0);
    found.emplace_back(-lost_ns, std::move(text));
  }
  absl::c_stable_sort(found);
  for (size_t i = 0; i < std::min(found.size(), kFindingsOfAKind); ++i)
    findings.push_back({"rival", std::move(found[i].second)});
}

void FindSlowLayers(const std::vector<Breakdown>& breakdowns,
                    std::vector<Finding>& findings) {
  constexpr double kLeastTimesSlower = 3;
  constexpr double kLeastGainPercent = 15;
  size_t found = 0;
  for (const Breakdown& breakdown : breakdowns) {
    for (const Gain& gain : breakdown.gains) {
      if (gain.has_slow_twin || gain.times_slower < kLeastTimesSlower ||
          ShareOf(gain.ns, breakdown.whole_ns) < kLeastGainPercent ||
          ++found > kFindingsOfAKind) {
        continue;
      }
      const OpDef& op = *gain.cost->op;
      findings.push_back(
          {"slow_layer",
           absl::StrCat(
               NameInSentence(LabelWithLayer(op)), " takes ",
               WholePercent(gain.cost->steady_ns, breakdown.whole_ns), " of ",
               WhoseRuns(*op.subgraph), ". For its work it is ",
               RateText(gain.times_slower), " times as slow as the best ",
               NameInSentence(op.type), ", at whose rate ",
               WholePercent(gain.ns, breakdown.whole_ns), " would be saved.")});
    }
  }
}

std::vector<std::string> CaveatsOf(const Answers& answers,
                                   const Statistics& statistics) {
  std::vector<std::string> lines;
  for (const Breakdown& breakdown : answers.breakdowns) {
    if (breakdown.whole_ns <= breakdown.runs_ns || lines.size() == 3) continue;
    // Means were each rounded, and so need not add up.
    const SessionStats* const stats = statistics.Of(*breakdown.session);
    if (stats != nullptr && stats->runs.count() > 0 &&
        !stats->runs.has_spread())
      continue;
    int64_t between_ns = 0;
    for (const TimePart& part : breakdown.By(Grouping::kType)) {
      if (part.kind == TimePart::Kind::kBetweenOps) between_ns = part.ns;
    }
    lines.push_back(absl::StrCat(
        ShortenApart({BreakdownTitle(breakdown)}, 32)[0],
        ": its ops add up to ", TimeWithUnit(breakdown.whole_ns - between_ns),
        between_ns > 0 ? ", and with gaps" : ", and", " exceed its runs' ",
        TimeWithUnit(breakdown.runs_ns), "."));
  }
  if (!lines.empty()) {
    lines.emplace_back(
        "Such ops ran side by side or outside their run. Their groups' shares "
        "are "
        "of that sum.");
  }
  for (const DeadlineCount& deadline : answers.deadlines) {
    if (deadline.count > 0) continue;
    lines.push_back(
        absl::StrCat("No scope or session has the name of the deadline ",
                     NameInSentence(deadline.name), "."));
  }
  if (answers.interference.approximate) {
    lines.emplace_back(
        "A run spanned thousands of another session's. The earliest of those "
        "count as not overlapped.");
  }
  return lines;
}

}  // namespace

Answers::Answers(const Analysis& analysis, const Summary& summary,
                 SubgraphFilter wanted, TimeText evidence_time)
    : breakdowns(BreakDown(summary, wanted)),
      deadlines(analysis.deadlines().All()),
      interference(analysis.interference().Summarize()),
      slow_runs(analysis.slow_runs().Explain(evidence_time)) {
  const auto by_excess = [](const SlowRun& a, const SlowRun& b) {
    return std::pair(a.deadline_ns > 0, a.duration_ns - a.median_ns) >
           std::pair(b.deadline_ns > 0, b.duration_ns - b.median_ns);
  };
  absl::c_stable_sort(slow_runs, by_excess);
  std::vector<SlowRun> in_units = analysis.slow_runs().Explain(TimeWithUnit);
  absl::c_stable_sort(in_units, by_excess);
  FindLate(deadlines, in_units, findings);

  const auto is_unwanted = [wanted](const SlowRun& run) {
    return run.scope == nullptr && !wanted(*run.info.subgraph);
  };
  slow_runs.erase(
      std::remove_if(slow_runs.begin(), slow_runs.end(), is_unwanted),
      slow_runs.end());
  std::vector<Rivalry>& rows = interference.rows;
  rows.erase(std::remove_if(
                 rows.begin(), rows.end(),
                 [wanted](const auto& row) { return !wanted(*row.subgraph); }),
             rows.end());
  FindRivals(rows, findings);
  FindSlowLayers(breakdowns, findings);
  caveats = CaveatsOf(*this, analysis.statistics());
  for (std::string& line : DetailCaveats(summary))
    caveats.push_back(std::move(line));
}

std::string BreakdownTitle(const Breakdown& breakdown) {
  std::string title = NumberedSession(*breakdown.session);
  if (breakdown.subgraph != nullptr)
    absl::StrAppend(&title, " / ", SubgraphTitle(*breakdown.subgraph));
  return title;
}

std::string PartName(const TimePart& part) {
  switch (part.kind) {
    case TimePart::Kind::kOps:
      return part.name.empty() ? "(in no block)" : part.name;
    case TimePart::Kind::kSession:
      return absl::StrCat("(runs of ", part.name.empty() ? "others" : part.name,
                          ")");
    case TimePart::Kind::kBetweenOps:
      return "(between ops)";
    case TimePart::Kind::kStalls:
      return "(stalls)";
    case TimePart::Kind::kMissing:
      break;
  }
  return "(not recorded)";
}

std::string ExcessName(const SlowRun& run, const SlowRun::Excess& part) {
  if (part.scope != nullptr) return "scope " + NameInSentence(part.scope->text);
  if (part.op != nullptr) {
    const std::string op = LabelWithLayer(*part.op);
    return part.guest ? absl::StrCat(op, " of ", WhoseRuns(*part.guest)) : op;
  }
  if (part.guest == nullptr) return "between ops";
  const bool has_op = absl::c_any_of(run.ops, [&](const auto& other) {
    return other.guest == part.guest && other.op != nullptr;
  });
  return (has_op ? "the rest of " : "") + WhoseRuns(*part.guest);
}

std::string ExcessText(const SlowRun& run, TimeText time_text) {
  if (run.ops.empty()) {
    return run.duration_ns - run.median_ns <= run.median_ns / 20
               ? "none to speak of"
           : !run.has_ops ? "its ops were not timed"
           : run.is_frame ? "in no one run, op or scope"
                          : "spread over all ops";
  }
  std::vector<std::string> parts;
  for (const SlowRun::Excess& part : run.ops)
    parts.push_back(
        absl::StrCat(ExcessName(run, part), " +", time_text(part.ns)));
  if (std::abs(run.rest_ns) > (run.duration_ns - run.median_ns) / 100) {
    parts.push_back(absl::StrCat("the rest ", run.rest_ns < 0 ? "-" : "+",
                                 time_text(std::abs(run.rest_ns))));
  }
  return absl::StrJoin(parts, ", ");
}

std::string SlowRunTitle(const SlowRun& run) {
  if (run.scope != nullptr)
    return absl::StrCat(run.scope->text, " ", run.info.number);
  const SubgraphDef& subgraph = *run.info.subgraph;
  return absl::StrCat(SessionTitle(*subgraph.session), ", ",
                      SubgraphTitle(subgraph), ", run ", run.info.number);
}

}  // namespace ringtrace::internal
