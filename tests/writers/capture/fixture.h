// A made-up process that is captured, and read back.

#ifndef RINGTRACE_TESTS_WRITERS_CAPTURE_FIXTURE_H_
#define RINGTRACE_TESTS_WRITERS_CAPTURE_FIXTURE_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "tests/support/rig.h"
#include "tests/support/temp_dir.h"
#include "tools/readers/reader.h"
#include "writers/capture/encoder.h"

namespace ringtrace::internal {

// A process with a 3 GHz clock, one subgraph of 50 ops, and 50 names.
class FakeBoard {
 public:
  static constexpr uint32_t kOps = 50;
  static constexpr uint32_t kFirstOp = 4;
  static constexpr uint32_t kFirstName = kFirstOp + kOps;

  explicit FakeBoard(RecordSink& sink) : sink_(sink) {
    ProcessInfo process;
    process.start = Now();
    sink.OnStart(process);
    using Type = Definition::Type;
    sink.OnDefinition({Type::kSession, 2, 0, 0, "net", {}, 0});
    sink.OnDefinition({Type::kSubgraph, 3, 2, 0, "main", {}, 0});
    for (uint32_t i = 0; i < kOps; ++i) {
      sink.OnDefinition({Type::kOp, kFirstOp + i, 3, i, "op", {}, 0});
      sink.OnDefinition({Type::kName, kFirstName + i, 0, 0, "scope", {}, 0});
    }
  }

  // One run, in which each span of `kind` takes `ns`, 100 ns after the last.
  void Run(Kind kind, uint64_t ns) {
    run_ += 2;
    Put(100, Tag(Kind::kRun, 3), run_);
    for (uint32_t i = 0; i < kOps; ++i) {
      const bool scope = kind == Kind::kScope;
      const uint32_t tag = Tag(kind, (scope ? kFirstName : kFirstOp) + i);
      Put(kind == Kind::kStep && i > 0 ? ns : 100, tag, scope ? 0 : run_);
      if (kind != Kind::kStep) Put(ns, Tag(Kind::kEnd), tag);
    }
    Put(kind == Kind::kStep ? ns : 100, Tag(Kind::kEnd), Tag(Kind::kRun, 3));
  }
  void EndSweep(uint64_t after_ns = 1000) {
    sink_.OnRecords(0, records_);
    records_.clear();
    ns_ += after_ns;
    Sweep sweep;
    sweep.cutoff = Now();
    sweep.sampled_ticks = sweep.cutoff.ticks + 3000 + ns_ % 997;
    sink_.OnSweep(sweep);
  }

 private:
  ClockPair Now() const { return {3 * ns_, static_cast<int64_t>(ns_)}; }
  void Put(uint64_t after_ns, uint32_t tag, uint32_t arg) {
    ns_ += after_ns;
    records_.push_back({Now().ticks, tag, arg});
  }

  RecordSink& sink_;
  uint64_t ns_ = 86'400'000'000'000;
  uint32_t run_ = 0;
  std::vector<Record> records_;
};

class CaptureTest : public testing::Test {
 protected:
  std::string Bytes() const { return absl::StrJoin(chunks_, ""); }

  absl::Status ReadPath(const std::string& path) {
    trace_.emplace();
    seen_ = {};
    notes_.clear();
    return ReadTrace(path, options_, *trace_, seen_, notes_);
  }
  absl::Status Read(const std::string& bytes) {
    test::WriteFile(path_, bytes);
    return ReadPath(path_);
  }

  // Ops of 10 us in `sweeps` sweeps of `runs` runs each.
  void RecordOps(int sweeps, int runs) {
    FakeBoard board(encoder_);
    for (int i = 0; i < sweeps; ++i) {
      for (int j = 0; j < runs; ++j) board.Run(Kind::kOp, 10'000);
      board.EndSweep();
    }
    encoder_.OnCheckpoint(Checkpoint::kFinal);
  }
  // How many ops of RecordOps count. No span that counts has a wrong duration.
  size_t RightOps() const {
    size_t ops = 0;
    for (const test::SeenSpan& span : seen_.spans) {
      if (span.ending != Ending::kEnded) continue;
      const bool is_op = span.kind == SpanKind::kOp;
      EXPECT_LE(std::abs(span.duration_ns() - (is_op ? 10'000 : 505'100)), 1);
      ops += is_op ? 1 : 0;
    }
    return ops;
  }

  test::TempDir dir_;
  std::string path_ = dir_.Path("in.rtrace");
  std::vector<std::string> chunks_;
  CaptureEncoder encoder_{
      0, [this](std::string& chunk) { chunks_.push_back(chunk); }};
  ReadOptions options_;
  std::optional<Trace> trace_;
  test::Collector seen_;
  std::vector<std::string> notes_;
};

}  // namespace ringtrace::internal

#endif  // RINGTRACE_TESTS_WRITERS_CAPTURE_FIXTURE_H_
