// What we keep for each of a runtime's objects, found by the object's address
// without a lock. As with the object itself, nothing may add or remove its
// entry while another thread uses it.

#ifndef RINGTRACE_TOOLS_ATTACH_BY_ADDRESS_H_
#define RINGTRACE_TOOLS_ATTACH_BY_ADDRESS_H_

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

#include "tools/attach/host.h"

namespace ringtrace::attach {

// For globals: it starts as zeros, and frees nothing at exit, when other
// threads may still run models.
template <typename Value>
class ByAddress {
 public:
  // Null if there is none.
  Value* Find(const void* object) const {
    const size_t place = PlaceOf(object);
    return place < kRoom ? values_[place] : nullptr;
  }

  // Replaces an entry that was left at this address. Returns null, after the
  // note `if_full`, if there is no room.
  Value* Add(
      const void* object, std::unique_ptr<Value> value,
      const char* if_full =
          "more than 1024 models at once: the others were not profiled") {
    if (object == nullptr) return nullptr;
    Remove(object);
    for (size_t place = 0; place < kRoom; ++place) {
      const void* none = nullptr;
      // Pairs with the release store in Remove.
      if (objects_[place].load(std::memory_order_relaxed) != nullptr ||
          !objects_[place].compare_exchange_strong(none, object,
                                                   std::memory_order_acquire)) {
        continue;
      }
      size_t used = used_.load(std::memory_order_relaxed);
      while (used <= place && !used_.compare_exchange_weak(
                                  used, place + 1, std::memory_order_relaxed)) {
      }
      return values_[place] = value.release();
    }
    Note(if_full);
    return nullptr;
  }

  // Call it before the runtime frees the object, whose address another thread
  // may then be given.
  std::unique_ptr<Value> Remove(const void* object) {
    const size_t place = PlaceOf(object);
    if (place == kRoom) return nullptr;
    std::unique_ptr<Value> value(std::exchange(values_[place], nullptr));
    objects_[place].store(nullptr, std::memory_order_release);
    return value;
  }

 private:
  static constexpr size_t kRoom = 1024;

  // Relaxed: however the program handed the object to this thread, it did so
  // after the entry was made.
  size_t PlaceOf(const void* object) const {
    const size_t used = used_.load(std::memory_order_relaxed);
    for (size_t place = 0; object != nullptr && place < used; ++place) {
      if (objects_[place].load(std::memory_order_relaxed) == object)
        return place;
    }
    return kRoom;
  }

  std::atomic<const void*> objects_[kRoom];
  Value* values_[kRoom];
  std::atomic<size_t> used_;  // No entry has ever been beyond this.
};

}  // namespace ringtrace::attach

#endif  // RINGTRACE_TOOLS_ATTACH_BY_ADDRESS_H_
