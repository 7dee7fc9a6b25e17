#include "core/record/cold_section.h"

#include <pthread.h>

#include <cerrno>
#include <iterator>

#include "core/record/life_cycle.h"

namespace ringtrace::internal {
namespace {

Cursor role_cursors[5];
constexpr uint64_t kCursorOfZeros[5] = {};
std::mutex cold_mutex;
pthread_once_t fork_handlers_once = PTHREAD_ONCE_INIT;
Cursor* cursor_before_fork;  // Guarded by cold_mutex.

// Other libraries' fork handlers may record, so the section stays cold.
void BeforeFork() {
  cold_mutex.lock();
  cursor_before_fork = ringtrace_cursor_v3;
  SetRole(Role::kCold);
}

void AfterForkInParent() {
  ringtrace_cursor_v3 = cursor_before_fork;
  cold_mutex.unlock();
}

void InstallForkHandlers() {
  // A child forked in the middle of this runs it again, with handlers in place.
  static bool installed;
  if (installed) return;
  installed = true;
  pthread_atfork(BeforeFork, AfterForkInParent, [] {
    cold_mutex.unlock();
    LeakOnPurpose(cursor_before_fork);
    AfterForkInChild();
    SetRole(Role::kHost);
  });
}

// The earlier they are installed, the fewer of the host's handlers run while
// the lock is held: those may wait for a thread that needs it.
__attribute__((constructor(101))) void InstallForkHandlersEarly() {
  pthread_once(&fork_handlers_once, InstallForkHandlers);
}

}  // namespace

extern "C" {
// The model is repeated, as GCC takes it from the definition.
__thread Cursor* ringtrace_cursor_v3
    __attribute__((tls_model("initial-exec"))) = &role_cursors[0];
__thread const uint64_t* ringtrace_cursor_v1
    __attribute__((tls_model("initial-exec"))) = kCursorOfZeros;
}

Cursor* RoleCursor(Role role) { return &role_cursors[static_cast<int>(role)]; }

ColdSection::ColdSection()
    : cursor_(ringtrace_cursor_v3),
      reentered_(HasRole(Role::kCold)),
      error_(errno) {
  SetRole(Role::kCold);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_);
  if (!reentered_) pthread_once(&fork_handlers_once, InstallForkHandlers);
}

ColdSection::~ColdSection() {
  pthread_setcancelstate(cancel_state_, nullptr);
  ringtrace_cursor_v3 = cursor_;
  errno = error_;
}

std::mutex& ColdMutex() { return cold_mutex; }

void LeakOnPurpose(const void* object) {
  // Each generation of children adds a few. No allocation is safe here.
  static const void* volatile kept[32];
  static size_t count;
  if (object != nullptr) kept[count++ % std::size(kept)] = object;
}

}  // namespace ringtrace::internal
