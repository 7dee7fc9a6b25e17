// Start, Stop and the other control calls; the start on first use; the stop at
// exit.

#include "writers/live/start.h"

#include <atomic>
#include <cstddef>
#include <exception>
#include <memory>
#include <mutex>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/record/cold_section.h"
#include "core/record/life_cycle.h"
#include "core/record/sized.h"
#include "core/record/threads.h"
#include "ringtrace/c.h"
#include "ringtrace/internal/write.h"
#include "writers/live/flight_recorder.h"
#include "writers/live/job.h"
#include "writers/live/snapshot.h"

namespace ringtrace::internal {
namespace {

// Nothing here has a destructor: the host may record until its last moment.
std::mutex control_mutex;
// Written under control_mutex; atomic for the fork handler, which cannot wait.
// A job that failed to start stays here, so that Stop can say why.
std::atomic<Job*> current_job;
// In a forked child, the job that it goes on with under its own process id.
const Job* parent_job;
bool failed_without_job;  // For want of memory, which Stop is yet to say.
void (*adjust_settings)(RecordingSettings&);

Outcome LaunchJob(std::unique_ptr<Job> made) {
  Job& job = *made;
  failed_without_job = false;
  delete current_job.exchange(made.release());
  job.Launch(adjust_settings);
  return job.outcome();
}

Outcome Refuse(const std::string& why) {
  Say(why);
  return {why};
}

Outcome StartJob(absl::Span<const ringtrace_option> options) {
  Job* const old = current_job;
  // `ringtrace record` may have started one for a model, before the program
  // came to the Start that it would have made without it.
  const bool replaces = old != nullptr && old->running() &&
                        old->began_unasked && RecordFolder() != nullptr;
  if (old != nullptr && old->running() && !replaces) {
    const std::string& output = old->config.output;
    return Refuse(absl::StrCat("already recording",
                               output.empty() ? "" : " to ", output,
                               "; call Stop first"));
  }
  auto job = std::make_unique<Job>();
  Config& config = job->config;
  for (const ringtrace_option& option : options) {
    const std::string error =
        SetOption(absl::NullSafeStringView(option.name),
                  absl::NullSafeStringView(option.value), config);
    if (!error.empty()) return Refuse(error);
  }
  ReadEnvironment(options, config, job->problems);
  if (config.output.empty() &&
      config.formats != std::vector<std::string>{"none"}) {
    return Refuse("no output: set Options::output or RINGTRACE_OUTPUT");
  }
  if (replaces) {
    Outcome outcome = old->Stop();
    if (old->running()) return outcome;
  }
  return LaunchJob(std::move(job));
}

Outcome StopJob() {
  Job* const job = current_job;
  if (job == nullptr) {
    Deactivate();
    return {std::exchange(failed_without_job, false) ? kOutOfMemory : ""};
  }
  Outcome outcome = job->Stop();
  if (!job->running()) delete current_job.exchange(nullptr);
  return outcome;
}

bool OnFlusher() { return HasRole(Role::kFlusher) || HasRole(Role::kListener); }

template <typename Action>
int Control(ringtrace_result* result, Action action) {
  const bool on_flusher = OnFlusher();
  const ColdSection section;
  if (on_flusher || section.reentered()) {
    return Answer("this call cannot be made from within ringtrace", 0, result);
  }
  try {
    const std::lock_guard lock(control_mutex);
    const Outcome outcome = action();
    return Answer(outcome.message, outcome.dropped, result);
  } catch (const std::exception&) {
    Say(kOutOfMemory);
    return Answer(kOutOfMemory, 0, result);
  }
}

// `idle` is the message if nothing is being recorded.
template <typename Task>
Outcome CallJob(const char* idle, Task task, bool needs_outputs = false) {
  Job* const job = current_job;
  return job != nullptr ? job->Call(needs_outputs, std::move(task))
                        : Outcome{idle};
}

// Later than atexit handlers and the destructors of globals, which may record.
__attribute__((destructor(101))) void StopAtExit() {
  if (!HasRole(Role::kCold)) {
    Control(nullptr, [] {
      StopWatchingThreads();
      return StopJob();
    });
    return;
  }
  // A signal handler has called exit while this thread was in the library.
  Job* const job = current_job;
  if (job != nullptr && !job->StopWithoutLocks()) {
    Say("gave up waiting at exit; the files may be incomplete");
  }
}

}  // namespace

void StartOnFirstUse() {
  const std::lock_guard lock(control_mutex);
  if (Generation() != kUndecided) return;
  try {
    if (parent_job != nullptr) {
      if (auto job = parent_job->CopyForChild()) LaunchJob(std::move(job));
    } else if (EnvironmentNamesOutput()) {
      StartJob({});
    }
    if (Job* const job = current_job) job->began_unasked = true;
  } catch (const std::exception&) {
    Say(kOutOfMemory);
    failed_without_job = true;
  }
  if (Generation() == kUndecided) Deactivate();
}

void AfterForkInChild() {
  // Another thread may have held it, and that thread is not here.
  new (&control_mutex) std::mutex;
  const Job* const job = current_job.exchange(nullptr);
  LeakOnPurpose(job);
  const bool resume = job != nullptr && Generation() != 0;
  if (resume) parent_job = job;
  AbandonRecordingInChild(resume);
}

void AdjustSettingsForTest(void (*adjust)(RecordingSettings&)) {
  adjust_settings = adjust;
}

extern "C" {

RINGTRACE_API int ringtrace_start(const ringtrace_option* options, size_t count,
                                  ringtrace_result* result) noexcept {
  return Control(result, [&] {
    Outcome outcome = StartJob({options, options == nullptr ? 0 : count});
    // A start on first use does without this, as it would delay an inference.
    if (Job* const job = current_job) job->AwaitWatch();
    return outcome;
  });
}

RINGTRACE_API int ringtrace_flush(ringtrace_result* result) noexcept {
  return Control(result, [] {
    return CallJob(
        "",
        [](Pipeline& pipeline) {
          pipeline.OnCheckpoint(Checkpoint::kRefresh);
          return std::string();
        },
        /*needs_outputs=*/true);
  });
}

RINGTRACE_API int ringtrace_stop(ringtrace_result* result) noexcept {
  return Control(result, StopJob);
}

RINGTRACE_API int ringtrace_dump(ringtrace_result* result) noexcept {
  return Control(result, [] {
    return CallJob("nothing is being recorded", [](Pipeline& pipeline) {
      auto* const flight =
          static_cast<FlightRecorder*>(pipeline.outputs().Writer("flight"));
      return flight != nullptr ? flight->Dump()
                               : "Dump needs the format \"flight\"";
    });
  });
}

RINGTRACE_API int ringtrace_snapshot(
    void (*visit)(void* user, const ringtrace_span_statistics* row), void* user,
    ringtrace_result* result) {
  // Shared, since a task that was given up on may still run.
  struct Taken {
    std::vector<SpanStatistics> rows;
    std::atomic<bool> whole{false};
  };
  std::shared_ptr<Taken> taken;
  const int ok = Control(result, [&taken] {
    taken = std::make_shared<Taken>();
    return CallJob("nothing is being recorded", [taken](Pipeline& pipeline) {
      if (!pipeline.assembles()) return "a capture alone keeps no statistics";
      taken->rows = SnapshotRows(pipeline.trace().catalog,
                                 pipeline.outputs().analysis().statistics());
      taken->whole = true;
      return "";
    });
  });
  if (taken == nullptr || !taken->whole || visit == nullptr) return ok;
  for (const SpanStatistics& row : taken->rows) VisitRow(row, visit, user);
  return ok;
}

}  // extern "C"

}  // namespace ringtrace::internal
