#include "core/flush/listeners.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "core/record/cold_section.h"
#include "core/record/limits.h"
#include "core/record/listener_timeout.h"
#include "core/record/sized.h"
#include "core/system/problems.h"
#include "ringtrace/listener.h"

namespace ringtrace::internal {
namespace {

// No lock is held during a call, so the two sides agree through `state`.
struct Subscriber {
  static constexpr uint32_t kCalling = 1;  // Set by the flusher.
  static constexpr uint32_t kClosed = 2;   // No call may begin.
  static constexpr uint32_t kLeft = 4;     // Whoever is last releases `user`.

  bool Wants(const ringtrace_event& event) const {
    return (info.kinds == 0 || (info.kinds & event.kind) != 0) &&
           (names.empty() ||
            std::binary_search(
                names.begin(), names.end(),
                absl::string_view(event.name.data, event.name.length)));
  }

  // Runs the host's code, which may throw anything.
  template <typename Call>
  void Guard(Call call) {
    try {
      call();
    } catch (...) {
      const ColdSection section;
      if (!std::exchange(threw, true)) Say("a listener threw an exception");
    }
  }

  void Release() {
    if (info.release == nullptr) return;
    PrepareToThrow();  // This may be one of the host's threads.
    Guard([&] { info.release(info.user); });
  }

  void Notify(const ringtrace_event& event) {
    uint32_t idle = 0;
    if (!state.compare_exchange_strong(idle, kCalling)) return;
    Cursor* const cursor = ringtrace_cursor_v3;
    SetRole(Role::kListener);
    ++listener_epoch;
    Guard([&] { info.notify(info.user, &event); });
    if ((state.fetch_and(~kCalling) & kLeft) != 0) Release();
    ++listener_epoch;
    ringtrace_cursor_v3 = cursor;
  }

  void AwaitCall() const {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point limit = Clock::now() + std::chrono::seconds(2);
    while ((state & kCalling) != 0) {
      if (Clock::now() > limit) {
        return Say("Unsubscribe gave up waiting for the listener to return");
      }
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }

  uint64_t id = 0;
  ringtrace_listener_info info = {};
  std::vector<std::string> names;  // Sorted.
  std::atomic<uint32_t> state{0};
  bool threw = false;
};

using Subscribers = std::vector<std::shared_ptr<Subscriber>>;

// Guarded by ColdMutex, and never freed.
Subscribers* subscribers;
uint64_t subscriber_changes;
// Another value after each change, and 0 while there is no subscriber.
std::atomic<uint32_t> subscribers_version;
pthread_once_t listener_fork_once = PTHREAD_ONCE_INIT;

void PublishSubscribers() {
  const auto changes = static_cast<uint32_t>(++subscriber_changes);
  subscribers_version = subscribers->empty() ? 0 : changes << 1 | 1;
}

// The flusher may have been in a call, and it is not in the child.
void EndListenerCallsInChild() {
  listener_epoch += listener_epoch & 1;
  if (subscribers == nullptr) return;
  for (const auto& subscriber : *subscribers) subscriber->state = 0;
}

ringtrace_listener AddSubscriber(const ringtrace_listener_info& given) {
  auto subscriber = std::make_shared<Subscriber>();
  const ringtrace_listener_info& info = subscriber->info = ReadSized(&given);
  if (info.notify == nullptr) return {};
  for (size_t i = 0; info.names != nullptr && i < info.name_count; ++i) {
    const ringtrace_text name = info.names[i];
    subscriber->names.push_back(ValidUtf8(
        {name.data,
         name.data == nullptr ? 0 : std::min(name.length, kMaxNameBytes)}));
  }
  absl::c_sort(subscriber->names);
  pthread_once(&listener_fork_once, [] {
    pthread_atfork(nullptr, nullptr, EndListenerCallsInChild);
  });

  const std::lock_guard lock(ColdMutex());
  if (subscribers == nullptr) subscribers = new Subscribers;
  subscriber->id = subscriber_changes + 1;
  subscribers->push_back(subscriber);
  PublishSubscribers();
  return {subscriber->id};
}

std::shared_ptr<Subscriber> TakeSubscriber(uint64_t id) {
  const std::lock_guard lock(ColdMutex());
  if (subscribers == nullptr) return nullptr;
  const auto found = absl::c_find_if(
      *subscribers, [&](const auto& other) { return other->id == id; });
  if (found == subscribers->end()) return nullptr;
  std::shared_ptr<Subscriber> subscriber = std::move(*found);
  subscribers->erase(found);
  subscriber->state |= Subscriber::kClosed;
  PublishSubscribers();
  return subscriber;
}

class ListenerSink final : public Sink {
 public:
  void OnSpan(const SpanEvent& span) override {
    if (!AnyoneListens() || span.ending != Ending::kEnded) return;
    const Context at = {span.begin_ns, span.thread, span.run, span.op};
    ringtrace_event event =
        span.kind == SpanKind::kRun
            ? EventAt(at, Event::kRun, span.run->subgraph->name)
        : span.kind == SpanKind::kOp
            ? EventAt(at, Event::kOp, span.op->name)
            : EventAt(at, Event::kScope, span.name->text);
    event.duration_ns = span.duration_ns();
    if (span.kind == SpanKind::kRun) event.items = span.run->items;
    Send(event);
  }

