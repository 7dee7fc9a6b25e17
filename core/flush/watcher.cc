#include "core/flush/watcher.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <functional>
#include <system_error>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/numeric/bits.h"
#include "absl/strings/str_cat.h"
#include "core/record/cold_section.h"
#include "core/record/limits.h"
#include "core/record/page_size.h"
#include "ringtrace/internal/write.h"

namespace ringtrace::internal {
namespace {

// A ring that is this full is read without delay.
constexpr double kUrgentFill = 0.125;
// A host that has had no span for this long has no use for the records.
constexpr int64_t kRestAfterNs = 1'000'000'000;

size_t LeastRingBytes() { return std::max<size_t>(16384, PageBytes()); }

// What the kernel lets a user lock by default, for each core and for a process.
size_t LockableBytes() {
  constexpr rlim_t kBytesForEachCore = rlim_t{512} << 10;
  constexpr rlim_t kMost = Watcher::kMaxLockedBytes;
  rlimit limit = {};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  const auto cores =
      static_cast<rlim_t>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
  return static_cast<size_t>(std::min(
      kMost, std::min(limit.rlim_cur, kMost) + cores * kBytesForEachCore));
}

bool IsAlive(uint32_t tid) {
  return syscall(SYS_tgkill, getpid(), tid, 0) == 0;
}

uint64_t CountThreads() {
  struct stat folder = {};
  return stat("/proc/self/task", &folder) == 0 ? folder.st_nlink : 0;
}

// Older ones would report every preemption as a wait.
bool KernelMarksPreemptions() {
  utsname system = {};
  return uname(&system) == 0 && strverscmp(system.release, "4.17") >= 0;
}

// Summed over records, the low half is the number of spans that they leave
// open, and the high half shows whether a thread has come. So the loop has no
// branch.
constexpr std::array<uint64_t, size_t{1} << kKindBits> kWeights = [] {
  std::array<uint64_t, size_t{1} << kKindBits> weights = {};
  for (const Kind begin : {Kind::kScope, Kind::kOp, Kind::kRun,
                           Kind::kOpenScope, Kind::kOpenOp, Kind::kOpenRun}) {
    weights[static_cast<size_t>(begin)] = 1;
  }
  for (const Kind end : {Kind::kEnd, Kind::kClose}) {
    weights[static_cast<size_t>(end)] = ~uint64_t{0};
  }
  weights[static_cast<size_t>(Kind::kThread)] = uint64_t{1} << 32;
  return weights;
}();

}  // namespace

std::string Watcher::Refusal() {
  if (Filtered()) {
    return status_.Number("Seccomp:")
               ? "this process has a seccomp filter, which might kill it for "
                 "asking"
               : "without /proc it is unknown whether asking is safe";
  }
  if (!KernelMarksPreemptions()) return "they need Linux 4.17";
  // The kernel checks the permission before it looks for the thread.
  constexpr uint32_t kNoSuchThread = INT32_MAX;
  const int error = KernelRing().Open(kNoSuchThread, LeastRingBytes(), false);
  return error == ESRCH
             ? ""
             : absl::StrCat("the kernel refused perf_event_open (",
                            std::generic_category().message(error), ")");
}

bool Watcher::Start() {
  bytes_left_ = all_bytes_ = LockableBytes();
  own_tid_ = static_cast<uint32_t>(syscall(SYS_gettid));
  unwatched_ = {own_tid_};
  if (Filtered() || OpenNew(false) != 0) return false;

  // Emulators may accept the call and record nothing, and in a time namespace
  // the records would be on another clock.
  KernelRing& ring = watches_.at(own_tid_)->ring;
  std::vector<KernelEvent> trial;
  for (int nap = 0; nap < 10 && trial.empty(); ++nap) {
    Nap(100'000);
    ring.Read(trial);
  }
  needed_ns_ = KernelNowNs();
  return !trial.empty() && trial.back().ns <= needed_ns_;
}

bool Watcher::Filtered() {
  return recording_.settings.kernel_records != KernelRecords::kAlways &&
         status_.Number("Seccomp:") != 0U;
}

bool Watcher::HasWork() const {
  const auto asks = [](const std::atomic<int>& seat) {
    return seat.load(std::memory_order_relaxed) > 0;
  };
  const auto urgent = [](const auto& entry) {
    return entry.second->ring.Fill() >= kUrgentFill;
  };
  return absl::c_any_of(recording_.watch_seats, asks) ||
         absl::c_any_of(watches_, urgent) || CountThreads() != threads_;
}

// Each ring gets a share of what is left, so that a few threads have large ones
// and many have at least small ones. Workers leave a quarter to the recorders.
int Watcher::Open(uint32_t tid, bool recorder, Watch& watch) {
  const size_t least = LeastRingBytes();
  if (!HasRoomFor(recorder || tid == own_tid_)) return ENOMEM;
  // It may have ended, and its number have gone to a stranger.
  if (!IsAlive(tid)) return ESRCH;
  watch.name = ReadThreadName(tid);
  // The threads that the flusher starts have its name.
  const bool own = watch.own =
      tid == own_tid_ ||
      (!recorder && watch.name.data() == absl::string_view(kOwnThreadName));
  const size_t share = absl::bit_floor(bytes_left_ / (recorder ? 6 : 12));
  // The user's other processes may have locked some.
  int error = ENOMEM;
  for (size_t bytes = own ? least : std::max(share, least);
       error == ENOMEM && bytes >= least; bytes /= 4) {
    error = watch.ring.Open(tid, bytes, !own);
  }
  if (error != 0) return error;
  bytes_left_ -= watch.ring.bytes() + PageBytes();
  watch.tid = tid;
  watch.recorder = recorder;
  return 0;
}

bool Watcher::HasRoomFor(bool recorder) const {
  return bytes_left_ >=
         (recorder ? 0 : all_bytes_ / 4) + LeastRingBytes() + PageBytes();
}

// All at once, since on crowded cores each new thread waits long for its turn.
// Returns the last error.
int Watcher::OpenNew(bool with_workers) {
  constexpr size_t kMostAtOnce = 16;
  constexpr size_t kMostListed = 4096;
  std::vector<std::unique_ptr<Watch>> fresh(kMostAtOnce);
  for (auto& watch : fresh) watch = std::make_unique<Watch>();
  listed_.resize(with_workers ? kMostListed : 0);
  size_t opened = 0;
  int error = EAGAIN;
  // Returns whether the thread need not be tried again.
  const auto open = [&](uint32_t tid, bool recorder) {
    const auto is_it = [tid](const auto& watch) { return watch->tid == tid; };
    if (watches_.count(tid) != 0 || absl::c_any_of(fresh, is_it)) return true;
    if (opened == kMostAtOnce || error == ENOMEM) return false;
    error = Open(tid, recorder && tid != own_tid_, *fresh[opened]);
    if (error == 0) ++opened;
    return error == 0 || error == ESRCH;
  };
  // The youngest first: older recorders may have ended by now, and a pool is
  // made for its model, after a program's other threads.
  WithOwnDescriptors([&] {
    SetRole(
        Role::kFlusher);  // The host may record in free, as this thread ends.
    for (auto tid = unwatched_.rbegin(); tid != unwatched_.rend(); ++tid) {
      if (open(*tid, true)) *tid = 0;
    }
    size_t left = with_workers ? ListThreads(absl::MakeSpan(listed_)) : 0;
    while (left > 0 && opened < kMostAtOnce && error != ENOMEM) {
      const uint32_t tid = listed_[--left];
      if (!absl::c_linear_search(unwatched_, tid)) open(tid, false);
    }
  });
  unwatched_.erase(std::remove(unwatched_.begin(), unwatched_.end(), 0),
                   unwatched_.end());
  has_news_ = opened == kMostAtOnce;  // There may be more.
  fresh.resize(opened);
  for (auto& watch : fresh) {
    events_.push_back(
        {watch->ring.since_ns(), KernelFact::kWatched, watch->tid});
    watches_[watch->tid] = std::move(watch);
  }
  return error;
}

void Watcher::Close(uint32_t tid) {
  const Watch& watch = *watches_.at(tid);
  if (watch.preempted) --preempted_recorders_;
  bytes_left_ += watch.ring.bytes() + PageBytes();
  watches_.erase(tid);
  has_news_ = true;  // There is room for another.
}

void Watcher::WatchNewThreads() {
  constexpr int64_t kSeatRestNs = 100'000'000;
  // However fast a host makes threads, a sweep spends little on them.
  constexpr int64_t kTimePerCost = 20;
  auto& seats = recording_.watch_seats;
  const int64_t now_ns = KernelNowNs();
  const bool frees_seats = now_ns >= free_seats_ns_;
  if (frees_seats) free_seats_ns_ = now_ns + kSeatRestNs;

  // Relaxed throughout: no data goes with a seat but its own value.
  uint32_t taken = 0;
  for (size_t i = 0; i < seats.size(); ++i) {
    const int seat = seats[i].load(std::memory_order_relaxed);
    if (seat > 0) {
      taken |= 1U << i;
      NoteRecorder(static_cast<uint32_t>(seat));
    } else if (seat == Recording::kClosedSeat && frees_seats) {
      seats[i].store(Recording::kFreeSeat, std::memory_order_relaxed);
    }
  }
  if (taken != 0 || now_ns >= look_again_ns_) {
    const bool changed = ThreadsMayHaveChanged(now_ns);
    if (changed) FindTheDead();
    const bool with_workers = changed && HasRoomFor(false);
    // A filter may have come since the start.
    if ((with_workers ||
         (changed && !unwatched_.empty() && HasRoomFor(true))) &&
        !Filtered()) {
      OpenNew(with_workers);
    }
    const int64_t cost_ns = KernelNowNs() - now_ns;
    look_again_ns_ = now_ns + std::min(kSeatRestNs, cost_ns * kTimePerCost);
  }
  for (size_t i = 0; i < seats.size(); ++i) {
    if ((taken >> i & 1) == 0) continue;
    seats[i].store(Recording::kClosedSeat, std::memory_order_relaxed);
  }
}

// One thread may end as another begins, so their number does not tell it all.
bool Watcher::ThreadsMayHaveChanged(int64_t now_ns) {
  constexpr int64_t kLookAnywayNs = 1'000'000'000;
  const uint64_t threads = CountThreads();
  if (threads == threads_ && !has_news_ &&
      (resting_ || now_ns - looked_ns_ < kLookAnywayNs)) {
    return false;
  }
  threads_ = threads;
  has_news_ = false;
  looked_ns_ = now_ns;
  return true;
}

// The end of a thread has no record if it came before the ring was mapped.
void Watcher::FindTheDead() {
  for (const auto& [tid, watch] : watches_) {
    if (!IsAlive(tid))
      events_.push_back({KernelNowNs(), KernelFact::kGone, tid});
  }
}

void Watcher::NoteRecorder(uint32_t tid) {
  constexpr size_t kMostUnwatched = 2 * kMaxRings;
  if (const auto known = watches_.find(tid); known != watches_.end()) {
    known->second->recorder = true;
    return;
  }
  if (unwatched_.size() >= kMostUnwatched) {
    absl::c_sort(unwatched_);
    const auto end = std::unique(unwatched_.begin(), unwatched_.end());
    unwatched_.erase(
        std::remove_if(unwatched_.begin(), end, std::not_fn(IsAlive)),
        unwatched_.end());
  }
  unwatched_.push_back(tid);
  has_news_ = true;
}

void Watcher::See(absl::Span<const Record> records) {
  seen_records_ = true;
  uint64_t sum = 0;
#pragma GCC unroll 4
  for (const Record& record : records) {
    sum += kWeights[static_cast<size_t>(record.kind())];
  }
  const auto opened = static_cast<int32_t>(sum);
  open_spans_ += opened;
  if (sum == static_cast<uint64_t>(int64_t{opened})) return;
  for (const Record& record : records) {
    if (record.kind() == Kind::kThread) NoteRecorder(record.arg);
  }
}

absl::Span<const Record> Watcher::Read(const ClockPair& from,
                                       const ClockPair& to) {
  fill_ = 0;
  for (auto& [tid, watch] : watches_) {
    const double fill = watch->ring.Fill();
    // Or the records of the flusher's own naps would keep ending its doze.
    const bool counts = !(resting_ && watch->own);
    if (counts && fill >= kUrgentFill) fill_ = std::max(fill_, fill);
    const size_t known = events_.size();
    watch->ring.Read(events_);
    // The record of its end may be among those that were lost.
    if (events_.size() > known && events_.back().fact == KernelFact::kWatched &&
        !IsAlive(tid)) {
      events_.back().fact = KernelFact::kGone;
    }
  }
  std::stable_sort(events_.begin(), events_.end(),
                   [](const auto& a, const auto& b) { return a.ns < b.ns; });

  records_.clear();
  if (std::exchange(seen_records_, false) || open_spans_ > 0) {
    needed_ns_ = to.ns;
  }
  const bool rests = to.ns - needed_ns_ >= kRestAfterNs;
  if (rests != std::exchange(resting_, rests)) {
    if (rests)
      records_.push_back(KernelRecord(from.ticks, KernelFact::kLost, 0));
    for (const auto& [tid, watch] : watches_) {
      if (!rests && watch->whole)
        Put(from.ticks, {0, KernelFact::kWatched, tid});
    }
  }

  // The inverse of the line along which the assembler turns ticks into time.
  const double ticks_per_ns = to.ns > from.ns && to.ticks > from.ticks
                                  ? static_cast<double>(to.ticks - from.ticks) /
                                        static_cast<double>(to.ns - from.ns)
                                  : 0;
  auto event = events_.begin();
  for (; event != events_.end() && event->ns <= to.ns; ++event) {
    const auto watch = watches_.find(event->tid);
    if (watch == watches_.end()) continue;
    if (Matters(*event, *watch->second) && !rests) {
      const auto ago_ns =
          static_cast<double>(to.ns - std::max(event->ns, from.ns));
      Put(to.ticks - static_cast<uint64_t>(ago_ns * ticks_per_ns), *event);
    }
    if (event->fact == KernelFact::kGone) Close(event->tid);
  }
  events_.erase(events_.begin(), event);
  return records_;
}

// A worker's switches say only who has a core, which matters only while a
// recorder is waiting for one.
bool Watcher::Matters(const KernelEvent& event, Watch& watch) {
  const KernelFact fact = event.fact;
  if (fact == KernelFact::kPageFault) return true;
  const bool preempted = watch.recorder && fact == KernelFact::kPreempted;
  if (std::exchange(watch.preempted, preempted)) --preempted_recorders_;
  if (preempted) ++preempted_recorders_;
  if (fact >= KernelFact::kOnCore) {
    return watch.recorder || preempted_recorders_ > 0;
  }
  // The flusher has no faults to lose, and losing a worker's costs every span.
  if (fact == KernelFact::kLost && watch.own) return false;
  watch.whole = fact == KernelFact::kWatched;
  return true;
}

void Watcher::Put(uint64_t ticks, const KernelEvent& event) {
  if (event.fact != KernelFact::kWatched) {
    const bool is_switch = event.fact >= KernelFact::kOnCore;
    return records_.push_back(
        KernelRecord(ticks, event.fact, event.tid, is_switch ? event.core : 0));
  }
  const Watch& watch = *watches_.at(event.tid);
  uint64_t name[2] = {};
  std::memcpy(name, watch.name.data(), sizeof(name));
  records_.insert(records_.end(), {KernelRecord(ticks, event.fact, event.tid,
                                                watch.recorder ? 1 : 0),
                                   More(name[0]), More(name[1])});
}

}  // namespace ringtrace::internal
