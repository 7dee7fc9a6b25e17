// What the ids in one process's records stand for: it maps each id to an entry
// of the Catalog, and forgets the ids of a session that has ended.
//
// The Registry (core/record) gives the ids out, on the host's threads. The
// Directory learns of them later, from Definitions, perhaps in another process.
// Sinks see neither: events point into the Catalog, which knows no ids.

#ifndef RINGTRACE_CORE_MODEL_DIRECTORY_H_
#define RINGTRACE_CORE_MODEL_DIRECTORY_H_

#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <vector>

#include "core/model/trace.h"
#include "core/record/hash_map.h"
#include "core/record/layout.h"

namespace ringtrace::internal {

class Directory {
 public:
  // Sessions are pooled by name once this many have ended, or there are this
  // many in all.
  static constexpr size_t kMaxEndedSessions = 64;
  static constexpr size_t kMaxSessions = 1024;
  // So is one with the name of one that has ended, once those that have ended
  // had this many subgraphs and ops: it is the same model, loaded again.
  static constexpr size_t kMaxEndedMembers = 4096;

  struct Entry {
    uint32_t id = kNoId;
    Definition::Type type = Definition::Type::kName;
    uint32_t parent = kNoId;
    // The one for its type, which is null if the catalog was full.
    const OpDef* op = nullptr;
    const NameDef* name = nullptr;
    const SessionDef* session = nullptr;
    const SubgraphDef* subgraph = nullptr;
    // Runs begun: a subgraph's, or a session's outermost.
    uint64_t runs = 0;
    // For a session.
    uint32_t number = 0;
    uint32_t open_runs = 0;
    size_t all_members = 0;
    bool has_counted_run = false;
    uint64_t end_ticks = std::numeric_limits<uint64_t>::max();
    std::vector<uint32_t> members;
  };

  explicit Directory(Trace& trace) : trace_(trace) {}

  // `pooled` pools a session at once: for a file that says that it was.
  void Add(const ProcessDef* process, const Definition& definition,
           bool pooled = false);

  // Call after each sweep: forgets ended sessions that no record can need.
  void Age();
  // Call at the end, to account for the rest.
  void Finish();

  // Counts an outermost run of `session`, and returns whether it is among the
  // first `warmup` of that session or its model.
  bool TakeRun(Entry& session, uint64_t warmup);

  // Null if there is no such id of this type.
  Entry* Find(uint32_t id, Definition::Type type) {
    Entry*& recent = recent_[id % recent_.size()];
    if (recent == nullptr || recent->id != id) {
      const auto found = entries_.find(id);
      if (found == entries_.end()) return nullptr;
      recent = &found->second;
    }
    return recent->type == type ? recent : nullptr;
  }

  // Asks for the entry of `id` to be cached, if it was found lately.
  void Prefetch(uint32_t id) const {
    __builtin_prefetch(recent_[id % recent_.size()]);
  }

  // Null, and counted, if the handle was empty.
  const NameDef* FindName(uint32_t id) {
    const Entry* entry = Find(id, Definition::Type::kName);
    return entry != nullptr ? entry->name : UnknownName(id);
  }

 private:
  struct Ended {
    uint32_t id;
    uint64_t sweep;
  };

  void AddMember(const Definition& definition);
  const NameDef* UnknownName(uint32_t id);
  void EraseSession(const Entry& session);
  void Erase(uint32_t id);

  Trace& trace_;
  NodeHashMap<uint32_t, Entry> entries_;
  // Ids are consecutive, so this spares most records the hash.
  std::array<Entry*, 4096> recent_ = {};
  std::vector<Ended> ended_;
  size_t sessions_ = 0;
  size_t ended_sessions_ = 0;
  size_t ended_members_ = 0;
  // By a session's name in the Catalog, of which there are only so many.
  struct Model {
    uint64_t runs = 0;
    bool has_ended = false;
  };
  std::map<absl::string_view, Model> models_;
  uint64_t sweeps_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_DIRECTORY_H_
