#include "tools/attach/onnxruntime/model.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <ctime>
#include <mutex>
#include <utility>

#include "ringtrace/control.h"
#include "ringtrace/macros.h"
#include "tools/attach/host.h"
#include "tools/attach/onnxruntime/lock.h"

namespace ringtrace::attach::onnx {
namespace {

using namespace std::string_view_literals;  // NOLINT(google-build-using-*)

constexpr int64_t kMs = 1'000'000;
constexpr int kOldestKnown = 16;
constexpr int kNewestKnown = 30;

int64_t Now(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time = {};
  clock_gettime(clock, &time);
  return int64_t{time.tv_sec} * 1000 * kMs + time.tv_nsec;
}

int64_t Tid() { return syscall(SYS_gettid); }

int64_t Switches() {
  rusage usage = {};
  getrusage(RUSAGE_THREAD, &usage);
  return int64_t{usage.ru_nvcsw} + usage.ru_nivcsw;
}

// By the coarse clock. 0 until the thread has run a model that has a pool.
thread_local int64_t swept_ns = 0;

bool IsTimeToSweep() {
  const int64_t now_ns = Now(CLOCK_MONOTONIC_COARSE);
  if (swept_ns == 0) swept_ns = now_ns;
  if (now_ns - swept_ns < 1000 * kMs) return false;
  swept_ns = now_ns;
  return true;
}

bool ShowsPool(const std::string& profile) {
  return profile.find("\"main_thread\"") != profile.npos;
}

void NoteMissingRun() {
  Note("some runs were missing from ONNX Runtime's profile, and have no ops");
}

// Spans that are reported after this and began before it go on a track beside
// this thread's. There they get the kernel's figures only if they `ran_here`.
void LeaveOwnTrack() { End(Begin(Name("onnxruntime profile"))); }

// The kernel is asked to watch a thread from its first event, and a run that is
// reported afterwards would be too late for that.
void AnnounceThread() {
  thread_local int64_t announced_tid = 0;  // A fork changes it.
  if (std::exchange(announced_tid, Tid()) == Tid()) return;
  RINGTRACE_INSTANT("onnxruntime profile");
}

// `model_run` may be null.
void Report(Graph& graph, Detail detail, int64_t begin_ns, int64_t end_ns,
            const std::vector<Event>& events, const Event* model_run,
            int64_t zero_ns, bool ran_here) {
  const Token token = FinishedRun(graph.subgraph(), begin_ns, end_ns);
  if (ran_here)
    internal::PutRunFact(internal::Raw::Of(token), internal::RunFact::kRanHere);
  SetDetail(token.run(), model_run != nullptr ? detail : Detail::kSlowed);
  if (model_run != nullptr && IsRecorded(token)) {
    zero_ns = std::max(std::min(zero_ns, end_ns - model_run->end_ns),
                       begin_ns - model_run->begin_ns);
    Guarded([&] { graph.Report(events, *model_run, token.run(), zero_ns); });
  }
  End(token);
}

}  // namespace

int MinorOf(std::string_view release) {
  int minor = 0;
  if (release.substr(0, 2) == "1.")
    std::from_chars(release.data() + 2, release.data() + release.size(), minor);
  return minor;
}

bool WantsOps(std::string_view release) {
  if (PaceAskedFor() == Pace::kNone) return false;
  const int minor = MinorOf(release);
  if (minor < kOldestKnown || minor > kNewestKnown) {
    Note("ONNX Runtime " + std::string(release) +
         " gets runs but no ops: the known releases are 1." +
         std::to_string(kOldestKnown) + " to 1." +
         std::to_string(kNewestKnown));
    return false;
  }
  const char* const variable = std::getenv("ORT_LOAD_CONFIG_FROM_MODEL");
  if (variable != nullptr && variable == "1"sv) {
    Note(
        "ONNX Runtime gets runs but no ops while its models set their own "
        "options, by ORT_LOAD_CONFIG_FROM_MODEL");
    return false;
  }
  return true;
}

// y = RandomUniform(shape=[1], seed=1), which cannot be folded away.
const std::string_view Model::kSweeper =
    "\010\007B\002\020\015\072\100\012\060\022\001y\042\015RandomUniform"
    "\052\014\012\005shape\100\001\240\001\007\052\016\012\004seed\025\000"
    "\000\200\077\240\001\001\022\001gb\011\012\001y\022\004\012\002\010"
    "\001"sv;

Runs* Model::RunsAt(const internal::InputShapes& inputs) noexcept {
  Runs* runs = classes_.Find(inputs);
  if (runs != nullptr) return runs;
  const auto make = [this](const internal::ShapeClass& added) {
    const Subgraph subgraph = added.suffix.empty()
                                  ? main_
                                  : session_.AddSubgraph("main" + added.suffix);
    return Runs{{session_, subgraph, added}};
  };
  Guarded([&] {
    const std::lock_guard lock(TheLock());
    runs = &classes_.Get(inputs, make);
  });
  return runs;
}

const char* Model::Begin(Call& call, Kind kind,
                         const internal::InputShapes& inputs) noexcept {
  call = {};
  if (IsRecording() && !IsProgramsOwnRun()) call.runs = RunsAt(inputs);
  // Pairs with the release store in ReportWindow.
  call.in_window = window_.load(std::memory_order_acquire) != Window::kClosed &&
                   EnterWindow();
  if (call.in_window) {
    if (call.runs != nullptr) AnnounceThread();
    call.begin_ns = Now();
    return nullptr;
  }
  if (call.runs == nullptr) return nullptr;
  if (paced_ && kind == Kind::kAsync)
    Note("from ONNX Runtime 1.25 on, asynchronous runs have no ops");
  // Pairs with the release store in End.
  if (paced_ && kind != Kind::kAsync &&
      !pacer_is_held_.exchange(true, std::memory_order_acquire)) {
    call.paced_since_ns = Now();
    if (runs_to_skip_ > 0) {
      --runs_to_skip_;
    } else {
      call.detail = pacer_.Next(call.runs->pace);
    }
  }
  if (call.detail == Detail::kNone) {
    BeginUndetailed(call, kind);
    return nullptr;
  }
  AnnounceThread();
  const int64_t since_ns = Now();
  if (!Guarded([this] { file_ = std::make_unique<ProfileFile>(); }) ||
      file_->prefix() == nullptr) {
    Declined(call);
    return nullptr;
  }
  // The runtime makes a file, which takes about as long as our folder did, and
  // then starts its clock. It does not say when that was.
  const int64_t took_ns = Now() - since_ns;
  lead_ns_ = lead_ns_ == 0 ? took_ns : std::min(took_ns, lead_ns_ * 5 / 4);
  return file_->prefix();
}

void Model::BeginUndetailed(Call& call, Kind kind) {
  // A run that stayed open on this thread would seem to hold its later ones.
  call.is_live = kind != Kind::kAsync;
  if (call.is_live) {
    call.token = ringtrace::Begin(call.runs->graph.subgraph());
    SetDetail(call.token.run(), Detail::kNone);
  } else {
    call.begin_ns = Now();
  }
}

void Model::Profiling(Call& call) noexcept {
  call.switches = Switches();
  call.begin_ns = Now();
}

void Model::Declined(Call& call) noexcept {
  file_.reset();
  runs_to_skip_ = 1000;  // The next would most likely fail too.
  call.detail = Detail::kNone;
  BeginUndetailed(call, Kind::kSync);
}

Model::Chore Model::End(const Call& call, bool succeeded) noexcept {
  if (call.in_window)
    return LeaveWindow(call, succeeded) ? Chore::kEndProfile : Chore::kNone;
  if (call.is_live) {
    ringtrace::End(call.token);
  } else if (call.runs != nullptr && call.detail != Detail::kNone) {
    Guarded([&] { ReportProfiled(call, succeeded); });
    file_.reset();
  } else if (call.runs != nullptr) {
    const Token token =
        FinishedRun(call.runs->graph.subgraph(), call.begin_ns, Now());
    SetDetail(token.run(), Detail::kNone);
    ringtrace::End(token);
  }
  if (call.paced_since_ns != 0) {
    // A call that the runtime refuses is over at once, and says nothing.
    if (succeeded)
      pacer_.Ended(call.runs->pace, call.detail, Now() - call.paced_since_ns);
    pacer_is_held_.store(false, std::memory_order_release);
  }
  // Relaxed: it carries no other data.
  return has_pool_.load(std::memory_order_relaxed) && IsTimeToSweep()
             ? Chore::kSweep
             : Chore::kNone;
}

// The run ends with its model_run. Writing and reading the file are our cost,
// and would otherwise seem to be the model's time between ops.
void Model::ReportProfiled(const Call& call, bool succeeded) {
  int64_t end_ns = Now();
  const bool switched = Switches() != call.switches;
  file_->Take();
  const std::string text = file_->Read();
  if (ShowsPool(text)) {
    has_pool_.store(true, std::memory_order_relaxed);
    swept_ns = 0;
  }
  const std::vector<Event> events = ScanProfile(text);
  const auto found = std::find_if(
      events.begin(), events.end(),
      [](const Event& event) { return event.role == Event::Role::kModelRun; });
  const Event* const model_run = found != events.end() ? &*found : nullptr;
  if (model_run != nullptr) {
    // If the thread lost much time outside model_run, that may have been before
    // it or after. The ops then cannot be placed among the kernel's records.
    const int64_t slack_ns = end_ns - call.begin_ns - model_run->end_ns;
    if (switched && slack_ns > least_slack_ns_ * 2 + kMs / 4) LeaveOwnTrack();
    if (least_slack_ns_ == 0 || slack_ns < least_slack_ns_)
      least_slack_ns_ = slack_ns;
    end_ns = std::min(end_ns, call.begin_ns + lead_ns_ + model_run->end_ns);
  } else if (succeeded) {
    NoteMissingRun();
  }
  Report(call.runs->graph, call.detail, call.begin_ns, end_ns, events,
         model_run, call.begin_ns + lead_ns_, /*ran_here=*/false);
}

void Model::OpenWindow(std::unique_ptr<ProfileFile> file, uint64_t start_ns) {
  file_ = std::move(file);
  file_->Take();
  start_ns_ = static_cast<int64_t>(start_ns);
  if (IsRecording()) AnnounceThread();  // It will most likely run the model.
  pid_ = getpid();
  had_window_ = true;
  window_ = Window::kOpen;
}

// The runtime fails a run if its profile is ended meanwhile. So once the window
// is full, new calls wait for those under way. They do not wait for long, since
// those may depend on them.
bool Model::EnterWindow() {
  const int64_t since_ns = Now();
  for (;; usleep(100)) {
    const std::lock_guard lock(TheLock());
    ForgetParentsRuns();
    const Window window = window_;
    const int64_t waited_ns = Now() - since_ns;
    if (window == Window::kClosed) return false;
    if (window == Window::kSealed) {
      // An interrupt in Python may have kept its thread from ending it.
      if (Now() - sealed_ns_ > 10'000 * kMs) return false;
    } else if (window == Window::kOpen ||
               waited_ns > 2 * longest_ns_ + 100 * kMs) {
      ++running_;
      return true;
    }
  }
}

bool Model::LeaveWindow(const Call& call, bool succeeded) {
  const int64_t end_ns = Now();
  // The profiler has the wall clock, which may step between runs, or with some
  // C++ libraries the monotonic one.
  const int64_t wall_ns = Now(CLOCK_REALTIME);
  const bool is_wall =
      std::abs(start_ns_ - wall_ns) < std::abs(start_ns_ - end_ns) ||
      start_ns_ > end_ns;
  const int64_t zero_ns = start_ns_ - (is_wall ? wall_ns - Now() : 0);

  const std::lock_guard lock(TheLock());
  if (call.runs != nullptr) {
    Guarded([&] {
      held_.push_back({&call.runs->graph, Tid(), call.begin_ns, end_ns, zero_ns,
                       succeeded});
    });
  }
  if (runs_++ == 0) first_ns_ = end_ns;
  busy_ns_ += end_ns - call.begin_ns;
  longest_ns_ = std::max(longest_ns_, end_ns - call.begin_ns);
  // The runtime keeps some 200 KB for each millisecond of small nodes.
  const bool is_full =
      pace_ == Pace::kAll
          ? runs_ >= 1000 || (runs_ >= 4 && busy_ns_ >= 500 * kMs)
          : runs_ >= 32 || (runs_ >= 4 && end_ns - first_ns_ >= 250 * kMs);
  if (is_full) window_ = Window::kFull;
  if (--running_ > 0 || window_ != Window::kFull) return false;
  if (pace_ == Pace::kAll) {
    Note(
        "only the first runs of each ONNX Runtime session have ops: this "
        "release holds them all in memory, and cannot restart its profiler");
  }
  window_ = Window::kSealed;
  sealed_ns_ = Now();
  return true;
}

// The parent of a fork reports its own runs, and its other threads are gone.
void Model::ForgetParentsRuns() {
  if (std::exchange(pid_, getpid()) == getpid()) return;
  running_ = runs_ = 0;
  busy_ns_ = 0;
  held_.clear();
  is_reporting_ = false;
  if (window_ == Window::kFull) window_ = Window::kOpen;
  if (window_ == Window::kSealed) window_ = Window::kClosed;
}

bool Model::SealWindow() noexcept {
  if (!had_window_) return false;
  std::unique_lock lock(TheLock());
  ForgetParentsRuns();
  if (window_ == Window::kOpen) window_ = Window::kFull;
  if (window_ == Window::kFull && running_ == 0) {
    window_ = Window::kSealed;
    sealed_ns_ = Now();
    return true;
  }
  // The last call under way will end it. If the process is ending, there may be
  // no time for that.
  const int64_t until_ns = Now() + 250 * kMs;
  while ((window_ != Window::kClosed || is_reporting_) && Now() < until_ns) {
    lock.unlock();
    usleep(100);
    lock.lock();
  }
  if (window_ != Window::kFull) return false;
  const std::vector<HeldRun> held = std::exchange(held_, {});
  lock.unlock();
  ReportHeld(held, {});
  return false;
}

void Model::ReserveProfile() noexcept { file_->Reserve(); }

void Model::ReportWindow() noexcept {
  std::vector<HeldRun> held;
  {
    const std::lock_guard lock(TheLock());
    held.swap(held_);
    is_reporting_ = true;
    window_.store(Window::kClosed, std::memory_order_release);
  }
  std::string text;
  std::vector<Event> events;
  Guarded([&] {
    text = file_->Read();
    has_pool_.store(ShowsPool(text), std::memory_order_relaxed);
    if (!held.empty()) events = ScanProfile(text);
  });
  file_.reset();
  ReportHeld(held, events);
  const std::lock_guard lock(TheLock());
  is_reporting_ = false;
}

void Model::ReportHeld(const std::vector<HeldRun>& held,
                       const std::vector<Event>& events) {
  if (!held.empty() && !IsRecording()) {
    return Note(
        "the first runs of an ONNX Runtime session were lost: the recording "
        "stopped before its profile could be read");
  }
  const int64_t tid = Tid();
  bool left_own_track = false;
  for (const bool is_own : {true, false}) {
    for (const HeldRun& run : held) {
      if ((run.tid == tid) != is_own) continue;
      if (!is_own && !std::exchange(left_own_track, true)) LeaveOwnTrack();
      // The last, as an asynchronous call may have waited behind others.
      const Event* model_run = nullptr;
      for (const Event* event = events.data();
           event != events.data() + events.size(); event = After(event)) {
        const int64_t middle_ns =
            run.zero_ns + (event->begin_ns + event->end_ns) / 2;
        if (event->role == Event::Role::kModelRun && event->tid == run.tid &&
            run.begin_ns <= middle_ns && middle_ns <= run.end_ns &&
            event->end_ns - event->begin_ns <= run.end_ns - run.begin_ns) {
          model_run = event;
        }
      }
      if (model_run == nullptr && run.succeeded) NoteMissingRun();
      Report(*run.graph, Detail::kSlowed, run.begin_ns, run.end_ns, events,
             model_run, run.zero_ns, is_own);
    }
  }
}

}  // namespace ringtrace::attach::onnx
