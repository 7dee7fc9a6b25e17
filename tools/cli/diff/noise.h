// How much a time changed, and how much noise alone could have changed it:
// Student's t test on logarithms, in which a process is one sample.

#ifndef RINGTRACE_TOOLS_CLI_DIFF_NOISE_H_
#define RINGTRACE_TOOLS_CLI_DIFF_NOISE_H_

#include <cstddef>
#include <optional>
#include <vector>

#include "tools/cli/diff/match.h"

namespace ringtrace::internal {

// With one process a side and fewer runs in it, nothing is known of the noise.
inline constexpr size_t kLeastRunsToCompare = 3;

using Logs = std::vector<double>;
using LogsByProcess = Sides<std::vector<Logs>>;  // With one for each run.

double QuantileOf(Logs values, double fraction);

// What Student's t exceeds with this chance.
double StudentBound(double chance, int freedom);

// A difference of logarithms.
struct Shift {
  // How far noise alone moves it one way, but for this chance.
  double Margin(double chance) const;

  double estimate = 0;
  double variance = 0;  // Of one process's figure.
  int freedom = 0;
  double weight = 0;  // The estimate's variance, over that.
};

// Each side's mean, over its processes, of a quantile of their runs.
Sides<double> LevelsOf(const LogsByProcess& logs, double fraction = 0.5);

// The change in that. Nothing if there are too few runs.
std::optional<Shift> ShiftOf(const LogsByProcess& logs, double fraction = 0.5);

// A variance from a few processes is rough, so this draws each towards the
// median of all, as in Smyth's moderated t test.
void Moderate(const std::vector<Shift*>& shifts);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_DIFF_NOISE_H_
