// Live bytes over time: of one owner, and as a series for a chart.

#ifndef RINGTRACE_CORE_STATS_MEMORY_ACCOUNT_H_
#define RINGTRACE_CORE_STATS_MEMORY_ACCOUNT_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace ringtrace::internal {

struct MemoryAmount {
  uint64_t bytes = 0;
  uint64_t blocks = 0;
};

// When something changes, and how many peaks its process has had by then.
struct MemoryMoment {
  int64_t ns = 0;
  uint64_t peaks = 0;
};

// The memory of one process, session, op or tag. Moments never go back.
class MemoryAccount {
 public:
  void Add(uint64_t bytes, MemoryMoment now) {
    Advance(now);
    live_ = {live_.bytes + bytes, live_.blocks + 1};
    peak_ = std::max(peak_, live_.bytes);
    ++allocations_;
  }
  void Remove(uint64_t bytes, MemoryMoment now) {
    Advance(now);
    live_ = {live_.bytes - bytes, live_.blocks - 1};
  }

  MemoryAmount live() const { return live_; }
  uint64_t peak() const { return peak_; }
  uint64_t allocations() const { return allocations_; }

  // What it held at its process's latest peak. It is noted at the first change
  // after a peak, so a new peak costs nothing here.
  MemoryAmount AtPeak(MemoryMoment now) const {
    return now.peaks == changed_.peaks ? at_peak_ : live_;
  }
  // The integral of live bytes over time.
  double ByteNs(MemoryMoment now) const {
    return byte_ns_ + static_cast<double>(live_.bytes) *
                          static_cast<double>(now.ns - changed_.ns);
  }

 private:
  void Advance(MemoryMoment now) {
    at_peak_ = AtPeak(now);
    byte_ns_ = ByteNs(now);
    changed_ = now;
  }

  MemoryAmount live_;
  MemoryAmount at_peak_;
  MemoryMoment changed_;
  uint64_t peak_ = 0;
  uint64_t allocations_ = 0;
  double byte_ns_ = 0;
};

// At most one point for each slice of time. Slices widen as the trace grows,
// and no peak is lost.
class MemorySeries {
 public:
  static constexpr size_t kMaxPoints = 1024;

  struct Point {
    int64_t ns = 0;     // Of the first change in the slice.
    uint64_t most = 0;  // The highest value after any change in it.
    uint64_t last = 0;  // The value from its last change to the next point.
  };

  void Add(int64_t ns, uint64_t bytes) {
    Merge({ns, bytes, bytes});
    while (points_.size() > kMaxPoints) {
      ++slice_bits_;
      std::vector<Point> finer;
      finer.swap(points_);
      for (const Point& point : finer) Merge(point);
    }
  }

  const std::vector<Point>& points() const { return points_; }

 private:
  void Merge(const Point& point) {
    if (points_.empty() ||
        points_.back().ns >> slice_bits_ != point.ns >> slice_bits_) {
      return points_.push_back(point);
    }
    points_.back().most = std::max(points_.back().most, point.most);
    points_.back().last = point.last;
  }

  std::vector<Point> points_;
  int slice_bits_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_MEMORY_ACCOUNT_H_
