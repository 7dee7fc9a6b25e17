// The C API for asking what is being recorded.

#include "core/record/cold_section.h"
#include "core/record/life_cycle.h"
#include "core/record/threads.h"
#include "ringtrace/c.h"
#include "ringtrace/internal/write.h"

namespace ringtrace::internal {

extern "C" {

RINGTRACE_API int ringtrace_is_recording() noexcept {
  if (Generation() == kUndecided) {
    const ColdSection section;
    if (section.reentered()) return 0;
    StartOnFirstUse();
  }
  return Generation() != 0 ? 1 : 0;
}

RINGTRACE_API int ringtrace_is_in_run() noexcept {
  const Producer* const producer = OwnProducer();
  return producer != nullptr &&
                 IsCurrentGeneration(producer->own_generation()) &&
                 producer->in_run()
             ? 1
             : 0;
}

// A span that was skipped or dropped has a mark in its generation.
RINGTRACE_API int ringtrace_is_recorded(ringtrace_token token) noexcept {
  return IsCurrentGeneration(token.generation) ? 1 : 0;
}

}  // extern "C"

}  // namespace ringtrace::internal
