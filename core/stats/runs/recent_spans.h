// What has ended lately, on any thread. Only time says what was inside a frame,
// and so this is looked through when one ends.

#ifndef RINGTRACE_CORE_STATS_RUNS_RECENT_SPANS_H_
#define RINGTRACE_CORE_STATS_RUNS_RECENT_SPANS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "core/model/events.h"
#include "core/stats/runs/kept_run.h"

namespace ringtrace::internal {

// The last items with a `begin_ns` and an `end_ns`. They come nearly in the
// order of their ends.
template <typename Item>
class Recent {
 public:
  explicit Recent(size_t capacity) : capacity_(capacity) {}

  void Add(const Item& item) {
    latest_end_ns_ = std::max(latest_end_ns_, item.end_ns);
    if (entries_.size() < capacity_)
      return entries_.push_back({item, latest_end_ns_});
    lost_until_ns_ = entries_[oldest_].latest_end_ns;
    entries_[oldest_] = {item, latest_end_ns_};
    if (++oldest_ == capacity_) oldest_ = 0;
  }

  // Whether it has all that ended after `ns`.
  bool IsWholeSince(int64_t ns) const { return lost_until_ns_ <= ns; }

  // Visits those that ended after `ns`, among the last `most`, the latest
  // first.
  template <typename Visit>
  void Since(int64_t ns, Visit visit,
             size_t most = std::numeric_limits<size_t>::max()) const {
    size_t at = oldest_;
    for (size_t left = std::min(most, entries_.size()); left > 0; --left) {
      at = (at == 0 ? entries_.size() : at) - 1;
      if (entries_[at].latest_end_ns <= ns) return;
      if (entries_[at].item.end_ns > ns) visit(entries_[at].item);
    }
  }

  // Forgets all, and that there was any before `ns`.
  void Restart(int64_t ns) {
    entries_.clear();
    oldest_ = 0;
    latest_end_ns_ = 0;
    lost_until_ns_ = ns;
  }

 private:
  struct Entry {
    Item item;
    int64_t latest_end_ns;  // Of it and those before it.
  };

  const size_t capacity_;
  std::vector<Entry> entries_;
  size_t oldest_ = 0;
  int64_t latest_end_ns_ = 0;
  int64_t lost_until_ns_ = 0;
};

struct RecentSpan : KeptSpan {
  uint64_t root;  // Its run's, or 0.
  Detail detail;
};

class RecentSpans {
 public:
  // Without this it keeps only outermost runs, which is cheap.
  void KeepAll(int64_t from_ns) {
    if (!keeps_all_) inner_.Restart(from_ns);
    keeps_all_ = true;
  }

  void OnSpan(const SpanEvent& span) {
    const bool is_root = span.kind == SpanKind::kRun && span.run->outermost();
    if (is_root || keeps_all_) Add(span, is_root);
  }
  void OnOffCore(const OffCoreEvent& off);

  const Recent<RecentSpan>& runs() const { return runs_; }
  // All other spans, or null if some that ended after `ns` are missing.
  const Recent<RecentSpan>* InnerSince(int64_t ns) const {
    return keeps_all_ && inner_.IsWholeSince(ns) ? &inner_ : nullptr;
  }

  // The times off the core, during `span`, of its thread and of those in the
  // runs whose serials are `roots`, which are sorted.
  std::vector<KeptAbsence> AbsencesIn(const SpanEvent& span,
                                      const std::vector<uint64_t>& roots) const;

 private:
  void Add(const SpanEvent& span, bool is_root);
  void Follow(const ProcessDef* process);

  bool keeps_all_ = false;
  const ProcessDef* process_ = nullptr;
  Recent<RecentSpan> runs_{2048};
  Recent<RecentSpan> inner_{32768};
  Recent<KeptAbsence> absences_{2048};
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_RUNS_RECENT_SPANS_H_
