// The process's listeners. ringtrace/listener.h has their contract.

#ifndef RINGTRACE_CORE_FLUSH_LISTENERS_H_
#define RINGTRACE_CORE_FLUSH_LISTENERS_H_

#include <memory>

#include "core/model/sink.h"

namespace ringtrace::internal {

// Passes what a timeline sees to whoever is subscribed at the time. Only one
// such sink may be in use at once.
std::unique_ptr<Sink> MakeListenerSink();

bool AnyoneListens();

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_FLUSH_LISTENERS_H_
