// Orders the packets of a timeline so that Perfetto nests them rightly. It
// sorts by time, keeps the file's order among equal times, and gives each end
// to the latest open begin of its track. So at any one time the ends of earlier
// spans must come first, then the begins, a parent's before its children's.
// Spans arrive the other way round: when they end, children first.

#ifndef RINGTRACE_WRITERS_TIMELINE_PERFETTO_ORDER_H_
#define RINGTRACE_WRITERS_TIMELINE_PERFETTO_ORDER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/strings/string_view.h"
#include "core/model/events.h"

namespace ringtrace::internal {

class PacketOrder {
 public:
  // For packets that keep the order of their arrival.
  std::string& early() { return early_; }
  // For those that follow all early ones, of a run that is delivered late too.
  std::string& late() { return late_; }

  // Takes the two packets of `span`. It may change `begin`.
  void Add(const SpanEvent& span, std::string& begin, absl::string_view end);

  // Stops waiting for parents. One that still comes is drawn wrongly, unless
  // it is in another file.
  void ReleaseHeld();

  // All that is ready, for the caller to write and clear.
  std::string& Join();

  size_t ready_bytes() const { return early_.size() + late_.size(); }
  size_t held_bytes() const { return held_bytes_; }

 private:
  // Reached only by spans whose parents were refused or left their thread.
  static constexpr size_t kMaxHeldBytes = size_t{4} << 20;

  // All packets of a tied span and its children at the time of its begin.
  struct Opening {
    uint32_t depth;
    std::string packets;
  };

  std::string early_;
  std::string late_;
  // By process, thread and begin.
  absl::btree_map<std::tuple<uint32_t, uint32_t, int64_t>, std::vector<Opening>>
      held_;
  size_t held_bytes_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TIMELINE_PERFETTO_ORDER_H_
