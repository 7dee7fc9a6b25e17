#include "writers/timeline/lanes.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "core/stats/histogram.h"

namespace ringtrace::internal {
namespace {

absl::string_view SideLabel(const NameDef* device, SpanKind kind) {
  if (device && !device->text.empty()) return device->text;
  if (device) return "device";
  return kind == SpanKind::kRun  ? "detached runs"
         : kind == SpanKind::kOp ? "detached ops"
                                 : "detached scopes";
}

}  // namespace

std::string Lane::Name() const {
  if (session) return SessionTitle(*session);
  return process->name.empty() ? "host" : process->name;
}

std::string Track::Name() const {
  if (off_core)
    return absl::StrCat(label, label.empty() ? "" : " ", "off core");
  if (label.empty()) return absl::StrCat("thread ", tid);
  return side > 1 ? absl::StrCat(label, " #", side) : absl::StrCat(label);
}

void Lanes::AddHost(const ProcessDef& process) {
  if (process.slot >= host_pids_.size()) host_pids_.resize(process.slot + 1);
  // Processes of different containers or boards can have the same number.
  const bool usable =
      process.pid != 0 && process.pid <= kLastRealPid &&
      std::count(host_pids_.begin(), host_pids_.end(), process.pid) == 0;
  host_pids_[process.slot] =
      usable ? process.pid : kFirstMadeUpId + process.slot;
}

void Lanes::MoveAside(const SpanEvent& span, Track& track) {
  if (side_tracks_ >= kMaxSideTracks) {
    groups_.clear();
    side_tracks_ = 0;
  }
  const NameDef* device =
      span.placement == Placement::kDevice ? span.name : nullptr;
  SideGroup& group = groups_[{track.lane.pid, device, span.kind}];
  auto& tracks = group.tracks;
  // The track that fell free last: the others stay for spans that began
  // earlier and are yet to come.
  SideTrack side = {};
  if (auto busy = tracks.upper_bound(span.begin_ns); busy != tracks.begin()) {
    side = (--busy)->second;
    tracks.erase(busy);
  } else {
    side = {next_tid_++, ++group.made};
    ++side_tracks_;
    if (static_cast<size_t>(tracks.size()) >= kMaxSideTracksPerLabel) {
      tracks.erase(std::prev(tracks.end()));
    }
  }
  // Viewers would put an empty span inside the next one of the same time.
  const int64_t free_ns =
      std::max(span.end_ns, SaturatingAdd(span.begin_ns, 1));
  // Spans mostly come in the order of their ends, which saves the search.
  if (tracks.empty() || tracks.rbegin()->first <= free_ns) {
    tracks.insert(tracks.end(), {free_ns, side});
  } else {
    tracks.insert({free_ns, side});
  }
  track.tid = side.tid;
  track.label = SideLabel(device, span.kind);
  track.side = side.side;
}

}  // namespace ringtrace::internal
