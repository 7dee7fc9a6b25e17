// Pairs begins with ends, and works out what nests in what.

#ifndef RINGTRACE_CORE_MODEL_PAIRER_H_
#define RINGTRACE_CORE_MODEL_PAIRER_H_

#include <cstdint>
#include <list>

#include "core/model/recent_events.h"
#include "core/model/run_table.h"
#include "core/model/sink.h"
#include "core/model/trace.h"
#include "core/record/hash_map.h"

namespace ringtrace::internal {

// The moment at which a span begins or ends.
struct Edge {
  int64_t ns = 0;
  Usage usage;           // The bound on that side.
  bool sampled = false;  // `usage` is the process's own count at this edge.
  // How often the clock had jumped before a begin, or up to and including an
  // end. If the two differ, the span's length is not to be trusted.
  uint64_t clock_jumps = 0;
  // Stop came first, so part of what the span holds may be missing.
  bool after_stop = false;
  const ThreadUsage* thread_usage = nullptr;  // If it was sampled.
};

// What the kernel's records have said of a thread so far.
struct KernelTotals {
  // Numbers a stretch in which none of them is missing. 0 outside such.
  uint32_t watch = 0;
  uint32_t page_faults = 0;
  uint32_t worker_faults = 0;
  uint32_t waits = 0;
  uint32_t preemptions = 0;
  uint32_t core = kUnknownCore;
  int64_t preempted_ns = 0;
  int64_t blocked_ns = 0;
};

// An open span.
struct Frame {
  Frame(uint32_t begin_tag, uint32_t own_token, const Edge& begin)
      : tag(begin_tag), token(own_token), clock_jumps(begin.clock_jumps) {
    span.begin_ns = begin.ns;
    span.before = begin.usage;
    span.sampled = begin.sampled;
    if (const ThreadUsage* usage = begin.thread_usage) {
      span.use.sampled = true;
      span.use.page_faults = usage->minor_faults + usage->major_faults;
      span.use.waits = usage->voluntary_switches;
      span.use.preemptions = usage->involuntary_switches;
    }
  }

  // Until it ends, its `use` holds the totals that were sampled at its begin.
  SpanEvent span;
  KernelTotals kernel;  // At its begin.
  uint32_t tag;         // Of the record that began it.
  uint32_t token;       // 0 if it is scoped, or a step.
  // It stands for a span that was refused, so that its end has a begin.
  bool ghost = false;
  uint64_t clock_jumps;
  // The innermost run and op at this frame, itself included, and whether that
  // one is scoped, and so sure to hold what begins above it.
  RunState* run = nullptr;
  const OpDef* op = nullptr;
  bool holds = false;
  // The time of finished spans above it: of ops and runs, and of all.
  int64_t work_ns = 0;
  int64_t inner_ns = 0;
};

// A list, since tokens end in any order, and so leave from anywhere in it.
using Frames = std::list<Frame>;

struct ThreadStack {
  ThreadInfo info;
  Frames frames;        // The innermost is last.
  uint32_t tokens = 0;  // Frames that have one.
  // The latest begin or end on the thread's track. A finished span fits there
  // only after it.
  int64_t last_edge_ns = 0;
  KernelTotals kernel;
  bool off_core = false;
  RecentEvents recent;
};

// A span with a token stays on the stack of its thread for as long as it may
// still end there in order. Once it cannot, it is parked: it then holds nothing
// and gets a track of its own.
class Pairer {
 public:
  static constexpr size_t kMaxOpenTokens = 65536;

  Pairer(Trace& trace, RunTable& runs, Sink& sink)
      : trace_(trace), runs_(runs), sink_(sink) {}

  // A null `name` or `op` makes a ghost. `token` is 0 for a scoped span.
  void BeginScope(ThreadStack& thread, uint32_t tag, uint32_t token,
                  const NameDef* name, const Edge& edge);
  void BeginOp(ThreadStack& thread, uint32_t tag, uint32_t token, RunState* run,
               const OpDef* op, const Edge& edge);
  void BeginRun(ThreadStack& thread, const Record& record, const Edge& edge);

  // Ends the step of `run`. Returns false if `run` can have none here.
  bool EndStep(ThreadStack& thread, RunState* run, const Edge& edge);
  // Only straight after EndStep has returned true.
  void BeginStep(ThreadStack& thread, RunState* run, const OpDef* op,
                 const Edge& edge);

  // These count an end that has no begin.
  void End(ThreadStack& thread, uint32_t tag, const Edge& edge);
  void Close(ThreadStack& thread, uint32_t token, const Edge& edge,
             Ending ending = Ending::kEnded);
  bool IsOpen(uint32_t token) const { return open_.contains(token); }

  // Gives up the scoped spans of a thread that has ended.
  void EndThread(ThreadStack& thread, const Edge& edge);
  // Gives up all parked spans.
  void EndParked(const Edge& edge) { GiveUpParked(edge, 0); }

 private:
  // Where the frame of a token is.
  struct Place {
    Frames::iterator frame;
    ThreadStack* stack = nullptr;  // Null once it is parked.
    ThreadInfo thread;             // Once it is parked: where it began.
  };

  // Adds a frame right below `above`, which may be the end of the stack.
  Frame& Push(ThreadStack& thread, Frames::iterator above, uint32_t tag,
              uint32_t token, const Edge& edge);
  void Track(ThreadStack& thread, uint32_t token, const Edge& edge);
  void Pop(ThreadStack& thread, Frames::iterator frame, const Edge& edge,
           Ending ending);
  void UnwindTop(ThreadStack& thread, const Edge& edge);
  void Park(Place& place);
  void DeliverParked(const Place& place, const Edge& edge, Ending ending);
  void GiveUpParked(const Edge& edge, size_t keep);
  // `thread` is null unless the span has stayed on that one's stack.
  void Deliver(Frame& frame, const Edge& edge, Ending ending,
               const ThreadStack* thread = nullptr);

  Trace& trace_;
  RunTable& runs_;
  Sink& sink_;
  HashMap<uint32_t, Place> open_;
  Frames parked_;
  Frames spare_;  // Recycled, so that a steady flow of spans allocates nothing.
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_PAIRER_H_
