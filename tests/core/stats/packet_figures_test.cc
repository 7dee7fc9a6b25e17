// Packets in the report and on the timeline.

#include <map>
#include <string>

#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "tests/support/pipeline_fixture.h"

namespace ringtrace::internal {
namespace {

using ::testing::ElementsAre;

TEST_F(PacketPipeline, GetsEveryColumnOfTheReporter) {
  Frame(1000, 0, 100);
  Frame(2000, 1, 200);
  Reads(2500, "net", 2, "frames");
  Finish();
  EXPECT_THAT(
      Report().Table("Packets").rows,
      ElementsAre(ElementsAre("net", "2", "3", "1", "6250.00", "1632.65",
                              "10.00", "0.00", "20", "6666.67", "1.00",
                              "150.00", "88.24", "70.71", "300"),
                  ElementsAre("post", "2", "2", "0", "5405.41", "1632.65",
                              "165.00", "70.71", "330", "50000.00", "1.00",
                              "20.00", "11.76", "0.00", "40")));
  EXPECT_EQ(Report().Table("Packet streams").Cell("boxes", "max wait (us)"),
            "5.000");
  EXPECT_EQ(trace.faults[Fault::kPacketLimit], 0U);
}

TEST_F(PacketPipeline, WithALoopDoesNotDateBackToItsFirstPacket) {
  for (int64_t i = 0; i < 50; ++i) {
    PacketEvent back = Event(i * 100, "gate", i, "done");
    back.packet_timestamp = i - 1;
    Send(back);
    Sends(i * 100 + 10, "gate", i, "go");
    Reads(i * 100 + 20, "work", i, "go");
    Sends(i * 100 + 30, "work", i, "done");
  }
  Finish();
  EXPECT_EQ(Cell("gate", "input_latency_total"), "4900");
}

TEST_F(PacketPipeline, ThatRestartsOrHasNoTimestampsKeepsItsTasksApart) {
  Reads(500, "net", 0, "frames");
  Reads(600, "net", 1, "frames");
  Frame(1000, 0, 100);
  Frame(2000, 0, 100);
  Frame(3000, kTimestampUnset, 100);
  Frame(4000, kTimestampUnset, 100);
  Finish();
  EXPECT_EQ(Cell("net", "counter"), "6");
  EXPECT_EQ(Cell("net", "time_total"), "400");
  EXPECT_EQ(Cell("net", "input_latency_total"), "40");
}

TEST_F(PacketPipeline, LongerThanTheWindowLosesOnlyWhatOutlastsIt) {
  config_.formats = {"markdown"};
  config_.mediapipe = "trace_log_capacity: 8";
  Reads(0, "slow", 0);
  Sends(0, nullptr, 0, "header");
  for (int64_t i = 1; i <= 100; ++i) Frame(i * 1000, i, 100);
  EXPECT_EQ(trace.faults[Fault::kPacketLimit], 0U);
  Sends(200'000, "slow", 0);
  Reads(200'000, "late", 0, "header");
  Finish();
  EXPECT_EQ(Cell("post", "input_latency_total"), "11500");
  EXPECT_EQ(trace.faults[Fault::kPacketLimit], 2U);
}

TEST_F(PacketPipeline, ShowsQueuesMarksAndDeviceTasksButNoDisabledType) {
  config_.mediapipe = "trace_event_types_disabled: NOT_READY";
  const auto on_gpu = [this](PacketEvent event, int64_t device_us) {
    event.device = trace.catalog.AddName("gpu");
    event.device_ahead_ns = device_us * 1000 - event.ns;
    Send(event);
  };
  PacketEvent queued =
      Event(10, "<b>", 0, "in", false, PacketType::kPacketQueued);
  queued.data = 3;
  Send(queued);
  Send(Event(11, "<b>", 0, nullptr, false, PacketType::kNotReady));
  Send(Event(12, "<b>", 0, nullptr, false, PacketType::kThrottled));
  on_gpu(Event(100, "net", 0, nullptr, false, PacketType::kGpuCalibration),
         9000);
  on_gpu(Event(500, "net", 0, nullptr, false, PacketType::kGpuTask), 9050);
  on_gpu(Event(500, "net", 0, nullptr, true, PacketType::kGpuTask), 9250);
  Finish();
  const test::Json chrome = Chrome();
  const test::Json& events = chrome["traceEvents"];
  EXPECT_EQ(
      events.Where("name", "queue in to <b>").at(0)["args"]["value"].integer,
      3);
  EXPECT_EQ(events.Where("name", "<b> THROTTLED").size(), 1U);
  EXPECT_EQ(events.Where("name", "<b> NOT_READY").size(), 0U);
  const test::Json task = events.Where("name", "net GPU_TASK").at(0);
  EXPECT_EQ(task["ts"].number, 150);
  EXPECT_EQ(task["dur"].number, 200);
  EXPECT_EQ(PlaceName(chrome, task, "thread_name"), "gpu tasks");
  EXPECT_EQ(Report().Table("Packet streams").Cell("in", "longest queue"), "3");
  EXPECT_EQ(Report().Table("Other packet events").Cell("<b>", "type"),
            "THROTTLED");
}

class OverlappingPipeline : public PacketPipeline {
 protected:
  OverlappingPipeline() {
    Sends(10, nullptr, 0, "frames");
    Sends(10, nullptr, 1, "frames");
    Reads(20, "net", 0, "frames");
    Reads(30, "net", 1, "frames");
    SpanEvent scope;
    scope.begin_ns = 5'000;
    scope.end_ns = 35'000;
    scope.thread = &thread;
    scope.name = trace.catalog.AddName("scope");
    Add(scope);
    Sends(40, "net", 0, "boxes");
    Reads(45, "sink", 0, "boxes");
    Reads(48, "post", 1, "boxes");  // Before its producer says so.
    Sends(50, "net", 1, "boxes");
    Sends(60, "post", 1);
    Finish();
  }
};

TEST_F(OverlappingPipeline, HasArrowsFromProducerToConsumer) {
  const test::Json chrome = Chrome();
  const auto span_at = [&](const test::Json& end) {
    std::string found;
    for (const test::Json& span : Spans()) {
      const double after = end["ts"].number - span["ts"].number;
      if (span["tid"].integer == end["tid"].integer && after >= 0 &&
          (after == 0 || after < span["dur"].number)) {
        found += PlaceName(chrome, span, "thread_name");
      }
    }
    return found;
  };
  const auto starts = chrome["traceEvents"].Where("ph", "s");
  const auto ends = chrome["traceEvents"].Where("ph", "f");
  std::map<int64_t, std::string> arrows;
  for (size_t i = 0; i < starts.size(); ++i) {
    EXPECT_EQ(starts[i]["id"].integer, ends.at(i)["id"].integer);
    EXPECT_LE(starts[i]["ts"].number, ends[i]["ts"].number);
    arrows[starts[i]["id"].integer] =
        span_at(starts[i]) + " > " + span_at(ends[i]);
  }
  EXPECT_EQ(absl::StrJoin(arrows, "; ", absl::PairFormatter(" ")),
            "1 graph input tasks > net tasks; "
            "2 graph input tasks #2 > net tasks #2; "
            "3 net tasks #2 > post tasks; 4 net tasks > sink tasks, no finish");
}

TEST_F(OverlappingPipeline, LoadsInChromesViewer) {
  const test::Finished check = RunPacketTool(
      R"(node "$0/viewer/check_trace.mjs" "$1")", dir_.Path("p.chrome.json"));
  if (check.status == 127 || check.status == 77) {
    GTEST_SKIP() << "needs node, and \"npm ci\" in tests/viewer";
  }
  EXPECT_EQ(check.status, 0) << check;
}

}  // namespace
}  // namespace ringtrace::internal