  void OnInstant(const InstantEvent& instant) override {
    // The MemoryTracker repeats each annotation as an instant, for viewers.
    if (std::exchange(after_annotation_, false) || !AnyoneListens()) return;
    Send(EventAt(instant, Event::kInstant, instant.name->text));
  }

  void OnCounter(const CounterEvent& counter) override {
    if (!AnyoneListens() || counter.builtin) return;
    ringtrace_event event =
        EventAt({counter.ns}, Event::kCounter, counter.name->text);
    event.value = std::visit(
        [](auto value) { return static_cast<double>(value); }, counter.value);
    Send(event);
  }

  void OnMemory(const MemoryEvent& memory) override {
    after_annotation_ = memory.type == MemoryEvent::Type::kAnnotate;
    if (!AnyoneListens()) return;
    const Event::Kind kind = after_annotation_ ? Event::kAnnotate
                             : memory.type == MemoryEvent::Type::kFree
                                 ? Event::kFree
                                 : Event::kAlloc;
    ringtrace_event event = EventAt(memory, kind, memory.name->text);
    event.duration_ns = memory.lifetime_ns;
    event.address = memory.address;
    event.bytes = memory.size;
    event.live_bytes = memory.total;
    Send(event);
  }

 private:
  static ringtrace_event EventAt(const Context& at, Event::Kind kind,
                                 const std::string& name) {
    ringtrace_event event = {};
    event.size = sizeof(event);
    event.kind = kind;
    event.tid = at.thread != nullptr ? at.thread->tid : 0;
    event.name = RawText(name);
    event.session = event.op = event.layer = {"", 0};
    if (at.run != nullptr && at.run->subgraph != nullptr) {
      event.session = RawText(at.run->subgraph->session->name);
      event.warmup = at.run->warmup ? 1 : 0;
    }
    if (at.op != nullptr) {
      event.op = RawText(at.op->name);
      event.layer = RawText(at.op->layer);
    }
    event.time_ns = at.ns;
    return event;
  }

  void Send(const ringtrace_event& event) {
    if (version_ != subscribers_version) {
      const ColdSection section;
      const std::lock_guard lock(ColdMutex());
      version_ = subscribers_version;
      copy_ = *subscribers;
    }
    for (const auto& subscriber : copy_) {
      if (subscriber->Wants(event)) subscriber->Notify(event);
    }
  }

  Subscribers copy_;  // As of `version_`.
  uint32_t version_ = 0;
  bool after_annotation_ = false;
};

}  // namespace

// Relaxed: the list itself is read under the lock.
bool AnyoneListens() {
  return subscribers_version.load(std::memory_order_relaxed) != 0;
}

std::unique_ptr<Sink> MakeListenerSink() {
  return std::make_unique<ListenerSink>();
}

extern "C" {

RINGTRACE_API ringtrace_listener
ringtrace_subscribe(const ringtrace_listener_info* info) noexcept {
  const ColdSection section;
  if (info == nullptr || section.reentered()) return {};
  try {
    return AddSubscriber(*info);
  } catch (const std::exception&) {
    return {};
  }
}

RINGTRACE_API int ringtrace_unsubscribe(ringtrace_listener listener) noexcept {
  const bool in_listener = HasRole(Role::kListener);
  std::shared_ptr<Subscriber> subscriber;
  {
    const ColdSection section;
    if (section.reentered()) return 0;
    subscriber = TakeSubscriber(listener.id);
    if (subscriber == nullptr) return 1;
    if (!in_listener) subscriber->AwaitCall();
  }
  const uint32_t state = subscriber->state.fetch_or(Subscriber::kLeft);
  if ((state & Subscriber::kCalling) != 0) return 0;
  subscriber->Release();
  return 1;
}

}  // extern "C"

}  // namespace ringtrace::internal
