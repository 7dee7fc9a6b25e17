#include "core/stats/runs/frames.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <set>
#include <tuple>
#include <utility>

#include "absl/algorithm/container.h"
#include "core/stats/histogram.h"

namespace ringtrace::internal {
namespace {

bool LiesInFrame(const KeptSpan& span, const SpanEvent& frame) {
  return span.begin_ns >= frame.begin_ns && span.end_ns <= frame.end_ns;
}

bool IsOnFramesThread(const KeptSpan& span, const SpanEvent& frame) {
  return span.thread.tid == frame.thread->tid;
}

bool IsOfOtherSession(const RecentSpan& run, const SpanEvent& frame) {
  return frame.kind == SpanKind::kScope ||
         run.subgraph->session != frame.run->subgraph->session;
}

const RecentSpan* GuestWith(const std::vector<RecentSpan>& guests,
                            uint64_t root) {
  const auto found = absl::c_partition_point(
      guests, [root](const RecentSpan& guest) { return guest.root < root; });
  return found != guests.end() && found->root == root ? &*found : nullptr;
}

// A span that may be charged with the moments in it.
struct TimeClaim {
  // The highest wins. A guest on the frame's thread comes first. Of guests side
  // by side, the frame waited for the last to end. Then the innermost span.
  std::tuple<int, int64_t, uint64_t, int64_t, int64_t, bool, uint32_t> rank;
  const RecentSpan* span;
  const RecentSpan* guest;  // Null for the frame's own.
  int64_t won_ns = 0;
};

TimeClaim TimeClaimOf(const RecentSpan& span, const RecentSpan* guest,
                      const SpanEvent& frame) {
  const int tier = guest == nullptr                  ? 0
                   : IsOnFramesThread(*guest, frame) ? 2
                                                     : 1;
  return {{tier, guest ? guest->end_ns : 0, guest ? guest->root : 0,
           span.begin_ns, -span.end_ns, &span != guest, span.depth},
          &span,
          guest};
}

// Returns the time of the frame that none has won.
int64_t SettleClaims(std::vector<TimeClaim>& claims, const SpanEvent& frame) {
  absl::c_sort(claims, [](const TimeClaim& a, const TimeClaim& b) {
    return a.rank < b.rank;
  });
  std::vector<std::pair<int64_t, size_t>> edges;
  edges.reserve(2 * claims.size());
  for (size_t i = 0; i < claims.size(); ++i) {
    edges.emplace_back(claims[i].span->begin_ns, i);
    edges.emplace_back(claims[i].span->end_ns, i);
  }
  absl::c_sort(edges);
  std::set<size_t> open;
  int64_t now_ns = frame.begin_ns;
  int64_t unclaimed_ns = 0;
  for (const auto& [ns, claim] : edges) {
    (open.empty() ? unclaimed_ns : claims[*open.rbegin()].won_ns) +=
        ns - std::exchange(now_ns, ns);
    if (!open.insert(claim).second) open.erase(claim);
  }
  return unclaimed_ns + frame.end_ns - now_ns;
}

// A frame that waits for other threads is blocked for no reason of its own. It
// is delayed by what delays them.
void TakeAbsences(const std::vector<KeptAbsence>& absences,
                  const std::vector<RecentSpan>& guests, const SpanEvent& frame,
                  RunProfile& profile) {
  const bool waits = absl::c_any_of(guests, [&](const RecentSpan& guest) {
    return !IsOnFramesThread(guest, frame);
  });
  auto sums = std::make_shared<RunAbsences>();
  ThreadUse& use = profile.use;
  if (waits) use.preempted_ns = use.blocked_ns = 0;
  for (const KeptAbsence& absence : absences) {
    const bool in_guest = GuestWith(guests, absence.root) != nullptr;
    const SessionDef* const holder = absence.holder.session;
    const auto is_holder = [holder](const RecentSpan& guest) {
      return guest.subgraph->session == holder;
    };
    if (waits && (!in_guest || absl::c_any_of(guests, is_holder))) continue;
    const int64_t ns = absence.end_ns - absence.begin_ns;
    const auto kind = absence.preempted ? &RunAbsences::Times::preempted_ns
                                        : &RunAbsences::Times::blocked_ns;
    sums->by_op[absence.op].*kind += ns;
    sums->by_core[absence.core].*kind += ns;
    if (waits) (absence.preempted ? use.preempted_ns : use.blocked_ns) += ns;
    if (!absence.preempted) continue;
    auto known = absl::c_find_if(sums->holders, [&](const CoreHolder& other) {
      return other.session == holder && other.thread == absence.holder.thread;
    });
    if (known == sums->holders.end())
      known = sums->holders.insert(known, {holder, absence.holder.thread, 0});
    known->ns += std::min(absence.holder.ns, ns);
  }
  if (waits) {
    use.preempted_ns = std::min(use.preempted_ns, frame.duration_ns());
    use.blocked_ns = std::min(use.blocked_ns, frame.duration_ns());
    use.sampled = false;
  }
  if (waits || profile.usage.absences == nullptr)
    profile.usage.absences = sums->by_op.empty() ? nullptr : std::move(sums);
}

}  // namespace

void GuestFinder::Learn(const SpanEvent& frame, const RecentSpans& recent) {
  // Bounds on the work for each frame, and on the memory.
  constexpr size_t kMostRuns = 64;
  constexpr size_t kMostSessions = 32;
  const int64_t since_ns = frames_++ == 0 ? frame.begin_ns : last_end_ns_;
  last_end_ns_ = frame.end_ns;
  const auto learn = [&](const RecentSpan& run) {
    if (IsOnFramesThread(run, frame) || !IsOfOtherSession(run, frame)) return;
    if (habits_.size() == kMostSessions) habits_.clear();
    Habits& habits = habits_[run.subgraph->session];
    ++habits.runs;
    if (LiesInFrame(run, frame)) {
      ++habits.inside;
      if (std::exchange(habits.last_frame, frames_) != frames_) ++habits.frames;
    }
    if (run.begin_ns < frame.begin_ns && run.end_ns > frame.begin_ns)
      ++habits.open_at_begin;
  };
  const bool is_scope = frame.kind == SpanKind::kScope;
  recent.runs().Since(since_ns, learn, is_scope ? SIZE_MAX : kMostRuns);
}

// `run` lies within the frame, on another thread.
bool GuestFinder::WorksFor(const SpanEvent& frame,
                           const RecentSpan& run) const {
  const bool is_scope = frame.kind == SpanKind::kScope;
  // Frames that end on another thread overlap, and so show no habit.
  if (is_scope && frame.placement == Placement::kDetached) return true;
  const auto found = habits_.find(run.subgraph->session);
  if (found == habits_.end()) return false;
  const Habits& habits = found->second;
  if (habits.inside < habits.runs - habits.runs / 10 ||
      habits.open_at_begin > frames_ / 4) {
    return false;
  }
  const bool is_usual = 2 * habits.frames >= frames_;
  if (!frame.use.watched) return is_usual || is_scope;
  // Two models that start together are not one inside the other. A scope may
  // wait by spinning.
  return frame.use.blocked_ns >= run.duration_ns() / 4 ||
         (is_usual && is_scope);
}

std::vector<RecentSpan> GuestFinder::GuestsOf(const SpanEvent& frame,
                                              const RecentSpans& recent) const {
  // Requests that are in flight together do not hold each other.
  const bool holds =
      frame.kind == SpanKind::kScope || frame.placement == Placement::kThread;
  std::vector<RecentSpan> guests;
  recent.runs().Since(frame.begin_ns, [&](const RecentSpan& run) {
    if (LiesInFrame(run, frame) && IsOfOtherSession(run, frame) &&
        (IsOnFramesThread(run, frame) ? holds : WorksFor(frame, run))) {
      guests.push_back(run);
    }
  });
  return guests;
}

FrameContents::FrameContents(const SpanEvent& frame,
                             std::vector<RecentSpan> given,
                             const RecentSpans& recent)
    : guests(std::move(given)) {
  absl::c_sort(guests,
               [](const auto& a, const auto& b) { return a.root < b.root; });
  const uint64_t own_root = frame.kind == SpanKind::kRun ? frame.run->root : 0;
  std::vector<uint64_t> roots;
  if (own_root != 0) roots.push_back(own_root);
  for (const RecentSpan& guest : guests) roots.push_back(guest.root);
  absl::c_sort(roots);
  absences = recent.AbsencesIn(frame, roots);
  const Recent<RecentSpan>* const spans = recent.InnerSince(frame.begin_ns);
  has_inner = spans != nullptr;
  if (!has_inner) return;
  spans->Since(frame.begin_ns, [&](const RecentSpan& span) {
    if (!LiesInFrame(span, frame)) return;
    // A scope may itself lie in a run, and then the ops in it are of that.
    const bool is_own =
        IsOnFramesThread(span, frame) &&
        (span.kind == SpanKind::kScope
             ? span.name != frame.name
             : frame.run != nullptr && span.root == frame.run->root);
    if (is_own || absl::c_binary_search(roots, span.root))
      inner.push_back(span);
  });
}

void FrameContents::Describe(const SpanEvent& frame,
                             RunProfile& profile) const {
  std::vector<TimeClaim> claims;
  claims.reserve(guests.size() + inner.size());
  for (const RecentSpan& guest : guests)
    claims.push_back(TimeClaimOf(guest, &guest, frame));
  for (const RecentSpan& span : inner) {
    const RecentSpan* const guest = GuestWith(guests, span.root);
    // A runtime's own scopes say less than the op or the run around them.
    if (span.kind != SpanKind::kScope || guest == nullptr)
      claims.push_back(TimeClaimOf(span, guest, frame));
  }
  std::map<const OpDef*, int64_t, std::less<>> ops = {
      {nullptr, SettleClaims(claims, frame)}};
  for (const TimeClaim& claim : claims) {
    const RecentSpan& span = *claim.span;
    if (span.kind == SpanKind::kScope) {
      profile.scopes[span.name] += claim.won_ns;
    } else if (span.kind == SpanKind::kOp || claim.guest == nullptr) {
      ops[span.op] += claim.won_ns;
    }
    if (claim.guest == nullptr) continue;
    RunProfile::Guest& guest = profile.guests[claim.guest->subgraph];
    guest.ns += claim.won_ns;
    guest.has_ops |= span.kind == SpanKind::kOp;
    guest.slowed |= claim.guest->detail == Detail::kSlowed;
  }
  profile.has_ops = profile.has_ops && has_inner;
  profile.ops.clear();
  for (const auto& [op, ns] : ops) profile.ops.push_back({op, ns});
  TakeAbsences(absences, guests, frame, profile);
}

KeptRun FrameContents::Picture(const SpanEvent& frame, uint64_t number,
                               size_t most) const {
  KeptRun run = {number, KeptSpan::Of(frame), {}, 0, absences};
  for (const auto* spans : {&guests, &inner}) {
    // The earliest are last.
    for (auto span = spans->rbegin(); span != spans->rend(); ++span) {
      if (run.inner.size() < most) {
        run.inner.push_back(*span);
      } else {
        ++run.cut;
      }
    }
  }
  return run;
}

}  // namespace ringtrace::internal
