// Has the kernel record the process's threads, and turns what it says into the
// records of one more ring. It runs on the flusher.
//
// A recorder is a thread that has a ring. All others may be a runtime's
// workers, and are watched too for as long as memory is plentiful.

#ifndef RINGTRACE_CORE_FLUSH_WATCHER_H_
#define RINGTRACE_CORE_FLUSH_WATCHER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "core/record/recording.h"
#include "core/system/kernel_ring.h"
#include "core/system/own_descriptors.h"
#include "core/system/process_usage.h"

namespace ringtrace::internal {

inline constexpr char kOwnThreadName[] = "ringtrace";

class Watcher {
 public:
  // The most that is locked in memory, however many threads there are.
  static constexpr size_t kMaxLockedBytes = size_t{8} << 20;

  explicit Watcher(Recording& recording) : recording_(recording) {}

  // Why the kernel's records are not to be had, as a clause for people; or an
  // empty string. It is quick.
  std::string Refusal();
  // What may yet go wrong, in the same form.
  static constexpr char kLateRefusal[] =
      "the kernel gave none, for want of locked memory, or in a time namespace "
      "or an emulator";
  // It can take 20 ms. If it fails, the rest must not be called.
  bool Start();

  // Whether a thread is asking or has come, or one of the kernel's rings needs
  // reading.
  bool HasWork() const;

  // The parts of a sweep, in order.

  // Watches the threads that have asked or been seen, and looks for workers.
  void WatchNewThreads();
  // For all records of the host's rings.
  void See(absl::Span<const Record> records);
  // What happened from one cutoff to the next. Valid until the next call.
  absl::Span<const Record> Read(const ClockPair& from, const ClockPair& to);

  // How full the last Read found the fullest ring, if that calls for haste.
  double fill() const { return fill_; }

 private:
  struct Watch {
    uint32_t tid = 0;
    KernelRing ring;
    ThreadName name = {};
    bool recorder = false;
    bool own = false;
    bool preempted = false;  // Of a recorder.
    bool whole = false;      // Its last word was kWatched, and not kLost.
  };

  void NoteRecorder(uint32_t tid);
  bool ThreadsMayHaveChanged(int64_t now_ns);
  void FindTheDead();
  bool HasRoomFor(bool recorder) const;
  int OpenNew(bool with_workers);
  int Open(uint32_t tid, bool recorder, Watch& watch);
  void Close(uint32_t tid);
  // Whether a seccomp filter may be in force, and the user has not vouched for
  // it.
  bool Filtered();
  bool Matters(const KernelEvent& event, Watch& watch);
  void Put(uint64_t ticks, const KernelEvent& event);

  Recording& recording_;
  ThreadStatus status_;
  uint32_t own_tid_ = 0;
  std::map<uint32_t, std::unique_ptr<Watch>> watches_;
  size_t all_bytes_ = 0;
  size_t bytes_left_ = 0;
  std::vector<uint32_t>
      unwatched_;  // Recorders, which must never pass for workers.
  std::vector<uint32_t> listed_;
  uint64_t threads_ = 0;
  bool has_news_ = true;
  int64_t looked_ns_ = 0;
  int64_t look_again_ns_ = 0;
  int64_t free_seats_ns_ = 0;

  int64_t open_spans_ = 0;
  bool seen_records_ = false;  // Since the last Read.
  int64_t needed_ns_ = 0;      // The last sweep with a record or an open span.
  bool resting_ = false;
  size_t preempted_recorders_ = 0;
  std::vector<KernelEvent> events_;  // Those after the last cutoff wait here.
  std::vector<Record> records_;
  double fill_ = 0;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_FLUSH_WATCHER_H_
