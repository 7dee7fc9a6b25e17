// The runs of one process: their numbers, their warm-ups and their self time.

#ifndef RINGTRACE_CORE_MODEL_RUN_TABLE_H_
#define RINGTRACE_CORE_MODEL_RUN_TABLE_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "core/model/coverage.h"
#include "core/model/directory.h"
#include "core/model/sink.h"
#include "core/model/trace.h"
#include "core/record/hash_map.h"

namespace ringtrace::internal {

struct ReportedSpans;  // In core/model/finished_runs.h.

struct RunState {
  // Its subgraph is null if the run was not recorded; `refusal` then says what
  // its ops count as.
  RunInfo info;
  Fault refusal = Fault::kBadHandle;
  uint32_t token = 0;
  uint32_t subgraph_id = kNoId;
  uint32_t session_id = kNoId;
  int64_t begin_ns = 0;
  Usage before;
  // Its thread's totals at its begin, and what it used once it has ended.
  RunUsage usage;
  // Null once it is delivered.
  Coverage* coverage = nullptr;
  // The table, and each open span that points here.
  uint32_t users = 0;
  // For a finished run: the host has yet to end its token, and what holds its
  // spans until they are delivered.
  bool awaits_end = false;
  ReportedSpans* held_in = nullptr;
  bool ran_here = false;  // See RunFact.
};

class RunTable {
 public:
  // How many ended runs are remembered, for ops that are reported late.
  static constexpr size_t kRemembered = 4096;

  RunTable(Trace& trace, Directory& directory, Sink& sink, uint64_t warmup)
      : trace_(trace), directory_(directory), sink_(sink), warmup_(warmup) {}

  // Returns null, having counted why, if the run cannot be recorded. `outer` is
  // the run that it is nested in, or null.
  RunState* Begin(uint32_t token, uint32_t subgraph_id, uint64_t ticks,
                  int64_t ns, const RunState* outer);

  // Notes a run that is not recorded, and whose ops are to count as `refusal`.
  void Refuse(uint32_t token, Fault refusal);

  RunState* Find(uint32_t token) const {
    const auto found = by_token_.find(token);
    return found == by_token_.end() ? nullptr : found->second;
  }

  // Works out the self time of `span` and delivers it: now, or if an op of the
  // run is still open, at the next Settle.
  void End(RunState* run, const SpanEvent& span);
  void Settle();

  // How many recorded runs have begun and not ended.
  size_t open() const {
    return coverages_.size() - spare_coverages_.size() - waiting_.size();
  }

  void Release(RunState* run) {
    if (--run->users == 0) spare_runs_.push_back(run);
  }

 private:
  struct Waiting {
    RunState* run;
    SpanEvent span;
    ThreadInfo thread;
  };

  RunState* Add(uint32_t token);
  void Deliver(RunState* run, SpanEvent span);
  void Remember(RunState* run);

  Trace& trace_;
  Directory& directory_;
  Sink& sink_;
  const uint64_t warmup_;
  HashMap<uint32_t, RunState*> by_token_;
  std::vector<Waiting> waiting_;
  std::vector<RunState*> remembered_;  // A circle; the oldest is at `oldest_`.
  size_t oldest_ = 0;
  // Recycled, so that a steady flow of runs allocates nothing.
  std::deque<RunState> runs_;
  std::vector<RunState*> spare_runs_;
  std::deque<Coverage> coverages_;
  std::vector<Coverage*> spare_coverages_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_RUN_TABLE_H_
