#include "writers/live/outputs.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "writers/live/flight_recorder.h"
#include "writers/writer.h"

namespace ringtrace::internal {
namespace {

// What a format is made from, besides the statistics.
constexpr unsigned kFromEvents = 1;
constexpr unsigned kFromRunLog = 2;

struct OutputFormat {
  absl::string_view name;
  std::unique_ptr<Sink> (*make)(const WriterContext&);
  unsigned sources;
};

constexpr OutputFormat kOutputFormats[] = {
    {"chrome", MakeChromeWriter, kFromEvents},
    {"markdown", MakeMarkdownWriter, kFromRunLog},
    {"snpe", MakeSnpeWriter, 0},
    {"html", MakeHtmlWriter, kFromEvents | kFromRunLog},
    {"perfetto", MakePerfettoWriter, kFromEvents},
    {"nntrainer", MakeNntrainerWriter, kFromEvents},
    {"mediapipe", MakeMediaPipeWriter, kFromEvents},
    {"exec-time", MakeExecTimeWriter, 0},
    {"prometheus", MakePrometheusWriter, 0},
    {"flight", nullptr, 0},
    {"capture", nullptr, 0},
    {"none", nullptr, 0},  // For listeners and snapshots.
};

AnalysisOptions AnalysisOptionsOf(const Config& config) {
  AnalysisOptions options;
  options.table_runs = static_cast<uint64_t>(config.table_runs);
  options.packets =
      ParseProfilerConfig(config.mediapipe).value_or(options.packets);
  options.keep_runs =
      absl::c_any_of(kOutputFormats, [&](const OutputFormat& f) {
        return (f.sources & kFromRunLog) != 0 && config.Wants(f.name);
      });
  return options;
}

}  // namespace

std::vector<absl::string_view> FormatNames() {
  std::vector<absl::string_view> names;
  for (const OutputFormat& format : kOutputFormats) {
    names.push_back(format.name);
  }
  return names;
}

struct Outputs::State {
  State(Config options, const std::string& prefix, Trace& trace)
      : config(std::move(options)),
        files(prefix),
        analysis(trace, AnalysisOptionsOf(config)) {}

  Config config;
  OutputSet files;
  Analysis analysis;
  std::vector<std::unique_ptr<Sink>> writers;
  std::unique_ptr<RecordSink> capture;
  FlightRecorder* flight = nullptr;  // Among the writers.
};

Outputs::Outputs(const Config& config, const std::string& prefix, Trace& trace,
                 Problems& problems, Sink* extra) {
  auto state = std::make_unique<State>(config, prefix, trace);
  Analysis& analysis = state->analysis;
  const WriterContext context = {state->config,
                                 trace,
                                 problems,
                                 state->files,
                                 analysis.statistics(),
                                 analysis.run_log(),
                                 analysis};
  for (const OutputFormat& format : kOutputFormats) {
    if (format.make == nullptr || !config.Wants(format.name)) continue;
    std::unique_ptr<Sink> writer = format.make(context);
    if (!writer) continue;
    if ((format.sources & kFromEvents) != 0) analysis.AddTimeline(writer.get());
    state->writers.push_back(std::move(writer));
  }
  if (auto flight =
          config.Wants("flight") ? FlightRecorder::Make(context) : nullptr) {
    state->flight = flight.get();
    analysis.AddTimeline(flight.get());
    state->writers.push_back(std::move(flight));
  }
  if (config.Wants("capture")) state->capture = MakeCaptureWriter(context);
  if (!state->files.Claim(problems) ||
      (state->writers.empty() && !state->capture && !config.Wants("none"))) {
    return;
  }
  if (extra != nullptr) analysis.AddTimeline(extra);
  extra_ = extra;
  events_ = &analysis;
  state_ = std::move(state);
}

Outputs::~Outputs() = default;

RecordSink* Outputs::capture() const {
  return empty() ? nullptr : state_->capture.get();
}

FlightRecorder* Outputs::flight() const {
  return empty() ? nullptr : state_->flight;
}

const Analysis& Outputs::analysis() const { return state_->analysis; }

void Outputs::OnCheckpoint(Checkpoint checkpoint) {
  if (empty()) return;
  state_->analysis.OnCheckpoint(checkpoint);
  for (const auto& writer : state_->writers) writer->OnCheckpoint(checkpoint);
  if (extra_ != nullptr) extra_->OnCheckpoint(checkpoint);
  if (checkpoint != Checkpoint::kFinal) return;
  events_ = &nowhere_;
  state_.reset();
}

}  // namespace ringtrace::internal
