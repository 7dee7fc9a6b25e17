#include "tools/readers/capture/decoder.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "tools/readers/capture/entries.h"

namespace ringtrace::internal {
namespace {

capture::ChunkHeader ChunkHeaderOf(absl::string_view chunk) {
  capture::ChunkHeader header = {};
  std::memcpy(&header, chunk.data(), sizeof(header));
  return header;
}

}  // namespace

size_t CaptureDecoder::Feed(absl::string_view bytes, bool last) {
  size_t used = 0;
  while (used < bytes.size() && !stopped()) {
    const absl::string_view rest = bytes.substr(used);
    if (complete_) {
      notes_.Say("what follows the end of the capture is ignored");
      stopped_ = true;
      break;
    }
    const std::optional<size_t> whole = Measure(rest);
    if (!whole && !last) break;
    size_t size = whole.value_or(0);
    if (size > 0) {
      Chunk(rest.substr(0, size));
    } else {
      size = std::min(rest.find(capture::kMarker[0], 1), rest.size());
      skipped_bytes_ += size;
    }
    used += size;
    position_ += size;
  }
  return used;
}

std::optional<size_t> CaptureDecoder::Measure(absl::string_view bytes) {
  if (bytes.size() < sizeof(capture::ChunkHeader)) return std::nullopt;
  const capture::ChunkHeader header = ChunkHeaderOf(bytes);
  if (bytes.substr(0, capture::kMarker.size()) != capture::kMarker ||
      header.payload_bytes > capture::kMaxPayloadBytes) {
    return 0;
  }
  const size_t size = sizeof(header) + header.payload_bytes;
  if (bytes.size() < size) return std::nullopt;
  if (capture::ChecksumOf(bytes.substr(0, size)) == header.checksum) {
    return size;
  }
  // Headers that overlap would make the time quadratic.
  wasted_bytes_ += size;
  if (wasted_bytes_ / 16 > position_ + capture::kMaxPayloadBytes) {
    Refuse("too many false chunk headers for a damaged capture");
  }
  return 0;
}

void CaptureDecoder::Chunk(absl::string_view chunk) {
  const capture::ChunkHeader header = ChunkHeaderOf(chunk);
  if (header.version != capture::kVersion) {
    return Refuse(absl::StrCat("a capture of version ", header.version,
                               ", but this release reads only version ",
                               capture::kVersion));
  }
  notes_.Count("damaged bytes skipped", std::exchange(skipped_bytes_, 0));
  if (header.number == 0 && next_chunk_ > 0) {
    notes_.Say("another capture follows this one, and is ignored");
    stopped_ = true;
    return;
  }
  if (header.number < next_chunk_) {
    return notes_.Count("repeated or misplaced chunks skipped");
  }
  if (header.number > next_chunk_) {
    notes_.Count("chunks missing", header.number - next_chunk_);
    Gap();
  }
  next_chunk_ = header.number + 1;
  if (header.type != capture::kDescriptions &&
      header.type != capture::kEvents) {
    return notes_.Count("chunks of a later release skipped");
  }
  try {
    Payload(chunk.substr(sizeof(header)));
  } catch (const protozero::exception&) {
    notes_.Count("malformed chunks, read in part");
    Gap();
  }
}

void CaptureDecoder::Payload(absl::string_view payload) {
  using capture::Entry;
  capture::Predictor predictor;
  capture::SweepNumbers last_sweep = {};
  capture::ForEachField<Entry>(payload, [&](Entry entry, uint64_t number,
                                            absl::string_view bytes) {
    if (complete_ || stopped()) return;
    if (entry == Entry::kStart) return Start(bytes);
    if (sink_ == nullptr) return;
    if (entry == Entry::kDefinition) {
      const std::optional<Definition> found = capture::ParseDefinition(bytes);
      if (found) sink_->OnDefinition(*found);
    } else if (entry == Entry::kRecords) {
      Records(bytes, predictor);
    } else if (entry == Entry::kSweep) {
      Deliver(capture::ParseSweep(bytes, last_sweep));
      calibrated_ = true;
    } else if (entry == Entry::kNextSweep) {
      capture::SweepNumbers zeros = {};
      closing_ = capture::ParseSweep(bytes, zeros);
      calibrated_ = true;
    } else if (entry == Entry::kRecordsBefore && number > next_record_) {
      notes_.Count("records missing", number - next_record_);
      next_record_ = number;
    } else if (entry == Entry::kCheckpoint &&
               number <= static_cast<uint64_t>(Checkpoint::kFinal)) {
      complete_ = static_cast<Checkpoint>(number) == Checkpoint::kFinal;
      if (complete_ && gaps_ > 0) Deliver(closing_);
      sink_->OnCheckpoint(static_cast<Checkpoint>(number));
    }
  });
}

void CaptureDecoder::Start(absl::string_view message) {
  if (sink_ != nullptr) {
    if (message != start_) Refuse("a chunk of another capture");
    return;
  }
  uint64_t warmup = 0;
  const ProcessInfo process = capture::ParseStart(message, warmup);
  start_ = std::string(message);
  closing_.cutoff = process.start;
  closing_.usage = process.start_usage;
  calibrated_ = process.ticks_are_ns;
  sink_ = &open_(warmup);
  sink_->OnStart(process);
}

void CaptureDecoder::Records(absl::string_view packed,
                             capture::Predictor& predictor) {
  const uint64_t number = capture::ParseRecords(packed, predictor, records_);
  if (number >= kMaxRings) {
    return Refuse(absl::StrCat("more than the limit of ", kMaxRings, " rings"));
  }
  next_record_ += records_.size();
  unswept_ += records_.size();
  if (unswept_ > kMaxUnsweptRecords) {
    return Refuse(absl::StrCat("more than the limit of ", kMaxUnsweptRecords,
                               " records in one sweep"));
  }
  const auto ring = static_cast<uint32_t>(number);
  if (ring >= rings_.size()) rings_.resize(ring + 1);
  const auto timed =
      std::find_if(records_.rbegin(), records_.rend(),
                   [](const Record& r) { return r.kind() != Kind::kMore; });
  if (timed != records_.rend()) rings_[ring] = timed->value;
  sink_->OnRecords(ring, records_);
}

void CaptureDecoder::Deliver(Sweep sweep) {
  sweep.faults[Fault::kDamagedInput] += std::exchange(gaps_, 0);
  sink_->OnSweep(sweep);
  unswept_ = 0;
  cutoff_ = sweep.cutoff.ticks;
  closing_ = {};
  closing_.cutoff = sweep.cutoff;
  closing_.usage = sweep.usage;
  closing_.stop_ticks = sweep.stop_ticks;
}

void CaptureDecoder::Gap() {
  ++gaps_;
  for (uint32_t ring = 0; ring < rings_.size(); ++ring) {
    if (!rings_[ring]) continue;
    const Record end = {std::max(*rings_[ring], cutoff_), Tag(Kind::kThreadEnd),
                        0};
    sink_->OnRecords(ring, {&end, 1});
  }
  rings_.clear();
}

void CaptureDecoder::Refuse(absl::string_view cause) {
  status_ =
      absl::InvalidArgumentError(absl::StrCat("byte ", position_, ": ", cause));
}

absl::Status CaptureDecoder::Finish() {
  if (status_.ok() && sink_ == nullptr) {
    Refuse(
        "the capture is cut or damaged, and no chunk that describes its "
        "process is whole");
  }
  if (!status_.ok() || complete_) return status_;
  notes_.Say(absl::StrCat(
      "the capture has no end (the program was killed or still runs, or the "
      "file is cut): events after byte ",
      position_ - skipped_bytes_, " are missing"));
  ++gaps_;
  // With one reading of the clock, no duration is known: all spans are made to
  // end after Stop, and so unfinished.
  if (!calibrated_) closing_.stop_ticks = 1;
  Deliver(closing_);
  complete_ = true;
  sink_->OnCheckpoint(Checkpoint::kFinal);
  return status_;
}

}  // namespace ringtrace::internal
