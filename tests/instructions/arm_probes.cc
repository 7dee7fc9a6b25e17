// The loops that arm.sh follows under qemu.

#include "tests/instructions/loop.h"

namespace ringtrace::instructions {

// Two reads of the clock, each used as a span uses it.
inline void ReadTwice() {
  __asm__ __volatile__("" : : "r"(internal::ReadTicks()));
  __asm__ __volatile__("" : : "r"(internal::ReadTicks()));
}

extern "C" {
void ProbeBare(int passes) { PASSES() }
void ProbeFloor(int passes) { PASSES(ReadTwice()) }
void ProbeScope(int passes) { PASSES(RINGTRACE_SCOPE("scope")) }
void ProbeOp(int passes) { PASSES(RINGTRACE_OP(handles.run, handles.op)) }
void ProbeStep(int passes) { PASSES(RINGTRACE_STEP(handles.run, handles.op)) }
void ProbeTokens(int passes) { PASSES(End(Begin(handles.run, handles.op))) }
}

}  // namespace ringtrace::instructions
