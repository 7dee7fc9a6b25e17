// What the reports say about a trace, gathered as its events stream by.

#ifndef RINGTRACE_CORE_STATS_STATISTICS_H_
#define RINGTRACE_CORE_STATS_STATISTICS_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "core/model/sink.h"
#include "core/stats/by_slot.h"
#include "core/stats/detail_stats.h"
#include "core/stats/held_runs.h"
#include "core/stats/histogram.h"
#include "core/stats/use_stats.h"

namespace ringtrace::internal {

// Of spans for which counts() holds. Times are nanoseconds.
struct SpanStats {
  void Add(const SpanEvent& span) {
    durations.Add(span.duration_ns());
    AddAllButDuration(span);
  }
  void AddAllButDuration(const SpanEvent& span) {
    self_ns = SaturatingAdd(self_ns, span.self_ns);
    use.Add(span);
    if (span.sampled && span.after.minflt >= span.before.minflt) {
      ++sampled;
      faults += span.after.minflt - span.before.minflt;
    }
  }

  int64_t self_ns = 0;
  UseStats use;
  Histogram durations;
  // In files of 0.1.0 and ONE: how many spans had the whole process sampled at
  // both edges, and its page faults in those.
  uint64_t sampled = 0;
  uint64_t faults = 0;
};

// An amount of work, and the time of those spans whose amount is known.
struct Rate {
  void Add(double more, int64_t more_ns) {
    amount += more;
    ns = SaturatingAdd(ns, more_ns);
  }
  uint64_t Whole() const {
    return static_cast<uint64_t>(std::min(amount, 0x1p63));
  }
  // None if no time is known.
  std::optional<double> PerSecond() const {
    if (ns <= 0) return std::nullopt;
    return amount * 1e9 / static_cast<double>(ns);
  }

  double amount = 0;
  int64_t ns = 0;
};

struct SessionStats {
  uint64_t warmups = 0;
  // Of the outermost runs. The session's time is the total of `details`.
  Histogram runs;
  DetailStats details;
  UseStats use;
};

struct CounterStats {
  using Value = std::variant<int64_t, double>;

  void Add(int64_t ns, Value value);
  double Mean() const;

  const ProcessDef* process = nullptr;
  const NameDef* name = nullptr;
  bool builtin = false;
  // NaN and infinite values are counted here, and enter nothing below.
  uint64_t not_finite = 0;
  uint64_t count = 0;
  Value min;
  Value max;
  Value last;
  int64_t last_ns = 0;
  // If not 0, the counter is a level that is read this often, but more seldom
  // in silence. For the mean, the readings left out repeat the one before.
  int64_t period_ns = 0;
  double weight = 0;
  double scaled_sum = 0;  // Times 2^-64, so that it cannot overflow.
};

class Statistics final : public Sink {
 public:
  void OnSpan(const SpanEvent& span) override;
  // For an op or a run that is `averaged`.
  void OnAverage(const SpanEvent& span);
  void OnCounter(const CounterEvent& counter) override;

  // Null if no such span has been counted.
  const SessionStats* Of(const SessionDef& session) const {
    return sessions_.Find(session.slot);
  }
  const SpanStats* Of(const SubgraphDef& subgraph) const {
    const bool cold = DetailsOf(subgraph) == nullptr && UsesColdRuns(subgraph);
    return (cold ? cold_subgraphs_ : subgraphs_).Find(subgraph.slot);
  }
  const SpanStats* Of(const OpDef& op) const {
    return (UsesColdRuns(*op.subgraph) ? cold_ops_ : ops_).Find(op.slot);
  }
  const SpanStats* Of(const NameDef& scope) const {
    return scopes_.Find(scope.slot);
  }

  // Null unless it has had outermost runs, and not all were of full detail.
  const DetailStats* DetailsOf(const SubgraphDef& subgraph) const {
    const DetailStats* details = details_.Find(subgraph.slot);
    return details != nullptr && details->partial() ? details : nullptr;
  }
  // Whether it has had counted runs that were nested in none of its session's.
  bool IsOutermost(const SubgraphDef& subgraph) const {
    return details_.Find(subgraph.slot) != nullptr;
  }
  const HeldRuns& held_runs() const { return held_runs_; }
  // What its ops' figures must be multiplied by to stand for all runs.
  double WeightOf(const SubgraphDef& subgraph) const {
    const DetailStats* details = DetailsAround(subgraph);
    return details != nullptr ? details->Weight() : 1;
  }

  // Of the runs that were given a number of items. It has the pace of those
  // that were not slowed.
  Rate Items(const SubgraphDef& subgraph) const;

  // One for each process and name, in the order of their first values. A user's
  // counter is apart from a built-in one of the same name.
  const std::vector<CounterStats>& counters() const { return counters_; }

 private:
  struct ItemRates {
    Rate all;
    Rate unslowed;
  };

  // Its own. If it runs only within other subgraphs, those of the outermost
  // one, or of its session if there are several.
  const DetailStats* DetailsAround(const SubgraphDef& subgraph) const;
  bool UsesColdRuns(const SubgraphDef& subgraph) const {
    const DetailStats* details = DetailsAround(subgraph);
    return details != nullptr && details->any_slowed() &&
           details->uses_cold_runs();
  }

  BySlot<SessionStats> sessions_;
  BySlot<SpanStats> subgraphs_;
  BySlot<DetailStats> details_;
  BySlot<const SubgraphDef*> roots_;  // Null if there are several.
  HeldRuns held_runs_;
  BySlot<ItemRates> items_;
  BySlot<SpanStats> ops_;
  // What was inside cold runs.
  BySlot<SpanStats> cold_subgraphs_;
  BySlot<SpanStats> cold_ops_;
  BySlot<SpanStats> scopes_;
  std::vector<CounterStats> counters_;
  BySlot<std::vector<size_t>> counters_by_name_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_STATISTICS_H_
