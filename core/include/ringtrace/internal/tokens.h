// The inlined part of Begin and End, which the C API shares.

#ifndef RINGTRACE_INTERNAL_TOKENS_H_
#define RINGTRACE_INTERNAL_TOKENS_H_

#include <cstdint>

#include "ringtrace/c.h"
#include "ringtrace/internal/abi.h"
#include "ringtrace/internal/appender.h"
#include "ringtrace/internal/mode.h"
#include "ringtrace/internal/write.h"

namespace ringtrace::internal {

RINGTRACE_INTERNAL_INLINE bool HasTokenLeft(const Cursor& cursor) {
  return RINGTRACE_INTERNAL_LIKELY(
      ((cursor.next_token + kTokenStride) & kTokenSerials) != 0);
}

// A token as the library's slow paths return it. A struct would make GCC pack
// the common case's into a vector register too.
RINGTRACE_INTERNAL_INLINE ringtrace_token TokenOf(uint64_t both) {
  return {static_cast<uint32_t>(both), static_cast<uint32_t>(both >> 32)};
}

RINGTRACE_INTERNAL_INLINE ringtrace_token BeginOp(ringtrace_token run,
                                                  ringtrace_op op) {
  if (run.generation == 0) return {};
  const uint32_t tag = Tag(Kind::kOpenOp, op.id);
  Appender ring;
  const ringtrace_token token = {ring.seen().next_token, run.generation};
  if (HasTokenLeft(ring.seen()) &&
      TryPutOp(ring, run.generation, 2, tag, run.id, More(0, 0, token.id))) {
    ring.cursor().next_token = token.id + kTokenStride;
    return token;
  }
  return TokenOf(ringtrace_open_v1(run.generation, tag, run.id));
}

RINGTRACE_INTERNAL_INLINE ringtrace_token BeginScope(ringtrace_name name) {
  const uint32_t generation = Generation();
  if (generation == 0) return {};
  const uint32_t tag = Tag(Kind::kOpenScope, name.id);
  Appender ring;
  const ringtrace_token token = {ring.seen().next_token, generation};
  if (ring.Takes(generation) && HasTokenLeft(ring.seen()) && ring.TakeRoom(1)) {
    ring.cursor().next_token = token.id + kTokenStride;
    ring.PutNow(tag, token.id);
    return token;
  }
  return TokenOf(ringtrace_open_v1(generation, tag, 0));
}

// The common token is of this ring's block, and has none of the bits that mark
// a run or a usage sample.
RINGTRACE_INTERNAL_INLINE void EndToken(ringtrace_token token) {
  if (token.generation == 0) return;
  Appender ring;
  if (ring.Takes(token.generation) &&
      RINGTRACE_INTERNAL_LIKELY(
          ((token.id ^ ring.seen().next_token) & ~kTokenSerials) == 0) &&
      ring.TakeRoom(1)) {
    ring.cursor().ended_tokens = ring.seen().ended_tokens + 1;
    ring.PutEndNow(Kind::kClose, token.id);
  } else {
    ringtrace_close_v1(token.generation, token.id);
  }
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_TOKENS_H_
