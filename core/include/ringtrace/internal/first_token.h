// A language model's time to the first token: from the begin of a prompt's
// first run to the end of its last, when the token's scores are ready.

#ifndef RINGTRACE_INTERNAL_FIRST_TOKEN_H_
#define RINGTRACE_INTERNAL_FIRST_TOKEN_H_

#include <cstdint>
#include <optional>

#include "ringtrace/handles.h"
#include "ringtrace/internal/abi.h"
#include "ringtrace/internal/mode.h"
#include "ringtrace/internal/write.h"

namespace ringtrace::internal {

class RINGTRACE_INTERNAL_MODAL_LAYOUT FirstTokenTimer {
 public:
  // A run that took in a prompt, or a piece of one.
  struct Piece {
    Run run;
    int64_t begin_ns = 0;
    int64_t end_ns = 0;
    int64_t tokens = 0;                    // 0 if the run was not recorded.
    std::optional<int64_t> position = {};  // Of its first token in the context.
  };

  // Each time is recorded as a scope of this name.
  explicit FirstTokenTimer(Name name) : name_(name) {}

  void Add(const Piece& piece) {
    if (!last_ || !Follows(piece, *last_)) {
      EndPrompt();
      first_ = piece;
      whole_ = true;
    } else if (!piece.position) {
      whole_ = false;  // It may as well be another prompt.
    }
    whole_ = whole_ && piece.tokens > 0;
    last_ = piece;
  }

  // No further piece belongs to the prompt so far, if there is one.
  void EndPrompt() {
    if (last_ && whole_) {
      const ringtrace_token run = Raw::Of(first_.run);
      RINGTRACE_INTERNAL_CALL(
          Point(run.generation, Tag(Kind::kTimedScope, Raw::Of(name_).id),
                run.id, More(static_cast<uint64_t>(first_.begin_ns)),
                More(static_cast<uint64_t>(last_->end_ns))),
          void());
    }
    last_.reset();
  }

 private:
  // After a longer pause the host was waiting for input, as a chat does once it
  // has taken in its system prompt.
  static constexpr int64_t kLongestPauseNs = 100'000'000;

  static bool Follows(const Piece& piece, const Piece& last) {
    if (piece.begin_ns - last.end_ns > kLongestPauseNs) return false;
    if (!piece.position) return true;
    return last.position ? *piece.position == *last.position + last.tokens
                         : *piece.position > 0;
  }

  Name name_;
  Piece first_;
  std::optional<Piece> last_;
  bool whole_ = false;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_FIRST_TOKEN_H_
