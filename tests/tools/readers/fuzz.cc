#include "tests/tools/readers/fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/stats/analysis.h"
#include "core/stats/summary.h"
#include "tools/readers/capture/black_box.h"
#include "tools/readers/formats.h"
#include "tools/readers/reader.h"
#include "writers/capture/format.h"
#include "writers/compat/exec_time_file.h"
#include "writers/compat/mediapipe_encoder.h"

namespace ringtrace::internal {
namespace {

constexpr absl::string_view kFuzzedBox = "BOX:";

void FuzzCheck(bool condition) {
  if (!condition) std::abort();
}

// Checks what events.h promises.
struct FuzzTimeline final : Sink {
  void OnPacket(const PacketEvent& packet) override { builder.Add(packet); }
  void OnSpan(const SpanEvent& span) override {
    FuzzCheck(span.begin_ns >= 0 && span.end_ns >= span.begin_ns);
    FuzzCheck(span.self_ns >= 0 && span.self_ns <= span.duration_ns());
    if (!of_tasks) return;
    int64_t& free_ns = tracks[span.thread];
    FuzzCheck(span.begin_ns >= free_ns);
    free_ns = span.end_ns;
  }
  void OnFlow(const FlowEvent& flow) override {
    FuzzCheck(flow.from.ns <= flow.to.ns && flow.name != nullptr);
  }

  bool of_tasks = false;  // MediaPipe's, which never share a track.
  PacketTraceBuilder builder{64};
  absl::flat_hash_map<const ThreadInfo*, int64_t> tracks;
};

void FuzzTrace(absl::string_view bytes, Trace& trace, Sink& sink) {
  const int fd = memfd_create("trace", MFD_CLOEXEC);
  FuzzCheck(write(fd, bytes.data(), bytes.size()) ==
            static_cast<ssize_t>(bytes.size()));
  const std::string path = absl::StrCat("/proc/self/fd/", fd);
  std::vector<std::string> notes;
  const absl::Status status = ReadTrace(path, {}, trace, sink, notes);
  FuzzCheck(status.ok() || absl::StartsWith(status.message(), path + ": "));
  close(fd);
}

void FuzzBox(absl::string_view bytes, Trace& trace, Sink& sink) {
  namespace fs = std::filesystem;
  const fs::path folder =
      fs::temp_directory_path() / absl::StrCat("fuzzed-box-", getpid());
  fs::create_directory(folder);
  int ring = -2;
  for (const absl::string_view file : absl::StrSplit(bytes, kFuzzedBox)) {
    const std::string name = ring == -2   ? "state.json"
                             : ring == -1 ? "definitions.jsonl"
                                          : absl::StrCat("ring-", ring);
    std::ofstream(folder / name, std::ios::binary) << file;
    ++ring;
  }
  std::vector<std::string> notes;
  RecoverBlackBox(folder, 0, trace, sink, notes).IgnoreError();
  fs::remove_all(folder);
}

void Fuzz(absl::string_view bytes) {
  ParseExecTimes(bytes).IgnoreError();

  AnalysisOptions options;
  options.packets.enable_stream_latency = true;
  options.packets.num_histogram_intervals = 3;
  if (bytes.size() % 2 == 0) options.packets.trace_log_capacity = 3;
  Trace trace;
  Analysis analysis(trace, options);
  FuzzTimeline timeline;
  timeline.of_tasks = LooksLikeMediaPipe(bytes) && !LooksLikeCapture(bytes) &&
                      !LooksLikeBenchmarkLog(bytes) && !LooksLikeJson(bytes);
  analysis.AddTimeline(&timeline);
  if (absl::StartsWith(bytes, kFuzzedBox)) {
    FuzzBox(bytes.substr(kFuzzedBox.size()), trace, analysis);
  } else {
    FuzzTrace(bytes, trace, analysis);
  }
  analysis.OnCheckpoint(Checkpoint::kFinal);
  const Summary summary(trace.catalog, analysis.statistics());
  for (const Cost& op : summary.ops) FuzzCheck(op.self_ns >= 0);
  for (const PacketRow& row : analysis.packets().Rows()) {
    for (const PacketColumn& column : kPacketColumns) {
      FuzzCheck(std::isfinite(row.*column.value) && row.*column.value >= 0);
    }
  }
  MediaPipeEncoder encoder(analysis.packets(), timeline.builder);
  encoder.Encode(timeline.builder.CreateTrace(0, INT64_MAX), true);
  encoder.Encode(timeline.builder.CreateLog(0, INT64_MAX), false);
}

}  // namespace
}  // namespace ringtrace::internal

std::string ringtrace::test::MendChunks(std::string bytes) {
  const std::string marker(internal::capture::kMarker);
  internal::capture::ChunkHeader header = {};
  size_t at = bytes.find(marker);
  while (at < bytes.size() && bytes.size() - at >= sizeof(header)) {
    const size_t end =
        std::min(bytes.find(marker, at + sizeof(header)), bytes.size());
    std::memcpy(&header, &bytes[at], sizeof(header));
    header.payload_bytes = static_cast<uint32_t>(end - at - sizeof(header));
    std::memcpy(&bytes[at], &header, sizeof(header));
    header.checksum = internal::capture::ChecksumOf({&bytes[at], end - at});
    std::memcpy(&bytes[at], &header, sizeof(header));
    at = end;
  }
  return bytes;
}

// Most captures are mended first, or no change would get past a checksum.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(data, data + size);
  const std::string mended = ringtrace::test::MendChunks(bytes);
  if (size % 8 == 0 && mended != bytes) ringtrace::internal::Fuzz(bytes);
  ringtrace::internal::Fuzz(mended);
  return 0;
}
