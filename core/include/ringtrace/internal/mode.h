// What RINGTRACE_ENABLE and RINGTRACE_LEVEL select in this translation unit.

#ifndef RINGTRACE_INTERNAL_MODE_H_
#define RINGTRACE_INTERNAL_MODE_H_

// The second test is true of a macro that is defined as nothing.
#if defined(RINGTRACE_ENABLE) && \
    (RINGTRACE_ENABLE + 0 != 0 || 0 - RINGTRACE_ENABLE - 1 == 1)
#define RINGTRACE_INTERNAL_ON 1
#define RINGTRACE_INTERNAL_TAG "on"
#else
#define RINGTRACE_INTERNAL_ON 0
#define RINGTRACE_INTERNAL_TAG "off"
#endif

#if !RINGTRACE_INTERNAL_ON
#define RINGTRACE_INTERNAL_LEVEL 0
#elif defined(RINGTRACE_LEVEL)
#define RINGTRACE_INTERNAL_LEVEL RINGTRACE_LEVEL
#else
#define RINGTRACE_INTERNAL_LEVEL 3
#endif

// For a function whose body depends on the mode. Without the tag, the linker
// may keep an off unit's empty copy for the whole program.
#define RINGTRACE_INTERNAL_MODAL \
  __attribute__((always_inline, abi_tag(RINGTRACE_INTERNAL_TAG))) inline

// The body of such a function: the library call when on, `otherwise` when off.
// The call is still compiled when off, so that parameters count as used.
#if RINGTRACE_INTERNAL_ON
#define RINGTRACE_INTERNAL_CALL(call, otherwise) (call)
#else
#define RINGTRACE_INTERNAL_CALL(call, otherwise) (false ? (call) : (otherwise))
#endif

// For a type whose layout differs from that in 0.1.0, or a function that knows
// one. Without the tag, a process with code built from both releases' headers
// would run one release's inline functions on the other's objects. The next
// change of such a layout needs another number.
#define RINGTRACE_INTERNAL_LAYOUT __attribute__((abi_tag("layout2")))
// The same for a class whose code also depends on the mode. It has its own
// number.
#define RINGTRACE_INTERNAL_MODAL_LAYOUT \
  __attribute__((abi_tag(RINGTRACE_INTERNAL_TAG, "layout3")))

#define RINGTRACE_INTERNAL_INLINE __attribute__((always_inline)) inline
#define RINGTRACE_INTERNAL_LIKELY(condition) \
  (__builtin_expect(static_cast<bool>(condition), true) != 0)

#endif  // RINGTRACE_INTERNAL_MODE_H_
