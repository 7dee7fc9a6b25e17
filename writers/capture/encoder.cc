#include "writers/capture/encoder.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "protozero/varint.hpp"
#include "writers/text/message.h"

namespace ringtrace::internal {
namespace capture {
namespace {

// What one damaged byte can take away, against the cost of a fresh Predictor.
constexpr size_t kFullChunkBytes = size_t{32} * 1024;
// Beyond this many, chunks stop waiting for the end of their sweep.
constexpr size_t kMaxWaitingChunks = 2048;
constexpr size_t kBatchRecords = 1024;
// A batch grows by up to this many, so as to end after a record's last kMore.
constexpr size_t kMaxMores = 16;
constexpr size_t kMaxPackedBytes = 4 + 1 + 5 + 5 + 10;
// A chunk without records waits, to spare most of the headers.
constexpr int kQuietTicks = 10;

// Writes 4 bytes, of which the word may need fewer.
char* PutWord(char* out, Form form, uint64_t number) {
  const uint32_t bits = static_cast<uint32_t>(number) << 4 | form << 2;
  const uint32_t extra = uint32_t{bits > 0xFF} + uint32_t{bits > 0xFFFF} +
                         uint32_t{bits > 0xFFFFFF};
  const uint32_t word = bits | extra;
  std::memcpy(out, &word, sizeof(word));
  return out + extra + 1;
}

char* PutVarint(char* out, uint64_t number) {
  return out + protozero::add_varint_to_buffer(out, number);
}

uint64_t Zigzag(uint64_t difference) {
  return protozero::encode_zigzag64(static_cast<int64_t>(difference));
}

char* PutDifference(char* out, uint32_t difference) {
  return PutVarint(
      out, protozero::encode_zigzag32(static_cast<int32_t>(difference)));
}

char* PutSpelled(char* out, const Record& record, Predictor& predictor) {
  const Record base = predictor.Base(record.kind());
  predictor.Spelled(record);
  const uint64_t number = Zigzag(record.value - base.value);
  const uint32_t flags = (record.id() != base.id() ? kHasId : 0) |
                         (record.arg != base.arg ? kHasArg : 0) |
                         (number >= kWordLimit ? kHasValue : 0);
  out = PutWord(out, kSpelled, number < kWordLimit ? number : 0);
  *out++ = static_cast<char>(flags | Tag(record.kind()));
  if ((flags & kHasId) != 0) out = PutDifference(out, record.id() - base.id());
  if ((flags & kHasArg) != 0) out = PutDifference(out, record.arg - base.arg);
  return (flags & kHasValue) != 0 ? PutVarint(out, number) : out;
}

// Packs records from `next` on for as long as they are as expected. Not
// inlined, so that the rarer forms take none of its registers.
[[gnu::noinline]] char* PutExpected(char* out, const Record*& next,
                                    const Record* end, Predictor& predictor) {
  Predictor::Recent recent = predictor.recent;
  const Record* at = next;
  for (; at != end; ++at) {
    const Record record = *at;
    const uint64_t elapsed = record.value - recent.ticks;
    if (elapsed >= kWordLimit) break;
    if (record.tag == Tag(Kind::kEnd) &&
        record.arg == recent.End(predictor).arg) {
      out = PutWord(out, kExpectedEnd, elapsed);
      recent.Ended();
    } else {
      const Record begin = recent.Begin(predictor);
      if (record.tag != begin.tag || record.arg != begin.arg) break;
      out = PutWord(out, kExpectedBegin, elapsed);
      recent.Began(record, predictor);
    }
    recent.ticks = record.value;
  }
  predictor.recent = recent;
  next = at;
  return out;
}

char* PutRecords(char* out, absl::Span<const Record> records,
                 Predictor& predictor) {
  const Record* at = records.data();
  const Record* const end = at + records.size();
  while (true) {
    out = PutExpected(out, at, end, predictor);
    if (at == end) return out;
    out = PutSpelled(out, *at++, predictor);
  }
}

// A message that leaves out zeros and empty texts.
template <typename Field>
class SparseMessage : public Message<Field> {
 public:
  using Message<Field>::Message;

