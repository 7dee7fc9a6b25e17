#include <unistd.h>
#include <zlib.h>

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/stats/analysis.h"
#include "gmock/gmock.h"
#include "protozero/pbf_writer.hpp"
#include "ringtrace/packets.h"
#include "tests/support/rig.h"
#include "tests/support/temp_dir.h"
#include "tests/tools/readers/fuzz.h"
#include "tools/readers/reader.h"
#include "writers/live/outputs.h"

namespace ringtrace::internal {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

std::string Varint(uint32_t field, int64_t value) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_int64(field, value);
  return bytes;
}

std::string Nested(uint32_t field, const std::string& content) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_bytes(field, content);
  return bytes;
}

// A PROCESS record of `node`, which reads stream `node` + 1 and sends the next.
// A negative time is absent.
std::string ProcessRecord(int node, int timestamp, int start, int finish) {
  std::string record = Varint(1, node) + Varint(2, timestamp) + Varint(3, 2);
  if (start >= 0) {
    record += Varint(4, start);
    record += Nested(6, Varint(3, timestamp) + Varint(4, node + 1));
  }
  if (finish >= 0) {
    record += Varint(5, finish);
    record += Nested(7, Varint(3, timestamp) + Varint(4, node + 2));
  }
  return Nested(5, record);
}

// Two writes. Only the config names the nodes, and both have one calculator.
std::string SampleProfile() {
  const std::string base = Varint(1, 1'600'000'000'000'000);
  const std::string node = Nested(1, Nested(2, "Scale"));
  return Nested(1, base + ProcessRecord(-1, 0, -1, 0) +
                       ProcessRecord(0, 0, 10, 110) +
                       ProcessRecord(1, 0, 130, 150) +
                       ProcessRecord(-1, 1, -1, 200) +
                       ProcessRecord(0, 1, 230, -1)) +
         Nested(3, node + node) +
         Nested(1, base + ProcessRecord(0, 1, -1, 530));
}

struct ReadProfile {
  explicit ReadProfile(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      status.Update(ReadTrace(path, {}, trace, analysis, notes));
    }
    analysis.OnCheckpoint(Checkpoint::kFinal);
  }

  // The cells of `columns` in the row of `node`.
  std::string Cells(absl::string_view node,
                    const std::vector<absl::string_view>& columns) const {
    std::vector<std::string> cells;
    for (const PacketRow& row : analysis.packets().Rows()) {
      for (const absl::string_view name : columns) {
        for (const PacketColumn& column : kPacketColumns) {
          if (row.calculator != node || column.name != name) continue;
          cells.push_back(PacketCell(row, column));
        }
      }
    }
    return absl::StrJoin(cells, " ");
  }
  std::string Times(absl::string_view node) const {
    return Cells(node,
                 {"time_mean", "time_stddev", "time_total", "time_percent"});
  }
  std::string Latencies(absl::string_view node) const {
    return Cells(node, {"input_latency_mean", "input_latency_stddev",
                        "input_latency_total"});
  }

  Trace trace;
  Analysis analysis{trace, {}};
  std::vector<std::string> notes;
  absl::Status status;
};

class ProfileFile : public ::testing::Test {
 protected:
  ReadProfile Read(const std::string& bytes) {
    test::WriteFile(path_, bytes);
    return ReadProfile({path_});
  }

  // To the prefix "p".
  void Convert(const std::string& path, const std::string& profiler_config) {
    Config config;
    config.formats = {"mediapipe"};
    config.mediapipe = profiler_config;
    Trace trace;
    Problems problems;
    Outputs outputs(config, dir_.Path("p"), trace, problems);
    std::vector<std::string> notes;
    EXPECT_EQ(ReadTrace(path, {}, trace, outputs, notes), absl::OkStatus());
    outputs.OnCheckpoint(Checkpoint::kFinal);
  }

  test::TempDir dir_;
  const std::string path_ = dir_.Path("in.binarypb");
};

TEST_F(ProfileFile, OfSeveralWritesReadsAsOnePlainOrInGzip) {
  const std::string bytes = SampleProfile();
  gzFile packed = gzopen(dir_.Path("in.gz").c_str(), "wb");
  gzwrite(packed, bytes.data(), static_cast<unsigned>(bytes.size()));
  gzclose(packed);
  test::WriteFile(path_, bytes);
  for (const std::string& path : {path_, dir_.Path("in.gz")}) {
    const ReadProfile read({path});
    EXPECT_EQ(read.status, absl::OkStatus());
    EXPECT_EQ(read.Times("Scale_1"), "200.00 141.42 400 95.24");
    EXPECT_EQ(read.Latencies("Scale_1"), "5.00 7.07 10");
    EXPECT_EQ(read.Latencies("Scale_2"), "130.00 0.00 130");
    EXPECT_THAT(read.notes, Contains(HasSubstr("MediaPipe's reporter: 1")));
  }
}

TEST_F(ProfileFile, ThatWeWriteReadsBackTheSame) {
  test::WriteFile(path_, SampleProfile());
  Convert(path_, "trace_log_interval_usec: 300");
  const ReadProfile again({dir_.Path("p.mediapipe_0.binarypb")});
  EXPECT_EQ(again.Times("Scale_1"), "200.00 141.42 400 95.24");
  EXPECT_EQ(again.Latencies("Scale_2"), "130.00 0.00 130");
  EXPECT_EQ(again.trace.now_ns, 1'600'000'000'000'530'000);
}

