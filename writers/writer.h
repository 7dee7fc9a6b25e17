// What a format is given.

#ifndef RINGTRACE_WRITERS_WRITER_H_
#define RINGTRACE_WRITERS_WRITER_H_

#include "core/model/record_sink.h"
#include "core/model/sink.h"
#include "core/model/trace.h"
#include "core/stats/analysis.h"
#include "core/system/problems.h"
#include "writers/config.h"

namespace ringtrace::internal {

class OutputSet;  // In writers/file.

// All of these outlive the writer.
struct WriterContext {
  const Config& config;
  Trace& trace;
  Problems& problems;
  OutputSet& files;
  const Statistics& statistics;
  // Filled only if the format's row in formats.cc asks for it.
  const RunLog& run_log;
  // The same two, and all the other figures.
  const Analysis& analysis;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_WRITER_H_
