#include "core/stats/runs/run_profile.h"

#include <algorithm>
#include <functional>

#include "absl/algorithm/container.h"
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
  const auto has_ops = [](const RunProfile& other) {
    return other.info.detail != Detail::kNone;
  };
  slow.has_ops = has_ops(run) && absl::c_any_of(sample, [&](const auto& other) {
                   return has_ops(*other) && other.get() != &run;
                 });
  if (!slow.has_ops) return;
  const int64_t least_ns = (slow.duration_ns - slow.median_ns) / 20;
  for (const OpTime& row : run.ops) {
    if (row.ns <= least_ns) continue;
    const int64_t ns =
        row.ns - MedianOver(sample, [&](const RunProfile& other) {
          return has_ops(other) ? Figure(SelfNsOf(other, row.op)) : Figure();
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

using Absence = int64_t RunAbsences::Times::*;

// ", 900 us of it in $3 Conv", for the op that has the most.
std::string WhereText(const RunProfile& run, Absence kind) {
  if (run.info.detail == Detail::kNone) return "";
  const RunAbsences& absences = *run.usage.absences;
  const auto rank = [kind](const auto& row) {
    return std::pair(row.second.*kind,
                     row.first == nullptr ? 0 : row.first->slot + 1);
  };
  const auto& [op, times] = *absl::c_max_element(
      absences.by_op,
      [rank](const auto& a, const auto& b) { return rank(a) < rank(b); });
  return absl::StrCat(", ", times.*kind / 1000, " us of it ",
                      op != nullptr ? "in " + op->label : "between ops");
}

// ", on a big core, by hand (session 1) for 800 us and other programs for 90
// us"
std::string PreemptersText(const RunProfile& run, const RunAbsences& absences) {
  constexpr size_t kShown = 3;
  const uint32_t core =
      absl::c_max_element(absences.by_core, [](const auto& a, const auto& b) {
        return a.second.preempted_ns < b.second.preempted_ns;
      })->first;
  const absl::string_view type =
      TypeOfCore(*run.info.subgraph->session->process, core);
  std::string text =
      type.empty() ? "" : absl::StrCat(", on a ", ValidUtf8(type), " core");
  std::vector<CoreHolder> holders = absences.holders;
  absl::c_stable_sort(holders,
                      [](const auto& a, const auto& b) { return a.ns > b.ns; });
  for (size_t i = 0; i < std::min(holders.size(), kShown); ++i) {
    if (i > 0 && holders[i].ns < run.use.preempted_ns / 20) break;
    absl::StrAppend(&text, i == 0 ? ", by " : " and ", holders[i].Title(),
                    " for ", holders[i].ns / 1000, " us");
  }
  return text;
}

void FindRecordedAbsences(const RunProfile& run, const RunProfiles& sample,
                          SlowRun& slow) {
  const RunAbsences* const absences = run.usage.absences.get();
  if (absences == nullptr) return;
  const auto notable = [&](int64_t ThreadUse::*time) -> std::string {
    const int64_t usual_ns =
        MedianOver(sample, [time](const RunProfile& other) {
          return other.use.watched ? Figure(other.use.*time) : Figure();
        });
    const int64_t more_ns = run.use.*time - usual_ns;
    if (more_ns <= 0 || more_ns < (slow.duration_ns - slow.median_ns) / 4)
      return "";
    return Against(run.use.*time / 1000, "us", usual_ns / 1000);
  };
  if (const std::string time = notable(&ThreadUse::preempted_ns);
      !time.empty()) {
    slow.evidence.push_back(
        {"preempted",
         absl::StrCat("preempted: ", time,
                      WhereText(run, &RunAbsences::Times::preempted_ns),
                      PreemptersText(run, *absences))});
  }
  if (const std::string time = notable(&ThreadUse::blocked_ns); !time.empty()) {
    slow.evidence.push_back(
        {"waiting",
         absl::StrCat("waiting: ", time,
                      WhereText(run, &RunAbsences::Times::blocked_ns))});
  }
}

// Samples count switches exactly, but know the time only to a scheduler's tick.
void FindSampledAbsences(const RunProfile& run, const RunProfiles& sample,
                         SlowRun& slow) {
  const auto usual = [&](uint32_t ThreadUse::*count) {
    return MedianOver(sample, [count](const RunProfile& other) {
      return other.use.known() ? Figure(other.use.*count) : Figure();
    });
  };
  const auto off_core = [](const RunProfile& other) -> Figure {
    if (!other.use.sampled) return {};
    const auto wall_ns = static_cast<uint64_t>(other.duration_ns());
    return wall_ns - std::min(wall_ns, other.usage.used.cpu_ns);
  };
  const int64_t away_ns = *off_core(run) - MedianOver(sample, off_core);
  // That of this run, and that of the median.
  const int64_t error_ns = 2 * int64_t{run.usage.used.cpu_step_us} * 1000;
  const int64_t least_ns =
      std::max<int64_t>((slow.duration_ns - slow.median_ns) / 4, 1);
  if (away_ns + error_ns < least_ns) return;
  const bool sure = away_ns - error_ns >= least_ns;
  std::string away = absl::StrCat(away_ns / 1000, " us more off its core");
  if (error_ns > 0)
    absl::StrAppend(&away, " (to within ", error_ns / 1000, ")");

  const int64_t waits = usual(&ThreadUse::waits);
  const int64_t preemptions = usual(&ThreadUse::preemptions);
  // With no more switches than usual, the usual ones lasted longer.
  const bool longer =
      sure && run.use.waits <= waits && run.use.preemptions <= preemptions;
  const auto add = [&](const char* kind, int64_t count, int64_t median,
                       const char* unit) {
    if (count <= median && !(longer && count > 0)) return;
    slow.evidence.push_back(
        {kind, absl::StrCat(kind, ": ", away_ns > error_ns ? away + ", " : "",
                            Against(count, unit, median))});
  };
  add("preempted", run.use.preemptions, preemptions, "involuntary switches");
  add("waiting", run.use.waits, waits, "voluntary switches");
  if (sure && slow.evidence.empty()) {
    slow.evidence.push_back(
        {"off core", away + " with no switch (interrupts or a hypervisor)"});
  }
}

void FindPageFaults(const RunProfile& run, const RunProfiles& sample,
                    SlowRun& slow) {
  const auto all = [](const RunProfile& other) {
    return other.use.known() ? Figure(int64_t{other.use.page_faults} +
                                      other.use.worker_faults)
                             : Figure();
  };
  const auto major = [](const RunProfile& other) {
    return other.use.sampled ? Figure(other.usage.used.major_faults) : Figure();
  };
  const int64_t usual = MedianOver(sample, all);
  const int64_t usual_major = MedianOver(sample, major);
  // At about a microsecond each, fewer faults explain next to nothing.
  if (*all(run) - usual <= (slow.duration_ns - slow.median_ns) / 50'000 + 8 &&
      major(run).value_or(0) <= usual_major) {
    return;
  }
  const std::string text =
      major(run)
          ? absl::StrCat(
                Against(*all(run) - *major(run), "minor", usual - usual_major),
                ", ", Against(*major(run), "major", usual_major))
          : Against(*all(run), "in all", usual);
  slow.evidence.push_back({"page faults", "page faults: " + text});
}

void FindCoreEvidence(const RunProfile& run, const RunProfiles& sample,
                      SlowRun& slow) {
  const auto little = [](const RunProfile& other) {
    return other.on_little_core ? Figure(*other.on_little_core) : Figure();
  };
  if (run.on_little_core.value_or(false) && MedianOver(sample, little) == 0) {
    std::string text = "ran on a LITTLE core";
    if (run.little_ns > 0)
      absl::StrAppend(&text, " for ", run.little_ns / 1000, " us");
    slow.evidence.push_back({"LITTLE core", text});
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

absl::string_view TypeOfCore(const ProcessDef& process, uint32_t core) {
  const std::vector<std::string>& types = process.core_types;
  return core < types.size() ? absl::string_view(types[core]) : "";
}

SlowRun ExplainRun(const RunProfile& run, const RunProfiles& sample,
                   int64_t median_ns) {
  SlowRun slow;
  slow.info = run.info;
  slow.duration_ns = run.duration_ns();
  slow.median_ns = median_ns;
  // Without another run to compare with, there is no evidence.
  const auto comparable = [&](bool ThreadUse::*source) {
    return run.use.*source && absl::c_any_of(sample, [&](const auto& other) {
             return other->use.*source && other.get() != &run;
           });
  };
  const bool watched = comparable(&ThreadUse::watched);
  const bool sampled = comparable(&ThreadUse::sampled);
  slow.sampled = watched || sampled;
  FindExcess(run, sample, slow);
  if (watched) FindRecordedAbsences(run, sample, slow);
  // Without a switch, only the CPU time can show that the core was taken.
  if (sampled && (!watched || run.use.waits + run.use.preemptions == 0)) {
    FindSampledAbsences(run, sample, slow);
  }
  if (slow.sampled) {
    FindPageFaults(run, sample, slow);
    FindCoreEvidence(run, sample, slow);
  }
  const auto alarm = [](const RunProfile& other) {
    return Figure(other.under_voltage);
  };
  if (run.under_voltage && MedianOver(sample, alarm) == 0) {
    slow.evidence.push_back(
        {"under-voltage", "the board reported under-voltage within 2 s of it"});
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
