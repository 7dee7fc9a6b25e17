// The events that every sink sees, whether they come from a live process, a
// capture or another tool's trace. Times are nanoseconds of CLOCK_MONOTONIC and
// never negative. Pointers into the Catalog stay valid; the others are valid
// only during the call.

#ifndef RINGTRACE_CORE_MODEL_EVENTS_H_
#define RINGTRACE_CORE_MODEL_EVENTS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

#include "core/model/catalog.h"
#include "core/record/layout.h"
#include "ringtrace/spans.h"

namespace ringtrace::internal {

struct ThreadInfo {
  const ProcessDef* process = nullptr;
  uint32_t tid = 0;
  const NameDef* name = nullptr;  // Never null; the text may be empty.
};

// One execution of a subgraph.
struct RunInfo {
  const SubgraphDef* subgraph = nullptr;
  uint32_t session = 0;  // Its own number, also in a pooled SessionDef.
  uint64_t number = 0;   // From 0 in its subgraph, by start, warm-ups included.
  uint64_t serial = 0;   // Unique in the trace, and never 0.
  // The serial of the outermost run of its session around it, or its own.
  uint64_t root = 0;
  const SubgraphDef* root_subgraph = nullptr;  // That run's.
  uint64_t items = 0;  // 0 if not known. It is final in the run's own span.
  // These three are those of its root.
  Detail detail = Detail::kFull;
  bool first = false;  // In its subgraph.
  bool warmup = false;
  // Its span has been delivered: an op that comes now was reported late.
  bool delivered = false;

  bool outermost() const { return root == serial; }
  // Where few runs have their ops, a first one would weigh too much among them.
  bool cold() const { return detail == Detail::kSlowed && first; }
};

// Where and when an event happened.
struct Context {
  int64_t ns = 0;
  const ThreadInfo* thread = nullptr;
  const RunInfo* run =
      nullptr;                // The innermost one open on the thread, if any.
  const OpDef* op = nullptr;  // Likewise, within `run`.
};

// What the thread of a span did during it.
struct ThreadUse {
  bool known() const { return watched || sampled; }

  // The kernel's records cover all of it. Otherwise the two times, and the
  // faults of workers, are unknown.
  bool watched = false;
  // The thread sampled itself at both of its edges.
  bool sampled = false;
  uint32_t page_faults = 0;  // The thread's own.
  uint32_t worker_faults =
      0;  // Of threads without spans, if no other run was open.
  // Among `page_faults`: those within system calls, which only samples show.
  uint32_t unrecorded_faults = 0;
  uint32_t waits = 0;
  uint32_t preemptions = 0;
  int64_t preempted_ns = 0;
  // From when it began to wait until it had a core again.
  int64_t blocked_ns = 0;
};

// Who had a core that a preempted thread was waiting for: a run of a session,
// or else a thread of the process, or with both null what is not watched.
struct CoreHolder {
  std::string Title() const;

  const SessionDef* session = nullptr;
  const NameDef* thread = nullptr;
  int64_t ns = 0;
};

// The times at which the thread of an outermost run was off its core, summed.
struct RunAbsences {
  struct Times {
    int64_t preempted_ns = 0;
    int64_t blocked_ns = 0;
    int64_t on_core_ns = 0;  // By core only.
  };

