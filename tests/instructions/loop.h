// The loop in which a macro's instructions are counted.

#ifndef RINGTRACE_TESTS_INSTRUCTIONS_LOOP_H_
#define RINGTRACE_TESTS_INSTRUCTIONS_LOOP_H_

#include <cstdint>

#include "ringtrace/ringtrace.h"

namespace ringtrace::instructions {

// Visible to other files, so that any call may have changed them.
inline struct Handles {
  Subgraph subgraph;
  Op op;
  Run run;
  Name name;
  int64_t number = 1;
} handles;

// The host's own work, of which the compiler knows nothing.
inline void (*host_work)() = [] {};

}  // namespace ringtrace::instructions

// Not unrolled, so that every probe has the same loop.
#define PASSES(...)                                       \
  _Pragma("GCC unroll 1") for (; passes != 0; --passes) { \
    __VA_ARGS__;                                          \
    host_work();                                          \
  }

#endif  // RINGTRACE_TESTS_INSTRUCTIONS_LOOP_H_
