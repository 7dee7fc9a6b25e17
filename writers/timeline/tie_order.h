// Puts a span after a parent that began in the same tick. Spans arrive children
// first, but of two with equal times a viewer takes the first for the parent.

#ifndef RINGTRACE_WRITERS_TIMELINE_TIE_ORDER_H_
#define RINGTRACE_WRITERS_TIMELINE_TIE_ORDER_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/model/events.h"

namespace ringtrace::internal {

// A line need not wait long: a parent that comes much later is also longer, and
// so needs no help.
class TieOrder {
 public:
  // Half of what may be held.
  static constexpr size_t kGenerationBytes = size_t{128} * 1024;

  // The text of `span` is the end of `out`, from `start`. Takes it away if it
  // has to wait, or adds the lines that waited for it.
  void Arrange(const SpanEvent& span, std::string& out, size_t start) {
    if (span.tied || !groups_.empty()) HoldOrRelease(span, out, start);
  }

  // Releases what has waited since before the previous call.
  void Age(std::string& out);
  void ReleaseAll(std::string& out);

  size_t held_bytes() const { return held_bytes_; }

 private:
  struct Line {
    uint32_t depth;
    std::string text;
  };
  struct Group {
    uint64_t generation = 0;  // Of its first line.
    std::vector<Line> lines;
  };
  // Process, thread and begin.
  using Key = std::tuple<uint32_t, uint32_t, int64_t>;

  void HoldOrRelease(const SpanEvent& span, std::string& out, size_t start);
  // Releases lines deeper than `parent`, as far as no level is missing; or all,
  // if it is null.
  void Release(Group& group, const SpanEvent* parent, std::string& out);

  absl::flat_hash_map<Key, Group> groups_;
  uint64_t generation_ = 0;
  size_t held_bytes_ = 0;
  size_t young_bytes_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_TIMELINE_TIE_ORDER_H_
