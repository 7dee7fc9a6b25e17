// Names, counters and descriptions.

#include <limits>
#include <string>

#include "core/record/limits.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "ringtrace/ringtrace.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

TEST(NamesTest, OnlyALiteralIsRememberedByItsSite) {
  Rig rig;
  for (int i = 0; i < 2; ++i) {
    char buffer[] = "buffer ?";
    buffer[7] = static_cast<char>('0' + i);
    RINGTRACE_INSTANT(i == 0 ? "one" : "two");
    RINGTRACE_INSTANT(buffer);
    RINGTRACE_INSTANT("text " + std::to_string(i));
  }
  RINGTRACE_INSTANT(static_cast<const char*>(nullptr));
  rig.Finish();
  EXPECT_THAT(rig.seen.instants,
              testing::ElementsAre("one", "buffer 0", "text 0", "two",
                                   "buffer 1", "text 1", ""));
}

TEST(NamesTest, ALongNameIsCutBetweenCharactersAndBadBytesAreReplaced) {
  Rig rig;
  const std::string most(internal::kMaxNameBytes - 1, 'a');
  RINGTRACE_INSTANT(most + "é and a megabyte" + std::string(1 << 20, 'b'));
  RINGTRACE_INSTANT("\xff \xc0\x80 \xed\xa0\x80 €");
  EXPECT_EQ(rig.Faults(), "length_limit 1");
  EXPECT_THAT(
      rig.seen.instants,
      testing::ElementsAre(most, "\uFFFD \uFFFD\uFFFD \uFFFD\uFFFD\uFFFD €"));
}

TEST(NamesTest, CountersKeepTheirValuesExactly) {
  Rig rig;
  RINGTRACE_COUNTER("c", std::numeric_limits<int64_t>::min());
  RINGTRACE_COUNTER("c", 0.25F);
  RINGTRACE_COUNTER("c", uint64_t{1} << 63);
  RINGTRACE_COUNTER("c", true);
  rig.Finish();
  const auto& counters = rig.seen.counters;
  ASSERT_EQ(counters.size(), 4U);
  EXPECT_EQ(std::get<int64_t>(counters[0].value),
            std::numeric_limits<int64_t>::min());
  EXPECT_EQ(std::get<double>(counters[1].value), 0.25);
  EXPECT_EQ(std::get<double>(counters[2].value), 0x1p63);
  EXPECT_EQ(std::get<int64_t>(counters[3].value), 1);
}

TEST(NamesTest, OpsAreNumberedOnFromTheHighestIndex) {
  Rig rig;
  const Session session("net");
  const Subgraph main = session.AddSubgraph("main");
  OpInfo info;
  info.index = 6;
  info.fused = 3;
  info.backend = "npu";
  info.input_shapes = {{1, 224, 224, 3}, {}};
  main.AddOp("Pad");
  main.AddOp("Conv2D", info);
  main.AddOp("Relu");
  rig.Finish();
  const auto& ops = rig.trace.catalog.ops();
  ASSERT_EQ(ops.size(), 3U);
  EXPECT_EQ(ops[0].label, "$0 Pad");
  EXPECT_EQ(ops[0].backend, "cpu");
  EXPECT_EQ(ops[1].label, "$6 Conv2D (+2)");
  EXPECT_EQ(ops[1].backend, "npu");
  EXPECT_EQ(ops[1].input_shapes, info.input_shapes);
  EXPECT_EQ(ops[2].label, "$7 Relu");
}

TEST(NamesTest, OpsBeyondTheLimitAreDroppedAndCounted) {
  Rig rig;
  const Session session("huge");
  const Subgraph main = session.AddSubgraph("main");
  const Op first = main.AddOp("first");
  Op last;
  for (size_t i = 0; i < internal::kMaxDefinitions; ++i) last = main.AddOp("");
  {
    RINGTRACE_RUN(run, main);
    RINGTRACE_STEP(run, first);
    Pass(1);
    RINGTRACE_STEP(run, last);
    Pass(1);
  }
  EXPECT_EQ(rig.Span("first").duration_ns(), 1);
  EXPECT_EQ(rig.Count(internal::Fault::kDropped), 1U);
  EXPECT_GT(rig.Count(internal::Fault::kDefinitionLimit), 0U);
}

}  // namespace
}  // namespace ringtrace::test
