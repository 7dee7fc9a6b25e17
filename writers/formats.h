// The output formats. A new one is a file with its factory, and a row in
// formats.cc. One with several writers has a row for each, next to each other.

#ifndef RINGTRACE_WRITERS_FORMATS_H_
#define RINGTRACE_WRITERS_FORMATS_H_

#include <memory>
#include <variant>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "core/model/record_sink.h"

namespace ringtrace::internal {

struct WriterContext;  // In writers/writer.h.

// A factory runs on a host thread: it opens its files and writes nothing. It
// returns null if it has no file.
using MakeSink = std::unique_ptr<Sink>(const WriterContext& context);
using MakeRecordSink =
    std::unique_ptr<RecordSink>(const WriterContext& context);

struct OutputFormat {
  // What a Sink needs besides checkpoints and the statistics.
  enum Needs : unsigned {
    kEvents = 1,
    kSingleRuns = 2,  // The run log and the slow runs.
    kLiveProcess = 4,
    kHistory = 8,  // What charts draw. It goes with kSingleRuns.
  };

  absl::string_view name;
  // A RecordSink gets the records, before they become events.
  std::variant<MakeSink*, MakeRecordSink*> make;
  unsigned needs;
};

absl::Span<const OutputFormat> OutputFormats();
std::vector<absl::string_view> FormatNames();

// Each folder of writers defines its own.
MakeSink MakeChromeWriter, MakePerfettoWriter;
MakeSink MakeMarkdownWriter, MakeHtmlWriter, MakeSnpeWriter,
    MakePrometheusWriter;
MakeSink MakeNntrainerWriter, MakeMediaPipeWriter, MakeExecTimeWriter;
MakeSink MakeOneChromeWriter, MakeOneTableWriter, MakeOneSnpeWriter;
MakeRecordSink MakeCaptureWriter;
MakeSink MakeFlightRecorder;

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_FORMATS_H_
