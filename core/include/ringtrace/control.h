// Starting and stopping from code. Optional: with RINGTRACE_OUTPUT set, the
// first event starts a recording, and the end of the process stops it.
//
//   ringtrace::Options options;
//   options.output = "trace";
//   ringtrace::Start(options);
//   Infer();
//   if (ringtrace::Result r = ringtrace::Stop(); !r.ok) Log(r.message);

#ifndef RINGTRACE_CONTROL_H_
#define RINGTRACE_CONTROL_H_

#include <cstdint>
#include <optional>
#include <string>

#include "ringtrace/c.h"
#include "ringtrace/handles.h"
#include "ringtrace/internal/mode.h"
#include "ringtrace/internal/option_list.h"
#include "ringtrace/spans.h"

namespace ringtrace {

// It has a field for each row of ringtrace/option_table.h. A field left empty
// takes the value of its environment variable, or else the default.
struct Options {
#define RINGTRACE_INTERNAL_OPTION(kind, field, ...) \
  internal::kind##Option field;
#include "ringtrace/option_table.h"
};

struct Result {
  bool ok = true;
  // What went wrong, as it was said on stderr.
  std::string message;
  // Events that are in no output.
  uint64_t dropped = 0;
};

namespace internal {

template <typename Call, typename... Arguments>
Result ResultOf(Call call, Arguments... arguments) {
  ringtrace_result raw = {};
  raw.size = sizeof(raw);
  call(arguments..., &raw);
  return {raw.ok != 0, raw.message, raw.dropped};
}

RINGTRACE_INTERNAL_MODAL Result StartWith(const Options& options) {
  OptionList list;
#define RINGTRACE_INTERNAL_OPTION(kind, field, name, ...) \
  list.Add("RINGTRACE_" #name, options.field);
#include "ringtrace/option_table.h"
  return ResultOf(ringtrace_start, list.data(), list.size());
}

}  // namespace internal

// Starts a recording. A bad option starts nothing. If only some outputs can be
// written, the result says so and the others go on.
RINGTRACE_INTERNAL_MODAL Result Start(const Options& options = {}) {
  return RINGTRACE_INTERNAL_CALL(internal::StartWith(options), Result());
}

// Returns once all that was recorded before the call is in the files.
RINGTRACE_INTERNAL_MODAL Result Flush() {
  return RINGTRACE_INTERNAL_CALL(internal::ResultOf(ringtrace_flush), Result());
}

// Ends the recording and completes the files. Start may be called again.
RINGTRACE_INTERNAL_MODAL Result Stop() {
  return RINGTRACE_INTERNAL_CALL(internal::ResultOf(ringtrace_stop), Result());
}

// Makes the format "flight" write the events that it holds as a timeline.
RINGTRACE_INTERNAL_MODAL Result Dump() {
  return RINGTRACE_INTERNAL_CALL(internal::ResultOf(ringtrace_dump), Result());
}

// Between these, no run, scope or other event begins. A run that is open is
// recorded to its end.
RINGTRACE_INTERNAL_MODAL void Pause() noexcept {
  RINGTRACE_INTERNAL_CALL(ringtrace_pause(), void());
}
RINGTRACE_INTERNAL_MODAL void Resume() noexcept {
  RINGTRACE_INTERNAL_CALL(ringtrace_resume(), void());
}

// Whether there is a recording, paused or not. Like an event, it starts the one
// that the environment asks for.
RINGTRACE_INTERNAL_MODAL bool IsRecording() noexcept {
  return RINGTRACE_INTERNAL_CALL(ringtrace_is_recording() != 0, false);
}

// Whether the calling thread has begun a run, recorded or not, that is still
// open. Of several runs with tokens that overlap, only the last one counts. It
// takes no lock.
RINGTRACE_INTERNAL_MODAL bool IsInRun() noexcept {
  return RINGTRACE_INTERNAL_CALL(ringtrace_is_in_run() != 0, false);
}

// Whether this run or span is in the current recording: not if it began in a
// pause, was passed over by `one_run_in`, or was dropped. Use it to skip work
// that only serves the profile. It takes no lock.
RINGTRACE_INTERNAL_MODAL bool IsRecorded(Run run) noexcept {
  return RINGTRACE_INTERNAL_CALL(
      ringtrace_is_recorded(internal::Raw::Of(run)) != 0, false);
}
RINGTRACE_INTERNAL_MODAL bool IsRecorded(Token token) noexcept {
  return RINGTRACE_INTERNAL_CALL(
      ringtrace_is_recorded(internal::Raw::Of(token)) != 0, false);
}

}  // namespace ringtrace

#endif  // RINGTRACE_CONTROL_H_
