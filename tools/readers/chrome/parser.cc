// Turns the text of each event into a ChromeEvent.

#include <algorithm>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "tools/readers/chrome/event_list.h"
#include "tools/readers/chrome/file.h"
#include "tools/readers/chrome/json_fields.h"
#include "tools/readers/chrome/json_splitter.h"
#include "tools/readers/chrome/repeats.h"
#include "tools/readers/chrome/runtime_args.h"
#include "tools/readers/decimal.h"

namespace ringtrace::internal {
namespace {

// FNV-1a, which has 64 bits on every machine.
uint64_t HashAsyncId(absl::string_view id) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char c : id)
    hash = (hash ^ static_cast<uint8_t>(c)) * 0x100000001b3;
  return hash;
}

absl::string_view SkippedPhase(char phase) {
  switch (phase) {
    case 's':
    case 't':
    case 'f':
      return "flow events skipped";
    case 'P':
      return "stack samples skipped";
    case 'N':
    case 'O':
    case 'D':
      return "object events skipped";
    default:
      return "events of other phases skipped";
  }
}

class ChromeParser {
 public:
  ChromeParser(Notes& notes, ChromeFile& file) : notes_(notes), file_(file) {
    for (TextId id = 1; id < file.texts.size(); ++id)
      text_ids_[file.texts[id]] = id;
  }

  size_t Repeat(absl::string_view text);
  absl::Status Event(std::string& json);
  absl::Status OtherData(std::string& json);

  // It had objects, and none of them had a phase.
  bool foreign() const { return phaseless_ && !phased_; }

 private:
  using Type = ChromeEvent::Type;

  absl::Status Timed(char phase, absl::string_view json);
  void Metadata();
  void Counters(ChromeEvent event, absl::string_view name);
  void AddArgs(ChromeEvent& event, absl::string_view category);
  TextId Intern(absl::string_view text);
  // The same for 7, 7.0 and "7".
  TextId InternId(absl::string_view key);
  absl::Status ReadTime(absl::string_view key, int64_t& ns) const;

  Notes& notes_;
  ChromeFile& file_;
  EventList events_{file_};
  JsonFields json_;
  RepeatedEvents repeats_;
  absl::flat_hash_map<absl::string_view, TextId> text_ids_;
  absl::flat_hash_map<std::string, uint32_t> args_ids_;
  std::string args_key_;
  bool phased_ = false;
  bool phaseless_ = false;
};

size_t ChromeParser::Repeat(absl::string_view text) {
  if (file_.all_events >= kMaxJsonEvents) return 0;
  ChromeEvent event;
  const size_t size = repeats_.Match(text, event);
  if (size > 0) events_.Add(event);
  return size;
}

absl::Status ChromeParser::Event(std::string& json) {
  if (absl::Status status = json_.Parse(json, notes_); !status.ok()) {
    return status;
  }
  const absl::string_view phase = absl::StripAsciiWhitespace(json_.Top("ph"));
  if (phase.empty()) {
    // An empty object is the usual way around a last comma.
    if (json_.top().empty() && json_.args().empty()) return absl::OkStatus();
    notes_.Count("events without \"ph\" skipped");
    phaseless_ = true;
    return absl::OkStatus();
  }
  phased_ = true;
  if (phase == "M") {
    Metadata();
  } else if (absl::Status status =
                 Timed(phase.size() == 1 ? phase[0] : '?', json);
             !status.ok()) {
    return status;
  }
  if (file_.all_events > kMaxJsonEvents) {
    return absl::ResourceExhaustedError(
        absl::StrCat("more events than the limit of ", kMaxJsonEvents));
  }
  if (file_.texts.size() - file_.ids > kMaxJsonNames) {
    return absl::ResourceExhaustedError(
        absl::StrCat("more distinct names than the limit of ", kMaxJsonNames));
  }
  if (file_.ids > kMaxJsonIds) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "more distinct pids and tids than the limit of ", kMaxJsonIds));
  }
  return absl::OkStatus();
}

