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

OpenRun& OpenRuns::LookUp(uint64_t serial, Recent& recent) {
  std::unique_ptr<OpenRun>& run = open_[serial];
  if (!run) {
    if (spare_.empty()) spare_.push_back(std::make_unique<OpenRun>());
    run = std::move(spare_.back());
    spare_.pop_back();
  }
  recent = {serial, run.get()};
  return *run;
}

bool OpenRuns::Store(OpenRun& run, const SpanEvent& span, bool own_op,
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

void OpenRuns::AddToRoot(OpenRun& root, const SpanEvent& span, bool own_op) {
  if (Store(root, span, own_op, detailed_) || !InSelfTimes(span)) return;
  if (root.left_out.size() == root.left_out.capacity()) Compact(root.left_out);
  // Field by field: a copy of a temporary would wait for its stores.
  OpTime& row = root.left_out.emplace_back();
  row.op = span.op;
  row.ns = span.self_ns;
}

void OpenRuns::Add(const SpanEvent& span) {
  const RunInfo& run = *span.run;
  if (run.warmup) return;
  const bool own_op =
      span.kind == SpanKind::kOp && span.counts() && !run.delivered;
  if (run.outermost()) {
    if (span.kind == SpanKind::kRun || run.delivered) return;
    return AddToRoot(Open(run.serial, recent_root_), span, own_op);
  }
  if (own_op) Store(Open(run.serial, recent_nested_), span, true, false);
  if (run.root == recent_root_.serial || RootTakesSpans(run)) {
    AddToRoot(Open(run.root, recent_root_), span, false);
  }
}

bool OpenRuns::RootTakesSpans(const RunInfo& nested) {
  if (open_.contains(nested.root)) return true;
  if (nested.delivered || ClosedRoot(nested.root) == nested.root) return false;
  // The root may have ended long ago, so only this bounds such entries.
  if (open_.size() < kMaxRuns) return true;
  too_many_ = true;
  return false;
}

void OpenRuns::Compact(std::vector<OpTime>& rows) const {
  // A loop repeats its ops, so a long run need not take more room.
  constexpr size_t kSumFrom = 4096;
  if (rows.size() < kSumFrom && open_.size() <= kFewOpenRuns) return;
  SumByOp(rows);
  rows.reserve(2 * rows.size());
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
  if (run.outermost()) ClosedRoot(run.serial) = run.serial;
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
