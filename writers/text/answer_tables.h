// The Answers as tables, and in brief for a first screen.

#ifndef RINGTRACE_WRITERS_TEXT_ANSWER_TABLES_H_
#define RINGTRACE_WRITERS_TEXT_ANSWER_TABLES_H_

#include <string>
#include <utility>
#include <vector>

#include "writers/text/answers.h"
#include "writers/text/table.h"

namespace ringtrace::internal {

// "type", "layer" or "role".
const char* GroupingName(Grouping grouping);

// Adds a row for each part.
void AddParts(const Breakdown& breakdown, Grouping grouping, Table& table);
void AddGains(const Breakdown& breakdown, Table& table);

Table FindingTable(const Answers& answers);
Table DeadlineTable(const Answers& answers);
// For people, without the pairs that never met.
Table InterferenceTable(const Answers& answers, bool for_people);

inline constexpr char kBriefLegend[] =
    "Shares of each one's time, with their running sum in brackets. gain: what "
    "an op would save at the best rate of its type.";

// A label and a line of at most `width`, for each grouping that folds and for
// the gains: "type", "CONV_2D 73%, PAD 5% (78%), 4 more 20%, (between ops) 2%".
std::vector<std::pair<const char*, std::string>> BriefLines(
    const Breakdown& breakdown, size_t width);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TEXT_ANSWER_TABLES_H_
