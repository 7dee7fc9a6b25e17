#include "core/stats/histogram.h"

#include <cmath>

namespace ringtrace::internal {

void Histogram::AddEntry(size_t index) {
  if (4 * (size_t{used_} + 1) > 3 * entries_.size()) {
    std::vector<uint64_t> old(std::max<size_t>(2 * entries_.size(), 4));
    old.swap(entries_);
    for (const uint64_t entry : old) {
      if (entry != 0) entries_[PlaceOf(entry & kIndexMask)] = entry;
    }
  }
  ++used_;
  last_entry_ = &entries_[PlaceOf(index)];
  *last_entry_ = index;
}

template <typename Visit>
void Histogram::Walk(Visit visit) const {
  std::vector<uint64_t> sorted;
  sorted.reserve(used_);
  for (const uint64_t entry : entries_) {
    if (entry != 0) sorted.push_back(entry);
  }
  std::sort(sorted.begin(), sorted.end(), [](uint64_t a, uint64_t b) {
    return (a & kIndexMask) < (b & kIndexMask);
  });
  for (const uint64_t entry : sorted) {
    // The first two octaves, 0 to 127, have a bucket for each value.
    const uint64_t index = entry & kIndexMask;
    const uint64_t shift = std::max<uint64_t>(index / kBuckets, 1) - 1;
    const auto low = static_cast<int64_t>((index - shift * kBuckets) << shift);
    const int64_t high = low + ((int64_t{1} << shift) - 1);
    if (!visit(Bucket{low, high, entry >> kIndexBits})) return;
  }
}

void Histogram::AddMean(int64_t mean, uint32_t times) {
  Add(mean);
  count_ += times - 1;
  *last_entry_ += uint64_t{times - 1} << kIndexBits;
  sum_ = SaturatingAdd(sum_, mean * (times - 1));
  averaged_ = true;
}

void Histogram::Merge(const Histogram& other) {
  if (other.count_ == 0) return;
  if (count_ == 0) {
    origin_ = other.origin_;
    min_ = other.min_;
  }
  const auto step = static_cast<double>(other.origin_ - origin_);
  const auto added = static_cast<double>(other.count_);
  squares_ += other.squares_ + step * (2 * other.offsets_ + added * step);
  offsets_ += other.offsets_ + added * step;
  count_ += other.count_;
  averaged_ |= other.averaged_;
  sum_ = SaturatingAdd(sum_, other.sum_);
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
  for (const uint64_t entry : other.entries_) {
    if (entry != 0) Count(entry & kIndexMask, entry >> kIndexBits);
  }
}

double Histogram::Mean() const {
  if (count_ == 0) return 0;
  const auto n = static_cast<double>(count_);
  const bool saturated = sum_ == std::numeric_limits<int64_t>::max();
  return saturated ? static_cast<double>(origin_) + offsets_ / n
                   : static_cast<double>(sum_) / n;
}

double Histogram::StandardDeviation() const {
  if (count_ < 2) return 0;
  const auto n = static_cast<double>(count_);
  return std::sqrt(std::max(0.0, squares_ - offsets_ * offsets_ / n) / (n - 1));
}

int64_t Histogram::Percentile(double percent) const {
  const auto n = static_cast<double>(count_);
  const double rank = std::ceil(percent * n / 100);
  if (rank >= n) return max_;
  if (rank <= 1) return min_;
  double seen = 0;
  int64_t middle = 0;
  Walk([&](const Bucket& bucket) {
    middle = bucket.low + (bucket.high - bucket.low + 1) / 2;
    seen += static_cast<double>(bucket.count);
    return seen < rank;
  });
  return std::clamp(middle, min_, max_);
}

std::vector<Histogram::Bucket> Histogram::Buckets() const {
  std::vector<Bucket> buckets;
  Walk([&buckets](const Bucket& bucket) {
    buckets.push_back(bucket);
    return true;
  });
  return buckets;
}

}  // namespace ringtrace::internal
