// The latest entries of an endless sequence, by number and by key.

#ifndef RINGTRACE_CORE_STATS_PACKETS_RECENT_MAP_H_
#define RINGTRACE_CORE_STATS_PACKETS_RECENT_MAP_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <utility>

#include "core/record/hash_map.h"

namespace ringtrace::internal {

// Entries are numbered from 1 as they are added, and never move.
template <typename Key, typename Value>
class RecentMap {
 public:
  using Entry = std::pair<Key, Value>;

  size_t size() const { return entries_.size(); }

  // Returns its number. An older entry of this key stays, under its number.
  uint64_t Add(const Key& key, Value value) {
    entries_.emplace_back(key, std::move(value));
    return numbers_[key] = first_ + entries_.size() - 1;
  }

  // The number of the latest entry of `key`, or 0.
  uint64_t Find(const Key& key) const {
    const auto found = numbers_.find(key);
    return found == numbers_.end() ? 0 : found->second;
  }

  // Null for 0, and for an entry that has gone.
  Value* At(uint64_t number) {
    return number < first_
               ? nullptr
               : &entries_[static_cast<size_t>(number - first_)].second;
  }

  Entry& oldest() { return entries_.front(); }

  void RemoveOldest() {
    if (Find(oldest().first) == first_) numbers_.erase(oldest().first);
    entries_.pop_front();
    ++first_;
  }

 private:
  std::deque<Entry> entries_;
  HashMap<Key, uint64_t> numbers_;
  uint64_t first_ = 1;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_PACKETS_RECENT_MAP_H_
