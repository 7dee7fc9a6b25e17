// What is read from the dump of a flight recorder that has overwritten events.

#include <optional>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/net.h"
#include "tests/support/read_json.h"
#include "tests/support/temp_dir.h"
#include "tests/tools/readers/reading.h"

namespace ringtrace::internal {
namespace {

using test::Pass;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::IsEmpty;

class FlightDumpTest : public ::testing::Test {
 protected:
  static constexpr int kMoreThanFit = 5000;

  FlightDumpTest() {
    Options options;
    options.output = dir_.Path("p");
    options.formats = "flight";
    options.overflow = "block";
    options.flight_mb = 1;
    EXPECT_TRUE(test::StartInjected(options).ok);
  }

  void Convs(ringtrace::Run run, int count) const {
    for (int i = 0; i < count; ++i) {
      RINGTRACE_OP(run, net_.conv);
      Pass(1000);
    }
  }

  void Infer(int ops) const {
    RINGTRACE_RUN(run, net_.main);
    Convs(run, ops);
  }

  // Returns the names of the spans that the dump marks as cut.
  std::vector<std::string> DumpAndRead() {
    EXPECT_TRUE(Dump().ok);
    EXPECT_TRUE(Stop().ok);
    const std::string path = dir_.Path("p.flight1.chrome.json");
    text_ = test::ReadFile(path);
    read_.emplace(path);
    std::vector<std::string> cut;
    for (const test::SeenSpan& span : read_->seen.spans) {
      if (span.ending == Ending::kCut) cut.push_back(span.label);
    }
    return cut;
  }

  test::TempDir dir_;
  test::Net net_;
  std::string text_;
  std::optional<FileReading> read_;
};

TEST_F(FlightDumpTest, ARunThatLostItsFirstOpsIsMarkedAndInNoStatistic) {
  Infer(kMoreThanFit);
  Infer(3);
  EXPECT_THAT(DumpAndRead(), ElementsAre("main"));
  EXPECT_THAT(text_, ::testing::HasSubstr(R"("complete":false,"cut_spans":1)"));
  EXPECT_THAT(read_->notes,
              ElementsAre(EndsWith("left out of the statistics: 1")));
  EXPECT_EQ(read_->trace.faults[Fault::kDamagedInput], 1U);
  EXPECT_EQ(read_->Spans("main").at(0).duration_ns(), kMoreThanFit * 1000);
  const SpanStats* runs =
      read_->statistics.Of(read_->trace.catalog.subgraphs().at(0));
  ASSERT_NE(runs, nullptr);
  EXPECT_EQ(runs->durations.count(), 1U);
  EXPECT_EQ(runs->self_ns, 0);
}

TEST_F(FlightDumpTest, SoIsEachSpanAroundWhatWasLost) {
  {
    RINGTRACE_SCOPE("frame");
    RINGTRACE_RUN(run, net_.main);
    RINGTRACE_OP(run, net_.loop);
    for (int i = 0; i < kMoreThanFit; ++i) {
      RINGTRACE_SCOPE("tile");
      Pass(1000);
    }
  }
  EXPECT_THAT(DumpAndRead(), ElementsAre("While", "main", "frame"));
}

TEST_F(FlightDumpTest, ARunIsCutByAnotherThreadsOpsButAScopeBesideThemIsNot) {
  {
    RINGTRACE_SCOPE("waiting");
    RINGTRACE_RUN(run, net_.main);
    test::Worker().Do([&] { Convs(run, kMoreThanFit); });
  }
  EXPECT_THAT(DumpAndRead(), ElementsAre("main"));
}

TEST_F(FlightDumpTest, ADumpThatLostOnlyWholeRunsIsComplete) {
  for (int i = 0; i < kMoreThanFit; ++i) {
    RINGTRACE_RUN(run, net_.main);
    Pass(1000);
  }
  Infer(100);
  EXPECT_THAT(DumpAndRead(), IsEmpty());
  EXPECT_THAT(text_, ::testing::HasSubstr(R"("complete":true,"dropped":0)"));
  EXPECT_THAT(read_->notes, IsEmpty());
}

}  // namespace
}  // namespace ringtrace::internal
