#include "core/model/nesting.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace ringtrace::internal {
namespace {

bool SpanHolds(const FinishedSpan& outer, const FinishedSpan& inner,
               const NestingRules& rules) {
  if (inner.end_ns > outer.end_ns + rules.slack_ns) return false;
  return inner.begin_ns < outer.end_ns ||
         (outer.kind == SpanKind::kRun && inner.kind == SpanKind::kOp &&
          outer.run == inner.run) ||
         (rules.holds_at_end && rules.holds_at_end(outer, inner));
}

// Moves each span back until it ends within its parent and before its next
// sibling.
void FitSpans(std::vector<FinishedSpan>& spans) {
  std::vector<uint32_t> last_child(spans.size(), kNoSpan);
  std::vector<uint32_t> previous(spans.size(), kNoSpan);
  std::vector<uint32_t> last_root(spans.back().thread + 1, kNoSpan);
  for (uint32_t i = 0; i < spans.size(); ++i) {
    const FinishedSpan& span = spans[i];
    if (span.placement != Placement::kThread) continue;
    previous[i] =
        std::exchange(span.parent == kNoSpan ? last_root[span.thread]
                                             : last_child[span.parent],
                      i);
  }
  const auto fit = [&](uint32_t last, int64_t begin_ns, int64_t end_ns) {
    for (uint32_t i = last; i != kNoSpan; i = previous[i]) {
      FinishedSpan& span = spans[i];
      const int64_t excess_ns = std::max<int64_t>(0, span.end_ns - end_ns);
      span.end_ns -= excess_ns;
      end_ns = span.begin_ns = std::max(begin_ns, span.begin_ns - excess_ns);
    }
  };
  for (const uint32_t last : last_root) {
    fit(last, 0, std::numeric_limits<int64_t>::max());
  }
  for (size_t i = 0; i < spans.size(); ++i) {
    fit(last_child[i], spans[i].begin_ns, spans[i].end_ns);
  }
}

// The indexes of the series that must be taken apart.
std::set<size_t> DisturbedSeries(const std::vector<FinishedSpan>& spans) {
  const auto place = [&spans](size_t i) {
    return std::pair(spans[i].thread, spans[i].begin_ns);
  };
  std::vector<size_t> series;
  for (size_t i = 0; i < spans.size(); ++i) {
    if (spans[i].series != nullptr) series.push_back(i);
  }
  std::set<size_t> disturbed;
  if (series.empty()) return disturbed;
  std::sort(series.begin(), series.end(),
            [&place](size_t a, size_t b) { return place(a) < place(b); });
  size_t latest = series[0];  // The one that ends last, so far on its thread.
  for (const size_t i : series) {
    const bool together = spans[i].thread == spans[latest].thread;
    if (i != latest && together && spans[i].begin_ns < spans[latest].end_ns) {
      disturbed.insert({i, latest});
    }
    if (!together || spans[i].end_ns > spans[latest].end_ns) latest = i;
  }
  for (const FinishedSpan& span : spans) {
    if (span.series != nullptr) continue;
    for (const int64_t ns : {span.begin_ns, span.end_ns}) {
      const auto after = std::partition_point(
          series.begin(), series.end(),
          [&](size_t i) { return place(i) <= std::pair(span.thread, ns); });
      if (after == series.begin()) continue;
      const FinishedSpan& near = spans[after[-1]];
      if (near.thread == span.thread &&
          ((near.begin_ns < ns && ns < near.end_ns) ||
           (near.begin_ns <= span.begin_ns && span.end_ns <= near.end_ns))) {
        disturbed.insert(after[-1]);
      }
    }
  }
  return disturbed;
}

}  // namespace

void TakeApart(size_t index, std::vector<FinishedSpan>& spans) {
  FinishedSpan span = spans[index];
  SpanSeries::Reader reader(*std::exchange(span.series, nullptr),
                            span.begin_ns);
  reader.Next(span);
  spans[index] = span;
  while (reader.Next(span)) spans.push_back(span);
}

Misfits NestSpans(std::vector<FinishedSpan>& spans, const NestingRules& rules) {
  for (const size_t index : DisturbedSeries(spans)) TakeApart(index, spans);
  std::sort(spans.begin(), spans.end(),
            [](const FinishedSpan& a, const FinishedSpan& b) {
              return std::tie(a.thread, a.begin_ns, b.early, b.end_ns, a.rank,
                              a.source) < std::tie(b.thread, b.begin_ns,
                                                   a.early, a.end_ns, b.rank,
                                                   b.source);
            });
  Misfits misfits;
  bool fits = true;
  std::vector<uint32_t> open;
  for (uint32_t i = 0; i < spans.size(); ++i) {
    FinishedSpan& span = spans[i];
    if (i > 0 && spans[i - 1].thread != span.thread) open.clear();
    for (; span.placement == Placement::kThread && !open.empty();
         open.pop_back()) {
      const FinishedSpan& outer = spans[open.back()];
      if (SpanHolds(outer, span, rules)) {
        span.parent = open.back();
        fits = fits && span.end_ns <= outer.end_ns;
        break;
      }
      if (span.begin_ns < outer.end_ns - rules.slack_ns) {
        span.placement = Placement::kDetached;
        if (span.ending == Ending::kEnded) ++misfits.crossing;
        break;
      }
      fits = fits && span.begin_ns >= outer.end_ns;
    }
    if (span.placement != Placement::kThread || span.instant) continue;
    if (open.size() < rules.max_depth) {
      open.push_back(i);
    } else {
      span.placement = Placement::kDetached;
      span.parent = kNoSpan;
      if (!misfits.too_deep_ns) misfits.too_deep_ns = span.begin_ns;
    }
  }
  if (!fits) FitSpans(spans);
  return misfits;
}

}  // namespace ringtrace::internal
