// Random programs, through the rings and through a plain model that keeps
// everything and works it out by brute force.

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "core/stats/statistics.h"
#include "gtest/gtest.h"
#include "rapidcheck.h"
#include "tests/support/net.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

using internal::SpanKind;

struct TrueSpan {
  SpanKind kind;
  std::string label;
  int run = -1;     // Of an op.
  int parent = -1;  // The op or run around an op or run, on its thread.
  int64_t begin_ns = FakeNs();
  int64_t end_ns = 0;
  uint64_t first_faults = FakeUsage().minflt;
  uint64_t last_faults = 0;
};

// Plays a program. Any list of numbers is one.
class Player {
 public:
  Player(Rig& rig, size_t threads) : rig_(rig), threads_(threads) {}

  // Time passes before each action, so no two spans begin together.
  void Play(const std::vector<uint32_t>& program) {
    for (const uint32_t word : program) {
      Thread& thread = threads_[(word >> 8) % threads_.size()];
      Advance(word >> 20);
      if (word % 16 == 0) {
        rig_.Sweep();
      } else {
        thread.worker.Do([&] { Act(thread, word % 16, word >> 12 & 0xff); });
      }
    }
    for (Thread& thread : threads_) {
      while (!thread.open.empty()) {
        Advance(0);
        thread.worker.Do([&] { Leave(thread); });
      }
    }
    while (!tokens_.empty()) Close(0);
  }

  int64_t SelfNs(size_t index) const {
    const TrueSpan& span = spans[index];
    std::vector<std::pair<int64_t, int64_t>> inner;
    for (const TrueSpan& other : spans) {
      const int self = static_cast<int>(index);
      if (other.parent == self || other.run == self) {
        inner.emplace_back(other.begin_ns, std::min(other.end_ns, span.end_ns));
      }
    }
    std::sort(inner.begin(), inner.end());
    int64_t self_ns = 0;
    int64_t at = span.begin_ns;
    for (const auto& [begin, end] : inner) {
      self_ns += std::max<int64_t>(0, begin - at);
      at = std::max(at, end);
    }
    return self_ns + span.end_ns - at;
  }

  std::vector<TrueSpan> spans;
  uint64_t points = 0;

 private:
  struct Open {
    int span;
    std::shared_ptr<void> guard;
    int step = -1;
  };
  struct Thread {
    Worker worker;
    std::vector<Open> open;
  };
  struct OpenRun {
    int span;
    Run handle;
    bool is_main;
  };

  static void Advance(uint32_t random) {
    Pass(1 + int64_t{random % 8} * (random % 5 == 0 ? 9001 : 3));
    Touch(random % 3);
  }

  static Open* Innermost(Thread& thread, const std::vector<TrueSpan>& all) {
    for (size_t i = thread.open.size(); i-- > 0;) {
      const auto span = static_cast<size_t>(thread.open[i].span);
      if (all[span].kind != SpanKind::kScope) return &thread.open[i];
    }
    return nullptr;
  }

  int Add(Thread& thread, SpanKind kind, const std::string& label, int run) {
    const Open* work = Innermost(thread, spans);
    const int parent = work == nullptr || kind == SpanKind::kScope ? -1
                       : work->step >= 0                           ? work->step
                                                                   : work->span;
    spans.push_back({kind, label, run, parent});
    return static_cast<int>(spans.size()) - 1;
  }

  void Finish(int span) {
    if (span < 0) return;
    spans[static_cast<size_t>(span)].end_ns = FakeNs();
    spans[static_cast<size_t>(span)].last_faults = FakeUsage().minflt;
  }

