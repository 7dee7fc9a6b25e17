// Our own timeline is read however many threads, sessions and levels it has.

#include <cstdint>
#include <optional>
#include <string>

#include "gtest/gtest.h"
#include "tests/support/temp_dir.h"
#include "tests/writers/scene.h"
#include "tools/readers/chrome/file.h"
#include "tools/readers/reader.h"
#include "writers/live/outputs.h"

namespace ringtrace::internal {
namespace {

class OwnLimitsTest : public ::testing::Test, public Scene, public Sink {
 protected:
  OwnLimitsTest() {
    config_.formats = {"chrome"};
    outputs_.emplace(config_, dir_.Path("p"), trace, problems_);
  }

  void ReadBack() {
    outputs_->OnCheckpoint(Checkpoint::kFinal);
    std::vector<std::string> notes;
    EXPECT_EQ(ReadTrace(dir_.Path("p.chrome.json"), {}, read_, *this, notes)
                  .message(),
              "");
  }

  void OnSpan(const SpanEvent& span) override {
    ++spans_;
    self_ns_ += span.self_ns;
  }

  test::TempDir dir_;
  Config config_;
  Problems problems_;
  std::optional<Outputs> outputs_;
  Trace read_;
  int64_t spans_ = 0;
  int64_t self_ns_ = 0;
};

TEST_F(OwnLimitsTest, ReadsMoreThreadsThanFitInSixteenBits) {
  constexpr int64_t kThreads = 65536;
  for (int64_t i = 0; i < kThreads; ++i) {
    ++thread.tid;
    outputs_->OnSpan(ScopeSpan("job", 10 * i, 10 * i + 1));
  }
  ReadBack();
  EXPECT_EQ(spans_, kThreads);
  EXPECT_EQ(self_ns_, kThreads);
}

TEST_F(OwnLimitsTest, TracksDoNotCountAsNames) {
  ChromeFile file;
  file.texts.resize(kMaxJsonNames - 10);
  for (int64_t i = 0; i < 100; ++i) {
    ++thread.tid;
    outputs_->OnSpan(ScopeSpan("job", 10 * i, 10 * i + 1));
  }
  outputs_->OnCheckpoint(Checkpoint::kFinal);
  const std::string path = dir_.Path("p.chrome.json");
  const ReadOptions options;
  Input input(path);
  Notes notes;
  ReadContext context = {path, options, input, read_, *this, notes};
  EXPECT_EQ(ParseChromeFile(context, file).message(), "");
}

TEST_F(OwnLimitsTest, ReadsSpansThatNestDeeperThanOtherFilesMay) {
  constexpr int64_t kDepth = 5000;
  for (int64_t i = kDepth; i-- > 0;) {
    outputs_->OnSpan(ScopeSpan("level", i, 2 * kDepth - i));
  }
  ReadBack();
  EXPECT_EQ(spans_, kDepth);
  EXPECT_EQ(self_ns_, 2 * kDepth);
}

TEST_F(OwnLimitsTest, SessionsDoNotCountAsProcesses) {
  // As in the merged timeline of five servers.
  constexpr int64_t kSessions = 5000;
  for (int64_t i = 0; i < kSessions; ++i) {
    const RunInfo run = NewRun(AddSession("request"), 0);
    outputs_->OnSpan(RunSpan(run, 10 * i, 10 * i + 1));
  }
  ReadBack();
  EXPECT_EQ(spans_, kSessions);
  EXPECT_EQ(self_ns_, kSessions);
}

}  // namespace
}  // namespace ringtrace::internal
