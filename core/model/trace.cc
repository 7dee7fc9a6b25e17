#include "core/model/trace.h"

#include <iterator>

namespace ringtrace::internal {

FaultText Describe(Fault fault, const FaultCounts& all) {
  const uint64_t other_causes =
      all[Fault::kThreadLimit] + all[Fault::kDefinitionLimit] +
      all[Fault::kDepthLimit] + all[Fault::kTimelineDropped];
  if (fault == Fault::kDropped && other_causes > 0 &&
      all[Fault::kRingFull] <= all[Fault::kDepthLimit]) {
    return {"dropped",
            "events dropped, for a reason that has a count of its own"};
  }
  // In the order of Fault.
  static constexpr FaultText kTexts[] = {
      {"dropped",
       "events dropped (raise RINGTRACE_RING_KB, or set "
       "RINGTRACE_OVERFLOW=block)"},
      {"waited", "waits for a full ring, which lengthen the spans around them"},
      {"unfinished", "unfinished spans, left out of the statistics"},
      {"lost_ends", "ends lost to a full ring, whose spans stay unfinished"},
      {"clock_steps",
       "jumps of the clock; spans across one are left out of the statistics"},
      {"bad_handles",
       "events not recorded because a handle was empty, of another subgraph "
       "or of an ended session or run"},
      {"bad_steps",
       "steps not recorded because they were inside an op or another run, or "
       "off their RINGTRACE_RUN's thread"},
      {"bad_ends", "ends without a begin"},
      {"bad_times",
       "spans or packet events not recorded because a given time was negative, "
       "the end came before the begin, or an op lay outside its finished run"},
      {"bad_records", "damaged records skipped"},
      {"thread_limit",
       "events dropped because their thread got no ring (thread limit, or out "
       "of memory: use fewer threads at once, or lower RINGTRACE_RING_KB)"},
      {"depth_limit",
       "times that spans were dropped or given up because they nest deeper "
       "than the ring allows (raise RINGTRACE_RING_KB)"},
      {"name_limit",
       "uses of a name beyond the limit on distinct names, shown as \"(too "
       "many names)\""},
      {"length_limit", "names or shape lists cut to the length limit"},
      {"definition_limit",
       "sessions, subgraphs and ops beyond the limit on their number, or made "
       "faster than they can be read, whose events are dropped (keep a Session "
       "for each model rather than each request, and destroy those no longer "
       "used)"},
      {"session_limit",
       "sessions beyond the limit on separate ones, pooled by name"},
      {"open_span_limit",
       "spans given up as unfinished at the limit on open spans"},
      {"memory_dropped",
       "memory events among the dropped, which make the memory figures "
       "approximate"},
      {"unknown_frees",
       "frees of an address that was not recorded as allocated"},
      {"repeated_allocs",
       "allocations at an address that was not recorded as freed"},
      {"allocation_limit",
       "allocations beyond the limit on live ones, which make the memory "
       "figures approximate"},
      {"packet_limit",
       "packet events left out of a figure or a file by a limit on what is "
       "kept"},
      {"paused", "pauses, in which nothing was recorded"},
      {"skipped_runs",
       "runs not recorded because of RINGTRACE_ONE_RUN_IN (which takes a run "
       "nested on another thread for an outermost one)"},
      {"damaged_input",
       "places where an input file was cut or damaged, and events are missing"},
      {"late_profiler",
       "runs that lack their delegate's ops because the profiler was set after "
       "TensorFlow Lite had applied the delegate (call SetProfiler before "
       "AllocateTensors and ModifyGraphWithDelegate)"},
      {"kernel_records_lost",
       "times that the kernel's records came faster than they were read; the "
       "spans then open are not covered by them"},
      {"ring_full", "events dropped because a ring was full"},
      {"timeline_dropped",
       "events left out of a timeline that could not be written fast enough; "
       "the statistics have them (write a capture instead, or set "
       "RINGTRACE_OVERFLOW=block)"},
      {"only_warmups",
       "sessions that ended with no run but warm-ups, which each session has "
       "anew (RINGTRACE_WARMUP_BY=model, or --warmup-by model, counts them for "
       "all sessions of one name together)"},
  };
  static_assert(std::size(kTexts) == FaultCounts::kSize);
  return kTexts[static_cast<size_t>(fault)];
}

}  // namespace ringtrace::internal
