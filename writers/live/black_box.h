// Keeps a recording's latest events where they survive its process.
// docs/formats.md describes the files.

#ifndef RINGTRACE_WRITERS_LIVE_BLACK_BOX_H_
#define RINGTRACE_WRITERS_LIVE_BLACK_BOX_H_

#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/model/open_spans.h"
#include "core/model/record_sink.h"
#include "core/record/hash_map.h"
#include "core/record/ring_store.h"
#include "core/system/guarded_fd.h"
#include "core/system/problems.h"

namespace ringtrace::internal {

// No lock is held over a write, so a slow disk holds up only the thread that
// writes.
class BlackBox final : public RingStore, public RecordSink {
 public:
  using WriteCall = ssize_t (*)(int fd, const void* bytes, size_t size);

  // Makes a private folder in `parent`, and `parent` too if need be. Null, and
  // reported, if it cannot. `problems` must live until Remove.
  static std::shared_ptr<BlackBox> Make(const std::string& parent,
                                        Problems& problems,
                                        WriteCall write_call = write);

  BlackBox(std::string folder, Problems& problems, WriteCall write_call)
      : folder_(std::move(folder)), write_(write_call), problems_(&problems) {}

  // A box is of no use before the first sweep. The wait is short, since the
  // caller may hold a lock that the flusher needs.
  void AwaitFirstState() const;

  // Deletes the folder. After it, nothing is stored or reported.
  void Remove();

  uint32_t NewFile() override { return ring_files_++; }
  void* Map(uint32_t file, size_t offset, size_t bytes,
            void* hint) noexcept override;
  void Delete(uint32_t file) override;
  void Define(absl::Span<const Definition> definitions) noexcept override;

  void OnStart(const ProcessInfo& process) override;
  void OnDefinition(const Definition& definition) override;
  void OnRecords(uint32_t ring, absl::Span<const Record> records) override;
  void OnSweep(const Sweep& sweep) override;
  void OnCheckpoint(Checkpoint checkpoint) override;

 private:
  // Threads append whole lines to it, several at once.
  struct DefinitionsFile {
    GuardedFd fd;  // Guarded by mutex_.
    std::atomic<uint64_t> size{0};
  };

  bool removed();
  std::string RingPath(uint32_t file) const;

  // These report a failure.
  void* MapRing(uint32_t file, size_t offset, size_t bytes, void* hint);
  std::shared_ptr<DefinitionsFile> CreateDefinitions(const char* name);
  bool Append(DefinitionsFile& file, absl::Span<const Definition> definitions);
  // `size` is that of the file afterwards.
  bool Write(int fd, const std::string& text, uint64_t size);
  bool Rename(const char* from, const char* to);
  bool Fail(int error);

  // Opens the file again if the host has closed it. -1 on failure.
  int DescriptorOf(DefinitionsFile& file);
  void WriteState(const std::string& text);
  void CompactDefinitions();

  const std::string folder_;  // It ends in '/'.
  const WriteCall write_;
  GuardedFd lock_;  // Locked for as long as the process lives.
  std::atomic<uint32_t> ring_files_{0};
  std::atomic<bool> has_state_{false};

  std::mutex mutex_;
  Problems* problems_;  // Null once removed.
  std::shared_ptr<DefinitionsFile> definitions_;
  // While it is being made to replace that, it gets new definitions too.
  std::shared_ptr<DefinitionsFile> compacted_;

  // For the thread that calls the RecordSink alone.
  std::string process_text_;
  OpenSpans open_;
  HashMap<uint32_t, std::vector<uint32_t>> subgraphs_by_session_;
  // Their last runs may come a sweep after their end.
  std::vector<uint32_t> ended_subgraphs_[2];
  FaultCounts faults_;
  bool changed_ = true;
  uint64_t compact_at_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_LIVE_BLACK_BOX_H_
