// Puts a span after a parent that began in the same tick. Spans arrive children
// first, but of two with equal times a viewer takes the first for the parent.
// So the bytes of such a child wait here, in whatever format, for the parent's.

#ifndef RINGTRACE_WRITERS_TIMELINE_TIE_ORDER_H_
#define RINGTRACE_WRITERS_TIMELINE_TIE_ORDER_H_

#include <cstddef>
#include <cstdint>
#include <list>
#include <string>
#include <tuple>

#include "absl/container/btree_map.h"
#include "absl/strings/string_view.h"
#include "core/model/events.h"

namespace ringtrace::internal {

class TieOrder {
 public:
  // A parent may never come, if it was refused or left its thread. Past
  // `max_held_bytes`, spans are released without theirs.
  explicit TieOrder(size_t max_held_bytes) : max_held_bytes_(max_held_bytes) {}

  static bool MustWait(const SpanEvent& span) {
    return span.tied && span.placement == Placement::kThread;
  }

  // The bytes of `span` are the end of `out`, from `start`. Adds those of the
  // children that waited for it, and then `closing`. Takes them all away again
  // if it must wait itself.
  void Arrange(const SpanEvent& span, std::string& out, size_t start,
               absl::string_view closing = {}) {
    if (span.tied || !held_.empty() || !closing.empty()) {
      HoldOrRelease(span, out, start, closing);
    }
  }

  // Releases what has waited since before the previous call.
  void ReleaseOld(std::string& out);
  void ReleaseAll(std::string& out);

  size_t held_bytes() const { return held_bytes_; }

 private:
  // Siblings, each followed by its descendants.
  struct Held {
    uint64_t generation = 0;  // Of the piece that has waited longest.
    // A list, so that a parent takes it over at no cost however deep it is.
    std::list<std::string> pieces;
  };
  // Process, thread, begin and depth.
  using Key = std::tuple<uint32_t, uint32_t, int64_t, uint32_t>;

  void HoldOrRelease(const SpanEvent& span, std::string& out, size_t start,
                     absl::string_view closing);
  void Release(const Held& held, std::string& out);

  const size_t max_held_bytes_;
  // Sorted, so that spans without parents still go out the shallowest first.
  absl::btree_map<Key, Held> held_;
  uint64_t generation_ = 0;  // Counts the calls of ReleaseOld.
  size_t held_bytes_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TIMELINE_TIE_ORDER_H_
