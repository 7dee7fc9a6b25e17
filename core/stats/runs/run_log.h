// A few whole runs of each subgraph, op by op.

#ifndef RINGTRACE_CORE_STATS_RUNS_RUN_LOG_H_
#define RINGTRACE_CORE_STATS_RUNS_RUN_LOG_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/model/sink.h"
#include "core/stats/by_slot.h"

namespace ringtrace::internal {

struct LoggedSpan {
  LoggedSpan() = default;
  explicit LoggedSpan(const SpanEvent& span)
      : op(span.op),
        begin_ns(span.begin_ns),
        duration_ns(span.duration_ns()),
        before(span.before),
        after(span.after) {}
  const OpDef* op = nullptr;  // Null for a run.
  int64_t begin_ns = 0;
  int64_t duration_ns = 0;
  Usage before;
  Usage after;
};

struct LoggedRun {
  RunInfo info;
  LoggedSpan span;
  std::vector<LoggedSpan> ops;  // By start.
  uint64_t cut_ops = 0;         // Left out at a limit on rows.
};

// Keeps the first `keep` counted runs of each subgraph, and the `keep` slowest
// of the rest.
class RunLog final : public Sink {
 public:
  static constexpr size_t kMaxRowsPerRun = 10000;
  // Outermost and nested runs each have this many, so that loop bodies, which
  // end first, leave room for the graphs around them. A run is a row too.
  static constexpr size_t kMaxKeptRows = 50000;
  // For the runs that have not ended yet.
  static constexpr size_t kMaxOpenRows = 200000;

  explicit RunLog(uint64_t keep) : keep_(keep) {}

  void OnSpan(const SpanEvent& span) override;

  // By session, subgraph and number. Valid until the next event.
  std::vector<const LoggedRun*> Runs() const;
  uint64_t keep() const { return keep_; }
  // How many runs were counted, kept or not.
  uint64_t seen() const { return seen_; }
  // Whether a run that should have been kept was not, at kMaxKeptRows.
  bool full() const { return full_; }

 private:
  struct OpenRun {
    std::vector<LoggedSpan> ops;
    uint64_t cut_ops = 0;
  };
  // Heaps, with the run that is the next to go on top.
  struct Kept {
    std::vector<LoggedRun> first;
    std::vector<LoggedRun> slowest;
  };

  OpenRun& Find(uint64_t serial);
  bool Grow(OpenRun& run);
  void EndRun(const SpanEvent& span);
  void Offer(const SpanEvent& span, const OpenRun& open);
  // Counts the rows of a run that is to replace `leaving`, if they fit.
  bool MakeRoom(const RunInfo& run, size_t ops, const LoggedRun* leaving);

  uint64_t keep_;
  uint64_t seen_ = 0;
  bool full_ = false;
  absl::flat_hash_map<uint64_t, std::unique_ptr<OpenRun>> open_;
  std::vector<std::unique_ptr<OpenRun>> spare_;
  size_t open_capacity_ = 0;  // In rows, of open_ and spare_.
  uint64_t current_serial_ = 0;
  OpenRun* current_ = nullptr;
  BySlot<Kept> kept_;
  std::array<size_t, 2> kept_rows_ = {};  // Nested, outermost.
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_RUNS_RUN_LOG_H_
