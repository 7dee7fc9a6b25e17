// What the files of the extension share. It uses only CPython's stable ABI of
// 3.9, so that one build serves every later Python.

#ifndef RINGTRACE_TOOLS_PYTHON_NATIVE_BINDING_H_
#define RINGTRACE_TOOLS_PYTHON_NATIVE_BINDING_H_

// NOLINTBEGIN(readability-identifier-naming): the names are CPython's.
#define Py_LIMITED_API 0x03090000
#define PY_SSIZE_T_CLEAN
// NOLINTEND(readability-identifier-naming)
#include <Python.h>

#include <cstring>
#include <memory>
#include <new>
#include <utility>

#include "ringtrace/c.h"

// In the headers of 3.12 these take no reference, which older Pythons need.
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE

namespace ringtrace::python {

inline PyObject* NewReference(PyObject* object) {
  Py_IncRef(object);
  return object;
}

inline PyObject* None() { return NewReference(Py_None); }

struct Release {
  void operator()(PyObject* object) const { Py_DecRef(object); }
};
using Reference = std::unique_ptr<PyObject, Release>;

// Lets other threads run Python meanwhile. Python may end a
// daemon thread by unwinding from where it takes the lock back, so that must
// not be in a destructor.
template <typename Work>
void WithoutGil(Work work) {
  PyThreadState* const state = PyEval_SaveThread();
  work();
  PyEval_RestoreThread(state);
}

// A Python type whose objects each hold a `Value`. Only we can make them.
template <typename Value>
class Class {
 public:
  // `name` is a literal. Returns false, with an exception set, if it fails.
  static bool AddTo(PyObject* module, const char* name, const char* doc,
                    PyMethodDef* methods, ternaryfunc call = nullptr) {
    PyType_Slot slots[] = {
        {Py_tp_doc, const_cast<char*>(doc)},
        {Py_tp_methods, methods},
        {Py_tp_new, reinterpret_cast<void*>(&Refuse)},
        {Py_tp_dealloc, reinterpret_cast<void*>(&Delete)},
        {call != nullptr ? Py_tp_call : 0, reinterpret_cast<void*>(call)},
        {0, nullptr}};
    PyType_Spec spec = {name, sizeof(Object), 0, Py_TPFLAGS_DEFAULT, slots};
    PyObject* const type = PyType_FromSpec(&spec);
    if (type == nullptr) return false;
    type_ = reinterpret_cast<PyTypeObject*>(type);
    return PyObject_SetAttrString(module, strrchr(name, '.') + 1, type) == 0;
  }

  template <typename... Arguments>
  static PyObject* New(Arguments&&... arguments) {
    Object* const object = PyObject_New(Object, type_);
    if (object == nullptr) return nullptr;
    new (&object->value) Value{std::forward<Arguments>(arguments)...};
    return &object->head;
  }

  static bool Is(PyObject* object) { return Py_TYPE(object) == type_; }
  static Value& Of(PyObject* object) {
    return reinterpret_cast<Object*>(object)->value;
  }

 private:
  struct Object {
    PyObject head;
    Value value;
  };

  static PyObject* Refuse(PyTypeObject* type, PyObject*, PyObject*) {
    return PyErr_Format(PyExc_TypeError, "cannot create %R directly", type);
  }

  static void Delete(PyObject* object) {
    auto* const type = reinterpret_cast<PyObject*>(Py_TYPE(object));
    Of(object).~Value();
    PyObject_Free(object);
    Py_DecRef(type);
  }

  static inline PyTypeObject* type_ = nullptr;
};

// A str in UTF-8. A lone surrogate, which has no UTF-8, becomes its escape.
class Text {
 public:
  // Returns false, with an exception set, if `object` is not a str.
  bool Read(PyObject* object) {
    if (!PyUnicode_Check(object)) {
      PyErr_Format(PyExc_TypeError, "a name must be a str, not %R",
                   Py_TYPE(object));
      return false;
    }
    bytes_.reset(
        PyUnicode_AsEncodedString(object, "utf-8", "backslashreplace"));
    return bytes_ != nullptr;
  }

  // For "O&" in PyArg_ParseTuple.
  static int Convert(PyObject* object, void* text) {
    return static_cast<Text*>(text)->Read(object) ? 1 : 0;
  }

  const char* data() const { return PyBytes_AsString(bytes_.get()); }
  size_t size() const {
    return static_cast<size_t>(PyBytes_Size(bytes_.get()));
  }
  ringtrace_text raw() const { return {data(), size()}; }

 private:
  Reference bytes_;
};

// What Python holds of a session's op.
struct OpHandle {
  ringtrace_op op;
  ringtrace_subgraph subgraph;
  Reference session;  // Keeps the handles valid.
};

struct SubgraphHandle {
  ringtrace_subgraph subgraph;
  Reference session;
};

// Each adds one file's part. It returns false, with an exception set, if not.
bool AddControl(PyObject* module);
bool AddHandles(PyObject* module);
bool AddHooks(PyObject* module);
bool AddSpans(PyObject* module);

}  // namespace ringtrace::python

#endif  // RINGTRACE_TOOLS_PYTHON_NATIVE_BINDING_H_
