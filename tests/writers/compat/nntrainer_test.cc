// nntrainer's interface, on top of the listeners.

#include <chrono>
#include <memory>
#include <sstream>
#include <string>

#include "gmock/gmock.h"
#include "tests/support/rig.h"
#include "tests/support/temp_dir.h"
#include "tests/support/without_files.h"
#include "writers/live/start.h"

#define PROFILE
#include "ringtrace/compat/nntrainer.h"

namespace ringtrace {
namespace {

namespace profile = ::nntrainer::profile;
using ::std::chrono::microseconds;
using ::std::chrono::milliseconds;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Nntrainer : public ::testing::Test {
 protected:
  void TearDown() override {
    profile::Profiler::Global().unsubscribe(listener_);
    Stop();
  }

  static void Time(int key, int64_t us) {
    PROFILE_TIME_START(key);
    test::Pass(us * 1000 + 999);
    PROFILE_TIME_END(key);
  }
  std::string Report() const {
    std::ostringstream out;
    out << *listener_;
    return out.str();
  }

  std::shared_ptr<profile::GenericProfileListener> listener_ =
      std::make_shared<profile::GenericProfileListener>(1);
  int first_ = 0;
  int second_ = 0;
};

TEST_F(Nntrainer, WorksWithNoRecordingAndAfterOneStops) {
  Stop();
  internal::AdjustSettingsForTest(nullptr);
  PROFILE_BEGIN(listener_);
  EXPECT_TRUE(IsRecording());
  PROFILE_TIME_REGISTER_EVENT(first_, "sleep");
  const auto sleep = [&](int ms) {
    PROFILE_TIME_START(first_);
    std::this_thread::sleep_for(milliseconds(ms));
    PROFILE_TIME_END(first_);
    return listener_->result(first_);
  };
  EXPECT_EQ(sleep(1), microseconds(0));
  EXPECT_GT(sleep(2), milliseconds(1));
  Stop();
  listener_->reset(first_, "sleep");
  EXPECT_EQ(sleep(1), microseconds(0));
  EXPECT_GT(sleep(2), milliseconds(1));
}

TEST_F(Nntrainer, ReportsInNntrainersLayoutAndToTheRunningRecording) {
  const test::TempDir dir;
  Options options;
  options.output = dir.Path("p");
  options.formats = "nntrainer";
  test::StartInjected(options);
  PROFILE_TIME_REGISTER_EVENT(first_, "layer");
  PROFILE_TIME_REGISTER_EVENT(second_, "layer");
  Time(first_, 900);
  PROFILE_BEGIN(listener_);
  for (const int us : {500, 10, 25, 20}) Time(first_, us);
  Time(second_, 1);
  PROFILE_MEM_ALLOC(&first_, 100, "weights");
  PROFILE_MEM_ANNOTATE("epoch 1");
  PROFILE_CACHE_ALLOC(&second_, 51, "cache", "always", true);
  PROFILE_CACHE_DEALLOC(&second_, "always", true);
  PROFILE_MEM_DEALLOC(&first_);
  EXPECT_EQ(listener_->result(first_), microseconds(20));

  const std::string report = Report();
  const auto pad = [](const std::string& text, size_t width) {
    return std::string(width - text.size(), ' ') + text;
  };
  EXPECT_THAT(report, ContainsRegex("^warm up: 1\nprofiled for [0-9]+\n"));
  EXPECT_THAT(report,
              HasSubstr("=\nlayer" + pad("less data then warmup\n", 198) +
                        pad("layer", 20) + pad("18", 23) + pad("10", 23) +
                        pad("25", 23) + pad("55", 23)));
  EXPECT_THAT(report,
              HasSubstr("\nepoch 1\n" + pad("ALLOC", 30) + pad("51", 20) +
                        pad("151", 20) + pad("cache", 60) + pad("always", 30) +
                        pad("IN", 10) + "\n"));
  EXPECT_THAT(report, ContainsRegex("DEALLOC +51 +100 +cache +[0-9]+ +always "
                                    "+OUT\n"));
  const std::string foot = "Max Memory Size = 151\nAverage Memory Size = 87\n";
  EXPECT_THAT(report, testing::EndsWith(foot));
  Stop();
  EXPECT_THAT(test::ReadFile(dir.Path("p.profile.txt")),
              testing::EndsWith(foot));
}

TEST_F(Nntrainer, AFilterGetsOnlyItsKeysAndResetStartsAfresh) {
  test::StartInjected(WithoutFiles());
  PROFILE_TIME_REGISTER_EVENT(first_, "wanted");
  PROFILE_TIME_REGISTER_EVENT(second_, "other");
  profile::Profiler::Global().subscribe(listener_, {first_});
  for (const int key : {first_, first_, second_}) Time(key, 5);
  PROFILE_MEM_ANNOTATE("unseen");
  EXPECT_EQ(listener_->result(first_), microseconds(5));
  EXPECT_THROW(listener_->result(second_), std::invalid_argument);
  EXPECT_THAT(Report(), Not(HasSubstr("unseen")));
  Time(first_, 6);
  listener_->reset(first_, "renamed");
  EXPECT_THROW(listener_->result(first_), std::invalid_argument);
  EXPECT_THAT(Report(), HasSubstr("renamed"));
}

TEST_F(Nntrainer, ANameThatIsNotTextStillGetsItsTimes) {
  PROFILE_BEGIN(listener_);
  PROFILE_TIME_REGISTER_EVENT(first_, "\xff" + std::string(2000, 'x'));
  Time(first_, 1);
  EXPECT_EQ(listener_->result(first_), microseconds(0));
}

struct OwnListener : profile::ProfileListener {
  void notify(profile::PROFILE_EVENT event,
              const std::shared_ptr<profile::ProfileEventData> data) override {
    absl::StrAppend(&heard, event, ":", data->event_str, ":", data->alloc_total,
                    " ");
  }
  void reset(const int, const std::string&) override {}
  const microseconds result(const int) override { return {}; }
  void report(std::ostream& out) const override { out << heard; }

  std::string heard;
};

TEST_F(Nntrainer, TheUsersListenerHasHeardWhenACallReturns) {
  PROFILE_BEGIN(listener_);
  profile::Profiler separate;
  for (profile::Profiler* profiler :
       {&separate, &profile::Profiler::Global()}) {
    const auto own = std::make_shared<OwnListener>();
    profiler->subscribe(own);
    profiler->subscribe(own);
    const int key = profiler->registerTimeItem("own");
    profiler->start(key);
    profiler->end(key);
    profiler->alloc(this, 10, "m");
    profiler->dealloc(this);
    EXPECT_EQ(own->heard, "0:own:0 1:own:0 2:m:10 3:m:0 ");
    profiler->unsubscribe(own);
    EXPECT_EQ(own.use_count(), 1);
  }
  // One duration, not one from each way that a timer can take.
  EXPECT_THAT(Report(), ContainsRegex("\nown +less data"));
}

TEST_F(Nntrainer, MisuseThrows) {
  profile::Profiler profiler;
  EXPECT_THROW(profiler.subscribe(nullptr), std::invalid_argument);
  EXPECT_THROW(profiler.start(1), std::invalid_argument);
  EXPECT_THROW(profiler.end(0), std::invalid_argument);
  EXPECT_THROW(profiler.dealloc(this), std::invalid_argument);
}

}  // namespace
}  // namespace ringtrace
