#include "core/stats/detail_stats.h"

#include <algorithm>

namespace ringtrace::internal {

void DetailStats::Add(const SpanEvent& run, Histogram& latency) {
  const Detail detail = run.run->detail;
  const int64_t ns = run.duration_ns();
  if (detail == Detail::kSlowed) {
    if (slowed_++ == count_) latency.Add(ns);
    if (!run.run->cold()) warm_and_slowed_.Add(ns);
  } else {
    if (all_slowed()) latency = {};
    latency.Add(ns);
  }
  ++count_;
  total_ns_ = SaturatingAdd(total_ns_, ns);
  if (detail == Detail::kFull) ++full_;
  // A hook may have failed to give any op.
  if (detail == Detail::kNone ||
      (detail == Detail::kSlowed && run.self_ns >= ns))
    return;
  WithOps& sums = run.run->cold() ? cold_ : warm_;
  ++sums.count;
  sums.ns = SaturatingAdd(sums.ns, ns);
  sums.in_ops_ns =
      SaturatingAdd(sums.in_ops_ns, std::max<int64_t>(ns - run.self_ns, 0));
}

void DetailStats::AddAverage(const SpanEvent& run) {
  count_ += run.averaged;
  full_ += run.averaged;
  total_ns_ = SaturatingAdd(total_ns_, run.duration_ns() * run.averaged);
}

double DetailStats::Weight() const {
  const WithOps& sums = Detailed();
  if (!partial() || sums.in_ops_ns == 0) return 1;
  const auto total_ns = static_cast<double>(total_ns_);
  // Where runs differ in size, those with ops may have been short ones.
  const double weight =
      std::max(static_cast<double>(count_) / static_cast<double>(sums.count),
               total_ns / static_cast<double>(sums.ns));
  return std::min(weight, total_ns / static_cast<double>(sums.in_ops_ns));
}

int64_t DetailStats::BetweenOpsNs() const {
  const double rest_ns = static_cast<double>(total_ns_) -
                         Weight() * static_cast<double>(Detailed().in_ops_ns);
  return static_cast<int64_t>(std::clamp(rest_ns, 0.0, 0x1p62));
}

std::optional<double> DetailStats::Slowdown(const Histogram& latency) const {
  const int64_t usual_ns = latency.Percentile(50);
  if (all_slowed() || warm_and_slowed_.count() < 3 || usual_ns == 0)
    return std::nullopt;
  return static_cast<double>(warm_and_slowed_.Percentile(50)) /
         static_cast<double>(usual_ns);
}

}  // namespace ringtrace::internal
