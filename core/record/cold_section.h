// The way into everything that locks or allocates on a host's thread: first
// uses, descriptions, Start and Stop.

#ifndef RINGTRACE_CORE_RECORD_COLD_SECTION_H_
#define RINGTRACE_CORE_RECORD_COLD_SECTION_H_

#include <mutex>

#include "ringtrace/internal/abi.h"

namespace ringtrace::internal {

// What the cursor of a thread without a ring says about it.
enum class Role {
  kHost,      // It gets a ring at its first event.
  kRefused,   // It got none, and asks again only when that may have changed.
  kCold,      // In a ColdSection: its events are the library's doing.
  kFlusher,   // Likewise, and it cannot wait for the flusher.
  kListener,  // The flusher, in the host's code: its events are dropped.
};

Cursor* RoleCursor(Role role);
inline bool HasRole(Role role) {
  return ringtrace_cursor_v3 == RoleCursor(role);
}
inline void SetRole(Role role) { ringtrace_cursor_v3 = RoleCursor(role); }

// Whether `cursor` is a ring's, and not one that stands for a Role.
inline bool IsRing(const Cursor* cursor) { return cursor->wrap != 0; }

// While it lives, the thread cannot be cancelled and records nothing: a host
// that records in its allocator would otherwise re-enter the library. At its
// end, errno is as it was.
class ColdSection {
 public:
  ColdSection();
  ColdSection(const ColdSection&) = delete;
  ColdSection& operator=(const ColdSection&) = delete;
  ~ColdSection();

  // The library has called the host, and the host has called back. Locks may be
  // held, so the caller must do nothing.
  bool reentered() const { return reentered_; }

  // The cursor that the thread has before and after.
  Cursor*& cursor() { return cursor_; }

 private:
  Cursor* cursor_;
  bool reentered_;
  int error_;
  int cancel_state_ = 0;
};

// Guards the registry, the name table's writers and the pool of rings. It is
// held briefly, never over I/O, and across fork. For use in a ColdSection.
std::mutex& ColdMutex();

// Keeps what a forked child abandons from the host's leak checker.
void LeakOnPurpose(const void* object);

}  // namespace ringtrace::internal

#endif  // RINGTRACE_CORE_RECORD_COLD_SECTION_H_
