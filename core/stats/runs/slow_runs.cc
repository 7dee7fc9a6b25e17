#include "core/stats/runs/slow_runs.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "core/record/hash_map.h"
#include "core/stats/by_slot.h"

namespace ringtrace::internal {
namespace {

// The medians come from this many runs, drawn evenly from all.
constexpr size_t kRunsInSample = 31;
// Runs and readings looked back on, for overlaps and frequencies.
constexpr size_t kLookBack = 64;
// Op rows of all kept runs.
constexpr size_t kMaxProfileRows = 500'000;

struct EndedRun {
  const ProcessDef* process;
  uint32_t session;
  int64_t begin_ns;
  int64_t end_ns;
  // Less than the whole, if this stands for several runs.
  int64_t busy_ns;
};

// Merges the runs of a session more coarsely the older they are, so that a long
// run can still be held against thousands of short ones.
void Coarsen(std::vector<EndedRun>& ended) {
  const int64_t now_ns = ended.back().end_ns;
  size_t kept = 0;
  for (const EndedRun& run : ended) {
    size_t last = kept;
    while (last > 0 && (ended[last - 1].session != run.session ||
                        ended[last - 1].process != run.process))
      --last;
    if (last > 0 &&
        run.end_ns - ended[last - 1].begin_ns <= (now_ns - run.end_ns) / 4) {
      EndedRun& merged = ended[last - 1];
      merged.end_ns = std::max(merged.end_ns, run.end_ns);
      merged.busy_ns = SaturatingAdd(merged.busy_ns, run.busy_ns);
    } else {
      ended[kept++] = run;
    }
  }
  ended.resize(kept);
  const size_t excess = kept - std::min(kept, 3 * kLookBack);
  ended.erase(ended.begin(), ended.begin() + static_cast<ptrdiff_t>(excess));
}

void AddOverlap(RunProfile& run, const EndedRun& other) {
  constexpr size_t kMaxOverlaps = 8;
  int64_t ns = std::min(run.end_ns, other.end_ns) -
               std::max(run.begin_ns, other.begin_ns);
  if (ns <= 0 || other.session == run.info.session ||
      other.process != run.info.subgraph->session->process) {
    return;
  }
  const double density = static_cast<double>(other.busy_ns) /
                         static_cast<double>(other.end_ns - other.begin_ns);
  ns = static_cast<int64_t>(static_cast<double>(ns) * std::min(density, 1.0));
  for (auto& [session, total_ns] : run.overlaps) {
    if (session != other.session) continue;
    total_ns = SaturatingAdd(total_ns, ns);
    return;
  }
  if (run.overlaps.size() < kMaxOverlaps) {
    run.overlaps.emplace_back(other.session, ns);
  }
}

// The one type of core that a run was on, "moved", or nothing if it is unknown.
absl::string_view TypeOfCores(const SpanEvent& span) {
  const ProcessDef& process = *span.thread->process;
  const RunUsage* const usage = span.run_usage;
  if (usage == nullptr || usage->last_core == kUnknownCore) return "";
  const absl::string_view type = TypeOfCore(process, usage->last_core);
  bool moved = usage->first_core != kUnknownCore &&
               TypeOfCore(process, usage->first_core) != type;
  if (usage->absences != nullptr) {
    for (const auto& [core, times] : usage->absences->by_core) {
      moved |= TypeOfCore(process, core) != type;
    }
  }
  return moved ? "moved" : type;
}

void NoteLittleCores(const ProcessDef& process, RunProfile& run) {
  const RunUsage& usage = run.usage;
  if (usage.last_core == kUnknownCore) return;
  const auto little = [&process](uint32_t core) {
    return TypeOfCore(process, core) == "LITTLE";
  };
  if (usage.absences != nullptr) {
    for (const auto& [core, times] : usage.absences->by_core) {
      if (little(core)) run.little_ns += times.on_core_ns;
    }
  }
  run.on_little_core =
      run.little_ns > 0 || little(usage.first_core) || little(usage.last_core);
}

template <typename T>
void PushRecent(std::deque<T>& recent, T item) {
  if (recent.size() == kLookBack) recent.pop_front();
  recent.push_back(std::move(item));
}

}  // namespace

struct SlowRuns::State {
  struct Kept {
    const SubgraphDef* subgraph = nullptr;
    Histogram latency;
    std::map<std::string, Histogram> by_core_type;
    RunProfiles sample;
    RunProfiles slowest;  // The slowest first.
  };

