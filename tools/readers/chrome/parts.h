// The parts of our own timeline, and the trailer that ends each.

#ifndef RINGTRACE_TOOLS_READERS_CHROME_PARTS_H_
#define RINGTRACE_TOOLS_READERS_CHROME_PARTS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "tools/readers/chrome/import.h"
#include "tools/readers/decimal.h"

namespace ringtrace::internal {

// Parses the input and the options' later parts, if any, into one file.
absl::Status ParseAllParts(ReadContext& context, ChromeFile& file);

// Takes the fault counts and the clock from `otherData`, and notes if the
// recording goes on past the file, or lacks what was inside some spans.
void ReadTrailer(ChromeImport& import);

// Notes the spans that may have children in a part that was not read.
void CountSpansAcrossGaps(const ChromeFile& file, Notes& notes);

inline bool OnSideTrack(const ChromeFile& file, const ChromeEvent& event) {
  constexpr uint64_t kFirstSideTrack = uint64_t{1} << 30;
  const std::string& tid = file.texts[event.tid];
  return tid.size() >= 10 && ParseWhole(tid, ~uint64_t{0}) >= kFirstSideTrack;
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_CHROME_PARTS_H_
