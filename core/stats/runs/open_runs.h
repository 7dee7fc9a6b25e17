// The spans in each run that has not ended yet. Only a run's end tells whether
// it is worth keeping, so its spans wait here until then, and RunLog, SlowRuns
// and History copy what they want.

#ifndef RINGTRACE_CORE_STATS_RUNS_OPEN_RUNS_H_
#define RINGTRACE_CORE_STATS_RUNS_OPEN_RUNS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/model/events.h"
#include "core/record/hash_map.h"

namespace ringtrace::internal {

// What a table says of a run or an op.
struct LoggedSpan {
  explicit LoggedSpan(const SpanEvent& span)
      : op(span.op),
        begin_ns(span.begin_ns),
        duration_ns(span.duration_ns()),
        before(span.before),
        after(span.after) {}

  const OpDef* op;  // Null for a run or a scope.
  int64_t begin_ns;
  int64_t duration_ns;
  Usage before;
  Usage after;
};

// What a chart needs besides, to name a span and put it on a track.
struct SpanDetail {
  explicit SpanDetail(const SpanEvent& span)
      : thread(*span.thread),
        subgraph(span.run != nullptr ? span.run->subgraph : nullptr),
        name(span.name),
        depth(span.depth),
        kind(span.kind),
        placement(span.placement),
        ending(span.ending) {}

  ThreadInfo thread;
  const SubgraphDef* subgraph;
  const NameDef* name;
  uint32_t depth;
  SpanKind kind;
  Placement placement;
  Ending ending;
};

struct OpTime {
  const OpDef* op = nullptr;  // Null for the time between ops.
  int64_t ns = 0;
};

// A nested run has only its own ops. An outermost run has all that is in it:
// ops, nested runs and their ops, and scopes.
struct OpenRun {
  struct Span : LoggedSpan {
    Span(const SpanEvent& span, bool own);

    int64_t self_ns;
    bool own_op;  // An op of this very run, and one that counts.
    bool in_self_times;
  };

  // Of an outermost run that has just ended with `self_ns` of its own: one row
  // for each op, sorted by pointer. No limit leaves any time out.
  std::vector<OpTime> SelfTimes(int64_t self_ns) const;

  std::vector<Span> spans;  // As they ended.
  // Of the first of `spans`. No span before the last of these was left out.
  std::vector<SpanDetail> details;
  std::vector<OpTime> left_out;  // All that remains of the other spans.
  uint64_t seen = 0;             // Spans, whether left out or not.
  size_t own_ops = 0;            // Among `spans`.
  uint64_t cut_ops = 0;          // Own ops that were left out.
};

// Lists are recycled, so that a steady flow of runs allocates nothing.
class OpenRuns {
 public:
  static constexpr size_t kMaxOpsPerRun = 10000;
  static constexpr size_t kMaxDetailsPerRun = 20000;
  // Of all open runs together.
  static constexpr size_t kMaxSpans = 200000;
  static constexpr size_t kMaxDetails = 100000;
  static constexpr size_t kMaxRuns = 16384;

  // Unless `detailed`, only the runs' own ops are stored whole.
  explicit OpenRuns(bool detailed) : detailed_(detailed) {}

  // Adds `span`, which has a run, to the runs around it. It is flattened
  // because calls would cost the flusher as much as the work, for each op.
  [[gnu::flatten]] void Add(const SpanEvent& span);
  // Valid until the next Add or Close.
  const OpenRun& Of(const RunInfo& run) const;
  void Close(const RunInfo& run);

  // If so, an outermost run may lack nested spans that `seen` does not count.
  bool too_many() const { return too_many_; }

 private:
  struct Recent {
    uint64_t serial = 0;
    OpenRun* run = nullptr;
  };

  OpenRun& Open(uint64_t serial, Recent& recent) {
    return recent.serial == serial ? *recent.run : LookUp(serial, recent);
  }
  void AddToRoot(OpenRun& root, const SpanEvent& span, bool own_op);
  // Returns false if `span` was left out.
  bool Store(OpenRun& run, const SpanEvent& span, bool own_op, bool detailed);

  // The rare paths of Add.
  [[gnu::noinline]] OpenRun& LookUp(uint64_t serial, Recent& recent);
  [[gnu::noinline]] bool RootTakesSpans(const RunInfo& nested);
  [[gnu::noinline]] bool Grow(OpenRun& run);
  [[gnu::noinline]] void Compact(std::vector<OpTime>& rows) const;
  uint64_t& ClosedRoot(uint64_t serial) {
    return closed_roots_[static_cast<size_t>(serial % closed_roots_.size())];
  }

  const bool detailed_;
  HashMap<uint64_t, std::unique_ptr<OpenRun>> open_;  // By serial.
  std::vector<std::unique_ptr<OpenRun>> spare_;
  const OpenRun empty_ = {};
  // These save a look-up for each op.
  Recent recent_root_;
  Recent recent_nested_;
  // Serials of outermost runs that ended lately, each at its remainder. A
  // nested run can outlive its root, and must not open it again for good.
  std::array<uint64_t, 256> closed_roots_ = {};
  size_t capacity_ = 0;  // In spans, of open_ and spare_.
  size_t details_ = 0;
  bool too_many_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_RUNS_OPEN_RUNS_H_
