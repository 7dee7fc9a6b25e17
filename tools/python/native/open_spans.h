// The spans that one context manager has open. There are several if threads,
// asyncio tasks, generators or a recursion share it, and Python does not tell
// __exit__ which __enter__ it belongs to. The GIL guards it.

#ifndef RINGTRACE_TOOLS_PYTHON_NATIVE_OPEN_SPANS_H_
#define RINGTRACE_TOOLS_PYTHON_NATIVE_OPEN_SPANS_H_

#include <pthread.h>

#include <exception>
#include <optional>
#include <vector>

#include "tools/python/native/binding.h"

namespace ringtrace::python {

class OpenSpans {
 public:
  OpenSpans() = default;
  OpenSpans(const OpenSpans&) = delete;
  OpenSpans& operator=(const OpenSpans&) = delete;

  // Keeps the token that `begin()` returns. Without memory it records nothing.
  // This and Exit return false, with an exception set, if a signal's handler
  // has raised one meanwhile.
  template <typename Begin>
  bool Enter(Begin begin) {
    if (!first_.has_value() && later_.empty()) {
      first_ = Span{Caller(nullptr), {}};
      first_->token = begin();
      return true;
    }
    const Owner owner = Caller(CurrentTask());
    if (PyErr_Occurred() != nullptr) return false;
    try {
      later_.push_back({owner, {}});
      later_.back().token = begin();
    } catch (const std::exception&) {
      return true;
    }
    return true;
  }

  // Ends the caller's span, if any is open.
  bool Exit() {
    if (!later_.empty()) return ExitOneOfSeveral();
    if (first_.has_value()) ringtrace_end(first_->token);
    first_.reset();
    return true;
  }

 private:
  // These are only compared, so no reference is held.
  struct Owner {
    const void* frame;
    const void* task;  // Null outside a task, and for the first span.
    pthread_t thread;
  };

  struct Span {
    Owner owner;
    ringtrace_token token;
  };

  static Owner Caller(const void* task) {
    return {PyEval_GetFrame(), task, pthread_self()};
  }

  // It may run Python, and so let in other threads and signals' handlers.
  static const void* CurrentTask() {
    PyObject* const asyncio =
        PyDict_GetItemString(PyImport_GetModuleDict(), "asyncio");
    if (asyncio == nullptr) return nullptr;
    PyObject* const task =
        PyObject_CallMethod(asyncio, "current_task", nullptr);
    // There may be no event loop, or asyncio may be only half imported.
    if (task == nullptr && (PyErr_ExceptionMatches(PyExc_RuntimeError) ||
                            PyErr_ExceptionMatches(PyExc_AttributeError))) {
      PyErr_Clear();
    }
    Py_DecRef(task);  // The loop holds the task.
    return task != Py_None ? task : nullptr;
  }

  // A `with` enters and exits in one frame, whichever thread resumes it. An
  // ExitStack does not, and then the task and the thread must tell.
  static int Likeness(const Owner& span, const Owner& caller) {
    const bool thread = pthread_equal(span.thread, caller.thread) != 0;
    const bool may_be_task = span.task == caller.task || span.task == nullptr;
    if (span.frame == caller.frame) return thread && may_be_task ? 4 : 1;
    if (!thread || !may_be_task) return 0;
    return span.task == caller.task ? 3 : 2;
  }

  bool ExitOneOfSeveral() {
    const Owner caller = Caller(CurrentTask());
    int best = first_.has_value() ? Likeness(first_->owner, caller) : -1;
    auto chosen = later_.end();
    for (auto span = later_.begin(); span != later_.end(); ++span) {
      const int likeness = Likeness(span->owner, caller);
      if (likeness < best) continue;  // Of equals, the innermost.
      best = likeness;
      chosen = span;
    }
    if (chosen != later_.end()) {
      ringtrace_end(chosen->token);
      later_.erase(chosen);
    } else if (first_.has_value()) {
      ringtrace_end(first_->token);
      first_.reset();
    }
    return PyErr_Occurred() == nullptr;
  }

  std::optional<Span> first_;  // Mostly the only one, so it needs no heap.
  std::vector<Span> later_;
};

}  // namespace ringtrace::python

#endif  // RINGTRACE_TOOLS_PYTHON_NATIVE_OPEN_SPANS_H_
