// Keeps a recording's latest events where they survive its process.
// docs/formats.md describes the files.

#ifndef RINGTRACE_WRITERS_LIVE_BLACK_BOX_H_
#define RINGTRACE_WRITERS_LIVE_BLACK_BOX_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/model/open_spans.h"
#include "core/model/record_sink.h"
#include "core/record/ring_store.h"
#include "core/system/guarded_fd.h"
#include "core/system/problems.h"

namespace ringtrace::internal {

class BlackBox final : public RingStore, public RecordSink {
 public:
  // Makes a private folder in `parent`, and `parent` too if need be. Null, and
  // reported, if it cannot. `problems` must live until Remove.
  static std::shared_ptr<BlackBox> Make(const std::string& parent,
                                        Problems& problems);

  BlackBox(std::string folder, Problems& problems)
      : folder_(std::move(folder)), problems_(&problems) {}

  // A box is of no use before the first sweep. The wait is short, since the
  // caller may hold a lock that the flusher needs.
  void AwaitFirstState() const;

  // Deletes the folder. After it, nothing is stored or reported.
  void Remove();

  void* Map(size_t bytes) override;
  void Define(const Definition& definition) override;

  void OnStart(const ProcessInfo& process) override;
  void OnDefinition(const Definition& definition) override;
  void OnRecords(uint32_t ring, absl::Span<const Record> records) override;
  void OnSweep(const Sweep& sweep) override;
  void OnCheckpoint(Checkpoint checkpoint) override;

 private:
  // These need mutex_, and report a failure.
  bool Write(const GuardedFd& file, uint64_t offset, const std::string& text);
  void Replace(const char* name, const std::string& text);
  bool Fail(int error);

  void CompactDefinitions();

  const std::string folder_;  // It ends in '/'.

  // Taken after ColdMutex, never before.
  std::mutex mutex_;
  Problems* problems_;  // Null once removed.
  GuardedFd lock_;      // Locked for as long as the process lives.
  GuardedFd definitions_;
  uint64_t definitions_size_ = 0;
  uint32_t ring_files_ = 0;
  std::atomic<bool> has_state_{false};

  // For the flusher alone.
  std::string process_text_;
  OpenSpans open_;
  absl::flat_hash_map<uint32_t, std::vector<uint32_t>> subgraphs_by_session_;
  // Their last runs may come a sweep after their end.
  std::vector<uint32_t> ended_subgraphs_[2];
  FaultCounts faults_;
  bool changed_ = true;
  uint64_t compact_at_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_LIVE_BLACK_BOX_H_
