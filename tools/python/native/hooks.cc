// What hooks that are written in Python need, and users do not.

#include <chrono>
#include <cstdint>
#include <utility>

#include "ringtrace/control.h"
#include "ringtrace/spans.h"
#include "tools/attach/notes.h"
#include "tools/attach/pacer.h"
#include "tools/python/native/binding.h"

namespace ringtrace::python {
namespace {

// A subgraph whose ops are hooked in only some runs. The GIL guards the pacer.
struct PacedGraph {
  ringtrace_subgraph subgraph;
  Reference session;
  attach::Pacer pacer = attach::Pacer();
};

struct PacedRun {
  explicit PacedRun(Reference its_graph) : graph(std::move(its_graph)) {}
  PacedRun(const PacedRun&) = delete;
  PacedRun& operator=(const PacedRun&) = delete;
  // A signal's handler may raise before Python has kept it, to end it later.
  ~PacedRun() { ringtrace_end(token); }

  Reference graph;
  std::chrono::steady_clock::time_point begin = {};
  ringtrace_token token = {};
  Detail detail = Detail::kNone;
  bool recorded = false;
};

PyObject* NewPacedGraph(PyObject*, PyObject* handle) {
  if (!Class<SubgraphHandle>::Is(handle))
    return PyErr_Format(PyExc_TypeError, "%R is not a subgraph", handle);
  const SubgraphHandle& graph = Class<SubgraphHandle>::Of(handle);
  return Class<PacedGraph>::New(graph.subgraph,
                                Reference(NewReference(graph.session.get())));
}

PyObject* BeginRun(PyObject* self, PyObject*) {
  PyObject* const object = Class<PacedRun>::New(Reference(NewReference(self)));
  if (object == nullptr) return nullptr;
  const PacedGraph& graph = Class<PacedGraph>::Of(self);
  PacedRun& run = Class<PacedRun>::Of(object);
  run.token = ringtrace_begin_run(graph.subgraph);
  run.recorded = ringtrace_is_recorded(run.token) != 0;
  if (run.recorded) {
    run.detail = graph.pacer.Next();
    ringtrace_set_detail(run.token, static_cast<uint32_t>(run.detail));
    run.begin = std::chrono::steady_clock::now();
  }
  return object;
}

PyObject* IsDetailed(PyObject* self, PyObject*) {
  return PyBool_FromLong(Class<PacedRun>::Of(self).detail != Detail::kNone);
}

PyObject* AddFinishedOp(PyObject* self, PyObject* arguments) {
  PyObject* op = nullptr;
  // NOLINTBEGIN(google-runtime-int): the type that "L" writes.
  long long begin_ns = 0;
  long long end_ns = 0;
  // NOLINTEND(google-runtime-int)
  if (!PyArg_ParseTuple(arguments, "OLL", &op, &begin_ns, &end_ns))
    return nullptr;
  if (!Class<OpHandle>::Is(op))
    return PyErr_Format(PyExc_TypeError, "%R is not an op", op);
  ringtrace_finished_op(Class<PacedRun>::Of(self).token,
                        Class<OpHandle>::Of(op).op, begin_ns, end_ns);
  return None();
}

PyObject* EndRun(PyObject* self, PyObject*) {
  PacedRun& run = Class<PacedRun>::Of(self);
  ringtrace_end(std::exchange(run.token, {}));
  if (std::exchange(run.recorded, false)) {
    const std::chrono::nanoseconds time =
        std::chrono::steady_clock::now() - run.begin;
    Class<PacedGraph>::Of(run.graph.get())
        .pacer.Ended(run.detail, time.count());
  }
  return None();
}

PyObject* IsInRun(PyObject*, PyObject*) {
  return PyBool_FromLong(ringtrace_is_in_run());
}

PyObject* WriteNote(PyObject*, PyObject* object) {
  Text text;
  if (!text.Read(object)) return nullptr;
  attach::WriteNote(text.data());
  return None();
}

// It keeps the GIL: a program that exits expects its other threads to stop.
PyObject* StopAndExit(PyObject*, PyObject* arguments) {
  PyObject* exit = nullptr;
  int status = 0;
  if (!PyArg_ParseTuple(arguments, "Oi:_exit", &exit, &status)) return nullptr;
  ringtrace_stop(nullptr);
  return PyObject_CallFunction(exit, "i", status);
}

}  // namespace

bool AddHooks(PyObject* module) {
  static PyMethodDef functions[] = {
      {"is_in_run", IsInRun, METH_NOARGS, nullptr},
      {"new_paced_graph", NewPacedGraph, METH_O, nullptr},
      {"stop_and_exit", StopAndExit, METH_VARARGS, nullptr},
      {"write_note", WriteNote, METH_O, nullptr},
      {}};
  static PyMethodDef of_graph[] = {{"begin", BeginRun, METH_NOARGS, nullptr},
                                   {}};
  static PyMethodDef of_run[] = {
      {"add_op", AddFinishedOp, METH_VARARGS, nullptr},
      {"end", EndRun, METH_NOARGS, nullptr},
      {"is_detailed", IsDetailed, METH_NOARGS, nullptr},
      {}};
  return PyModule_AddFunctions(module, functions) == 0 &&
         Class<PacedGraph>::AddTo(module, "ringtrace._native.PacedGraph", "",
                                  of_graph) &&
         Class<PacedRun>::AddTo(module, "ringtrace._native.PacedRun", "",
                                of_run);
}

}  // namespace ringtrace::python
