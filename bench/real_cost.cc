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
void Compare(const char* name, const char* path, bool xnnpack) {
  const auto time_a_run = [](tflite_demo::Model& model) {
    constexpr double kBlockNs = 60e6;  // Three sweeps or more.
    model.Invoke();                    // It describes the ops.
    Require(Flush());
    // These also use up the credit for samples that has built up.
    TimeRepeats(2, [&model] { model.Invoke(); });
    const double begin_ns = Nanoseconds();
    int runs = 0;
    for (; Nanoseconds() - begin_ns < kBlockNs; ++runs) model.Invoke();
    return (Nanoseconds() - begin_ns) / runs;
  };
  const auto off = [&] {
    tflite_demo::Model model(path, xnnpack);
    model.AllocateTensors();
    return time_a_run(model);
  };
  const auto on = [&] {
    RealModel real(name, path, /*threads=*/1, xnnpack);
    return time_a_run(real.model);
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
    const bench::Recording recording(argv[1], bench::kDefaultFormats, "drop");
    bench::Compare("face", bench::kFaceModel, xnnpack);
    bench::Compare("hand", bench::kHandModel, xnnpack);
  }
}
