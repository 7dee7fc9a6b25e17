// A pretrained model in TensorFlow Lite, for the benchmarks that are built
// beside that runtime.

#ifndef RINGTRACE_BENCH_REAL_MODEL_H_
#define RINGTRACE_BENCH_REAL_MODEL_H_

#include <string>

#include "ringtrace/adapters/tflite.h"
#include "tools/tflite_demo/model.h"

namespace ringtrace::bench {

inline constexpr char kFaceModel[] =
    MODELS "/face_detection_short_range.tflite";
inline constexpr char kHandModel[] = MODELS "/hand_landmark_lite.tflite";

struct RealModel {
  RealModel(const std::string& name, const char* path, int threads = 1,
            bool xnnpack = true)
      : model(path, xnnpack, threads), profiler(name, model) {
    model.SetProfiler(&profiler);
    model.AllocateTensors();
  }

  tflite_demo::Model model;
  TfLiteProfiler<tflite::Profiler> profiler;
};

}  // namespace ringtrace::bench

#endif  // RINGTRACE_BENCH_REAL_MODEL_H_
