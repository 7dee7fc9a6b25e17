// Starting, stopping and reading a recording. A call that can fail returns
// (ok, message, dropped), and ringtrace/_control.py raises the exception.

#include <array>
#include <cstddef>
#include <cstring>

#include "ringtrace/handles.h"
#include "tools/python/native/binding.h"

namespace ringtrace::python {
namespace {

constexpr const char* kOptionNames[] = {
#define RINGTRACE_INTERNAL_OPTION(kind, field, ...) #field,
#include "ringtrace/option_table.h"
};

// Names from C++ can be any bytes.
PyObject* NewText(ringtrace_text text) {
  return PyUnicode_DecodeUTF8(internal::ViewOf(text).data(),
                              static_cast<Py_ssize_t>(text.length),
                              "backslashreplace");
}

// `item(i)` returns a new reference.
template <typename Item>
PyObject* NewList(size_t size, Item item) {
  Reference list(PyList_New(static_cast<Py_ssize_t>(size)));
  for (size_t i = 0; list != nullptr && i < size; ++i) {
    PyObject* const element = item(i);
    if (element == nullptr) return nullptr;
    PyList_SetItem(list.get(), static_cast<Py_ssize_t>(i), element);
  }
  return list.release();
}

PyObject* NewShapes(const ringtrace_shape* shapes, size_t count) {
  return NewList(count, [shapes](size_t i) {
    return NewList(shapes[i].rank, [dims = shapes[i].dims](size_t j) {
      return PyLong_FromLongLong(dims[j]);
    });
  });
}

PyObject* NewOutcome(const ringtrace_result& result) {
  return Py_BuildValue("NNN", PyBool_FromLong(result.ok),
                       NewText({result.message, std::strlen(result.message)}),
                       PyLong_FromUnsignedLongLong(result.dropped));
}

template <typename Call>
PyObject* OutcomeOf(Call call) {
  ringtrace_result result = {};
  result.size = sizeof(result);
  WithoutGil([&] { call(&result); });
  return NewOutcome(result);
}

// Its arguments are bytes: a variable's name, its value, the next name...
PyObject* Start(PyObject*, PyObject* arguments) {
  std::array<ringtrace_option, std::size(kOptionNames)> options = {};
  size_t count = 0;
  for (Py_ssize_t i = 0;
       i + 1 < PyTuple_Size(arguments) && count < options.size(); i += 2) {
    options[count++] = {PyBytes_AsString(PyTuple_GetItem(arguments, i)),
                        PyBytes_AsString(PyTuple_GetItem(arguments, i + 1))};
    if (PyErr_Occurred() != nullptr) return nullptr;
  }
  return OutcomeOf([&](ringtrace_result* result) {
    ringtrace_start(options.data(), count, result);
  });
}

template <auto kCall>
PyObject* Await(PyObject*, PyObject*) {
  return OutcomeOf(kCall);
}

template <auto kCall>
PyObject* Switch(PyObject*, PyObject*) {
  WithoutGil(kCall);
  return None();
}

PyObject* IsRecording(PyObject*, PyObject*) {
  return PyBool_FromLong(ringtrace_is_recording());
}

PyObject* NewRow(const ringtrace_span_statistics& row) {
  const char* const kind = row.kind == RINGTRACE_EVENT_RUN  ? "run"
                           : row.kind == RINGTRACE_EVENT_OP ? "op"
                                                            : "scope";
  // clang-format off
  return Py_BuildValue("{ss sN sN sN sN sN sN sN sd sd sd sd sd sd sd sN sN sN sN sN}",
      "kind", kind,
      "session", NewText(row.session),
      "subgraph", NewText(row.subgraph),
      "name", NewText(row.name),
      "layer", NewText(row.layer),
      "type", NewText(row.type),
      "backend", NewText(row.backend),
      "count", PyLong_FromUnsignedLongLong(row.count),
      "total_us", row.total_us,
      "self_us", row.self_us,
      "mean_us", row.mean_us,
      "p50_us", row.p50_us,
      "p90_us", row.p90_us,
      "p99_us", row.p99_us,
      "max_us", row.max_us,
      "data_type", NewText(row.data_type),
      "input_shapes", NewShapes(row.input_shapes, row.input_shape_count),
      "output_shapes", NewShapes(row.output_shapes, row.output_shape_count),
      "flops", PyLong_FromUnsignedLongLong(row.flops),
      "items", PyLong_FromUnsignedLongLong(row.items));
  // clang-format on
}

// Appends to the list `rows`. The library waits before the first row only, so
// that is where the GIL is taken back.
PyObject* Snapshot(PyObject*, PyObject* rows) {
  struct Reader {
    void TakeGil() {
      if (waiting != nullptr)
        PyEval_RestoreThread(std::exchange(waiting, nullptr));
    }
    PyObject* rows;
    PyThreadState* waiting;
  } reader = {rows, PyEval_SaveThread()};
  const auto visit = [](void* user, const ringtrace_span_statistics* given) {
    Reader& into = *static_cast<Reader*>(user);
    into.TakeGil();
    if (PyErr_Occurred() != nullptr) return;
    const Reference row(NewRow(internal::ReadSized(given)));
    if (row != nullptr) PyList_Append(into.rows, row.get());
  };
  ringtrace_result result = {};
  result.size = sizeof(result);
  ringtrace_snapshot(visit, &reader, &result);
  reader.TakeGil();
  return PyErr_Occurred() == nullptr ? NewOutcome(result) : nullptr;
}

}  // namespace

bool AddControl(PyObject* module) {
  static PyMethodDef functions[] = {
      {"start", Start, METH_VARARGS, nullptr},
      {"flush", Await<ringtrace_flush>, METH_NOARGS, nullptr},
      {"stop", Await<ringtrace_stop>, METH_NOARGS, nullptr},
      {"dump", Await<ringtrace_dump>, METH_NOARGS, nullptr},
      {"snapshot", Snapshot, METH_O, nullptr},
      {"pause", Switch<ringtrace_pause>, METH_NOARGS,
       "pause()\n--\n\nUntil resume(), no run or other event begins."},
      {"resume", Switch<ringtrace_resume>, METH_NOARGS,
       "resume()\n--\n\nEnds a pause."},
      {"is_recording", IsRecording, METH_NOARGS,
       "is_recording()\n--\n\nWhether there is a recording, paused or not."},
      {}};
  const Reference names(NewList(std::size(kOptionNames), [](size_t i) {
    return PyUnicode_FromString(kOptionNames[i]);
  }));
  return names != nullptr && PyModule_AddFunctions(module, functions) == 0 &&
         PyObject_SetAttrString(module, "OPTIONS", names.get()) == 0;
}

}  // namespace ringtrace::python
