#include "ringtrace/internal/shape_classes.h"

#include <cstdint>
#include <set>
#include <string>

#include "gtest/gtest.h"
#include "tests/core/include/allocations.h"

namespace ringtrace::test {
namespace {

TEST(ShapeClasses, AreFewAndFoundWithoutAllocatingUnderTheNamesOfFiles) {
  internal::ByShape<std::string> live;
  internal::ShapeClasses of_files;
  const auto suffix_of = [&](const internal::ShapeClasses::Shapes& shapes) {
    internal::InputShapes inputs;
    for (const auto& shape : shapes) inputs.Add(shape.data(), shape.size());
    const auto make = [](const auto& added) { return added.suffix; };
    const std::string& suffix = live.Get(inputs, make);
    const std::string name = of_files.NameOf(shapes);
    EXPECT_TRUE(suffix.empty() || name.empty() || suffix == " " + name) << name;
    EXPECT_EQ(AllocationsIn([&] { live.Get(inputs, make); }), 0U);
    return suffix;
  };
  EXPECT_EQ(suffix_of({{1, 8}}), "");
  EXPECT_EQ(suffix_of({{64, 8}, {}, {64}, {64, 8}}), " [64,8] [64]");
  std::set<std::string> all;
  for (int64_t size = 1; size <= 1000; ++size) all.insert(suffix_of({{size}}));
  EXPECT_EQ(all.size(), 6U + 8U);
  EXPECT_EQ(suffix_of({{3, 100}}), " [up to 512 values]");
  EXPECT_EQ(suffix_of({{INT64_MAX, INT64_MAX}}),
            " [up to 4611686018427387904 values]");
  EXPECT_EQ(suffix_of({{}}), " []");
  EXPECT_EQ(suffix_of({{6}}), " [6]");
  EXPECT_EQ(suffix_of({{1, 8}}), "");
}

}  // namespace
}  // namespace ringtrace::test
