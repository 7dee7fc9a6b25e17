#include "core/stats/packets/profiler_config.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "core/model/packet_event.h"

namespace ringtrace::internal {
namespace {

// About 11 days. Times a count, it still fits in nanoseconds.
constexpr int64_t kLongestConfigUsec = 1'000'000'000'000;

struct ConfigNumber {
  absl::string_view name;
  int64_t ProfilerConfig::*value;
  int64_t least;
  int64_t most;
};

constexpr ConfigNumber kConfigNumbers[] = {
    {"histogram_interval_size_usec",
     &ProfilerConfig::histogram_interval_size_usec, 0, kLongestConfigUsec},
    {"num_histogram_intervals", &ProfilerConfig::num_histogram_intervals, 0,
     1'000},
    {"trace_log_capacity", &ProfilerConfig::trace_log_capacity, 0, 4'000'000},
    {"trace_log_count", &ProfilerConfig::trace_log_count, 0, 10'000},
    {"trace_log_interval_usec", &ProfilerConfig::trace_log_interval_usec, -1,
     kLongestConfigUsec},
    {"trace_log_margin_usec", &ProfilerConfig::trace_log_margin_usec, 0,
     kLongestConfigUsec},
    {"trace_log_interval_count", &ProfilerConfig::trace_log_interval_count, 0,
     INT32_MAX},
};

constexpr struct {
  absl::string_view name;
  bool ProfilerConfig::*value;  // Null if it means nothing here.
} kConfigFlags[] = {
    {"enable_stream_latency", &ProfilerConfig::enable_stream_latency},
    {"trace_log_disabled", &ProfilerConfig::trace_log_disabled},
    {"trace_log_instant_events", &ProfilerConfig::trace_log_instant_events},
    {"enable_profiler", nullptr},
    {"trace_enabled", nullptr},
    {"use_packet_timestamp_for_added_packet", nullptr},
    {"enable_input_output_latency", nullptr},
    {"trace_log_duration_events", nullptr},
};

// The words, strings and marks of protobuf's text format.
class ConfigTokens {
 public:
  explicit ConfigTokens(absl::string_view text) : text_(text) {}

  bool AtEnd() {
    for (;;) {
      text_ = absl::StripLeadingAsciiWhitespace(text_);
      if (!absl::StartsWith(text_, "#")) return text_.empty();
      text_.remove_prefix(std::min(text_.find('\n'), text_.size()));
    }
  }

  bool Take(char mark) {
    if (AtEnd() || text_.front() != mark) return false;
    text_.remove_prefix(1);
    return true;
  }

  // Empty if something else comes next.
  absl::string_view Word() {
    if (AtEnd()) return {};
    size_t size = text_.front() == '-' ? 1 : 0;
    while (size < text_.size() &&
           (absl::ascii_isalnum(static_cast<unsigned char>(text_[size])) ||
            text_[size] == '_')) {
      ++size;
    }
    const absl::string_view word = text_.substr(0, size);
    text_.remove_prefix(size);
    return word;
  }

  bool SkipString() {
    if (AtEnd() || (text_.front() != '"' && text_.front() != '\'')) {
      return false;
    }
    for (size_t i = 1; i < text_.size(); i += text_[i] == '\\' ? 2U : 1U) {
      if (text_[i] != text_.front()) continue;
      text_.remove_prefix(i + 1);
      return true;
    }
    return false;
  }

 private:
  absl::string_view text_;
};

// Decimal only: in this format 010 is eight, which SimpleAtoi would misread.
bool ConfigInteger(absl::string_view word, int64_t least, int64_t most,
                   int64_t& value) {
  return (word.size() == 1 || !absl::StartsWith(word, "0")) &&
         absl::SimpleAtoi(word, &value) && value >= least && value <= most;
}

bool DisablePacketType(absl::string_view word, ProfilerConfig& config) {
  int64_t number = 0;
  while (number < kBuiltinPacketTypes &&
         BuiltinPacketType(static_cast<uint32_t>(number)).name != word) {
    ++number;
  }
  if (number == kBuiltinPacketTypes &&
      !ConfigInteger(word, 0, PacketCodec::kNumberMask, number)) {
    return false;
  }
  config.trace_event_types_disabled.push_back(static_cast<uint32_t>(number));
  return true;
}

bool ParseDisabledTypes(ConfigTokens& tokens, ProfilerConfig& config) {
  if (!tokens.Take('[')) return DisablePacketType(tokens.Word(), config);
  if (tokens.Take(']')) return true;
  do {
    if (!DisablePacketType(tokens.Word(), config)) return false;
  } while (tokens.Take(','));
  return tokens.Take(']');
}

bool ParseConfigField(absl::string_view name, ConfigTokens& tokens,
                      ProfilerConfig& config) {
  if (!tokens.Take(':')) return false;
  if (name == "trace_event_types_disabled") {
    return ParseDisabledTypes(tokens, config);
  }
  if (name == "trace_log_path" || name == "calculator_filter") {
    if (!tokens.SkipString()) return false;
    while (tokens.SkipString()) {
    }
    return true;
  }
  const absl::string_view word = tokens.Word();
  for (const ConfigNumber& field : kConfigNumbers) {
    if (field.name != name) continue;
    int64_t value = 0;
    if (!ConfigInteger(word, field.least, field.most, value)) return false;
    config.*field.value = value != 0 ? value : ProfilerConfig().*field.value;
    return true;
  }
  for (const auto& field : kConfigFlags) {
    if (field.name != name) continue;
    const bool on =
        word == "true" || word == "True" || word == "t" || word == "1";
    if (field.value != nullptr) config.*field.value = on;
    return on || word == "false" || word == "False" || word == "f" ||
           word == "0";
  }
  return false;
}

}  // namespace

std::optional<ProfilerConfig> ParseProfilerConfig(absl::string_view text) {
  ProfilerConfig config;
  ConfigTokens tokens(text);
  bool wrapped = false;
  while (!tokens.AtEnd()) {
    if (wrapped && tokens.Take('}')) {
      wrapped = false;
      continue;
    }
    const absl::string_view name = tokens.Word();
    if (name == "profiler_config" && !wrapped) {
      tokens.Take(':');
      wrapped = tokens.Take('{');
      if (!wrapped) return std::nullopt;
    } else if (!ParseConfigField(name, tokens, config)) {
      return std::nullopt;
    } else if (!tokens.Take(',')) {
      tokens.Take(';');
    }
  }
  if (wrapped) return std::nullopt;
  return config;
}

std::string DescribeProfilerConfig() {
  std::string text =
      "fields of MediaPipe's ProfilerConfig, as in \"trace_log_count: 4 "
      "trace_event_types_disabled: [4, 5]\": ";
  for (const ConfigNumber& field : kConfigNumbers) {
    absl::StrAppend(&text, field.name, " (", field.least, " to ", field.most,
                    "), ");
  }
  for (const auto& field : kConfigFlags) {
    absl::StrAppend(&text, field.name, ", ");
  }
  return text +
         "trace_event_types_disabled, trace_log_path or calculator_filter";
}

}  // namespace ringtrace::internal
