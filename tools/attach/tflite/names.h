// What models and their ops are called.

#ifndef RINGTRACE_TOOLS_ATTACH_TFLITE_NAMES_H_
#define RINGTRACE_TOOLS_ATTACH_TFLITE_NAMES_H_

#include <string>

#include "tools/attach/tflite/abi.h"

namespace ringtrace::attach::lite {

inline constexpr char kUnnamed[] = "tflite";

// The name of the model whose file is mapped at `address`, or nothing. Any
// address will do, since it is not read.
std::string NameOfModelAt(const void* address);

// As TensorFlow Lite tells it to a profiler.
std::string OpName(const TfLiteRegistration& registration);

}  // namespace ringtrace::attach::lite

#endif  // RINGTRACE_TOOLS_ATTACH_TFLITE_NAMES_H_
