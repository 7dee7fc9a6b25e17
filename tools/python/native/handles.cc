// Describing a model. ringtrace/_session.py checks the arguments first.

#include <cstdint>
#include <exception>
#include <vector>

#include "tools/python/native/binding.h"

namespace ringtrace::python {
namespace {

class SessionHandle {
 public:
  explicit SessionHandle(const Text& name)
      : session_(ringtrace_session_create(name.data(), name.size())) {}
  SessionHandle(const SessionHandle&) = delete;
  SessionHandle& operator=(const SessionHandle&) = delete;
  ~SessionHandle() { ringtrace_session_destroy(session_); }

  ringtrace_session raw() const { return session_; }

 private:
  const ringtrace_session session_;
};

// From a tuple of tuples of ints.
class Shapes {
 public:
  // For "O&" in PyArg_ParseTuple.
  static int Convert(PyObject* object, void* shapes) {
    try {
      static_cast<Shapes*>(shapes)->Read(object);
    } catch (const std::exception&) {
      PyErr_NoMemory();
    }
    return PyErr_Occurred() == nullptr ? 1 : 0;
  }

  const std::vector<ringtrace_shape>& raw() const { return raw_; }

 private:
  void Read(PyObject* shapes) {
    for (Py_ssize_t i = 0; i < PyTuple_Size(shapes); ++i) {
      PyObject* const shape = PyTuple_GetItem(shapes, i);
      std::vector<int64_t>& dims = dims_.emplace_back();
      for (Py_ssize_t j = 0; j < PyTuple_Size(shape); ++j)
        dims.push_back(PyLong_AsLongLong(PyTuple_GetItem(shape, j)));
    }
    for (const std::vector<int64_t>& dims : dims_)
      raw_.push_back({dims.data(), dims.size()});
  }

  std::vector<std::vector<int64_t>> dims_;
  std::vector<ringtrace_shape> raw_;
};

PyObject* NewSession(PyObject*, PyObject* object) {
  Text name;
  return name.Read(object) ? Class<SessionHandle>::New(name) : nullptr;
}

PyObject* AddSubgraph(PyObject* self, PyObject* object) {
  Text name;
  if (!name.Read(object)) return nullptr;
  return Class<SubgraphHandle>::New(
      ringtrace_subgraph_add(Class<SessionHandle>::Of(self).raw(), name.data(),
                             name.size()),
      Reference(NewReference(self)));
}

PyObject* AddOp(PyObject* self, PyObject* arguments) {
  Text name;
  Text backend;
  Text type;
  Text layer;
  Text data_type;
  Shapes inputs;
  Shapes outputs;
  // NOLINTBEGIN(google-runtime-int): the types that "L" and "K" write.
  long long index = 0;
  unsigned long long flops = 0;
  unsigned long long io_bytes = 0;
  // NOLINTEND(google-runtime-int)
  ringtrace_op_info info = {};
  if (!PyArg_ParseTuple(
          arguments, "O&O&O&O&O&O&O&LIKKI", Text::Convert, &name, Text::Convert,
          &backend, Text::Convert, &type, Text::Convert, &layer, Text::Convert,
          &data_type, Shapes::Convert, &inputs, Shapes::Convert, &outputs,
          &index, &info.fused, &flops, &io_bytes, &info.quantized)) {
    return nullptr;
  }
  info.size = sizeof(info);
  info.backend = backend.raw();
  info.type = type.raw();
  info.layer = layer.raw();
  info.data_type = data_type.raw();
  info.input_shapes = inputs.raw().data();
  info.input_shape_count = inputs.raw().size();
  info.output_shapes = outputs.raw().data();
  info.output_shape_count = outputs.raw().size();
  info.has_index = index >= 0 ? 1 : 0;
  info.index = static_cast<uint32_t>(index);
  info.flops = flops;
  info.io_bytes = io_bytes;
  const SubgraphHandle& graph = Class<SubgraphHandle>::Of(self);
  return Class<OpHandle>::New(
      ringtrace_op_add(graph.subgraph, name.data(), name.size(), &info),
      graph.subgraph, Reference(NewReference(graph.session.get())));
}

}  // namespace

bool AddHandles(PyObject* module) {
  static PyMethodDef functions[] = {
      {"new_session", NewSession, METH_O, nullptr}, {}};
  static PyMethodDef of_session[] = {
      {"add_subgraph", AddSubgraph, METH_O, nullptr}, {}};
  static PyMethodDef of_subgraph[] = {{"add_op", AddOp, METH_VARARGS, nullptr},
                                      {}};
  static PyMethodDef of_op[] = {{}};
  return PyModule_AddFunctions(module, functions) == 0 &&
         Class<SessionHandle>::AddTo(module, "ringtrace._native.SessionHandle",
                                     "", of_session) &&
         Class<SubgraphHandle>::AddTo(
             module, "ringtrace._native.SubgraphHandle", "", of_subgraph) &&
         Class<OpHandle>::AddTo(module, "ringtrace.Op",
                                "One operation, from Subgraph.add_op.", of_op);
}

}  // namespace ringtrace::python
