#include "core/stats/packets/timeline.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"

namespace ringtrace::internal {

PacketTimeline::Slice PacketTimeline::Draw(const ProcessDef* process,
                                           const NameDef* owner,
                                           const NameDef* name,
                                           int64_t begin_ns, int64_t end_ns,
                                           bool finished) {
  std::vector<Row*>& rows = owners_[{process, owner, finished}];
  auto row = std::find_if(rows.begin(), rows.end(), [&](const Row* other) {
    return other->free_ns <= begin_ns;
  });
  if (row == rows.end()) {
    if (rows.size() >= kMaxTracksPerOwner || rows_.size() >= kMaxTracks) {
      ++trace_.faults[Fault::kPacketLimit];
      return {};
    }
    std::string title =
        absl::StrCat(owner->text, finished ? " tasks" : " tasks, no finish");
    if (!rows.empty()) absl::StrAppend(&title, " #", rows.size() + 1);
    const uint32_t tid = kFirstTid + static_cast<uint32_t>(rows_.size());
    rows_.push_back({{process, tid, trace_.catalog.AddName(title)}, 0});
    row = rows.insert(rows.end(), &rows_.back());
  }
  // Viewers would put an empty span inside the next one of the same time.
  (*row)->free_ns = std::max(end_ns, begin_ns + 1);

  SpanEvent span;
  span.ending = finished ? Ending::kEnded : Ending::kUnfinished;
  span.begin_ns = begin_ns;
  span.end_ns = end_ns;
  span.self_ns = span.duration_ns();
  span.thread = &(*row)->thread;
  span.name = name;
  sink_.OnSpan(span);
  return {span.thread, begin_ns, end_ns};
}

void PacketTimeline::Connect(const Slice& from, const Slice& to,
                             const NameDef* stream) {
  if (from.track == nullptr || to.track == nullptr) return;
  // A span does not hold its own end, and no arrow may point back in time.
  const int64_t ns =
      std::max(from.begin_ns, std::min(from.end_ns - 1, to.begin_ns));
  if (ns > to.begin_ns) return;
  sink_.OnFlow({++flows_, stream, {ns, from.track}, {to.begin_ns, to.track}});
}

}  // namespace ringtrace::internal
