// The distribution of any number of values, in bounded memory.

#ifndef RINGTRACE_CORE_STATS_HISTOGRAM_H_
#define RINGTRACE_CORE_STATS_HISTOGRAM_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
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
// 1/128 of all its values. An octave takes 512 bytes from its first use. All
// figures are 0 while the histogram is empty.
class Histogram {
 public:
  struct Bucket {
    int64_t low = 0;
    int64_t high = 0;  // Inclusive.
    uint64_t count = 0;
  };

  // A negative value counts as 0.
  void Add(int64_t value) {
    value = std::max<int64_t>(value, 0);
    if (count_++ == 0) origin_ = min_ = value;
    min_ = std::min(min_, value);
    max_ = std::max(max_, value);
    sum_ = SaturatingAdd(sum_, value);
    const auto offset = static_cast<double>(value - origin_);
    offsets_ += offset;
    squares_ += offset * offset;

    const auto bits = static_cast<uint64_t>(value);
    const int shift = 63 - kBits - __builtin_clzll(bits | kBuckets);
    const size_t index = static_cast<size_t>(shift) * kBuckets +
                         static_cast<size_t>(bits >> shift);
    last_bucket_ = &OctaveAt(index / kBuckets)[index % kBuckets];
    ++*last_bucket_;
  }

  // Asks for what the next Add is likely to touch to be cached.
  void Prefetch() const {
    __builtin_prefetch(last_bucket_);
    __builtin_prefetch(&octaves_);
  }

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
  static constexpr size_t kOctaves = 64 - kBits;
  using Octave = std::array<uint64_t, kBuckets>;

  Octave& OctaveAt(size_t index) {
    if (!octaves_[index]) Allocate(index);
    return *octaves_[index];
  }
  void Allocate(size_t index);
  // Visits the buckets that are not empty for as long as `visit` returns true.
  template <typename Visit>
  void Walk(Visit visit) const;

  uint64_t* last_bucket_ = nullptr;
  uint64_t count_ = 0;
  int64_t sum_ = 0;
  int64_t min_ = 0;
  int64_t max_ = 0;
  // Moments are taken about the first value: about 0, those of large and nearly
  // equal values would cancel.
  int64_t origin_ = 0;
  double offsets_ = 0;
  double squares_ = 0;
  std::array<std::unique_ptr<Octave>, kOctaves> octaves_;
  bool averaged_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_HISTOGRAM_H_
