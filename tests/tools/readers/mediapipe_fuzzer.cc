// A libFuzzer target: the MediaPipe reader, and all that its events go through.
// Configure with clang and
//   -DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link,address,undefined
// and run mediapipe_fuzzer on a folder of .binarypb files.

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "tools/readers/reader.h"
#include "writers/compat/mediapipe_encoder.h"

namespace ringtrace::internal {
namespace {

void FuzzCheck(bool condition) {
  if (!condition) std::abort();
}

struct FuzzTimeline final : Sink {
  void OnPacket(const PacketEvent& packet) override { builder.Add(packet); }
  void OnSpan(const SpanEvent& span) override {
    int64_t& free_ns = tracks[span.thread];
    FuzzCheck(span.begin_ns >= free_ns && span.end_ns >= span.begin_ns);
    free_ns = span.end_ns;
  }
  void OnFlow(const FlowEvent& flow) override {
    FuzzCheck(flow.from.ns <= flow.to.ns && flow.name != nullptr);
  }

  PacketTraceBuilder builder{64};
  absl::flat_hash_map<const ThreadInfo*, int64_t> tracks;
};

void FuzzProfile(const std::string& path, bool small_window) {
  ProfilerConfig config;
  config.enable_stream_latency = true;
  config.num_histogram_intervals = 3;
  if (small_window) config.trace_log_capacity = 3;
  Trace trace;
  FuzzTimeline timeline;
  PacketTracker tracker(trace, config, timeline);
  std::vector<std::string> notes;
  const absl::Status status = ReadTrace(path, {}, trace, tracker, notes);
  FuzzCheck(status.ok() || absl::StartsWith(status.message(), path + ": "));
  tracker.OnCheckpoint(Checkpoint::kFinal);
  for (const PacketRow& row : tracker.Rows()) {
    for (const PacketColumn& column : kPacketColumns) {
      FuzzCheck(std::isfinite(row.*column.value) && row.*column.value >= 0);
    }
  }
  MediaPipeEncoder encoder(tracker, timeline.builder);
  encoder.Encode(timeline.builder.CreateTrace(0, INT64_MAX), true);
  encoder.Encode(timeline.builder.CreateLog(0, INT64_MAX), false);
}

}  // namespace
}  // namespace ringtrace::internal

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const int fd = memfd_create("profile", MFD_CLOEXEC);
  ringtrace::internal::FuzzCheck(write(fd, data, size) ==
                                 static_cast<ssize_t>(size));
  ringtrace::internal::FuzzProfile("/proc/self/fd/" + std::to_string(fd),
                                   size % 2 == 0);
  close(fd);
  return 0;
}
