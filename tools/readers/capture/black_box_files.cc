#include "tools/readers/capture/black_box_files.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/record/ring_store.h"
#include "simdjson.h"
#include "writers/capture/black_box_format.h"

namespace ringtrace::internal {
namespace {

using BoxValue = simdjson::simdjson_result<simdjson::dom::element>;

// The largest ring, with room to spare.
constexpr uintmax_t kMaxBoxFileBytes = (uintmax_t{1} << 30) + (1 << 20);

absl::Status ReadBoxFile(const std::string& path, std::string& bytes) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return absl::NotFoundError(path + ": " + error.message());
  if (size > kMaxBoxFileBytes) {
    return absl::DataLossError(path + ": larger than any black box's file");
  }
  bytes.resize(static_cast<size_t>(size));
  std::ifstream file(path, std::ios::binary);
  if (file.read(bytes.data(), static_cast<std::streamsize>(size))) return {};
  return absl::DataLossError(path + ": " + std::strerror(errno));
}

// These throw simdjson_error on a value of another type.

std::vector<uint64_t> BoxNumbers(BoxValue array, size_t least = 0) {
  std::vector<uint64_t> numbers;
  for (const auto item : array.get_array()) numbers.push_back(uint64_t{item});
  if (numbers.size() < least) {
    throw simdjson::simdjson_error(simdjson::INDEX_OUT_OF_BOUNDS);
  }
  return numbers;
}

std::string BoxText(BoxValue value) {
  return std::string(value.get_string().value());
}

Shapes BoxShapes(BoxValue array) {
  Shapes shapes;
  for (const auto shape : array.get_array()) {
    std::vector<int64_t>& dims = shapes.emplace_back();
    for (const auto dim : shape.get_array()) dims.push_back(int64_t{dim});
  }
  return shapes;
}

uint32_t Low32(uint64_t number) { return static_cast<uint32_t>(number); }

Definition ParseBoxDefinition(BoxValue line) {
  const auto number = [&line](size_t i) {
    return line.at(i).get_uint64().value();
  };
  if (number(0) > static_cast<uint64_t>(Definition::Type::kSessionEnd)) {
    throw simdjson::simdjson_error(simdjson::NUMBER_OUT_OF_RANGE);
  }
  Definition definition;
  definition.type = static_cast<Definition::Type>(number(0));
  definition.id = Low32(number(1));
  definition.parent = Low32(number(2));
  definition.index = Low32(number(3));
  definition.ticks = number(4);
  definition.name = BoxText(line.at(5));
  OpDetails& op = definition.op;
  op.type = BoxText(line.at(6));
  op.backend = BoxText(line.at(7));
  op.fused = Low32(number(8));
  op.io_bytes = number(9);
  op.quantized = number(10) != 0;
  op.input_shapes = BoxShapes(line.at(11));
  // The lines of 0.1.0 end here.
  if (line.get_array().size() == 12) return definition;
  op.layer = BoxText(line.at(12));
  op.output_shapes = BoxShapes(line.at(13));
  op.data_type = BoxText(line.at(14));
  op.flops = number(15);
  return definition;
}

// Threads write their definitions side by side, so one may come twice, or
// before its parent. Returns each once, and after its parent if that is there
// at all.
std::vector<Definition> ParentsFirst(std::vector<Definition> written) {
  using Type = Definition::Type;
  std::vector<Definition> ordered;
  std::set<std::pair<uint32_t, Type>> seen;
  std::set<uint32_t> placed = {kNoId};
  std::multimap<uint32_t, Definition> by_missing_parent;
  for (Definition& definition : written) {
    if (!seen.emplace(definition.id, definition.type).second) continue;
    const uint32_t parent = definition.type == Type::kSessionEnd
                                ? definition.id
                                : definition.parent;
    if (placed.count(parent) == 0) {
      by_missing_parent.emplace(parent, std::move(definition));
      continue;
    }
    ordered.push_back(std::move(definition));
    for (size_t i = ordered.size() - 1; i < ordered.size(); ++i) {
      placed.insert(ordered[i].id);
      const auto [first, last] = by_missing_parent.equal_range(ordered[i].id);
      for (auto child = first; child != last; ++child) {
        ordered.push_back(std::move(child->second));
      }
      by_missing_parent.erase(first, last);
    }
  }
  for (auto& [parent, orphan] : by_missing_parent) {
    ordered.push_back(std::move(orphan));
  }
  return ordered;
}

// The numbers in the names of the ring files. Some may be missing.
std::set<uint32_t> BoxRingFiles(const std::string& folder) {
  std::set<uint32_t> numbers;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    absl::string_view digits = name;
    uint32_t number = 0;
    if (absl::ConsumePrefix(&digits, "ring-") &&
        absl::SimpleAtoi(digits, &number)) {
      numbers.insert(number);
    }
  }
  return numbers;
}

