// Packet events from the macro to the model, and their options.

#include "ringtrace/packets.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/stats/packets/device_clock.h"
#include "core/stats/packets/profiler_config.h"
#include "gmock/gmock.h"
#include "ringtrace/ringtrace.h"
#include "tests/support/read_markdown.h"
#include "tests/support/rig.h"
#include "tests/support/temp_dir.h"

namespace ringtrace::internal {
namespace {

using ::testing::ElementsAre;

struct PacketCollector final : Sink {
  void OnPacket(const PacketEvent& packet) override { seen.push_back(packet); }
  std::vector<PacketEvent> seen;
};

TEST(PacketRecords, CarryEveryField) {
  PacketCollector packets;
  test::Rig rig;
  rig.AddSink(&packets);
  const PacketType own =
      RegisterPacketType(300, "DECODE", {true, false, false});
  test::Pass(7);
  RINGTRACE_PACKET(Packet(PacketType::kProcess, Name("node"), -5)
                       .Stream(Name("out"), kTimestampPostStream)
                       .Data(-0x123456789)
                       .Finish());
  RINGTRACE_PACKET(Packet(own, Name()).OnDevice(Name("npu"), 42));
  EXPECT_EQ(rig.Faults(), "");
  ASSERT_EQ(packets.seen.size(), 2U);
  const PacketEvent& first = packets.seen[0];
  EXPECT_EQ(first.happened_ns(), test::kEpochNs + 7);
  EXPECT_EQ(first.type.name, "PROCESS");
  EXPECT_EQ(first.node->text + " " + first.stream->text, "node out");
  EXPECT_EQ(first.input_timestamp, -5);
  EXPECT_EQ(first.packet_timestamp, kTimestampPostStream);
  EXPECT_EQ(first.data, -0x123456789);
  EXPECT_TRUE(first.finish);
  const PacketEvent& second = packets.seen[1];
  EXPECT_EQ(second.type.name, "DECODE");
  EXPECT_EQ(second.type.number, 300U);
  EXPECT_TRUE(second.type.packet && !second.type.stream &&
              !second.type.id_data);
  EXPECT_TRUE(!second.node && !second.stream && !second.finish);
  EXPECT_EQ(second.device->text, "npu");
  EXPECT_EQ(second.happened_ns(), 42);
}

TEST(PacketRecords, OfATypeThatIsNotValidAreCounted) {
  test::Rig rig;
  RINGTRACE_PACKET(Packet(RegisterPacketType(2, "mine"), Name("node")));
  RINGTRACE_PACKET(Packet(static_cast<PacketType>(21), Name("node")));
  EXPECT_EQ(rig.Faults(), "bad_handles 2");
}

TEST(PacketTypes, HaveMediaPipesTraits) {
  std::string traits[3];
  for (uint32_t number = 0; number < kBuiltinPacketTypes; ++number) {
    const PacketTypeInfo type = BuiltinPacketType(number);
    if (type.packet) absl::StrAppend(&traits[0], number, " ");
    if (type.stream) absl::StrAppend(&traits[1], number, " ");
    if (!type.id_data) absl::StrAppend(&traits[2], number, " ");
  }
  EXPECT_THAT(traits, ElementsAre("1 2 3 9 10 11 12 13 14 15 ",
                                  "1 2 3 9 10 15 ", "15 "));
}

TEST(ProfilerConfigText, IsReadAsUsersPasteIt) {
  const ProfilerConfig config = ParseProfilerConfig(R"(
      profiler_config {  # From the graph.
        trace_enabled: true, enable_profiler: true;
        trace_log_path: "/sd\"card/#1" 'x' trace_log_count: 0
        trace_log_interval_usec: -1 trace_log_capacity: 50
        trace_event_types_disabled: [4, THROTTLED] trace_event_types_disabled: 30
        trace_log_instant_events: True
      })")
                                    .value_or(ProfilerConfig());
  EXPECT_EQ(config.trace_log_count, 2);
  EXPECT_EQ(config.trace_log_interval_usec, -1);
  EXPECT_EQ(config.trace_log_capacity, 50);
  EXPECT_TRUE(config.trace_log_instant_events);
  EXPECT_THAT(config.trace_event_types_disabled, ElementsAre(4, 7, 30));
  for (const char* bad :
       {"trace_log_cuont: 2", "trace_log_count 2", "trace_log_count: -1",
        "trace_log_count: 010", "trace_log_count:", "trace_enabled: yes", "}",
        "profiler_config {", "trace_log_path: \"open\\",
        "trace_event_types_disabled: [1,", "trace_event_types_disabled: NO"}) {
    EXPECT_FALSE(ParseProfilerConfig(bad)) << bad;
  }
}

TEST(DeviceClocks, FollowOffsetDriftAndAReset) {
  DeviceClock clock;
  EXPECT_EQ(clock.ToHost(500), 500);
  EXPECT_EQ(clock.ToHost(-1), std::nullopt);
  clock.Calibrate(100, 5'000'000'000);
  EXPECT_EQ(clock.ToHost(50), 4'999'999'950);
  clock.Calibrate(1'000'000'100, 6'001'000'000);  // It is 0.1% slow.
  EXPECT_EQ(clock.ToHost(2'000'000'100), 7'002'000'000);
  clock.Calibrate(0, 8'000'000'000);
  EXPECT_EQ(clock.ToHost(1'000'000'000), 9'000'000'000);
  EXPECT_EQ(clock.ToHost(INT64_MAX), std::nullopt);
}

TEST(LivePackets, ReachTheReportFromSeveralThreads) {
  const test::TempDir dir;
  Options options;
  options.output = dir.Path("p");
  ASSERT_TRUE(test::StartInjected(options).ok);
  const Name frames("frames");
  const Packet task(PacketType::kProcess, Name("net"), 1);
  test::Worker worker;
  RINGTRACE_PACKET(
      Packet(PacketType::kProcess, Name(), 1).Stream(frames, 1).Finish());
  test::Pass(3000);
  worker.Do([&] {
    RINGTRACE_PACKET(task.Stream(frames, 1));
    test::Pass(5000);
    RINGTRACE_PACKET(task.Finish());
  });
  ASSERT_TRUE(Stop().ok);
  const test::ParsedTable table =
      test::ReadMarkdown(dir.Path("p.table.md")).Table("Packets");
  EXPECT_EQ(table.Cell("net", "time_mean"), "5.00");
  EXPECT_EQ(table.Cell("net", "input_latency_mean"), "3.00");
}

}  // namespace
}  // namespace ringtrace::internal
