#include "tools/cli/conversion.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <limits>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "tools/cli/inputs.h"
#include "tools/cli/staging.h"
#include "tools/cli/terminal.h"
#include "writers/formats.h"
#include "writers/live/outputs.h"
#include "writers/text/caveats.h"

namespace ringtrace::internal {
namespace {

// The others would have to make up single calls, minima or a distribution.
std::string FormatBeyondAverages(const Config& config) {
  for (const absl::string_view name : FormatNames()) {
    if (config.Wants(name) && name != "markdown" && name != "snpe" &&
        name != "chrome" && name != "perfetto") {
      return std::string(name);
    }
  }
  return "";
}

}  // namespace

std::vector<std::string> IdleDeadlines(const std::vector<std::string>& flags,
                                       const Analysis& analysis) {
  const std::vector<Deadline> given = ParseDeadlines(absl::StrJoin(flags, ","))
                                          .value_or(std::vector<Deadline>());
  std::vector<std::string> lines;
  for (const DeadlineCount& deadline : analysis.deadlines().All()) {
    const auto is_it = [&](const Deadline& one) {
      return one.name == deadline.name;
    };
    if (deadline.count > 0 || std::none_of(given.begin(), given.end(), is_it))
      continue;
    lines.push_back(absl::StrCat(
        "--deadline ", deadline.name,
        " has no effect, since no scope or single run has that name"));
  }
  return lines;
}

bool ApplyDeadlines(const std::vector<std::string>& flags, Config& config) {
  const auto set = [&config](const char* source, absl::string_view text) {
    const std::string error = SetOption("RINGTRACE_DEADLINES", text, config);
    if (!error.empty())
      Tell(absl::StrReplaceAll(error, {{"RINGTRACE_DEADLINES", source}}));
    return error.empty();
  };
  // A bad variable is only told of, as in a recording.
  set("RINGTRACE_DEADLINES",
      absl::NullSafeStringView(std::getenv("RINGTRACE_DEADLINES")));
  if (flags.empty()) return true;
  const std::string earlier = config.deadlines;
  const std::string given = absl::StrJoin(flags, ",");
  return set("--deadline", given.empty() ? "=" : given) &&
         set("--deadline",
             absl::StrCat(earlier, earlier.empty() ? "" : ",", given));
}

bool ApplyOutputFlags(const OutputFlags& flags, Config& config) {
  if (flags.prefix.empty()) {
    Tell("-o needs the start of a file name, such as trace");
    return false;
  }
  config.output = flags.prefix;
  if (absl::EndsWith(config.output, "/")) config.output += "trace";
  if (!ApplyDeadlines(flags.deadlines, config)) return false;
  if (flags.formats.empty()) return true;
  const std::string error =
      SetOption("RINGTRACE_FORMATS", flags.formats, config);
  if (error.empty()) return true;
  Tell(absl::StrReplaceAll(error, {{"RINGTRACE_FORMATS", "--formats"}}));
  return false;
}

int WriteOutputs(const OutputFlags& flags,
                 const std::vector<std::string>& inputs,
                 const std::function<bool(Trace&, Sink&)>& read) {
  Config config;
  if (!ApplyOutputFlags(flags, config)) return kExitError;
  for (const OutputFormat& format : OutputFormats()) {
    if ((format.needs & OutputFormat::kLiveProcess) == 0 ||
        !config.Wants(format.name))
      continue;
    return FailCommand(absl::StrCat("the format ", format.name,
                                    " is only for a program while it runs"));
  }
  // What was set for a recording must not redirect a conversion.
  constexpr ringtrace_option kNotInherited[] = {
      {"RINGTRACE_OUTPUT", ""},
      {"RINGTRACE_FORMATS", ""},
      {"RINGTRACE_WARMUP", ""},
      {"RINGTRACE_DEADLINES", ""},
      {"RINGTRACE_FLIGHT_LIMIT_US", ""}};
  Problems bad_variables;
  ReadEnvironment(kNotInherited, config, bad_variables);
  config.warmup = static_cast<int64_t>(flags.warmup.value_or(0));
  config.max_parts = std::numeric_limits<int32_t>::max();
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));

  Staging staging(config.output, inputs);
  const auto fails = [](const absl::Status& status) {
    if (!status.ok()) Tell(status.message());
    return !status.ok();
  };
  if (fails(staging.Check())) return kExitError;
  Trace trace;
  trace.warmup_by = flags.warmup_by;
  Problems problems;
  Outputs outputs(config, staging.prefix(), trace, problems);
  // The files exist now, so a clash is found before a long read.
  if (fails(staging.Check()) || !problems.Message().empty() ||
      !read(trace, outputs)) {
    return kExitError;
  }
  if (const std::string format = FormatBeyondAverages(config);
      trace.has_averages && !format.empty()) {
    return FailCommand(
        absl::StrCat("the format ", format,
                     " needs single calls, but an input has only averages; "
                     "markdown and snpe can hold those"));
  }
  if (trace.has_averages &&
      (config.Wants("chrome") || config.Wants("perfetto")))
    Tell(
        "a timeline cannot show averages, so it lacks the inputs that have "
        "only those");
  if (!flags.deadlines.empty() && !config.Wants("markdown") &&
      !config.Wants("html") && !config.Wants("prometheus")) {
    Tell(
        "--deadline has no effect, since only markdown, html and prometheus "
        "have deadlines");
  } else if (!outputs.empty()) {
    for (const std::string& line :
         IdleDeadlines(flags.deadlines, outputs.analysis()))
      Tell(line);
  }
  outputs.OnCheckpoint(Checkpoint::kFinal);
  TellFaults(trace);
  if (const std::string lacks = TimelineCaveat(trace.catalog); !lacks.empty()) {
    Tell(lacks);
  }
  std::vector<std::string> paths;
  if (!problems.Message().empty() || fails(staging.Publish(paths))) {
    return kExitError;
  }
  if (paths.empty()) return FailCommand("these formats gave no file");
  Tell(absl::StrCat("wrote ", absl::StrJoin(paths, ", ")));
  return 0;
}

}  // namespace ringtrace::internal
