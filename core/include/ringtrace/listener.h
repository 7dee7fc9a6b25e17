// Listeners: the host's own code, called with each event of a recording.
//
//   ringtrace::Filter filter;
//   filter.kinds = ringtrace::Event::kAlloc | ringtrace::Event::kFree;
//   ringtrace::Listener listener = ringtrace::Subscribe(
//       [&](const ringtrace::Event& event) { live = event.live_bytes; },
//       filter);
//   ...
//   ringtrace::Flush();  // It has now seen all that was recorded.
//   ringtrace::Unsubscribe(listener);
//
// Listeners are called on the flusher thread, one at a time, in the order of
// subscription. They stay subscribed across Stop, Start and fork. A slow one
// costs dropped events. Within a call, Subscribe and Unsubscribe work, Start,
// Flush and Stop refuse, and events are dropped. What a listener throws is
// ignored.

#ifndef RINGTRACE_LISTENER_H_
#define RINGTRACE_LISTENER_H_

#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ringtrace/c.h"
#include "ringtrace/control.h"
#include "ringtrace/handles.h"
#include "ringtrace/internal/mode.h"

namespace ringtrace {

// Its text is valid during the call only. What does not apply is 0 or empty.
struct RINGTRACE_INTERNAL_LAYOUT Event {
  // Later releases may add kinds.
  enum Kind : uint32_t {
    // Spans come when they have ended; unfinished ones do not come.
    kRun = RINGTRACE_EVENT_RUN,
    kOp = RINGTRACE_EVENT_OP,
    kScope = RINGTRACE_EVENT_SCOPE,
    kInstant = RINGTRACE_EVENT_INSTANT,
    kCounter = RINGTRACE_EVENT_COUNTER,
    kAlloc = RINGTRACE_EVENT_ALLOC,
    kFree = RINGTRACE_EVENT_FREE,
    kAnnotate = RINGTRACE_EVENT_ANNOTATE,
  };

  Kind kind = kRun;
  uint32_t tid = 0;
  // For a run, its subgraph's name; for kAlloc and kFree, the tag.
  std::string_view name;
  // The names of the session and the op that it happened in.
  std::string_view session;
  std::string_view op;
  int64_t time_ns = 0;      // CLOCK_MONOTONIC; of a span, its begin.
  int64_t duration_ns = 0;  // For kFree, how long the allocation lived.
  double value = 0;         // Of a counter.
  uint64_t address = 0;
  uint64_t bytes = 0;
  uint64_t live_bytes = 0;  // In all, after a memory event.
  bool warmup = false;      // It is in a run that RINGTRACE_WARMUP leaves out.
  std::string_view layer = {};  // That of `op`.
  uint64_t items = 0;           // Of a run, as given to SetItems.
};

// An event must pass both fields. An empty field lets all pass.
struct Filter {
  uint32_t kinds = 0;  // Values of Event::Kind, joined with |.
  std::vector<std::string> names;
};

// A subscription. A small copyable handle, false if it is inert.
class Listener {
 public:
  explicit operator bool() const noexcept { return raw_.id != 0; }

 private:
  friend internal::Raw;
  ringtrace_listener raw_ = {};
};

namespace internal {

template <typename Callback>
RINGTRACE_INTERNAL_LAYOUT void NotifyCallback(void* user,
                                              const ringtrace_event* given) {
  const ringtrace_event raw = ReadSized(given);
  const Event event = {static_cast<Event::Kind>(raw.kind),
                       raw.tid,
                       ViewOf(raw.name),
                       ViewOf(raw.session),
                       ViewOf(raw.op),
                       raw.time_ns,
                       raw.duration_ns,
                       raw.value,
                       raw.address,
                       raw.bytes,
                       raw.live_bytes,
                       raw.warmup != 0,
                       ViewOf(raw.layer),
                       raw.items};
  (*static_cast<Callback*>(user))(event);
}

template <typename Callback>
RINGTRACE_INTERNAL_MODAL ringtrace_listener
SubscribeCallback(Callback& callback, const Filter& filter) {
  const size_t count = filter.names.size();
  const std::unique_ptr<ringtrace_text[]> names(new (std::nothrow)
                                                    ringtrace_text[count]);
  if (names == nullptr) return {};
  for (size_t i = 0; i < count; ++i) {
    names[i] = RawText(filter.names[i]);
  }
  const ringtrace_listener_info info = {
      sizeof(info),
      NotifyCallback<Callback>,
      [](void* user) { delete static_cast<Callback*>(user); },
      new (std::nothrow) Callback(std::move(callback)),
      filter.kinds,
      names.get(),
      count};
  if (info.user == nullptr) return {};
  const ringtrace_listener listener = ringtrace_subscribe(&info);
  if (listener.id == 0) info.release(info.user);
  return listener;
}

}  // namespace internal

// Calls `callback(const Event&)` from now on, also for events that are recorded
// but not yet flushed. It starts no recording: for one without files, Start
// with Options::formats = "none".
template <typename Callback>
RINGTRACE_INTERNAL_MODAL Listener Subscribe(Callback callback,
                                            const Filter& filter = {}) {
  return internal::Raw::To<Listener>(RINGTRACE_INTERNAL_CALL(
      internal::SubscribeCallback(callback, filter), ringtrace_listener{}));
}

// No call of `listener` begins after this. It waits for a call in progress on
// another thread, but for two seconds at most, as that call may want a lock
// that the caller holds. False means that the call is still going on.
RINGTRACE_INTERNAL_MODAL bool Unsubscribe(Listener listener) noexcept {
  return RINGTRACE_INTERNAL_CALL(
      ringtrace_unsubscribe(internal::Raw::Of(listener)) != 0, true);
}

}  // namespace ringtrace

#endif  // RINGTRACE_LISTENER_H_
