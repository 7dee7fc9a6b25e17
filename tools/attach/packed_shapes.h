// How the shapes of a run's inputs get from Python to the hooks: as the bytes
// that `_native.pack_shapes` returns.

#ifndef RINGTRACE_TOOLS_ATTACH_PACKED_SHAPES_H_
#define RINGTRACE_TOOLS_ATTACH_PACKED_SHAPES_H_

#include <cstring>
#include <string_view>
#include <type_traits>

#include "ringtrace/internal/shape_classes.h"

namespace ringtrace::attach {

static_assert(std::is_trivially_copyable_v<internal::InputShapes>);

inline std::string_view PackShapes(const internal::InputShapes& shapes) {
  return {reinterpret_cast<const char*>(&shapes), sizeof(shapes)};
}

inline internal::InputShapes UnpackShapes(const char* bytes) {
  internal::InputShapes shapes;
  std::memcpy(&shapes, bytes, sizeof(shapes));
  return shapes;
}

}  // namespace ringtrace::attach

#endif  // RINGTRACE_TOOLS_ATTACH_PACKED_SHAPES_H_
