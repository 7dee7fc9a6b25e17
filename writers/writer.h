// What a format is given, and the formats there are.

#ifndef RINGTRACE_WRITERS_WRITER_H_
#define RINGTRACE_WRITERS_WRITER_H_

#include <memory>

#include "core/system/problems.h"
#include "core/model/record_sink.h"
#include "core/model/sink.h"
#include "core/model/trace.h"
#include "core/stats/analysis.h"
#include "writers/config.h"
#include "writers/file/output_set.h"

namespace ringtrace::internal {

// All of these outlive the writer.
struct WriterContext {
  const Config& config;
  Trace& trace;
  Problems& problems;
  OutputSet& files;
  const Statistics& statistics;
  // Filled only if the format's row in outputs.cc asks for it.
  const RunLog& run_log;
  // The same two, and all the other figures.
  const Analysis& analysis;
};

// A factory runs on a host thread: it opens its files and writes nothing. It
// returns null if it has no file.
std::unique_ptr<Sink> MakeChromeWriter(const WriterContext& context);
std::unique_ptr<Sink> MakeMarkdownWriter(const WriterContext& context);
std::unique_ptr<Sink> MakeSnpeWriter(const WriterContext& context);
std::unique_ptr<Sink> MakeNntrainerWriter(const WriterContext& context);
std::unique_ptr<Sink> MakeMediaPipeWriter(const WriterContext& context);
std::unique_ptr<Sink> MakeExecTimeWriter(const WriterContext& context);
std::unique_ptr<Sink> MakePerfettoWriter(const WriterContext& context);
std::unique_ptr<Sink> MakeHtmlWriter(const WriterContext& context);
std::unique_ptr<Sink> MakePrometheusWriter(const WriterContext& context);

// The one format that is made from records, before they become events.
std::unique_ptr<RecordSink> MakeCaptureWriter(const WriterContext& context);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_WRITER_H_