absl::Status ChromeParser::OtherData(std::string& json) {
  absl::Status status = json_.Parse(json, notes_);
  for (const JsonField& field : json_.top()) {
    file_.other_data[field.key] = std::string(field.value);
  }
  return status;
}

absl::Status ChromeParser::Timed(char phase, absl::string_view json) {
  // S and F are the older spelling of b and e; R is a mark.
  static constexpr std::pair<char, Type> kPhases[] = {
      {'X', Type::kSpan},       {'B', Type::kBegin},
      {'E', Type::kEnd},        {'C', Type::kInteger},
      {'b', Type::kAsyncBegin}, {'e', Type::kAsyncEnd},
      {'S', Type::kAsyncBegin}, {'F', Type::kAsyncEnd},
      {'i', Type::kInstant},    {'I', Type::kInstant},
      {'n', Type::kInstant},    {'R', Type::kInstant}};
  const auto* const known =
      std::find_if(std::begin(kPhases), std::end(kPhases),
                   [phase](const auto& row) { return row.first == phase; });
  if (known == std::end(kPhases) || json_.Top("ts").empty()) {
    notes_.Count(known == std::end(kPhases) ? SkippedPhase(phase)
                                            : "events without \"ts\" skipped");
    return absl::OkStatus();
  }
  ChromeEvent event;
  event.type = known->second;
  absl::Status status = ReadTime("ts", event.begin_ns);
  int64_t duration_ns = 0;
  if (phase == 'X' && json_.Top("dur").empty()) {
    event.ending = Ending::kUnfinished;
  } else if (phase == 'X') {
    status.Update(ReadTime("dur", duration_ns));
  }
  if (!status.ok()) return status;
  if (duration_ns < 0) {
    notes_.Count("spans with a negative duration skipped");
    return status;
  }
  event.end_ns = event.begin_ns + duration_ns;
  if (event.end_ns > kLastNs) {
    return absl::OutOfRangeError("\"ts\" plus \"dur\" is more than 146 years");
  }

  const absl::string_view name = json_.Top("name");
  const absl::string_view category = json_.Top("cat");
  event.category = Intern(category);
  event.pid = InternId("pid");
  event.tid = InternId("tid");
  if (phase == 'C' ||
      (phase == 'i' && category == "counter" && !json_.Arg("value").empty())) {
    Counters(event, name);
    return status;
  }
  event.name = Intern(name);
  AddArgs(event, category);
  if (!event.has_run)
    event.number =
        ParseWhole(json_.Arg("correlation"), ~uint64_t{0}).value_or(0);
  if (event.type == Type::kAsyncBegin || event.type == Type::kAsyncEnd) {
    // An id is shared by all processes unless it is said to be local.
    const absl::string_view local = json_.Top("local");
    event.number = HashAsyncId(absl::StrCat(
        json_.Top("scope"), " ", json_.Top("id"), json_.Top("global"), " ",
        local, " ", local.empty() ? 0 : event.pid));
    event.has_run = false;
  }
  if (phase == 'X' && (event.has_run || category == "scope")) {
    repeats_.Learn(json,
                   {json_.Top("ts"), json_.Top("dur"),
                    event.has_run ? json_.Arg("run") : ""},
                   event);
  }
  events_.Add(event);
  return status;
}

void ChromeParser::Metadata() {
  const absl::string_view kind = json_.Top("name");
  if (kind == "process_name") {
    file_.process_names[InternId("pid")] = std::string(json_.Arg("name"));
  } else if (kind == "thread_name") {
    file_.thread_names[{InternId("pid"), InternId("tid")}] =
        std::string(json_.Arg("name"));
  } else if (kind == "process_sort_index" && json_.Arg("sort_index") == "0") {
    file_.first_pid = InternId("pid");
  }
}

