// Chooses the runs of a subgraph whose ops are hooked, where the hook has a
// cost. Each run earns a share of its time, and a hooked run spends what it
// took more than the others. So a cheap hook is in nearly every run, and one
// that stalls is seldom tried again.

#ifndef RINGTRACE_TOOLS_ATTACH_PACER_H_
#define RINGTRACE_TOOLS_ATTACH_PACER_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "ringtrace/spans.h"

namespace ringtrace::attach {

// Which runs get their ops.
enum class Pace : uint8_t { kSome, kAll, kNone };

// What `record --detail` has said.
inline Pace PaceAskedFor() {
  const char* const value = secure_getenv("RINGTRACE_DETAIL");
  const std::string_view word = value != nullptr ? value : "";
  return word == "all"    ? Pace::kAll
         : word == "none" ? Pace::kNone
                          : Pace::kSome;
}

// For one thread at a time.
class Pacer {
 public:
  explicit Pacer(Pace pace = PaceAskedFor()) : pace_(pace) {}

  // How to record the next run.
  Detail Next() const {
    if (pace_ != Pace::kSome)
      return pace_ == Pace::kAll ? Detail::kFull : Detail::kNone;
    // The first run is cold, and says nothing of the cost. It is hooked since
    // it may be the only one, and the third so that there is a warm one.
    if (runs_ < 4) return runs_ % 2 == 0 ? Detail::kSlowed : Detail::kNone;
    const bool cheap = hooked_.count >= 3 &&
                       hooked_.median <= plain_.median * kCheap &&
                       hooked_.least <= plain_.least * kCheap;
    // Some runs must go without, to measure against.
    if (savings_ns_ < 0 || hooked_in_a_row_ >= (cheap ? 15 : 1))
      return Detail::kNone;
    return cheap ? Detail::kFull : Detail::kSlowed;
  }

  // `ns` is the whole time of a run, with all that the hook did before and
  // after.
  void Ended(Detail detail, int64_t ns) {
    if (runs_++ == 0) return;
    const auto time = static_cast<double>(ns);
    if (detail == Detail::kNone) {
      hooked_in_a_row_ = 0;
      plain_.Add(time);
    } else {
      ++hooked_in_a_row_;
      hooked_.Add(time);
      savings_ns_ -=
          (time - plain_.Mean()) * (detail == Detail::kSlowed ? kUnseen : 1);
    }
    // Bounded, or runs that get shorter would pay for a long burst of hooks.
    savings_ns_ += kBudget * plain_.median;
    savings_ns_ = std::min(savings_ns_, std::max(plain_.median, kGiftNs));
  }

 private:
  static constexpr double kBudget = 0.02;
  // A costly hook costs as much again where its run does not show it: in the
  // flusher's work on its ops, and in caches that the next run finds cold.
  static constexpr double kUnseen = 2;
  // To start with, so that a short job has enough runs with ops.
  static constexpr double kGiftNs = 5e6;
  static constexpr double kCheap = 1.03;

  // The times of the last few runs of a kind.
  struct Recent {
    void Add(double ns) {
      times[static_cast<size_t>(count++ % times.size())] = ns;
      std::array<double, 7> sorted = times;
      const auto end = sorted.begin() + static_cast<ptrdiff_t>(Size());
      const auto middle = sorted.begin() + static_cast<ptrdiff_t>(Size() / 2);
      std::nth_element(sorted.begin(), middle, end);
      median = *middle;
      least = *std::min_element(sorted.begin(), end);
    }
    size_t Size() const {
      return static_cast<size_t>(std::min<uint64_t>(count, times.size()));
    }
    // On a crowded core, runs of either kind lose time to others. Against the
    // median, all that the hooked ones lose would seem the hook's doing.
    double Mean() const {
      double sum = 0;
      for (const double ns : times) sum += ns;
      return sum / static_cast<double>(std::max<size_t>(Size(), 1));
    }

    std::array<double, 7> times = {};
    uint64_t count = 0;
    double median = 0;
    double least = 0;
  };

  const Pace pace_;
  uint64_t runs_ = 0;
  int hooked_in_a_row_ = 0;
  double savings_ns_ = kGiftNs;
  Recent plain_;
  Recent hooked_;
};

}  // namespace ringtrace::attach

#endif  // RINGTRACE_TOOLS_ATTACH_PACER_H_
