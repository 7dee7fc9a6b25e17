// Finds which spans hold which, when only their times are known.

#ifndef RINGTRACE_CORE_MODEL_NESTING_H_
#define RINGTRACE_CORE_MODEL_NESTING_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include "core/model/events.h"
#include "core/model/span_series.h"

namespace ringtrace::internal {

inline constexpr uint32_t kNoSpan = std::numeric_limits<uint32_t>::max();
inline constexpr size_t kMaxSpanDepth = 4096;

// A span, or an instant, whose end is known along with its begin: it was read
// from a file, or the host reported it afterwards.
struct FinishedSpan {
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  uint32_t thread = 0;        // Its index in a list of threads.
  uint32_t id = kNoId;        // Of its name, op or subgraph, in the Directory.
  uint32_t run = 0;           // For an op or a run: an index in a list of runs.
  uint32_t device = kNoId;    // For kDevice.
  uint32_t source = 0;        // Its place in the file or the report.
  uint32_t parent = kNoSpan;  // Set by NestSpans, for kThread.
  SpanKind kind = SpanKind::kScope;
  Placement placement = Placement::kThread;
  Ending ending = Ending::kEnded;
  // Of spans with the same times, the lowest holds the others.
  uint8_t rank = 0;
  bool instant = false;
  // It is empty, and comes before longer spans that begin with it.
  bool early = false;
  // A device op that was reported after its run, and so is no part of it.
  bool late = false;
  // If not null, it stands for these ops or scopes, from the begin of the first
  // to the end of the last. Only for rules without slack.
  SpanSeries* series = nullptr;
};

struct NestingRules {
  // How far rounding may have moved an edge. A span that sticks out by no more
  // is moved back, and keeps its duration.
  int64_t slack_ns = 0;
  // Whether `inner`, which lies right on the end of `outer`, is still in it.
  // An op is always in its own run.
  std::function<bool(const FinishedSpan& outer, const FinishedSpan& inner)>
      holds_at_end = nullptr;
  size_t max_depth = kMaxSpanDepth;
};

// The spans that could not nest, and so were detached.
struct Misfits {
  uint64_t crossing = 0;  // They cross the end of another.
  // The begin of the first that lay deeper than `max_depth`.
  std::optional<int64_t> too_deep_ns;
};

// Replaces the series at `index` by its first span, and appends the others.
void TakeApart(size_t index, std::vector<FinishedSpan>& spans);

// Sorts by thread and begin, parents first, and sets each span's parent. A
// series that has another span's edge in it is replaced by its spans.
Misfits NestSpans(std::vector<FinishedSpan>& spans, const NestingRules& rules);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_NESTING_H_
