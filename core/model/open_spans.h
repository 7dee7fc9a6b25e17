// Follows records just far enough to know what is open, and how many runs each
// subgraph has begun. A black box stores this, since its rings forget.

#ifndef RINGTRACE_CORE_MODEL_OPEN_SPANS_H_
#define RINGTRACE_CORE_MODEL_OPEN_SPANS_H_

#include <cstdint>
#include <map>
#include <unordered_set>
#include <vector>

#include "absl/types/span.h"
#include "core/record/layout.h"

namespace ringtrace::internal {

// The token that the record at `record` opens, or 0. `end` is past the last.
uint32_t TokenOpenedBy(const Record* record, const Record* end);

class OpenSpans {
 public:
  // Of each kind: nested on one thread, and with a token.
  static constexpr size_t kMaxKept = 1024;

  // A record with its kMore records, and how many came before it in its ring.
  struct Begin {
    uint32_t ring = 0;
    uint64_t position = 0;
    Record records[3] = {};
    uint32_t size = 0;
  };

  struct RingState {
    uint64_t read = 0;
    std::vector<Begin> stack;  // The thread's own record, then scoped spans.
    Begin last;                // It may still lack some kMore records.
  };

  void Add(uint32_t ring, absl::Span<const Record> records);
  void EndSweep();
  void Forget(uint32_t subgraph) { runs_.erase(subgraph); }

  // These are whole after EndSweep.
  const std::vector<RingState>& rings() const { return rings_; }
  const std::map<uint32_t, Begin>& tokens() const { return tokens_; }
  const std::map<uint32_t, uint64_t>& runs() const { return runs_; }

 private:
  void Take(RingState& ring);

  std::vector<RingState> rings_;
  std::map<uint32_t, Begin> tokens_;
  std::map<uint32_t, uint64_t> runs_;
  // Tokens closed in one ring before their begin was read in another.
  std::unordered_set<uint32_t> early_closes_[2];
};

// Applies a record to a stack of scoped begins. False if it is an end whose
// begin is not there.
bool FollowScopedSpans(const OpenSpans::Begin& record,
                       std::vector<OpenSpans::Begin>& stack);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_MODEL_OPEN_SPANS_H_
