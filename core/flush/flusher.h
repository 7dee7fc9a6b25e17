// The background thread: it sweeps at the pace that the rings need, and makes
// the checkpoints.

#ifndef RINGTRACE_CORE_FLUSH_FLUSHER_H_
#define RINGTRACE_CORE_FLUSH_FLUSHER_H_

#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

#include "core/flush/backlog.h"
#include "core/flush/sweeper.h"
#include "core/model/record_sink.h"
#include "core/record/listener_timeout.h"
#include "core/record/recording.h"
#include "core/system/problems.h"

namespace ringtrace::internal {

// Calls come from one thread at a time, in a ColdSection. Only one Flusher may
// be started at once.
class Flusher {
 public:
  Flusher(const RecordingSettings& settings, int64_t refresh_ns,
          RecordSink& sink, Problems& problems);
  Flusher(const Flusher&) = delete;
  Flusher& operator=(const Flusher&) = delete;
  ~Flusher() { Stop(); }

  // Lets threads record, and starts the thread. If that fails, it is reported.
  // It waits for the thread only briefly: the caller may hold the loader's
  // lock.
  bool Start();

  // Waits, but not for long, until the kernel records the calling thread or is
  // known to refuse.
  void AwaitWatch();

  // Runs `task` on the sink's thread, once all that was recorded before has
  // reached the sink. Returns false if a listener holds the thread up; the task
  // may then still run later.
  bool Call(std::function<void()> task);

  // Returns true when the sink has had its final checkpoint. False if a
  // listener holds the thread up: this object must then be kept.
  bool Stop();

  // For an exit from a signal handler that has interrupted the library. Nothing
  // may follow it.
  bool StopWithoutLocks();

 private:
  int Launch();
  void Main();
  void NoteStopTime();
  void SaveWhatWasDelivered();
  void Begin();
  void SweepUntilStopped();
  // These two run on the thread that calls the sink.
  void Tick();
  void Serve(uint64_t request);
  void Answer(uint64_t request);
  bool Await(uint64_t request);

  const std::shared_ptr<Recording> recording_;
  const int64_t refresh_ns_;
  RecordSink& sink_;
  Problems& problems_;
  Backlog backlog_;
  Sweeper sweeper_;
  int64_t refresh_at_ns_ = 0;
  pthread_t thread_ = {};
  bool running_ = false;
  uint64_t requests_ = 0;
  ListenerTimeout listener_timeout_{/*limit_ns=*/3'000'000'000};
  std::atomic<bool> begun_{false};     // The files can be read.
  std::atomic<bool> finished_{false};  // The files are complete.

  std::mutex mutex_;
  std::condition_variable answered_;
  // Guarded by mutex_.
  std::function<void()> task_;
  uint64_t task_request_ = 0;
  uint64_t last_answered_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_FLUSH_FLUSHER_H_
