#include "writers/text/message.h"

#include <array>
#include <stdexcept>

#include "gtest/gtest.h"
#include "protozero/buffer_fixed.hpp"

namespace ringtrace::internal {
namespace {

TEST(MessageTest, ANestedOneThatFindsNoRoomThrowsRatherThanEndsTheProgram) {
  enum class Field : protozero::pbf_tag_type { kNested = 1 };
  using Bytes = protozero::fixed_size_buffer_adaptor;
  using Bounded = Message<Field, Bytes>;
  std::array<char, 3> room = {};
  Bytes bytes(room);
  Bounded outer(bytes);
  EXPECT_THROW(Bounded(outer, Field::kNested), std::length_error);
}

}  // namespace
}  // namespace ringtrace::internal
