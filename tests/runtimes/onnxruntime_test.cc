// The profile that the real ONNX Runtime writes for Silero VAD.

#include <onnxruntime/core/session/onnxruntime_cxx_api.h>

#include <string>
#include <vector>

#include "tests/runtimes/profile.h"

namespace ringtrace::test {
namespace {

class OnnxRuntime : public Profile {
 protected:
  // Runs the model once for each of `batches`, and returns its profile's path.
  std::string Detect(const std::vector<int64_t>& batches) {
    Ort::Env environment;
    environment.DisableTelemetryEvents();
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1);
    options.EnableProfiling(dir_.Path("vad").c_str());
    Ort::Session session(environment, ModelPath("silero_vad_v5.onnx").c_str(),
                         options);
    const auto memory =
        Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    for (const int64_t batch : batches) {
      std::vector<float> sound(static_cast<size_t>(batch) * 576, 0.1F);
      std::vector<float> state(static_cast<size_t>(batch) * 256);
      int64_t rate = 16000;
      const int64_t sound_shape[] = {batch, 576};
      const int64_t state_shape[] = {2, batch, 128};
      const Ort::Value inputs[] = {
          Ort::Value::CreateTensor(memory, sound.data(), sound.size(),
                                   sound_shape, 2),
          Ort::Value::CreateTensor(memory, state.data(), state.size(),
                                   state_shape, 3),
          Ort::Value::CreateTensor(memory, &rate, 1, nullptr, 0)};
      const char* const names[] = {"input", "state", "sr"};
      const char* const output = "output";
      stopwatch_us_ += Stopwatch([&] {
        session.Run(Ort::RunOptions(), names, inputs, 3, &output, 1);
      });
    }
    return session.EndProfilingAllocated(Ort::AllocatorWithDefaultOptions())
        .get();
  }

  static constexpr char kFourier[] = "If_0_then_branch__Inline_0__/stft/Conv";
  double stopwatch_us_ = 0;
};

TEST_F(OnnxRuntime, KeepsShapesAndTypesAndGetsFlops) {
  const std::string profile = Detect(std::vector<int64_t>(50, 1));
  const Json report = Report(profile);
  const std::vector<Json>& ops = report["ops"].items;
  EXPECT_EQ(ops.size(), 57U);
  EXPECT_EQ(Sum(ops, "count"), 57 * 50);

  // 258 filters of 256 samples, at 4 places.
  const Json fourier = Only(ops, "layer", kFourier);
  EXPECT_EQ(ShapesOf(fourier["input_shapes"]), "[1,1,640] [258,1,256]");
  EXPECT_EQ(ShapesOf(fourier["output_shapes"]), "[1,258,4]");
  EXPECT_EQ(fourier["data_type"].text, "f32");
  EXPECT_EQ(fourier["flops"].integer, 2 * 258 * 256 * 4);
  EXPECT_NEAR(fourier["gflops"].number * fourier["mean_us"].number * 1000 /
                  (2 * 258 * 256 * 4),
              1, 1e-3);
  // Then four convolutions of width 3, and the decoder's of width 1.
  EXPECT_EQ(
      Sum(ops, "flops"),
      2 * (258 * 256 * 4 +
           3 * (129 * 128 * 4 + 128 * 64 * 2 + 64 * 64 + 64 * 128) + 128));
  EXPECT_TRUE(IsNull(Only(ops, "type", "LSTM")["flops"]));
  EXPECT_EQ(Only(ops, "name", "Equal_0")["data_type"].text, "bool");

  // Its own clock runs within the stopwatch, and no time is counted twice.
  const double runs_us = report["sessions"].items.at(0)["total_us"].number;
  EXPECT_LE(runs_us, stopwatch_us_ * kClockSlack);
  EXPECT_GE(runs_us, stopwatch_us_ / 2);
  EXPECT_NEAR(Sum(ops, "self_us") + Sum(report["subgraphs"].items, "self_us"),
              runs_us, 0.01);

  Ringtrace({"convert", profile, "-o", "ours"});
  const Json again =
      Only(Report("ours.chrome.json")["ops"].items, "layer", kFourier);
  EXPECT_EQ(ShapesOf(again["output_shapes"]), "[1,258,4]");
  EXPECT_EQ(again["gflops"].number, fourier["gflops"].number);
}

TEST_F(OnnxRuntime, GivesEachBatchSizeItsOwnFlops) {
  const std::vector<Json> rows =
      Report(Detect({1, 3, 3}))["ops"].Where("layer", kFourier);
  ASSERT_EQ(rows.size(), 2U);
  for (const Json& row : rows) {
    EXPECT_EQ(row["flops"].integer,
              (row["count"].integer == 2 ? 3 : 1) * 2 * 258 * 256 * 4);
  }
}

}  // namespace
}  // namespace ringtrace::test
