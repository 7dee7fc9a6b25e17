// Reads a trace file of any known format into the events that a live process
// gives. docs/formats.md lists the formats and the limits.

#ifndef RINGTRACE_TOOLS_READERS_READER_H_
#define RINGTRACE_TOOLS_READERS_READER_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/model/sink.h"
#include "core/model/trace.h"
#include "tools/readers/read_options.h"

namespace ringtrace::internal {

// Adds the file ("-" is standard input) to `trace` and sends its events to
// `sink`, but no kFinal checkpoint, since several files may merge. `notes` gets
// one line, starting with the path, for each kind of thing skipped or missing,
// with its count. An error has file, position and cause.
absl::Status ReadTrace(const std::string& path, const ReadOptions& options,
                       Trace& trace, Sink& sink,
                       std::vector<std::string>& notes);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_READER_H_
