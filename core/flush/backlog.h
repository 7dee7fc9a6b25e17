// Passes sweeps on to a sink from a second thread, so that the rings are
// drained while an output is slow.
//
//   flusher -> OnRecords, OnSweep, Post -> batches -> second thread -> sink
//
// It holds about as much as one ring. It grows only while the sink is stuck in
// one call, as in a long refresh: a sink that is just too slow would fill any
// amount of memory.

#ifndef RINGTRACE_CORE_FLUSH_BACKLOG_H_
#define RINGTRACE_CORE_FLUSH_BACKLOG_H_

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "core/model/record_sink.h"

namespace ringtrace::internal {

// Its methods are for one thread. They throw what the sink has thrown.
class Backlog final : public RecordSink {
 public:
  // The most that it grows by.
  static constexpr size_t kMaxBytes = size_t{32} << 20;

  Backlog(RecordSink& sink, size_t usual_bytes)
      : sink_(sink), usual_bytes_(usual_bytes), limit_(usual_bytes) {}
  ~Backlog() override { EndThread(); }

  // Without the thread, which may also fail to start, each call goes straight
  // to the sink.
  void StartThread();
  bool has_thread() const { return thread_.joinable(); }
  // Waits until the sink has had all.
  void EndThread();

  // For another sweep.
  bool HasRoom();
  // Runs `task` after all that came before.
  void Post(std::function<void()> task);
  void AwaitIdle();
  // The page faults of the second thread, if it is idle and so takes no more.
  std::optional<uint64_t> SettledFaults();

  void OnStart(const ProcessInfo& process) override { sink_.OnStart(process); }
  void OnDefinition(const Definition& definition) override;
  void OnRecords(uint32_t ring, absl::Span<const Record> records) override;
  void OnSweep(const Sweep& sweep) override;
  void OnCheckpoint(Checkpoint checkpoint) override;

 private:
  // A sweep or a task.
  struct Batch {
    size_t Bytes() const;

    std::vector<Definition> definitions;
    std::vector<std::pair<uint32_t, std::vector<Record>>> pieces;  // By ring.
    size_t records = 0;  // In all pieces.
    Sweep sweep;
    std::function<void()> task;
  };

  void Push();
  void Main();
  void Deliver(Batch& batch);

  RecordSink& sink_;
  const size_t usual_bytes_;
  Batch next_;
  uint32_t listener_epoch_ = 0;
  std::thread thread_;

  std::mutex mutex_;
  std::condition_variable changed_;
  // Guarded by mutex_.
  std::deque<Batch> batches_;  // The first is being delivered.
  size_t bytes_ = 0;
  size_t limit_;
  int64_t stuck_at_ns_ = 0;  // If the first batch is not done by then.
  bool behind_ = false;
  bool ending_ = false;
  uint64_t faults_ = 0;
  std::exception_ptr failure_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_FLUSH_BACKLOG_H_
