#include "tools/readers/tflite/tables.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tools/readers/decimal.h"
#include "tools/readers/input_text.h"

namespace ringtrace::internal {
namespace {

constexpr uint64_t kMaxBenchmarkBytes = uint64_t{64} << 20;

// What follows `key` in `line`, if it is there.
std::optional<absl::string_view> TextAfter(absl::string_view line,
                                           absl::string_view key) {
  const size_t at = line.find(key);
  if (at == line.npos) return std::nullopt;
  return line.substr(at + key.size());
}

// The number after `key`, times 10^`scale`.
std::optional<int64_t> NumberAfter(absl::string_view line,
                                   absl::string_view key, int scale = 0) {
  const absl::string_view rest =
      absl::StripLeadingAsciiWhitespace(TextAfter(line, key).value_or(""));
  const auto number = ParseDecimal(
      rest.substr(0, rest.find_first_not_of("0123456789.e+")), scale);
  return number ? std::optional(number->value) : std::nullopt;
}

// The columns are: type, [start,] first, avg ms, %, cdf%, mem KB, times called
// and name. Neither type nor name is quoted, and both may hold commas and
// spaces, so the row is read outwards from its two percentages.
class BenchmarkColumns {
 public:
  explicit BenchmarkColumns(absl::string_view header)
      : has_start_(absl::StrContains(header, "start")),
        printed_(absl::StrContains(header, "[first]")),
        gaps_(absl::StrContains(*TextAfter(header, "first"), ",") ? " \t\","
                                                                  : " \t\";|") {
  }

  std::optional<BenchmarkRow> Parse(absl::string_view line) const {
    const std::vector<absl::string_view> words =
        absl::StrSplit(line, absl::ByAnyChar(gaps_), absl::SkipEmpty());
    const size_t before = has_start_ ? 3 : 2;
    for (size_t i = before + 1; i + 4 < words.size(); ++i) {
      if (!absl::EndsWith(words[i], "%") || !absl::EndsWith(words[i + 1], "%"))
        continue;
      const auto mean_ns = Number(words[i - 1], 6);
      const auto calls = Number(words[i + 3], 0);
      if (!mean_ns || !calls || !Number(words[i - 2], 0) ||
          !Number(words[i - before], 0))
        return std::nullopt;
      const auto offset = [line](absl::string_view word) {
        return static_cast<size_t>(word.data() - line.data());
      };
      absl::string_view type = line.substr(0, offset(words[i - before]));
      // A logger may have put a time before the tab that begins a printed row.
      if (printed_)
        type.remove_prefix(
            type.substr(0, type.find_last_not_of(gaps_)).rfind('\t') + 1);
      // A spreadsheet has made columns of what the type's commas parted.
      std::string whole_type = absl::StrReplaceAll(
          Trim(type), {{"\"", ""}, {";", ","}, {"\t", ","}});
      absl::RemoveExtraAsciiWhitespace(&whole_type);
      return BenchmarkRow{
          std::move(whole_type),
          std::string(Trim(line.substr(offset(words[i + 4])))), *mean_ns,
          static_cast<double>(Number(words[i], 6).value_or(0)) / 1e6,
          static_cast<uint64_t>(*calls)};
    }
    return std::nullopt;
  }

 private:
  absl::string_view Trim(absl::string_view text) const {
    text.remove_prefix(std::min(text.find_first_not_of(gaps_), text.size()));
    return text.substr(0, text.find_last_not_of(gaps_) + 1);
  }

  // Where commas part no columns, a spreadsheet may have made them points.
  static std::optional<int64_t> Number(absl::string_view word, int scale) {
    const auto number =
        ParseDecimal(absl::StrReplaceAll(word, {{",", "."}, {"%", ""}}), scale);
    if (!number || number->value < 0) return std::nullopt;
    return number->value;
  }

  bool has_start_;
  bool printed_;
  absl::string_view gaps_;
};

class BenchmarkParser {
 public:
  explicit BenchmarkParser(std::vector<BenchmarkTable>& tables)
      : tables_(tables) {}

