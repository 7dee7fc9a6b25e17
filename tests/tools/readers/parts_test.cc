// The parts of our own timeline, alone and together.

#include "tests/support/net.h"
#include "tests/tools/readers/live_timeline.h"

namespace ringtrace::internal {
namespace {

using test::Pass;
using ::testing::Contains;
using ::testing::EndsWith;
using ::testing::HasSubstr;

// Three parts, with drops in the first and page faults in the last.
void RecordInParts(LiveTimeline& live) {
  test::Net net;
  live.rig.trace.faults[Fault::kDropped] = 7;
  for (int i = 0; i < 170; ++i) {
    live.rig.Sweep();
    RINGTRACE_RUN(run, net.main);
    for (int j = 0; j < 100; ++j) {
      Pass(1);
      RINGTRACE_OP(run, net.conv);
      Pass(10);
    }
  }
  test::Touch(5);
  live.rig.Finish();
  ASSERT_EQ(live.dir.List().size(), 3U);
}

TEST(RoundTripTest, ALaterPartAloneKeepsItsRunNumbers) {
  LiveTimeline live(2);
  RecordInParts(live);
  const FileReading first = live.Read();
  const FileReading second = live.Read("p.part2.chrome.json");
  const FileReading third = live.Read("p.part3.chrome.json");
  EXPECT_THAT(first.notes, Contains(HasSubstr("goes on in part 2")));
  EXPECT_THAT(second.notes, Contains(HasSubstr("this is part 2")));
  EXPECT_THAT(second.notes, Contains(HasSubstr("may be too long: 1")));
  EXPECT_EQ(first.Spans("Conv").size() + second.Spans("Conv").size() +
                third.Spans("Conv").size(),
            17000U);
  EXPECT_EQ(SpanLine(third.Spans("main").back()),
            SpanLine(live.rig.Span("main", 169)));
  EXPECT_FALSE(second.seen.spans.at(0).run_info.warmup);
}

FileReading ReadWithParts(const LiveTimeline& live,
                          const std::vector<std::string>& parts) {
  ReadOptions options;
  for (const std::string& part : parts)
    options.later_parts.push_back(live.dir.Path(part));
  return FileReading(live.dir.Path("p.chrome.json"), options);
}

TEST(RoundTripTest, AllPartsTogetherAreTheLiveProcess) {
  LiveTimeline live;
  RecordInParts(live);
  const FileReading read =
      ReadWithParts(live, {"p.part2.chrome.json", "p.part3.chrome.json"});
  ExpectSameAsLive(live, read);
  EXPECT_EQ(read.trace.faults[Fault::kDropped], 7U);
  EXPECT_EQ(read.trace.catalog.sessions().size(), 1U);
}

TEST(RoundTripTest, AMissingPartIsSaidAndAForeignOneRefused) {
  LiveTimeline live;
  RecordInParts(live);
  const FileReading read = ReadWithParts(live, {"p.part3.chrome.json"});
  EXPECT_THAT(
      read.notes,
      Contains(EndsWith("parts missing between those that were read: 1")));
  EXPECT_THAT(read.notes, Contains(EndsWith("may be too long: 1")));
  EXPECT_EQ(read.trace.faults[Fault::kDropped], 7U);
  EXPECT_EQ(read.trace.faults[Fault::kDamagedInput], 1U);
  test::WriteFile(live.dir.Path("other"), "[]");
  EXPECT_THAT(ReadWithParts(live, {"other"}).error,
              HasSubstr("other: it is named like a part"));
}

TEST(RoundTripTest, TheLastSampleOfAPartIsNoUpperBound) {
  LiveTimeline live;
  RecordInParts(live);
  EXPECT_EQ(live.Read().Spans("Conv").back().after.minflt, 0U);
  EXPECT_EQ(live.Read("p.part3.chrome.json").Spans("Conv").back().after.minflt,
            105U);
}

}  // namespace
}  // namespace ringtrace::internal
