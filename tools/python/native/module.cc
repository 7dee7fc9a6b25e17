// ringtrace._native. Its calls are described in ringtrace/_native.pyi.

#include "tools/python/native/binding.h"

// NOLINTNEXTLINE(readability-identifier-naming): CPython looks for this name.
PyMODINIT_FUNC PyInit__native() {
  namespace python = ringtrace::python;
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT,  "ringtrace._native",
                                   /*m_doc=*/nullptr,
                                   /*m_size=*/-1,
                                   /*m_methods=*/nullptr,
                                   /*m_slots=*/nullptr,
                                   /*m_traverse=*/nullptr,
                                   /*m_clear=*/nullptr,
                                   /*m_free=*/nullptr};
  python::Reference owner(PyModule_Create(&definition));
  PyObject* const module = owner.get();
  const bool whole =
      module != nullptr && python::AddControl(module) &&
      python::AddHandles(module) && python::AddHooks(module) &&
      python::AddSpans(module) &&
      PyModule_AddStringConstant(module, "VERSION", RINGTRACE_VERSION) == 0 &&
      PyModule_AddStringConstant(module, "ATTACH_TO_BIN",
                                 RINGTRACE_ATTACH_TO_BIN) == 0;
  return whole ? owner.release() : nullptr;
}
