#include "core/record/mailbox.h"

#include <cstdint>
#include <thread>
#include <vector>

#include "gmock/gmock.h"

namespace ringtrace::internal {
namespace {

// Enough messages that the queue uses its slots again, which is where
// ThreadSanitizer needs to be shown the order.
TEST(Mailbox, DeliversEachMessageOnceWhileItsSlotsAreReused) {
  constexpr uint64_t kMessages = 20000;
  Mailbox mailbox;
  std::thread poster([&mailbox] {
    for (uint64_t i = 0; i < kMessages; ++i) {
      mailbox.Post({nullptr, i});
      if (i % 50 == 0) Nap(1000);
    }
  });
  std::vector<int> taken(kMessages);
  for (uint64_t count = 0; count < kMessages;) {
    Mailbox::Message message;
    if (!mailbox.Take(message)) continue;
    ++taken.at(static_cast<size_t>(message.request));
    ++count;
  }
  poster.join();
  EXPECT_THAT(taken, testing::Each(1));
  EXPECT_TRUE(mailbox.empty());
}

}  // namespace
}  // namespace ringtrace::internal