// Each arg is a series of its own.
void ChromeParser::Counters(ChromeEvent event, absl::string_view name) {
  const absl::string_view id = json_.Top("id").substr(0, kMaxJsonTextBytes);
  const size_t before = file_.all_events;
  for (const JsonField& field : json_.args()) {
    const std::optional<Decimal> whole = ParseDecimal(field.value);
    double real = 0;
    if (whole && whole->exact) {
      event.type = Type::kInteger;
      event.number = static_cast<uint64_t>(whole->value);
    } else if (absl::SimpleAtod(field.value, &real)) {
      event.type = Type::kReal;
      std::memcpy(&event.number, &real, sizeof(real));
    } else {
      continue;
    }
    std::string series(name.substr(0, kMaxJsonTextBytes + 1));
    if (!id.empty()) absl::StrAppend(&series, "[", id, "]");
    if (field.key != "value") absl::StrAppend(&series, " ", field.key);
    event.name = Intern(series);
    events_.Add(event);
  }
  notes_.Count(
      "counter values skipped because they are no number",
      std::max<size_t>(json_.args().size(), 1) - (file_.all_events - before));
}

void ChromeParser::AddArgs(ChromeEvent& event, absl::string_view category) {
  const ArgsDialect* const dialect = ArgsDialectOf(category, json_);
  if (dialect == nullptr) return;
  const auto run = ParseWhole(json_.Arg("run"), ~uint64_t{0});
  event.number = run.value_or(0);
  event.warmup = json_.Arg("warmup") == "true";
  if (json_.Arg("unfinished") == "true") event.ending = Ending::kUnfinished;
  if (json_.Arg("clock_step") == "true") event.ending = Ending::kClockStep;
  if (json_.Arg("cut") == "true") event.ending = Ending::kCut;

  args_key_.assign(category.data(), category.size());
  for (const JsonField& field : json_.args()) {
    if (dialect->reads(field.key))
      absl::StrAppend(&args_key_, field.key, field.value.size(), " ",
                      field.value);
  }
  const auto [known, is_new] = args_ids_.try_emplace(
      args_key_, static_cast<uint32_t>(file_.args.size()));
  event.args = known->second;
  if (is_new) dialect->parse(json_, file_.args.emplace_back());
  const ChromeArgs& args = file_.args[event.args];
  event.has_run = run && args.session && args.subgraph;
}

TextId ChromeParser::Intern(absl::string_view text) {
  if (text.empty()) return 0;
  if (text.size() > kMaxJsonTextBytes) {
    notes_.Count("names cut to the limit of 16 KiB");
    text = text.substr(0, kMaxJsonTextBytes);
  }
  const auto known = text_ids_.find(text);
  if (known != text_ids_.end()) return known->second;
  const auto id = static_cast<TextId>(file_.texts.size());
  text_ids_[file_.texts.emplace_back(text)] = id;
  return id;
}

TextId ChromeParser::InternId(absl::string_view key) {
  const absl::string_view text = json_.Top(key);
  const std::optional<Decimal> number = ParseDecimal(text);
  if (!number || !number->exact) return Intern(text);
  const size_t before = file_.texts.size();
  const TextId id = Intern(absl::AlphaNum(number->value).Piece());
  file_.ids += file_.texts.size() - before;
  return id;
}

absl::Status ChromeParser::ReadTime(absl::string_view key, int64_t& ns) const {
  const absl::string_view text = json_.Top(key);
  const std::optional<Decimal> number = ParseDecimal(text, 3);
  if (!number || number->value > kLastNs || number->value < -kLastNs) {
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", key, "\" is ", absl::CHexEscape(text.substr(0, 40)),
        " but must be a number of microseconds, of at most 146 years"));
  }
  ns = number->value;
  return absl::OkStatus();
}

}  // namespace

absl::Status ParseChromeFile(ReadContext& context, ChromeFile& file) {
  ChromeParser parser(context.notes, file);
  absl::Status status = SplitJson(
      context,
      [&parser](absl::string_view text) { return parser.Repeat(text); },
      [&parser](std::string& json) { return parser.Event(json); },
      [&parser](std::string& json) { return parser.OtherData(json); });
  if (status.ok() && parser.foreign()) {
    return absl::InvalidArgumentError(
        "line 1, column 1: not a trace: none of its objects has a \"ph\"");
  }
  return status;
}

}  // namespace ringtrace::internal
