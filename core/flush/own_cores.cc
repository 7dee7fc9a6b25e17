#include "core/flush/own_cores.h"

#include <unistd.h>

#include <cerrno>
#include <cstddef>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"

namespace ringtrace::internal {
namespace {

cpu_set_t first_cores;

// The main thread's, since a thread that calls dlopen may be pinned already.
__attribute__((constructor(101))) void NoteFirstCores() {
  const int error = errno;
  sched_getaffinity(getpid(), sizeof(first_cores), &first_cores);
  errno = error;
}

}  // namespace

std::optional<cpu_set_t> ParseCores(absl::string_view list) {
  cpu_set_t cores = {};
  for (const absl::string_view range : absl::StrSplit(list, ',')) {
    const size_t dash = range.find('-');
    size_t first = 0;
    size_t last = 0;
    if (!absl::SimpleAtoi(range.substr(0, dash), &first) ||
        !absl::SimpleAtoi(range.substr(dash + 1), &last) || first > last ||
        last >= CPU_SETSIZE) {
      return std::nullopt;
    }
    for (size_t core = first; core <= last; ++core) CPU_SET(core, &cores);
  }
  return cores;
}

bool MoveToOwnCores(absl::string_view list) {
  const std::optional<cpu_set_t> chosen = ParseCores(list);
  if (chosen && sched_setaffinity(0, sizeof(*chosen), &*chosen) == 0)
    return true;
  // It fails only if the host records before our constructor has run.
  sched_setaffinity(0, sizeof(first_cores), &first_cores);
  return list.empty();
}

}  // namespace ringtrace::internal
