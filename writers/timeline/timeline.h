// What the timeline formats have in common.

#ifndef RINGTRACE_WRITERS_TIMELINE_TIMELINE_H_
#define RINGTRACE_WRITERS_TIMELINE_TIMELINE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"
#include "writers/timeline/lanes.h"
#include "writers/timeline/parted_file.h"
#include "writers/writer.h"

namespace ringtrace::internal {

// Null for what is not a run, and for the default.
inline const char* DetailName(const SpanEvent& span) {
  constexpr const char* kNames[] = {nullptr, "none", "slowed"};
  return span.kind == SpanKind::kRun
             ? kNames[static_cast<size_t>(span.run->detail)]
             : nullptr;
}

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

  // Whether an event must be left out, so that this file holds up no other
  // output. `counts` is for the host's own events.
  bool Sheds(bool counts = true) {
    if (!(trace_.behind && file_.slow()) && !file_.backed_up()) return false;
    if (counts && !file_.failed()) {
      uint64_t& most = trace_.faults[Fault::kTimelineDropped];
      most = std::max(most, ++shed_);
    }
    return true;
  }

  // What is missing from this file.
  FaultCounts OwnFaults() const {
    FaultCounts faults = trace_.faults;
    faults[Fault::kDropped] += shed_;
    faults[Fault::kTimelineDropped] = shed_;
    return faults;
  }

  Trace& trace_;
  PartedFile file_;
  Lanes lanes_;
  bool begun_ = false;

 private:
  uint64_t shed_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TIMELINE_TIMELINE_H_
