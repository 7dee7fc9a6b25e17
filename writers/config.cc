#include "writers/config.h"

#include <algorithm>
#include <cstdlib>
#include <variant>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/stats/packets/profiler_config.h"
#include "writers/live/outputs.h"

namespace ringtrace::internal {
namespace {

// Each kind of option has a Set, which returns false and changes nothing if it
// cannot parse the text, and says what it Accepts.

struct TextOption {
  bool Set(absl::string_view text, Config& config) const {
    config.*field = std::string(text);
    return true;
  }
  static std::string Accepts() { return "any text"; }

  std::string Config::*field;
};

struct ChoiceOption {
  bool Set(absl::string_view text, Config& config) const {
    const std::string word =
        absl::AsciiStrToLower(absl::StripAsciiWhitespace(text));
    if (!absl::c_linear_search(absl::StrSplit(choices, ", "), word)) {
      return false;
    }
    config.*field = word;
    return true;
  }
  std::string Accepts() const { return absl::StrCat("one of ", choices); }

  std::string Config::*field;
  const char* choices;
};

struct NumberOption {
  bool Set(absl::string_view text, Config& config) const {
    int64_t number = 0;
    if (!absl::SimpleAtoi(text, &number) || number < least || number > most) {
      return false;
    }
    config.*field = number;
    return true;
  }
  std::string Accepts() const {
    return absl::StrCat("a whole number from ", least, " to ", most);
  }

  int64_t Config::*field;
  int64_t least;
  int64_t most;
};

struct FormatsOption {
  static bool Set(absl::string_view text, Config& config) {
    std::vector<std::string> formats;
    for (absl::string_view part :
         absl::StrSplit(text, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty())) {
      const std::string name = absl::AsciiStrToLower(part);
      if (!absl::c_linear_search(FormatNames(), name)) return false;
      if (!absl::c_linear_search(formats, name)) formats.push_back(name);
    }
    if (!formats.empty()) config.formats = formats;
    return !formats.empty();
  }
  static std::string Accepts() {
    return absl::StrCat("a comma list of ", absl::StrJoin(FormatNames(), ", "));
  }
};

struct ProfilerConfigOption {
  static bool Set(absl::string_view text, Config& config) {
    if (!ParseProfilerConfig(text).has_value()) return false;
    config.mediapipe = std::string(text);
    return true;
  }
  static std::string Accepts() { return DescribeProfilerConfig(); }
};

struct OptionRow {
  const char* variable;
  std::variant<TextOption, ChoiceOption, NumberOption, FormatsOption,
               ProfilerConfigOption>
      kind;
  const char* help;
};

constexpr int64_t kMillion = 1'000'000;

constexpr OptionRow kOptionRows[] = {
    {"RINGTRACE_OUTPUT", TextOption{&Config::output},
     "the path of the outputs, less their endings"},
    {"RINGTRACE_FORMATS", FormatsOption{}, "the outputs to write"},
    {"RINGTRACE_USAGE", ChoiceOption{&Config::usage, "auto, edge, off"},
     "when to call getrusage"},
    {"RINGTRACE_OVERFLOW", ChoiceOption{&Config::overflow, "drop, block"},
     "what a thread does when its ring is full"},
    {"RINGTRACE_CLOCK", ChoiceOption{&Config::clock, "auto, os"},
     "the clock that events are stamped with"},
    {"RINGTRACE_RING_KB", NumberOption{&Config::ring_kb, 1, 1 << 20},
     "the size of each thread's ring"},
    {"RINGTRACE_WARMUP", NumberOption{&Config::warmup, 0, 1000 * kMillion},
     "first runs of each session to leave out of the statistics"},
    {"RINGTRACE_TABLE_RUNS", NumberOption{&Config::table_runs, 0, 10000},
     "how many first and slowest runs get a table"},
    {"RINGTRACE_PART_MB", NumberOption{&Config::part_mb, 1, kMillion},
     "the size of a part of the timeline"},
    {"RINGTRACE_MAX_PARTS", NumberOption{&Config::max_parts, 2, kMillion},
     "how many parts of the timeline to keep"},
    {"RINGTRACE_REFRESH_S", NumberOption{&Config::refresh_s, 0, kMillion},
     "seconds between rewrites of the reports, or 0 for none"},
    {"RINGTRACE_MEDIAPIPE", ProfilerConfigOption{}, "how packets are traced"},
    {"RINGTRACE_ONE_RUN_IN", NumberOption{&Config::one_run_in, 1, kMillion},
     "of how many runs one is recorded"},
    {"RINGTRACE_FLIGHT_MB", NumberOption{&Config::flight_mb, 1, 1024},
     "the memory of the flight recorder"},
    {"RINGTRACE_FLIGHT_LIMIT_US",
     NumberOption{&Config::flight_limit_us, 0, kMillion* kMillion},
     "the latency above which it writes a timeline, or 0 for none"},
    {"RINGTRACE_FLIGHT_MAX_DUMPS",
     NumberOption{&Config::flight_max_dumps, 1, kMillion},
     "how many timelines it writes at most"},
    {"RINGTRACE_BLACKBOX", TextOption{&Config::blackbox},
     "a folder in which the latest events survive a crash"},
};

// Null if it is unset or empty. A set-user-ID host takes no orders from its
// caller about which files to write.
const char* Variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

}  // namespace

std::string SetOption(absl::string_view name, absl::string_view value,
                      Config& config) {
  constexpr size_t kShown = 80;
  for (const OptionRow& row : kOptionRows) {
    if (name != row.variable) continue;
    const auto set = [&](const auto& kind) {
      if (kind.Set(value, config)) return std::string();
      return absl::StrCat(name, " (", row.help, ") is \"",
                          value.substr(0, kShown), "\" but must be ",
                          kind.Accepts());
    };
    return std::visit(set, row.kind);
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
      problems.Report(absl::StrCat(error, "; using the default"));
    }
  }
  const char* one_path = Variable("TRACE_FILEPATH");
  if (config.output.empty() && one_path != nullptr) {
    config.output = one_path;
    config.bare_snpe = true;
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
         Variable("RINGTRACE_BLACKBOX") != nullptr;
}

}  // namespace ringtrace::internal
