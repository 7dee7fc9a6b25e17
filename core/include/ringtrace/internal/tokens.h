// The inlined part of Begin and End, which the C API shares. Each Try function
// does the common case, or does nothing and returns false.

#ifndef RINGTRACE_INTERNAL_TOKENS_H_
#define RINGTRACE_INTERNAL_TOKENS_H_

#include <cstdint>

#include "ringtrace/c.h"
#include "ringtrace/internal/abi.h"
#include "ringtrace/internal/clock.h"
#include "ringtrace/internal/mode.h"
#include "ringtrace/internal/write.h"

namespace ringtrace::internal {

RINGTRACE_INTERNAL_INLINE bool HasTokenLeft(const Cursor* cursor) {
  return (cursor->next_token & kTokenSerials) != kTokenSerials;
}

// `run.generation` is not 0.
RINGTRACE_INTERNAL_INLINE bool TryBeginOp(ringtrace_token run, ringtrace_op op,
                                          ringtrace_token& token) {
  Cursor* const cursor = ringtrace_cursor_v2;
  if (!RINGTRACE_INTERNAL_LIKELY(cursor->generation == run.generation &&
                                 cursor->room >= 2 && HasTokenLeft(cursor))) {
    return false;
  }
  token = {cursor->next_token, run.generation};
  const uint64_t now = ReadTicks();
  if (!RINGTRACE_INTERNAL_LIKELY(now < cursor->sample_at)) return false;
  cursor->next_token = token.id + kTokenStride;
  cursor->room -= 2;
  Put(cursor, Record{now, Tag(Kind::kOpenOp, op.id), run.id},
      More(0, 0, token.id));
  return true;
}

// `generation` is not 0.
RINGTRACE_INTERNAL_INLINE bool TryBeginScope(uint32_t generation,
                                             ringtrace_name name,
                                             ringtrace_token& token) {
  Cursor* const cursor = ringtrace_cursor_v2;
  if (!RINGTRACE_INTERNAL_LIKELY(cursor->generation == generation &&
                                 cursor->room >= 1 && HasTokenLeft(cursor))) {
    return false;
  }
  token = {cursor->next_token, generation};
  cursor->next_token = token.id + kTokenStride;
  --cursor->room;
  Put(cursor, Record{ReadTicks(), Tag(Kind::kOpenScope, name.id), token.id});
  return true;
}

// `token.generation` is not 0. The common token is of this ring's block, and
// has none of the bits that mark a run or a usage sample.
RINGTRACE_INTERNAL_INLINE bool TryEnd(ringtrace_token token) {
  Cursor* const cursor = ringtrace_cursor_v2;
  if (!RINGTRACE_INTERNAL_LIKELY(
          cursor->generation == token.generation && cursor->room >= 1 &&
          ((token.id ^ cursor->next_token) & ~kTokenSerials) == 0)) {
    return false;
  }
  ++cursor->ended_tokens;
  --cursor->room;
  Put(cursor, Record{ReadTicks(), Tag(Kind::kClose), token.id});
  return true;
}

RINGTRACE_INTERNAL_INLINE ringtrace_token BeginOp(ringtrace_token run,
                                                  ringtrace_op op) {
  ringtrace_token token = {};
  if (run.generation == 0 || TryBeginOp(run, op, token)) return token;
  return ringtrace_begin_op(run, op);
}

RINGTRACE_INTERNAL_INLINE ringtrace_token BeginScope(ringtrace_name name) {
  const uint32_t generation = Generation();
  ringtrace_token token = {};
  if (generation == 0 || TryBeginScope(generation, name, token)) return token;
  return ringtrace_begin_scope(name);
}

RINGTRACE_INTERNAL_INLINE void EndToken(ringtrace_token token) {
  if (token.generation != 0 && !TryEnd(token)) ringtrace_end(token);
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_INTERNAL_TOKENS_H_
