// Turns the calls of a RecordSink into the chunks of a capture. It does no I/O.

#ifndef RINGTRACE_WRITERS_CAPTURE_ENCODER_H_
#define RINGTRACE_WRITERS_CAPTURE_ENCODER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "core/model/record_sink.h"
#include "writers/capture/format.h"

namespace ringtrace::internal {

// A chunk is handed over when it is full and its sweep has ended, at a
// checkpoint, or at Flush. One after the other, the chunks are the capture.
class CaptureEncoder final : public RecordSink {
 public:
  // May change or empty `chunk`, whose memory is used again.
  using TakeChunk = std::function<void(std::string& chunk)>;

  // `warmup` is stored as the default for readers.
  CaptureEncoder(uint64_t warmup, TakeChunk take);

  void OnStart(const ProcessInfo& process) override;
  void OnDefinition(const Definition& definition) override;
  void OnRecords(uint32_t ring, absl::Span<const Record> records) override;
  void OnSweep(const Sweep& sweep) override;
  void OnCheckpoint(Checkpoint checkpoint) override;

  // Hands over all that has been said so far.
  void Flush();

 private:
  // The last of `chunks_` that is in use, after making sure of its type.
  std::string& Current(capture::ChunkType type);
  void Open(capture::ChunkType type);
  void Seal(std::string& chunk);

  uint64_t warmup_;
  TakeChunk take_;
  std::string start_;
  // The first `open_` are in use: those that wait for their sweep's end, and
  // the one being filled.
  std::vector<std::string> chunks_;
  size_t open_ = 0;
  capture::ChunkType type_ = capture::kDescriptions;
  uint32_t sealed_ = 0;
  uint64_t records_ = 0;
  // Ticks that may yet pass before the chunk has to go.
  int ticks_until_flush_ = 0;
  capture::Predictor predictor_;
  capture::SweepNumbers last_sweep_ = {};
  std::vector<char> packed_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_CAPTURE_ENCODER_H_
