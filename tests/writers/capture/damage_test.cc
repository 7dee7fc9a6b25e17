// Captures that are cut, damaged or from a later release.

#include <cstddef>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "tests/tools/readers/fuzz.h"
#include "tests/writers/capture/fixture.h"
#include "writers/capture/format.h"

namespace ringtrace::internal {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_F(CaptureTest, ACutFileGivesEveryWholeChunkEvenOfItsFirstSweep) {
  RecordOps(1, 500);
  ASSERT_GE(chunks_.size(), 6);
  const std::string bytes = Bytes();
  size_t end = chunks_[0].size() + chunks_[1].size();
  size_t ops = 0;
  for (size_t i = 2; i + 1 < chunks_.size(); ++i) {
    end += chunks_[i].size();
    ASSERT_TRUE(Read(bytes.substr(0, end + 11 * (i - 2))).ok());
    EXPECT_GT(RightOps(), ops + 6000);
    ops = RightOps();
    EXPECT_THAT(notes_,
                ElementsAre(HasSubstr(absl::StrCat("after byte ", end))));
    EXPECT_EQ(trace_->faults[Fault::kDamagedInput], 1);
    EXPECT_EQ(trace_->faults[Fault::kClockStep], 0);
  }
  EXPECT_THAT(Read(bytes.substr(0, 25)).message(), HasSubstr("cut or damaged"));
}

TEST_F(CaptureTest, DamageCostsOneChunkAndPairsNothingAcrossIt) {
  RecordOps(3, 250);
  for (size_t i = 2; i + 1 < chunks_.size(); ++i) {
    // The marker, checksum, version, number and size, and the payload.
    for (const size_t at : {0U, 5U, 8U, 12U, 17U, 100U}) {
      chunks_[i][at] ^= 0x10;
      ASSERT_TRUE(Read(Bytes()).ok());
      chunks_[i][at] ^= 0x10;
      EXPECT_GT(RightOps(), 750 * FakeBoard::kOps - 7200);
      EXPECT_THAT(
          notes_,
          ElementsAre(HasSubstr("chunks missing: 1"),
                      HasSubstr(absl::StrCat("skipped: ", chunks_[i].size())),
                      HasSubstr("records missing: ")));
      EXPECT_EQ(trace_->faults[Fault::kDamagedInput], 1);
      EXPECT_EQ(trace_->faults[Fault::kClockStep], 0);
    }
  }
}

TEST_F(CaptureTest, TheFirstChunkIsNotNeeded) {
  RecordOps(2, 1);
  ASSERT_TRUE(Read(Bytes().substr(3)).ok());
  EXPECT_EQ(RightOps(), 2 * FakeBoard::kOps);
}

TEST_F(CaptureTest, RepeatedChunksAndASecondCaptureAreLeftOut) {
  RecordOps(2, 200);
  chunks_[3] += chunks_[2];
  ASSERT_TRUE(Read(Bytes() + Bytes()).ok());
  EXPECT_EQ(RightOps(), 400 * FakeBoard::kOps);
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("misplaced chunks skipped: 1"),
                                  HasSubstr("follows the end")));
}

TEST_F(CaptureTest, WhatALaterReleaseAddsIsSkipped) {
  RecordOps(1, 1);
  std::string extra = chunks_[2];
  extra[offsetof(capture::ChunkHeader, type)] = 99;
  ++chunks_[2][offsetof(capture::ChunkHeader, number)];
  // Entry 15; a definition of type 9; a sweep with fault 100 and field 14.
  chunks_[1] +=
      "\x7a\x01x\x12\x02\x08\x09"
      "\x22\x08\x4a\x04\x08\x64\x10\x01\x70\x01";
  chunks_[1] += extra;
  ASSERT_TRUE(Read(test::MendChunks(Bytes())).ok());
  EXPECT_THAT(notes_, ElementsAre(HasSubstr("later release skipped: 1")));
  EXPECT_EQ(seen_.spans.size(), FakeBoard::kOps + 1);
  EXPECT_EQ(trace_->faults[Fault::kDamagedInput], 0);

  chunks_[0][offsetof(capture::ChunkHeader, version)] = 2;
  EXPECT_THAT(Read(test::MendChunks(Bytes())).message(),
              HasSubstr("in.rtrace: byte 0: a capture of version 2"));
}

TEST_F(CaptureTest, AFileOfFalseHeadersIsRefused) {
  std::string bytes;
  const std::string header("\xFFRTR------------\0\0\x08\0", 20);
  while (bytes.size() < 1'000'000) bytes += header;
  EXPECT_THAT(Read(bytes).message(), HasSubstr("too many false chunk headers"));
}

// Most of all under the sanitizers. The harness aborts at an impossible span.
TEST_F(CaptureTest, TheFuzzersInputsAndEachFlippedByteDoNoHarm) {
  size_t tried = 0;
  for (const auto& file : std::filesystem::directory_iterator(
           TESTS_FOLDER "/writers/capture/files")) {
    const std::string text = test::ReadFile(file.path());
    std::vector<uint8_t> bytes(text.begin(), text.end());
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
    if (file.path().filename() != "version1.rtrace") continue;
    for (uint8_t& byte : bytes) {
      byte ^= 0x41;
      LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
      byte ^= 0x41;
      ++tried;
    }
  }
  EXPECT_EQ(tried, 1027);
}

}  // namespace
}  // namespace ringtrace::internal
