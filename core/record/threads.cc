#include "core/record/threads.h"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <exception>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "core/record/limits.h"
#include "core/record/registry.h"
#include "core/record/watch_request.h"
#include "ringtrace/internal/write.h"

namespace ringtrace::internal {

extern "C" {
uint32_t ringtrace_generation_v1 = kUndecided;
}

namespace {

// A thread takes over the ring of one that has ended without waiting for it to
// be read, so there are about as many rings as threads at once.
struct RingPool {
  std::shared_ptr<Recording> recording;
  std::vector<std::shared_ptr<Producer>> all;
};

// So many idle rings keep their memory.
constexpr size_t kEnoughIdle = 4;

// Guarded by ColdMutex.
RingPool* pool;
uint32_t last_generation;
pthread_key_t exit_key;
bool has_exit_key;

// Written under ColdMutex. Relaxed throughout: a thread checks again under the
// lock before it acts on them, or only counts a fault.
std::atomic<uint32_t> current_generation;
std::atomic<uint32_t> first_lease;

// Counts the times that a ring may have become available. A thread that got
// none need not take the lock to find none again, for as long as they are
// equal.
std::atomic<uint32_t> ring_chances;
std::atomic<uint32_t> out_of_rings_at;

// Relaxed: only the flusher of the current recording uses it.
std::atomic<int64_t> tended_ns;

std::atomic<bool> is_paused;

// What the library itself makes the host record is not the host's work.
bool InLibrary() { return HasRole(Role::kCold) || HasRole(Role::kFlusher); }

// Makes the published generation agree with `paused`. Sequentially consistent,
// so that of a racing Start and Pause one sees what the other has stored.
void PublishPause() {
  uint32_t old = 0;
  uint32_t wanted = 0;
  do {
    old = __atomic_load_n(&ringtrace_generation_v1, __ATOMIC_SEQ_CST);
    if (old == 0 || old == kUndecided) return;
    wanted = is_paused ? old | kSkippedBit : old & ~kSkippedBit;
  } while (!__atomic_compare_exchange_n(&ringtrace_generation_v1, &old, wanted,
                                        false, __ATOMIC_SEQ_CST,
                                        __ATOMIC_SEQ_CST) ||
           is_paused != ((wanted & kSkippedBit) != 0));
  if (wanted > old) process_faults.Add(Fault::kPaused);
}

void SetGeneration(uint32_t generation) {
  current_generation.store(generation, std::memory_order_relaxed);
  __atomic_store_n(&ringtrace_generation_v1, generation, __ATOMIC_SEQ_CST);
}

// Takes no lock: a host's fork handler may be waiting for this thread to end.
void ReturnToPool(Producer& producer) {
  const std::shared_ptr<Producer> last_share = std::move(producer.keep_alive);
  const bool usable = producer.ok();
  // Pairs with the acquire load in IsIdle.
  producer.user.store(0, std::memory_order_release);
  if (usable) ++ring_chances;
}

// Takes the thread's ring from it, if it has one.
void Detach(ColdSection& section) {
  if (!IsRing(section.cursor())) return;
  auto* producer = static_cast<Producer*>(section.cursor());
  section.cursor() = RoleCursor(Role::kHost);
  producer->Abandon();
  ReturnToPool(*producer);
}

// Runs after the destructors of thread_local objects. A later key's destructor
// that records sets the key again, and so brings this back.
void OnThreadExit(void* /*value*/) {
  ColdSection section;
  Detach(section);
}

// A thread that records after the last of those destructors, as in a hook on
// free, ends with its ring.
void ReclaimFromTheDead() {
  for (const auto& producer : pool->all) {
    const int user = producer->user.load(std::memory_order_relaxed);
    if (user != 0 && syscall(SYS_tgkill, getpid(), user, 0) != 0 &&
        errno == ESRCH && producer->user.load(std::memory_order_acquire) != 0) {
      ReturnToPool(*producer);
    }
  }
}

bool IsIdle(const Producer& producer) {
  // Pairs with the release store in ReturnToPool.
  return producer.user.load(std::memory_order_acquire) == 0;
}

// The idle ring with most room, of those that have their memory, unless a fresh
// one would serve better.
std::shared_ptr<Producer> FindIdle() {
  constexpr size_t kReclaimEvery = 16;
  if (pool->all.size() % kReclaimEvery == 0) ReclaimFromTheDead();
  std::shared_ptr<Producer> best;
  size_t idle = 0;
  bool can_grow = pool->all.size() < kMaxRings;
  for (const auto& producer : pool->all) {
    if (!IsIdle(*producer)) continue;
    if (!producer->ok()) {
      can_grow = true;
      continue;
    }
    ++idle;
    producer->ForgetReservations();
    if (best == nullptr || producer->room > best->room) best = producer;
  }
  if (best != nullptr && idle < kEnoughIdle && can_grow &&
      best->room < static_cast<int32_t>(best->capacity() / 2)) {
    return nullptr;
  }
  return best;
}

// A ring whose memory was given back.
std::shared_ptr<Producer> FindReleased() {
  for (const auto& producer : pool->all) {
    if (IsIdle(*producer) && !producer->ok()) return producer;
  }
  return nullptr;
}

Producer* Claim(const std::shared_ptr<Producer>& producer) {
  producer->keep_alive = producer;
  producer->idle_since_ns.reset();
  producer->user = static_cast<int>(syscall(SYS_gettid));
  return producer.get();
}

// In a store, the Producer lies in the file too, since it holds the positions.
// It has a mapping of its own, which outlasts that of the slots. Null on
// failure.
std::shared_ptr<Producer> MakeRingIn(
    Ring::File file, const std::shared_ptr<Recording>& recording,
    uint32_t generation, RingStore::Label*& label) {
  static_assert(RingStore::kProducerAt + sizeof(Producer) <=
                RingStore::kProducerEnd);
  const auto unmap = [](char* start) {
    munmap(start, RingStore::kProducerEnd);
  };
  std::unique_ptr<char, decltype(unmap)> start(
      static_cast<char*>(
          file.store->Map(file.number, 0, RingStore::kProducerEnd, nullptr)),
      unmap);
  if (start == nullptr) return nullptr;
  auto* const producer = new (start.get() + RingStore::kProducerAt)
      Producer(recording, generation, file);
  char* const memory = start.release();
  std::shared_ptr<Producer> made(producer, [memory, unmap](Producer* mapped) {
    mapped->~Producer();
    unmap(memory);
  });
  if (!made->ok()) return nullptr;
  label = new (memory) RingStore::Label{};
  return made;
}

// If the store fails, the ring goes to ordinary memory.
std::shared_ptr<Producer> MakeRing(const std::shared_ptr<Recording>& recording,
                                   uint32_t generation,
                                   RingStore::Label*& label) {
  if (RingStore* const store = recording->settings.store.get()) {
    const Ring::File file = {store, store->NewFile()};
    try {
      if (auto made = MakeRingIn(file, recording, generation, label)) {
        return made;
      }
    } catch (const std::bad_alloc&) {
      // As any other failure.
    }
    store->Delete(file.number);
  }
  return std::make_shared<Producer>(recording, generation);
}

// The host's leak checker does not look into a mapping, and would take what
// only a mapped Producer points to for lost. Needs ColdMutex.
void ShowToLeakCheckers(const std::shared_ptr<Producer>& producer) {
  using Seen = std::pair<std::weak_ptr<Producer>, std::weak_ptr<Recording>>;
  static std::vector<Seen>* seen;
  if (seen == nullptr) seen = new std::vector<Seen>;
  const auto gone = [](const Seen& old) { return old.first.expired(); };
  seen->erase(std::remove_if(seen->begin(), seen->end(), gone), seen->end());
  seen->emplace_back(producer, pool->recording);
}

Producer* TakeOrMakeRing(uint32_t generation) {
  std::unique_lock lock(ColdMutex());
  if (!IsCurrentGeneration(generation)) return nullptr;
  if (const auto idle = FindIdle()) return Claim(idle);
  // Touching the pages takes a millisecond, which others need not wait for.
  if (const auto released = FindReleased()) {
    Claim(released);
    lock.unlock();
    released->MapSlots();
    if (released->ok()) return released.get();
    ReturnToPool(*released);
    lock.lock();
    if (!IsCurrentGeneration(generation)) return nullptr;
  }
  if (pool->all.size() < kMaxRings) {
    const std::shared_ptr<Recording> recording = pool->recording;
    lock.unlock();
    RingStore::Label* label = nullptr;
    const auto made = MakeRing(recording, generation, label);
    lock.lock();
    if (!IsCurrentGeneration(generation)) return nullptr;
    if (label != nullptr) ShowToLeakCheckers(made);
    const auto number =
        kKernelRing + 1 + static_cast<uint32_t>(pool->all.size());
    if (made->ok() && pool->all.size() < kMaxRings &&
        recording->mailbox.Post({made.get(), 0, number})) {
      if (label != nullptr) {
        RingStore::Label whole = made->LabelFrom(label);
        whole.number = number;
        // Last, since it says that the others are there.
        const uint32_t tail_at = std::exchange(whole.tail_at, 0);
        *label = whole;
        __atomic_store_n(&label->tail_at, tail_at, __ATOMIC_RELEASE);
      }
      pool->all.push_back(made);  // Its capacity is reserved.
      return Claim(made);
    }
  }
  return nullptr;
}

// A ring is released once it has been free and drained for a while, so that a
// host which starts threads for each request does not map them each time.
void ReleaseIdleRings(int64_t now_ns) {
  constexpr int64_t kIdleNs = 1'000'000'000;
  // Each takes a moment, in which the other rings are not swept.
  constexpr size_t kMostAtOnce = 64;
  std::array<Producer*, kMostAtOnce> chosen = {};
  size_t count = 0;
  const ColdSection section;
  std::unique_lock lock(ColdMutex());
  if (pool == nullptr) return;
  size_t idle = 0;
  for (const auto& producer : pool->all) {
    if (count == chosen.size()) break;
    if (!IsIdle(*producer) || !producer->ok()) continue;
    producer->Refill();
    if (!producer->drained()) continue;
    if (!producer->idle_since_ns) producer->idle_since_ns = now_ns;
    if (++idle > kEnoughIdle && now_ns - *producer->idle_since_ns >= kIdleNs) {
      chosen[count++] = Claim(producer);
    }
  }
  lock.unlock();
  for (size_t i = 0; i < count; ++i) {
    chosen[i]->ReleaseSlots();
    ReturnToPool(*chosen[i]);
  }
}

bool OutOfRings() { return out_of_rings_at == ring_chances; }

void WatchForThreadExit() {
  const std::lock_guard lock(ColdMutex());
  if (has_exit_key) pthread_setspecific(exit_key, &exit_key);
}

std::shared_ptr<Recording> RecordingOf(uint32_t generation) {
  const std::lock_guard lock(ColdMutex());
  return IsCurrentGeneration(generation) ? pool->recording : nullptr;
}

Producer* Attach(uint32_t generation) {
  constexpr int64_t kWatchWaitNs = 2'000'000;
  ColdSection section;
  Detach(section);
  section.cursor() = RoleCursor(Role::kHost);
  const uint32_t chances = ring_chances;
  Producer* producer = nullptr;
  try {
    if (const auto recording = RecordingOf(generation)) {
      // The flusher answers while this thread touches the pages of its ring.
      const WatchRequest request(*recording);
      producer = TakeOrMakeRing(generation);
      request.Await(kWatchWaitNs);
    }
  } catch (const std::exception&) {
    // Without memory there is no ring, which the caller counts.
  }
  if (producer == nullptr) {
    // That a recording has ended says nothing about the next one's rings.
    if (!IsCurrentGeneration(generation)) return nullptr;
    out_of_rings_at = chances;
    section.cursor() = RoleCursor(Role::kRefused);
    return nullptr;
  }
  WatchForThreadExit();
  // A lease that was taken after the next Start would pass for one of its own.
  if (!producer->Adopt() || !IsCurrentGeneration(generation)) {
    ReturnToPool(*producer);
    return nullptr;
  }
  section.cursor() = producer;
  return producer;
}

}  // namespace

void Activate(std::shared_ptr<Recording> recording) {
  auto fresh = std::make_unique<RingPool>();
  fresh->all.reserve(kMaxRings);
  fresh->recording = std::move(recording);

  std::unique_lock lock(ColdMutex());
  const RecordingSettings& settings = fresh->recording->settings;
  if (settings.one_run_in > 1) Registry::Get().ResetRunCounts();
  Registry::Get().OpenLog(settings.clock.ticks, settings.store);
  const UnstoredChanges alive = Registry::Get().TakeUnstored();
  if (!has_exit_key) {
    has_exit_key = pthread_key_create(&exit_key, OnThreadExit) == 0;
  }
  pool = fresh.release();
  first_lease.store(NewLease(), std::memory_order_relaxed);
  ++ring_chances;
  last_generation = last_generation % (kSkippedBit - 1) + 1;
  SetGeneration(last_generation);
  PublishPause();
  lock.unlock();
  alive.Store();
}

void TendRings(int64_t now_ns) {
  constexpr int64_t kPeriodNs = 100'000'000;
  const int64_t since_ns = now_ns - tended_ns.load(std::memory_order_relaxed);
  if (since_ns >= 0 && since_ns < kPeriodNs) return;
  tended_ns.store(now_ns, std::memory_order_relaxed);
  ReleaseIdleRings(now_ns);
  ++ring_chances;  // There may be memory again.
}

void KeepUpWithSessions() {
  constexpr int64_t kNapNs = 200'000;
  if (InLibrary() || HasRole(Role::kListener)) return;
  const ColdSection section;
  for (ListenerTimeout timeout(/*limit_ns=*/200'000'000);; Nap(kNapNs)) {
    const std::lock_guard lock(ColdMutex());
    if (pool == nullptr || Registry::Get().stale() < kMaxStaleDefinitions / 8)
      return;
    Recording& recording = *pool->recording;
    recording.mailbox.Wake();
    if (!recording.settings.block || recording.stopped || timeout.Expired() ||
        Registry::Get().stale() < kMaxStaleDefinitions / 2) {
      return;
    }
  }
}

void SetPaused(bool paused) {
  is_paused = paused;
  PublishPause();
}

void Deactivate() {
  const std::lock_guard lock(ColdMutex());
  SetGeneration(0);
  first_lease.store(NewLease(), std::memory_order_relaxed);
}

void ReleaseRings() {
  std::unique_ptr<RingPool> old;  // Unmapped after the lock is released.
  const std::lock_guard lock(ColdMutex());
  if (pool == nullptr) return;
  ReclaimFromTheDead();
  old.reset(std::exchange(pool, nullptr));
  Registry::Get().CloseLog();
}

void AbandonRecordingInChild(bool resume) {
  const bool undecided = resume || Generation() == kUndecided;
  if (pool != nullptr) Registry::Get().EndLog();
  LeakOnPurpose(std::exchange(pool, nullptr));
  FaultCounts parents;
  process_faults.MoveTo(parents);
  SetGeneration(0);
  if (undecided) ringtrace_generation_v1 = kUndecided;
}

void StopWatchingThreads() {
  const std::lock_guard lock(ColdMutex());
  if (std::exchange(has_exit_key, false)) pthread_key_delete(exit_key);
}

Producer* NewProducerFor(uint32_t generation, Fault loss) {
  if (!IsCurrentGeneration(generation) || InLibrary()) return nullptr;
  if (!HasRole(Role::kListener)) {
    if (!HasRole(Role::kRefused) || !OutOfRings()) {
      if (Producer* const producer = Attach(generation)) return producer;
      if (!IsCurrentGeneration(generation)) return nullptr;
    }
    if (HasRole(Role::kRefused)) CountFault(Fault::kThreadLimit);
  }
  CountFault(loss);
  return nullptr;
}

void CountFault(Fault fault) {
  const uint32_t generation =
      current_generation.load(std::memory_order_relaxed);
  if (generation == 0 || InLibrary()) return;
  Producer* const producer = OwnProducer();
  if (producer != nullptr && producer->own_generation() == generation) {
    producer->Count(fault);
  } else {
    process_faults.Add(fault);
  }
}

bool IsCurrentGeneration(uint32_t generation) {
  return generation != 0 &&
         generation == current_generation.load(std::memory_order_relaxed);
}

bool IsCurrentLease(uint32_t lease) {
  return static_cast<int32_t>(lease -
                              first_lease.load(std::memory_order_relaxed)) >= 0;
}

}  // namespace ringtrace::internal
