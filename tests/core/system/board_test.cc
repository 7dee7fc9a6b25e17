// What is read from made-up trees of sysfs files.

#include "core/system/board.h"

#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/sample_boards.h"
#include "tests/support/temp_dir.h"

namespace ringtrace::test {
namespace {

std::string TypesOf(const internal::Board& board) {
  std::string types;
  for (const internal::Core& core : board.cores()) types += core.type + ",";
  return types;
}

TEST(BoardTest, AnOdroidXu4IsToldByCapacities) {
  const TempDir root;
  PutOdroidXu4(root);
  internal::Board board(root.path());
  EXPECT_EQ(TypesOf(board), "LITTLE,LITTLE,LITTLE,LITTLE,big,big,big,big,");
  EXPECT_EQ(board.cores()[7].governor, "ondemand");
  const std::vector<internal::Reading> readings = board.Read();
  ASSERT_EQ(readings.size(), 9U);
  EXPECT_EQ(readings[5].name, "cpu5 MHz");
  EXPECT_EQ(readings[5].value, 2000);
  EXPECT_EQ(readings[8].name, "cpu0-thermal °C");
  EXPECT_EQ(readings[8].value, 61);
}

TEST(BoardTest, AnOdroidN2IsToldByPartsThoughItsLittleCoresClockHigher) {
  const TempDir root;
  PutCluster(root, 0, 2, "1896000");
  PutCluster(root, 2, 4, "1800000");
  std::string info;
  for (int core = 0; core < 6; ++core) {
    info += "processor\t: " + std::to_string(core) +
            "\nCPU part\t: " + (core < 2 ? "0xd03\n\n" : "0xd09\n\n");
  }
  PutSysFile(root.Path("proc/cpuinfo"), info);
  EXPECT_EQ(TypesOf(internal::Board(root.path())),
            "LITTLE,LITTLE,big,big,big,big,");
}

TEST(BoardTest, AbsentFilesAreNormal) {
  const TempDir root;
  PutSysFile(CoreFile(root, 0, "online"), "1");
  internal::Board board(root.path());
  EXPECT_EQ(TypesOf(board), ",");
  EXPECT_TRUE(board.Read().empty());
}

}  // namespace
}  // namespace ringtrace::test
