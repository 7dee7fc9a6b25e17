// What is read from made-up trees of sysfs files.

#include "core/system/board.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "core/model/builtin_counters.h"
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

std::vector<std::string> ReadingsOf(internal::Board& board) {
  std::vector<std::string> lines;
  for (const internal::Reading& reading : board.Read()) {
    lines.push_back(reading.name + "=" + std::to_string(reading.value));
  }
  return lines;
}

std::string TypesByCapacities(const std::vector<int>& capacities) {
  const TempDir root;
  PutCapacities(root, capacities);
  return TypesOf(internal::Board(root.path()));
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
  PutOdroidN2(root);
  EXPECT_EQ(TypesOf(internal::Board(root.path())),
            "LITTLE,LITTLE,big,big,big,big,");
}

TEST(BoardTest, PartsAreTriedIfEveryCapacityIsTheSame) {
  const TempDir root;
  PutOdroidN2(root);
  PutCapacities(root, std::vector<int>(6, 1024));
  EXPECT_EQ(TypesOf(internal::Board(root.path())),
            "LITTLE,LITTLE,big,big,big,big,");
}

TEST(BoardTest, CoresOfNearlyOneCapacityAreOfOneType) {
  EXPECT_EQ(TypesByCapacities({414, 1002, 1024}), "LITTLE,big,big,");
  EXPECT_EQ(TypesByCapacities({400, 414, 1024}), "LITTLE,LITTLE,big,");
  EXPECT_EQ(TypesByCapacities({1002, 1024}), ",,");
}

TEST(BoardTest, AThirdTierIsMedium) {
  // One design at 2.42 and 2.84 GHz, as in a Snapdragon 865.
  EXPECT_EQ(TypesByCapacities({284, 871, 1024}), "LITTLE,medium,big,");
}

TEST(BoardTest, AnOfflineCoreIsNeitherListedNorRead) {
  const TempDir root;
  PutOdroidN2(root, /*offline=*/1);
  internal::Board board(root.path());
  EXPECT_EQ(TypesOf(board), "LITTLE,big,big,big,big,");
  EXPECT_THAT(
      ReadingsOf(board),
      testing::ElementsAre("cpu0 MHz=1896", "cpu2 MHz=1800", "cpu3 MHz=1800",
                           "cpu4 MHz=1800", "cpu5 MHz=1800"));
}

TEST(BoardTest, CoresAreFoundBeyondAGapAndOrderedByNumber) {
  const TempDir root;
  PutSysFile(CoreFile(root, 10, "cpu_capacity"), "1024");
  PutSysFile(CoreFile(root, 2, "cpu_capacity"), "400");
  PutSysFile(root.Path("sys/devices/system/cpu/cpufreq/boost"), "0");
  const internal::Board board(root.path());
  ASSERT_EQ(TypesOf(board), "LITTLE,big,");
  EXPECT_EQ(board.cores()[0].number, 2U);
  EXPECT_EQ(board.cores()[1].number, 10U);
}

TEST(BoardTest, ZonesAreBoundedByTheirCountAndNotByTheirNumbers) {
  const TempDir root;
  // More than one call of the kernel lists.
  for (int i = 0; i < 200; ++i) PutZone(root, 10 * i, "soc", 40000);
  internal::Board board(root.path());
  const std::vector<std::string> readings = ReadingsOf(board);
  ASSERT_EQ(readings.size(), 64U);
  EXPECT_EQ(readings.front(), "soc °C=40");
  EXPECT_EQ(readings.back(), "soc 630 °C=40");
}

TEST(BoardTest, OnlyTrueTemperaturesAreReadings) {
  const TempDir root;
  PutJetsonZones(root, 100000);
  internal::Board board(root.path());
  EXPECT_THAT(ReadingsOf(board), testing::ElementsAre("CPU-therm °C=100"));

  // The zone is powered on, in a frost.
  PutZone(root, 1, "CV0-therm", -25000);
  EXPECT_THAT(ReadingsOf(board),
              testing::ElementsAre("CPU-therm °C=100", "CV0-therm °C=-25"));
}

TEST(BoardTest, ARaspberryPiHasAVoltageAlarmAndOnlyRequestedFrequencies) {
  const TempDir root;
  PutRaspberryPi(root, /*under_voltage=*/false);
  internal::Board board(root.path());
  EXPECT_THAT(
      ReadingsOf(board),
      testing::ElementsAre("under-voltage alarm=0", "cpu0 requested MHz=1500",
                           "cpu1 requested MHz=1500", "cpu2 requested MHz=1500",
                           "cpu3 requested MHz=1500"));

  PutRaspberryPi(root, /*under_voltage=*/true);
  EXPECT_THAT(ReadingsOf(board), testing::Contains("under-voltage alarm=1"));
}

TEST(BoardTest, ARaspberryPisReadingsAreKnownAsTheBoards) {
  using internal::BuiltinCounter;
  const TempDir root;
  PutRaspberryPi(root, /*under_voltage=*/true);
  const std::vector<internal::Reading> readings =
      internal::Board(root.path()).Read();
  ASSERT_EQ(readings.size(), 5U);
  const BuiltinCounter alarm = internal::BuiltinCounterNamed(readings[0].name);
  EXPECT_EQ(alarm.id, BuiltinCounter::kUnderVoltage);
  EXPECT_TRUE(alarm.is_board());
  const BuiltinCounter clock = internal::BuiltinCounterNamed(readings[4].name);
  EXPECT_EQ(clock.id, BuiltinCounter::kCoreMhz);
  EXPECT_EQ(clock.core, 3U);
}

TEST(BoardTest, ARaspberryPiWithoutTheAlarmIsToldByItsDeviceTree) {
  const TempDir root;
  PutCluster(root, 0, 1, "1500000");
  const std::string compatible =
      root.Path("sys/firmware/devicetree/base/compatible");
  PutSysFile(compatible, "hardkernel,odroid-n2");
  EXPECT_FALSE(internal::Board(root.path()).is_raspberry_pi());

  PutSysFile(compatible,
             std::string("raspberrypi,4-model-b") + '\0' + "brcm,bcm2711");
  internal::Board board(root.path());
  EXPECT_THAT(ReadingsOf(board),
              testing::ElementsAre("cpu0 requested MHz=1500"));
}

TEST(BoardTest, TheFileThatMakesARaspberryPisKernelWarnIsNotOpened) {
  const TempDir root;
  PutRaspberryPi(root, /*under_voltage=*/true);
  const std::string path =
      root.Path("sys/devices/platform/soc/soc:firmware/get_throttled");
  PutSysFile(path, "50005");
  const int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  ASSERT_GE(inotify_add_watch(watcher, path.c_str(), IN_OPEN), 0);
  const auto opened = [watcher] {
    inotify_event event = {};
    return read(watcher, &event, sizeof(event)) > 0;
  };
  internal::Board(root.path()).Read();
  EXPECT_FALSE(opened());
  ReadFile(path);
  EXPECT_TRUE(opened());
  close(watcher);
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
