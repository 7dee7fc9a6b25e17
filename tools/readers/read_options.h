// What the caller may choose about the reading of one file.

#ifndef RINGTRACE_TOOLS_READERS_READ_OPTIONS_H_
#define RINGTRACE_TOOLS_READERS_READ_OPTIONS_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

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

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_READ_OPTIONS_H_
