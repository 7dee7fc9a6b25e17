#include "core/record/token_blocks.h"

#include <algorithm>

namespace ringtrace::internal {

uint32_t TokenBlocks::Take() {
  const auto count = static_cast<uint32_t>(open_.size());
  // Relaxed: it is only where the search starts.
  uint32_t index = next_.load(std::memory_order_relaxed);
  for (uint32_t tries = 0;; ++tries, index = (index + 1) % count) {
    // Below 0, a token was ended twice.
    const int32_t most_open = tries < count ? 0 : kHeld / 2;
    int32_t open = open_[index].load(std::memory_order_relaxed);
    // Pairs with the release in Add: an id's last end comes before its reuse.
    if (open <= most_open &&
        open_[index].compare_exchange_strong(open, std::max(open, 0) + kHeld,
                                             std::memory_order_acquire)) {
      next_.store((index + 1) % count, std::memory_order_relaxed);
      return (index + 1) * kTokenBlockSpan;
    }
  }
}

void TokenBlocks::Add(uint32_t token, int32_t change) {
  // A host may pass any number for a token.
  const uint32_t index = BlockOf(token) - 1;
  if (index >= open_.size()) return;
  // Pairs with the acquire in Take.
  open_[index].fetch_add(change, std::memory_order_release);
}

}  // namespace ringtrace::internal
