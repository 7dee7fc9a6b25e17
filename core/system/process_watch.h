// What the flusher reads about its own process from /proc.

#ifndef RINGTRACE_CORE_SYSTEM_PROCESS_WATCH_H_
#define RINGTRACE_CORE_SYSTEM_PROCESS_WATCH_H_

#include <cstdint>

#include "core/system/guarded_fd.h"

namespace ringtrace::internal {

class ProcessWatch {
 public:
  struct State {
    uint64_t rss_kb = 0;  // 0 if unknown.
    // The host's threads have all left by pthread_exit, so that only ours
    // keep the process alive.
    bool deserted = false;
  };

  // `own_threads` counts the caller.
  State Read(int own_threads);

 private:
  GuardedFd statm_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_SYSTEM_PROCESS_WATCH_H_
