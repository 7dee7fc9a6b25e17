// Replays the bytes of a capture into a RecordSink. It does no I/O.

#ifndef RINGTRACE_TOOLS_READERS_CAPTURE_DECODER_H_
#define RINGTRACE_TOOLS_READERS_CAPTURE_DECODER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "core/model/record_sink.h"
#include "tools/readers/formats.h"
#include "writers/capture/format.h"

namespace ringtrace::internal {

// Where chunks are missing, each ring gets a kThreadEnd, so that no begin is
// paired with an end from beyond the gap, and the next sweep a kDamagedInput.
class CaptureDecoder {
 public:
  // Called once, before OnStart, with the warm-up option of the recording.
  using OpenSink = std::function<RecordSink&(uint64_t warmup)>;

  CaptureDecoder(OpenSink open, Notes& notes)
      : open_(std::move(open)), notes_(notes) {}

  // Replays the whole chunks in `bytes`, and returns how many bytes it is done
  // with. The next call starts with the others. If `last`, there will be none.
  size_t Feed(absl::string_view bytes, bool last);

  // The final checkpoint has been replayed.
  bool complete() const { return complete_; }
  // No further bytes will be looked at.
  bool stopped() const { return stopped_ || !status_.ok(); }

  // Unless it is complete, says that it is cut and sends a last sweep and the
  // final checkpoint. A caller who has more to tell the sink does not call it.
  absl::Status Finish();

 private:
  // Records that may come before a sweep, and rings, to bound the sink's needs.
  static constexpr uint64_t kMaxUnsweptRecords = uint64_t{1} << 25;
  static constexpr uint32_t kMaxRings = 4096;

  // The size of the whole chunk that `bytes` start with, 0 if they do not, or
  // nothing if more bytes are needed to tell.
  std::optional<size_t> Measure(absl::string_view bytes);
  void Chunk(absl::string_view chunk);
  void Payload(absl::string_view payload);
  void Start(absl::string_view message);
  void Records(absl::string_view packed, capture::Predictor& predictor);
  void Deliver(Sweep sweep);
  void Gap();
  void Refuse(absl::string_view cause);

  OpenSink open_;
  Notes& notes_;
  RecordSink* sink_ = nullptr;
  absl::Status status_;
  std::string start_;
  uint64_t position_ = 0;
  uint64_t skipped_bytes_ = 0;  // Since the last whole chunk.
  uint64_t wasted_bytes_ = 0;   // Summed up for checksums that did not match.
  uint32_t next_chunk_ = 0;
  uint64_t next_record_ = 0;
  uint64_t unswept_ = 0;
  uint64_t gaps_ = 0;  // That the sink has not been told of.
  bool calibrated_ = false;
  bool complete_ = false;
  bool stopped_ = false;
  // What a last sweep is made from: the next if it is known, or the one before.
  Sweep closing_;
  uint64_t cutoff_ = 0;
  // The last tick of each ring that has had records since the last gap.
  std::vector<std::optional<uint64_t>> rings_;
  std::vector<Record> records_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TOOLS_READERS_CAPTURE_DECODER_H_
