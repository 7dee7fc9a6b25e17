// Draws tasks on tracks of their own, made-up threads of the host's lane. A
// task may begin in one scope or thread and end in another, so it fits no real
// one.

#ifndef RINGTRACE_CORE_STATS_PACKETS_TIMELINE_H_
#define RINGTRACE_CORE_STATS_PACKETS_TIMELINE_H_

#include <cstdint>
#include <deque>
#include <tuple>
#include <vector>

#include "core/model/sink.h"
#include "core/model/trace.h"
#include "core/record/hash_map.h"

namespace ringtrace::internal {

class PacketTimeline {
 public:
  // Where a task was drawn.
  struct Slice {
    const ThreadInfo* track = nullptr;  // Null if it was not.
    int64_t begin_ns = 0;
    int64_t end_ns = 0;
  };

  PacketTimeline(Trace& trace, Sink& sink) : trace_(trace), sink_(sink) {}

  // On the first free track of `owner`, a node or a device. Tasks that never
  // finished are known only much later, and so have tracks apart.
  Slice Draw(const ProcessDef* process, const NameDef* owner,
             const NameDef* name, int64_t begin_ns, int64_t end_ns,
             bool finished);

  // From the end of `from` to the begin of `to`.
  void Connect(const Slice& from, const Slice& to, const NameDef* stream);

 private:
  // Above every real thread, and below the side tracks of
  // writers/timeline/lanes.h.
  static constexpr uint32_t kFirstTid = 1U << 29;
  static constexpr size_t kMaxTracksPerOwner = 256;
  static constexpr size_t kMaxTracks = 16384;

  struct Row {
    ThreadInfo thread;
    int64_t free_ns;
  };

  Trace& trace_;
  Sink& sink_;
  std::deque<Row> rows_;
  HashMap<std::tuple<const ProcessDef*, const NameDef*, bool>,
          std::vector<Row*>>
      owners_;
  uint64_t flows_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_PACKETS_TIMELINE_H_
