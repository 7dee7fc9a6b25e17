// The figures of tracked memory, in bytes, as the reports want them.

#ifndef RINGTRACE_CORE_STATS_MEMORY_SUMMARY_H_
#define RINGTRACE_CORE_STATS_MEMORY_SUMMARY_H_

#include <cstdint>
#include <string>
#include <vector>

#include "core/model/catalog.h"
#include "core/stats/memory/account.h"

namespace ringtrace::internal {

// Memory belongs to its tag, and to the session and op that were open on the
// thread that allocated it.
struct MemoryFigures {
  std::string name;  // "weights", "0 net" or "0 net/main/$6 Conv2D".
  uint64_t allocations = 0;
  uint64_t peak = 0;     // Its own.
  double average = 0;    // Over time, from `begin_ns` to `end_ns`.
  MemoryAmount at_peak;  // At the peak of its process.
  MemoryAmount live;     // At the end: never freed.
  bool charted = false;  // It has a counter on the timeline.
};

struct ProcessMemory {
  const ProcessDef* process = nullptr;
  // The first allocation, and the end of the trace. A trace of several
  // processes does not say when each ended, so there it is the last event.
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  int64_t peak_ns = 0;
  MemoryFigures total;
  // Each by peak, the highest first.
  std::vector<MemoryFigures> sessions;
  std::vector<MemoryFigures> ops;
  std::vector<MemoryFigures> tags;
  std::vector<MemorySeries::Point> series;
};

struct MemorySummary {
  std::vector<ProcessMemory> processes;  // Those that allocated.
  // Of a process's live bytes after each allocation and free, however long they
  // lasted. The mean is rounded down.
  uint64_t event_max = 0;
  uint64_t event_mean = 0;
  // Allocations or frees may be missing, and every output must say so.
  bool approximate = false;
};

// The names that MemoryFigures uses.
std::string PathOf(const SessionDef& session);
std::string PathOf(const SubgraphDef& subgraph);
std::string PathOf(const OpDef& op);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_MEMORY_SUMMARY_H_
