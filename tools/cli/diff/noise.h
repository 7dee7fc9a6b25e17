// How much some times changed between two processes, and how much noise alone
// could have changed them. docs/command.md gives the reasoning.

#ifndef RINGTRACE_TOOLS_CLI_DIFF_NOISE_H_
#define RINGTRACE_TOOLS_CLI_DIFF_NOISE_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ringtrace::internal {

// With fewer on either side, nothing is known of the noise.
inline constexpr size_t kLeastRunsToCompare = 5;

// The time of one thing in each of some runs.
struct RunTimes {
  struct Point {
    uint64_t run = 0;
    double log_ns = 0;
  };

  // The lower quartile, as noise mostly adds time.
  double TypicalNs() const;

  std::vector<Point> points;  // By run; never empty.
  int64_t watched_ns = 0;     // From the first to the last.
};

// The logarithm of a ratio, and half the width of its interval.
struct Shift {
  double log_ratio = 0;
  double margin = 0;
};

struct Contrast {
  const RunTimes* base = nullptr;
  const RunTimes* changed = nullptr;
  // Neighbours of one group ran together, and are compared with each other.
  // None for whole runs, which hold the others.
  std::optional<size_t> group;
  std::string type;  // Those of one type are taken to be alike in their noise.

  // The results, unless there are too few runs.
  std::optional<Shift> overall;
  // Over that of the neighbours whose times move most like its own, if any.
  std::optional<Shift> against_peers;
  double drift = 0;  // What the machine commonly adds to `overall`, either way.
};

// Returns how the middle one of each large group changed, which is known more
// closely than any single one. The intervals are meant to hold all at once.
std::map<size_t, Shift> EstimateShifts(std::vector<Contrast>& contrasts);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_DIFF_NOISE_H_
