// Chooses the runs of a subgraph whose ops are hooked, where the hook has a
// cost. Each run earns a share of its time, and a hooked run spends what it
// took more than the others. So a cheap hook is in nearly every run, and one
// that stalls is seldom tried again. A subgraph's classes of shapes share one
// budget.

#ifndef RINGTRACE_TOOLS_ATTACH_PACER_H_
#define RINGTRACE_TOOLS_ATTACH_PACER_H_

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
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
  // To start with, so that a short job has enough runs with ops.
  static constexpr double kGiftNs = 5e6;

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

 public:
  // What it knows of one class of shapes, whose runs take about the same time.
  class Class {
    friend Pacer;

    uint64_t runs_ = 0;
    bool is_early_ = false;
    int hooked_in_a_row_ = 0;
    // Lest one class spend all that the others earn.
    double savings_ns_ = kGiftNs;
    Recent plain_;
    Recent hooked_;
  };

  explicit Pacer(Pace pace = PaceAskedFor()) : pace_(pace) {}

  // For a subgraph whose runs are not sorted into classes.
  Detail Next() const { return Next(only_); }
  void Ended(Detail detail, int64_t ns) { Ended(only_, detail, ns); }

  // How to record the next run.
  Detail Next(const Class& its) const {
    if (pace_ != Pace::kSome)
      return pace_ == Pace::kAll ? Detail::kFull : Detail::kNone;
    // The first run is cold, and says nothing of the cost. It is hooked since
    // it may be the only one, and the third so that there is a warm one. Later
    // classes have to wait for savings, or many would overrun the budget.
    const bool is_early = its.runs_ == 0 ? IsEarly() : its.is_early_;
    if (its.runs_ < (is_early ? 4 : 2))
      return is_early && its.runs_ % 2 == 0 ? Detail::kSlowed : Detail::kNone;
    const bool cheap = its.hooked_.count >= 3 &&
                       its.hooked_.median <= its.plain_.median * kCheap &&
                       its.hooked_.least <= its.plain_.least * kCheap;
    // Some runs must go without, to measure against.
    if (savings_ns_ < 0 || its.savings_ns_ < 0 ||
        its.hooked_in_a_row_ >= (cheap ? 15 : 1)) {
      return Detail::kNone;
    }
    return cheap ? Detail::kFull : Detail::kSlowed;
  }

  // `ns` is the whole time of a run, with all that the hook did before and
  // after.
  void Ended(Class& its, Detail detail, int64_t ns) {
    if (its.runs_++ == 0) {
      its.is_early_ = IsEarly();
      ++classes_;
      return;
    }
    const auto time = static_cast<double>(ns);
    double spent_ns = 0;
    if (detail == Detail::kNone) {
      its.hooked_in_a_row_ = 0;
      its.plain_.Add(time);
    } else {
      ++its.hooked_in_a_row_;
      its.hooked_.Add(time);
      spent_ns = (time - its.plain_.Mean()) *
                 (detail == Detail::kSlowed ? kUnseen : 1);
    }
    // Bounded, or runs that get shorter would pay for a long burst of hooks.
    for (double* const savings_ns : {&savings_ns_, &its.savings_ns_}) {
      *savings_ns =
          std::min(*savings_ns - spent_ns + kBudget * its.plain_.median,
                   std::max(its.plain_.median, kGiftNs));
    }
  }

 private:
  static constexpr double kBudget = 0.02;
  // A costly hook costs as much again where its run does not show it: in the
  // flusher's work on its ops, and in caches that the next run finds cold.
  static constexpr double kUnseen = 2;
  static constexpr double kCheap = 1.03;
  static constexpr int kEarlyClasses = 4;

  bool IsEarly() const { return classes_ < kEarlyClasses; }

  const Pace pace_;
  int classes_ = 0;              // Those that have had a run.
  double savings_ns_ = kGiftNs;  // Of all classes together.
  Class only_;
};

}  // namespace ringtrace::attach

#endif  // RINGTRACE_TOOLS_ATTACH_PACER_H_
