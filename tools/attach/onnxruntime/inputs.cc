#include "tools/attach/onnxruntime/inputs.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>

#include "tools/attach/by_address.h"
#include "tools/attach/host.h"

namespace ringtrace::attach::onnx {
namespace {

using internal::InputShapes;

struct TensorShape {
  size_t rank = 0;
  int64_t sizes[InputShapes::kMaxRank] = {};
};

using BoundShapes = std::map<std::string, TensorShape>;
ByAddress<BoundShapes> bindings;

// That of a scalar if `value` is no tensor.
TensorShape ShapeOf(const Runtime& runtime, const void* value) {
  const Table table = runtime.table;
  const auto holds = [&](auto question) {
    int answer = 0;
    return runtime.minor < question.since ||
           (Try(table, question, value, &answer) && answer != 0);
  };
  TensorShape shape;
  ShapeInfo* info = nullptr;
  if (value == nullptr || !holds(kHasValue) || !holds(kIsTensor) ||
      !Try(table, kGetShapeInfo, value, &info)) {
    return shape;
  }
  Try(table, kGetRank, info, &shape.rank);
  shape.rank = std::min(shape.rank, InputShapes::kMaxRank);
  Try(table, kGetSizes, info, shape.sizes, shape.rank);
  kReleaseShapeInfo.In(table)(info);
  return shape;
}

}  // namespace

Inputs::Inputs(const Runtime& runtime, const OrtSession* session)
    : runtime_(runtime) {
  size_t count = 0;
  Try(runtime.table, kCountInputs, session, &count);
  for (size_t i = 0; i < count; ++i) {
    Allocator allocator;
    char* name = nullptr;
    if (!Try(runtime.table, kGetInputName, session, i, &allocator, &name))
      continue;
    names_.emplace_back(name);
    std::free(name);
  }
}

InputShapes Inputs::Of(Names names, Values values, size_t count) const {
  InputShapes shapes;
  if (names == nullptr || values == nullptr) return shapes;
  for (size_t input = 0; input < names_.size(); ++input) {
    // Most programs keep the model's order, so the first look is the only one.
    for (size_t look = 0; look < count; ++look) {
      const size_t place = (input + look) % count;
      if (names[place] == nullptr || names_[input] != names[place]) continue;
      const TensorShape shape = ShapeOf(runtime_, values[place]);
      shapes.Add(shape.sizes, shape.rank);
      break;
    }
  }
  return shapes;
}

InputShapes Inputs::Of(const void* binding) const {
  InputShapes shapes;
  const BoundShapes* const bound = bindings.Find(binding);
  if (bound == nullptr) return shapes;
  for (const std::string& name : names_) {
    const auto found = bound->find(name);
    if (found != bound->end())
      shapes.Add(found->second.sizes, found->second.rank);
  }
  return shapes;
}

void Bound(const Runtime& runtime, const void* binding, const char* name,
           const void* value) noexcept {
  Guarded([&] {
    BoundShapes* bound = bindings.Find(binding);
    if (bound == nullptr) {
      bound = bindings.Add(binding, std::make_unique<BoundShapes>(),
                           "more than 1024 IoBindings at once: the runs of the "
                           "others were not sorted by shape");
    }
    if (bound != nullptr) (*bound)[name] = ShapeOf(runtime, value);
  });
}

void ForgetBound(const void* binding) noexcept { bindings.Remove(binding); }

}  // namespace ringtrace::attach::onnx
