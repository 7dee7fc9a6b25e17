// The definitions of the process. They outlive each recording, so that a second
// Start has them too.

#ifndef RINGTRACE_CORE_RECORD_REGISTRY_H_
#define RINGTRACE_CORE_RECORD_REGISTRY_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "core/record/layout.h"
#include "core/record/ring_store.h"

namespace ringtrace::internal {

// Changes that a RingStore is yet to get. The thread that made them hands them
// over once it has released ColdMutex, so that only it waits for the disk.
struct UnstoredChanges {
  void Store() const {
    if (store != nullptr) store->Define(definitions);
  }

  std::shared_ptr<RingStore> store;
  std::vector<Definition> definitions;
};

// Every call needs ColdMutex. Adding may throw std::bad_alloc.
class Registry {
 public:
  static Registry& Get();

  // Fills in the id and, unless `has_index`, the index. Returns the id:
  // kRefusedId at the limit, kNoId if the parent is not alive.
  uint32_t Add(Definition definition, bool has_index = false);

  // Removes a session with its subgraphs and ops.
  void EndSession(uint32_t id);

  // In the order in which they were made.
  std::vector<Definition> Alive() const;

  // Starts the RunPicker's counts afresh. Call it before any run is counted.
  void ResetRunCounts();

  // Starts a log of changes, which begins with all that is alive. `clock`
  // stamps the ends of sessions. `store` may be null.
  void OpenLog(uint64_t (*clock)(), std::shared_ptr<RingStore> store);
  // Call it after each change, before ColdMutex is released.
  UnstoredChanges TakeUnstored();
  void CloseLog();
  // Like CloseLog, but frees nothing: for a fork handler.
  void EndLog() { clock_ = nullptr; }
  // How much of the log is of sessions that have ended since, at least.
  size_t stale() const {
    return log_.size() - std::min(log_.size(), alive_.size());
  }
  bool HasLog() const { return !log_.empty(); }
  // Exchanges the log for `empty`.
  void TakeLog(std::vector<Definition>& empty) { log_.swap(empty); }

 private:
  struct Entry {
    Definition definition;
    uint64_t serial = 0;
    uint32_t next_index = 0;
    std::vector<uint32_t> children;
    // Of a subgraph: a hash of its session's name, its index and its name.
    size_t model = 0;
  };

  // The RunPicker's count of a subgraph that has ended. The next subgraph of
  // the same model goes on from it, so that a session for each request is
  // picked like one that lasts. Subgraphs that are alive never share a count.
  struct LeftCount {
    size_t model;
    uint32_t count;
  };
  static constexpr size_t kMaxLeftCounts = 1024;

  void LeaveCount(size_t model, uint32_t count);
  // 0 if there is none.
  uint32_t TakeLeftCount(size_t model);

  void Log(const Definition& definition);
  uint32_t UnusedId(Definition::Type type);
  void Erase(uint32_t id);

  // Not a HashMap, since it must stay whole when an allocation fails.
  std::unordered_map<uint32_t, Entry> alive_;
  std::vector<LeftCount> left_counts_;  // The oldest first.
  size_t names_ = 0;
  uint32_t last_id_ = kLastId;
  uint32_t next_session_ = 0;
  uint64_t next_serial_ = 0;
  uint64_t (*clock_)() = nullptr;  // Null while there is no log.
  std::shared_ptr<RingStore> store_;
  std::vector<Definition> unstored_;
  std::vector<Definition> log_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_REGISTRY_H_
