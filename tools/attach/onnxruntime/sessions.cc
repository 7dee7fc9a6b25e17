#include "tools/attach/onnxruntime/sessions.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "tools/attach/by_address.h"
#include "tools/attach/host.h"
#include "tools/attach/onnxruntime/lock.h"

namespace ringtrace::attach::onnx {
namespace {

ByAddress<Attached> all_attached;

// The sessions whose window may be open, under TheLock.
struct Windowed {
  Attached* attached;
  int ending_pid;  // Of the process in which a thread is ending it, or 0.
};
std::vector<Windowed>& AllWindowed() {
  // Never destroyed, since other threads may run models at exit.
  using All = std::vector<Windowed>;
  alignas(All) static char room[sizeof(All)];
  static All* const all = new (room) All;
  return *all;
}

void EndProfile(Table table, OrtSession* session) {
  Allocator allocator;
  char* path = nullptr;
  if (Try(table, kEndProfiling, session, &allocator, &path)) std::free(path);
}

void EndWindow(Attached& attached) {
  attached.model.ReserveProfile();
  EndProfile(attached.runtime.table, attached.session);
  attached.model.ReportWindow();
}

// A copy of `options`, which may be null, with the profiler on. Null if it
// cannot be made.
SessionOptions* WithProfiler(Table table, const SessionOptions* options,
                             const ProfileFile& file) {
  SessionOptions* copy = nullptr;
  if (file.prefix() == nullptr ||
      !(options != nullptr ? Try(table, kCloneSessionOptions, options, &copy)
                           : Try(table, kCreateSessionOptions, &copy))) {
    return nullptr;
  }
  if (Try(table, kEnableProfiling, copy, file.prefix())) return copy;
  kReleaseSessionOptions.In(table)(copy);
  return nullptr;
}

// See Model::kSweeper.
void Sweep(Table table) {
  constexpr int kOnlyFatal = 4;
  const ProfileFile file;
  SessionOptions* const options = WithProfiler(table, nullptr, file);
  if (options == nullptr) return;
  Env* env = nullptr;  // There is only one, so this shares the program's.
  OrtSession* session = nullptr;
  if (Try(table, kCreateEnv, kOnlyFatal, "", &env) &&
      Try(table, kSetThreads, options, 2) &&
      Try(table, kSetSessionSeverity, options, kOnlyFatal) &&
      Try(table, kCreateFromBytes, env, Model::kSweeper.data(),
          Model::kSweeper.size(), options, &session)) {
    const char* const name = "y";
    void* output = nullptr;
    if (Try(table, kRun, session, nullptr, nullptr, nullptr, size_t{0}, &name,
            size_t{1}, &output)) {
      kReleaseValue.In(table)(output);
    }
    kReleaseSession.In(table)(session);
  }
  if (env != nullptr) kReleaseEnv.In(table)(env);
  kReleaseSessionOptions.In(table)(options);
}

// Ends the windows of the sessions for which `wanted` holds, and returns when
// no other thread is ending any of them.
template <typename Wanted>
void EndWindows(Wanted wanted) {
  std::unique_lock lock(TheLock());
  std::vector<Windowed>& all = AllWindowed();
  for (;;) {
    const auto next = std::find_if(
        all.begin(), all.end(),
        [&](const Windowed& windowed) { return wanted(*windowed.attached); });
    if (next == all.end()) return;
    Attached* const attached = next->attached;
    const bool is_taken = std::exchange(next->ending_pid, getpid()) == getpid();
    lock.unlock();
    if (is_taken) {
      usleep(100);
    } else if (attached->model.SealWindow()) {
      EndWindow(*attached);
    }
    lock.lock();
    if (is_taken) continue;
    all.erase(std::find_if(all.begin(), all.end(), [&](const Windowed& other) {
      return other.attached == attached;
    }));
  }
}

void OpenWindow(Attached& attached, std::unique_ptr<ProfileFile> file) {
  // Registered after the runtime's own globals were made, so it runs before
  // they are destroyed.
  [[maybe_unused]] static const int once =
      std::atexit([] { EndWindows([](const Attached&) { return true; }); });
  uint64_t start_ns = 0;
  Try(attached.runtime.table, kProfilingStart, attached.session, &start_ns);
  attached.model.OpenWindow(std::move(file), start_ns);
  const std::lock_guard lock(TheLock());
  AllWindowed().push_back({&attached, 0});
}

}  // namespace

Error* CreateSession(
    const Runtime& runtime, const Env* env, const char* path,
    const SessionOptions* options, OrtSession** made,
    const std::function<Error*(const SessionOptions*)>& create) {
  const bool profiles_runs = runtime.minor >= kEnableRunProfiling.since;
  bool wants_ops = false;
  std::unique_ptr<ProfileFile> file;
  SessionOptions* copy = nullptr;
  Guarded([&] {
    const Settings settings = SettingsOf(options);
    if (settings.profiles) {
      return Note(
          "an ONNX Runtime session with the program's own profiler on gets "
          "runs but no ops: give its profile to `ringtrace report`");
    }
    wants_ops = WantsOps(runtime.release);
    // The profiler complains in the program's log if no model gets loaded.
    if (!wants_ops || profiles_runs ||
        (path != nullptr && access(path, R_OK) != 0)) {
      return;
    }
    if (settings.cannot_be_copied) {
      return Note(
          "before ONNX Runtime 1.25, a session with custom ops gets runs but "
          "no ops");
    }
    file = std::make_unique<ProfileFile>();
    copy = WithProfiler(runtime.table, options, *file);
  });

  bool has_window = false;
  if (copy != nullptr) {
    Error* const error = create(copy);
    kReleaseSessionOptions.In(runtime.table)(copy);
    has_window = error == nullptr;
    if (!has_window) kReleaseError.In(runtime.table)(error);
  }
  if (!has_window) {
    if (Error* const error = create(options)) return error;
    if (copy != nullptr)
      Note("an ONNX Runtime session did not load with its profiler on");
  }

  Guarded([&] {
    Attached* const attached = all_attached.Add(
        *made, std::make_unique<Attached>(
                   ModelName(path != nullptr ? path : "", "onnxruntime"),
                   runtime, env, *made));
    if (attached == nullptr) return;
    if (wants_ops && profiles_runs) attached->model.ProfileSomeRuns();
    if (has_window) OpenWindow(*attached, std::move(file));
  });
  // Nothing else would end it.
  if (has_window && file != nullptr) EndProfile(runtime.table, *made);
  return nullptr;
}

Attached* Find(const OrtSession* session) { return all_attached.Find(session); }

void Detach(const OrtSession* session) {
  EndWindows([session](const Attached& one) { return one.session == session; });
  all_attached.Remove(session);
}

void EndWindowsOf(const Env* env) {
  EndWindows([env](const Attached& one) { return one.env == env; });
}

void RunRecorder::Begin(Model::Kind kind,
                        const internal::InputShapes& inputs) noexcept {
  const char* const prefix = attached_->model.Begin(call_, kind, inputs);
  if (prefix == nullptr) return;
  if (const RunOptions* const copy =
          stand_in_.For(attached_->runtime.table, options_, prefix)) {
    options_ = copy;
    Model::Profiling(call_);
  } else {
    attached_->model.Declined(call_);
  }
}

RunRecorder::~RunRecorder() {
  if (attached_ == nullptr) return;
  const Model::Chore chore = attached_->model.End(call_, succeeded_);
  if (chore == Model::Chore::kEndProfile) EndWindow(*attached_);
  if (chore == Model::Chore::kSweep)
    Guarded([this] { Sweep(attached_->runtime.table); });
}

}  // namespace ringtrace::attach::onnx
