// A file, read, with its events as lines of text.

#ifndef RINGTRACE_TESTS_TOOLS_READERS_READING_H_
#define RINGTRACE_TESTS_TOOLS_READERS_READING_H_

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/stats/statistics.h"
#include "tests/support/rig.h"
#include "tests/support/temp_dir.h"
#include "tools/readers/reader.h"
#include "writers/text/numbers.h"

namespace ringtrace::internal {

// "0/main/$1 Relu #2 10+5 self 3", in microseconds, then what is unusual.
inline std::string SpanLine(const test::SeenSpan& span) {
  const auto micros = [](int64_t ns) {
    return ns % 1000 == 0 ? absl::StrCat(ns / 1000) : ExactMicros(ns);
  };
  const RunInfo& run = span.run_info;
  std::string line = span.label;
  if (span.kind != SpanKind::kScope) {
    line = absl::StrCat(run.session, "/", run.subgraph->name,
                        span.op ? "/" + span.op->label : "", " #", run.number);
  }
  absl::StrAppend(&line, " ", micros(span.begin_ns), "+",
                  micros(span.duration_ns()), " self ", micros(span.self_ns));
  if (span.kind == SpanKind::kRun && !run.outermost()) line += " nested";
  if (run.warmup) line += " warm-up";
  if (span.placement == Placement::kDetached) line += " detached";
  if (span.placement == Placement::kDevice) line += " on " + span.name->text;
  if (span.ending == Ending::kUnfinished) line += " unfinished";
  if (span.ending == Ending::kClockStep) line += " clock step";
  if (span.ending == Ending::kCut) line += " cut";
  return line;
}

// Sorted.
inline std::vector<std::string> EventLines(const test::Collector& seen) {
  std::vector<std::string> lines = seen.instants;
  for (const test::SeenSpan& span : seen.spans) lines.push_back(SpanLine(span));
  for (const CounterEvent& counter : seen.counters) {
    lines.push_back(counter.name->text + " = " + NumberText(counter.value));
  }
  std::sort(lines.begin(), lines.end());
  return lines;
}

struct FileReading {
  explicit FileReading(const std::string& path,
                       const ReadOptions& options = {}) {
    FanOut sinks;
    sinks.Add(&seen);
    sinks.Add(&statistics);
    status = ReadTrace(path, options, trace, sinks, notes);
    error = std::string(status.message());
    lines = EventLines(seen);
  }

  std::vector<test::SeenSpan> Spans(const std::string& label) const {
    std::vector<test::SeenSpan> found;
    for (const test::SeenSpan& span : seen.spans) {
      if (span.label == label) found.push_back(span);
    }
    return found;
  }

  // "NAME: RUNS" for each, by index.
  std::vector<std::string> Subgraphs() const {
    std::vector<std::string> found;
    for (const SubgraphDef& subgraph : trace.catalog.subgraphs()) {
      const SpanStats* stats = statistics.Of(subgraph);
      found.push_back(absl::StrCat(subgraph.name, ": ",
                                   stats ? stats->durations.count() : 0));
    }
    return found;
  }

  Trace trace;
  test::Collector seen;
  Statistics statistics;
  std::vector<std::string> notes;
  absl::Status status;
  std::string error;
  std::vector<std::string> lines;
};

inline FileReading ReadText(const std::string& text,
                            const ReadOptions& options = {}) {
  const test::TempDir dir;
  test::WriteFile(dir.Path("t"), text);
  return FileReading(dir.Path("t"), options);
}

inline FileReading ReadEvents(const std::vector<std::string>& events,
                              const ReadOptions& options = {}) {
  return ReadText("[" + absl::StrJoin(events, ",\n") + "]", options);
}

inline FileReading ReadSample(const std::string& name,
                              const ReadOptions& options = {}) {
  return FileReading(TESTS_FOLDER "/tools/readers/files/" + name, options);
}

// A complete event. `args` are what is between the braces.
inline std::string SpanJson(const char* category, const std::string& name,
                            int ts, int duration, const std::string& args = "",
                            int tid = 1, int pid = 9) {
  return absl::StrCat(R"({"cat":")", category, R"(","pid":)", pid, R"(,"tid":)",
                      tid, R"(,"dur":)", duration, R"(,"ts":)", ts,
                      R"(,"ph":"X","name":")", name, R"(","args":{)", args,
                      "}}");
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TESTS_TOOLS_READERS_READING_H_
