// The runtimes' functions that ringtrace stands in for. Each runtime lists its
// own, in rows of
//
//   X(Result, name, "symbol", (parameters), (arguments))
//
// The preloaded library defines each symbol. A call goes on to the hook
// ringtrace_hook_<name>, whose first argument is the function that the caller
// would have reached without us. The hook must call that, and lets through what
// it throws.

#ifndef RINGTRACE_TOOLS_ATTACH_WRAPPED_H_
#define RINGTRACE_TOOLS_ATTACH_WRAPPED_H_

#include "tools/attach/ggml/wrapped.h"
#include "tools/attach/onnxruntime/wrapped.h"
#include "tools/attach/tflite/wrapped.h"

#define RINGTRACE_WRAPPED(X) \
  RINGTRACE_WRAPPED_GGML(X)  \
  RINGTRACE_WRAPPED_ONNXRUNTIME(X) RINGTRACE_WRAPPED_TFLITE(X)

// A list in parentheses, without them and after a comma. It may be empty.
#define RINGTRACE_AND(...) __VA_OPT__(, ) __VA_ARGS__

// NOLINTBEGIN(bugprone-macro-parentheses): these are lists of parameters.
#define RINGTRACE_DECLARE_HOOK(Result, name, symbol, parameters, arguments) \
  extern "C" __attribute__((visibility("default")))                         \
  Result ringtrace_hook_##name(Result(*real)                                \
                                   parameters RINGTRACE_AND parameters);
// NOLINTEND(bugprone-macro-parentheses)
// Define them outside any namespace, or GCC hides them.
RINGTRACE_WRAPPED(RINGTRACE_DECLARE_HOOK)

#endif  // RINGTRACE_TOOLS_ATTACH_WRAPPED_H_
