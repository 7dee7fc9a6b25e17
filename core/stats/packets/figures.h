// What is known about each node of a pipeline, over the whole trace.

#ifndef RINGTRACE_CORE_STATS_PACKETS_FIGURES_H_
#define RINGTRACE_CORE_STATS_PACKETS_FIGURES_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "core/model/packet_event.h"
#include "core/record/hash_map.h"
#include "core/stats/packets/profiler_config.h"
#include "core/stats/packets/rows.h"

namespace ringtrace::internal {

// Durations, which are never negative.
class PacketTimes {
 public:
  void Add(int64_t ns, const ProfilerConfig& config);

  uint64_t count() const { return count_; }
  int64_t total_ns() const { return total_ns_; }
  int64_t max_ns() const { return max_ns_; }
  double mean_ns() const { return mean_ns_; }
  // Of a sample; 0 below two values.
  double StddevNs() const;
  // How many are in an interval of MediaPipe's TimeHistogram.
  int64_t InBucket(size_t bucket) const {
    return bucket < buckets_.size() ? buckets_[bucket] : 0;
  }

 private:
  uint64_t count_ = 0;
  int64_t total_ns_ = 0;
  int64_t max_ns_ = 0;
  double mean_ns_ = 0;
  double squares_ = 0;  // Of the distances from the mean.
  std::vector<int64_t> buckets_;
};

// One stream as one node reads it.
struct PacketInputFigures {
  const NameDef* stream = nullptr;
  PacketTimes wait;  // From the output to the PROCESS start that read it.
  std::optional<int64_t> longest_queue;
};

// The events of one type at one node.
struct PacketTypeFigures {
  PacketTypeInfo type;
  uint64_t started = 0;  // Tasks; or events, for a type that has no tasks.
  PacketTimes time;      // Of the completed ones.
};

// Nodes of one name are one node, also in different processes.
struct PacketNodeFigures {
  // Null if it has no such event.
  const PacketTypeFigures* Find(PacketType type) const;

  const NameDef* name = nullptr;  // Null for the input of the graph.
  std::deque<PacketTypeFigures> types;
  std::deque<PacketInputFigures> inputs;
  std::vector<const NameDef*> outputs;
  // The rest is about PROCESS tasks.
  PacketTimes input_latency;
  PacketTimes output_latency;
  HashSet<std::pair<const ProcessDef*, uint32_t>> threads;
};

struct PacketFigures {
  std::vector<PacketRow> Rows() const;

  std::deque<PacketNodeFigures> nodes;  // By first event.
  // Of all PROCESS tasks.
  int64_t first_start_ns = INT64_MAX;
  int64_t last_finish_ns = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_PACKETS_FIGURES_H_
