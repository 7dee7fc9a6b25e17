// The distribution of any number of values, in bounded memory.

#ifndef RINGTRACE_CORE_STATS_HISTOGRAM_H_
#define RINGTRACE_CORE_STATS_HISTOGRAM_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace ringtrace::internal {

// For values that are not negative: stops at the largest int64_t.
inline int64_t SaturatingAdd(int64_t a, int64_t b) {
  int64_t sum = 0;
  return __builtin_add_overflow(a, b, &sum)
             ? std::numeric_limits<int64_t>::max()
             : sum;
}

// Each power of two is cut into 64 buckets, so the middle of a bucket is within
// 1/128 of all its values. A bucket that is in use takes 11 to 22 bytes. All
// figures are 0 while the histogram is empty.
class Histogram {
 public:
  struct Bucket {
    int64_t low = 0;
    int64_t high = 0;  // Inclusive.
    uint64_t count = 0;
  };

  Histogram() = default;
  Histogram(Histogram&&) = default;
  Histogram& operator=(Histogram&&) = default;

  // A negative value counts as 0.
  void Add(int64_t value) {
    value = std::max<int64_t>(value, 0);
    Count(IndexOf(value), 1);  // First, since it may throw.
    if (count_++ == 0) origin_ = min_ = value;
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
    sum_ = SaturatingAdd(sum_, value);
    const auto offset = static_cast<double>(value - origin_);
    offsets_ += offset;
    squares_ += offset * offset;
  }

  // Asks for what the next Add is likely to touch to be cached.
  void Prefetch() const { __builtin_prefetch(last_entry_); }

  void Merge(const Histogram& other);

  // Adds `times` values of which only the mean is known. From then on there is
  // no spread: only count, sum and mean hold.
  void AddMean(int64_t mean, uint32_t times);
  bool has_spread() const { return count_ > 0 && !averaged_; }

  // These four are exact.
  uint64_t count() const { return count_; }
  int64_t sum() const { return sum_; }
  int64_t min() const { return min_; }
  int64_t max() const { return max_; }

  double Mean() const;
  // Of a sample (over n - 1); 0 below two values.
  double StandardDeviation() const;
  // By nearest rank, within 1%, and never outside min and max.
  int64_t Percentile(double percent) const;
  // Those that are not empty, in rising order.
  std::vector<Bucket> Buckets() const;

 private:
  static constexpr int kBits = 6;
  static constexpr size_t kBuckets = 1U << kBits;
  // An entry is a bucket's count above its index, or 0 if it is free.
  static constexpr int kIndexBits = 12;
  static constexpr uint64_t kIndexMask = (1U << kIndexBits) - 1;

  static size_t IndexOf(int64_t value) {
    const auto bits = static_cast<uint64_t>(value);
    const int shift = 63 - kBits - __builtin_clzll(bits | kBuckets);
    return static_cast<size_t>(shift) * kBuckets +
           static_cast<size_t>(bits >> shift);
  }
  // Where the entry of `index` is, or would go. There is no hash, so that
  // neighbours share their cache lines.
  size_t PlaceOf(size_t index) const {
    const size_t last = entries_.size() - 1;
    size_t at = index & last;
    while (entries_[at] != 0 && (entries_[at] & kIndexMask) != index) {
      at = (at + 1) & last;
    }
    return at;
  }
  void Count(size_t index, uint64_t times) {
    last_entry_ = entries_.empty() ? nullptr : &entries_[PlaceOf(index)];
    if (last_entry_ == nullptr || *last_entry_ == 0) AddEntry(index);
    *last_entry_ += times << kIndexBits;
  }
  // Sets `last_entry_`.
  void AddEntry(size_t index);
  // Visits the buckets that are not empty for as long as `visit` returns true.
  template <typename Visit>
  void Walk(Visit visit) const;

  uint64_t* last_entry_ = nullptr;
  std::vector<uint64_t> entries_;  // A power of two of them.
  uint64_t count_ = 0;
  int64_t sum_ = 0;
  int64_t min_ = 0;
  int64_t max_ = 0;
  // Moments are taken about the first value: about 0, those of large and nearly
  // equal values would cancel.
  int64_t origin_ = 0;
  double offsets_ = 0;
  double squares_ = 0;
  uint32_t used_ = 0;
  bool averaged_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_HISTOGRAM_H_
