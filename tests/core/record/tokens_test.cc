// Token ids come round again. With few blocks of them, they do so quickly.

#include <cstdint>
#include <set>

#include "core/record/token_blocks.h"
#include "gtest/gtest.h"
#include "tests/support/net.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

using internal::Ending;
using internal::TokenBlocks;

constexpr uint32_t kFewBlocks = 4;
constexpr uint32_t kBlockTokens =
    internal::kTokenSerials / internal::kTokenStride;

// With the cycle counter, if there is one, so that the inlined code runs.
internal::RecordingSettings FewTokens() {
  internal::RecordingSettings settings;
  settings.clock = internal::BestClock();
  settings.token_blocks = kFewBlocks;
  settings.usage = internal::UsageMode::kOff;
  return settings;
}

uint32_t IdOf(Token token) { return internal::Raw::Of(token).id; }

// Begins and ends so many blocks' worth of spans, and returns the blocks used.
template <typename Span>
std::set<uint32_t> UseUp(Rig& rig, uint32_t blocks, Span span) {
  std::set<uint32_t> used;
  for (uint32_t i = 0; i < blocks * kBlockTokens; ++i) {
    const Token token = span();
    End(token);
    if (i % 256 != 0) continue;
    used.insert(TokenBlocks::BlockOf(IdOf(token)));
    rig.Sweep();
    rig.seen.spans.clear();
  }
  return used;
}

TEST(Tokens, AnIdIsNotGivenOutAgainWhileItsSpanIsOpen) {
  Rig rig(FewTokens());
  const Net net;
  const Token run = Begin(net.main);
  const Token scope = Begin(Name("long"));
  const auto op = [&] { return Begin(run.run(), net.conv); };
  UseUp(rig, 1, op);
  EXPECT_EQ(UseUp(rig, kFewBlocks, op), (std::set<uint32_t>{2, 3, 4}));

  // Once both have ended, on whichever thread, their block is free.
  End(scope);
  const Name brief("brief");
  Worker worker;
  worker.Do([&] { End(run); });
  rig.Sweep();
  rig.Sweep();
  ASSERT_FALSE(rig.seen.spans.empty());
  EXPECT_EQ(rig.seen.spans.back().label, "main");
  EXPECT_EQ(rig.seen.spans.back().ending, Ending::kEnded);
  EXPECT_EQ(UseUp(rig, kFewBlocks, [&] { return Begin(brief); }).count(1), 1U);
  EXPECT_EQ(rig.Faults(), "");
}

TEST(Tokens, AScopedRunHoldsItsIdToo) {
  Rig rig(FewTokens());
  const Net net;
  {
    RINGTRACE_RUN(run, net.main);
    const auto op = [&] { return Begin(run, net.conv); };
    UseUp(rig, 1, op);
    EXPECT_EQ(UseUp(rig, kFewBlocks, op).count(1), 0U);
  }
  const Name brief("brief");
  EXPECT_EQ(UseUp(rig, kFewBlocks, [&] { return Begin(brief); }).count(1), 1U);
  EXPECT_EQ(rig.Faults(), "");
}

TEST(Tokens, ARunThatIsPassedOverHoldsItsIdUntilItEnds) {
  Rig rig(FewTokens());
  const Net net;
  Pause();
  const Token skipped = Begin(net.main);
  Resume();
  const Name brief("brief");
  const auto scope = [&] { return Begin(brief); };
  UseUp(rig, 1, scope);
  EXPECT_EQ(UseUp(rig, kFewBlocks, scope).count(1), 0U);
  End(skipped);
  EXPECT_EQ(UseUp(rig, kFewBlocks, scope).count(1), 1U);
}

TEST(Tokens, RecordingGoesOnWhenEveryBlockHasATokenThatNeverEnds) {
  Rig rig(FewTokens());
  const Name leaked("leaked");
  const Name brief("brief");
  for (uint32_t block = 0; block < kFewBlocks; ++block) {
    Begin(leaked);
    for (uint32_t i = 1; i < kBlockTokens; ++i) {
      End(Begin(brief));
      if (i % 256 == 0) rig.Sweep();
    }
    rig.seen.spans.clear();
  }
  End(Begin(Name("same id")));
  End(Begin(Name("next")));
  // Its end must not be taken for that of the first.
  EXPECT_EQ(rig.Span("leaked").ending, Ending::kUnfinished);
  EXPECT_EQ(rig.Span("same id").ending, Ending::kUnfinished);
  EXPECT_EQ(rig.Span("next").ending, Ending::kEnded);
  EXPECT_EQ(rig.Faults(), "unfinished 5, bad_ends 1");
}

TEST(TokenBlocks, CountsAnEndThatComesBeforeItsBlockIsGivenBack) {
  TokenBlocks blocks(3);
  const uint32_t first = blocks.Take();
  blocks.Ended(first);
  blocks.GiveBack(first, 2);
  const auto take_and_return = [&] {
    const uint32_t token = blocks.Take();
    blocks.GiveBack(token, 0);
    return token;
  };
  for (int i = 0; i < 4; ++i) EXPECT_NE(take_and_return(), first);
  blocks.Ended(first + internal::kTokenStride);
  EXPECT_EQ(take_and_return(), first);
}

}  // namespace
}  // namespace ringtrace::test