TEST_F(ProfileFile, FromACaptureIsTheSameAsLive) {
  Options options;
  options.output = dir_.Path("live");
  options.formats = "capture,mediapipe";
  options.mediapipe =
      "trace_log_interval_usec: 900 trace_log_interval_count: 5";
  ASSERT_TRUE(test::StartInjected(options).ok);
  const PacketType own = RegisterPacketType(99, "OWN", {true, true, false});
  for (int64_t i = 0; i < 20; ++i) {
    const Packet task(i % 2 == 0 ? PacketType::kProcess : own, Name("net"), i);
    RINGTRACE_PACKET(task.Stream(Name("in"), i).Data(-i));
    test::Pass(700'000);
    RINGTRACE_PACKET(
        task.Finish().OnDevice(Name("npu"), test::FakeNs() - 5000));
    if (i % 3 == 0) Flush();
  }
  ASSERT_TRUE(Stop().ok);
  Convert(dir_.Path("live.rtrace"), options.mediapipe);
  for (const std::string suffix : {"_0.binarypb", "_1.binarypb"}) {
    const std::string live =
        test::ReadFile(dir_.Path("live.mediapipe" + suffix));
    EXPECT_THAT(live, HasSubstr("net"));
    EXPECT_EQ(test::ReadFile(dir_.Path("p.mediapipe" + suffix)), live);
  }
}

TEST_F(ProfileFile, CutInItsLastWriteGivesTheOthersAndSaysSo) {
  std::string bytes = SampleProfile();
  bytes.pop_back();
  const ReadProfile read = Read(bytes);
  EXPECT_EQ(read.status, absl::OkStatus());
  EXPECT_EQ(read.Cells("Scale_1", {"counter", "completed"}), "2 1");
  EXPECT_EQ(read.trace.faults[Fault::kDamagedInput], 1U);
  EXPECT_THAT(read.notes, Contains(HasSubstr("ends in the middle")));
}

TEST_F(ProfileFile, ThatIsDamagedGivesFilePositionAndCause) {
  const auto record = [](const std::string& fields) {
    return Nested(1, Nested(5, fields));
  };
  const struct {
    std::string bytes;
    int at;
    const char* cause;
  } cases[] = {
      {SampleProfile().substr(0, 20), 0, "a field runs past the end"},
      {record(Varint(4, 1) + "\x07"), 6, "no protobuf field begins here"},
      {record("\x20" + std::string(11, '\xff')), 4,
       "a number is longer than 64 bits"},
      {record(Nested(4, "x")), 4, "field 4 must be a number"},
      {record(Varint(4, -1)), 4,
       "time -1 after base_time 0 is not from 1970 to 2116"},
      {record(Varint(4, 1) + Varint(1, 1 << 30)), 6,
       "node id 1073741824 is out of range"},
      {record(Varint(4, 1) + Nested(6, Varint(4, -1))), 8,
       "stream id -1 is out of range"},
      {record(Varint(4, 1) + Varint(3, -2)), 6,
       "event type -2 is out of range"},
  };
  for (const auto& test : cases) {
    EXPECT_EQ(Read(test.bytes).status.message(),
              absl::StrCat(path_, ": byte ", test.at,
                           ": damaged GraphProfile: ", test.cause));
  }
}

TEST_F(ProfileFile, ThatIsTooLargeIsRefused) {
  test::WriteFile(path_, SampleProfile());
  ASSERT_EQ(truncate(path_.c_str(), 300 << 20), 0);
  EXPECT_THAT(std::string(ReadProfile({path_}).status.message()),
              HasSubstr("256 MiB at most"));
}

// The target aborts if a figure, a span or an arrow makes no sense.
TEST(ProfileFuzzTarget, SurvivesAChangeOfAnyByte) {
  const std::string sample = SampleProfile();
  for (size_t i = 0; i < sample.size(); ++i) {
    for (const int bit : {1, 8, 128}) {
      std::vector<uint8_t> bytes(sample.begin(), sample.end());
      bytes[i] ^= static_cast<uint8_t>(bit);
      EXPECT_EQ(LLVMFuzzerTestOneInput(bytes.data(), bytes.size()), 0);
    }
  }
}

TEST(RealProfiles, GiveTheValuesOfMediaPipesReporter) {
  const std::string folder = RINGTRACE_TEST_DATA;
  if (folder.empty()) GTEST_SKIP() << "RINGTRACE_TEST_DATA is not set";
  const auto path = [&folder](const char* name) {
    return absl::StrCat(folder, "/mediapipe/profile_", name, ".binarypb");
  };
  const char* const text = "OpenCvWriteTextCalculator";
  const ReadProfile opencv({path("opencv_0")});
  EXPECT_EQ(opencv.Times(text), "13823.77 5541.47 1976799 100.00");
  EXPECT_EQ(opencv.Latencies(text), "245.13 464.27 35054");
  const ReadProfile process({path("process_test")});
  EXPECT_EQ(process.Times("ACalculator"), "450.00 70.71 900 75.00");
  EXPECT_EQ(process.Times("BCalculator"), "300.00 0.00 300 25.00");
  const ReadProfile latency({path("latency_test")});
  EXPECT_EQ(latency.Latencies("ACalculator"), "150.00 70.71 300");
  EXPECT_EQ(latency.Latencies("BCalculator"), "750.00 212.13 1500");
  const ReadProfile both({path("opencv_0"), path("opencv_1")});
  EXPECT_EQ(both.status, absl::OkStatus());
  EXPECT_EQ(both.analysis.packets().Rows().size(), 3U);
  EXPECT_EQ(both.trace.faults[Fault::kPacketLimit], 0U);
}

}  // namespace
}  // namespace ringtrace::internal
