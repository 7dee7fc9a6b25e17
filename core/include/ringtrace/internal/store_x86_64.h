// As store_generic.h, in fewer instructions than compilers make of that.

#ifndef RINGTRACE_INTERNAL_STORE_X86_64_H_
#define RINGTRACE_INTERNAL_STORE_X86_64_H_

#include <cstddef>
#include <cstdint>

#include "ringtrace/internal/abi.h"
#include "ringtrace/internal/mode.h"

namespace ringtrace::internal {

// Compilers make this instruction only with a flag, though a processor without
// it skips it.
RINGTRACE_INTERNAL_INLINE void ClaimAhead(uintptr_t slot) {
  __asm__("prefetchw {128(%0)|[%0+128]}" : : "r"(slot));
}

// Volatile, or the fields would first be packed into a vector register.
RINGTRACE_INTERNAL_INLINE void Store(uintptr_t slot, Record record) {
  auto* const fields = reinterpret_cast<volatile Record*>(slot);
  fields->value = record.value;
  fields->tag = record.tag;
  fields->arg = record.arg;
}

// The counter comes in two halves, which need not be joined to be stored.
RINGTRACE_INTERNAL_INLINE void StoreNow(uintptr_t slot, uint32_t tag,
                                        uint32_t arg) {
  using Word __attribute__((may_alias)) = uint32_t;
  Word low = 0;
  Word high = 0;
  __asm__ __volatile__("rdtsc" : "=a"(low), "=d"(high));
  auto* const words = reinterpret_cast<volatile Word*>(slot);
  words[0] = low;
  words[1] = high;
  words[2] = tag;
  words[3] = arg;
}

// Every store is a release store here. The sum may pass the end of the slots,
// by less than their size: Ring::Refill takes it back.
template <size_t kCount>
RINGTRACE_INTERNAL_INLINE void Publish(Cursor* cursor, uintptr_t /*slot*/) {
  __asm__ __volatile__("add{q %1, (%2)| qword ptr [%2], %1}"
                       : "+m"(cursor->next)
                       : "i"(kCount * sizeof(Record)), "r"(&cursor->next)
                       : "memory");
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_STORE_X86_64_H_
