// Recording: scopes, runs, ops, counters and instants.

#include <cstdint>
#include <optional>

#include "tools/python/native/binding.h"
#include "tools/python/native/open_spans.h"

namespace ringtrace::python {
namespace {

struct Scope {
  ringtrace_name name;
  Reference text;
  OpenSpans open = {};
};

struct RunSpan {
  ringtrace_subgraph subgraph;
  Reference session;
  std::optional<ringtrace_token> token = {};  // While it is open.
  std::optional<uint64_t> items = {};
};

struct OpSpan {
  Reference run;
  ringtrace_op op;
  OpenSpans open = {};
};

// From each exact str that was used as a name to its id.
PyObject* known_names;

// Returns false, with an exception set, if `text` is not a str.
bool ReadName(PyObject* text, ringtrace_name& name) {
  constexpr Py_ssize_t kMostNames = 4096;
  const bool exact = PyUnicode_CheckExact(text);
  if (PyObject* id = exact ? PyDict_GetItem(known_names, text) : nullptr) {
    name.id = static_cast<uint32_t>(PyLong_AsUnsignedLong(id));
    return true;
  }
  Text utf8;
  if (!utf8.Read(text)) return false;
  name = ringtrace_name_get(utf8.data(), utf8.size());
  if (!exact) return true;
  if (PyDict_Size(known_names) >= kMostNames) PyDict_Clear(known_names);
  const Reference id(PyLong_FromUnsignedLong(name.id));
  return id != nullptr && PyDict_SetItem(known_names, text, id.get()) == 0;
}

PyObject* Decorate(PyObject* function, PyObject* name) {
  const Reference module(PyImport_ImportModule("ringtrace._decorator"));
  if (module == nullptr) return nullptr;
  return PyObject_CallMethod(module.get(), "decorate", "OO", function, name);
}

PyObject* NewScope(PyObject*, PyObject* text) {
  if (!PyUnicode_CheckExact(text) && !PyUnicode_Check(text))
    return Decorate(text, Py_None);
  ringtrace_name name = {};
  if (!ReadName(text, name)) return nullptr;
  return Class<Scope>::New(name, Reference(NewReference(text)));
}

PyObject* CallScope(PyObject* self, PyObject* arguments, PyObject* keywords) {
  if (PyTuple_Size(arguments) != 1 ||
      (keywords != nullptr && PyDict_Size(keywords) != 0)) {
    return PyErr_Format(PyExc_TypeError, "a scope decorates one function");
  }
  return Decorate(PyTuple_GetItem(arguments, 0),
                  Class<Scope>::Of(self).text.get());
}

PyObject* EnterScope(PyObject* self, PyObject*) {
  Scope& scope = Class<Scope>::Of(self);
  const auto begin = [&scope] { return ringtrace_begin_scope(scope.name); };
  return scope.open.Enter(begin) ? None() : nullptr;
}

template <typename Span>
PyObject* Exit(PyObject* self, PyObject* const*, Py_ssize_t) {
  return Class<Span>::Of(self).open.Exit() ? None() : nullptr;
}

PyObject* NewRun(PyObject*, PyObject* handle) {
  if (!Class<SubgraphHandle>::Is(handle))
    return PyErr_Format(PyExc_TypeError, "%R is not a subgraph", handle);
  const SubgraphHandle& graph = Class<SubgraphHandle>::Of(handle);
  return Class<RunSpan>::New(graph.subgraph,
                             Reference(NewReference(graph.session.get())));
}

PyObject* EnterRun(PyObject* self, PyObject*) {
  RunSpan& run = Class<RunSpan>::Of(self);
  if (run.token.has_value()) {
    return PyErr_Format(PyExc_RuntimeError,
                        "this run is already open: call run() for each one");
  }
  run.token = ringtrace_begin_run(run.subgraph);
  if (run.items.has_value()) ringtrace_set_items(*run.token, *run.items);
  return NewReference(self);
}

PyObject* ExitRun(PyObject* self, PyObject* const*, Py_ssize_t) {
  RunSpan& run = Class<RunSpan>::Of(self);
  if (run.token.has_value()) ringtrace_end(*run.token);
  run.token.reset();
  return None();
}

PyObject* SetItems(PyObject* self, PyObject* object) {
  const Reference number(PyNumber_Index(object));
  if (number == nullptr) return nullptr;
  const uint64_t items = PyLong_AsUnsignedLongLong(number.get());
  if (PyErr_Occurred() != nullptr) {
    PyErr_Clear();
    return PyErr_Format(PyExc_ValueError, "%R is not a count of items", object);
  }
  RunSpan& run = Class<RunSpan>::Of(self);
  run.items = items;
  if (run.token.has_value()) ringtrace_set_items(*run.token, items);
  return None();
}

PyObject* NewOpSpan(PyObject* self, PyObject* handle) {
  if (!Class<OpHandle>::Is(handle)) {
    return PyErr_Format(PyExc_TypeError,
                        "an op must come from Subgraph.add_op, and %R does not",
                        handle);
  }
  const OpHandle& op = Class<OpHandle>::Of(handle);
  if (op.subgraph.id != Class<RunSpan>::Of(self).subgraph.id)
    return PyErr_Format(PyExc_ValueError, "the op is of another subgraph");
  return Class<OpSpan>::New(Reference(NewReference(self)), op.op);
}

PyObject* EnterOp(PyObject* self, PyObject*) {
  OpSpan& span = Class<OpSpan>::Of(self);
  const std::optional<ringtrace_token> run =
      Class<RunSpan>::Of(span.run.get()).token;
  if (!run.has_value()) {
    return PyErr_Format(PyExc_RuntimeError,
                        "an op must be inside `with subgraph.run() as run`");
  }
  const auto begin = [token = *run, op = span.op] {
    return ringtrace_begin_op(token, op);
  };
  return span.open.Enter(begin) ? None() : nullptr;
}

PyObject* Counter(PyObject*, PyObject* arguments) {
  PyObject* text = nullptr;
  PyObject* value = nullptr;
  ringtrace_name name = {};
  if (!PyArg_UnpackTuple(arguments, "counter", 2, 2, &text, &value) ||
      !ReadName(text, name)) {
    return nullptr;
  }
  if (PyIndex_Check(value)) {
    const int64_t whole = PyLong_AsLongLong(value);
    if (PyErr_Occurred() == nullptr) {
      ringtrace_counter(name, whole);
      return None();
    }
    // It is too large, or an array of floats, which has __index__ too.
    PyErr_Clear();
  }
  const double real = PyFloat_AsDouble(value);
  if (PyErr_Occurred() != nullptr) return nullptr;
  ringtrace_counter_real(name, real);
  return None();
}

PyObject* Instant(PyObject*, PyObject* text) {
  ringtrace_name name = {};
  if (!ReadName(text, name)) return nullptr;
  ringtrace_instant(name);
  return None();
}

// METH_FASTCALL spares a tuple. It has had this value since Python 3.7, but the
// headers name it for the stable ABI only from 3.10.
PyMethodDef ExitMethod(PyObject* (*exit)(PyObject*, PyObject* const*,
                                         Py_ssize_t)) {
  constexpr int kFastCall = 0x80;
  return {"__exit__",
          reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(exit)),
          kFastCall, nullptr};
}

}  // namespace

