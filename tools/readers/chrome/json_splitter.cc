#include "tools/readers/chrome/json_splitter.h"

#include <optional>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "tools/readers/input_text.h"

namespace ringtrace::internal {
namespace {

bool IsJsonSpace(char c) {
  return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

// Finds the end of one value, in as many pieces of text as it takes.
class ValueScanner {
 public:
  enum class State : uint8_t { kOpen, kDone, kTooDeep, kUnexpected };

  // Returns how much of `text` belongs to the value.
  size_t Scan(absl::string_view text) {
    size_t at = 0;
    while (at < text.size() && state_ == State::kOpen) {
      if (in_string_ && !escaped_) {
        while (at < text.size() && text[at] != '"' && text[at] != '\\' &&
               static_cast<uint8_t>(text[at]) >= ' ') {
          ++at;
        }
        if (at == text.size()) break;
      }
      if (in_string_ ? TakeInString(text[at]) : Take(text[at])) ++at;
    }
    return at;
  }

  State state() const { return state_; }
  bool has_trailing_comma() const { return has_trailing_comma_; }

 private:
  bool Stop(State state) {
    state_ = state;
    return false;
  }

  bool TakeInString(char c) {
    if (static_cast<uint8_t>(c) < ' ') return Stop(State::kUnexpected);
    if (c == '"' && !escaped_) {
      in_string_ = false;
      if (depth_ == 0) state_ = State::kDone;
    }
    escaped_ = c == '\\' && !escaped_;
    return true;
  }

  bool Take(char c) {
    const bool closes = c == '}' || c == ']';
    if (c == 0) return Stop(State::kUnexpected);
    if (depth_ == 0 && (closes || c == ',' || IsJsonSpace(c))) {
      return Stop(last_ == 0 ? State::kUnexpected : State::kDone);
    }
    if (c == '"') {
      in_string_ = true;
    } else if (c == '{' || c == '[') {
      if (depth_ == kMaxJsonDepth) return Stop(State::kTooDeep);
      closers_[depth_++] = c == '{' ? '}' : ']';
    } else if (closes) {
      if (closers_[--depth_] != c) return Stop(State::kUnexpected);
      has_trailing_comma_ |= last_ == ',';
      if (depth_ == 0) state_ = State::kDone;
    }
    if (!IsJsonSpace(c)) last_ = c;
    return true;
  }

  State state_ = State::kOpen;
  bool in_string_ = false;
  bool escaped_ = false;
  bool has_trailing_comma_ = false;
  char last_ = 0;
  size_t depth_ = 0;
  char closers_[kMaxJsonDepth];
};

void BlankTrailingCommas(std::string& json) {
  bool in_string = false;
  size_t last = 0;
  for (size_t i = 0; i < json.size(); ++i) {
    const char c = json[i];
    if (c == '"') in_string = !in_string;
    if (in_string && c == '\\') ++i;
    if (in_string || IsJsonSpace(c)) continue;
    if ((c == '}' || c == ']') && json[last] == ',') json[last] = ' ';
    last = i;
  }
}

// Its methods return false to stop: at an error, or at the end of the text.
class JsonSplitter {
 public:
  JsonSplitter(Input& input, JsonShortcut shortcut, JsonHandler on_event,
               JsonHandler on_other_data)
      : input_(input),
        text_(input),
        shortcut_(shortcut),
        on_event_(on_event),
        on_other_data_(on_other_data) {}

  absl::Status Split(ReadContext& context) {
    const bool bare = Look() == '[';
    const bool whole = Fits(input_.stored_size()) && (bare ? Events() : Root());
    if (whole && Look()) Unexpected("the end of the file");
    if (status_.ok() && !has_events_) {
      Fail(text_.place(), whole ? "not a trace: it has no \"traceEvents\""
                                : "it ends before any \"traceEvents\"");
    }
    // The format allows a bare array to stay open.
    if (status_.ok() && !whole && (!bare || in_value_ || input_.cut())) {
      ++context.trace.faults[Fault::kDamagedInput];
      context.notes.Say(
          absl::StrCat("the file is cut short at line ", text_.place().line,
                       "; the whole events before that were read"));
    }
    return status_;
  }

 private:
  bool Fail(const InputText::Place& place, absl::string_view cause) {
    if (status_.ok()) {
      status_ = absl::InvalidArgumentError(absl::StrCat(
          "line ", place.line, ", column ", place.column, ": ", cause));
    }
    return false;
  }

  bool Fits(uint64_t bytes) {
    return bytes <= kMaxJsonBytes ||
           Fail(text_.place(), absl::StrCat("larger than the limit of ",
                                            kMaxJsonBytes >> 30, " GiB"));
  }

  absl::string_view Next() {
    return Fits(input_.position()) ? text_.Next() : absl::string_view();
  }

  // Skips to the first character for which `skipped` does not hold.
  template <typename Predicate>
  std::optional<char> LookPast(Predicate skipped) {
    for (absl::string_view text; !(text = Next()).empty();) {
      size_t size = 0;
      while (size < text.size() && skipped(text[size])) ++size;
      if (size > 0) text_.Skip(size);
      if (size < text.size()) return text[size];
    }
    return std::nullopt;
  }
  std::optional<char> Look() {
    return LookPast([](char c) { return IsJsonSpace(c); });
  }

  // No error at the end, or at the zeros that a power cut leaves there.
  bool Unexpected(absl::string_view expected) {
    const InputText::Place place = text_.place();
    const std::string found = absl::CHexEscape(Next().substr(0, 1));
    if (!LookPast([](char c) { return c == 0; })) return false;
    return Fail(place,
                absl::StrCat("found '", found, "' but expected ", expected));
  }

  bool Take(char c) {
    if (Look() != c) return false;
    text_.Skip(1);
    return true;
  }

  // Moves past a value, which is kept in `value_` if asked for.
  bool Value(bool keep) {
    Look();
    start_ = text_.place();
    value_.clear();
    in_value_ = true;
    ValueScanner scanner;
    while (scanner.state() == ValueScanner::State::kOpen) {
      const absl::string_view text = Next();
      if (text.empty()) return false;
      const size_t size = scanner.Scan(text);
      if (keep) value_.append(text.data(), size);
      text_.Skip(size);
      if (value_.size() > kMaxJsonEventBytes) {
        return Fail(start_, absl::StrCat("an event larger than the limit of ",
                                         kMaxJsonEventBytes >> 20, " MiB"));
      }
    }
    if (scanner.state() == ValueScanner::State::kTooDeep) {
      return Fail(
          text_.place(),
          absl::StrCat("nested deeper than the limit of ", kMaxJsonDepth));
    }
    if (scanner.state() == ValueScanner::State::kUnexpected) {
      return Unexpected("a value, or the quote or bracket that closes one");
    }
    if (scanner.has_trailing_comma()) BlankTrailingCommas(value_);
    in_value_ = false;
    return true;
  }

  bool Object(JsonHandler handler) {
    if (!Value(true)) return false;
    const absl::Status status = handler(value_);
    return status.ok() || Fail(start_, status.message());
  }

  bool Events() {
    if (!Take('[')) return Unexpected("the '[' of a list of events");
    has_events_ = true;
    while (!Take(']')) {
      if (Look() != '{') return Unexpected("the '{' of a trace event");
      const size_t taken = shortcut_(Next());
      text_.Skip(taken);
      if (taken == 0 && !Object(on_event_)) return false;
      if (!Take(',') && Look() != ']') return Unexpected("',' or ']'");
    }
    return true;
  }

  bool Root() {
    if (!Take('{')) return Unexpected("'{' or '['");
    while (!Take('}')) {
      if (Look() != '"') return Unexpected("a key in double quotes");
      if (!Value(true)) return false;
      const std::string key = value_;
      if (!Take(':')) return Unexpected("':'");
      const bool read = key == R"("traceEvents")" ? Events()
                        : key == R"("otherData")" && Look() == '{'
                            ? Object(on_other_data_)
                            : Value(false);
      if (!read) return false;
      if (!Take(',') && Look() != '}') return Unexpected("',' or '}'");
    }
    return true;
  }

  Input& input_;
  InputText text_;
  JsonShortcut shortcut_;
  JsonHandler on_event_;
  JsonHandler on_other_data_;
  absl::Status status_;
  std::string value_;
  InputText::Place start_;  // Of `value_`.
  bool in_value_ = false;
  bool has_events_ = false;
};

}  // namespace

absl::Status SplitJson(ReadContext& context, JsonShortcut shortcut,
                       JsonHandler on_event, JsonHandler on_other_data) {
  return JsonSplitter(context.input, shortcut, on_event, on_other_data)
      .Split(context);
}

}  // namespace ringtrace::internal
