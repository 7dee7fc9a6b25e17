#include "core/record/registry.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/hash/hash.h"
#include "core/record/fault_counters.h"
#include "core/record/limits.h"
#include "core/record/run_picker.h"

namespace ringtrace::internal {

Registry& Registry::Get() {
  static Registry* registry;
  if (registry == nullptr) registry = new Registry;
  return *registry;
}

uint32_t Registry::Add(Definition definition, bool has_index) {
  using Type = Definition::Type;
  const Type type = definition.type;
  const bool has_parent = type == Type::kSubgraph || type == Type::kOp;
  if (has_parent) {
    if (definition.parent == kRefusedId) return kRefusedId;
    const auto parent = alive_.find(definition.parent);
    const Type above = type == Type::kOp ? Type::kSubgraph : Type::kSession;
    if (parent == alive_.end() || parent->second.definition.type != above) {
      return kNoId;
    }
  }
  // Names have a limit of their own. The log counts, as the flusher may stall.
  if (type != Type::kName &&
      (alive_.size() - names_ >= kMaxDefinitions ||
       log_.size() >= 2 * kMaxDefinitions ||
       (type == Type::kSession && stale() >= kMaxStaleDefinitions))) {
    process_faults.Add(Fault::kDefinitionLimit);
    return kRefusedId;
  }

  const uint32_t id = definition.id = UnusedId(type);
  size_t model = 0;
  if (has_parent) {
    Entry& parent = alive_[definition.parent];
    if (!has_index) definition.index = parent.next_index;
    parent.next_index = std::max(parent.next_index, definition.index + 1);
    parent.children.push_back(id);
    if (type == Type::kSubgraph) {
      auto key =
          std::tie(parent.definition.name, definition.index, definition.name);
      model = absl::Hash<decltype(key)>()(key);
    }
  } else if (type == Type::kSession) {
    definition.index = next_session_++;
  }
  if (clock_ != nullptr) Log(definition);
  const uint32_t parent_id = definition.parent;
  alive_[id] = {std::move(definition), next_serial_++, 0, {}, model};
  if (type == Type::kSubgraph) {
    RunPicker::NoteSubgraph(id, parent_id);
    RunPicker::CountOf(id) = TakeLeftCount(model);
  }
  if (type == Type::kName) ++names_;
  return id;
}

void Registry::EndSession(uint32_t id) {
  const auto session = alive_.find(id);
  if (session == alive_.end() ||
      session->second.definition.type != Definition::Type::kSession) {
    return;
  }
  Erase(id);
  if (clock_ == nullptr) return;
  Definition end;
  end.type = Definition::Type::kSessionEnd;
  end.id = id;
  end.ticks = clock_();
  Log(end);
}

std::vector<Definition> Registry::Alive() const {
  std::vector<const Entry*> entries;
  entries.reserve(alive_.size());
  for (const auto& [id, entry] : alive_) entries.push_back(&entry);
  std::sort(entries.begin(), entries.end(), [](const Entry* a, const Entry* b) {
    return a->serial < b->serial;
  });
  std::vector<Definition> definitions;
  definitions.reserve(entries.size());
  for (const Entry* entry : entries) definitions.push_back(entry->definition);
  return definitions;
}

void Registry::ResetRunCounts() {
  RunPicker::ForgetSubgraphsSeen();
  left_counts_.clear();
  left_counts_.reserve(kMaxLeftCounts);  // Ending a session must not fail.
  for (const auto& [id, entry] : alive_) {
    if (entry.definition.type == Definition::Type::kSubgraph) {
      RunPicker::CountOf(id) = 0;
    }
  }
}

void Registry::LeaveCount(size_t model, uint32_t count) {
  if (count == 0) return;
  if (left_counts_.size() == kMaxLeftCounts) {
    left_counts_.erase(left_counts_.begin());
  }
  left_counts_.push_back({model, count});  // Its capacity is reserved.
}

uint32_t Registry::TakeLeftCount(size_t model) {
  const auto left = std::find_if(
      left_counts_.begin(), left_counts_.end(),
      [model](const LeftCount& one) { return one.model == model; });
  if (left == left_counts_.end()) return 0;
  const uint32_t count = left->count;
  left_counts_.erase(left);
  return count;
}

void Registry::OpenLog(uint64_t (*clock)(), std::shared_ptr<RingStore> store) {
  std::vector<Definition> alive = Alive();
  if (store != nullptr) unstored_ = alive;
  log_ = std::move(alive);
  store_ = std::move(store);
  clock_ = clock;
}

UnstoredChanges Registry::TakeUnstored() {
  if (unstored_.empty() || clock_ == nullptr) return {};
  return {store_, std::exchange(unstored_, {})};
}

void Registry::Log(const Definition& definition) {
  if (store_ != nullptr) unstored_.push_back(definition);
  log_.push_back(definition);
}

void Registry::CloseLog() {
  clock_ = nullptr;
  store_ = nullptr;
  unstored_.clear();
  log_ = std::vector<Definition>();
}

// Ids come round again only after 2^27 others, so a stale handle is seen to be.
uint32_t Registry::UnusedId(Definition::Type type) {
  do {
    last_id_ = last_id_ == kLastId ? kFirstId : last_id_ + 1;
  } while (alive_.count(last_id_) != 0 ||
           (type == Definition::Type::kSubgraph &&
            !RunPicker::HasPlaceFor(last_id_)));
  return last_id_;
}

void Registry::Erase(uint32_t id) {
  const auto node = alive_.extract(id);
  if (node.empty()) return;
  if (node.mapped().definition.type == Definition::Type::kSubgraph) {
    RunPicker::NoteSubgraph(id, kNoId);
    LeaveCount(node.mapped().model, RunPicker::CountOf(id));
  }
  for (const uint32_t child : node.mapped().children) Erase(child);
}

}  // namespace ringtrace::internal
