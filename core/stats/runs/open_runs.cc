#include "core/stats/runs/open_runs.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "core/stats/histogram.h"

namespace ringtrace::internal {
namespace {

// Up to this many runs, memory is spent to save time.
constexpr size_t kFewOpenRuns = 1024;

// A scope's time is also its run's, and so is that of an op that comes late.
bool InSelfTimes(const SpanEvent& span) {
  return span.kind != SpanKind::kScope && !span.run->delivered;
}

// Leaves one row for each op.
void SumByOp(std::vector<OpTime>& rows) {
  std::sort(rows.begin(), rows.end(), [](const OpTime& a, const OpTime& b) {
    return std::less<>()(a.op, b.op);
  });
  size_t kept = 0;
  for (const OpTime& row : rows) {
    if (kept > 0 && rows[kept - 1].op == row.op) {
      rows[kept - 1].ns = SaturatingAdd(rows[kept - 1].ns, row.ns);
    } else {
      rows[kept++] = row;
    }
  }
  rows.resize(kept);
}

}  // namespace

OpenRun::Span::Span(const SpanEvent& span, bool own)
    : LoggedSpan(span),
      self_ns(span.self_ns),
      own_op(own),
      in_self_times(InSelfTimes(span)) {}

std::vector<OpTime> OpenRun::SelfTimes(int64_t self_ns) const {
  std::vector<OpTime> rows;
  rows.reserve(left_out.size() + spans.size() + 1);
  rows.assign(left_out.begin(), left_out.end());
  for (const Span& span : spans) {
    if (span.in_self_times) rows.push_back({span.op, span.self_ns});
  }
  rows.push_back({nullptr, self_ns});
  SumByOp(rows);
  rows.shrink_to_fit();
  return rows;
}

inline OpenRun& OpenRuns::Open(uint64_t serial, Recent& recent) {
  if (recent.serial == serial) return *recent.run;
  std::unique_ptr<OpenRun>& run = open_[serial];
  if (!run) {
    if (spare_.empty()) spare_.push_back(std::make_unique<OpenRun>());
    run = std::move(spare_.back());
    spare_.pop_back();
  }
  recent = {serial, run.get()};
  return *run;
}

inline bool OpenRuns::Store(OpenRun& run, const SpanEvent& span, bool own_op,
                            bool detailed) {
  const bool for_table = own_op && run.own_ops < kMaxOpsPerRun;
  const bool for_chart = detailed && run.details.size() == run.seen &&
                         run.seen < kMaxDetailsPerRun && details_ < kMaxDetails;
  const bool stored = (for_table || for_chart) &&
                      (run.spans.size() < run.spans.capacity() || Grow(run));
  ++run.seen;
  if (stored && for_table) {
    ++run.own_ops;
  } else if (own_op) {
    ++run.cut_ops;
  }
  if (!stored) return false;
  run.spans.emplace_back(span, for_table);
  if (for_chart) {
    run.details.emplace_back(span);
    ++details_;
  }
  return true;
}

void OpenRuns::Add(const SpanEvent& span) {
  const RunInfo& run = *span.run;
  if (run.warmup) return;
  const bool own_op =
      span.kind == SpanKind::kOp && span.counts() && !run.delivered;
  OpenRun* root = nullptr;
  if (!run.outermost()) {
    if (own_op) Store(Open(run.serial, recent_nested_), span, true, false);
    root = RootOf(run);
  } else if (span.kind != SpanKind::kRun && !run.delivered) {
    root = &Open(run.serial, recent_root_);
  }
  if (root && !Store(*root, span, own_op && run.outermost(), detailed_)) {
    KeepSelfTime(*root, span);
  }
}

OpenRun* OpenRuns::RootOf(const RunInfo& nested) {
  const uint64_t root = nested.root;
  if (root != recent_root_.serial && !open_.contains(root)) {
    const auto place = static_cast<size_t>(root % closed_roots_.size());
    if (nested.delivered || closed_roots_[place] == root) return nullptr;
    // Its end may have passed long ago, so only this bounds such entries.
    if (open_.size() >= kMaxRuns) {
      too_many_ = true;
      return nullptr;
    }
  }
  return &Open(root, recent_root_);
}

void OpenRuns::KeepSelfTime(OpenRun& root, const SpanEvent& span) const {
  if (!InSelfTimes(span)) return;
  // A loop repeats its ops, so a long run need not take more room.
  std::vector<OpTime>& rows = root.left_out;
  if (rows.size() == rows.capacity() &&
      (rows.size() >= 4096 || open_.size() > kFewOpenRuns)) {
    SumByOp(rows);
    rows.reserve(2 * rows.size());
  }
  // Field by field: a copy of a temporary would wait for its stores.
  OpTime& row = rows.emplace_back();
  row.op = span.op;
  row.ns = span.self_ns;
}

bool OpenRuns::Grow(OpenRun& run) {
  const size_t before = run.spans.capacity();
  const size_t wanted = before < kMaxOpsPerRun
                            ? std::clamp<size_t>(2 * before, 8, kMaxOpsPerRun)
                            : before + kMaxOpsPerRun;
  while (capacity_ + wanted - before > kMaxSpans) {
    if (spare_.empty()) return false;
    capacity_ -= spare_.back()->spans.capacity();
    spare_.pop_back();
  }
  run.spans.reserve(wanted);
  if (detailed_) run.details.reserve(std::min(wanted, kMaxDetailsPerRun));
  capacity_ += run.spans.capacity() - before;
  return true;
}

const OpenRun& OpenRuns::Of(const RunInfo& run) const {
  const auto found = open_.find(run.serial);
  return found == open_.end() ? empty_ : *found->second;
}

void OpenRuns::Close(const RunInfo& run) {
  if (run.outermost()) {
    closed_roots_[static_cast<size_t>(run.serial % closed_roots_.size())] =
        run.serial;
  }
  auto entry = open_.extract(run.serial);
  if (!entry) return;
  (run.outermost() ? recent_root_ : recent_nested_) = {};
  OpenRun& closed = *entry.mapped();
  details_ -= closed.details.size();
  if (spare_.size() == kFewOpenRuns) {
    capacity_ -= closed.spans.capacity();
    return;
  }
  closed.spans.clear();
  closed.details.clear();
  closed.left_out.clear();
  closed.seen = closed.cut_ops = 0;
  closed.own_ops = 0;
  spare_.push_back(std::move(entry.mapped()));
}

}  // namespace ringtrace::internal
