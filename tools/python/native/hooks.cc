// What hooks that are written in Python need, and users do not.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <exception>
#include <string_view>
#include <utility>

#include "ringtrace/control.h"
#include "ringtrace/internal/shape_classes.h"
#include "ringtrace/spans.h"
#include "tools/attach/notes.h"
#include "tools/attach/pacer.h"
#include "tools/attach/packed_shapes.h"
#include "tools/python/native/binding.h"

namespace ringtrace::python {
namespace {

// Those of one subgraph. The GIL guards them.
struct RunClasses {
  internal::ByShape<internal::ShapeClass> classes = {};
  attach::Pacer pacer = attach::Pacer();
};

// One of those classes, whose ops are hooked in only some runs.
struct PacedGraph {
  attach::Pacer& pacer() const {
    return Class<RunClasses>::Of(classes.get()).pacer;
  }

  ringtrace_subgraph subgraph;
  Reference session;
  Reference classes;
  attach::Pacer::Class pace = {};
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

// From a list of tuples of ints. It runs no code of the program's, so a size of
// another type reads as -1. Returns false, with an exception set, if it fails.
bool ReadInputShapes(PyObject* list, internal::InputShapes& shapes) {
  constexpr Py_ssize_t kMaxRank = internal::InputShapes::kMaxRank;
  for (Py_ssize_t i = 0; i < PyList_Size(list); ++i) {
    PyObject* const shape = PyList_GetItem(list, i);
    const Py_ssize_t rank = std::min(PyTuple_Size(shape), kMaxRank);
    if (rank < 0) return false;
    int64_t sizes[kMaxRank] = {};
    for (Py_ssize_t j = 0; j < rank; ++j) {
      PyObject* const size = PyTuple_GetItem(shape, j);
      sizes[j] = PyLong_Check(size) ? PyLong_AsLongLong(size) : -1;
    }
    shapes.Add(sizes, static_cast<size_t>(rank));
  }
  return PyErr_Occurred() == nullptr;
}

PyObject* PackShapes(PyObject*, PyObject* list) {
  internal::InputShapes shapes;
  if (!ReadInputShapes(list, shapes)) return nullptr;
  const std::string_view bytes = attach::PackShapes(shapes);
  return PyBytes_FromStringAndSize(bytes.data(),
                                   static_cast<Py_ssize_t>(bytes.size()));
}

PyObject* NewRunClasses(PyObject*, PyObject*) {
  return Class<RunClasses>::New();
}

PyObject* ClassOf(PyObject* self, PyObject* list) {
  internal::InputShapes shapes;
  if (!ReadInputShapes(list, shapes)) return nullptr;
  try {
    const internal::ShapeClass& its = Class<RunClasses>::Of(self).classes.Get(
        shapes, [](const internal::ShapeClass& added) { return added; });
    return Py_BuildValue("sO", its.suffix.c_str(),
                         its.is_exact ? Py_True : Py_False);
  } catch (const std::exception&) {
    return PyErr_NoMemory();
  }
}

PyObject* NewPacedGraph(PyObject* self, PyObject* handle) {
  if (!Class<SubgraphHandle>::Is(handle))
    return PyErr_Format(PyExc_TypeError, "%R is not a subgraph", handle);
  const SubgraphHandle& graph = Class<SubgraphHandle>::Of(handle);
  return Class<PacedGraph>::New(graph.subgraph,
                                Reference(NewReference(graph.session.get())),
                                Reference(NewReference(self)));
}

PyObject* BeginRun(PyObject* self, PyObject*) {
  PyObject* const object = Class<PacedRun>::New(Reference(NewReference(self)));
  if (object == nullptr) return nullptr;
  const PacedGraph& graph = Class<PacedGraph>::Of(self);
  PacedRun& run = Class<PacedRun>::Of(object);
  run.token = ringtrace_begin_run(graph.subgraph);
  run.recorded = ringtrace_is_recorded(run.token) != 0;
  if (run.recorded) {
    run.detail = graph.pacer().Next(graph.pace);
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
    PacedGraph& graph = Class<PacedGraph>::Of(run.graph.get());
    graph.pacer().Ended(graph.pace, run.detail, time.count());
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
      {"new_run_classes", NewRunClasses, METH_NOARGS, nullptr},
      {"pack_shapes", PackShapes, METH_O, nullptr},
      {"stop_and_exit", StopAndExit, METH_VARARGS, nullptr},
      {"write_note", WriteNote, METH_O, nullptr},
      {}};
  static PyMethodDef of_classes[] = {
      {"class_of", ClassOf, METH_O, nullptr},
      {"new_paced_graph", NewPacedGraph, METH_O, nullptr},
      {}};
  static PyMethodDef of_graph[] = {{"begin", BeginRun, METH_NOARGS, nullptr},
                                   {}};
  static PyMethodDef of_run[] = {
      {"add_op", AddFinishedOp, METH_VARARGS, nullptr},
      {"end", EndRun, METH_NOARGS, nullptr},
      {"is_detailed", IsDetailed, METH_NOARGS, nullptr},
      {}};
  return PyModule_AddFunctions(module, functions) == 0 &&
         Class<RunClasses>::AddTo(module, "ringtrace._native.RunClasses", "",
                                  of_classes) &&
         Class<PacedGraph>::AddTo(module, "ringtrace._native.PacedGraph", "",
                                  of_graph) &&
         Class<PacedRun>::AddTo(module, "ringtrace._native.PacedRun", "",
                                of_run);
}

}  // namespace ringtrace::python
