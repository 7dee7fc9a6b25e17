// Guards that never end, as after longjmp, and nesting deeper than the ring.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <new>
#include <string>
#include <thread>
#include <tuple>

#include "gtest/gtest.h"
#include "tests/support/net.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

using internal::Ending;
using internal::Fault;
using internal::SpanKind;

internal::RecordingSettings RingOf4Kb(bool inlined = false) {
  internal::RecordingSettings settings = InjectedSettings(256);
  settings.usage = internal::UsageMode::kOff;
  if (inlined) settings.clock = internal::BestClock();
  return settings;
}

// Makes a guard on the stack, and never destroys it if `skip`. That is all that
// longjmp does to it.
template <typename Guard, typename... Arguments>
[[gnu::noinline]] void MakeGuard(bool skip, Arguments&&... arguments) {
  alignas(Guard) std::byte place[sizeof(Guard)];
  auto* const guard = new (place) Guard(arguments...);
  if (!skip) guard->~Guard();
}

void MakeScopeGuard(bool skip) {
  internal::Site<false> site = {};
  MakeGuard<internal::ScopeGuard>(skip, site, skip ? "skipped" : "later");
}

ptrdiff_t EndedSpans(Rig& rig, const std::string& label) {
  const auto& spans = rig.Spans();
  return std::count_if(spans.begin(), spans.end(), [&](const SeenSpan& span) {
    return span.label == label && span.ending == Ending::kEnded;
  });
}

// The kind of span, whether live spans enclose them, how many guards are
// skipped between sweeps, and whether inlined code writes.
class SkippedGuardsTest
    : public testing::TestWithParam<std::tuple<SpanKind, bool, int, bool>> {};

TEST_P(SkippedGuardsTest, LaterSpansAreAllRecorded) {
  const auto [kind, enclosed, sweep_every, inlined] = GetParam();
  Rig rig(RingOf4Kb(inlined));
  const Net net;
  const auto record = [&, kind = kind,
                       sweep_every = sweep_every](ringtrace::Run run) {
    for (int i = 0; i < 400; ++i) {
      const bool skip = i < 300;
      if (i <= 300 && i % sweep_every == 0) rig.Sweep();
      if (kind == SpanKind::kScope) {
        MakeScopeGuard(skip);
      } else if (kind == SpanKind::kOp) {
        MakeGuard<internal::OpGuard>(skip, run, skip ? net.conv : net.relu);
      } else {
        MakeGuard<internal::RunGuard>(skip, net.body);
      }
    }
  };
  if (enclosed) {
    RINGTRACE_SCOPE("outer");
    RINGTRACE_RUN(run, net.main);
    record(run);
  } else if (kind == SpanKind::kOp) {
    const Token token = Begin(net.main);
    record(token.run());
    End(token);
  } else {
    record({});
  }
  EXPECT_EQ(EndedSpans(rig, kind == SpanKind::kScope ? "later"
                            : kind == SpanKind::kOp  ? "Relu"
                                                     : "body"),
            100);
  if (enclosed) {
    EXPECT_EQ(EndedSpans(rig, "outer") + EndedSpans(rig, "main"), 2);
  }
  EXPECT_EQ(rig.Count(Fault::kUnfinished) + rig.Count(Fault::kDropped), 300U);
  EXPECT_EQ(rig.Count(Fault::kBadEnd) + rig.Count(Fault::kLostEnd), 0U);
}

INSTANTIATE_TEST_SUITE_P(, SkippedGuardsTest,
                         testing::Combine(testing::Values(SpanKind::kScope,
                                                          SpanKind::kOp,
                                                          SpanKind::kRun),
                                          testing::Bool(),
                                          testing::Values(1, 300),
                                          testing::Bool()));

TEST(EndlessSkippedGuardsTest, AreGivenUpWhileTheThreadRecordsOn) {
  constexpr int kSkipped = 40'000;
  Rig rig(RingOf4Kb());
  {
    RINGTRACE_SCOPE("outer");
    for (int i = 0; i < kSkipped; ++i) {
      MakeScopeGuard(/*skip=*/true);
      MakeScopeGuard(/*skip=*/false);
      if (i % 20 == 0) rig.Sweep();
    }
  }
  EXPECT_EQ(EndedSpans(rig, "later"), kSkipped);
  for (const SeenSpan& span : rig.Spans())
    ASSERT_LT(span.depth, kSkipped * 3 / 4);
  EXPECT_EQ(rig.Span("outer").ending, Ending::kUnfinished);
  EXPECT_GT(rig.Count(Fault::kDepthLimit), 0U);
  EXPECT_EQ(rig.Count(Fault::kLostEnd), 1U);
}

// The span at depth d lasts 2 * (levels - d) ns.
template <typename Down, typename Up>
// NOLINTNEXTLINE(misc-no-recursion)
void NestScopes(int levels, Down down, Up up) {
  down();
  RINGTRACE_SCOPE("level");
  Pass(1);
  if (levels > 1) NestScopes(levels - 1, down, up);
  Pass(1);
  up(levels);
}

void ExpectRightLevels(Rig& rig, int levels) {
  for (const SeenSpan& span : rig.Spans()) {
    if (span.label != "level" || span.ending != Ending::kEnded) continue;
    ASSERT_EQ(span.duration_ns(), 2 * (levels - static_cast<int>(span.depth)));
  }
}

TEST(DeepNestingTest, IsWholeEveryTimeIfTheFlusherKeepsUp) {
  Rig rig(RingOf4Kb());
  const auto sweep = [&rig](auto...) { rig.Sweep(); };
  {
    RINGTRACE_SCOPE("outer");
    for (int i = 0; i < 100; ++i) NestScopes(500, sweep, sweep);
  }
  EXPECT_EQ(EndedSpans(rig, "level"), 100 * 500);
  ExpectRightLevels(rig, 1 + 500);
  EXPECT_EQ(rig.Faults(), "");
}

TEST(DeepNestingTest, AfterALostEndNoSpanTakesTheEndOfAnother) {
  Rig rig(RingOf4Kb());
  NestScopes(
      600, [&] { rig.Sweep(); },
      [&](int levels) {
        if (levels == 400) rig.Sweep();
      });
  { RINGTRACE_SCOPE("after"); }
  ExpectRightLevels(rig, 600);
  EXPECT_GT(EndedSpans(rig, "level"), 200);
  const auto lost = static_cast<uint64_t>(600 - EndedSpans(rig, "level"));
  EXPECT_EQ(rig.Count(Fault::kLostEnd), lost);
  EXPECT_EQ(rig.Count(Fault::kUnfinished), lost);
  EXPECT_EQ(rig.Span("after").depth, 0U);
}

TEST(DeepNestingTest, BlockModeWaitsForRoomForTheEnds) {
  internal::RecordingSettings settings = RingOf4Kb();
  settings.block = true;
  Rig rig(settings);
  std::atomic<bool> done{false};
  std::thread host([&] {
    NestScopes(
        600, [] {}, [](int) {});
    done = true;
  });
  for (; !done; std::this_thread::yield()) rig.Sweep();
  host.join();
  EXPECT_EQ(EndedSpans(rig, "level"), 600);
  ExpectRightLevels(rig, 600);
}

}  // namespace
}  // namespace ringtrace::test
