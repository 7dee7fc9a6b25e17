#include "core/stats/runs/run_profile.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <tuple>
#include <utility>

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

// The guest that `op` is of, or null.
const SubgraphDef* GuestOf(const RunProfile& run, const OpDef* op) {
  if (op == nullptr || run.guests.count(op->subgraph) > 0)
    return op != nullptr ? op->subgraph : nullptr;
  for (const auto& [subgraph, guest] : run.guests) {
    if (subgraph->session == op->subgraph->session) return subgraph;
  }
  return nullptr;
}

// What each op took more than in those of `sample` that had ops like it.
std::vector<SlowRun::Excess> ExcessOfOps(const RunProfile& run,
                                         const RunProfiles& sample,
                                         int64_t least_ns) {
  std::vector<SlowRun::Excess> parts;
  for (const OpTime& row : run.ops) {
    if (row.ns <= least_ns || (row.op == nullptr && run.scope != nullptr))
      continue;
    const SubgraphDef* const guest = GuestOf(run, row.op);
    const auto has_ops = [guest](const RunProfile& other) {
      const auto found = other.guests.find(guest);
      return guest == nullptr
                 ? other.has_ops
                 : found != other.guests.end() && found->second.has_ops;
    };
    if (!has_ops(run) || absl::c_none_of(sample, [&](const auto& other) {
          return other.get() != &run && has_ops(*other);
        })) {
      continue;
    }
    const int64_t usual_ns = MedianOver(sample, [&](const RunProfile& other) {
      return has_ops(other) ? Figure(SelfNsOf(other, row.op)) : Figure();
    });
    parts.push_back({row.op, guest, nullptr, row.ns - usual_ns});
  }
  return parts;
}

void KeepLargest(std::vector<SlowRun::Excess>& parts, int64_t least_ns,
                 size_t most) {
  const auto rank = [](const SlowRun::Excess& row) {
    return std::tuple(-row.ns, row.op ? row.op->slot + 1 : 0,
                      row.guest ? row.guest->slot + 1 : 0,
                      row.scope ? row.scope->slot + 1 : 0);
  };
  absl::c_sort(parts, [rank](const auto& a, const auto& b) {
    return rank(a) < rank(b);
  });
  while (!parts.empty() && (parts.size() > most || parts.back().ns <= least_ns))
    parts.pop_back();
}

void FindExcess(const RunProfile& run, const RunProfiles& sample,
                SlowRun& slow) {
  constexpr size_t kMostOps = 3;
  constexpr size_t kMostParts = 6;
  slow.rest_ns = slow.duration_ns - slow.median_ns;
  const int64_t least_ns = std::max(slow.rest_ns / 20, slow.duration_ns / 1000);
  slow.has_ops = run.has_ops && absl::c_any_of(sample, [&](const auto& other) {
                   return other->has_ops && other.get() != &run;
                 });
  std::vector<SlowRun::Excess>& parts = slow.ops;
  parts = ExcessOfOps(run, sample, least_ns);
  KeepLargest(parts, least_ns, kMostOps);
  for (const auto& row : run.guests) {
    int64_t ns =
        row.second.ns - MedianOver(sample, [&](const RunProfile& other) {
          const auto found = other.guests.find(row.first);
          return found != other.guests.end() ? found->second.ns : 0;
        });
    for (const SlowRun::Excess& part : parts) {
      if (part.guest == row.first) ns -= part.ns;
    }
    parts.push_back({nullptr, row.first, nullptr, ns});
  }
  for (const auto& row : run.scopes) {
    const int64_t usual_ns = MedianOver(sample, [&](const RunProfile& other) {
      const auto found = other.scopes.find(row.first);
      if (found != other.scopes.end()) return Figure(found->second);
      return other.has_ops ? Figure(0) : Figure();
    });
    parts.push_back({nullptr, nullptr, row.first, row.second - usual_ns});
  }
  KeepLargest(parts, least_ns, kMostParts);
  for (const SlowRun::Excess& part : parts) slow.rest_ns -= part.ns;
}

