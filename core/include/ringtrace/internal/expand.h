// What each macro expands to at this unit's level. A macro that is left out
// keeps its call in a branch that is never taken, so both modes accept the same
// programs and nothing warns as unused.

#ifndef RINGTRACE_INTERNAL_EXPAND_H_
#define RINGTRACE_INTERNAL_EXPAND_H_

#include "ringtrace/internal/mode.h"
#include "ringtrace/internal/write.h"

#define RINGTRACE_INTERNAL_PASTE(a, b) a##b
#define RINGTRACE_INTERNAL_JOIN(a, b) RINGTRACE_INTERNAL_PASTE(a, b)
#define RINGTRACE_INTERNAL_UNIQUE \
  RINGTRACE_INTERNAL_JOIN(ringtrace_guard_, __COUNTER__)
#define RINGTRACE_INTERNAL_SKIP(...) \
  (false ? static_cast<void>(__VA_ARGS__) : void())
#define RINGTRACE_INTERNAL_ADDRESS(pointer) \
  reinterpret_cast<uintptr_t>(static_cast<const volatile void*>(pointer))
#define RINGTRACE_INTERNAL_SITE(name) \
  ::ringtrace::internal::Site<(#name)[0] == '"'>

// The inlined guards are not const, or GCC would keep them in memory.
// NOLINTBEGIN(bugprone-macro-parentheses): some arguments are declared here.
#if RINGTRACE_INTERNAL_LEVEL >= 1
#define RINGTRACE_INTERNAL_RUN(variable, subgraph, guard) \
  const ::ringtrace::internal::RunGuard guard{subgraph};  \
  [[maybe_unused]] const ::ringtrace::Run variable = guard.run()
#else
#define RINGTRACE_INTERNAL_RUN(variable, subgraph, guard)             \
  RINGTRACE_INTERNAL_SKIP(::ringtrace::internal::RunGuard{subgraph}); \
  [[maybe_unused]] const ::ringtrace::Run variable =                  \
      ::ringtrace::internal::Raw::To<::ringtrace::Run>(ringtrace_token{})
#endif

#if RINGTRACE_INTERNAL_LEVEL >= 2
#define RINGTRACE_INTERNAL_IF_2(call) call
#define RINGTRACE_INTERNAL_OP(run, op, guard) \
  ::ringtrace::internal::OpGuard guard { run, op }
#else
#define RINGTRACE_INTERNAL_IF_2(call) RINGTRACE_INTERNAL_SKIP(call)
#define RINGTRACE_INTERNAL_OP(run, op, guard) \
  RINGTRACE_INTERNAL_SKIP(::ringtrace::internal::OpGuard{run, op})
#endif

// In NAMED, `call` may use `ringtrace_site`, the Site of `name`.
#if RINGTRACE_INTERNAL_LEVEL >= 3
#define RINGTRACE_INTERNAL_IF_3(call) call
#define RINGTRACE_INTERNAL_NAMED(name, call)             \
  do {                                                   \
    static RINGTRACE_INTERNAL_SITE(name) ringtrace_site; \
    call;                                                \
  } while (false)
#define RINGTRACE_INTERNAL_SCOPE(name, guard)                                 \
  static RINGTRACE_INTERNAL_SITE(name) RINGTRACE_INTERNAL_JOIN(guard, _site); \
  ::ringtrace::internal::ScopeGuard guard {                                   \
    RINGTRACE_INTERNAL_JOIN(guard, _site), name                               \
  }
#else
#define RINGTRACE_INTERNAL_IF_3(call) RINGTRACE_INTERNAL_SKIP(call)
#define RINGTRACE_INTERNAL_NAMED(name, call)           \
  do {                                                 \
    if (false) {                                       \
      RINGTRACE_INTERNAL_SITE(name) ringtrace_site{0}; \
      call;                                            \
    }                                                  \
  } while (false)
#define RINGTRACE_INTERNAL_SCOPE(name, guard) \
  RINGTRACE_INTERNAL_NAMED(name, static_cast<void>(ringtrace_site.Id(name)))
#endif
// NOLINTEND(bugprone-macro-parentheses)

#endif  // RINGTRACE_INTERNAL_EXPAND_H_
