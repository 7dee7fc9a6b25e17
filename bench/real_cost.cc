// Two pretrained models in TensorFlow Lite, recorded against not recorded. Both
// sides have the profiler set, since TensorFlow Lite itself does more for any.
//
//   bench_real_cost FOLDER

#include <utility>

#include "bench/real_model.h"
#include "bench/recording.h"
#include "bench/slowdown.h"

int main(int argc, char** argv) {
  namespace bench = ringtrace::bench;
  constexpr int kRuns = 8;
  if (argc != 2) bench::Fail("usage: bench_real_cost FOLDER");
  for (const auto& [name, path] : {std::pair("face", bench::kFaceModel),
                                   std::pair("hand", bench::kHandModel)}) {
    bench::RealModel real(name, path);
    const auto run = [&real] { real.model.Invoke(); };
    const auto off = [&] {
      // These use up the samples that a new recording has credit for.
      bench::TimeRepeats(4, run);
      return bench::TimeRepeats(kRuns, run);
    };
    const auto on = [&] {
      const bench::Recording recording(argv[1], bench::kDefaultFormats, "drop");
      return off();
    };
    bench::PrintSlowdown(name, bench::Rounds(180), on, off);
  }
}
