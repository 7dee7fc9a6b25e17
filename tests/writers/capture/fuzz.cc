#include "tests/writers/capture/fuzz.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "core/model/assembler.h"
#include "core/stats/analysis.h"
#include "tools/readers/capture/decoder.h"

namespace ringtrace::test {
namespace {

// Ends the process at a span that breaks what events.h promises.
struct SpanChecker : internal::Sink {
  void OnSpan(const internal::SpanEvent& span) override {
    if (span.begin_ns < 0 || span.end_ns < span.begin_ns || span.self_ns < 0 ||
        span.self_ns > span.duration_ns()) {
      std::abort();
    }
  }
};

void ReplayIntoAnalysis(absl::string_view bytes) {
  internal::Trace trace;
  internal::Analysis analysis(trace, {});
  SpanChecker checker;
  analysis.AddTimeline(&checker);
  std::optional<internal::Assembler> assembler;
  internal::Notes notes;
  internal::CaptureDecoder decoder(
      [&](uint64_t warmup) -> internal::RecordSink& {
        return assembler.emplace(trace, analysis, warmup);
      },
      notes);
  decoder.Feed(bytes, true);
  decoder.Finish().IgnoreError();
}

}  // namespace

std::string MendChunks(std::string bytes) {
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

}  // namespace ringtrace::test

// Most inputs are mended first, or no change would get past a checksum.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(data, data + size);
  if (size % 8 == 0) ringtrace::test::ReplayIntoAnalysis(bytes);
  ringtrace::test::ReplayIntoAnalysis(ringtrace::test::MendChunks(bytes));
  return 0;
}
