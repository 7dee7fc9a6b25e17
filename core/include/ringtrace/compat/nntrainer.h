// nntrainer's profiler.h on ringtrace: change the include, and build with
// -DPROFILE as before. docs/moving.md has the differences.
//
//   auto listener = std::make_shared<GenericProfileListener>(/*warmups=*/2);
//   PROFILE_BEGIN(listener);
//   PROFILE_TIME_REGISTER_EVENT(key, "forward");
//   PROFILE_TIME_START(key);
//   Forward();
//   PROFILE_TIME_END(key);
//   PROFILE_END(listener);
//
// Each call is also a ringtrace event. Timers take no lock, and reach a
// GenericProfileListener through the rings. What the rings cannot give is done
// on the caller's thread: listeners of the user's own class, whose state may be
// read as soon as a call returns, and memory calls, which may have to throw.

#ifndef RINGTRACE_COMPAT_NNTRAINER_H_
#define RINGTRACE_COMPAT_NNTRAINER_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>
#include <typeinfo>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ringtrace/internal/nntrainer_listeners.h"  // IWYU pragma: export
#include "ringtrace/listener.h"
#include "ringtrace/ringtrace.h"

// NOLINTBEGIN(readability-identifier-naming,google-default-arguments): the
// names and signatures are nntrainer's.

#ifdef PROFILE
#define RINGTRACE_INTERNAL_PROFILER ::nntrainer::profile::Profiler::Global()
#define PROFILE_TIME_REGISTER_EVENT(key, name) \
  static_cast<void>((key) = RINGTRACE_INTERNAL_PROFILER.registerTimeItem(name))
#define PROFILE_TIME_START(key) RINGTRACE_INTERNAL_PROFILER.start(key)
#define PROFILE_TIME_END(key) RINGTRACE_INTERNAL_PROFILER.end(key)
#define PROFILE_MEM_ALLOC(pointer, size, info) \
  RINGTRACE_INTERNAL_PROFILER.alloc(pointer, size, info)
#define PROFILE_MEM_DEALLOC(pointer) \
  RINGTRACE_INTERNAL_PROFILER.dealloc(pointer)
#define PROFILE_CACHE_ALLOC(pointer, size, info, policy, fsu) \
  RINGTRACE_INTERNAL_PROFILER.alloc(pointer, size, info, policy, fsu)
#define PROFILE_CACHE_DEALLOC(pointer, policy, fsu) \
  RINGTRACE_INTERNAL_PROFILER.dealloc(pointer, policy, fsu)
#define PROFILE_MEM_ANNOTATE(text) RINGTRACE_INTERNAL_PROFILER.annotate(text)
#define PROFILE_BEGIN(listener) RINGTRACE_INTERNAL_PROFILER.subscribe(listener)
#define PROFILE_END(listener) static_cast<void>(std::cout << *(listener))
#else
// Empty, since their arguments may be declared only under PROFILE.
#define PROFILE_TIME_REGISTER_EVENT(key, name)
#define PROFILE_TIME_START(key)
#define PROFILE_TIME_END(key)
#define PROFILE_MEM_ALLOC(pointer, size, info)
#define PROFILE_MEM_DEALLOC(pointer)
#define PROFILE_CACHE_ALLOC(pointer, size, info, policy, fsu)
#define PROFILE_CACHE_DEALLOC(pointer, policy, fsu)
#define PROFILE_MEM_ANNOTATE(text)
#define PROFILE_BEGIN(listener)
#define PROFILE_END(listener)
#endif

using timepoint = std::chrono::steady_clock::time_point;

namespace nntrainer::profile {

// Thread-safe, but a key times one thing at a time.
class Profiler {
 public:
  Profiler() = default;
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;

  // Never destroyed: the flusher may call it until the process ends.
  RINGTRACE_API static Profiler& Global() {
    static Profiler* const global = [] {
      auto* profiler = new Profiler;
      profiler->global_ = true;
      return profiler;
    }();
    return *global;
  }

  // Returns a new key, from 1, even for a name that has one.
  int registerTimeItem(const std::string& name) {
    const std::lock_guard calls(locks_.calls);
    const int key = item_count_ + 1;
    const auto [shelf, place] = PlaceOf(key);
    if (place == 0) {
      shelves_[shelf] = std::make_unique<Item[]>(size_t{1} << shelf);
    }
    Item& item = shelves_[shelf][place];
    item.name = name;
    std::string label = name;
    const std::lock_guard figures(locks_.figures);
    while (keys_.count(label) != 0) label += " #" + std::to_string(key);
    item.scope = ringtrace::Name(label);
    item.by_ring = global_ && key <= kMaxRingKeys && ComesBackUnchanged(label);
    keys_[label] = key;
    item_count_ = key;
    return key;
  }