  template <typename Number>
  void Add(Field field, Number number) {
    const auto bits = static_cast<uint64_t>(number);
    if (bits != 0) this->add_uint64(field, bits);
  }
  void Add(Field field, const std::string& text) {
    if (!text.empty()) this->add_string(field, text);
  }
  void Add(Field field, const Shapes& shapes) {
    for (const std::vector<int64_t>& shape : shapes) {
      // Not add_packed, which would leave out the shape of a scalar.
      std::string sizes;
      for (const int64_t size : shape) {
        protozero::add_varint_to_buffer(&sizes,
                                        protozero::encode_zigzag64(size));
      }
      this->add_bytes(field, sizes);
    }
  }
};

void AddSweep(std::string& chunk, Entry entry, const Sweep& sweep,
              SweepNumbers& last) {
  Message<Entry> payload(chunk);
  SparseMessage<SweepField> message(payload, entry);
  const SweepNumbers numbers = {sweep.cutoff.ticks,
                                static_cast<uint64_t>(sweep.cutoff.ns),
                                sweep.usage.maxrss_kb,
                                sweep.usage.minflt,
                                sweep.sampled_ticks - sweep.cutoff.ticks,
                                sweep.stop_ticks};
  // Even if 0, since protozero leaves out an empty message.
  message.add_uint64(SweepField::kTicks, Zigzag(numbers[0] - last[0]));
  for (uint32_t i = 1; i < numbers.size(); ++i) {
    message.Add(static_cast<SweepField>(i + 1), Zigzag(numbers[i] - last[i]));
  }
  last = numbers;
  if (entry == Entry::kNextSweep) return;
  message.Add(SweepField::kRssKb, sweep.rss_kb);
  message.Add(SweepField::kHostFaults, sweep.host_faults);
  for (const Reading& reading : sweep.readings) {
    SparseMessage<PairField> pair(message, SweepField::kReading);
    pair.add_string(PairField::kKey, reading.name);
    pair.Add(PairField::kValue, reading.value);
  }
  for (size_t i = 0; i < FaultCounts::kSize; ++i) {
    const uint64_t count = sweep.faults[static_cast<Fault>(i)];
    if (count == 0) continue;
    SparseMessage<PairField> pair(message, SweepField::kFault);
    pair.Add(PairField::kKey, i);
    pair.Add(PairField::kValue, count);
  }
}

}  // namespace
}  // namespace capture

CaptureEncoder::CaptureEncoder(uint64_t warmup, TakeChunk take)
    : warmup_(warmup),
      take_(std::move(take)),
      packed_((capture::kBatchRecords + capture::kMaxMores + 1) *
              capture::kMaxPackedBytes) {}

void CaptureEncoder::OnStart(const ProcessInfo& process) {
  using Field = capture::StartField;
  capture::SparseMessage<Field> start(start_);
  start.Add(Field::kPid, process.pid);
  start.Add(Field::kName, process.name);
  start.Add(Field::kClock, process.clock);
  start.Add(Field::kTicksAreNs, process.ticks_are_ns);
  start.Add(Field::kSpanCostNs, process.span_cost_ns);
  start.Add(Field::kTicks, process.start.ticks);
  start.Add(Field::kNs, process.start.ns);
  start.Add(Field::kUnixNs, process.start_unix_ns);
  start.Add(Field::kHasUsage, process.has_usage);
  start.Add(Field::kMaxrssKb, process.start_usage.maxrss_kb);
  start.Add(Field::kMinflt, process.start_usage.minflt);
  for (const std::string& type : process.core_types) {
    start.add_string(Field::kCoreType, type);
  }
  start.Add(Field::kWarmup, warmup_);
  start.Add(Field::kWarmupByModel, process.warmup_by_model);
  start.Add(Field::kDeadlines, process.deadlines);
  start.Add(Field::kUsageSource, process.usage_source);
  start.Add(Field::kWhyNotKernel, process.why_not_kernel);
  Open(capture::kDescriptions);
  Flush();
}

void CaptureEncoder::OnDefinition(const Definition& definition) {
  using Field = capture::DefinitionField;
  if (open_ > 0 && chunks_[open_ - 1].size() >= capture::kFullChunkBytes) {
    Flush();
  }
  Message<capture::Entry> payload(Current(capture::kDescriptions));
  capture::SparseMessage<Field> message(payload, capture::Entry::kDefinition);
  message.Add(Field::kType, definition.type);
  message.add_uint32(Field::kId, definition.id);
  message.Add(Field::kParent, definition.parent);
  message.Add(Field::kIndex, definition.index);
  message.Add(Field::kName, definition.name);
  const OpDetails& op = definition.op;
  message.Add(Field::kOpType, op.type);
  message.Add(Field::kBackend, op.backend);
  if (op.fused != 1) message.add_uint32(Field::kFused, op.fused);
  message.Add(Field::kInputShape, op.input_shapes);
  message.Add(Field::kIoBytes, op.io_bytes);
  message.Add(Field::kQuantized, op.quantized);
  message.Add(Field::kTicks, definition.ticks);
  message.Add(Field::kLayer, op.layer);
  message.Add(Field::kOutputShape, op.output_shapes);
  message.Add(Field::kDataType, op.data_type);
  message.Add(Field::kFlops, op.flops);
}

void CaptureEncoder::OnRecords(uint32_t ring,
                               absl::Span<const Record> records) {
  while (!records.empty()) {
    const auto continues = [&records](size_t i) {
      return i < records.size() && records[i].kind() == Kind::kMore;
    };
    // A gap between two chunks should not part a record from its kMore.
    if (Current(capture::kEvents).size() >=
        capture::kFullChunkBytes * (continues(0) ? 2 : 1)) {
      if (open_ >= capture::kMaxWaitingChunks) Flush();
      Open(capture::kEvents);
    }
    size_t count = std::min(records.size(), capture::kBatchRecords);
    while (count < capture::kBatchRecords + capture::kMaxMores &&
           continues(count)) {
      ++count;
    }
    char* const begin = packed_.data();
    const char* const end = capture::PutRecords(
        capture::PutVarint(begin, ring), records.first(count), predictor_);
    Message<capture::Entry>(chunks_[open_ - 1])
        .add_bytes(capture::Entry::kRecords, begin,
                   static_cast<size_t>(end - begin));
    records.remove_prefix(count);
    records_ += count;
    ticks_until_flush_ = 0;
  }
}

void CaptureEncoder::OnSweep(const Sweep& sweep) {
  std::string& last = Current(capture::kEvents);
  capture::AddSweep(last, capture::Entry::kSweep, sweep, last_sweep_);
  // With this, each chunk's ticks can be turned into times if the rest is lost.
  for (size_t i = 0; i + 1 < open_; ++i) {
    capture::SweepNumbers zeros = {};
    capture::AddSweep(chunks_[i], capture::Entry::kNextSweep, sweep, zeros);
    Seal(chunks_[i]);
  }
  std::swap(chunks_[0], last);
  open_ = 1;
  if (chunks_[0].size() >= capture::kFullChunkBytes) Flush();
}

void CaptureEncoder::OnCheckpoint(Checkpoint checkpoint) {
  Message<capture::Entry>(Current(capture::kEvents))
      .add_uint32(capture::Entry::kCheckpoint,
                  static_cast<uint32_t>(checkpoint));
  if (checkpoint != Checkpoint::kTick || --ticks_until_flush_ <= 0) Flush();
}

void CaptureEncoder::Flush() {
  const size_t open = std::exchange(open_, 0);
  for (size_t i = 0; i < open; ++i) Seal(chunks_[i]);
}

std::string& CaptureEncoder::Current(capture::ChunkType type) {
  if (type != type_) Flush();
  if (open_ == 0) Open(type);
  return chunks_[open_ - 1];
}

void CaptureEncoder::Open(capture::ChunkType type) {
  if (open_ == chunks_.size()) chunks_.emplace_back();
  std::string& chunk = chunks_[open_++];
  chunk.assign(sizeof(capture::ChunkHeader), '\0');
  type_ = type;
  Message<capture::Entry> payload(chunk);
  if (type == capture::kDescriptions) {
    // Each time, so that no definition is useless for want of the first chunk.
    payload.add_bytes(capture::Entry::kStart, start_);
    return;
  }
  payload.add_uint64(capture::Entry::kRecordsBefore, records_);
  predictor_ = {};
  last_sweep_ = {};
  ticks_until_flush_ = capture::kQuietTicks;
}

void CaptureEncoder::Seal(std::string& chunk) {
  capture::ChunkHeader header = {};
  capture::kMarker.copy(header.marker, sizeof(header.marker));
  header.version = capture::kVersion;
  header.type = type_;
  header.number = sealed_++;
  header.payload_bytes = static_cast<uint32_t>(chunk.size() - sizeof(header));
  std::memcpy(chunk.data(), &header, sizeof(header));
  header.checksum = capture::ChecksumOf(chunk);
  std::memcpy(chunk.data(), &header, sizeof(header));
  take_(chunk);
}

}  // namespace ringtrace::internal