  std::unordered_map<const OpDef*, Times> by_op;  // Null is between ops.
  std::map<uint32_t, Times> by_core;
  std::vector<CoreHolder> holders;
  int64_t back_ns = 0;  // When the last one ended.
};

inline constexpr uint32_t kUnknownCore = ~uint32_t{0};

// More of what the thread of a run did.
struct RunUsage {
  // If it was sampled, its CPU time and major faults are those of the run.
  ThreadUsage used;
  uint32_t first_core = kUnknownCore;
  uint32_t last_core = kUnknownCore;
  std::shared_ptr<RunAbsences> absences;  // If it was watched, and had any.
};

enum class SpanKind : uint8_t { kRun, kOp, kScope };

enum class Placement : uint8_t {
  kThread,    // Nests with all other such spans of its thread.
  kDetached,  // Began on its thread, but may overlap others there.
  kDevice,    // Timed by the caller; may overlap others on its device.
};

enum class Ending : uint8_t {
  kEnded,
  kUnfinished,  // Its end was never seen; `end_ns` is when it was given up.
  kClockStep,   // The clock jumped while it was open.
  kCut,         // It ended, but a flight dump lacks spans that were inside it.
};

// Delivered when it ends, so children come before their parent. A run may come
// a little after later spans, and always after the ops it was seen to hold.
struct SpanEvent {
  int64_t duration_ns() const { return end_ns - begin_ns; }
  // Whether it belongs in the statistics.
  bool counts() const {
    return ending == Ending::kEnded && (run == nullptr || !run->warmup);
  }
  // For a run: whether it lasted as long as it would have without a profiler.
  bool is_latency() const { return counts() && run->detail != Detail::kSlowed; }

  SpanKind kind = SpanKind::kScope;
  Placement placement = Placement::kThread;
  Ending ending = Ending::kEnded;
  // It began in the same tick as its parent, so that their times alone may not
  // say which holds which.
  bool tied = false;
  // `before` and `after` are the process's own counts at this span's edges.
  bool sampled = false;
  // How many spans were open on its thread when it began.
  uint32_t depth = 0;
  // If not 0, it is from a file that holds only means. It stands for this many
  // calls and lasts their mean; its begin says nothing.
  uint32_t averaged = 0;
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  // An op's time outside the ops and runs in it; a run's time in which none of
  // its ops or nested runs was running; a scope's time outside all spans in it.
  int64_t self_ns = 0;
  const ThreadInfo* thread = nullptr;  // Where it began.
  // The run itself, an op's run, or the run around a scope (which may be null).
  const RunInfo* run = nullptr;
  const OpDef* op = nullptr;      // For kOp.
  const NameDef* name = nullptr;  // Of a scope, or of the device of kDevice.
  // True bounds: at most the values at its begin, at least those at its end.
  // Zero if the process has no usage samples.
  Usage before;
  Usage after;
  ThreadUse use;
  const RunUsage* run_usage = nullptr;  // For a run whose `use` is known.
};

// A thread with open spans was off its core from `ns` on. It comes before them.
struct OffCoreEvent : Context {
  int64_t end_ns = 0;
  bool preempted = false;  // Or else it was blocked.
  uint32_t core = 0;       // The one that it left.
  CoreHolder holder;       // If preempted: the one that had it longest.
};

struct InstantEvent : Context {
  const NameDef* name = nullptr;
};

struct MemoryEvent : Context {
  enum class Type : uint8_t { kAlloc, kFree, kAnnotate };

  Type type = Type::kAlloc;
  uint64_t address = 0;
  // For kFree, the MemoryTracker fills these in from the allocation.
  uint64_t size = 0;
  const NameDef* name = nullptr;  // The tag, or the annotation.
  // From the MemoryTracker: live bytes after this event, and for kFree how long
  // the allocation lived.
  uint64_t total = 0;
  int64_t lifetime_ns = 0;
};

struct PacketEvent;  // In core/model/packet_event.h.

// An arrow between two spans on the host's lane. It comes after both.
struct FlowEvent {
  struct End {
    int64_t ns = 0;  // Within the span.
    const ThreadInfo* thread = nullptr;
  };

  uint64_t id = 0;  // Unique in the trace, and never 0.
  const NameDef* name = nullptr;
  End from;
  End to;
};

// A user's counter, or one of ringtrace's own: a BuiltinCounter, live bytes or
// the length of a queue.
struct CounterEvent {
  bool Is(BuiltinCounter::Id id) const {
    return builtin && name->as_counter.id == id;
  }

  int64_t ns = 0;
  const ProcessDef* process = nullptr;
  const NameDef* name = nullptr;
  std::variant<int64_t, double> value;  // A double may be NaN or infinite.
  // One of ringtrace's own. These come with every sample, changed or not.
  bool builtin = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_EVENTS_H_
