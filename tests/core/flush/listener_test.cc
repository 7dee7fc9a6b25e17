// Listeners in a live recording.

#include "ringtrace/listener.h"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/record/listener_timeout.h"
#include "gmock/gmock.h"
#include "ringtrace/ringtrace.h"
#include "tests/support/rig.h"
#include "tests/support/without_files.h"
#include "writers/live/start.h"

namespace ringtrace {
namespace {

using ::std::chrono::milliseconds;
using ::testing::ElementsAre;

void AwaitFlag(const std::atomic<bool>& flag) {
  while (!flag) std::this_thread::sleep_for(milliseconds(1));
}

class Listeners : public ::testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(test::StartInjected(WithoutFiles()).ok); }
  void TearDown() override {
    Stop();
    for (const Listener listener : listeners_) Unsubscribe(listener);
  }

  // Notes "kind name duration total" in `heard_`.
  Listener Hear(const Filter& filter = {}) {
    return listeners_.emplace_back(Subscribe(
        [this](const Event& event) {
          heard_.push_back(
              absl::StrCat(event.kind, " ", std::string(event.name), " ",
                           event.duration_ns, " ", event.live_bytes));
        },
        filter));
  }

  std::vector<Listener> listeners_;
  std::vector<std::string> heard_;
};

TEST_F(Listeners, HearEachKindOnce) {
  Hear();
  const Session session("net");
  const Subgraph main = session.AddSubgraph("main");
  const Op conv = main.AddOp("Conv");
  {
    RINGTRACE_RUN(run, main);
    RINGTRACE_OP(run, conv);
    RINGTRACE_SCOPE("scope");
    RINGTRACE_ALLOC(this, 10, "tag");
    RINGTRACE_ANNOTATE("note");
    RINGTRACE_INSTANT("mark");
    RINGTRACE_COUNTER("count", 3);
    test::Pass(7);
    RINGTRACE_FREE(this);
  }
  Flush();
  EXPECT_THAT(heard_, ElementsAre("32 tag 0 10", "128 note 0 10", "8 mark 0 0",
                                  "16 count 0 0", "64 tag 7 0", "4 scope 7 0",
                                  "2 Conv 7 0", "1 main 7 0"));
}

TEST_F(Listeners, HearWhatPassesTheFilterUntilTheyLeave) {
  const Listener listener = Hear({Event::kInstant, {"z", "a"}});
  RINGTRACE_INSTANT("a");
  RINGTRACE_INSTANT("b");
  RINGTRACE_COUNTER("a", 1);
  Stop();
  EXPECT_FALSE(IsRecording());
  Start(WithoutFiles());
  RINGTRACE_INSTANT("z");
  Flush();
  EXPECT_TRUE(Unsubscribe(listener));
  RINGTRACE_INSTANT("a");
  Flush();
  EXPECT_THAT(heard_, ElementsAre("8 a 0 0", "8 z 0 0"));
}

TEST_F(Listeners, MayCallBackAndThrow) {
  Listener self;
  int calls = 0;
  const auto captured = std::make_shared<int>();
  self = Subscribe([&, captured](const Event&) {
    ++calls;
    EXPECT_EQ(internal::listener_epoch % 2, 1U);
    EXPECT_FALSE(Flush().ok);
    EXPECT_FALSE(Stop().ok);
    RINGTRACE_INSTANT("own");
    Unsubscribe(self);
    EXPECT_EQ(captured.use_count(), 2);
    Hear();
    throw std::runtime_error("from a listener");
  });
  RINGTRACE_INSTANT("first");
  RINGTRACE_INSTANT("second");
  Flush();
  const Result result = Stop();
  EXPECT_TRUE(result.ok);
  EXPECT_EQ(result.dropped, 1U);
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(captured.use_count(), 1);
  EXPECT_EQ(internal::listener_epoch % 2, 0U);
  EXPECT_THAT(heard_, ElementsAre("8 second 0 0"));
}

TEST_F(Listeners, UnsubscribeWaitsForACallInProgress) {
  std::atomic<bool> entered = false;
  int returned = 0;
  const Listener listener = Subscribe([&](const Event&) {
    entered = true;
    std::this_thread::sleep_for(milliseconds(30));
    ++returned;
  });
  RINGTRACE_INSTANT("a");
  AwaitFlag(entered);
  EXPECT_TRUE(Unsubscribe(listener));
  EXPECT_EQ(returned, 1);
}

TEST_F(Listeners, UnsubscribeGivesUpOnACallThatWantsTheCallersLock) {
  std::mutex mutex;
  std::atomic<bool> entered = false;
  int calls = 0;
  const Listener listener = Subscribe([&](const Event&) {
    entered = true;
    const std::lock_guard lock(mutex);
    ++calls;
  });
  {
    const std::lock_guard lock(mutex);
    RINGTRACE_INSTANT("a");
    RINGTRACE_INSTANT("b");
    AwaitFlag(entered);
    EXPECT_FALSE(Unsubscribe(listener));
  }
  Stop();
  EXPECT_EQ(calls, 1);
}

TEST_F(Listeners, SurviveAForkInTheMiddleOfACall) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer starts no thread in a forked child";
#endif
  const std::vector<std::string> emulator = RINGTRACE_TEST_EMULATOR;
  if (!emulator.empty()) GTEST_SKIP() << "qemu starts no thread after a fork";
  std::atomic<bool> entered = false;
  std::atomic<bool> forked = false;
  int calls = 0;
  listeners_.push_back(Subscribe([&](const Event&) {
    ++calls;
    entered = true;
    AwaitFlag(forked);
  }));
  RINGTRACE_INSTANT("parent");
  AwaitFlag(entered);
  const pid_t child = fork();
  forked = true;
  if (child == 0) {
    Start(WithoutFiles());
    RINGTRACE_INSTANT("child");
    Stop();
    const bool idle = internal::listener_epoch % 2 == 0;
    _exit(idle && calls == 2 && Unsubscribe(listeners_[0]) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  Stop();
}

TEST_F(Listeners, SeeTotalsWithOtherThreadsFreeingAndReusingAddresses) {
  constexpr int kRounds = 5000;
  Stop();
  internal::AdjustSettingsForTest(nullptr);
  Options options = WithoutFiles();
  options.overflow = "block";
  Start(options);
  int events = 0;
  int wrong = 0;
  listeners_.push_back(Subscribe([&](const Event& event) {
    if (event.live_bytes != (++events % 2 == 1 ? 8U : 0U)) ++wrong;
  }));
  std::mutex mutex;
  bool live = false;
  const auto toggle = [&] {
    for (int i = 0; i < kRounds; ++i) {
      const std::lock_guard lock(mutex);
      live = !live;
      if (live) RINGTRACE_ALLOC(&live, 8, "shared");
      if (!live) RINGTRACE_FREE(&live);
    }
  };
  std::thread other(toggle);
  toggle();
  other.join();
  Stop();
  EXPECT_EQ(events, 2 * kRounds);
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace ringtrace