  void Act(Thread& thread, uint32_t action, uint32_t pick) {
    if (action <= 4) return Leave(thread);
    if (action <= 7) return Step(thread);
    if (action <= 9) return EnterOp(thread, pick);
    if (action <= 11) {
      const bool is_main = pick % 2 == 0;
      const int span =
          Add(thread, SpanKind::kRun, is_main ? "main" : "body", -1);
      auto guard =
          std::make_shared<internal::RunGuard>(is_main ? net_.main : net_.body);
      runs_.push_back({span, guard->run(), is_main});
      thread.open.push_back({span, guard});
    } else if (action == 12) {
      internal::Site<false> site = {};
      const int span = Add(thread, SpanKind::kScope, "scope", -1);
      thread.open.push_back(
          {span, std::make_shared<internal::ScopeGuard>(site, "scope")});
    } else if (action == 13) {
      tokens_.emplace_back(Add(thread, SpanKind::kScope, "token", -1),
                           Begin(Name("token")));
    } else if (action == 14 && !tokens_.empty()) {
      Close(pick % tokens_.size());
    } else if (++points % 2 == 0) {
      RINGTRACE_INSTANT("instant");
    } else {
      RINGTRACE_COUNTER("counter", pick);
    }
  }

  void EnterOp(Thread& thread, uint32_t pick) {
    if (runs_.empty()) return;
    const OpenRun& run = runs_[pick % runs_.size()];
    const int span =
        Add(thread, SpanKind::kOp, run.is_main ? "Conv" : "Add", run.span);
    thread.open.push_back(
        {span, std::make_shared<internal::OpGuard>(
                   run.handle, run.is_main ? net_.conv : net_.add)});
  }

  void Step(Thread& thread) {
    Open* const work = Innermost(thread, spans);
    for (const OpenRun& run : runs_) {
      if (work == nullptr || run.span != work->span) continue;
      Finish(std::exchange(work->step, -1));
      work->step =
          Add(thread, SpanKind::kOp, run.is_main ? "Relu" : "Add", run.span);
      RINGTRACE_STEP(run.handle, run.is_main ? net_.relu : net_.add);
    }
  }

  void Leave(Thread& thread) {
    if (thread.open.empty()) return;
    const int span = thread.open.back().span;
    Finish(thread.open.back().step);
    Finish(span);
    thread.open.pop_back();
    const auto ended = [&](const OpenRun& run) { return run.span == span; };
    runs_.erase(std::remove_if(runs_.begin(), runs_.end(), ended), runs_.end());
  }

  void Close(size_t index) {
    Finish(tokens_[index].first);
    End(tokens_[index].second);
    tokens_.erase(tokens_.begin() + static_cast<ptrdiff_t>(index));
  }

  Rig& rig_;
  Net net_;
  std::vector<Thread> threads_;
  std::vector<OpenRun> runs_;
  std::vector<std::pair<int, Token>> tokens_;
};

void CheckAllIsAccountedFor(Rig& rig, const Player& player) {
  using internal::Fault;
  const uint64_t written =
      rig.Spans().size() + rig.seen.instants.size() + rig.seen.counters.size();
  RC_ASSERT(written + rig.Count(Fault::kDropped) ==
            player.spans.size() + player.points);
  RC_ASSERT(rig.Count(Fault::kUnfinished) == rig.Count(Fault::kLostEnd));
  for (const Fault misuse : {Fault::kBadHandle, Fault::kBadStep, Fault::kBadEnd,
                             Fault::kBadRecord, Fault::kClockStep}) {
    RC_ASSERT(rig.Count(misuse) == 0U);
  }
}

void CheckTracksNest(const std::vector<SeenSpan>& spans) {
  for (const SeenSpan& a : spans) {
    for (const SeenSpan& b : spans) {
      if (a.tid == b.tid && a.placement == internal::Placement::kThread &&
          b.placement == a.placement && a.begin_ns < b.begin_ns &&
          b.begin_ns < a.end_ns) {
        RC_ASSERT(b.end_ns <= a.end_ns);
      }
    }
  }
}

void CheckSpansAreTrue(Rig& rig, const Player& player, bool sampled) {
  std::map<int64_t, size_t> by_begin;
  for (size_t i = 0; i < player.spans.size(); ++i) {
    by_begin[player.spans[i].begin_ns] = i;
  }
  for (const SeenSpan& seen : rig.Spans()) {
    const auto found = by_begin.extract(seen.begin_ns);
    RC_ASSERT(!found.empty());
    const TrueSpan& truth = player.spans[found.mapped()];
    RC_ASSERT(seen.label == truth.label);
    if (seen.ending == internal::Ending::kUnfinished) continue;
    RC_ASSERT(seen.end_ns == truth.end_ns);
    if (seen.kind != SpanKind::kScope && rig.Faults().empty()) {
      RC_ASSERT(seen.self_ns == player.SelfNs(found.mapped()));
    }
    if (!sampled) continue;
    RC_ASSERT(seen.before.minflt <= truth.first_faults);
    RC_ASSERT(seen.after.minflt >= truth.last_faults);
    if (seen.sampled) {
      RC_ASSERT(seen.after.minflt - seen.before.minflt ==
                truth.last_faults - truth.first_faults);
    }
  }
}

