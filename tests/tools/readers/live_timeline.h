// Our own Chrome JSON beside what the live process saw.

#ifndef RINGTRACE_TESTS_TOOLS_READERS_LIVE_TIMELINE_H_
#define RINGTRACE_TESTS_TOOLS_READERS_LIVE_TIMELINE_H_

#include <optional>
#include <string>

#include "gmock/gmock.h"
#include "tests/support/temp_dir.h"
#include "tests/tools/readers/reading.h"
#include "writers/live/outputs.h"

namespace ringtrace::internal {

// A recording that also writes its timeline.
struct LiveTimeline {
  explicit LiveTimeline(uint64_t warmup = 0, uint32_t ring_slots = 4096)
      : rig(test::InjectedSettings(ring_slots), warmup) {
    Config config;
    config.formats = {"chrome"};
    config.part_mb = 1;
    rig.AddSink(&outputs.emplace(config, dir.Path("p"), rig.trace, problems));
  }
  ~LiveTimeline() { rig.Finish(); }

  FileReading Read(const std::string& name = "p.chrome.json") const {
    return FileReading(dir.Path(name));
  }

  test::TempDir dir;
  Problems problems;
  test::Rig rig;
  std::optional<Outputs> outputs;
};

inline void ExpectSameAsLive(LiveTimeline& live, const FileReading& read) {
  EXPECT_EQ(read.error, "");
  EXPECT_THAT(read.notes, ::testing::IsEmpty());
  EXPECT_THAT(read.lines, ::testing::ContainerEq(EventLines(live.rig.seen)));
  for (size_t i = 0; i < FaultCounts::kSize; ++i) {
    const auto fault = static_cast<Fault>(i);
    if (fault == Fault::kRingFull) continue;  // No output states it.
    EXPECT_EQ(read.trace.faults[fault], live.rig.Count(fault))
        << Describe(fault).key;
  }
}

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TESTS_TOOLS_READERS_LIVE_TIMELINE_H_
