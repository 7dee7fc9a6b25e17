// Causes that are planted in real models are named on the first screen.

#include <sched.h>

#include <atomic>
#include <string>
#include <thread>

#include "ringtrace/adapters/tflite.h"
#include "ringtrace/macros.h"
#include "tests/runtimes/profile.h"
#include "tools/tflite_demo/model.h"

namespace ringtrace::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

// A model on the builtin kernels, one of whose layers can be made to spin.
class Planted final : public tflite::Profiler {
 public:
  Planted(const char* name, const std::string& path, std::string layer)
      : model_(path, /*xnnpack=*/false),
        adapter_(name, model_),
        layer_(std::move(layer)) {
    model_.SetProfiler(this);
    model_.AllocateTensors();
  }

  void Invoke(int64_t spin_us = 0) {
    spin_us_ = spin_us;
    model_.Invoke();
  }

  uint32_t BeginEvent(const char* tag, EventType type, int64_t node,
                      int64_t subgraph) override {
    const uint32_t handle = adapter_.BeginEvent(tag, type, node, subgraph);
    if (type != EventType::OPERATOR_INVOKE_EVENT) return handle;
    const int output = model_.node_and_registration(static_cast<int>(node))
                           ->first.outputs->data[0];
    if (model_.tensor(output)->name != layer_) return handle;
    const int64_t until_ns = internal::SteadyNs() + spin_us_ * 1000;
    while (internal::SteadyNs() < until_ns) {
    }
    return handle;
  }
  void EndEvent(uint32_t handle, int64_t, int64_t) override {
    EndEvent(handle);
  }
  void EndEvent(uint32_t handle) override { adapter_.EndEvent(handle); }
  void AddEvent(const char*, EventType, uint64_t, int64_t, int64_t) override {}

 private:
  tflite_demo::Model model_;
  TfLiteProfiler<tflite::Profiler> adapter_;
  const std::string layer_;
  int64_t spin_us_ = 0;
};

class Findings : public Profile {
 protected:
  Findings() {
    Options options;
    options.warmup = 1;
    options.deadlines = "frame=400ms";
    Record(options);
  }

  void Frame(int64_t spin_us) {
    RINGTRACE_SCOPE("frame");
    face_.Invoke(spin_us);
    hand_.Invoke();
  }

  // The first 24 lines of the text, as one. The other views must have `text`
  // too.
  std::string FirstScreen(const std::string& text) {
    Stop();
    Ringtrace(
        {"convert", "p.rtrace", "-o", "all", "--formats", "markdown,html"});
    const std::string markdown = ReadFile(dir_.Path("all.table.md"));
    EXPECT_THAT(markdown.substr(0, markdown.find("# Details")),
                HasSubstr(text));
    EXPECT_THAT(ReadFile(dir_.Path("all.html")), HasSubstr(text));
    const std::string report = Ringtrace({"report", "p.rtrace"}).out;
    size_t end = 0;
    for (int line = 0; line < 24; ++line) end = report.find('\n', end) + 1;
    EXPECT_THAT(report.substr(0, end), HasSubstr(text));
    return report.substr(0, end);
  }

  Planted face_{"face", ModelPath("face_detection_short_range.tflite"),
                "conv2d_5"};
  Planted hand_{"hand", ModelPath("hand_landmark_lite.tflite"), ""};
};

TEST_F(Findings, AHealthyJobHasNone) {
  for (int i = 0; i < 12; ++i) Frame(0);
  EXPECT_THAT(FirstScreen("0 of 12 over 400 ms"),
              AllOf(HasSubstr("CONV_2D"), Not(HasSubstr("Findings"))));
  EXPECT_TRUE(Report()["findings"].items.empty());
}

TEST_F(Findings, NameASlowLayer) {
  for (int i = 0; i < 12; ++i) Frame(10'000);
  FirstScreen("(conv2d_5) takes");
  EXPECT_THAT(
      Only(Report()["findings"].items, "kind", "slow_layer")["text"].text,
      HasSubstr("of face (session"));
}

TEST_F(Findings, NameLateFramesAndTheOpThatMadeThemLate) {
  for (int i = 0; i < 40; ++i) Frame(i % 20 == 10 ? 450'000 : 0);
  EXPECT_THAT(FirstScreen("frame: 2 of 40 over 400 ms"),
              HasSubstr("(conv2d_5) of face (session"));
  const Json report = Report();
  EXPECT_EQ(report["findings"].items.size(), 1U);
  const std::vector<Json> late =
      report["slow_runs"].Where("subgraph_name", "frame");
  ASSERT_EQ(late.size(), 2U);
  for (const Json& frame : late) {
    EXPECT_GE(frame["ops"].items.at(0)["excess_us"].number, 449'000);
    EXPECT_NEAR(Sum(frame["ops"].items, "excess_us"),
                frame["duration_us"].number - frame["median_us"].number, 0.01);
  }
}

TEST_F(Findings, NameARivalOnTheSameCore) {
  std::thread([this] {
    cpu_set_t one = {};
    CPU_SET(static_cast<size_t>(sched_getcpu()), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof(one), &one), 0);
    for (int i = 0; i < 9; ++i) hand_.Invoke();
    std::atomic<bool> done = false;
    std::thread rival([&] {
      while (!done) face_.Invoke();
    });
    for (int i = 0; i < 12; ++i) hand_.Invoke();
    done = true;
    rival.join();
  }).join();
  EXPECT_THAT(FirstScreen(") slows hand (session"),
              testing::ContainsRegex("face .session [0-9]+. slows hand"));
  const Json row = Only(Report()["interference"].items, "session_name", "hand");
  EXPECT_GE(row["alone_runs"].integer, 8);
  EXPECT_EQ(row["alone_runs"].integer + row["overlapped_runs"].integer, 20);
}

}  // namespace
}  // namespace ringtrace::test
