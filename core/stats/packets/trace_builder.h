// Makes MediaPipe's GraphTrace from a window of recent packet events.

#ifndef RINGTRACE_CORE_STATS_PACKETS_TRACE_BUILDER_H_
#define RINGTRACE_CORE_STATS_PACKETS_TRACE_BUILDER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "core/model/packet_event.h"
#include "core/record/hash_map.h"
#include "core/stats/packets/recent_map.h"

namespace ringtrace::internal {

// MediaPipe's messages. Times are microseconds after base_time, and timestamps
// are relative to base_timestamp, special ones too.
struct StreamTrace {
  std::optional<int64_t> start_time;
  std::optional<int64_t> finish_time;
  int64_t packet_timestamp = 0;
  int64_t stream_id = 0;
  std::optional<int64_t> event_data;
};

struct CalculatorTrace {
  int64_t node_id = 0;  // -1 for the input of the graph.
  std::optional<int64_t> input_timestamp;
  int64_t event_type = 0;
  std::optional<int64_t> start_time;
  std::optional<int64_t> finish_time;
  std::vector<StreamTrace> input_trace;
  std::vector<StreamTrace> output_trace;
  int64_t thread_id = 0;
};

struct GraphTrace {
  int64_t base_time = 0;  // Unix time.
  int64_t base_timestamp = 0;
  std::vector<CalculatorTrace> calculator_trace;
};

// Arguments are in the nanoseconds of events. The first build fixes the bases,
// and ids last from one build to the next.
class PacketTraceBuilder {
 public:
  explicit PacketTraceBuilder(size_t capacity) : capacity_(capacity) {}

  // Returns false if the oldest event had to make room.
  bool Add(const PacketEvent& event);
  void ForgetBefore(int64_t ns);
  // Empty if the window is.
  std::optional<int64_t> EarliestNs() const;

  // A record for each task among the events in [begin, end), and for each event
  // of a type that has no tasks.
  GraphTrace CreateTrace(int64_t begin_ns, int64_t end_ns);
  // A record for each of those events.
  GraphTrace CreateLog(int64_t begin_ns, int64_t end_ns);
  // One more than the greatest input timestamp, or than kTimestampMin, up to
  // the first event at or after `ns`.
  int64_t TimestampAfter(int64_t ns) const;

  // By id. Stream 0 is null.
  const std::vector<const NameDef*>& nodes() const { return nodes_.names; }
  const std::vector<const NameDef*>& streams() const { return streams_.names; }

 private:
  // Of threads and of data. One that is forgotten gets a new id if it returns.
  static constexpr size_t kMaxIds = 65536;

  struct Event {
    PacketEvent packet;  // Without its thread, run and op.
    const ProcessDef* process;
    int64_t unix_us;
    int64_t thread_id;
  };
  struct NameIds {
    int64_t Of(const NameDef* name);

    std::vector<const NameDef*> names;
    HashMap<const NameDef*, int64_t> ids;
  };
  template <typename Key>
  using Ids = RecentMap<Key, std::monostate>;

  // From 1.
  template <typename Key>
  static int64_t IdOf(const Key& key, Ids<Key>& ids);

  // Also fixes the bases, and gives them to `trace`.
  std::vector<const Event*> Select(int64_t begin_ns, int64_t end_ns,
                                   GraphTrace& trace);
  int64_t TimeOf(const Event& event) const;
  CalculatorTrace HeadOf(const Event& event);
  CalculatorTrace LogOf(const Event& event);
  StreamTrace StreamOf(const Event& event, bool with_data);

  const size_t capacity_;
  std::deque<Event> window_;
  bool has_bases_ = false;
  int64_t base_time_ = 0;
  int64_t base_timestamp_ = 0;
  NameIds nodes_;
  NameIds streams_ = {{nullptr}, {}};
  Ids<std::pair<const ProcessDef*, uint32_t>> threads_;
  Ids<int64_t> data_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_PACKETS_TRACE_BUILDER_H_
