// Passes an interpreter's events to the adapter, if they lie in a run that is
// ours to record. The adapter, and so its session, is made at the first such
// run: a program that records all its runs itself gets no second session.

#ifndef RINGTRACE_TOOLS_ATTACH_TFLITE_RECORDER_H_
#define RINGTRACE_TOOLS_ATTACH_TFLITE_RECORDER_H_

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "ringtrace/adapters/tflite.h"
#include "tools/attach/host.h"
#include "tools/attach/tflite/abi.h"
#include "tools/attach/tflite/graphs.h"

namespace ringtrace::attach::lite {

using EventType = tflite::Profiler::EventType;

inline constexpr char kRunTag[] = "Invoke";

// The adapter serves one thread at a time, but a program may run two signatures
// of one interpreter at once. So a thread must take the recorder first.
class Recorder {
 public:
  explicit Recorder(std::string name) : name_(std::move(name)) {
    PrepareToRecord();
  }

  // It counts until the first run.
  void Rename(std::string name) { name_ = std::move(name); }

  Graphs& graphs() { return graphs_; }

  // Returns false, after a note, if this thread may not record a run now.
  bool Take() noexcept {
    if (IsProgramsOwnRun()) return false;
    pthread_t none = {};
    // Pairs with the release store in Release.
    if (thread_.compare_exchange_strong(none, pthread_self(),
                                        std::memory_order_acquire)) {
      return true;
    }
    Note(
        "a TensorFlow Lite interpreter ran on two threads at once, and a run "
        "that began during another was not recorded");
    return false;
  }
  void Release() noexcept { thread_.store({}, std::memory_order_release); }

  // Relaxed: a thread only looks for what it stored itself.
  bool IsTakenHere() const {
    return thread_.load(std::memory_order_relaxed) == pthread_self();
  }

  // As in tflite::Profiler. They do nothing on a thread that has not taken it.
  uint32_t Begin(const char* tag, EventType type, int64_t node,
                 int64_t subgraph) noexcept {
    uint32_t handle = 0;
    if (!IsTakenHere()) return handle;
    Guarded([&] {
      if (adapter_ == nullptr)
        adapter_ = std::make_unique<Adapter>(name_, graphs_);
      handle = adapter_->BeginEvent(tag, type, node, subgraph);
    });
    return handle;
  }
  void End(uint32_t handle) noexcept {
    if (IsTakenHere() && adapter_ != nullptr)
      Guarded([&] { adapter_->EndEvent(handle); });
  }
  void Add(const char* tag, EventType type, uint64_t us, int64_t index,
           int64_t subgraph) noexcept {
    if (IsTakenHere() && adapter_ != nullptr)
      Guarded([&] { adapter_->AddEvent(tag, type, us, index, subgraph); });
  }

 private:
  using Adapter = TfLiteProfiler<tflite::Profiler>;

  std::string name_;
  Graphs graphs_;
  std::unique_ptr<Adapter> adapter_;
  std::atomic<pthread_t> thread_ = {};
};

}  // namespace ringtrace::attach::lite

#endif  // RINGTRACE_TOOLS_ATTACH_TFLITE_RECORDER_H_