void ParseBoxState(BoxValue state, BoxContent& box) {
  ProcessInfo& process = box.process;
  process.pid = Low32(state["pid"].get_uint64().value());
  process.name = BoxText(state["name"]);
  process.clock = BoxText(state["clock"]);
  std::vector<uint64_t> n = BoxNumbers(state["process"], 8);
  process.ticks_are_ns = n[0] != 0;
  process.span_cost_ns = Low32(n[1]);
  process.start = {n[2], static_cast<int64_t>(n[3])};
  process.start_unix_ns = static_cast<int64_t>(n[4]);
  process.has_usage = n[5] != 0;
  process.start_usage = {n[6], n[7]};
  if (n.size() > 8 && n[8] != 0) {  // 0.1.0 has no such number.
    process.usage_source = UsageSource::kSamples;
    process.why_not_kernel = "a black box does not keep them";
  }
  for (const auto type : state["core_types"].get_array()) {
    process.core_types.emplace_back(type.get_string().value());
  }

  n = BoxNumbers(state["sweep"], 4);
  box.sweep.cutoff = {n[0], static_cast<int64_t>(n[1])};
  box.sweep.usage = {n[2], n[3]};
  n = BoxNumbers(state["faults"]);
  for (size_t i = 0; i < std::min(n.size(), FaultCounts::kSize); ++i) {
    box.sweep.faults[static_cast<Fault>(i)] = n[i];
  }
  n = BoxNumbers(state["read"]);
  for (size_t i = 0; i < n.size(); ++i) box.rings[Low32(i)].swept = n[i];
  n = BoxNumbers(state["runs"]);
  for (size_t i = 0; i + 1 < n.size(); i += 2) box.runs[Low32(n[i])] = n[i + 1];

  const size_t spans = state["open"].get_array().size();
  for (size_t span = 0; span < spans; ++span) {
    n = BoxNumbers(state["open"].at(span), 5);
    OpenSpans::Begin& begin = box.open.emplace_back();
    begin.ring = Low32(n[0]);
    begin.position = n[1];
    for (size_t i = 2; i + 2 < n.size() && begin.size < 3; i += 3) {
      begin.records[begin.size++] = {n[i], Low32(n[i + 1]), Low32(n[i + 2])};
    }
  }
}

