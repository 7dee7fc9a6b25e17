// The trace builder, and the format "mediapipe".

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/stats/packets/trace_builder.h"
#include "gmock/gmock.h"
#include "tests/support/pipeline_fixture.h"

namespace ringtrace::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

TEST_F(PacketPipeline, BuilderSelectsByTimeAndKeepsItsBasesAndIds) {
  PacketTraceBuilder builder(4);
  EXPECT_EQ(builder.TimestampAfter(0), kTimestampMin + 1);
  EXPECT_TRUE(builder.Add(Event(10, "a", kTimestampPreStream, "x", true)));
  builder.Add(Event(20, "a", 700, "y", true));
  builder.Add(Event(30, "b", 900, "y"));
  builder.Add(Event(25, "b", 999));
  EXPECT_EQ(builder.TimestampAfter(30'000), 701);
  const GraphTrace first = builder.CreateTrace(10'000, 25'000);
  EXPECT_EQ(first.base_time, 10);
  EXPECT_EQ(first.base_timestamp, 700);
  ASSERT_EQ(first.calculator_trace.size(), 2U);
  EXPECT_EQ(first.calculator_trace[0].input_timestamp, INT64_MAX - 697);
  EXPECT_FALSE(builder.Add(Event(28, "b", 900, "x")));
  const GraphTrace second = builder.CreateTrace(26'000, 99'000);
  EXPECT_EQ(second.base_time, 10);
  ASSERT_EQ(second.calculator_trace.size(), 1U);
  const CalculatorTrace& task = second.calculator_trace[0];
  EXPECT_EQ(task.start_time, 18);
  EXPECT_EQ(task.input_trace.at(0).stream_id, 2);
  EXPECT_EQ(task.input_trace.at(1).stream_id, 1);
  EXPECT_EQ(builder.CreateLog(0, 99'000).calculator_trace.size(), 4U);

  PacketTraceBuilder idle(4);
  idle.CreateTrace(0, 1);
  idle.Add(Event(10, "a", 5));
  EXPECT_EQ(idle.CreateLog(0, 99'000).calculator_trace.at(0).start_time, 10);
}

TEST_F(PacketPipeline, WritesTheSameFilesWhateverTheCheckpoints) {
  config_.mediapipe =
      "trace_log_interval_usec: 700 trace_log_margin_usec: 50 "
      "trace_log_interval_count: 3";
  std::string files[2];
  for (const bool ticks : {false, true}) {
    outputs_.reset();
    trace.now_ns = 0;
    for (int64_t i = 1; i <= 9; ++i) {
      Frame(i * i * 500, i, 800);
      for (int tick = 0; ticks && tick < 3; ++tick) {
        trace.now_ns += 200'000;
        Tick();
      }
    }
    trace.now_ns = 50'000'000;
    Finish();
    files[ticks] =
        test::ReadFile(ProfilePath(0)) + test::ReadFile(ProfilePath(1));
  }
  EXPECT_EQ(files[0], files[1]);
}

TEST_F(PacketPipeline, ThatFallsSilentIsStillWritten) {
  Frame(1000, 0, 100);
  for (const int64_t ms : {600, 700}) {
    EXPECT_EQ(test::ReadFile(ProfilePath(0)), "");
    trace.now_ns = ms * 1'000'000;
    Tick();
  }
  EXPECT_THAT(test::ReadFile(ProfilePath(0)), HasSubstr("boxes"));
}

TEST_F(PacketPipeline, CountsWhatOverflowsTheWindowOfItsFiles) {
  config_.mediapipe = "trace_log_capacity: 8";
  Frame(1000, 0, 100);
  Frame(2000, 1, 100);
  EXPECT_EQ(trace.faults[Fault::kPacketLimit], 2U);
}

class DecodedPipeline : public PacketPipeline {
 protected:
  void SetUp() override {
    if (RunPacketTool("command -v protoc", "").status != 0) {
      GTEST_SKIP() << "protoc is not installed";
    }
  }
  // On one line.
  std::string Decoded(int index) const {
    const test::Finished protoc = RunPacketTool(
        R"(protoc -I"$0/writers/compat" --decode=GraphProfile graph_profile.proto <"$1")",
        ProfilePath(index));
    EXPECT_EQ(protoc.status, 0) << protoc;
    return absl::StrJoin(
        absl::StrSplit(protoc.out, absl::ByAnyChar(" \n"), absl::SkipEmpty()),
        " ");
  }
};

TEST_F(DecodedPipeline, HasTasksLinksNamesAndHistograms) {
  config_.mediapipe =
      "histogram_interval_size_usec: 50 num_histogram_intervals: 3 "
      "enable_stream_latency: true";
  Send(Event(900, "net", kTimestampUnset, nullptr, false, PacketType::kOpen));
  Send(Event(907, "net", kTimestampUnset, nullptr, true, PacketType::kOpen));
  Sends(1000, nullptr, 40, "frames");
  PacketEvent input = Event(1010, "net", 40, "frames");
  input.data = 0xabcdef;
  Send(input);
  Sends(1060, "net", 40, "boxes");
  Finish();
  const auto histogram = [](int total, const char* counts) {
    return absl::StrCat("{ total: ", total,
                        " interval_size_usec: 50 num_intervals: 3 count: ",
                        counts, " count: 0 }");
  };
  EXPECT_EQ(
      Decoded(0),
      R"(graph_trace { base_time: 900 base_timestamp: 40 calculator_name: "net")"
      R"( stream_name: "" stream_name: "frames" stream_name: "boxes")"
      " calculator_trace { node_id: 0 event_type: 1 start_time: 0"
      " finish_time: 7 thread_id: 0 }"
      " calculator_trace { node_id: -1 input_timestamp: 0 event_type: 2"
      " finish_time: 100 output_trace { packet_timestamp: 0 stream_id: 1 }"
      " thread_id: 0 }"
      " calculator_trace { node_id: 0 input_timestamp: 0 event_type: 2"
      " start_time: 110 finish_time: 160 input_trace { start_time: 100"
      " finish_time: 110 packet_timestamp: 0 stream_id: 1 event_data: 1 }"
      " output_trace { packet_timestamp: 0 stream_id: 2 } thread_id: 0 } }"
      R"( calculator_profiles { name: "net" open_runtime: 7 process_runtime )" +
          histogram(50, "0 count: 1") + " process_input_latency " +
          histogram(10, "1 count: 0") + " process_output_latency " +
          histogram(60, "0 count: 1") +
          R"( input_stream_profiles { name: "frames" latency )" +
          histogram(10, "1 count: 0") +
          R"( } } config { node { name: "net" calculator: "net")"
          R"( input_stream: "frames" output_stream: "boxes" } })");
}

TEST_F(DecodedPipeline, CanHaveARecordForEachEvent) {
  config_.mediapipe = "trace_log_instant_events: true";
  Frame(1000, 0, 100);
  Finish();
  EXPECT_THAT(Decoded(0),
              HasSubstr("event_type: 2 start_time: 10 input_trace { "
                        "packet_timestamp: 0 stream_id: 1 event_data: 0 } "
                        "thread_id: 0 } calculator_trace { node_id: 0 "
                        "input_timestamp: 0 event_type: 2 finish_time: 110"));
}

TEST_F(DecodedPipeline, RotatesItsFilesAndNamesLateNodes) {
  config_.mediapipe =
      "trace_log_interval_usec: 1000 trace_log_interval_count: 2";
  test::WriteFile(ProfilePath(1), "old");
  test::WriteFile(ProfilePath(2), "old");
  // Seven intervals with events, and empty ones between them.
  for (int64_t i = 0; i < 7; ++i) {
    Frame(i * 5000, i, 100 + i);
    if (i == 5) Reads(i * 5000 + 500, "late", i);
  }
  Finish();
  EXPECT_THAT(dir_.List(),
              ElementsAre("p.chrome.json", "p.mediapipe_0.binarypb",
                          "p.mediapipe_1.binarypb", "p.table.md"));
  const std::string file = Decoded(0);
  EXPECT_THAT(file, HasSubstr("total: 104 "));
  EXPECT_THAT(file, HasSubstr("total: 105 "));
  EXPECT_THAT(file, Not(HasSubstr("input_timestamp: 1 ")));
  EXPECT_THAT(file, HasSubstr(R"("post" calculator_name: "late")"));
  EXPECT_THAT(file, ::testing::EndsWith(
                        R"(config { node { name: "net" calculator: "net")"
                        R"( input_stream: "frames" output_stream: "boxes" })"
                        R"( node { name: "post" calculator: "post")"
                        R"( input_stream: "boxes" })"
                        R"( node { name: "late" calculator: "late" } })"));
  EXPECT_THAT(Decoded(1), HasSubstr("total: 106 "));
  EXPECT_THAT(Decoded(1), Not(HasSubstr("total: 103 ")));
}

}  // namespace
}  // namespace ringtrace::internal
