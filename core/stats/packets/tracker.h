// Joins packet events into tasks: their statistics, and their spans, arrows and
// queue lengths on the timeline.

#ifndef RINGTRACE_CORE_STATS_PACKETS_TRACKER_H_
#define RINGTRACE_CORE_STATS_PACKETS_TRACKER_H_

#include <memory>
#include <vector>

#include "core/model/sink.h"
#include "core/model/trace.h"
#include "core/stats/packets/profiler_config.h"
#include "core/stats/packets/rows.h"

namespace ringtrace::internal {

struct PacketFigures;  // In core/stats/packets/figures.h.

class PacketTracker final : public Sink {
 public:
  // `timeline` gets each event whose type is not disabled, in host time and
  // before it enters the figures, and then what is derived from it.
  PacketTracker(Trace& trace, const ProfilerConfig& config, Sink& timeline);
  ~PacketTracker() override;

  void OnPacket(const PacketEvent& packet) override;
  void OnCheckpoint(Checkpoint checkpoint) override;

  // By name. Empty if no node has a PROCESS event.
  std::vector<PacketRow> Rows() const;
  const PacketFigures& figures() const;
  const ProfilerConfig& config() const;

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_PACKETS_TRACKER_H_
