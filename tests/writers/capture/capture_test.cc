// Whole captures: what they hold, and their size.

#include <algorithm>
#include <fstream>
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/support/net.h"
#include "tests/writers/capture/fixture.h"
#include "tools/readers/capture/decoder.h"
#include "writers/capture/idle.h"
#include "writers/live/outputs.h"

namespace ringtrace::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// Every field of every call, a line each.
struct Tape : RecordSink {
  template <typename... Parts>
  void Add(const Parts&... parts) {
    std::string& line = lines.emplace_back();
    (absl::StrAppend(&line, parts, " "), ...);
  }
  void OnStart(const ProcessInfo& p) override {
    Add("start", p.pid, p.name, p.clock, p.ticks_are_ns, p.span_cost_ns,
        p.start.ticks, p.start.ns, p.start_unix_ns, p.has_usage,
        p.start_usage.maxrss_kb, p.start_usage.minflt,
        static_cast<int>(p.usage_source), p.warmup_by_model, p.why_not_kernel,
        absl::StrJoin(p.core_types, ","));
  }
  void OnDefinition(const Definition& d) override {
    Add("definition", static_cast<int>(d.type), d.id, d.parent, d.index, d.name,
        d.op.type, d.op.backend, d.op.fused, d.op.io_bytes, d.op.quantized,
        d.ticks, ShapesText(d.op.input_shapes), d.op.layer,
        ShapesText(d.op.output_shapes), d.op.data_type, d.op.flops);
  }
  void OnRecords(uint32_t ring, absl::Span<const Record> records) override {
    for (const Record& r : records) Add("record", ring, r.value, r.tag, r.arg);
  }
  void OnSweep(const Sweep& s) override {
    Add("sweep", s.cutoff.ticks, s.cutoff.ns, s.usage.maxrss_kb, s.usage.minflt,
        s.sampled_ticks, s.host_faults, s.stop_ticks, s.rss_kb);
    for (const Reading& reading : s.readings) Add(reading.name, reading.value);
    for (size_t i = 0; i < FaultCounts::kSize; ++i) {
      const uint64_t count = s.faults[static_cast<Fault>(i)];
      if (count != 0) Add("fault", i, count);
    }
  }
  void OnCheckpoint(Checkpoint c) override { Add(static_cast<int>(c)); }

  std::vector<std::string> lines;
};

// Calls with extreme values in every field, and records of any bits at all.
void PlayNoise(RecordSink& sink, int sweeps, size_t longest) {
  std::mt19937_64 random(7);
  const auto any = [&random] {
    const uint64_t bits = random();
    return (bits >> random() % 64) * (bits % 3 == 0 ? ~uint64_t{0} : 1);
  };
  const auto any32 = [&any] { return static_cast<uint32_t>(any()); };
  const auto any_signed = [&any] { return static_cast<int64_t>(any()); };
  sink.OnStart({any32(),
                "app\xff",
                "tsc",
                true,
                26,
                {any(), any_signed()},
                -5,
                true,
                {any(), any()},
                UsageSource::kSamples,
                true,
                "why",
                {"big", "", "LITTLE"}});
  uint64_t ticks = 0;
  for (int i = 0; i < sweeps; ++i) {
    if (i % 4 == 0) {
      sink.OnDefinition({static_cast<Definition::Type>(i % 5),
                         any32(),
                         any32(),
                         any32(),
                         std::string("a\0b", 3),
                         {"T",
                          "gpu",
                          static_cast<uint32_t>(i % 3),
                          {{}, {-1, any_signed()}},
                          any(),
                          i % 8 == 0,
                          "layer",
                          {{any_signed()}, {}},
                          "f16",
                          any()},
                         any()});
    }
    for (uint32_t ring = 0; ring < 3; ++ring) {
      std::vector<Record> records(static_cast<size_t>(random() % longest));
      for (Record& record : records) {
        ticks += any() % (uint64_t{1} << random() % 31);
        const auto tame = static_cast<uint32_t>(random());
        record = tame % 8 == 0 ? Record{any(), any32(), any32()}
                               : Record{ticks, tame >> 25, tame >> 3 & 1};
      }
      sink.OnRecords(ring * 200, records);
    }
    Sweep sweep = {{any(), any_signed()},
                   {any(), any()},
                   any(),
                   any(),
                   any(),
                   any(),
                   {{"", any_signed()}, {"MHz", 0}},
                   {}};
    sweep.faults[static_cast<Fault>(random() % FaultCounts::kSize)] = any();
    sink.OnSweep(i % 7 == 0 ? Sweep() : sweep);
    if (i % 3 == 0) sink.OnCheckpoint(static_cast<Checkpoint>(i % 2));
  }
  sink.OnCheckpoint(Checkpoint::kFinal);
}

