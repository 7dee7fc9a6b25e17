// Work that needs a descriptor for a moment, done where the host can neither
// see nor close it.

#ifndef RINGTRACE_CORE_SYSTEM_OWN_DESCRIPTORS_H_
#define RINGTRACE_CORE_SYSTEM_OWN_DESCRIPTORS_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"

namespace ringtrace::internal {

// Runs `work` on a brief thread that has an empty table of descriptors, and
// waits for it. Before Linux 5.9 that thread shares the host's table. Returns
// false if there was no thread to be had.
//
// `work` must not throw or allocate. It should open and close by bare system
// calls, since a sanitizer in the host would take the numbers for the host's
// own.
bool WithOwnDescriptors(absl::FunctionRef<void()> work);

// These two are such work.

// The ids of the process's other threads, as many as fit. Returns their number.
size_t ListThreads(absl::Span<uint32_t> tids);

// Empty if it cannot be read.
using ThreadName = std::array<char, 16>;
ThreadName ReadThreadName(uint32_t tid);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_SYSTEM_OWN_DESCRIPTORS_H_
