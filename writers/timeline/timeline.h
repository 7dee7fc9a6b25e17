// What the timeline formats have in common.

#ifndef RINGTRACE_WRITERS_TIMELINE_TIMELINE_H_
#define RINGTRACE_WRITERS_TIMELINE_TIMELINE_H_

#include <cstddef>

#include "absl/strings/string_view.h"
#include "writers/timeline/lanes.h"
#include "writers/timeline/parted_file.h"
#include "writers/writer.h"

namespace ringtrace::internal {

inline const char* OffCoreName(const OffCoreEvent& off) {
  return off.preempted ? "preempted" : "blocked";
}

// Draws events on lanes, in a file of several parts.
class TimelineWriter : public Sink {
 protected:
  static constexpr size_t kBufferBytes = size_t{256} * 1024;
  // Beyond this, tracks are forgotten, and named again if they return.
  static constexpr size_t kMaxNamedTracks = 4096;

  TimelineWriter(const WriterContext& context, OutputFile& first,
                 absl::string_view suffix)
      : trace_(context.trace), file_(context, first, suffix) {}

  const Trace& trace_;
  PartedFile file_;
  Lanes lanes_;
  bool begun_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TIMELINE_TIMELINE_H_
