// The cores that ringtrace's own threads run on.

#ifndef RINGTRACE_CORE_FLUSH_OWN_CORES_H_
#define RINGTRACE_CORE_FLUSH_OWN_CORES_H_

#include <sched.h>

#include <optional>

#include "absl/strings/string_view.h"

namespace ringtrace::internal {

// A list as taskset takes it, such as "0-3,6". Nothing if it is none.
std::optional<cpu_set_t> ParseCores(absl::string_view list);

// Moves the calling thread to `list`. If that is empty, or has no core that the
// process may use, to the cores that the process had when it loaded the
// library: a host that has pinned itself since then wants that core for its
// model. Returns false if `list` was of no use.
bool MoveToOwnCores(absl::string_view list);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_FLUSH_OWN_CORES_H_
