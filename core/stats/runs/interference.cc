#include "core/stats/runs/interference.h"

#include <algorithm>

namespace ringtrace::internal {

// A file's processes are read one after the other, so each has its own places.
size_t Interference::PlaceOf(const SessionDef& session) {
  if (std::exchange(process_, session.process) != session.process) {
    for (; first_of_process_ < sessions_.size(); ++first_of_process_) {
      Session& old = sessions_[first_of_process_];
      while (!old.waiting.empty()) CountOldest(old);
    }
  }
  size_t place = first_of_process_;
  while (place < sessions_.size() && sessions_[place].def != &session &&
         sessions_[place].def != nullptr) {
    ++place;
  }
  if (place == sessions_.size()) {
    const bool fits = place - first_of_process_ < kMaxSessions;
    sessions_.emplace_back().def = fits ? &session : nullptr;
    too_many_sessions_ |= !fits;
  }
  return place;
}

void Interference::OnRun(const SpanEvent& span) {
  // A bound on the work for each run, where thousands are open at once.
  constexpr size_t kMostLooks = 2 * kMaxWaiting;
  const SubgraphDef& subgraph = *span.run->subgraph;
  const size_t own = PlaceOf(*subgraph.session);
  Session& session = sessions_[own];
  const bool counts = session.def != nullptr && span.is_latency();
  Run run = {counts ? &subgraph : nullptr,
             span.begin_ns,
             span.end_ns,
             span.end_ns,
             span.placement == Placement::kThread ? span.thread->tid : 0,
             0};
  const auto bit = [this](size_t place) {
    return uint32_t{1} << (place - first_of_process_);
  };
  size_t looks = 0;
  for (size_t place = first_of_process_; place < sessions_.size(); ++place) {
    if (place == own) continue;
    std::deque<Run>& others = sessions_[place].waiting;
    approximate_ |= sessions_[place].counted_until_ns > run.begin_ns;
    for (auto other = others.rbegin();
         other != others.rend() && other->latest_end_ns > run.begin_ns &&
         ++looks < kMostLooks;
         ++other) {
      // On one thread, one holds the other and is no rival of it.
      if (other->end_ns <= run.begin_ns || other->begin_ns >= run.end_ns ||
          (run.tid != 0 && other->tid == run.tid)) {
        continue;
      }
      other->rivals |= bit(own);
      run.rivals |= bit(place);
    }
  }
  if (!session.waiting.empty()) {
    run.latest_end_ns =
        std::max(run.end_ns, session.waiting.back().latest_end_ns);
  }
  session.waiting.push_back(run);
  // A session is described before it runs, so one that is alone need not wait.
  const size_t most = catalog_.sessions().size() > 1 ? kMaxWaiting : 16;
  while (session.waiting.size() > most) CountOldest(session);

  if (!counts) return;
  Sums& sums = sums_[subgraph.slot];
  sums.subgraph = &subgraph;
  sums.first_place = first_of_process_;
  if (!span.use.watched) return;
  sums.watched_ns = SaturatingAdd(sums.watched_ns, span.duration_ns());
  if (span.run_usage == nullptr || span.run_usage->absences == nullptr) return;
  for (const CoreHolder& holder : span.run_usage->absences->holders) {
    if (holder.session == nullptr) continue;
    int64_t& ns = sums.preempted_ns[holder.session];
    ns = SaturatingAdd(ns, holder.ns);
  }
}

void Interference::Count(const Run& run, Sums& sums) const {
  const int64_t ns = run.end_ns - run.begin_ns;
  if (run.rivals == 0) return sums.alone.Add(ns);
  if (charts_) sums.overlapped.Add(static_cast<uint64_t>(run.begin_ns), ns);
  for (size_t bit = 0; bit < kMaxSessions; ++bit) {
    if ((run.rivals >> bit & 1) != 0)
      sums.beside[sums.first_place + bit].Add(ns);
  }
}

void Interference::CountOldest(Session& session) {
  const Run& run = session.waiting.front();
  if (run.subgraph != nullptr) {
    Count(run, sums_[run.subgraph->slot]);
    session.counted_until_ns = run.latest_end_ns;
  }
  session.waiting.pop_front();
}

Interference::Figures Interference::Summarize() const {
  std::map<uint32_t, Sums> all;
  for (const auto& [slot, sums] : sums_) {
    Sums& copy = all[slot];
    copy.first_place = sums.first_place;
    copy.alone.Merge(sums.alone);
    for (const auto& [place, runs] : sums.beside)
      copy.beside[place].Merge(runs);
    copy.overlapped = sums.overlapped;
  }
  for (const Session& session : sessions_) {
    for (const Run& run : session.waiting) {
      if (run.subgraph != nullptr) Count(run, all[run.subgraph->slot]);
    }
  }
  Figures figures = {{}, {}, approximate_, too_many_sessions_};
  for (const auto& [slot, sums] : sums_) {
    Sums& counted = all[slot];
    figures.overlapped[slot] = std::move(counted.overlapped);
    const SessionDef& session = *sums.subgraph->session;
    for (size_t place = sums.first_place; place < sessions_.size(); ++place) {
      const SessionDef* const other = sessions_[place].def;
      if (other == nullptr || other->process != session.process) break;
      if (other == &session) continue;
      const Histogram& beside = counted.beside[place];
      const auto preempted = sums.preempted_ns.find(other);
      figures.rows.push_back(
          {sums.subgraph, other, counted.alone.count(),
           counted.alone.Percentile(50), beside.count(), beside.Percentile(50),
           sums.watched_ns,
           preempted != sums.preempted_ns.end() ? preempted->second : 0});
    }
  }
  return figures;
}

}  // namespace ringtrace::internal
