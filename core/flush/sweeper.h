// One pass over all rings. It has no thread of its own, so a test can sweep at
// any point.

#ifndef RINGTRACE_CORE_FLUSH_SWEEPER_H_
#define RINGTRACE_CORE_FLUSH_SWEEPER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/flush/watcher.h"
#include "core/model/record_sink.h"
#include "core/record/recording.h"
#include "core/system/board.h"
#include "core/system/process_usage.h"

namespace ringtrace::internal {

class Sweeper {
 public:
  // Notes the start of `recording`: call it before any thread can record.
  Sweeper(Recording& recording, RecordSink& sink);

  // Tells the sink about the process. Call it once, before SweepOnce.
  void Begin();
  // Has the kernel record the threads, if it will. Likewise, after Begin.
  void StartWatching();

  // For the next sweep: the page faults of ringtrace's second thread, if known.
  void NoteSecondThread(std::optional<uint64_t> faults) {
    has_second_thread_ = true;
    second_threads_faults_ = faults;
  }

  // Passes on all that has been recorded. `rss_kb` may be 0. Returns how full
  // the fullest ring was, from 0 to 1.
  double SweepOnce(uint64_t rss_kb = 0);

  // Whether a record, a message or a definition has come since the last sweep.
  bool HasWork() const;

  // Sweeps until all that was recorded before the call has become events.
  void SweepThrough(uint64_t rss_kb = 0);

  // The highest request seen so far.
  uint64_t request() const { return request_; }

 private:
  Usage ReadUsage();
  uint64_t TakeHostFaults();

  Recording& recording_;
  RecordSink& sink_;
  ProcessInfo process_;
  std::vector<Ring*> rings_;  // By number; null until its message has come.
  std::vector<uint32_t> heads_;
  std::vector<Definition> definitions_;
  uint64_t request_ = 0;
  ProcessUsage usage_;
  uint64_t host_faults_ = 0;
  uint64_t counted_faults_ = 0;  // The process's, when that was worked out.
  bool has_second_thread_ = false;
  std::optional<uint64_t> second_threads_faults_ = 0;
  std::optional<Watcher> watcher_;
  ClockPair last_cutoff_;
  std::optional<Board> board_;
  int64_t next_reading_ns_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_FLUSH_SWEEPER_H_
