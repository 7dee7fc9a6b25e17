#ifndef RINGTRACE_INTERNAL_STORE_GENERIC_H_
#define RINGTRACE_INTERNAL_STORE_GENERIC_H_

#include <cstddef>
#include <cstdint>

#include "ringtrace/internal/abi.h"
#include "ringtrace/internal/clock.h"
#include "ringtrace/internal/mode.h"

namespace ringtrace::internal {

// Asks for the cache line after next, to write to.
RINGTRACE_INTERNAL_INLINE void ClaimAhead(uintptr_t slot) {
  __builtin_prefetch(reinterpret_cast<void*>(slot + 128), /*for writing*/ 1);
}

RINGTRACE_INTERNAL_INLINE void Store(uintptr_t slot, Record record) {
  *reinterpret_cast<Record*>(slot) = record;
}

// The same, with the time for its value.
RINGTRACE_INTERNAL_INLINE void StoreNow(uintptr_t slot, uint32_t tag,
                                        uint32_t arg) {
  Store(slot, {ReadTicks(), tag, arg});
}

// Shows the flusher kCount more records, of which the last is at `slot`. It is
// a release store, and pairs with the acquire load in Ring::Head.
template <size_t kCount>
RINGTRACE_INTERNAL_INLINE void Publish(Cursor* cursor, uintptr_t slot) {
  __atomic_store_n(&cursor->next, slot + sizeof(Record), __ATOMIC_RELEASE);
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_STORE_GENERIC_H_
