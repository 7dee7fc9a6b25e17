// Abseil's hash tables, made safe to destroy after an allocation has failed.
//
// An insertion that throws leaves one of Abseil's half changed, and its
// destructor then frees what was never allocated. These give such a table up,
// memory and all, and are empty from then on. That suits what ends with the
// recording, as it does at any exception. What must go on after one uses a
// container of the standard library.

#ifndef RINGTRACE_CORE_RECORD_HASH_MAP_H_
#define RINGTRACE_CORE_RECORD_HASH_MAP_H_

#include <new>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"

namespace ringtrace::internal {

// It has only the ways to insert that it guards, and so cannot be copied.
template <typename Table>
class GuardedTable : private Table {
 public:
  using Key = typename Table::key_type;

  GuardedTable() = default;
  GuardedTable(GuardedTable&&) noexcept = default;
  GuardedTable& operator=(GuardedTable&&) noexcept = default;

  using Table::begin, Table::end, Table::size, Table::empty;
  using Table::clear, Table::erase, Table::extract;
  using Table::contains, Table::count, Table::find;
  using typename Table::iterator, typename Table::const_iterator,
      typename Table::value_type;

  template <typename... Arguments>
  auto try_emplace(const Key& key, Arguments&&... arguments) {
    return Guard([&] {
      return Table::try_emplace(key, std::forward<Arguments>(arguments)...);
    });
  }
  auto& operator[](const Key& key) { return try_emplace(key).first->second; }
  auto& at(const Key& key) { return Table::at(key); }
  const auto& at(const Key& key) const { return Table::at(key); }
  auto insert(const Key& key) {
    return Guard([&] { return Table::insert(key); });
  }

 private:
  template <typename Insert>
  auto Guard(Insert insert) {
    try {
      return insert();
    } catch (...) {
      new (static_cast<Table*>(this)) Table;
      throw;
    }
  }
};

template <typename Key, typename Value>
using HashMap = GuardedTable<absl::flat_hash_map<Key, Value>>;
// Its values never move.
template <typename Key, typename Value>
using NodeHashMap = GuardedTable<absl::node_hash_map<Key, Value>>;
template <typename Key>
using HashSet = GuardedTable<absl::flat_hash_set<Key>>;

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_HASH_MAP_H_
