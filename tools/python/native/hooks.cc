// What hooks that are written in Python need, and users do not.

#include "tools/attach/notes.h"
#include "tools/python/native/binding.h"

namespace ringtrace::python {
namespace {

PyObject* WriteNote(PyObject*, PyObject* object) {
  Text text;
  if (!text.Read(object)) return nullptr;
  attach::WriteNote(text.data());
  return None();
}

}  // namespace

bool AddHooks(PyObject* module) {
  static PyMethodDef functions[] = {{"write_note", WriteNote, METH_O, nullptr},
                                    {}};
  return PyModule_AddFunctions(module, functions) == 0;
}

}  // namespace ringtrace::python
