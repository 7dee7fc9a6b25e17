// Two pretrained models in TensorFlow Lite, with and without XNNPACK: recorded
// through the adapter, against the same with no profiler at all.
//
//   bench_real_cost FOLDER

#include <string>
#include <utility>

#include "bench/real_model.h"
#include "bench/recording.h"
#include "bench/slowdown.h"

namespace ringtrace::bench {
namespace {

// Each block loads the model anew. A profiler cannot be taken from XNNPACK
// again, and where a model lies in memory changes its speed.
void Compare(const char* name, const char* path, bool xnnpack,
             const char* folder) {
  const auto time_runs = [](tflite_demo::Model& model) {
    const auto run = [&model] { model.Invoke(); };
    // These describe the ops, and use up a new recording's credit for samples.
    TimeRepeats(3, run);
    return TimeRepeats(6, run);
  };
  const auto off = [&] {
    tflite_demo::Model model(path, xnnpack);
    model.AllocateTensors();
    return time_runs(model);
  };
  const auto on = [&] {
    const Recording recording(folder, kDefaultFormats, "drop");
    RealModel real(name, path, /*threads=*/1, xnnpack);
    return time_runs(real.model);
  };
  PrintSlowdown(std::string(name) + (xnnpack ? "/xnnpack" : "/builtin"),
                Rounds(96), on, off);
}

}  // namespace
}  // namespace ringtrace::bench

int main(int argc, char** argv) {
  namespace bench = ringtrace::bench;
  if (argc != 2) bench::Fail("usage: bench_real_cost FOLDER");
  for (const bool xnnpack : {true, false}) {
    bench::Compare("face", bench::kFaceModel, xnnpack, argv[1]);
    bench::Compare("hand", bench::kHandModel, xnnpack, argv[1]);
  }
}
