// The options of a recording or a conversion, parsed and with defaults.

#ifndef RINGTRACE_WRITERS_CONFIG_H_
#define RINGTRACE_WRITERS_CONFIG_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/system/problems.h"
#include "ringtrace/c.h"

namespace ringtrace::internal {

struct Config {
  bool Wants(absl::string_view format) const {
    return std::find(formats.begin(), formats.end(), format) != formats.end();
  }
  // As given: possibly relative, and with %p.
  std::string output;
  // It came from TRACE_FILEPATH, so the SNPE file also goes to the bare path.
  bool bare_snpe = false;
  std::vector<std::string> formats = {"chrome", "markdown", "snpe"};
  std::string usage = "auto";
  std::string overflow = "drop";
  std::string clock = "auto";
  int64_t ring_kb = 2048;
  int64_t warmup = 0;
  int64_t table_runs = 5;
  int64_t part_mb = 256;
  int64_t max_parts = 4;
  int64_t refresh_s = 10;
  std::string mediapipe;  // Known to pass ParseProfilerConfig.
  int64_t one_run_in = 1;
  int64_t flight_mb = 8;
  int64_t flight_limit_us = 0;
  int64_t flight_max_dumps = 10;
  std::string blackbox;
};

// Sets the option that the variable `name` stands for. Returns an empty string,
// or a line that names the variable and what it accepts.
std::string SetOption(absl::string_view name, absl::string_view value,
                      Config& config);

// Sets each option that is in the environment and not among `overridden`. A bad
// value is reported, and leaves the default.
void ReadEnvironment(absl::Span<const ringtrace_option> overridden,
                     Config& config, Problems& problems);

// Whether the environment asks for a recording.
bool EnvironmentNamesOutput();

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_CONFIG_H_