  // Returns the cause of an error, or else nothing.
  std::string Take(absl::string_view line, uint64_t number) {
    const std::string lower = absl::AsciiStrToLower(line);
    const auto has = [&lower](const char* part) {
      return absl::StrContains(lower, part);
    };
    if (state_ == State::kRows && has("%")) {
      std::optional<BenchmarkRow> row = columns_->Parse(line);
      if (!row)
        return "expected an op's type, times in ms, two percentages, memory, "
               "calls and name";
      table_.rows.push_back(*std::move(row));
    } else if (has("profiling info for")) {
      initializing_ = has("initialization");
      seen_ = true;
    } else if (initializing_) {
      return "";
    } else if (has("= run order =")) {
      if (state_ != State::kOutside) return Unended();
      state_ = State::kHeader;
      table_.line = number;
    } else if (state_ == State::kHeader && has("first")) {
      if (!has("times called"))
        return "the table has no column \"times called\"";
      columns_.emplace(lower);
      state_ = State::kRows;
    } else if (state_ == State::kOutside) {
      TakeHeading(line);
    } else if (has("timings (microseconds):")) {
      return TakeTimings(lower);
    } else if (has("= top by") || has("= summary by")) {
      state_ = State::kSummaries;
    } else if (const auto nodes = NumberAfter(lower, "nodes executed:")) {
      table_.nodes = static_cast<uint64_t>(*nodes);
    }
    return "";
  }

  std::string Finish() const {
    if (state_ != State::kOutside) return Unended();
    if (!seen_ || !tables_.empty()) return "";
    return "this output of benchmark_model has no profile of its runs; run it "
           "with --enable_op_profiling=true, and give all that it prints or "
           "the "
           "CSV file that it saves";
  }

 private:
  enum class State : uint8_t { kOutside, kHeader, kRows, kSummaries };

  void TakeHeading(absl::string_view line) {
    seen_ |= absl::StrContains(line, "Inference timings in us") ||
             absl::StrContains(line, "STARTING!");
    if (absl::StrContains(line, "Delegate internal:"))
      table_.inside_delegates = true;
    const auto index = NumberAfter(line, "Subgraph (index:");
    const size_t end = line.rfind(") profile:");
    if (!index || end == line.npos) return;
    table_.subgraph = static_cast<uint32_t>(*index);
    table_.name =
        std::string(TextAfter(line.substr(0, end), " name: ").value_or(""));
  }

  // "count=50 first=9 curr=7 min=6 max=9 avg=7.2 std=1", or "count=1 curr=7".
  std::string TakeTimings(absl::string_view line) {
    const auto runs = NumberAfter(line, "count=");
    const bool differ = absl::StrContains(line, "first=");
    const auto mean_ns = NumberAfter(line, differ ? "avg=" : "curr=", 3);
    if (!runs || (*runs > 0 &&
                  (!mean_ns || (differ && !absl::StrContains(line, "std=")))))
      return "expected the count and the mean of the runs";
    if (*runs > 0 && table_.rows.empty())
      return absl::StrCat("the table at line ", table_.line,
                          " has no header or no rows");
    table_.runs = static_cast<uint64_t>(*runs);
    table_.mean_ns = mean_ns.value_or(0);
    if (*runs > 0) tables_.push_back(std::move(table_));
    table_ = {};
    state_ = State::kOutside;
    return "";
  }

  std::string Unended() const {
    return absl::StrCat("benchmark_model's table at line ", table_.line,
                        " is cut short: it lacks the line \"Timings "
                        "(microseconds)\", which counts its runs");
  }

  std::vector<BenchmarkTable>& tables_;
  BenchmarkTable table_;
  std::optional<BenchmarkColumns> columns_;
  State state_ = State::kOutside;
  bool initializing_ = false;
  bool seen_ = false;  // Any line that only benchmark_model prints.
};

}  // namespace

absl::Status ParseBenchmarkTables(Input& input,
                                  std::vector<BenchmarkTable>& tables) {
  InputText text(input);
  std::string all;
  for (absl::string_view next; !(next = text.Next()).empty();
       text.Skip(next.size())) {
    if (all.size() > kMaxBenchmarkBytes) {
      return absl::InvalidArgumentError(
          "byte 0: not a trace, or a log of more than the limit of 64 MiB");
    }
    absl::StrAppend(&all, next);
  }
  absl::StrReplaceAll({{"\r\n", "\n"}, {"\r", "\n"}}, &all);
  BenchmarkParser parser(tables);
  uint64_t number = 0;
  std::string cause;
  for (const absl::string_view line : absl::StrSplit(all, '\n')) {
    cause = parser.Take(line, ++number);
    if (!cause.empty()) break;
  }
  if (cause.empty()) cause = parser.Finish();
  if (cause.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrCat("line ", number, ": ", cause));
}

}  // namespace ringtrace::internal
