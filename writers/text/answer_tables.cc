#include "writers/text/answer_tables.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/model/printed.h"
#include "writers/text/columns.h"
#include "writers/text/escape.h"
#include "writers/text/fit.h"
#include "writers/text/numbers.h"
#include "writers/text/op_text.h"
#include "writers/text/titles.h"

namespace ringtrace::internal {
namespace {

constexpr size_t kMostInALine = 5;

std::string BriefPercent(int64_t ns, const Breakdown& breakdown) {
  return Printed("%.0f%%", ShareOf(ns, breakdown.whole_ns).value_or(0));
}

// With the first `named` of the parts that are ranked.
std::string BriefParts(const Breakdown& breakdown,
                       const std::vector<TimePart>& parts,
                       const std::vector<std::string>& names, size_t named) {
  std::vector<std::string> items;
  int64_t sum_ns = 0;
  for (size_t i = 0; i < named; ++i) {
    sum_ns += parts[i].ns;
    items.push_back(
        absl::StrCat(names[i], " ", BriefPercent(parts[i].ns, breakdown)));
    if (i > 0)
      absl::StrAppend(&items.back(), " (", BriefPercent(sum_ns, breakdown),
                      ")");
  }
  size_t more = 0;
  int64_t more_ns = 0;
  std::vector<std::string> last;
  for (size_t i = named; i < parts.size(); ++i) {
    if (parts[i].kind <= TimePart::Kind::kSession) {
      ++more;
      more_ns += parts[i].ns;
    } else if (parts[i].ns >= breakdown.whole_ns / 200) {
      const std::string name = PartName(parts[i]);
      last.push_back(absl::StrCat(name.substr(1, name.size() - 2), " ",
                                  BriefPercent(parts[i].ns, breakdown)));
    }
  }
  if (more > 0)
    items.push_back(
        absl::StrCat(more, " more ", BriefPercent(more_ns, breakdown)));
  items.insert(items.end(), last.begin(), last.end());
  return absl::StrJoin(items, ", ");
}

// The longest of `line(count)` that fits.
template <typename Line>
std::string FullestLine(size_t count, size_t width, Line line) {
  while (count > 1 && DisplayWidth(TerminalText(line(count))) > width) --count;
  return line(count);
}

void AddWhoseParts(const Breakdown& breakdown, Table& table) {
  AddSessionName(breakdown.session, table);
  AddSubgraphName(breakdown.subgraph, table);
}

}  // namespace

const char* GroupingName(Grouping grouping) {
  constexpr const char* kNames[] = {"type", "layer", "role"};
  return kNames[static_cast<size_t>(grouping)];
}

void AddParts(const Breakdown& breakdown, Grouping grouping, Table& table) {
  // In the order of TimePart::Kind.
  constexpr const char* kKinds[] = {"ops", "session", "between_ops", "stalls",
                                    "missing"};
  int64_t sum_ns = 0;
  for (const TimePart& part : breakdown.By(grouping)) {
    sum_ns += part.ns;
    AddWhoseParts(breakdown, table.AddRow());
    table.Add("kind", "", Cell::Text(kKinds[static_cast<size_t>(part.kind)]))
        .Add("name", GroupingName(grouping), Cell::Text(PartName(part)))
        .Add("ops", "ops", Cell::CountIfAny(part.ops))
        .Add("self_us", "self", Cell::Time(part.ns))
        .Add("share_percent", "share",
             Cell::Percent(ShareOf(part.ns, breakdown.whole_ns)))
        .Add("cumulative_percent", "sum",
             Cell::Percent(ShareOf(sum_ns, breakdown.whole_ns)));
  }
}

void AddGains(const Breakdown& breakdown, Table& table) {
  for (const Gain& gain : breakdown.gains) {
    const OpDef& op = *gain.cost->op;
    AddSessionName(breakdown.session, table.AddRow());
    AddSubgraphName(op.subgraph, table);
    table.Add("index", "", Cell::Count(op.index))
        .Add("name", "", Cell::Text(op.name))
        .Add("layer", "", Cell::TextIfAny(op.layer))
        .Show("op", Cell::Text(LabelWithLayer(op)))
        .Add("gain_us", "", Cell::Time(gain.ns))
        .Add("gain_percent", "could save",
             Cell::Percent(ShareOf(gain.ns, breakdown.whole_ns)))
        .Add("times_slower", "times as slow", Cell::Rate(gain.times_slower))
        .Add("best", "as", Cell::Text(LabelWithLayer(*gain.best)));
  }
}

Table FindingTable(const Answers& answers) {
  Table table;
  for (const Finding& finding : answers.findings) {
    table.AddRow()
        .Add("kind", "", Cell::Text(finding.kind))
        .Add("text", "finding", Cell::Text(finding.text));
  }
  return table;
}

Table DeadlineTable(const Answers& answers) {
  Table table;
  for (const DeadlineCount& deadline : answers.deadlines) {
    table.AddRow()
        .Add("name", "name", Cell::Text(deadline.name))
        .Add("deadline_us", "", Cell::Time(deadline.ns))
        .Add("count", "", Cell::Count(deadline.count))
        .Add("missed", "", Cell::Count(deadline.missed))
        .Show("missed",
              Cell::Text(absl::StrCat(deadline.missed, " of ", deadline.count,
                                      " over ", TimeWithUnit(deadline.ns))));
  }
  return table;
}

Table InterferenceTable(const Answers& answers, bool for_people) {
  Table table;
  for (const Rivalry& row : answers.interference.rows) {
    if (for_people && row.overlapped_runs == 0) continue;
    const SubgraphDef& subgraph = *row.subgraph;
    std::string place = NumberedSession(*subgraph.session);
    if (subgraph.name != "main")
      absl::StrAppend(&place, " / ", SubgraphTitle(subgraph));
    table.AddRow().Show("runs of", Cell::Text(place));
    AddSessionName(subgraph.session, table);
    AddSubgraphName(&subgraph, table);
    const bool watched = row.watched_ns > 0;
    table.Add("other_session", "", Cell::Count(row.other->number))
        .Add("other_session_name", "", Cell::Text(row.other->name))
        .Show("beside", Cell::Text(NumberedSession(*row.other)))
        .Add("alone_runs", "", Cell::Count(row.alone_runs))
        .Show("alone",
              Cell::Digits(row.alone_runs > 0 ? absl::StrCat(row.alone_runs)
                                              : "never"))
        .Add("alone_p50_us", "p50 alone",
             Cell::Time(row.alone_p50_ns).If(row.alone_runs > 0))
        .Add("overlapped_runs", "overlapped", Cell::Count(row.overlapped_runs))
        .Add("overlapped_p50_us", "p50 overlapped",
             Cell::Time(row.overlapped_p50_ns).If(row.overlapped_runs > 0))
        .Add("preempted_us", "preempted by it",
             Cell::Time(row.preempted_ns).If(watched));
  }
  table.Hide({"pid", "session", "subgraph"});
  table.HideUnknown({"preempted by it"});
  return table;
}

std::vector<std::pair<const char*, std::string>> BriefLines(
    const Breakdown& breakdown, size_t width) {
  const size_t longest = std::clamp<size_t>(width / 3, 12, 32);
  std::vector<std::pair<const char*, std::string>> lines;
  for (const Grouping grouping :
       {Grouping::kType, Grouping::kLayer, Grouping::kRole}) {
    if (!breakdown.Folds(grouping)) continue;
    const std::vector<TimePart>& parts = breakdown.By(grouping);
    std::vector<std::string> names;
    for (size_t i = 0; i < std::min(parts.size(), kMostInALine); ++i) {
      if (parts[i].kind <= TimePart::Kind::kSession)
        names.push_back(PartName(parts[i]));
    }
    names = ShortenApart(std::move(names), longest);
    lines.emplace_back(GroupingName(grouping),
                       FullestLine(names.size(), width, [&](size_t count) {
                         return BriefParts(breakdown, parts, names, count);
                       }));
  }
  if (breakdown.gains.empty()) return lines;
  std::vector<std::string> names;
  for (const Gain& gain : breakdown.gains) {
    const OpDef& op = *gain.cost->op;
    names.push_back(
        op.layer.empty()
            ? op.label
            : absl::StrCat("$", op.index, " ",
                           op.layer.substr(0, op.layer.find(';', 1))));
  }
  names = ShortenApart(std::move(names), longest);
  lines.emplace_back(
      "gain", FullestLine(names.size(), width, [&](size_t count) {
        std::vector<std::string> items;
        for (size_t i = 0; i < count; ++i) {
          items.push_back(absl::StrCat(
              names[i], " ", BriefPercent(breakdown.gains[i].ns, breakdown)));
        }
        return absl::StrJoin(items, ", ");
      }));
  return lines;
}

}  // namespace ringtrace::internal
