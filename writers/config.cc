#include "writers/config.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/flush/own_cores.h"
#include "core/stats/deadlines.h"
#include "core/stats/packets/profiler_config.h"
#include "writers/formats.h"

namespace ringtrace::internal {
namespace {

// The rules of the option table. Parse returns nothing for text that it
// refuses.

struct AnyText {
  static std::optional<std::string> Parse(absl::string_view text) {
    return std::string(text);
  }
  static std::string Accepts() { return "any text"; }
};

struct OneOf {
  explicit OneOf(const char* comma_list) : choices(comma_list) {}

  std::optional<std::string> Parse(absl::string_view text) const {
    std::string word = absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
    if (!absl::c_linear_search(absl::StrSplit(choices, ", "), word)) return {};
    return word;
  }
  std::string Accepts() const { return absl::StrCat("one of ", choices); }

  const char* choices;
};

struct Between {
  Between(int64_t low, int64_t high) : least(low), most(high) {}

  std::optional<int64_t> Parse(absl::string_view text) const {
    int64_t number = 0;
    if (!absl::SimpleAtoi(text, &number) || number < least || number > most)
      return {};
    return number;
  }
  std::string Accepts() const {
    return absl::StrCat("a whole number from ", least, " to ", most);
  }

  int64_t least;
  int64_t most;
};

struct FormatList {
  static std::optional<Config::List> Parse(absl::string_view text) {
    Config::List formats;
    for (absl::string_view part :
         absl::StrSplit(text, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty())) {
      const std::string name = absl::AsciiStrToLower(part);
      if (!absl::c_linear_search(FormatNames(), name)) return {};
      if (!absl::c_linear_search(formats, name)) formats.push_back(name);
    }
    const auto has = [&formats](absl::string_view name) {
      return absl::c_linear_search(formats, name);
    };
    // Their files have the same names.
    if (has("one") && (has("chrome") || has("markdown"))) return {};
    if (formats.empty()) return {};
    return formats;
  }
  static std::string Accepts() {
    return absl::StrCat("a comma list of ", absl::StrJoin(FormatNames(), ", "),
                        " (one goes with neither chrome nor markdown)");
  }
};

struct CoreList {
  static std::optional<std::string> Parse(absl::string_view text) {
    if (!ParseCores(text).has_value()) return {};
    return std::string(text);
  }
  static std::string Accepts() { return "a list of cores such as 0-3,6"; }
};

struct DeadlineList {
  static std::optional<std::string> Parse(absl::string_view text) {
    if (!ParseDeadlines(text).has_value()) return {};
    return std::string(text);
  }
  static std::string Accepts() {
    return "up to 64 names with times in ns, us, ms or s, as in "
           "frame=33ms,face=10ms";
  }
};

struct ProfilerConfigText {
  static std::optional<std::string> Parse(absl::string_view text) {
    if (!ParseProfilerConfig(text).has_value()) return {};
    return std::string(text);
  }
  static std::string Accepts() { return DescribeProfilerConfig(); }
};

// Returns an empty string, or else what `rule` accepts.
template <typename Rule, typename Field>
std::string SetField(const Rule& rule, absl::string_view text, Field& field) {
  auto value = rule.Parse(text);
  if (!value) return rule.Accepts();
  field = *std::move(value);
  return "";
}

struct OptionRow {
  const char* variable;
  const char* help;
  std::string (*set)(absl::string_view text, Config& config);  // As SetField.
};

constexpr OptionRow kOptionRows[] = {
#define RINGTRACE_INTERNAL_OPTION(kind, field, name, initial, rule, help) \
  {"RINGTRACE_" #name, help, [](absl::string_view text, Config& config) { \
     return SetField(rule, text, config.field);                           \
   }},
#include "ringtrace/option_table.h"
};

// Null if it is unset or empty. A set-user-ID host takes no orders from its
// caller about which files to write.
const char* Variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

// ONE takes any word that it does not know for yes. But other software has a
// variable of this name too, with values such as "noop".
bool TracingModeIsOn() {
  return OneOf("1, on, true, y, yes")
      .Parse(absl::NullSafeStringView(Variable("TRACING_MODE")))
      .has_value();
}

// ONE's three files take the place of our default three.
void WriteAsOneDoes(Config& config) {
  const char* folder = Variable("WORKSPACE_DIR");
  config.output = absl::StrCat(
      absl::StrReplaceAll(absl::StripSuffix(folder ? folder : ".", "/"),
                          {{"%", "%%"}}),
      "/trace");
  Config::List formats = {"one"};
  for (const std::string& format : config.formats) {
    if (format != "one" &&
        !absl::c_linear_search(Config::DefaultFormats(), format)) {
      formats.push_back(format);
    }
  }
  config.formats = std::move(formats);
}

}  // namespace

std::string SetOption(absl::string_view name, absl::string_view value,
                      Config& config) {
  constexpr size_t kShown = 80;
  for (const OptionRow& row : kOptionRows) {
    if (name != row.variable) continue;
    const std::string accepted = row.set(value, config);
    if (accepted.empty()) return "";
    return absl::StrCat(name, " (", row.help, ") is \"",
                        value.substr(0, kShown), "\" but must be ", accepted);
  }
  return absl::StrCat("there is no option ", name.substr(0, kShown));
}

void ReadEnvironment(absl::Span<const ringtrace_option> overridden,
                     Config& config, Problems& problems) {
  for (const OptionRow& row : kOptionRows) {
    const char* value = Variable(row.variable);
    const auto is_row = [&](const ringtrace_option& option) {
      return absl::NullSafeStringView(option.name) == row.variable;
    };
    if (value == nullptr || absl::c_any_of(overridden, is_row)) continue;
    const std::string error = SetOption(row.variable, value, config);
    if (!error.empty()) {
      problems.Mention(absl::StrCat(error, "; using the default"));
    }
  }
  const char* one_path = Variable("TRACE_FILEPATH");
  if (config.output.empty() && one_path != nullptr) {
    config.output = one_path;
    config.bare_snpe = true;
  }
  if (config.output.empty() && TracingModeIsOn() &&
      config.formats != Config::List{"none"}) {
    WriteAsOneDoes(config);
  }
  if (config.flight_limit_us > 0 && !config.Wants("flight")) {
    config.formats.emplace_back("flight");
  }
  if (config.output.empty() && !config.blackbox.empty()) {
    config.formats = {"none"};
  }
}

bool EnvironmentNamesOutput() {
  return Variable("RINGTRACE_OUTPUT") != nullptr ||
         Variable("TRACE_FILEPATH") != nullptr ||
         Variable("RINGTRACE_BLACKBOX") != nullptr || TracingModeIsOn();
}

}  // namespace ringtrace::internal
