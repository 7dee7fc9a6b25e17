#include "tools/cli/inputs.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "tools/cli/terminal.h"
#include "tools/readers/decimal.h"
#include "writers/text/faults.h"

namespace ringtrace::internal {
namespace {

// One file, or parts of one timeline.
struct InputParts {
  absl::string_view prefix;  // The P of P.chrome.json; empty for other names.
  int64_t offset_ns = 0;
  std::map<uint32_t, std::string> paths;  // By part.
};

std::vector<InputParts> GroupParts(const std::vector<std::string>& paths,
                                   const std::vector<int64_t>& offsets_ns) {
  std::vector<InputParts> groups;
  for (size_t i = 0; i < paths.size(); ++i) {
    const int64_t offset_ns = offsets_ns.empty() ? 0 : offsets_ns[i];
    absl::string_view prefix = absl::StripSuffix(paths[i], ".gz");
    if (!absl::ConsumeSuffix(&prefix, ".chrome.json")) prefix = "";
    uint32_t part = 0;
    if (!ConsumeLastNumber(prefix, ".part", part, "")) part = 1;
    auto group = std::find_if(
        groups.begin(), groups.end(), [&](const InputParts& other) {
          return other.prefix == prefix && other.offset_ns == offset_ns &&
                 other.paths.count(part) == 0;
        });
    if (group == groups.end()) {
      group = groups.insert(group, {prefix, offset_ns, {}});
    }
    group->paths[part] = paths[i];
  }
  return groups;
}

// The name of the file, unless another of `inputs` has it too.
absl::string_view ShortPath(absl::string_view path,
                            const std::vector<InputParts>& inputs) {
  const auto name = [](absl::string_view whole) {
    return whole.substr(whole.rfind('/') + 1);
  };
  const auto is_namesake = [&](const InputParts& input) {
    const std::string& other = input.paths.begin()->second;
    return other != path && name(other) == name(path);
  };
  return std::any_of(inputs.begin(), inputs.end(), is_namesake) ? path
                                                                : name(path);
}

struct WarmupWatch final : Sink {
  void OnSpan(const SpanEvent& span) override {
    if (span.kind != SpanKind::kRun) return;
    has_runs |= span.averaged == 0;
    has_warmups |= span.run->warmup;
    // Only a capture knows how many runs it was to leave out.
    is_capture |= span.thread->process->start_unix_ns != 0;
  }

  // Empty if the flags have an effect.
  absl::string_view Verdict(const ReadOptions& options,
                            const Trace& trace) const {
    if (options.warmup.value_or(0) > 0)
      return has_runs ? ""
                      : "--warmup has no effect, since it has no single runs";
    return trace.warmup_by.empty() || (is_capture && has_warmups)
               ? ""
               : "--warmup-by has no effect without --warmup";
  }

  bool has_runs = false;
  bool has_warmups = false;
  bool is_capture = false;
};

bool ReadInput(const std::string& path, ReadOptions options, Trace& trace,
               Sink& sink, std::vector<std::string>& notes) {
  ProgressBar bar(path);
  options.progress = [&bar](uint64_t done, uint64_t total) {
    bar.Show(done, total);
  };
  if (options.follow) {
    options.follow = [&bar, wait = options.follow] {
      bar.Finish();
      return wait();
    };
  }
  const size_t said = notes.size();
  WarmupWatch watch;
  FanOut sinks;
  sinks.Add(&sink);
  sinks.Add(&watch);
  const absl::Status status = ReadTrace(path, options, trace, sinks, notes);
  bar.Finish();
  if (const absl::string_view idle = watch.Verdict(options, trace);
      status.ok() && !idle.empty())
    notes.push_back(
        absl::StrCat(path == "-" ? "standard input" : path, ": ", idle));
  for (size_t i = said; i < notes.size(); ++i) Tell(notes[i]);
  if (!status.ok()) Tell(status.message());
  return status.ok();
}

}  // namespace

bool ReadInputs(const std::vector<std::string>& paths,
                const std::vector<int64_t>& offsets_ns, ReadOptions options,
                Trace& trace, Sink& sink, std::vector<std::string>& notes) {
  const std::vector<InputParts> inputs = GroupParts(paths, offsets_ns);
  for (const InputParts& input : inputs) {
    options.offset_ns = input.offset_ns;
    options.later_parts.clear();
    const auto first = input.paths.begin();
    for (auto part = std::next(first); part != input.paths.end(); ++part) {
      options.later_parts.push_back(part->second);
    }
    trace.sources.push_back(first->second);
    if (inputs.size() > 1)
      trace.catalog.BeginFile(ShortPath(first->second, inputs));
    if (!ReadInput(first->second, options, trace, sink, notes)) return false;
  }
  return true;
}

std::vector<std::vector<std::string>> WholeInputs(
    const std::vector<std::string>& paths) {
  std::vector<std::vector<std::string>> wholes;
  for (const InputParts& input : GroupParts(paths, {})) {
    std::vector<std::string>& whole = wholes.emplace_back();
    for (const auto& [part, path] : input.paths) whole.push_back(path);
  }
  return wholes;
}

std::vector<std::string> FaultLines(const Trace& trace) {
  std::vector<std::string> lines;
  for (const StatedFault& fault : StatedFaults(trace.faults)) {
    if (fault.count > 0)
      lines.push_back(absl::StrCat(fault.meaning, ": ", fault.count));
  }
  return lines;
}

void TellFaults(const Trace& trace) {
  for (const std::string& line : FaultLines(trace)) Tell(line);
}

bool IsSameFile(const std::string& a, const std::string& b) {
  const auto look = [](const std::string& path, struct stat& info) {
    return (path == "-" ? fstat(STDIN_FILENO, &info)
                        : stat(path.c_str(), &info)) == 0;
  };
  struct stat first = {};
  struct stat second = {};
  return look(a, first) && look(b, second) && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

}  // namespace ringtrace::internal
