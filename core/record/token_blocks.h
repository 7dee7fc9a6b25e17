// Hands out the ids of tokens, in blocks. Ids have 32 bits and so come round
// again, but a block is passed over for as long as one of its tokens is open.

#ifndef RINGTRACE_CORE_RECORD_TOKEN_BLOCKS_H_
#define RINGTRACE_CORE_RECORD_TOKEN_BLOCKS_H_

#include <atomic>
#include <cstdint>
#include <vector>

#include "ringtrace/internal/abi.h"

namespace ringtrace::internal {

// For any thread. It takes no lock.
class TokenBlocks {
 public:
  // Block 0 is never handed out, so that no token is 0.
  static constexpr uint32_t kMaxBlocks = UINT32_MAX / kTokenBlockSpan;

  static uint32_t BlockOf(uint32_t token) { return token / kTokenBlockSpan; }

  // `count` must be more than the rings that hold a block at once.
  explicit TokenBlocks(uint32_t count) : open_(count) {}

  // Returns the first id of a block, which the caller holds from now on. Only
  // if every block has a token that never ended is such a block used again.
  uint32_t Take();

  // The holder lets go of the block of `token`. `open` is how many of its ids
  // it gave out, less those that it saw end.
  void GiveBack(uint32_t token, int32_t open) { Add(token, open - kHeld); }

  // A token has ended, and not in the ring that holds its block.
  void Ended(uint32_t token) { Add(token, -1); }

 private:
  static constexpr int32_t kHeld = 1 << 30;

  void Add(uint32_t token, int32_t change);

  // For each block from 1 on: its open tokens, plus kHeld while it is held.
  std::vector<std::atomic<int32_t>> open_;
  std::atomic<uint32_t> next_{0};
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_TOKEN_BLOCKS_H_
