#include "core/flush/flusher.h"

#include <sched.h>

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <csignal>
#include <exception>
#include <limits>
#include <new>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/flush/own_cores.h"
#include "core/flush/pace.h"
#include "core/record/cold_section.h"
#include "core/record/threads.h"
#include "core/record/watch_request.h"
#include "core/system/process_watch.h"

namespace ringtrace::internal {
namespace {

constexpr uint64_t kLastAnswer = std::numeric_limits<uint64_t>::max();
constexpr size_t kLeastBacklogBytes = size_t{1} << 20;

// A new thread takes after the one that made it, which may be a real-time
// inference thread, with floating-point traps on.
void ShedInheritance() {
  pthread_setname_np(pthread_self(), kOwnThreadName);
  const int policy = sched_getscheduler(0);
  if (policy == SCHED_FIFO || policy == SCHED_RR) {
    const sched_param normal = {};
    sched_setscheduler(0, SCHED_OTHER, &normal);
  }
  std::fesetenv(FE_DFL_ENV);
}

}  // namespace

Flusher::Flusher(const RecordingSettings& settings, int64_t refresh_ns,
                 RecordSink& sink, Problems& problems)
    : recording_(std::make_shared<Recording>(settings)),
      refresh_ns_(refresh_ns),
      sink_(sink),
      problems_(problems),
      backlog_(sink, std::max(kLeastBacklogBytes,
                              settings.ring_slots * sizeof(Record))),
      sweeper_(*recording_, backlog_) {}

bool Flusher::Start() {
  if (recording_->settings.kernel_records != KernelRecords::kNever) {
    for (std::atomic<int>& seat : recording_->watch_seats) {
      seat = Recording::kFreeSeat;
    }
  }
  Activate(recording_);
  const int error = Launch();
  running_ = error == 0;
  if (running_) {
    // A process that dies next should leave files that can be read.
    constexpr int64_t kLimitNs = 100'000'000;
    const int64_t begin_ns = MonotonicNs();
    while (!begun_ && !finished_ && MonotonicNs() - begin_ns < kLimitNs)
      Nap(50'000);
    return true;
  }
  Deactivate();
  recording_->stopped = true;
  ReleaseRings();
  problems_.Report(absl::StrCat("cannot start the flusher thread: ",
                                std::generic_category().message(error)));
  return false;
}

void Flusher::AwaitWatch() {
  constexpr int64_t kLimitNs = 100'000'000;
  if (running_) WatchRequest(*recording_).Await(kLimitNs);
}

bool Flusher::Call(std::function<void()> task) {
  if (!running_) return false;
  {
    const std::lock_guard lock(mutex_);
    task_ = std::move(task);
    task_request_ = ++requests_;
  }
  if (!recording_->mailbox.Post({nullptr, requests_})) throw std::bad_alloc();
  recording_->mailbox.Wake();
  return Await(requests_);
}

void Flusher::NoteStopTime() {
  if (!recording_->stopped)
    recording_->stop_ticks = recording_->settings.clock.ticks();
}

bool Flusher::Stop() {
  if (!running_) return true;
  NoteStopTime();
  Deactivate();
  recording_->stopped = true;
  recording_->mailbox.Wake();
  if (!Await(kLastAnswer)) return false;
  running_ = false;
  pthread_join(thread_, nullptr);
  ReleaseRings();
  return true;
}

bool Flusher::StopWithoutLocks() {
  constexpr int64_t kLimitNs = 3'000'000'000;
  constexpr int64_t kLookEveryNs = 1'000'000;
  NoteStopTime();
  recording_->stopped = true;
  recording_->mailbox.Wake();
  const int64_t begin_ns = MonotonicNs();
  while (running_ && !finished_) {
    if (MonotonicNs() - begin_ns > kLimitNs) return false;
    Nap(kLookEveryNs);
  }
  return true;
}

bool Flusher::Await(uint64_t request) {
  constexpr std::chrono::milliseconds kLookEvery(100);
  std::unique_lock lock(mutex_);
  while (!answered_.wait_for(lock, kLookEvery,
                             [&] { return last_answered_ >= request; })) {
    if (listener_timeout_.Expired()) return false;
  }
  return true;
}

int Flusher::Launch() {
  // With every signal blocked, the host's are never delivered to this thread,
  // and a failed write returns an error where it would end the process.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const auto main = [](void* self) -> void* {
    static_cast<Flusher*>(self)->Main();
    return nullptr;
  };
  const int error = pthread_create(&thread_, nullptr, main, this);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return error;
}

void Flusher::Main() {
  SetRole(Role::kFlusher);
  ShedInheritance();
  PrepareToThrow();
  try {
    SweepUntilStopped();
  } catch (const std::exception& error) {
    problems_.ReportFailure(error);
    SaveWhatWasDelivered();
  }
  backlog_.EndThread();
  finished_ = true;
  {
    const ColdSection section;
    Deactivate();
  }
  recording_->stopped = true;
  Answer(kLastAnswer);
}

// With a backlog, it may be only this thread that has failed. The reports then
// stay marked as incomplete, since part of a sweep is lost.
void Flusher::SaveWhatWasDelivered() {
  if (!backlog_.has_thread()) return;
  try {
    backlog_.AwaitIdle();
    backlog_.OnCheckpoint(Checkpoint::kRefresh);
  } catch (const std::exception&) {
    return;  // The first failure has been reported.
  }
}

void Flusher::Begin() {
  const RecordingSettings& settings = recording_->settings;
  if (!MoveToOwnCores(settings.flusher_cores)) {
    problems_.Mention(absl::StrCat(
        "RINGTRACE_FLUSHER_CORES is \"", settings.flusher_cores,
        "\", but the process may use none of those; using the default"));
  }
  sweeper_.Begin();
  sink_.OnCheckpoint(Checkpoint::kTick);
  begun_ = true;
  refresh_at_ns_ = MonotonicNs() + refresh_ns_;
  // A host that would rather wait than lose an event has no use for a backlog.
  // A black box must have seen a record before its slot is used again, or it
  // would name the wrong spans as open.
  if (!settings.block && settings.store == nullptr) backlog_.StartThread();
  sweeper_.StartWatching();
}

void Flusher::SweepUntilStopped() {
  constexpr int64_t kLookForRoomNs = 500'000;
  Begin();
  ProcessWatch watch;
  const auto read = [&] { return watch.Read(backlog_.has_thread() ? 2 : 1); };
  ProcessWatch::State state = read();
  uint64_t served = 0;
  // A black box is wanted for the end of a long silent op, above all.
  const RecordingSettings& settings = recording_->settings;
  Pace pace(settings.ring_slots, /*may_doze=*/settings.store == nullptr,
            MonotonicNs());
  for (bool has_room = true; !state.deserted;) {
    recording_->mailbox.Wait(has_room ? pace.pause_ns() : kLookForRoomNs);
    if (recording_->stopped) break;
    has_room = backlog_.HasRoom();
    if (!has_room) continue;
    const int64_t now_ns = MonotonicNs();
    const bool tick = pace.TakeTick(now_ns);
    if (!tick && pace.dozing() && !sweeper_.HasWork()) continue;
    if (tick) state = read();
    sweeper_.NoteSecondThread(backlog_.SettledFaults());
    pace.Swept(now_ns, sweeper_.SweepOnce(std::exchange(state.rss_kb, 0)));

    if (sweeper_.request() > served) {
      served = sweeper_.request();
      sweeper_.SweepThrough(read().rss_kb);
      backlog_.Post([this, served] { Serve(served); });
    }
    if (tick) backlog_.Post([this] { Tick(); });
  }
  backlog_.AwaitIdle();
  sweeper_.NoteSecondThread(backlog_.SettledFaults());
  sweeper_.SweepThrough(read().rss_kb);
  backlog_.OnCheckpoint(Checkpoint::kFinal);
  backlog_.AwaitIdle();
}

void Flusher::Tick() {
  const bool refresh =
      refresh_ns_ > 0 && MonotonicNs() >= refresh_at_ns_ && sink_.IsStale();
  sink_.OnCheckpoint(refresh ? Checkpoint::kRefresh : Checkpoint::kTick);
  if (refresh) refresh_at_ns_ = MonotonicNs() + refresh_ns_;
}

void Flusher::Serve(uint64_t request) {
  std::function<void()> task;
  {
    const std::lock_guard lock(mutex_);
    // After a wait that was given up, the task may be that of a later request.
    if (request == task_request_) task.swap(task_);
  }
  if (task) task();
  Answer(request);
}

void Flusher::Answer(uint64_t request) {
  const std::lock_guard lock(mutex_);
  last_answered_ = request;
  answered_.notify_all();
}

}  // namespace ringtrace::internal
