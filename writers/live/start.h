// The one thing about Start that is not in the public API.

#ifndef RINGTRACE_WRITERS_LIVE_START_H_
#define RINGTRACE_WRITERS_LIVE_START_H_

#include "core/record/recording.h"

namespace ringtrace::internal {

// Lets a test give later recordings its own clock and usage source. Null undoes
// it.
void AdjustSettingsForTest(void (*adjust)(RecordingSettings&));

}  // namespace ringtrace::internal

#endif  // RINGTRACE_WRITERS_LIVE_START_H_
