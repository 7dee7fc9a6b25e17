// Limits on the time of scopes and runs, and how often they were missed.

#ifndef RINGTRACE_CORE_STATS_DEADLINES_H_
#define RINGTRACE_CORE_STATS_DEADLINES_H_

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "core/model/events.h"
#include "core/stats/by_slot.h"

namespace ringtrace::internal {

struct Deadline {
  // Of a scope, a session, or "session/subgraph". The last also stands for the
  // subgraph's classes of shapes.
  std::string name;
  int64_t ns = 0;
};

// Reads "frame=33ms,face=10ms". Of two for one name, the later holds.
std::optional<std::vector<Deadline>> ParseDeadlines(absl::string_view text);

// Those that a deadline of its runs may have. The first that is given holds.
std::array<std::string, 3> DeadlineNamesOf(const SubgraphDef& subgraph);

struct DeadlineCount : Deadline {
  uint64_t count = 0;
  uint64_t missed = 0;
  uint64_t missed_when_slowed = 0;  // Among those: a hook for ops was on.
  // If a scope and a session have its name, it is the scope's.
  bool is_of_scope = false;
};

class Deadlines {
 public:
  // `given` go before those that the processes were recorded with.
  Deadlines(const Catalog& catalog, const std::vector<Deadline>& given);

  // That of a scope or an outermost run which counts, or null.
  DeadlineCount* Of(const SpanEvent& span) {
    if (processes_ < catalog_.processes().size()) AddThoseOfProcesses();
    return counts_.empty() ? nullptr : Find(span);
  }

  // 0 if its runs had none.
  int64_t NsOf(const SubgraphDef& subgraph) const;

  // Also those that nothing has matched.
  std::vector<DeadlineCount> All() const;

 private:
  void AddThoseOfProcesses();
  DeadlineCount* Find(const SpanEvent& span);
  DeadlineCount* Named(absl::string_view name);

  const Catalog& catalog_;
  size_t processes_ = 0;
  std::deque<DeadlineCount> counts_;
  BySlot<DeadlineCount*> of_scopes_;
  BySlot<DeadlineCount*> of_subgraphs_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_STATS_DEADLINES_H_