// Returns false if `bytes` is no ring.
bool LoadBoxRing(const std::string& bytes, int64_t version, BoxContent& box) {
  // Records past the head may have been half written, over the oldest ones.
  constexpr uint32_t kUnpublished = 16;
  constexpr size_t kLastWordAt = RingStore::kProducerEnd - sizeof(uint32_t);
  const size_t slots_at =
      version == 1 ? RingStore::kProducerEnd : RingStore::kSlotsAt;
  RingStore::Label label = {};
  if (bytes.size() < RingStore::kProducerEnd) return false;
  std::memcpy(&label, bytes.data(), sizeof(label));
  if (label.tail_at == 0) return true;  // No thread ever used it.
  if (bytes.size() < slots_at) return false;
  const auto capacity = Low32((bytes.size() - slots_at) / sizeof(Record));
  if (capacity <= kUnpublished || (capacity & (capacity - 1)) != 0 ||
      std::max(label.tail_at, label.next_at) > kLastWordAt) {
    return false;
  }
  const auto word_at = [&bytes](uint32_t at) {
    uint32_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof(word));
    return word;
  };
  // Version 1 has the head itself in that place.
  uint32_t head = word_at(label.tail_at);
  if (version != 1) {
    head +=
        Low32(word_at(label.next_at) / sizeof(Record) - head) & (capacity - 1);
  }
  BoxedRing& ring = box.rings[label.number];
  const uint64_t written =
      ring.swept + Low32(head - label.first_position - ring.swept);
  const auto kept = Low32(std::min<uint64_t>(written, capacity - kUnpublished));
  ring.first = written - kept;
  ring.records.resize(kept);
  for (uint32_t i = 0; i < kept; ++i) {
    const uint32_t slot = (head - kept + i) & (capacity - 1);
    std::memcpy(&ring.records[i], &bytes[slots_at + slot * sizeof(Record)],
                sizeof(Record));
  }
  // A ring that was idle for long has zeros in place of its older records.
  const auto first_left = std::find_if(
      ring.records.begin(), ring.records.end(), [](const Record& record) {
        return record.value != 0 || record.tag != 0 || record.arg != 0;
      });
  ring.first += static_cast<uint64_t>(first_left - ring.records.begin());
  ring.records.erase(ring.records.begin(), first_left);
  return true;
}

}  // namespace

absl::Status LoadBlackBox(const std::string& folder, BoxContent& box,
                          std::vector<std::string>& notes) {
  const auto damaged = [&](const std::string& where) {
    notes.push_back(where + ": damaged, and skipped");
    ++box.sweep.faults[Fault::kDamagedInput];
  };
  simdjson::dom::parser parser;
  std::string bytes;
  std::string path = folder + "/state.json";
  if (absl::Status read = ReadBoxFile(path, bytes); !read.ok()) return read;
  int64_t version = 0;
  try {
    const BoxValue state = parser.parse(bytes);
    version = state["version"].get_int64().value();
    if (version > black_box::kVersion) {
      return absl::UnimplementedError(absl::StrCat(path, ": version ", version,
                                                   " needs a newer ringtrace"));
    }
    ParseBoxState(state, box);
  } catch (const simdjson::simdjson_error& error) {
    return absl::DataLossError(absl::StrCat(
        path, ": damaged or edited, and no box can be read without it: ",
        error.what()));
  }

  path = folder + "/definitions.jsonl";
  if (absl::Status read = ReadBoxFile(path, bytes); !read.ok()) return read;
  size_t number = 0;
  for (const absl::string_view line : absl::StrSplit(bytes, '\n')) {
    ++number;
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    try {
      box.definitions.push_back(
          ParseBoxDefinition(parser.parse(line.data(), line.size())));
    } catch (const simdjson::simdjson_error&) {
      damaged(absl::StrCat(path, ":", number));
    }
  }

  box.definitions = ParentsFirst(std::move(box.definitions));
  if (box.definitions.empty() && !box.runs.empty()) damaged(path);

  for (const uint32_t file : BoxRingFiles(folder)) {
    path = absl::StrCat(folder, "/ring-", file);
    const absl::Status read = ReadBoxFile(path, bytes);
    if (absl::IsNotFound(read)) continue;
    if (!read.ok() || !LoadBoxRing(bytes, version, box)) damaged(path);
  }
  for (const auto& [index, ring] : box.rings) {
    if (ring.first + ring.records.size() >= ring.swept) continue;
    damaged(absl::StrCat(folder, ": ring ", index));
  }
  return {};
}

}  // namespace ringtrace::internal
