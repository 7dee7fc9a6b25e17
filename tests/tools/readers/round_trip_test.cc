// Our own Chrome JSON, read back, against what the live process saw.

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>

#include "core/model/packet_event.h"
#include "tests/support/net.h"
#include "tests/tools/readers/live_timeline.h"
#include "writers/text/caveats.h"

namespace ringtrace::internal {
namespace {

using test::Pass;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

TEST(RoundTripTest, KeepsEveryKindOfSpanAndItsDescription) {
  LiveTimeline live(1);
  test::Net net;
  OpInfo info;
  info.backend = "npu";
  info.type = "Conv2D";
  info.fused = 3;
  info.input_shapes = {{1, 224, -1}, {}};
  const Op fused = net.main.AddOp("stem \"1\"", info);
  test::Worker worker;
  for (int i = 0; i < 3; ++i) {
    RINGTRACE_SCOPE("frame");
    Pass(11);
    RINGTRACE_RUN(run, net.main);
    RINGTRACE_STEP(run, net.conv);
    test::Touch(5);
    Pass(1001);
    RINGTRACE_STEP(run, net.loop);
    {
      RINGTRACE_RUN(body, net.body);
      RINGTRACE_OP(body, net.add);
      RINGTRACE_INSTANT("mark");
      Pass(500);
    }
    worker.Do([&] {
      RINGTRACE_OP(run, net.relu);
      Pass(70);
    });
    for (int j = 0; j < 2; ++j) {
      DeviceOp(run, fused, Name("gpu"), test::FakeNs() - 900, test::FakeNs());
    }
    RINGTRACE_COUNTER("rss", (int64_t{1} << 60) + i);
    RINGTRACE_COUNTER("load", i == 0 ? std::nan("") : 0.1 * i);
  }
  const Token request = Begin(net.main);
  Pass(5);
  Begin(request.run(), net.conv);
  Pass(5);
  live.rig.Finish();

  const FileReading read = live.Read();
  ExpectSameAsLive(live, read);
  EXPECT_EQ(read.trace.faults[Fault::kUnfinished], 2U);
  const OpDef& op = *read.Spans("stem \"1\"").at(0).op;
  EXPECT_EQ(op.backend, "npu");
  EXPECT_EQ(op.type, "Conv2D");
  EXPECT_EQ(op.fused, 3U);
  EXPECT_EQ(op.input_shapes, info.input_shapes);
  EXPECT_EQ(op.subgraph->session->name, "net");
  EXPECT_EQ(read.statistics.Of(op)->durations.count(), 4U);
  EXPECT_EQ(read.statistics.Of(*op.subgraph->session)->warmups, 1U);
  ASSERT_EQ(read.trace.catalog.processes().size(), 1U);
  EXPECT_EQ(read.trace.catalog.processes()[0].clock, "injected");
  const test::SeenSpan conv = read.Spans("Conv").at(0);
  EXPECT_EQ(conv.tid, live.rig.Span("Conv").tid);
  EXPECT_LE(conv.before.minflt, 100U);
  EXPECT_GE(conv.after.minflt, 105U);
}

// Time often stands still, so that many edges tie, but no run is empty.
void PlayRandomRun(std::mt19937& random, test::Net& net, test::Worker& worker,
                   int depth) {
  const auto pass = [&random] {
    Pass(random() % 2 == 0 ? 0 : 1 + random() % 50);
  };
  const bool is_main = depth % 2 == 0;
  const Op op = is_main ? net.conv : net.add;
  RINGTRACE_RUN(run, is_main ? net.main : net.body);
  for (auto actions = random() % 6; actions > 0; --actions) {
    pass();
    const auto action = random() % 7;
    if (action == 0) {
      RINGTRACE_STEP(run, is_main ? net.relu : net.add);
    } else if (action == 1) {
      worker.Do([&] {
        RINGTRACE_OP(run, op);
        pass();
      });
    } else if (action == 2) {
      DeviceOp(run, op, Name("dsp"), test::FakeNs() - 20, test::FakeNs());
    } else if (action == 3) {
      const Token token = Begin(run, op);
      pass();
      worker.Do([token] { End(token); });
      Pass(1);
    } else if (action == 4) {
      RINGTRACE_SCOPE("scope");
      RINGTRACE_OP(run, op);
      pass();
    } else if (depth < 3) {
      RINGTRACE_OP(run, is_main ? net.loop : net.add);
      pass();
      PlayRandomRun(random, net, worker, depth + 1);
      pass();
    }
  }
  Pass(1);
}

TEST(RoundTripTest, RandomProgramsKeepTheirSelfTimes) {
  for (uint32_t seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    LiveTimeline live(seed % 3);
    test::Net net;
    test::Worker worker;
    for (int i = 0; i < 4; ++i) PlayRandomRun(random, net, worker, 0);
    live.rig.Finish();
    ExpectSameAsLive(live, live.Read());
  }
}

TEST(RoundTripTest, ADeviceOpReportedAfterItsRunIsNoPartOfIt) {
  LiveTimeline live;
  test::Net net;
  const Token request = Begin(net.main);
  Pass(9000);
  End(request);
  Pass(1);
  DeviceOp(request.run(), net.conv, Name("gpu"), test::kEpochNs,
           test::kEpochNs + 4000);
  live.rig.Finish();
  ExpectSameAsLive(live, live.Read());
}

TEST(RoundTripTest, SaysThatADelegatesTimesAreCutAndADevicesAreNot) {
  for (const std::string track : {kEstimatedTrack, "gpu"}) {
    LiveTimeline live;
    test::Net net;
    {
      RINGTRACE_RUN(run, net.main);
      Pass(9000);
      if (track == "gpu") {
        DeviceOp(run, net.conv, Name(track), test::kEpochNs,
                 test::kEpochNs + 4000);
      } else {
        PutEstimatedOp(Raw::Of(run), Raw::Of(net.conv), Raw::Of(Name(track)),
                       test::kEpochNs, test::kEpochNs + 4000);
      }
    }
    live.rig.Finish();
    const FileReading read = live.Read();
    for (const Trace* trace : {&std::as_const(live.rig.trace), &read.trace}) {
      EXPECT_THAT(UsageCaveats(*trace),
                  Contains(HasSubstr("to whole microseconds"))
                      .Times(track == "gpu" ? 0 : 1));
    }
  }
}

// A finished run between two times, with ops that often tie and hold runs.
void ReportRandomRun(std::mt19937& random, test::Net& net, int64_t begin_ns,
                     int64_t end_ns, bool is_main) {
  const Token token =
      FinishedRun(is_main ? net.main : net.body, begin_ns, end_ns);
  const auto step = [&random] {
    return static_cast<int64_t>(random() % 3) * 5000;
  };
  // From the last to the first, since any order will do.
  for (int64_t end = end_ns - step(); end > begin_ns; end -= step()) {
    const int64_t begin = std::max(begin_ns, end - 5000 - 3 * step());
    if (is_main && random() % 2 == 0) {
      ReportRandomRun(random, net, begin, end, false);
    }
    FinishedOp(token.run(), is_main ? net.loop : net.add, begin, end);
    end = begin;
  }
  End(token);
}

TEST(RoundTripTest, FinishedRunsKeepTheirSelfTimesAmongLiveSpans) {
  for (uint32_t seed = 0; seed < 30 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    LiveTimeline live(seed % 2);
    test::Net net;
    for (int i = 0; i < 6; ++i) {
      RINGTRACE_SCOPE("frame");
      const int64_t begin_ns = test::FakeNs();
      Pass(100'000);
      // Some reach back over the edge of the scope, and over each other.
      ReportRandomRun(random, net,
                      begin_ns - static_cast<int64_t>(random() % 2) * 50'000,
                      test::FakeNs(), true);
    }
    live.rig.Finish();
    EXPECT_EQ(live.rig.Faults(), "");
    ExpectSameAsLive(live, live.Read());
  }
}

TEST(RoundTripTest, FinishedRunsSurviveACapture) {
  const test::TempDir dir;
  Options options;
  options.output = dir.Path("p");
  options.formats = "capture,chrome";
  ASSERT_TRUE(test::StartInjected(options).ok);
  std::mt19937 random(1);
  test::Net net;
  Pass(100'000);
  ReportRandomRun(random, net, test::kEpochNs, test::FakeNs(), true);
  Stop();
  const FileReading capture(dir.Path("p.rtrace"));
  EXPECT_FALSE(capture.trace.faults.any());
  EXPECT_EQ(capture.Spans("main").at(0).duration_ns(), 100'000);
  EXPECT_FALSE(capture.Spans("Add").empty());
  EXPECT_EQ(capture.lines, FileReading(dir.Path("p.chrome.json")).lines);
}

TEST(RoundTripTest, AFileSortedByTimeReadsTheSame) {
  const test::TempDir dir;
  const std::string rest =
      R"(,"ph":"X","pid":4194305,"args":{"session":0,"subgraph":0,"run":0}},)";
  test::WriteFile(
      dir.Path("t"),
      absl::StrCat(
          R"([{"name":"main","cat":"run","ts":0,"dur":9,"tid":1)", rest,
          R"({"name":"$0 A","cat":"op","ts":1,"dur":2,"tid":1)", rest,
          R"({"name":"$1 B","cat":"op","ts":4,"dur":3,"tid":1073741824)",
          rest));
  EXPECT_THAT(FileReading(dir.Path("t")).lines,
              Contains("0/main #0 0+9 self 4"));
}

TEST(RoundTripTest, AnOpThatLostItsRunIsCounted) {
  const test::TempDir dir;
  test::WriteFile(dir.Path("t"), R"({"traceEvents":[
      {"name":"$0 A","cat":"op","ph":"X","ts":1,"dur":2}],
      "otherData":{"complete":true,"span_cost_ns":26}})");
  EXPECT_THAT(FileReading(dir.Path("t")).notes,
              ElementsAre(EndsWith("shown as scopes: 1")));
}

TEST(RoundTripTest, RequestsInFlightOnOneThreadDoNotNest) {
  LiveTimeline live;
  test::Net net;
  Token requests[3];
  for (Token& request : requests) {
    request = Begin(net.main);
    Pass(10);
  }
  for (const int i : {0, 2, 1}) {
    End(requests[i]);
    Pass(10);
  }
  live.rig.Finish();
  ExpectSameAsLive(live, live.Read());
}

TEST(RoundTripTest, KeepsDropsAndPooledSessions) {
  LiveTimeline live(0, 16);
  for (int i = 0; i < 70; ++i) {
    live.rig.Sweep();
    test::Net net;
    RINGTRACE_RUN(run, net.main);
    for (int j = 0; j < 20; ++j) {
      RINGTRACE_OP(run, net.conv);
      Pass(3);
    }
  }
  live.rig.Finish();
  const FileReading read = live.Read();
  ExpectSameAsLive(live, read);
  EXPECT_GT(read.trace.faults[Fault::kDropped], 0U);
  EXPECT_EQ(read.trace.catalog.sessions().size(),
            live.rig.trace.catalog.sessions().size());
  EXPECT_TRUE(read.trace.catalog.sessions().back().pooled);
}

TEST(RoundTripTest, AKilledProcessKeepsTheOpsOfItsLastRun) {
  LiveTimeline live;
  test::Net net;
  RINGTRACE_RUN(run, net.main);
  RINGTRACE_STEP(run, net.conv);
  Pass(4000);
  RINGTRACE_STEP(run, net.loop);
  {
    RINGTRACE_RUN(body, net.body);
    Pass(2000);
  }
  live.rig.Sweep();
  live.rig.Sweep();
  // This is all that SIGKILL would leave.
  live.outputs->OnCheckpoint(Checkpoint::kRefresh);
  const FileReading read = live.Read();
  EXPECT_THAT(read.lines,
              ElementsAre(EndsWith("/ #0 1000000+6 self 0 unfinished"),
                          EndsWith("//$0 Conv #0 1000000+4 self 4"),
                          EndsWith("/body #0 1000004+2 self 2 nested")));
  EXPECT_THAT(read.notes, ElementsAre(HasSubstr("left unfinished: 1"),
                                      HasSubstr("not complete")));
}

TEST(RoundTripTest, MergedProcessesStayApart) {
  LiveTimeline live;
  {
    test::Net net;
    RINGTRACE_RUN(run, net.main);
    RINGTRACE_OP(run, net.conv);
    Pass(4000);
  }
  live.rig.Finish();
  Trace trace;
  Outputs merged(Config(), live.dir.Path("m"), trace, live.problems);
  std::vector<std::string> notes;
  ReadOptions options;
  for (int i = 0; i < 2; ++i, options.offset_ns += 1000) {
    ASSERT_TRUE(
        ReadTrace(live.dir.Path("p.chrome.json"), options, trace, merged, notes)
            .ok());
  }
  merged.OnCheckpoint(Checkpoint::kFinal);
  EXPECT_THAT(live.Read("m.chrome.json").lines,
              ElementsAre(EndsWith("/main #0 1000000+4 self 0"),
                          EndsWith("/main #0 1000001+4 self 0"),
                          EndsWith("/main/$0 Conv #0 1000000+4 self 4"),
                          EndsWith("/main/$0 Conv #0 1000001+4 self 4")));
}

TEST(RoundTripTest, BoardReadingsAreNoCountersOfTheUser) {
  LiveTimeline live;
  Catalog& catalog = live.rig.trace.catalog;
  RINGTRACE_COUNTER("cpu4 MHz wanted", 1);
  live.rig.Sweep();
  for (const char* name : {"cpu4 MHz", "soc-thermal °C"}) {
    live.outputs->OnCounter({test::FakeNs(), &catalog.processes().front(),
                             catalog.AddName(name), int64_t{70}, true});
  }
  live.rig.Finish();
  const FileReading read = live.Read();
  ExpectSameAsLive(live, read);
  std::vector<std::string> builtin;
  for (const CounterStats& counter : read.statistics.counters()) {
    if (counter.builtin) builtin.push_back(counter.name->text);
  }
  EXPECT_THAT(builtin, ::testing::IsSupersetOf({"cpu4 MHz", "soc-thermal °C"}));
}

TEST(RoundTripTest, SaysThatAllocationsAndPacketsAreNotInIt) {
  LiveTimeline live;
  RINGTRACE_ALLOC(&live, 4096, "weights");
  live.rig.Sweep();
  Catalog& catalog = live.rig.trace.catalog;
  const ThreadInfo thread = {&catalog.processes().front(), 1,
                             catalog.AddName("")};
  PacketEvent packet;
  packet.thread = &thread;
  packet.node = catalog.AddName("detector");
  packet.type = BuiltinPacketType(static_cast<uint32_t>(PacketType::kProcess));
  for (const bool finish : {false, true}) {
    Pass(1000);
    packet.ns = test::FakeNs();
    packet.finish = finish;
    live.outputs->OnPacket(packet);
  }
  live.rig.Finish();
  EXPECT_THAT(live.Read().notes, ElementsAre(HasSubstr("has no allocations"),
                                             HasSubstr("has no packets")));
}

}  // namespace
}  // namespace ringtrace::internal
