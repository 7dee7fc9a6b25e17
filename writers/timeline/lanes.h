// Where an event is drawn on a timeline: a lane for each host process and each
// session, and in it a track for each thread and for spans that may overlap.

#ifndef RINGTRACE_WRITERS_TIMELINE_LANES_H_
#define RINGTRACE_WRITERS_TIMELINE_LANES_H_

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/string_view.h"
#include "core/model/events.h"
#include "core/record/hash_map.h"
#include "writers/text/titles.h"

namespace ringtrace::internal {

// Viewers take a lane for a process.
struct Lane {
  std::string Name() const;  // Never empty.

  uint32_t pid = 0;
  const ProcessDef* process = nullptr;
  const SessionDef* session = nullptr;  // Null for the host's lane.
};

// Spans on one track nest or are disjoint.
struct Track {
  std::string Name() const;  // Never empty.

  Lane lane;
  uint32_t tid = 0;
  absl::string_view label;  // The name of its thread or device; stays valid.
  uint32_t side = 0;  // 0 for a thread; from 1 among side tracks of one label.
  bool off_core = false;  // It shows when its thread was off its core.
};

// Keeps nothing for a thread, and a bounded amount for side tracks.
class Lanes {
 public:
  // Linux gives no process a higher number.
  static constexpr uint32_t kLastRealPid = 1U << 22;

  Lane Of(const ProcessDef& process) {
    if (process.slot >= host_pids_.size() || host_pids_[process.slot] == 0) {
      AddHost(process);
    }
    return {host_pids_[process.slot], &process, nullptr};
  }

  // `run` may be null.
  Track Of(const ThreadInfo& thread, const RunInfo* run) {
    const SessionDef* session = run ? run->subgraph->session : nullptr;
    const Lane lane = session ? Lane{kLastRealPid + 1 + session->slot,
                                     session->process, session}
                              : Of(*thread.process);
    return {lane, thread.tid, thread.name->text, 0};
  }

  Track Of(const OffCoreEvent& off) {
    Track track = Of(*off.thread, off.run);
    track.tid += kFirstOffCoreTrack;
    track.off_core = true;
    return track;
  }

  // Call once for each span: one on a side track takes its time there.
  Track Place(const SpanEvent& span) {
    Track track = Of(*span.thread, span.run);
    if (span.placement != Placement::kThread) MoveAside(span, track);
    return track;
  }

 private:
  static constexpr uint32_t kFirstOffCoreTrack = 1U << 28;
  static constexpr uint32_t kFirstMadeUpId = 1U << 30;
  // Beyond these, tracks are forgotten and so never used again.
  static constexpr size_t kMaxSideTracksPerLabel = 4096;
  static constexpr size_t kMaxSideTracks = 65536;

  struct SideTrack {
    uint32_t tid;
    uint32_t side;
  };
  struct SideGroup {
    // By the time from which they are free.
    absl::btree_multimap<int64_t, SideTrack> tracks;
    uint32_t made = 0;
  };

  void AddHost(const ProcessDef& process);
  void MoveAside(const SpanEvent& span, Track& track);

  std::vector<uint32_t> host_pids_;
  // By lane, device, and kind of detached span.
  HashMap<std::tuple<uint32_t, const NameDef*, SpanKind>, SideGroup> groups_;
  size_t side_tracks_ = 0;
  uint32_t next_tid_ = kFirstMadeUpId;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TIMELINE_LANES_H_
