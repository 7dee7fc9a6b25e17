#include "core/stats/runs/slow_runs.h"

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "core/record/hash_map.h"
#include "core/stats/by_slot.h"
#include "core/stats/runs/frames.h"

namespace ringtrace::internal {
namespace {

// The medians come from this many runs, drawn evenly from all.
constexpr size_t kRunsInSample = 31;
// Runs and readings looked back on, for overlaps and frequencies.
constexpr size_t kLookBack = 64;
// Op rows of all kept runs.
constexpr size_t kMaxProfileRows = 500'000;
// Spans of one picture, and of all.
constexpr size_t kMaxPictureSpans = 10'000;
constexpr size_t kMaxSpansInPictures = 100'000;
// A run with more ops is a model, whose work is its own.
constexpr size_t kMostOpsOfAFrame = 16;

struct EndedRun {
  const SessionDef* def;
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
                        ended[last - 1].def != run.def))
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
  if (ns <= 0 || other.def->process != run.process ||
      (run.scope == nullptr && other.session == run.info.session)) {
    return;
  }
  const double density = static_cast<double>(other.busy_ns) /
                         static_cast<double>(other.end_ns - other.begin_ns);
  ns = static_cast<int64_t>(static_cast<double>(ns) * std::min(density, 1.0));
  for (auto& [session, total_ns] : run.overlaps) {
    if (session != other.def) continue;
    total_ns = SaturatingAdd(total_ns, ns);
    return;
  }
  if (run.overlaps.size() < kMaxOverlaps) {
    run.overlaps.emplace_back(other.def, ns);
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
  // Of one subgraph or scope.
  struct Kept {
    const SubgraphDef* subgraph = nullptr;
    int64_t deadline_ns = 0;
    Histogram latency;
    std::map<std::string, Histogram> by_core_type;
    GuestFinder guests;
    RunProfiles sample;
    RunProfiles slowest;  // The slowest first.
  };

  State(uint64_t keep, bool with_pictures, RecentSpans& spans)
      : count(keep), pictures(with_pictures), recent(spans) {}

  void EndRun(const SpanEvent& span, const OpenRun& open, int64_t deadline_ns);
  void EndFrame(const SpanEvent& span, int64_t deadline_ns);
  // `open` is null for a scope.
  void Keep(const SpanEvent& span, Kept& kept, const OpenRun* open);
  std::shared_ptr<RunProfile> Describe(const SpanEvent& span, const Kept& kept,
                                       const OpenRun* open, bool with_picture);
  std::shared_ptr<const KeptRun> Picture(const SpanEvent& span, uint64_t number,
                                         const FrameContents& contents);
  int64_t LowestMhz(const SpanEvent& span, uint32_t core) const;

  const uint64_t count;
  const bool pictures;
  RecentSpans& recent;
  // Shared with the deleters of pictures, which an explanation may keep.
  std::shared_ptr<size_t> kept_spans = std::make_shared<size_t>(0);
  size_t kept_rows = 0;  // Before the profiles, whose deleters count it down.
  BySlot<Kept> subgraphs;
  BySlot<Kept> scopes;
  BySlot<FrameHistory> frames;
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

void SlowRuns::State::EndRun(const SpanEvent& span, const OpenRun& open,
                             int64_t deadline_ns) {
  const bool late = deadline_ns > 0 && span.duration_ns() > deadline_ns;
  if (span.is_latency() || late) {
    Kept& kept = subgraphs[span.run->subgraph->slot];
    kept.subgraph = span.run->subgraph;
    kept.deadline_ns = deadline_ns;
    kept.latency.Add(span.duration_ns());
    if (const absl::string_view type = TypeOfCores(span); !type.empty()) {
      kept.by_core_type[ValidUtf8(type)].Add(span.duration_ns());
    }
    if (open.seen <= kMostOpsOfAFrame && span.run->detail == Detail::kFull &&
        span.placement == Placement::kThread) {
      kept.guests.Learn(span, recent);
    }
    Keep(span, kept, &open);
  }

  const EndedRun run = {span.run->subgraph->session, span.run->session,
                        span.begin_ns, span.end_ns, span.duration_ns()};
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

void SlowRuns::State::EndFrame(const SpanEvent& span, int64_t deadline_ns) {
  Kept& kept = scopes[span.name->slot];
  const uint64_t number = kept.latency.count();
  kept.deadline_ns = deadline_ns;
  kept.latency.Add(span.duration_ns());
  kept.guests.Learn(span, recent);
  Keep(span, kept, nullptr);
  if (!pictures) return;
  FrameHistory& history = frames[span.name->slot];
  history.scope = span.name;
  history.process = span.thread->process;
  history.deadline_ns = deadline_ns;
  history.durations.Add(span.duration_ns());
  history.latency.Add(number, span.duration_ns());
  history.by_begin.Add(static_cast<uint64_t>(span.begin_ns),
                       span.duration_ns());
  history.slowest = kept.slowest.empty() ? nullptr : kept.slowest[0]->picture;
  history.others.clear();
  for (const auto& frame : kept.sample) {
    if (frame->picture != nullptr) history.others.push_back(frame->picture);
  }
}

void SlowRuns::State::Keep(const SpanEvent& span, Kept& kept,
                           const OpenRun* open) {
  // Reservoir sampling, the same every time.
  random = random * 6364136223846793005U + 1442695040888963407U;
  const uint64_t place = kept.sample.size() < kRunsInSample
                             ? kept.sample.size()
                             : (random >> 16) % kept.latency.count();
  const bool slow = kept.slowest.size() < count ||
                    span.duration_ns() > kept.slowest.back()->duration_ns();
  if (place >= kRunsInSample && !slow) return;
  // Of a scope, a few more are drawn, to show one near the median.
  constexpr uint64_t kPicturesInSample = 7;
  const std::shared_ptr<RunProfile> run = Describe(
      span, kept, open,
      pictures && (slow || (open == nullptr && place < kPicturesInSample)));
  // The slowest have a margin of their own, in which they replace one another.
  if (kept_rows > (slow ? 2 * kMaxProfileRows : kMaxProfileRows)) return;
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

std::shared_ptr<const KeptRun> SlowRuns::State::Picture(
    const SpanEvent& span, uint64_t number, const FrameContents& contents) {
  const size_t room =
      kMaxSpansInPictures - std::min(*kept_spans, kMaxSpansInPictures);
  auto picture = std::make_unique<KeptRun>(
      contents.Picture(span, number, std::min(room, kMaxPictureSpans)));
  *kept_spans += picture->inner.size();
  return {picture.release(), [spans = kept_spans](const KeptRun* old) {
            *spans -= old->inner.size();
            delete old;
          }};
}

std::shared_ptr<RunProfile> SlowRuns::State::Describe(const SpanEvent& span,
                                                      const Kept& kept,
                                                      const OpenRun* open,
                                                      bool with_picture) {
  auto run = std::make_unique<RunProfile>();
  run->process = span.thread->process;
  run->begin_ns = span.begin_ns;
  run->end_ns = span.end_ns;
  if (open != nullptr) {
    run->info = *span.run;
    run->has_ops = span.run->detail != Detail::kNone;
    run->ops = open->SelfTimes(span.self_ns);
  } else {
    run->info.number = kept.latency.count() - 1;
    run->info.session = UINT32_MAX;
    run->scope = span.name;
    run->use = span.use;
  }
  for (const EndedRun& other : ended) AddOverlap(*run, other);
  run->under_voltage = under_voltage;
  if (span.run_usage != nullptr) {
    run->use = span.use;
    run->usage = *span.run_usage;
    NoteLittleCores(*run->process, *run);
    run->lowest_mhz = LowestMhz(span, run->usage.last_core);
  }
  std::vector<RecentSpan> guests = kept.guests.GuestsOf(span, recent);
  const bool is_frame = open == nullptr || !guests.empty();
  if (is_frame || with_picture) {
    const FrameContents contents(span, std::move(guests), recent);
    if (is_frame) contents.Describe(span, *run);
    if (with_picture && contents.has_inner)
      run->picture = Picture(span, run->info.number, contents);
    // Only now is it known that they are needed.
    recent.KeepAll(span.end_ns);
  }
  kept_rows += run->ops.size();
  return {run.release(), [this](const RunProfile* old) {
            kept_rows -= old->ops.size();
            delete old;
          }};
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

SlowRuns::SlowRuns(uint64_t count, bool pictures, RecentSpans& recent)
    : state_(std::make_unique<State>(count, pictures, recent)) {}

SlowRuns::~SlowRuns() = default;

void SlowRuns::OnRun(const SpanEvent& span, const OpenRun& open,
                     int64_t deadline_ns) {
  if (state_->count > 0) state_->EndRun(span, open, deadline_ns);
}

void SlowRuns::OnFrame(const SpanEvent& scope, int64_t deadline_ns) {
  if (state_->count > 0) state_->EndFrame(scope, deadline_ns);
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

std::vector<SlowRun> SlowRuns::Explain(TimeText time_text) const {
  std::vector<SlowRun> explained;
  const auto explain = [&](const State::Kept& kept) {
    const int64_t median_ns = kept.latency.Percentile(50);
    for (const auto& run : kept.slowest) {
      const bool late =
          kept.deadline_ns > 0 && run->duration_ns() > kept.deadline_ns;
      const bool slow = run->scope == nullptr && kept.sample.size() >= 3 &&
                        run->duration_ns() - median_ns > median_ns / 20;
      if (!late && !slow) break;
      explained.push_back(ExplainRun(*run, kept.sample, median_ns, time_text));
      if (late) explained.back().deadline_ns = kept.deadline_ns;
    }
  };
  state_->scopes.ForEach(explain);
  state_->subgraphs.ForEach(explain);
  return explained;
}

std::vector<const FrameHistory*> SlowRuns::Frames() const {
  std::vector<const FrameHistory*> all;
  state_->frames.ForEach(
      [&all](const FrameHistory& history) { all.push_back(&history); });
  return all;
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