  void EndRun(const SpanEvent& span, const OpenRun& open);
  void Keep(const SpanEvent& span, Kept& kept, const OpenRun& open);
  std::shared_ptr<RunProfile> Describe(const SpanEvent& span,
                                       std::vector<OpTime> rows);
  int64_t LowestMhz(const SpanEvent& span, uint32_t core) const;

  uint64_t count = 0;
  size_t kept_rows = 0;  // Before the profiles, whose deleters count it down.
  BySlot<Kept> subgraphs;
  uint64_t random = 0;

  std::vector<EndedRun> ended;
  // Runs that end later may still turn out to have overlapped these.
  std::deque<std::shared_ptr<RunProfile>> lately_kept;
  size_t kept_in_a_row = 0;  // How many of its last are of one session.
  // Changes of frequency, as time and MHz, by process slot and core.
  HashMap<std::pair<uint32_t, uint32_t>,
          std::deque<std::pair<int64_t, int64_t>>>
      frequencies;
  bool under_voltage = false;  // By the board's last reading.
};

void SlowRuns::State::EndRun(const SpanEvent& span, const OpenRun& open) {
  if (span.is_latency()) {
    Kept& kept = subgraphs[span.run->subgraph->slot];
    kept.subgraph = span.run->subgraph;
    kept.latency.Add(span.duration_ns());
    if (const absl::string_view type = TypeOfCores(span); !type.empty()) {
      kept.by_core_type[ValidUtf8(type)].Add(span.duration_ns());
    }
    Keep(span, kept, open);
  }

  const EndedRun run = {span.thread->process, span.run->session, span.begin_ns,
                        span.end_ns, span.duration_ns()};
  auto other = lately_kept.rbegin();
  // With many runs in flight, this one overlaps all that were kept. Those of
  // its own session do not count.
  if (kept_in_a_row > 0 && (*other)->info.session == run.session) {
    other += static_cast<ptrdiff_t>(kept_in_a_row);
  }
  for (; other != lately_kept.rend() && (*other)->end_ns > run.begin_ns;
       ++other) {
    AddOverlap(**other, run);
  }
  ended.push_back(run);
  if (ended.size() == 4 * kLookBack) Coarsen(ended);
}

void SlowRuns::State::Keep(const SpanEvent& span, Kept& kept,
                           const OpenRun& open) {
  // Reservoir sampling, the same every time.
  random = random * 6364136223846793005U + 1442695040888963407U;
  const uint64_t place = kept.sample.size() < kRunsInSample
                             ? kept.sample.size()
                             : (random >> 16) % kept.latency.count();
  const bool slow = kept.slowest.size() < count ||
                    span.duration_ns() > kept.slowest.back()->duration_ns();
  if (place >= kRunsInSample && !slow) return;
  std::vector<OpTime> rows = open.SelfTimes(span.self_ns);
  // The slowest have a margin of their own, in which they replace one another.
  const size_t limit = slow ? 2 * kMaxProfileRows : kMaxProfileRows;
  if (kept_rows + rows.size() > limit) return;

  const std::shared_ptr<RunProfile> run = Describe(span, std::move(rows));
  if (place == kept.sample.size() && place < kRunsInSample) {
    kept.sample.push_back(run);
  } else if (place < kRunsInSample) {
    kept.sample[static_cast<size_t>(place)] = run;
  }
  if (slow) {
    const auto faster = std::partition_point(
        kept.slowest.begin(), kept.slowest.end(), [&](const auto& other) {
          return other->duration_ns() >= run->duration_ns();
        });
    kept.slowest.insert(faster, run);
    if (kept.slowest.size() > count) kept.slowest.pop_back();
  }
  if (kept_in_a_row > 0 &&
      lately_kept.back()->info.session != run->info.session) {
    kept_in_a_row = 0;
  }
  kept_in_a_row = std::min(kept_in_a_row + 1, kLookBack);
  PushRecent(lately_kept, run);
}

std::shared_ptr<RunProfile> SlowRuns::State::Describe(
    const SpanEvent& span, std::vector<OpTime> rows) {
  kept_rows += rows.size();
  std::shared_ptr<RunProfile> run(new RunProfile, [this](auto* old) {
    kept_rows -= old->ops.size();
    delete old;
  });
  run->info = *span.run;
  run->begin_ns = span.begin_ns;
  run->end_ns = span.end_ns;
  run->ops = std::move(rows);
  for (const EndedRun& other : ended) AddOverlap(*run, other);
  run->under_voltage = under_voltage;
  if (span.run_usage == nullptr) return run;
  run->use = span.use;
  run->usage = *span.run_usage;
  NoteLittleCores(*span.thread->process, *run);
  run->lowest_mhz = LowestMhz(span, run->usage.last_core);
  return run;
}

int64_t SlowRuns::State::LowestMhz(const SpanEvent& span, uint32_t core) const {
  const auto found = frequencies.find({span.thread->process->slot, core});
  if (found == frequencies.end()) return 0;
  int64_t lowest = 0;
  for (const auto& [ns, mhz] : found->second) {
    if (ns > span.end_ns) break;
    lowest = ns <= span.begin_ns || lowest == 0 ? mhz : std::min(lowest, mhz);
  }
  return lowest;
}

SlowRuns::SlowRuns(uint64_t count) : state_(std::make_unique<State>()) {
  state_->count = count;
}

SlowRuns::~SlowRuns() = default;

void SlowRuns::OnRun(const SpanEvent& span, const OpenRun& open) {
  if (state_->count > 0) state_->EndRun(span, open);
}

void SlowRuns::OnCounter(const CounterEvent& counter) {
  const int64_t* mhz = std::get_if<int64_t>(&counter.value);
  if (counter.Is(BuiltinCounter::kUnderVoltage)) {
    // The kernel looks at the firmware's flag only this often.
    constexpr int64_t kLagNs = 2'000'000'000;
    state_->under_voltage =
        counter.value != decltype(counter.value)(int64_t{0});
    for (const auto& run : state_->lately_kept) {
      run->under_voltage |=
          state_->under_voltage && counter.ns - run->end_ns <= kLagNs;
    }
  }
  if (!counter.Is(BuiltinCounter::kCoreMhz) || mhz == nullptr) return;
  const uint32_t core = counter.name->as_counter.core;
  auto& changes = state_->frequencies[{counter.process->slot, core}];
  if (changes.empty() || changes.back().second != *mhz) {
    PushRecent(changes, {counter.ns, *mhz});
  }
}

std::vector<SlowRun> SlowRuns::Explain() const {
  std::vector<SlowRun> explained;
  state_->subgraphs.ForEach([&](const State::Kept& kept) {
    if (kept.sample.size() < 3) return;
    const int64_t median_ns = kept.latency.Percentile(50);
    for (const auto& run : kept.slowest) {
      if (run->duration_ns() - median_ns <= median_ns / 20) break;
      explained.push_back(ExplainRun(*run, kept.sample, median_ns));
    }
  });
  return explained;
}

std::vector<CoreTypeLatency> SlowRuns::ByCoreType() const {
  std::vector<CoreTypeLatency> rows;
  state_->subgraphs.ForEach([&](const State::Kept& kept) {
    for (const auto& [type, runs] : kept.by_core_type) {
      rows.push_back({kept.subgraph, type, &runs});
    }
  });
  return rows;
}

}  // namespace ringtrace::internal