// Feeds `bytes` in pieces of `piece`.
std::vector<std::string> Replay(absl::string_view bytes, size_t piece) {
  Tape tape;
  Notes notes;
  CaptureDecoder decoder([&](uint64_t) -> RecordSink& { return tape; }, notes);
  for (size_t done = 0, shown = 0; shown < bytes.size();) {
    shown = std::min(shown + piece, bytes.size());
    done += decoder.Feed(bytes.substr(done, shown - done), false);
  }
  EXPECT_TRUE(decoder.complete());
  return tape.lines;
}

TEST_F(CaptureTest, TheChecksumIsTheCrc32OfZlib) {
  EXPECT_EQ(capture::ChecksumOf("--------123456789"), 0xCBF43926);
}

TEST_F(CaptureTest, EveryCallComesBackAsItWas) {
  Tape tape;
  PlayNoise(tape, 24, 6000);
  PlayNoise(encoder_, 24, 6000);
  EXPECT_TRUE(Replay(Bytes(), 1000) == tape.lines);
}

void RecordAllKinds() {
  const test::Net net;
  for (int i = 0; i < 3; ++i) {
    RINGTRACE_RUN(run, net.main);
    RINGTRACE_STEP(run, net.conv);
    test::Touch(3);
    test::Pass(100'000 * (i + 1));
    RINGTRACE_COUNTER("queue", i);
    RINGTRACE_COUNTER("loss", 0.5 * i);
    RINGTRACE_ALLOC(&net, 4096, "weights");
    RINGTRACE_STEP(run, net.loop);
    RINGTRACE_RUN(inner, net.body);
    RINGTRACE_OP(inner, net.add);
    RINGTRACE_SCOPE("pack");
    test::Pass(7000);
    RINGTRACE_INSTANT("frame");
    RINGTRACE_FREE(&net);
  }
}

TEST_F(CaptureTest, ConvertingGivesTheBytesOfTheLiveOutputs) {
  Options options;
  options.output = dir_.Path("live");
  options.formats = "chrome,markdown,snpe,capture";
  options.warmup = 1;
  ASSERT_TRUE(Start(options).ok);
  for (int i = 0; i < 20; ++i) {
    RecordAllKinds();
    test::Worker().Do(RecordAllKinds);
    if (i % 8 == 0) Flush();
  }
  ASSERT_TRUE(Stop().ok);

  Trace trace;
  Problems problems;
  Outputs outputs({}, dir_.Path("later"), trace, problems);
  ASSERT_TRUE(
      ReadTrace(dir_.Path("live.rtrace"), {}, trace, outputs, notes_).ok());
  outputs.OnCheckpoint(Checkpoint::kFinal);
  EXPECT_THAT(notes_, IsEmpty());
  EXPECT_EQ(trace.runs, 240);
  for (const std::string suffix : {".chrome.json", ".table.md", ".snpe.json"}) {
    EXPECT_TRUE(test::ReadFile(dir_.Path("later" + suffix)) ==
                test::ReadFile(dir_.Path("live" + suffix)))
        << suffix;
  }
}

TEST_F(CaptureTest, ASpanTakesAtMostSixBytes) {
  for (const Kind kind : {Kind::kScope, Kind::kOp, Kind::kStep}) {
    for (const uint64_t ns : {30U, 1000U, 10'000U, 300'000U}) {
      size_t bytes = 0;
      CaptureEncoder encoder(0, [&](std::string& c) { bytes += c.size(); });
      FakeBoard board(encoder);
      // The flusher sweeps every 20 ms, and has a tick every 100 ms.
      const uint64_t sweep_runs = 20'000'000 / (FakeBoard::kOps * (ns + 100));
      constexpr uint64_t kRuns = 400;
      for (uint64_t run = 1; run <= kRuns; ++run) {
        board.Run(kind, ns);
        if (run % sweep_runs == 0 || run == kRuns) board.EndSweep();
        if (run % (5 * sweep_runs) == 0)
          encoder.OnCheckpoint(Checkpoint::kTick);
      }
      encoder.OnCheckpoint(Checkpoint::kFinal);
      EXPECT_LE(bytes, 6 * kRuns * (FakeBoard::kOps + 1)) << ns << " ns";
    }
  }
}

TEST_F(CaptureTest, AnIdleMinuteTakesAFewHundredBytes) {
  IdleFilter filter(encoder_);
  FakeBoard board(filter);
  const auto idle = [&](int sweeps) {
    for (int i = 1; i <= sweeps; ++i) {
      board.EndSweep(20'000'000);
      if (i % 5 != 0) continue;
      filter.OnCheckpoint(i % 500 == 0 ? Checkpoint::kRefresh
                                       : Checkpoint::kTick);
    }
  };
  idle(500);
  const size_t before = Bytes().size();
  idle(3000);
  EXPECT_LE(Bytes().size() - before, 400);
  board.Run(Kind::kOp, 10'000);
  idle(5);
  ASSERT_TRUE(Read(Bytes()).ok());
  EXPECT_EQ(RightOps(), FakeBoard::kOps);
}

TEST_F(CaptureTest, FollowsAFileThatGrowsAndMovesItInTime) {
  RecordOps(4, 100);
  const std::string bytes = Bytes();
  size_t written = 100;
  uint64_t progress = 0;
  options_.offset_ns = -86'400'000'000'000;
  options_.progress = [&](uint64_t done, uint64_t) { progress = done; };
  options_.follow = [&] {
    EXPECT_LT(written, bytes.size());
    std::ofstream(path_, std::ios::app) << bytes.substr(written, 9999);
    return std::exchange(written, written + 9999) < bytes.size();
  };
  ASSERT_TRUE(Read(bytes.substr(0, written)).ok());
  EXPECT_THAT(notes_, IsEmpty());
  EXPECT_EQ(RightOps(), 400 * FakeBoard::kOps);
  EXPECT_EQ(seen_.spans.at(0).begin_ns, 200);
  EXPECT_EQ(progress, bytes.size());
}

// This file never changes: every release must read it.
TEST_F(CaptureTest, AFileOfVersionOneOpens) {
  ASSERT_TRUE(
      ReadPath(TESTS_FOLDER "/writers/capture/files/version1.rtrace").ok());
  EXPECT_THAT(notes_, IsEmpty());
  std::vector<std::string> counted;
  for (const test::SeenSpan& span : seen_.spans) {
    if (span.ending == Ending::kEnded && !span.run_info.warmup) {
      counted.push_back(absl::StrCat(span.label, " ", span.duration_ns()));
    }
  }
  EXPECT_EQ(seen_.spans.size(), 28);
  EXPECT_EQ(absl::StrJoin(counted, ", "),
            "Conv 137176, pack 5099, Add 5199, body 7835, pack 5090, Add 5160, "
            "body 7744, While 118442, main 258515, Conv 100278, pack 5129, Add "
            "5220, body 7895, pack 5090, Add 5170, body 7795, While 20930, "
            "main 124123, decode 1252");
  EXPECT_THAT(seen_.instants, ElementsAre("frame", "frame", "frame"));
  EXPECT_EQ(std::get<double>(seen_.counters.at(3).value), 0.5);
  const OpDef& conv = trace_->catalog.ops().at(0);
  EXPECT_EQ(conv.label + " " + conv.backend, "$0 Conv (+2) gpu");
  EXPECT_THAT(conv.input_shapes,
              ElementsAre(ElementsAre(1, 224, 224, 3), IsEmpty()));
}

}  // namespace
}  // namespace ringtrace::internal
