// The shapes of the inputs that a program gives a session through the C
// interface.

#ifndef RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_INPUTS_H_
#define RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_INPUTS_H_

#include <cstddef>
#include <string>
#include <vector>

#include "ringtrace/internal/shape_classes.h"
#include "tools/attach/onnxruntime/abi.h"

namespace ringtrace::attach::onnx {

// Gives them in the model's order, whatever the program's is. Thread-safe.
class Inputs {
 public:
  Inputs(const Runtime& runtime, const OrtSession* session);

  // What is no tensor is passed over, as is what the runtime will refuse.
  internal::InputShapes Of(Names names, Values values, size_t count) const;
  internal::InputShapes Of(const void* binding) const;

 private:
  const Runtime& runtime_;
  std::vector<std::string> names_;
};

// The runtime does not say which inputs an IoBinding has, so we keep track.
void Bound(const Runtime& runtime, const void* binding, const char* name,
           const void* value) noexcept;
void ForgetBound(const void* binding) noexcept;

}  // namespace ringtrace::attach::onnx

#endif  // RINGTRACE_TOOLS_ATTACH_ONNXRUNTIME_INPUTS_H_
