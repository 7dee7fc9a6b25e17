// Runs the probes on a ring of its own, so that arm.sh need not build the
// library. The slow paths are not linked: taking one would crash.

#include <cstdint>

#include "tests/instructions/loop.h"

namespace ringtrace::internal {
extern "C" {
__thread Cursor* ringtrace_cursor_v3;
uint32_t ringtrace_generation_v1 = 1;
}
}  // namespace ringtrace::internal

extern "C" {
ringtrace_name ringtrace_name_get(const char* /*text*/,
                                  size_t /*length*/) noexcept {
  return {2};
}
void ProbeBare(int), ProbeFloor(int), ProbeScope(int), ProbeOp(int),
    ProbeStep(int), ProbeTokens(int);
void HostWork() {}
}

int main() {
  namespace internal = ringtrace::internal;
  namespace instructions = ringtrace::instructions;
  constexpr int kPasses = 3;
  alignas(2048) static internal::Record slots[64];
  static internal::Cursor cursor;
  const auto start = reinterpret_cast<uintptr_t>(slots);
  cursor = {start, ~uintptr_t{sizeof(slots)}, UINT64_MAX, 64, 1, 2};
  internal::ringtrace_cursor_v3 = &cursor;
  instructions::handles.run =
      internal::Raw::To<ringtrace::Run>(ringtrace_token{8, 1});
  instructions::host_work = HostWork;
  for (const auto probe :
       {ProbeBare, ProbeFloor, ProbeScope, ProbeOp, ProbeStep, ProbeTokens}) {
    probe(kPasses);
  }
  // Or else they are cheap because they record nothing.
  const uintptr_t records = (cursor.next - start) / sizeof(slots[0]);
  return records == uintptr_t{kPasses} * (2 + 2 + 1 + 3) ? 0 : 1;
}