bool AddSpans(PyObject* module) {
  static PyMethodDef functions[] = {
      {"scope", NewScope, METH_O,
       "scope(name, /)\n--\n\n"
       "Times a region, as a context manager or as a decorator."},
      {"counter", Counter, METH_VARARGS,
       "counter(name, value, /)\n--\n\nRecords an int or a float."},
      {"instant", Instant, METH_O, "instant(name, /)\n--\n\nRecords a moment."},
      {"new_run", NewRun, METH_O, nullptr},
      {}};
  static PyMethodDef of_scope[] = {
      {"__enter__", EnterScope, METH_NOARGS, nullptr},
      ExitMethod(Exit<Scope>),
      {}};
  static PyMethodDef of_run[] = {
      {"__enter__", EnterRun, METH_NOARGS, nullptr},
      ExitMethod(ExitRun),
      {"op", NewOpSpan, METH_O,
       "op($self, op, /)\n--\n\nTimes one op of this run, on any thread."},
      {"set_items", SetItems, METH_O,
       "set_items($self, count, /)\n--\n\n"
       "Says how many items, such as tokens, this run works on."},
      {}};
  static PyMethodDef of_op[] = {{"__enter__", EnterOp, METH_NOARGS, nullptr},
                                ExitMethod(Exit<OpSpan>),
                                {}};
  known_names = PyDict_New();
  return known_names != nullptr &&
         PyModule_AddFunctions(module, functions) == 0 &&
         Class<Scope>::AddTo(module, "ringtrace.Scope",
                             "A region, from ringtrace.scope.", of_scope,
                             CallScope) &&
         Class<RunSpan>::AddTo(module, "ringtrace.Run",
                               "One execution, from Subgraph.run.", of_run) &&
         Class<OpSpan>::AddTo(module, "ringtrace._native.OpSpan",
                              "One call of an op, from Run.op.", of_op);
}

}  // namespace ringtrace::python
