// Globals, threads, recordings, modules and processes that begin and end.

#include <csignal>
#include <thread>

#include "tests/hosts/fixture.h"

namespace ringtrace::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

using StaticLifetime = HostTest;
using ThreadLifetime = HostTest;
using StartAndStop = HostTest;
using Modules = HostTest;
using Fork = HostTest;
using SuddenDeath = HostTest;

TEST_F(StaticLifetime, RecordsBeforeAndAfterMainInEveryLinkOrder) {
  for (const char* program : {HOST_GLOBALS_SHARED_PATH, HOST_GLOBALS_FIRST_PATH,
                              HOST_GLOBALS_LAST_PATH}) {
    SCOPED_TRACE(program);
    RunQuietly(Program({program}));
    Counts events = Outputs().events;
    EXPECT_EQ(events.erase("detached"), 1U);
    EXPECT_EQ(events, (Counts{{"constructor function", 1},
                              {"constructor", 1},
                              {"graph", 2},
                              {"atexit", 1},
                              {"early atexit", 1},
                              {"destructor", 1},
                              {"destructor function", 1}}));
  }
}

TEST_F(ThreadLifetime, RecordsInThreadLocalAndKeyDestructors) {
  RunQuietly(Scenario({"ThreadDestructors"}));
  EXPECT_EQ(Outputs().events,
            (Counts{{"work", 7}, {"thread_local", 10}, {"key", 20}}));
}

TEST_F(ThreadLifetime, ShortThreadsLoseNothingAndLeaveMemoryFlat) {
  const int threads = Scaled(10000, 300);
  const Finished host =
      RunQuietly(Scenario({"ShortThreads", std::to_string(threads)}));
  EXPECT_EQ(Outputs().events, (Counts{{"work", threads}}));
  // A sanitizer's or an emulator's own memory would be measured.
  if (Scaled(1, 0) == 1) {
    EXPECT_LT(ToldNumber(host, "growth_kb"), 4096);
  }
}

TEST_F(ThreadLifetime, AWorkerThatBlocksForEverIsInTheTrace) {
  RunQuietly(Scenario({"IdleWorker"}));
  const Timeline timeline = Outputs();
  EXPECT_EQ(timeline.events, (Counts{{"work", 1}}));
  EXPECT_TRUE(timeline.Only("for ever")["args"]["unfinished"].boolean);
}

TEST_F(ThreadLifetime, TheProcessEndsAfterMainLeavesByPthreadExit) {
  if (kThreadSanitizer || Emulated()) {
    GTEST_SKIP() << "a thread of the sanitizer or emulator keeps it alive";
  }
  const Finished host = RunChild(Scenario({"MainLeavesFirst"}));
  EXPECT_EQ(host.status, 0) << host;
  EXPECT_EQ(Outputs().Count("work"), 2);
}

TEST_F(ThreadLifetime, ExitOnAWorkerCompletesTheFiles) {
  RunQuietly(Scenario({"ExitOnAWorker"}));
  const Timeline timeline = Outputs();
  EXPECT_EQ(timeline.events, (Counts{{"work", 3}}));
  EXPECT_EQ(timeline.faults, (Counts{{"unfinished", 1}}));
}

TEST_F(ThreadLifetime, NoCallIsACancellationPointEvenWhenItBlocks) {
  environment_["RINGTRACE_OVERFLOW"] = "block";
  environment_["RINGTRACE_RING_KB"] = "1";
  RunQuietly(Scenario({"Cancel"}));
  EXPECT_EQ(Outputs().events, (Counts{{"work", 1000}, {"cancelled", 1}}));
}

TEST_F(StartAndStop, EachTraceHoldsOnlyWhatHappenedInItsTime) {
  environment_ = {{"RINGTRACE_FORMATS", "chrome"}, {"RINGTRACE_RING_KB", "64"}};
  const int cycles = Scaled(1000, 20);
  const Finished host =
      RunQuietly(Scenario({"Cycles", std::to_string(cycles)}));
  // For the conversion from the cycle counter.
  constexpr double kSlackUs = 50;
  for (int cycle = 0; cycle < cycles && !HasFailure(); ++cycle) {
    const std::string name = std::to_string(cycle);
    SCOPED_TRACE(name);
    Timeline timeline(dir_.Path(name + ".chrome.json"));
    EXPECT_TRUE(timeline.complete);
    EXPECT_GT(timeline.Count("graph"), 0);
    timeline.faults.erase("unfinished");
    EXPECT_EQ(timeline.faults, Counts());
    const double begin = std::stod(Told(host, "begin" + name)) / 1000;
    const double end = std::stod(Told(host, "end" + name)) / 1000;
    for (const Json& event : timeline.json["traceEvents"].items) {
      if (!event.Has("dur")) continue;
      EXPECT_GE(event["ts"].number, begin - kSlackUs);
      EXPECT_LE(event["ts"].number + event["dur"].number, end + kSlackUs);
    }
  }
}

TEST_F(StartAndStop, MayBeCalledFromManyThreadsAtOnce) {
  environment_["RINGTRACE_RING_KB"] = "16";
  Run(Scenario({"ControlFromManyThreads", std::to_string(Scaled(30, 10))}));
  Counts faults = Outputs().faults;
  faults.erase("unfinished");
  EXPECT_EQ(faults, Counts());
}

Counts EventsOfPlugins(int64_t times) {
  Counts events;
  for (const std::string name : {"first", "second"}) {
    for (const std::string& event :
         {"load " + name, name + " graph", "$0 " + name + " op",
          name + " scope", "unload " + name}) {
      events[event] = times;
    }
  }
  return events;
}

