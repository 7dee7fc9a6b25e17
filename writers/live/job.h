// One recording of a live process, from its Start to its Stop.

#ifndef RINGTRACE_WRITERS_LIVE_JOB_H_
#define RINGTRACE_WRITERS_LIVE_JOB_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/flush/flusher.h"
#include "core/system/problems.h"
#include "writers/config.h"
#include "writers/live/black_box.h"
#include "writers/live/pipeline.h"

namespace ringtrace::internal {

struct Outcome {
  std::string message;  // Empty if all went well.
  uint64_t dropped = 0;
};

// What `ringtrace record` shares with its program, or null if there is none.
const char* RecordFolder();

// Calls come from one thread at a time, in a ColdSection. A job that could not
// start is still good for its outcome.
class Job {
 public:
  // Opens the outputs and starts recording. `adjust` may be null.
  void Launch(void (*adjust)(RecordingSettings&));

  bool running() const { return flusher_.has_value(); }

  void AwaitWatch() {
    if (running()) flusher_->AwaitWatch();
  }

  // Whether each process writes files of its own.
  bool has_pid_in_path() const;

  // What a forked child needs to go on: in the same way, or without %p in the
  // path with only its black box. Null if that leaves nothing.
  std::unique_ptr<Job> CopyForChild() const;

  // Runs `task` on the flusher, after all that was recorded before. It returns
  // an empty string, or why it failed. If it `needs_outputs`, it also fails
  // for one that was lost earlier.
  Outcome Call(bool needs_outputs, std::function<std::string(Pipeline&)> task);

  // If it is still running afterwards, the outcome says why.
  Outcome Stop();
  bool StopWithoutLocks() { return !running() || flusher_->StopWithoutLocks(); }

  Outcome outcome() const;

  // For use before Launch.
  Config config;
  Problems problems;

  bool began_unasked = false;  // At an event, and not by Start.

 private:
  struct Unmap {
    void operator()(void* page) const;
  };

  void ShareNoteWithChildren();
  std::string Absolute(const std::string& path);

  std::string directory_;  // Where relative paths start, ending in '/'.
  // In memory that forked children share, so that only the first of them
  // speaks.
  std::unique_ptr<std::atomic<bool>, Unmap> told_children_;
  std::shared_ptr<BlackBox> black_box_;
  std::optional<Pipeline> pipeline_;
  std::optional<Flusher> flusher_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_LIVE_JOB_H_
