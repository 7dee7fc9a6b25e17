#include "tools/readers/capture/entries.h"

#include <algorithm>
#include <string>

#include "protozero/varint.hpp"

namespace ringtrace::internal::capture {
namespace {

uint64_t Unzigzag(uint64_t number) {
  return static_cast<uint64_t>(protozero::decode_zigzag64(number));
}

uint32_t Low32(uint64_t number) { return static_cast<uint32_t>(number); }

uint64_t TakeVarint(absl::string_view& bytes) {
  const char* at = bytes.data();
  const uint64_t number = protozero::decode_varint(&at, at + bytes.size());
  bytes.remove_prefix(static_cast<size_t>(at - bytes.data()));
  return number;
}

uint32_t TakeByte(absl::string_view& bytes) {
  if (bytes.empty()) throw protozero::end_of_buffer_exception();
  const auto byte = static_cast<uint8_t>(bytes.front());
  bytes.remove_prefix(1);
  return byte;
}

uint32_t TakeWord(absl::string_view& bytes) {
  uint32_t word = TakeByte(bytes);
  for (uint32_t i = 1; i <= (word & 3); ++i) word |= TakeByte(bytes) << 8 * i;
  return word;
}

Record TakeSpelled(absl::string_view& bytes, uint64_t number,
                   Predictor& predictor) {
  const uint32_t flags = TakeByte(bytes);
  Record record = predictor.Base(KindOf(flags));
  uint32_t id = record.id();
  if ((flags & kHasId) != 0) id += Low32(Unzigzag(TakeVarint(bytes)));
  record.tag = Tag(KindOf(flags), id);
  if ((flags & kHasArg) != 0) record.arg += Low32(Unzigzag(TakeVarint(bytes)));
  record.value +=
      Unzigzag((flags & kHasValue) != 0 ? TakeVarint(bytes) : number);
  predictor.Spelled(record);
  return record;
}

void AddShape(absl::string_view sizes, Shapes& shapes) {
  std::vector<int64_t>& shape = shapes.emplace_back();
  while (!sizes.empty()) {
    shape.push_back(protozero::decode_zigzag64(TakeVarint(sizes)));
  }
}

void AddPair(SweepField field, absl::string_view message, Sweep& sweep) {
  absl::string_view name = "";
  uint64_t key = 0;
  uint64_t value = 0;
  ForEachField<PairField>(
      message, [&](PairField part, uint64_t number, absl::string_view bytes) {
        if (part == PairField::kValue) value = number;
        if (part != PairField::kKey) return;
        key = number;
        name = bytes;
      });
  if (field == SweepField::kReading) {
    sweep.readings.push_back({std::string(name), static_cast<int64_t>(value)});
  } else if (key < FaultCounts::kSize) {
    sweep.faults[static_cast<Fault>(key)] = value;
  }
}

}  // namespace

ProcessInfo ParseStart(absl::string_view message, uint64_t& warmup) {
  using Field = StartField;
  ProcessInfo process;
  ForEachField<Field>(
      message, [&](Field field, uint64_t number, absl::string_view bytes) {
        const auto ns = static_cast<int64_t>(number);
        if (field == Field::kPid) process.pid = Low32(number);
        if (field == Field::kName) process.name = std::string(bytes);
        if (field == Field::kClock) process.clock = std::string(bytes);
        if (field == Field::kTicksAreNs) process.ticks_are_ns = number != 0;
        if (field == Field::kSpanCostNs) process.span_cost_ns = Low32(number);
        if (field == Field::kTicks) process.start.ticks = number;
        if (field == Field::kNs) process.start.ns = ns;
        if (field == Field::kUnixNs) process.start_unix_ns = ns;
        if (field == Field::kHasUsage) process.has_usage = number != 0;
        if (field == Field::kMaxrssKb) process.start_usage.maxrss_kb = number;
        if (field == Field::kMinflt) process.start_usage.minflt = number;
        if (field == Field::kCoreType) process.core_types.emplace_back(bytes);
        if (field == Field::kWarmup) warmup = number;
        if (field == Field::kUsageSource) {
          process.usage_source = static_cast<UsageSource>(
              std::min(number, static_cast<uint64_t>(UsageSource::kKernel)));
        }
        if (field == Field::kWarmupByModel)
          process.warmup_by_model = number != 0;
        if (field == Field::kDeadlines) process.deadlines = std::string(bytes);
        if (field == Field::kWhyNotKernel) {
          process.why_not_kernel = std::string(bytes);
        }
      });
  return process;
}

std::optional<Definition> ParseDefinition(absl::string_view message) {
  using Field = DefinitionField;
  Definition definition;
  OpDetails& op = definition.op;
  uint64_t type = 0;
  ForEachField<Field>(
      message, [&](Field field, uint64_t number, absl::string_view bytes) {
        if (field == Field::kType) type = number;
        if (field == Field::kId) definition.id = Low32(number);
        if (field == Field::kParent) definition.parent = Low32(number);
        if (field == Field::kIndex) definition.index = Low32(number);
        if (field == Field::kName) definition.name = std::string(bytes);
        if (field == Field::kOpType) op.type = std::string(bytes);
        if (field == Field::kBackend) op.backend = std::string(bytes);
        if (field == Field::kFused) op.fused = Low32(number);
        if (field == Field::kIoBytes) op.io_bytes = number;
        if (field == Field::kQuantized) op.quantized = number != 0;
        if (field == Field::kTicks) definition.ticks = number;
        if (field == Field::kInputShape) AddShape(bytes, op.input_shapes);
        if (field == Field::kOutputShape) AddShape(bytes, op.output_shapes);
        if (field == Field::kLayer) op.layer = std::string(bytes);
        if (field == Field::kDataType) op.data_type = std::string(bytes);
        if (field == Field::kFlops) op.flops = number;
      });
  if (type > static_cast<uint64_t>(Definition::Type::kSessionEnd)) return {};
  definition.type = static_cast<Definition::Type>(type);
  return definition;
}

Sweep ParseSweep(absl::string_view message, SweepNumbers& last) {
  using Field = SweepField;
  Sweep sweep;
  ForEachField<Field>(
      message, [&](Field field, uint64_t number, absl::string_view bytes) {
        if (field <= Field::kStopTicks) {
          last[static_cast<size_t>(field) - 1] += Unzigzag(number);
        } else if (field == Field::kRssKb) {
          sweep.rss_kb = number;
        } else if (field == Field::kHostFaults) {
          sweep.host_faults = number;
        } else if (field == Field::kReading || field == Field::kFault) {
          AddPair(field, bytes, sweep);
        }
      });
  sweep.cutoff = {last[0], static_cast<int64_t>(last[1])};
  sweep.usage = {last[2], last[3]};
  sweep.sampled_ticks = last[0] + last[4];
  sweep.stop_ticks = last[5];
  return sweep;
}

uint64_t ParseRecords(absl::string_view packed, Predictor& predictor,
                      std::vector<Record>& records) {
  records.clear();
  const uint64_t ring = TakeVarint(packed);
  Predictor::Recent& recent = predictor.recent;
  while (!packed.empty()) {
    const uint32_t word = TakeWord(packed);
    const uint32_t form = word >> 2 & 3;
    if (form == kSpelled) {
      records.push_back(TakeSpelled(packed, word >> 4, predictor));
      continue;
    }
    recent.ticks += word >> 4;
    if (form == kExpectedEnd) {
      records.push_back(recent.End(predictor));
      recent.Ended();
    } else if (form == kExpectedBegin) {
      records.push_back(recent.Begin(predictor));
      recent.Began(records.back(), predictor);
    } else {
      const uint64_t number = TakeVarint(packed);
      predictor.minflt() += number >> 2;
      records.push_back({recent.ticks, Tag(Kind::kUsage, Low32(number & 3)),
                         predictor.maxrss_kb()});
      records.push_back({predictor.minflt(), Tag(Kind::kMore), 0});
    }
  }
  return ring;
}

}  // namespace ringtrace::internal::capture
