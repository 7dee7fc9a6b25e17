// Describing a model: sessions, subgraphs, ops and names. Do it once, at load
// time: these calls may lock and allocate. Names are copied.

#ifndef RINGTRACE_HANDLES_H_
#define RINGTRACE_HANDLES_H_

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ringtrace/c.h"
#include "ringtrace/internal/mode.h"

namespace ringtrace {
namespace internal {

// Converts between handles and their C types.
struct Raw {
  template <typename Handle>
  RINGTRACE_INTERNAL_INLINE static constexpr auto Of(const Handle& handle) {
    return handle.raw_;
  }
  template <typename Handle, typename C>
  RINGTRACE_INTERNAL_INLINE static constexpr Handle To(C raw) {
    Handle handle;
    handle.raw_ = raw;
    return handle;
  }
};

// The generation of a default-constructed Run or Token. It is not 0, which
// means "begun while nothing was recorded", so that its use can be counted.
inline constexpr uint32_t kUnbound = 0xffffffff;

// A null pointer reads as an empty name, where std::string_view would crash.
class Text : public std::string_view {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a parameter type for any string.
  constexpr Text(const char* text)
      : std::string_view(text != nullptr ? text : "") {}
  constexpr Text(std::string_view text) : std::string_view(text) {}
  Text(const std::string& text) : std::string_view(text) {}
  // NOLINTEND(google-explicit-constructor)
};

constexpr ringtrace_text RawText(std::string_view text) {
  return {text.data(), text.size()};
}

constexpr std::string_view ViewOf(ringtrace_text text) {
  return text.data != nullptr ? std::string_view(text.data, text.length) : "";
}

// A struct of the C API that starts with `size`, from a release in which it may
// be shorter or longer. What `given` lacks is zero. It may be null.
template <typename Sized>
Sized ReadSized(const Sized* given) {
  Sized whole = {};
  if (given != nullptr) {
    std::memcpy(&whole, given, std::min(given->size, sizeof(whole)));
  }
  return whole;
}

// A list of shapes for the C API. It is on the stack, so that nothing can
// throw.
class RawShapes {
 public:
  explicit RawShapes(const std::vector<std::vector<int64_t>>& shapes) {
    for (; size_ < shapes.size() && size_ < kRoom; ++size_) {
      shapes_[size_] = {shapes[size_].data(), shapes[size_].size()};
    }
  }

  const ringtrace_shape* data() const { return shapes_; }
  size_t size() const { return size_; }

 private:
  // The library keeps one fewer, and so sees when there were too many.
  static constexpr size_t kRoom = 65;

  ringtrace_shape shapes_[kRoom] = {};
  size_t size_ = 0;
};

}  // namespace internal

// What is known about an op besides its name. Every field is optional.
struct RINGTRACE_INTERNAL_LAYOUT OpInfo {
  std::string backend = "cpu";
  // Its number in the subgraph. By default, one more than the highest so far.
  std::optional<uint32_t> index;
  // How many operations this op stands for.
  uint32_t fused = 1;
  std::vector<std::vector<int64_t>> input_shapes;
  // The kind of operation, if the name does not say it.
  std::string type;
  // Bytes of all inputs and outputs, and whether the first input is quantized:
  // the keys of the execution-time table.
  uint64_t io_bytes = 0;
  bool quantized = false;
  // The model's own name for it, by which a user can find it there.
  std::string layer = {};
  std::vector<std::vector<int64_t>> output_shapes = {};
  // What it computes on: "f32", "i8", "q8_0" and so on.
  std::string data_type = {};
  // Floating-point operations in one call, of which a multiply-add is two.
  // 0 if that is not known.
  uint64_t flops = 0;
};

// One operation of a subgraph. A small copyable handle.
class Op {
 private:
  friend internal::Raw;
  ringtrace_op raw_ = {};
};

// One graph of a session. A small copyable handle.
class Subgraph {
 public:
  RINGTRACE_INTERNAL_MODAL Op AddOp(internal::Text name) const noexcept {
    return internal::Raw::To<Op>(RINGTRACE_INTERNAL_CALL(
        ringtrace_op_add(raw_, name.data(), name.size(), nullptr),
        ringtrace_op{}));
  }
  RINGTRACE_INTERNAL_MODAL Op AddOp(internal::Text name,
                                    const OpInfo& info) const noexcept {
    return internal::Raw::To<Op>(
        RINGTRACE_INTERNAL_CALL(Add(name, info), ringtrace_op{}));
  }

