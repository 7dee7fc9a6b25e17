// The fields of MediaPipe's ProfilerConfig that have a meaning here.

#ifndef RINGTRACE_CORE_STATS_PACKETS_PROFILER_CONFIG_H_
#define RINGTRACE_CORE_STATS_PACKETS_PROFILER_CONFIG_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace ringtrace::internal {

struct ProfilerConfig {
  int64_t histogram_interval_size_usec = 1'000'000;
  int64_t num_histogram_intervals = 1;
  bool enable_stream_latency = false;
  int64_t trace_log_capacity = 20'000;
  std::vector<uint32_t> trace_event_types_disabled;
  int64_t trace_log_count = 2;
  int64_t trace_log_interval_usec = 500'000;  // -1: only at the end.
  int64_t trace_log_margin_usec = 0;
  int64_t trace_log_interval_count = 10;
  bool trace_log_disabled = false;
  bool trace_log_instant_events = false;
};

// `text` is in protobuf's text format, with or without "profiler_config { }"
// around it. Zero selects a field's default.
std::optional<ProfilerConfig> ParseProfilerConfig(absl::string_view text);

// What ParseProfilerConfig accepts, to follow "must be".
std::string DescribeProfilerConfig();

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_PACKETS_PROFILER_CONFIG_H_
