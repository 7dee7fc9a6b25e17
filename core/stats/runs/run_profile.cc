#include "core/stats/runs/run_profile.h"

#include <algorithm>
#include <functional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace ringtrace::internal {
namespace {

using Figure = std::optional<int64_t>;

// The lower median of what `figure` gives, or 0 if it gives nothing.
template <typename Get>
int64_t MedianOver(const RunProfiles& sample, Get figure) {
  std::vector<int64_t> values;
  for (const auto& run : sample) {
    if (const Figure value = figure(*run)) values.push_back(*value);
  }
  if (values.empty()) return 0;
  std::sort(values.begin(), values.end());
  return values[(values.size() - 1) / 2];
}

int64_t SelfNsOf(const RunProfile& run, const OpDef* op) {
  const auto found = std::partition_point(
      run.ops.begin(), run.ops.end(),
      [op](const auto& row) { return std::less<>()(row.op, op); });
  return found != run.ops.end() && found->op == op ? found->ns : 0;
}

void FindExcess(const RunProfile& run, const RunProfiles& sample,
                SlowRun& slow) {
  constexpr size_t kShown = 3;
  const int64_t least_ns = (slow.duration_ns - slow.median_ns) / 20;
  for (const OpTime& row : run.ops) {
    if (row.ns <= least_ns) continue;
    const int64_t ns =
        row.ns - MedianOver(sample, [&](const RunProfile& other) {
          return SelfNsOf(other, row.op);
        });
    if (ns > least_ns) slow.ops.push_back({row.op, ns});
  }
  const auto rank = [](const SlowRun::Excess& row) {
    return std::pair(-row.ns, row.op == nullptr ? 0 : row.op->slot + 1);
  };
  std::sort(slow.ops.begin(), slow.ops.end(),
            [rank](const auto& a, const auto& b) { return rank(a) < rank(b); });
  slow.ops.resize(std::min(slow.ops.size(), kShown));
}

std::string Against(int64_t value, absl::string_view unit, int64_t median) {
  return absl::StrCat(value, " ", unit, " (median ", median, ")");
}

void FindThreadEvidence(const RunProfile& run, const RunProfiles& sample,
                        SlowRun& slow) {
  const int64_t excess_ns = slow.duration_ns - slow.median_ns;
  const ThreadUsage& used = run.usage->used;
  const auto usual = [&](uint32_t ThreadUsage::*field) {
    return MedianOver(sample, [field](const RunProfile& other) {
      return other.usage ? Figure(other.usage->used.*field) : Figure();
    });
  };
  const auto off_core = [](const RunProfile& other) -> Figure {
    if (!other.usage) return {};
    const auto wall_ns = static_cast<uint64_t>(other.duration_ns());
    return wall_ns - std::min(wall_ns, other.usage->used.cpu_ns);
  };

  const int64_t away_ns = *off_core(run) - MedianOver(sample, off_core);
  if (away_ns >= excess_ns / 4 && away_ns > 0) {
    const int64_t waits = usual(&ThreadUsage::voluntary_switches);
    const int64_t preemptions = usual(&ThreadUsage::involuntary_switches);
    const bool more_waits = used.voluntary_switches > waits;
    const bool more_preemptions = used.involuntary_switches > preemptions;
    // With no more switches than usual, the usual ones lasted longer.
    const bool usual_switches = !more_waits && !more_preemptions;
    const std::string away =
        absl::StrCat(away_ns / 1000, " us more off its core");
    if (more_preemptions || (usual_switches && used.involuntary_switches > 0)) {
      slow.evidence.push_back(
          {"preempted",
           absl::StrCat("preempted: ", away, ", ",
                        Against(used.involuntary_switches,
                                "involuntary switches", preemptions))});
    }
    if (more_waits || (usual_switches && used.voluntary_switches > 0)) {
      slow.evidence.push_back(
          {"waiting", absl::StrCat("waiting: ", away, ", ",
                                   Against(used.voluntary_switches,
                                           "voluntary switches", waits))});
    }
    if (slow.evidence.empty()) {
      slow.evidence.push_back(
          {"off core", away + " with no switch (interrupts or a hypervisor)"});
    }
  }

  // At about a microsecond each, fewer faults explain next to nothing.
  const int64_t minor = usual(&ThreadUsage::minor_faults);
  const int64_t major = usual(&ThreadUsage::major_faults);
  if (used.minor_faults - minor > excess_ns / 50'000 + 8 ||
      used.major_faults > major) {
    slow.evidence.push_back(
        {"page faults",
         absl::StrCat(
             "page faults: ", Against(used.minor_faults, "minor", minor), ", ",
             Against(used.major_faults, "major", major))});
  }
}

void FindCoreEvidence(const RunProfile& run, const RunProfiles& sample,
                      SlowRun& slow) {
  const auto little = [](const RunProfile& other) {
    return other.usage ? Figure(other.on_little_core) : Figure();
  };
  if (run.on_little_core && MedianOver(sample, little) == 0) {
    slow.evidence.push_back({"LITTLE core", "ran on a LITTLE core"});
  }
  // Core types have frequencies of their own.
  const int64_t usual_mhz = MedianOver(sample, [&](const RunProfile& other) {
    return other.lowest_mhz > 0 && other.on_little_core == run.on_little_core
               ? Figure(other.lowest_mhz)
               : Figure();
  });
  if (run.lowest_mhz > 0 && run.lowest_mhz < usual_mhz - usual_mhz / 20) {
    slow.evidence.push_back(
        {"clock lowered",
         "clock lowered to " + Against(run.lowest_mhz, "MHz", usual_mhz)});
  }
}

void FindOverlaps(const RunProfile& run, const RunProfiles& sample,
                  SlowRun& slow) {
  constexpr int64_t kNotablePercent = 20;
  for (const auto& overlap : run.overlaps) {
    const auto percent = [&](const RunProfile& other) -> Figure {
      for (const auto& [session, ns] : other.overlaps) {
        if (session != overlap.first) continue;
        const double share =
            static_cast<double>(ns) / static_cast<double>(other.duration_ns());
        return static_cast<int64_t>(100 * std::min(share, 1.0));
      }
      return 0;
    };
    const int64_t usual = MedianOver(sample, percent);
    if (*percent(run) < usual + kNotablePercent) continue;
    slow.evidence.push_back(
        {"overlap",
         absl::StrCat("overlapped with session ", overlap.first, " for ",
                      *percent(run), "% of it (median ", usual, "%)")});
  }
}

}  // namespace

SlowRun ExplainRun(const RunProfile& run, const RunProfiles& sample,
                   int64_t median_ns) {
  SlowRun slow;
  slow.info = run.info;
  slow.duration_ns = run.duration_ns();
  slow.median_ns = median_ns;
  // Without another run to compare with, there is no evidence.
  slow.sampled =
      run.usage &&
      std::any_of(sample.begin(), sample.end(), [&](const auto& other) {
        return other->usage && other.get() != &run;
      });
  FindExcess(run, sample, slow);
  if (slow.sampled) {
    FindThreadEvidence(run, sample, slow);
    FindCoreEvidence(run, sample, slow);
  }
  FindOverlaps(run, sample, slow);
  return slow;
}

std::string SlowRun::EvidenceText() const {
  if (evidence.empty()) {
    return sampled ? "none found" : "none: too few runs were sampled";
  }
  return absl::StrJoin(evidence, "; ", [](std::string* out, const auto& item) {
    *out += item.text;
  });
}

}  // namespace ringtrace::internal