 private:
  friend internal::Raw;

  RINGTRACE_INTERNAL_MODAL ringtrace_op Add(std::string_view name,
                                            const OpInfo& info) const noexcept {
    const internal::RawShapes inputs(info.input_shapes);
    const internal::RawShapes outputs(info.output_shapes);
    ringtrace_op_info raw = {};
    raw.size = sizeof(raw);
    raw.backend = internal::RawText(info.backend);
    raw.type = internal::RawText(info.type);
    raw.input_shapes = inputs.data();
    raw.input_shape_count = inputs.size();
    raw.has_index = info.index.has_value() ? 1 : 0;
    raw.index = info.index.value_or(0);
    raw.fused = info.fused;
    raw.quantized = info.quantized ? 1 : 0;
    raw.io_bytes = info.io_bytes;
    raw.layer = internal::RawText(info.layer);
    raw.output_shapes = outputs.data();
    raw.output_shape_count = outputs.size();
    raw.data_type = internal::RawText(info.data_type);
    raw.flops = info.flops;
    return ringtrace_op_add(raw_, name.data(), name.size(), &raw);
  }

  ringtrace_subgraph raw_ = {};
};

// One loaded model. Its subgraphs and ops are valid for as long as it lives.
class Session {
 public:
  Session() = default;
  RINGTRACE_INTERNAL_MODAL explicit Session(internal::Text name) noexcept
      : raw_(RINGTRACE_INTERNAL_CALL(
            ringtrace_session_create(name.data(), name.size()),
            ringtrace_session{})) {}
  Session(Session&& other) noexcept : raw_(std::exchange(other.raw_, {})) {}
  RINGTRACE_INTERNAL_MODAL Session& operator=(Session&& other) noexcept {
    Session old(std::move(other));
    std::swap(raw_, old.raw_);
    return *this;
  }
  RINGTRACE_INTERNAL_MODAL ~Session() {
    RINGTRACE_INTERNAL_CALL(ringtrace_session_destroy(raw_), void());
  }

  RINGTRACE_INTERNAL_MODAL Subgraph
  AddSubgraph(internal::Text name) const noexcept {
    return internal::Raw::To<Subgraph>(RINGTRACE_INTERNAL_CALL(
        ringtrace_subgraph_add(raw_, name.data(), name.size()),
        ringtrace_subgraph{}));
  }

 private:
  friend internal::Raw;
  ringtrace_session raw_ = {};
};

// A name made at run time, as cheap to record as a literal. A small copyable
// handle that stays valid for good.
class Name {
 public:
  Name() = default;
  RINGTRACE_INTERNAL_MODAL explicit Name(internal::Text text) noexcept
      : raw_(RINGTRACE_INTERNAL_CALL(
            ringtrace_name_get(text.data(), text.size()), ringtrace_name{})) {}

 private:
  friend internal::Raw;
  ringtrace_name raw_ = {};
};

// One execution of a subgraph, which RINGTRACE_RUN declares. A small copyable
// handle that any thread may record ops against.
class Run {
 private:
  friend internal::Raw;
  ringtrace_token raw_ = {0, internal::kUnbound};
  // A use, or Clang warns where this header is all that a unit includes.
  static_assert(sizeof(raw_) == sizeof(ringtrace_token));
};

}  // namespace ringtrace

#endif  // RINGTRACE_HANDLES_H_
