#include "writers/live/outputs.h"

#include <utility>

#include "writers/file/output_set.h"
#include "writers/formats.h"
#include "writers/writer.h"

namespace ringtrace::internal {
namespace {

AnalysisOptions AnalysisOptionsOf(const Config& config) {
  AnalysisOptions options;
  options.table_runs = static_cast<uint64_t>(config.table_runs);
  options.packets =
      ParseProfilerConfig(config.mediapipe).value_or(options.packets);
  options.deadlines =
      ParseDeadlines(config.deadlines).value_or(options.deadlines);
  unsigned needs = 0;
  for (const OutputFormat& format : OutputFormats()) {
    if (config.Wants(format.name)) needs |= format.needs;
  }
  options.keep_runs = (needs & OutputFormat::kSingleRuns) != 0;
  options.keep_history = (needs & OutputFormat::kHistory) != 0;
  return options;
}

}  // namespace

struct Outputs::State {
  State(Config options, const std::string& prefix, Trace& trace)
      : config(std::move(options)),
        files(prefix),
        analysis(trace, AnalysisOptionsOf(config)) {}

  Config config;
  OutputSet files;
  Analysis analysis;
  std::vector<std::pair<absl::string_view, std::unique_ptr<Sink>>> writers;
  std::vector<std::unique_ptr<RecordSink>> record_writers;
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
  for (const OutputFormat& format : OutputFormats()) {
    if (!config.Wants(format.name)) continue;
    if (const auto* make = std::get_if<MakeRecordSink*>(&format.make)) {
      if (auto writer = (*make)(context))
        state->record_writers.push_back(std::move(writer));
    } else if (auto writer = std::get<MakeSink*>(format.make)(context)) {
      if ((format.needs & OutputFormat::kEvents) != 0)
        analysis.AddTimeline(writer.get());
      state->writers.emplace_back(format.name, std::move(writer));
    }
  }
  if (!state->files.Claim(problems) ||
      (state->writers.empty() && state->record_writers.empty()))
    return;
  if (extra != nullptr) analysis.AddTimeline(extra);
  extra_ = extra;
  events_ = &analysis;
  state_ = std::move(state);
}

Outputs::~Outputs() = default;

std::vector<RecordSink*> Outputs::RecordWriters() const {
  std::vector<RecordSink*> sinks;
  if (empty()) return sinks;
  for (const auto& writer : state_->record_writers)
    sinks.push_back(writer.get());
  return sinks;
}

Sink* Outputs::Writer(absl::string_view format) const {
  if (empty()) return nullptr;
  for (const auto& [name, writer] : state_->writers) {
    if (name == format) return writer.get();
  }
  return nullptr;
}

const Analysis& Outputs::analysis() const { return state_->analysis; }

void Outputs::OnCheckpoint(Checkpoint checkpoint) {
  if (empty()) return;
  state_->analysis.OnCheckpoint(checkpoint);
  for (const auto& [name, writer] : state_->writers)
    writer->OnCheckpoint(checkpoint);
  if (extra_ != nullptr) extra_->OnCheckpoint(checkpoint);
  if (checkpoint != Checkpoint::kFinal) return;
  events_ = &nowhere_;
  state_.reset();
}

}  // namespace ringtrace::internal
