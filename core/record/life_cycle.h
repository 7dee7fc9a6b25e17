// The two things that recording needs from whoever starts and stops it. They
// are bound by the linker and not through a pointer, since a host may record
// from its own constructors, before any code of ours could have set one.

#ifndef RINGTRACE_CORE_RECORD_LIFE_CYCLE_H_
#define RINGTRACE_CORE_RECORD_LIFE_CYCLE_H_

namespace ringtrace::internal {

// Reads the environment, and leaves a generation other than kUndecided. Called
// in a ColdSection.
void StartOnFirstUse();

// Runs in a forked child, which has one thread.
void AfterForkInChild();

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_LIFE_CYCLE_H_
