// What changed between two builds, and whether that should fail one.
// docs/gate.md gives the method.

#ifndef RINGTRACE_TOOLS_CLI_DIFF_JUDGE_H_
#define RINGTRACE_TOOLS_CLI_DIFF_JUDGE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tools/cli/diff/match.h"

namespace ringtrace::internal {

enum class Verdict : uint8_t {
  kSlower,
  kCouldNotTell,
  kFaster,
  kTooSmall,  // It changed, but has less than the least share.
  kAppeared,
  kVanished,
  kTooFewRuns,
  kSame,  // Within the threshold, or the noise.
};

// In percent.
struct ChangeInterval {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

struct Change {
  Verdict verdict = Verdict::kSame;
  const Sampled* what = nullptr;  // Of the new side, unless it vanished.
  int percentile = 50;            // Of each process's runs.
  bool own = false;               // Whether `ns` leaves out preemption.
  double share = 0;               // The larger of the two sides'.
  Sides<std::optional<double>> ns;
  Sides<std::optional<double>> wall_ns;
  Sides<std::optional<double>> p99_ns;
  std::optional<ChangeInterval> outright;
  std::optional<ChangeInterval> against_peers;
};

struct Criteria {
  double threshold = 0.05;
  double least_share = 0.01;
  double alarm_rate = 0.025;  // For all that is compared together.
};

struct Judgement {
  Verdict verdict = Verdict::kSame;  // Or kSlower, or kCouldNotTell.
  std::vector<Change> changes;       // By verdict, and the most time first.
  std::vector<std::string> doubts;   // Sentences on why it could not tell.
};

Judgement Judge(const Sides<std::vector<ProcessSamples>>& processes,
                const Criteria& criteria);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_CLI_DIFF_JUDGE_H_
