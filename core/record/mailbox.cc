#include "core/record/mailbox.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "concurrentqueue.h"

namespace ringtrace::internal {
namespace {

// A futex, because its timeout ignores changes to the date, which boards
// without a battery make at every boot.
void Futex(std::atomic<uint32_t>& word, int operation, uint32_t value,
           int64_t timeout_ns) {
  // The system call's own timespec, whatever the size of time_t.
  const struct {
    intptr_t seconds;
    intptr_t nanoseconds;
  } timeout = {0, static_cast<intptr_t>(timeout_ns)};
  const int error = errno;
  syscall(SYS_futex, &word, operation, value, &timeout);
  errno = error;
}

std::atomic<uint32_t> slots_left{0};

// The queue orders the reuse of a slot after its last read by fences, which
// ThreadSanitizer does not see. This states the same order in a way it does.
struct SlotHandover {
  // Pairs with the release in the destructor of the slot's last message.
  SlotHandover() noexcept { slots_left.load(std::memory_order_acquire); }
  SlotHandover(const SlotHandover& /*other*/) noexcept : SlotHandover() {}
  SlotHandover& operator=(const SlotHandover&) = default;
  ~SlotHandover() { slots_left.fetch_add(1, std::memory_order_release); }
};

struct MailSlot : SlotHandover {
  Mailbox::Message message;
};

}  // namespace

void Nap(int64_t ns) {
  std::atomic<uint32_t> never{0};
  Futex(never, FUTEX_WAIT_PRIVATE, 0, ns);
}

struct Mailbox::Queue : moodycamel::ConcurrentQueue<MailSlot> {};

Mailbox::Mailbox() : queue_(std::make_unique<Queue>()) {}

Mailbox::~Mailbox() = default;

bool Mailbox::Post(const Message& message) {
  // With a token the queue needs no thread-local variable, and keeps nothing
  // for threads that have ended.
  const moodycamel::ProducerToken token(*queue_);
  return token.valid() && queue_->enqueue(token, MailSlot{{}, message});
}

void Mailbox::Wake() {
  // Pairs with the exchange in Wait.
  if (woken_.exchange(1, std::memory_order_release) == 0) {
    Futex(woken_, FUTEX_WAKE_PRIVATE, 1, 0);
  }
}

bool Mailbox::empty() const { return queue_->size_approx() == 0; }

bool Mailbox::Take(Message& message) {
  MailSlot slot;
  if (!queue_->try_dequeue(slot)) return false;
  message = slot.message;
  return true;
}

void Mailbox::Wait(int64_t ns) {
  if (ns > 0) Futex(woken_, FUTEX_WAIT_PRIVATE, 0, ns);
  // Pairs with the exchange in Wake.
  woken_.exchange(0, std::memory_order_acquire);
}

}  // namespace ringtrace::internal