TEST_F(Modules, PluginsShareOneTraceAndTheirNamesOutliveThem) {
  RunQuietly(
      Scenario({"Plugins", HOST_PLUGIN_FIRST_PATH, HOST_PLUGIN_SECOND_PATH}));
  Counts expected = EventsOfPlugins(2);
  expected["work"] = 1;
  EXPECT_EQ(Outputs().events, expected);
}

TEST_F(Modules, TheLibraryMayArriveLateAndSurvivesDlclose) {
  RunQuietly(Program(
      {HOST_LOADER_PATH, HOST_PLUGIN_FIRST_PATH, HOST_PLUGIN_SECOND_PATH}));
  EXPECT_EQ(Outputs().events, EventsOfPlugins(1));
}

TEST_F(Fork, ChildrenEndAndLeaveTheParentsFilesAlone) {
  environment_["RINGTRACE_OVERFLOW"] = "block";
  environment_["RINGTRACE_RING_KB"] = "64";
  const Finished host =
      Run(Scenario({"Forks", std::to_string(Scaled(200, 20))}));
  EXPECT_EQ(Outputs().events,
            (Counts{{"across", 1}, {"work", ToldNumber(host, "recorded")}}));
  EXPECT_EQ(dir_.List(), (Words{"p.chrome.json", "p.snpe.json", "p.table.md"}));
  constexpr char kAdvice[] = "put %p in the output path, as in p-%p";
  EXPECT_THAT(host.err, HasSubstr(kAdvice));
  EXPECT_EQ(host.err.find(kAdvice), host.err.rfind(kAdvice));
}

TEST_F(Fork, WithItsPidInThePathAChildWritesItsOwn) {
  if (kThreadSanitizer || Emulated()) {
    GTEST_SKIP() << "the sanitizer or qemu aborts at a forked child's thread";
  }
  environment_["RINGTRACE_OUTPUT"] = "%p";
  // The leak checker complains of the threads that a child has lost.
  environment_["ASAN_OPTIONS"] = "detect_leaks=0";
  const Finished host = RunQuietly(Scenario({"ForkInASpan"}));
  EXPECT_EQ(Outputs(Told(host, "parent")).events,
            (Counts{{"work", 1}, {"across", 1}, {"graph", 1}, {"$0 op", 1}}));
  const Timeline child = Outputs(Told(host, "child"));
  EXPECT_EQ(child.events, (Counts{{"graph", 2}, {"$0 op", 2}}));
  EXPECT_EQ(child.faults, Counts());
}

TEST_F(Fork, TheHostsHandlersMayRecord) {
  ExpectOneLine(Run(Scenario({"RecordInForkHandlers"})), "put %p");
  EXPECT_EQ(Outputs().events,
            (Counts{{"work", 2}, {"prepare", 2}, {"parent", 2}}));
}

TEST_F(Fork, TheHostsHandlersMayTakeALockThatModelsAreLoadedUnder) {
  RunQuietly(Scenario({"LockInForkHandlers"}));
  EXPECT_EQ(Outputs().events, (Counts{{"work", 1}}));
}

TEST_F(Fork, SpawnedProgramsInheritNoDescriptor) {
  const Finished host = RunQuietly(Scenario({"Spawns"}));
  EXPECT_THAT(host.out, HasSubstr("pipe:"));
  EXPECT_THAT(host.out, Not(HasSubstr(dir_.path())));
  EXPECT_EQ(Outputs().events, (Counts{{"across", 1}, {"work", 1}}));
}

void ExpectIncompleteOutputs(const TempDir& dir) {
  const Timeline timeline(dir.Path("p.chrome.json"));
  EXPECT_FALSE(timeline.complete);
  EXPECT_EQ(timeline.events, (Counts{{"work", 10}}));
  EXPECT_FALSE(
      ReadJson(dir.Path("p.snpe.json"))["ringtrace"]["complete"].boolean);
  const Markdown report = ReadMarkdown(dir.Path("p.table.md"));
  EXPECT_THAT(report.prose, HasSubstr("Incomplete report"));
  EXPECT_EQ(report.Table("Scopes").Cell("work", "count"), "10");
}

TEST_F(SuddenDeath, WhatWasFlushedSurvivesUnderscoreExit) {
  RunQuietly(Scenario({"DiesAfterFlush"}));
  ExpectIncompleteOutputs(dir_);
}

TEST_F(SuddenDeath, AFatalSignalStaysFatal) {
  EXPECT_EQ(RunChild(Scenario({"IsTerminated"})).status, 128 + SIGTERM);
  ExpectIncompleteOutputs(dir_);
}

TEST_F(SuddenDeath, AKilledJobLeavesRecentWholeFilesWithoutAnyFlush) {
  environment_["RINGTRACE_REFRESH_S"] = "1";
  ChildProcess host(Scenario({"Pauses", "5"}));
  ASSERT_TRUE(host.AwaitOutput("waiting"));
  // The first report comes at once; only a refresh has the second batch.
  const auto await_report = [&](const std::string& count) {
    for (int i = 0; i < 6000; ++i) {
      for (const ParsedTable& table :
           ReadMarkdown(dir_.Path("p.table.md")).tables) {
        if (table.heading == "Scopes" && table.Cell("work", "count") == count)
          return true;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    return false;
  };
  ASSERT_TRUE(await_report("5"));
  host.Send("\n");
  ASSERT_TRUE(await_report("10"));
  host.Signal(SIGKILL);
  EXPECT_EQ(host.Wait().status, 128 + SIGKILL);
  ExpectIncompleteOutputs(dir_);
}

}  // namespace
}  // namespace ringtrace::test
