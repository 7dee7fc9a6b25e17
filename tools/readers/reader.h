// Reads a trace file of any known format into the events that a live process
// gives. docs/formats.md lists the formats and the limits.

#ifndef RINGTRACE_TOOLS_READERS_READER_H_
#define RINGTRACE_TOOLS_READERS_READER_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "core/model/sink.h"
#include "core/model/trace.h"

namespace ringtrace::internal {

struct ReadOptions {
  // The first outermost runs of each session that stay out of the statistics.
  // If set, it replaces what the file says.
  std::optional<uint64_t> warmup;
  // Added to every time.
  int64_t offset_ns = 0;
  // If set, called now and then with bytes of the file. `total` is 0 for a
  // pipe.
  std::function<void(uint64_t done, uint64_t total)> progress;
  // If set, called at the end of a capture that is not complete. True means
  // that the wait is over: read on.
  std::function<bool()> follow;
  // Later parts of the same P.chrome.json, in their order, to be read with it
  // as one file.
  std::vector<std::string> later_parts;
};

// Adds the file ("-" is standard input) to `trace` and sends its events to
// `sink`, but no kFinal checkpoint, since several files may merge. `notes` gets
// one line, starting with the path, for each kind of thing skipped or missing,
// with its count. An error has file, position and cause.
absl::Status ReadTrace(const std::string& path, const ReadOptions& options,
                       Trace& trace, Sink& sink,
                       std::vector<std::string>& notes);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_READER_H_