  void start(const int time_item) {
    Item& item = ItemOf(time_item);
    const bool by_ring = item.by_ring && ringtrace::IsRecording();
    const Route route = !by_ring      ? Route::kDirect
                        : any_direct_ ? Route::kBoth
                                      : Route::kRing;
    item.route = route;
    if (route != Route::kRing) {
      const std::lock_guard lock(locks_.calls);
      Notify(EVENT_TIME_START, {time_item, 0, 0, item.name, {}}, Who::kDirect);
      item.started = Clock::now();
    }
    item.token = ringtrace::Begin(item.scope);
  }

  void end(const int time_item) {
    Item& item = ItemOf(time_item);
    const Route route = item.route.exchange(Route::kNone);
    if (route == Route::kNone) return;
    ringtrace::End(item.token);
    if (route == Route::kRing) return;
    const timepoint now = Clock::now();
    const std::lock_guard lock(locks_.calls);
    Notify(EVENT_TIME_END,
           {time_item, 0, 0, item.name, Micros(now - item.started)},
           route == Route::kBoth ? Who::kDirect : Who::kAll);
  }

  void alloc(const void* ptr, size_t size, const std::string& str,
             const std::string& policy = "", bool fsu = false) {
    RINGTRACE_ALLOC(ptr, size, str);
    const std::lock_guard lock(locks_.calls);
    Block& block = blocks_[ptr];
    total_ += size - block.size;
    block = {size, Clock::now(), str};
    Notify(EVENT_MEM_ALLOC, {0, size, total_, str, {}, policy, fsu}, Who::kAll);
  }

  void dealloc(const void* ptr, const std::string& policy = "",
               bool fsu = false) {
    RINGTRACE_FREE(ptr);
    const std::lock_guard lock(locks_.calls);
    const auto node = blocks_.extract(ptr);
    if (!node) throw std::invalid_argument("the pointer is not allocated");
    const Block& block = node.mapped();
    total_ -= block.size;
    Notify(EVENT_MEM_DEALLOC,
           {0, block.size, total_, block.info,
            Micros(Clock::now() - block.since), policy, fsu},
           Who::kAll);
  }

  void annotate(const std::string& str) {
    RINGTRACE_ANNOTATE(str);
    const std::lock_guard lock(locks_.calls);
    Notify(EVENT_MEM_ANNOTATE, {0, 0, 0, str, {}}, Who::kAll);
  }

  // With `time_items`, it gets only those, and no memory events.
  void subscribe(const std::shared_ptr<ProfileListener>& listener,
                 const std::set<int>& time_items = {}) {
    if (listener == nullptr) throw std::invalid_argument("listener is null");
    const ProfileListener& object = *listener;
    const bool by_ring =
        global_ && typeid(object) == typeid(GenericProfileListener);
    if (by_ring) {
      ListenToRings();
      static_cast<GenericProfileListener&>(*listener).by_ring_ = true;
    }
    Change([&](Entries& entries) {
      for (const int key :
           time_items.empty() ? std::set{kAnyKey} : time_items) {
        const auto same = [&](const Entry& entry) {
          return entry.listener == listener && entry.key == key;
        };
        if (std::any_of(entries.begin(), entries.end(), same)) continue;
        entries.push_back({listener, key, by_ring});
      }
      // Those with a filter hear first.
      std::stable_partition(entries.begin(), entries.end(),
                            [](const Entry& e) { return e.key != kAnyKey; });
    });
  }

  void unsubscribe(const std::shared_ptr<ProfileListener>& listener) {
    Change([&](Entries& entries) {
      const auto same = [&](const Entry& e) { return e.listener == listener; };
      entries.erase(std::remove_if(entries.begin(), entries.end(), same),
                    entries.end());
    });
  }

 private:
  using Clock = std::chrono::steady_clock;
  // How a running timer reaches its listeners.
  enum class Route : uint8_t { kNone, kRing, kDirect, kBoth };
  enum class Who : uint8_t { kAll, kDirect, kByRing };

  static constexpr int kAnyKey = -1;
  // Well below the limit on names, past which they cannot be told apart.
  static constexpr int kMaxRingKeys = 4096;

