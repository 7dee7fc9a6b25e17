// Why a run was slow: injected counters, the real kernel's, and sample boards.

#include "core/stats/runs/slow_runs.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <thread>

#include "core/stats/analysis.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/net.h"
#include "tests/support/read_markdown.h"
#include "tests/support/rig.h"
#include "tests/support/sample_boards.h"
#include "tests/support/temp_dir.h"
#include "writers/live/start.h"

namespace ringtrace::test {
namespace {

std::vector<std::string> KindsOf(const internal::SlowRun& run) {
  std::vector<std::string> kinds;
  for (const auto& evidence : run.evidence) kinds.emplace_back(evidence.kind);
  return kinds;
}

// Records 20 runs, in each of which the op "Relu" does `usual`, and in one also
// `extra`. Returns the explanation of that one, without its pointers.
internal::SlowRun ExplainExtra(internal::RecordingSettings settings,
                               const std::function<void()>& usual,
                               const std::function<void()>& extra) {
  constexpr uint64_t kRuns = 20;
  constexpr uint64_t kSlow = 10;
  settings.usage = internal::UsageMode::kEdge;
  Rig rig(settings);
  internal::AnalysisOptions options;
  options.table_runs = kRuns;
  internal::Analysis analysis(rig.trace, options);
  rig.AddSink(&analysis);
  const Net net;
  for (uint64_t i = 0; i < kRuns; ++i) {
    RINGTRACE_RUN(run, net.main);
    RINGTRACE_STEP(run, net.conv);
    RINGTRACE_STEP(run, net.relu);
    usual();
    if (i == kSlow) extra();
  }
  rig.Finish();
  for (internal::SlowRun& run : analysis.slow_runs().Explain()) {
    if (run.info.number != kSlow) continue;
    EXPECT_EQ(run.ops.at(0).op->name, "Relu");
    run.ops.clear();
    run.info = {};
    return run;
  }
  ADD_FAILURE() << "the run is not among the slow ones";
  return {};
}

// What the injected kernel says of the recording thread.
internal::ThreadUsage thread_totals;

void PassOnCore(uint32_t us) {
  Pass(int64_t{us} * 1000);
  thread_totals.cpu_ns += uint64_t{us} * 1000;
}

void PassOffCore(uint32_t us, uint32_t waits, uint32_t preemptions) {
  Pass(int64_t{us} * 1000);
  thread_totals.voluntary_switches += waits;
  thread_totals.involuntary_switches += preemptions;
}

std::string InjectedEvidence(
    const std::function<void()>& extra,
    const std::function<void()>& usual = [] { PassOnCore(1000); }) {
  thread_totals = {};
  internal::RecordingSettings settings = InjectedSettings();
  settings.read_thread_usage = [] { return thread_totals; };
  return ExplainExtra(settings, usual, extra).EvidenceText();
}

TEST(SlowRunsTest, TheKindOfSwitchSaysWhyAThreadWasOffItsCore) {
  EXPECT_EQ(
      InjectedEvidence([] { PassOffCore(5000, 1, 0); }),
      "waiting: 5000 us more off its core, 1 voluntary switches (median 0)");
  EXPECT_EQ(InjectedEvidence([] { PassOffCore(5000, 0, 3); }),
            "preempted: 5000 us more off its core, 3 involuntary switches "
            "(median 0)");
  EXPECT_EQ(
      InjectedEvidence([] { PassOffCore(5000, 1, 3); }),
      "preempted: 5000 us more off its core, 3 involuntary switches (median "
      "0); "
      "waiting: 1 voluntary switches (median 0)");
  EXPECT_EQ(
      InjectedEvidence([] { PassOffCore(5000, 0, 0); }),
      "5000 us more off its core with no switch (interrupts or a hypervisor)");
}

TEST(SlowRunsTest, TheUsualWaitsAreBlamedOnlyIfNothingElseSwitched) {
  const auto usual = [] { PassOffCore(1000, 2, 0); };
  EXPECT_EQ(
      InjectedEvidence([] { PassOffCore(5000, 0, 0); }, usual),
      "waiting: 5000 us more off its core, 2 voluntary switches (median 2)");
  EXPECT_EQ(InjectedEvidence([] { PassOffCore(5000, 0, 1); }, usual),
            "preempted: 5000 us more off its core, 1 involuntary switches "
            "(median 0)");
}

TEST(SlowRunsTest, TimeOffCoreIsEvidenceFromAQuarterOfTheExcess) {
  const auto evidence = [](uint32_t off_core_us) {
    return InjectedEvidence([off_core_us] {
      PassOnCore(4000 - off_core_us);
      PassOffCore(off_core_us, 1, 0);
    });
  };
  EXPECT_EQ(evidence(999), "none found");
  EXPECT_EQ(
      evidence(1000),
      "waiting: 1000 us more off its core, 1 voluntary switches (median 0)");
}

TEST(SlowRunsTest, ACpuTimeThatLagsByATickGivesOnlyLongTimes) {
  const auto evidence = [](uint32_t off_core_us, uint32_t preemptions) {
    thread_totals = {};
    internal::RecordingSettings settings = InjectedSettings();
    settings.read_thread_usage = [] { return thread_totals; };
    settings.cpu_step_us = 4000;
    return ExplainExtra(
               settings, [] { PassOnCore(1000); },
               [&] { PassOffCore(off_core_us, 0, preemptions); })
        .EvidenceText();
  };
  EXPECT_EQ(evidence(3000, 0), "none found");
  EXPECT_EQ(evidence(3000, 1), "preempted: 1 involuntary switches (median 0)");
  EXPECT_EQ(evidence(30000, 1),
            "preempted: 30000 us more off its core (to within 8000 us), 1 "
            "involuntary switches (median 0)");
}

TEST(SlowRunsTest, TheKernelsRecordsShowAStayOnALittleCoreInTheMiddleOfARun) {
  using internal::KernelFact;
  const TempDir root;
  PutOdroidXu4(root);
  internal::RecordingSettings settings = InjectedSettings();
  settings.board_root = root.path();
  settings.read_thread_usage = [] {
    return internal::ThreadUsage{
        static_cast<uint64_t>(FakeNs()), 0, 0, 0, 0, 4};
  };
  Rig rig(settings);
  internal::Analysis analysis(rig.trace, {});
  rig.AddSink(&analysis);
  rig.Kernel(KernelFact::kWatched, OwnTid(), 1);
  const Net net;
  for (int i = 0; i < 5; ++i) {
    RINGTRACE_RUN(run, net.main);
    Pass(1'000'000);
    if (i < 4) continue;
    rig.Kernel(KernelFact::kPreempted, OwnTid(), 4);
    Pass(2'000'000);
    rig.Kernel(KernelFact::kOnCore, OwnTid(), 1);
    Pass(3'000'000);
    rig.Kernel(KernelFact::kPreempted, OwnTid(), 1);
    rig.Kernel(KernelFact::kOnCore, OwnTid(), 4);
  }
  rig.Finish();
  EXPECT_EQ(analysis.slow_runs().Explain().at(0).EvidenceText(),
            "preempted: 2000 us (median 0), between ops, on a big core, by "
            "other programs; ran on a LITTLE core for 3000 us");
  EXPECT_EQ(analysis.slow_runs().ByCoreType().at(1).core_type, "moved");
}

TEST(SlowRunsTest, AnAlarmOfUnderVoltageCountsThoughItComesLate) {
  const TempDir root;
  PutRaspberryPi(root, /*under_voltage=*/false);
  internal::RecordingSettings settings = InjectedSettings();
  settings.board_root = root.path();
  Rig rig(settings);
  internal::Analysis analysis(rig.trace, {});
  rig.AddSink(&analysis);
  const Net net;
  for (int i = 0; i < 10; ++i, Pass(1'000'000'000)) {
    if (i == 9) PutRaspberryPi(root, /*under_voltage=*/true);
    {
      RINGTRACE_RUN(run, net.main);
      Pass(i == 2 || i == 8 ? (10 + i) * 1'000'000 : 1'000'000);
    }
    rig.Sweep();
  }
  rig.Finish();
  const std::vector<internal::SlowRun> runs = analysis.slow_runs().Explain();
  EXPECT_THAT(KindsOf(runs.at(0)), testing::ElementsAre("under-voltage"));
  EXPECT_THAT(KindsOf(runs.at(1)), testing::IsEmpty());
}

TEST(SlowRunsTest, PageFaultsAreEvidenceIfManyOrMajor) {
  const auto evidence = [](uint32_t minor, uint32_t major) {
    return InjectedEvidence([minor, major] {
      PassOnCore(5000);
      thread_totals.minor_faults += minor;
      thread_totals.major_faults += major;
    });
  };
  EXPECT_EQ(evidence(100, 0), "none found");
  EXPECT_EQ(evidence(110, 0),
            "page faults: 110 minor (median 0), 0 major (median 0)");
  EXPECT_EQ(evidence(0, 1),
            "page faults: 0 minor (median 0), 1 major (median 0)");
}

// A busy machine can add evidence of any kind, so these tests of the real
// kernel ask only that the right kind is among it.

std::vector<std::string> RealEvidence(const std::function<void()>& extra) {
  internal::RecordingSettings settings;
  settings.clock = internal::BestClock();
  return KindsOf(ExplainExtra(
      settings, [] {}, extra));
}

TEST(RealFaultsTest, ASleepIsWaiting) {
  EXPECT_THAT(RealEvidence([] { usleep(200'000); }),
              testing::Contains("waiting"));
}

TEST(RealFaultsTest, AStormOfPageFaultsIsPageFaults) {
  const auto page = static_cast<size_t>(getpagesize());
  const size_t bytes = 1000 * page;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  // Faults are weighed against the excess time, which a busy machine would
  // stretch. So only the counters are real.
  internal::RecordingSettings settings = InjectedSettings();
  settings.read_thread_usage = internal::ReadThreadUsage;
  const internal::SlowRun run = ExplainExtra(
      settings, [] { Pass(1'000'000); },
      [&] {
        Pass(1'000'000);
        for (size_t i = 0; i < bytes; i += page) {
          static_cast<volatile char*>(memory)[i] = 1;
        }
      });
  munmap(memory, bytes);
  EXPECT_THAT(KindsOf(run), testing::Contains("page faults"));
}

TEST(RealFaultsTest, ABusyNeighbourOnTheSameCoreIsPreemption) {
  std::thread([] {
    cpu_set_t one_core = {};
    CPU_SET(static_cast<size_t>(sched_getcpu()), &one_core);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one_core), &one_core), 0);
    std::atomic<bool> done{false};
    std::thread neighbour([&done] {
      while (!done) {
      }
    });
    const auto work = [] {
      const uint64_t until = internal::ReadThreadUsage().cpu_ns + 100'000'000;
      while (internal::ReadThreadUsage().cpu_ns < until) {
      }
    };
    EXPECT_THAT(RealEvidence(work), testing::Contains("preempted"));
    done = true;
    neighbour.join();
  }).join();
}

TEST(SlowRunsTest, ALongRunIsHeldAgainstThousandsOfShortOnes) {
  Rig rig(InjectedSettings(1 << 16));
  internal::AnalysisOptions options;
  options.table_runs = 1;
  internal::Analysis analysis(rig.trace, options);
  rig.AddSink(&analysis);
  const Net net;
  const Net other;
  for (int i = 0; i < 5; ++i) {
    RINGTRACE_RUN(run, net.main);
    Pass(1'000'000);
    if (i < 4) continue;
    Worker().Do([&other] {
      for (int j = 0; j < 3000; ++j) {
        RINGTRACE_RUN(brief, other.main);
        Pass(1000);
      }
    });
  }
  rig.Finish();
  const std::vector<internal::SlowRun> runs = analysis.slow_runs().Explain();
  ASSERT_EQ(runs.size(), 1U);
  EXPECT_THAT(runs[0].EvidenceText(),
              testing::HasSubstr("for 75% of it (median 0%)"));
}

const TempDir* sample_board;
std::atomic<uint32_t> sample_core;

TEST(SlowRunsTest, TheMarkdownNamesTheOpAndTheEvidenceOrSaysThereIsNone) {
  const TempDir dir;
  PutOdroidXu4(dir);
  sample_board = &dir;
  sample_core = 4;
  internal::AdjustSettingsForTest([](internal::RecordingSettings& settings) {
    Inject(settings);
    settings.board_root = sample_board->path();
    settings.read_thread_usage = [] {
      return internal::ThreadUsage{
          static_cast<uint64_t>(FakeNs()), 0, 0, 0, 0, sample_core};
    };
  });
  Options options;
  options.output = dir.Path("p");
  ASSERT_TRUE(Start(options).ok);
  internal::AdjustSettingsForTest(nullptr);
  const Net net;
  const Net other;
  const auto infer = [&net](int64_t relu_ms) {
    RINGTRACE_RUN(run, net.main);
    RINGTRACE_STEP(run, net.conv);
    Pass(100'000'000);
    RINGTRACE_STEP(run, net.relu);
    Pass(relu_ms * 1'000'000);
  };
  // The board is read when there are events, a quarter of a second apart.
  const auto read_board = [] {
    Flush();
    Pass(1'000'000'000);
    RINGTRACE_INSTANT("awake");
    Flush();
  };
  read_board();
  for (int i = 0; i < 10; ++i) infer(100);
  infer(500);
  sample_core = 1;
  infer(400);
  sample_core = 4;
  Token busy;
  Worker worker;
  worker.Do([&] { busy = Begin(other.main); });
  infer(300);
  Pass(1);
  worker.Do([&] { End(busy); });
  Flush();
  PutCluster(dir, 4, 4, "900000");
  read_board();
  infer(200);
  ASSERT_TRUE(Stop().ok);

  const Markdown report = ReadMarkdown(dir.Path("p.table.md"));
  for (const char* line :
       {"Relu +400000\nEvidence: none found",
        "Relu +300000\nEvidence: ran on a LITTLE core\n",
        "Relu +200000\nEvidence: overlapped with net (session",
        "Relu +100000\nEvidence: clock lowered to 900 MHz (median 2000)"}) {
    EXPECT_THAT(report.prose, testing::HasSubstr(line));
  }
  const ParsedTable by_type = report.Table("Latency by core type");
  EXPECT_THAT(by_type.Column("core"),
              testing::ElementsAre("LITTLE", "big", "big"));
  EXPECT_THAT(by_type.Column("runs"), testing::ElementsAre("1", "13", "1"));
  EXPECT_THAT(ReadFile(dir.Path("p.chrome.json")),
              testing::HasSubstr("cpu0-thermal"));
  const std::string snpe = ReadFile(dir.Path("p.snpe.json"));
  EXPECT_THAT(snpe, testing::HasSubstr("maxrss"));
  EXPECT_THAT(snpe, testing::Not(testing::ContainsRegex("thermal|MHz")));
}

}  // namespace
}  // namespace ringtrace::test
