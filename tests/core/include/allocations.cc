#include "tests/core/include/allocations.h"

#include <cstdlib>
#include <new>

namespace {
thread_local size_t allocations_so_far = 0;
}  // namespace

size_t ringtrace::test::Allocations() { return allocations_so_far; }

// Each form, since a sanitizer's own do not call one another. Not inlined, or
// the compiler sees new paired with free.
[[gnu::noinline]] void* operator new(size_t size,
                                     const std::nothrow_t&) noexcept {
  ++allocations_so_far;
  return std::malloc(size == 0 ? 1 : size);
}
void* operator new(size_t size) {
  if (void* block = operator new(size, std::nothrow)) return block;
  throw std::bad_alloc();
}
void* operator new[](size_t size) { return operator new(size); }
void* operator new[](size_t size, const std::nothrow_t&) noexcept {
  return operator new(size, std::nothrow);
}
[[gnu::noinline]] void operator delete(void* block) noexcept {
  std::free(block);
}
void operator delete(void* block, size_t) noexcept { operator delete(block); }
void operator delete[](void* block) noexcept { operator delete(block); }
void operator delete[](void* block, size_t) noexcept { operator delete(block); }
