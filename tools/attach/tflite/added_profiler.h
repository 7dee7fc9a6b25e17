// Records an interpreter of the C++ interface, as one more of its profilers.

#ifndef RINGTRACE_TOOLS_ATTACH_TFLITE_ADDED_PROFILER_H_
#define RINGTRACE_TOOLS_ATTACH_TFLITE_ADDED_PROFILER_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "tools/attach/host.h"
#include "tools/attach/tflite/abi.h"
#include "tools/attach/tflite/graphs.h"
#include "tools/attach/tflite/recorder.h"

namespace ringtrace::attach::lite {

// What it calls in the runtime.
struct RuntimeCalls {
  // Returns why this runtime's ops cannot be recorded, or nothing.
  std::string FindIn(const Library& library);

  void (*add_profiler)(void* interpreter, tflite::Profiler* profiler) = nullptr;
  void* (*get_profiler)(void* interpreter) = nullptr;
  bool (*has_delegates)(void* interpreter) = nullptr;
  TfLiteStatus (*acquire_context)(TfLiteContext* any, int subgraph,
                                  TfLiteContext** context) = nullptr;
  TfLiteStatus (*release_context)(TfLiteContext* any, int subgraph) = nullptr;
  GraphCalls graph;
};

// It must outlive the interpreter.
class AddedProfiler {
 public:
  AddedProfiler(void* interpreter, const RuntimeCalls& calls, std::string name);

  // Becomes the last of the interpreter's profilers. If one of the others is
  // ringtrace's adapter, that has then begun its run when we hear of it.
  // `dropped` says that the interpreter has forgotten its earlier ones.
  void Join(bool dropped);

 private:
  // A single profiler cannot be taken out of the interpreter's list, nor moved.
  // So each Join adds one of these, and only the last passes events on.
  class Entry final : public tflite::Profiler {
   public:
    explicit Entry(AddedProfiler& owner) : owner_(owner) {}

    uint32_t BeginEvent(const char* tag, EventType type, int64_t node,
                        int64_t subgraph) override;
    void EndEvent(uint32_t handle) override;
    void EndEvent(uint32_t handle, int64_t, int64_t) override;
    void AddEvent(const char* tag, EventType type, uint64_t us, int64_t index,
                  int64_t subgraph) override;

   private:
    bool IsLast() const { return this == owner_.last_; }

    AddedProfiler& owner_;
  };

  struct KnownGraph {
    Graph* graph = nullptr;
    uint64_t changes = 0;  // As `changes_` was when its plan was read.
  };

  uint32_t Begin(const char* tag, EventType type, int64_t node,
                 int64_t subgraph) noexcept;
  void End(uint32_t handle) noexcept;
  void ReadGraph(int number);

  void* const interpreter_;
  const RuntimeCalls calls_;
  Recorder recorder_;
  std::deque<Entry> entries_;
  const Entry* last_ = nullptr;
  std::vector<KnownGraph> graphs_;
  uint32_t outermost_run_ = 0;
  // Counts the events after which a plan may be different. Relaxed: the program
  // orders them before the runs that they concern.
  std::atomic<uint64_t> changes_ = 1;
};

}  // namespace ringtrace::attach::lite

#endif  // RINGTRACE_TOOLS_ATTACH_TFLITE_ADDED_PROFILER_H_
