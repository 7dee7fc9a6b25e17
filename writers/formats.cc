#include "writers/formats.h"

namespace ringtrace::internal {
namespace {

// It leaves the statistics to snapshots, and the events to listeners.
std::unique_ptr<Sink> MakeNothing(const WriterContext& /*context*/) {
  return std::make_unique<Sink>();
}

constexpr OutputFormat kOutputFormats[] = {
    {"chrome", MakeChromeWriter, OutputFormat::kEvents},
    {"markdown", MakeMarkdownWriter, OutputFormat::kSingleRuns},
    {"snpe", MakeSnpeWriter, 0},
    {"html", MakeHtmlWriter,
     OutputFormat::kSingleRuns | OutputFormat::kHistory},
    {"perfetto", MakePerfettoWriter, OutputFormat::kEvents},
    {"nntrainer", MakeNntrainerWriter, OutputFormat::kEvents},
    {"mediapipe", MakeMediaPipeWriter, OutputFormat::kEvents},
    {"exec-time", MakeExecTimeWriter, 0},
    {"one", MakeOneChromeWriter, OutputFormat::kEvents},
    {"one", MakeOneTableWriter, OutputFormat::kEvents},
    {"one", MakeOneSnpeWriter, 0},
    {"prometheus", MakePrometheusWriter, 0},
    {"flight", MakeFlightRecorder,
     OutputFormat::kEvents | OutputFormat::kLiveProcess},
    {"capture", MakeCaptureWriter, OutputFormat::kLiveProcess},
    {"none", MakeNothing, OutputFormat::kLiveProcess},
};

}  // namespace

absl::Span<const OutputFormat> OutputFormats() { return kOutputFormats; }

std::vector<absl::string_view> FormatNames() {
  std::vector<absl::string_view> names;
  for (const OutputFormat& format : kOutputFormats) {
    if (names.empty() || names.back() != format.name)
      names.push_back(format.name);
  }
  return names;
}

}  // namespace ringtrace::internal