void CheckStatistics(Rig& rig, const internal::Statistics& statistics,
                     const Player& player) {
  for (const internal::OpDef& op : rig.trace.catalog.ops()) {
    std::vector<int64_t> times;
    int64_t total_ns = 0;
    int64_t self_ns = 0;
    for (size_t i = 0; i < player.spans.size(); ++i) {
      if (player.spans[i].label != op.name) continue;
      times.push_back(player.spans[i].end_ns - player.spans[i].begin_ns);
      total_ns += times.back();
      self_ns += player.SelfNs(i);
    }
    const internal::SpanStats* stats = statistics.Of(op);
    RC_ASSERT((stats == nullptr) == times.empty());
    if (stats == nullptr) continue;
    std::sort(times.begin(), times.end());
    RC_ASSERT(stats->durations.count() == times.size());
    RC_ASSERT(stats->durations.sum() == total_ns);
    RC_ASSERT(stats->durations.min() == times.front());
    RC_ASSERT(stats->durations.max() == times.back());
    RC_ASSERT(stats->self_ns == self_ns);
    for (const size_t percent : {50U, 90U, 99U}) {
      const int64_t exact = times[(times.size() * percent + 99) / 100 - 1];
      const int64_t got =
          stats->durations.Percentile(static_cast<double>(percent));
      RC_ASSERT(std::abs(got - exact) * 100 <= exact);
    }
  }
}

void ForRandomPrograms(void (*check)(const std::vector<uint32_t>&,
                                     const internal::RecordingSettings&,
                                     size_t)) {
  rc::detail::TestParams params;
  params.seed = 20240607;
  params.maxSuccess = 150;
  params.maxSize = 200;
  const auto property = [check] {
    internal::RecordingSettings settings =
        InjectedSettings(*rc::gen::element(16U, 32U, 128U, 4096U, 4096U));
    settings.usage = *rc::gen::element(internal::UsageMode::kAuto,
                                       internal::UsageMode::kEdge,
                                       internal::UsageMode::kOff);
    const size_t threads = *rc::gen::element(1U, 2U, 4U);
    check(*rc::gen::container<std::vector<uint32_t>>(
              rc::gen::resize(100, rc::gen::arbitrary<uint32_t>())),
          settings, threads);
  };
  const auto result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), params);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << message.str();
}

TEST(ReferenceTest, RandomProgramsGiveWhatThePlainModelGives) {
  ForRandomPrograms([](const std::vector<uint32_t>& program,
                       const internal::RecordingSettings& settings,
                       size_t threads) {
    internal::Statistics statistics;
    Rig rig(settings);
    rig.AddSink(&statistics);
    Player player(rig, threads);
    player.Play(program);
    CheckAllIsAccountedFor(rig, player);
    CheckTracksNest(rig.Spans());
    CheckSpansAreTrue(rig, player, settings.usage != internal::UsageMode::kOff);
    if (rig.Faults().empty()) CheckStatistics(rig, statistics, player);
  });
}

// Only the real clock takes the inlined path, and spends the sampling budget.
TEST(ReferenceTest, RandomProgramsOnTheRealClockLoseNothingSilently) {
  ForRandomPrograms([](const std::vector<uint32_t>& program,
                       const internal::RecordingSettings& injected,
                       size_t threads) {
    internal::RecordingSettings settings = injected;
    settings.clock = internal::BestClock();
    Rig rig(settings);
    Player player(rig, threads);
    player.Play(program);
    CheckAllIsAccountedFor(rig, player);
    CheckTracksNest(rig.Spans());
  });
}

}  // namespace
}  // namespace ringtrace::test