  struct Item {
    alignas(8) std::atomic<ringtrace::Token> token{ringtrace::Token()};
    std::atomic<Route> route{Route::kNone};
    bool by_ring = false;
    ringtrace::Name scope;
    std::string name;
    timepoint started;  // Guarded by `calls`.
  };
  struct Block {
    size_t size = 0;
    timepoint since;
    std::string info;
  };
  struct Entry {
    std::shared_ptr<ProfileListener> listener;
    int key;
    bool by_ring;
  };
  using Entries = std::vector<Entry>;

  static std::chrono::microseconds Micros(std::chrono::nanoseconds time) {
    return std::chrono::duration_cast<std::chrono::microseconds>(time);
  }

  // Long names are cut, and bytes that are not UTF-8 replaced.
  static bool ComesBackUnchanged(const std::string& name) {
    return name.size() < 256 &&
           std::all_of(name.begin(), name.end(),
                       [](char c) { return (c & 0x80) == 0; });
  }

  // Shelf n holds 2^n items. They never move, so reading takes no lock.
  static std::pair<size_t, size_t> PlaceOf(int key) {
    const auto number = static_cast<unsigned>(key);
    const auto shelf = static_cast<size_t>(31 - __builtin_clz(number));
    return {shelf, number - (size_t{1} << shelf)};
  }

  Item& ItemOf(int key) {
    if (key < 1 || key > item_count_) {
      throw std::invalid_argument("the time item is not registered");
    }
    const auto [shelf, place] = PlaceOf(key);
    return shelves_[shelf][place];
  }

  void ListenToRings() {
    if (!ringtrace::IsRecording()) {
      ringtrace::Options options;
      options.formats = "none";
      options.overflow = "block";
      ringtrace::Start(options);
    }
    const std::lock_guard calls(locks_.calls);
    if (ring_listener_) return;
    const auto on_scope = [this](const ringtrace::Event& event) {
      const std::lock_guard figures(locks_.figures);
      const auto found = keys_.find(event.name);
      if (found == keys_.end()) return;
      const Item& item = ItemOf(found->second);
      if (!item.by_ring) return;
      Notify(EVENT_TIME_END,
             {found->second, 0, 0, item.name,
              Micros(std::chrono::nanoseconds(event.duration_ns))},
             Who::kByRing);
    };
    ring_listener_ =
        ringtrace::Subscribe(on_scope, {ringtrace::Event::kScope, {}});
  }

  // Edits a copy, as a listener may do this while it is being notified.
  template <typename Edit>
  void Change(Edit edit) {
    // Timers that have ended belong to the listeners as they were.
    if (global_) ringtrace::Flush();
    const std::lock_guard calls(locks_.calls);
    const auto entries = std::make_shared<Entries>(*entries_);
    edit(*entries);
    any_direct_ = std::any_of(entries->begin(), entries->end(),
                              [](const Entry& e) { return !e.by_ring; });
    // A listener that ends here must not do so under `figures`.
    const std::shared_ptr<const Entries> old = entries_;
    const std::lock_guard figures(locks_.figures);
    entries_ = entries;
  }

  // Needs either lock.
  void Notify(PROFILE_EVENT event, ProfileEventData data, Who who) {
    const std::shared_ptr<const Entries> entries = entries_;
    if (entries->empty()) return;
    const auto shared = std::make_shared<ProfileEventData>(std::move(data));
    const int key = shared->time_item;
    for (const Entry& entry : *entries) {
      if ((entry.key == kAnyKey || entry.key == key) &&
          (who == Who::kAll || entry.by_ring == (who == Who::kByRing))) {
        entry.listener->notify(event, shared);
      }
    }
  }

  ringtrace::internal::NntrainerLocks& locks_ =
      ringtrace::internal::NntrainerLocks::Get();
  bool global_ = false;
  std::unique_ptr<Item[]> shelves_[31];
  std::atomic<int> item_count_{0};
  std::atomic<bool> any_direct_{false};
  // Written under both locks.
  std::map<std::string, int, std::less<>> keys_;  // By the name of the scope.
  std::shared_ptr<const Entries> entries_ = std::make_shared<Entries>();
  // Guarded by `calls`.
  ringtrace::Listener ring_listener_;
  std::unordered_map<const void*, Block> blocks_;
  size_t total_ = 0;
};

}  // namespace nntrainer::profile

// NOLINTEND(readability-identifier-naming,google-default-arguments)

#endif  // RINGTRACE_COMPAT_NNTRAINER_H_