std::string Against(int64_t value, absl::string_view unit, int64_t median) {
  return absl::StrCat(value, " ", unit, " (median ", median, ")");
}

// " for 40%", or nothing if that is nearly all.
std::string ForShare(int64_t part_ns, int64_t whole_ns) {
  if (part_ns >= whole_ns - whole_ns / 10) return "";
  const double share =
      static_cast<double>(part_ns) / static_cast<double>(whole_ns);
  return absl::StrCat(" for ", std::lround(100 * share), "%");
}

using Absence = int64_t RunAbsences::Times::*;

// ", in $3 Conv for 40%", for the op that has the most.
std::string WhereText(const RunProfile& run, Absence kind, int64_t whole_ns) {
  const auto rank = [kind](const auto& row) {
    return std::pair(row.second.*kind,
                     row.first == nullptr ? 0 : row.first->slot + 1);
  };
  const auto& [op, times] = *absl::c_max_element(
      run.usage.absences->by_op,
      [rank](const auto& a, const auto& b) { return rank(a) < rank(b); });
  // Outside any op, it may yet have been in one that is reported afterwards.
  const bool is_frame = run.scope != nullptr || !run.guests.empty();
  if (op == nullptr && (!run.has_ops || is_frame)) return "";
  return absl::StrCat(", ", op != nullptr ? "in " + op->label : "between ops",
                      ForShare(times.*kind, whole_ns));
}

// ", on a big core, by hand (session 1) for 90% and other programs for 10%"
std::string PreemptersText(const RunProfile& run, const RunAbsences& absences) {
  constexpr size_t kShown = 3;
  const uint32_t core =
      absl::c_max_element(absences.by_core, [](const auto& a, const auto& b) {
        return a.second.preempted_ns < b.second.preempted_ns;
      })->first;
  const absl::string_view type = TypeOfCore(*run.process, core);
  std::string text =
      type.empty() ? "" : absl::StrCat(", on a ", ValidUtf8(type), " core");
  std::vector<CoreHolder> holders = absences.holders;
  absl::c_stable_sort(holders,
                      [](const auto& a, const auto& b) { return a.ns > b.ns; });
  for (size_t i = 0; i < std::min(holders.size(), kShown); ++i) {
    if (i > 0 && holders[i].ns <= run.use.preempted_ns / 10) break;
    absl::StrAppend(&text, i == 0 ? ", by " : " and ", holders[i].Title(),
                    ForShare(holders[i].ns, run.use.preempted_ns));
  }
  return text;
}

void FindRecordedAbsences(const RunProfile& run, const RunProfiles& sample,
                          TimeText time_text, SlowRun& slow) {
  const RunAbsences* const absences = run.usage.absences.get();
  if (absences == nullptr) return;
  const auto notable = [&](int64_t ThreadUse::*time,
                           Absence kind) -> std::string {
    const int64_t usual_ns =
        MedianOver(sample, [time](const RunProfile& other) {
          return other.use.watched ? Figure(other.use.*time) : Figure();
        });
    const int64_t more_ns = run.use.*time - usual_ns;
    if (more_ns <= 0 || more_ns < (slow.duration_ns - slow.median_ns) / 4)
      return "";
    return absl::StrCat(time_text(run.use.*time), " (median ",
                        time_text(usual_ns), ")",
                        WhereText(run, kind, run.use.*time));
  };
  if (const std::string text =
          notable(&ThreadUse::preempted_ns, &RunAbsences::Times::preempted_ns);
      !text.empty()) {
    slow.evidence.push_back(
        {"preempted",
         absl::StrCat("preempted: ", text, PreemptersText(run, *absences))});
  }
  if (const std::string text =
          notable(&ThreadUse::blocked_ns, &RunAbsences::Times::blocked_ns);
      !text.empty()) {
    slow.evidence.push_back({"waiting", "waiting: " + text});
  }
}

