// The hooks of the C++ interface. The C and Python ones are built on that, and
// where the runtime's own calls reach these hooks, they leave all to them.

#ifndef RINGTRACE_TOOLS_ATTACH_TFLITE_CPP_HOOKS_H_
#define RINGTRACE_TOOLS_ATTACH_TFLITE_CPP_HOOKS_H_

#include <cstdint>

namespace ringtrace::attach::lite {

// How many interpreters the hooks have seen this thread build.
uint64_t BuildsSeenOnThisThread();

// Whether they record this tflite::Interpreter with its ops.
bool HasAddedProfiler(const void* interpreter);

}  // namespace ringtrace::attach::lite

#endif  // RINGTRACE_TOOLS_ATTACH_TFLITE_CPP_HOOKS_H_
