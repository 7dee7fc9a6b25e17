// Counts the calls of operator new, which allocations.cc replaces.

#ifndef RINGTRACE_TESTS_CORE_INCLUDE_ALLOCATIONS_H_
#define RINGTRACE_TESTS_CORE_INCLUDE_ALLOCATIONS_H_

#include <cstddef>

namespace ringtrace::test {

// Of this thread, so far.
size_t Allocations();

template <typename Work>
size_t AllocationsIn(Work work) {
  const size_t before = Allocations();
  work();
  return Allocations() - before;
}

}  // namespace ringtrace::test

#endif  // RINGTRACE_TESTS_CORE_INCLUDE_ALLOCATIONS_H_