// Samples count switches exactly, but know the time only to a scheduler's tick.
void FindSampledAbsences(const RunProfile& run, const RunProfiles& sample,
                         TimeText time_text, SlowRun& slow) {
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
  std::string away = time_text(away_ns) + " more off its core";
  if (error_ns > 0)
    absl::StrAppend(&away, " (to within ", time_text(error_ns), ")");

  const int64_t waits = usual(&ThreadUse::waits);
  const int64_t preemptions = usual(&ThreadUse::preemptions);
  // With no more switches than usual, the usual ones lasted longer.
  const bool longer =
      sure && run.use.waits <= waits && run.use.preemptions <= preemptions;
  const auto add = [&](const char* kind, int64_t count, int64_t median,
                       const char* unit) {
    if (count <= median && !(longer && count > 0)) return;
    // Samples cannot split the time, so the first kind has all of it.
    const bool has_time = away_ns > error_ns && slow.evidence.empty();
    slow.evidence.push_back(
        {kind, absl::StrCat(kind, ": ", has_time ? away + ", " : "",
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
                      TimeText time_text, SlowRun& slow) {
  const auto little = [](const RunProfile& other) {
    return other.on_little_core ? Figure(*other.on_little_core) : Figure();
  };
  if (run.on_little_core.value_or(false) && MedianOver(sample, little) == 0) {
    std::string text = "ran on a LITTLE core";
    if (run.little_ns > 0)
      absl::StrAppend(&text, " for ", time_text(run.little_ns));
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
    const auto is_guest = [&](const auto& row) {
      return row.first->session == overlap.first;
    };
    const auto had_core = [&](const CoreHolder& holder) {
      return holder.session == overlap.first &&
             holder.ns > run.use.preempted_ns / 10;
    };
    const bool is_named =
        !slow.evidence.empty() &&
        slow.evidence[0].kind == absl::string_view("preempted") &&
        run.usage.absences != nullptr &&
        absl::c_any_of(run.usage.absences->holders, had_core);
    if (is_named || absl::c_any_of(run.guests, is_guest)) continue;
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
         absl::StrCat("overlapped with ", SessionTitle(*overlap.first), " for ",
                      *percent(run), "% of it (median ", usual, "%)")});
  }
}

}  // namespace

absl::string_view TypeOfCore(const ProcessDef& process, uint32_t core) {
  const std::vector<std::string>& types = process.core_types;
  return core < types.size() ? absl::string_view(types[core]) : "";
}

std::string WholeMicrosText(int64_t ns) {
  return ns < 1000 ? "0" : absl::StrCat(ns / 1000, " us");
}

SlowRun ExplainRun(const RunProfile& run, const RunProfiles& sample,
                   int64_t median_ns, TimeText time_text) {
  SlowRun slow;
  slow.process = run.process;
  slow.info = run.info;
  slow.scope = run.scope;
  slow.begin_ns = run.begin_ns;
  slow.picture = run.picture;
  slow.is_frame = run.scope != nullptr || !run.guests.empty();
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
  if (watched) FindRecordedAbsences(run, sample, time_text, slow);
  // Without a switch, only the CPU time can show that the core was taken.
  if (sampled && (!watched || run.use.waits + run.use.preemptions == 0)) {
    FindSampledAbsences(run, sample, time_text, slow);
  }
  if (slow.sampled) {
    FindPageFaults(run, sample, slow);
    FindCoreEvidence(run, sample, time_text, slow);
  }
  const auto alarm = [](const RunProfile& other) {
    return Figure(other.under_voltage);
  };
  if (run.under_voltage && MedianOver(sample, alarm) == 0) {
    slow.evidence.push_back(
        {"under-voltage", "the board reported under-voltage within 2 s of it"});
  }
  FindOverlaps(run, sample, slow);
  if (run.info.detail == Detail::kSlowed ||
      absl::c_any_of(run.guests,
                     [](const auto& row) { return row.second.slowed; })) {
    slow.evidence.push_back({"hook", "ringtrace's hook for ops was on"});
  }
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
