// The shortcut for a series of ops must give the events of the long way, for
// sound records and for damaged ones.

#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/model/assembler.h"
#include "gtest/gtest.h"

namespace ringtrace::internal {
namespace {

constexpr uint32_t kSeriesSession = 2;
constexpr uint32_t kSeriesGraph = 3;
constexpr uint32_t kSeriesOp = 4;  // The first of three.
constexpr uint32_t kSeriesName = 7;

struct SpanPrinter : Sink {
  void OnSpan(const SpanEvent& s) override {
    const auto number = [](auto value) { return static_cast<int64_t>(value); };
    lines.push_back(absl::StrJoin(
        {number(s.kind), number(s.placement), number(s.ending), number(s.tied),
         number(s.sampled), number(s.depth), s.begin_ns, s.end_ns, s.self_ns,
         number(s.run ? s.run->serial : 0), number(s.op ? s.op->slot + 1 : 0),
         number(s.before.minflt), number(s.after.minflt), number(s.use.watched),
         number(s.use.sampled), number(s.use.page_faults), s.use.preempted_ns,
         s.use.blocked_ns},
        " "));
  }
  std::vector<std::string> lines;
};

// Two threads that mostly record ops and steps, and now and then anything.
class SeriesPlayer {
 public:
  // With `padded`, a spare record follows each op's begin and parts each two
  // steps. That changes no event, but leaves no series.
  SeriesPlayer(uint32_t seed, bool padded) : random_(seed), padded_(padded) {}

  std::vector<std::string> Play() {
    ProcessInfo process;
    process.ticks_are_ns = true;
    process.has_usage = Below(4) != 0;
    assembler_.OnStart(process);
    Define(Definition::Type::kSession, kSeriesSession, kNoId);
    Define(Definition::Type::kSubgraph, kSeriesGraph, kSeriesSession);
    Define(Definition::Type::kName, kSeriesName, kNoId);
    for (uint32_t i = 0; i < 3; ++i) {
      Define(Definition::Type::kOp, kSeriesOp + i, kSeriesGraph);
    }
    for (ring_ = 2; ring_-- > 0;) Put(Tag(Kind::kThread), 7 + ring_);
    ring_ = 0;
    for (int i = 0; i < 400; ++i) Act();
    EndSweep();
    assembler_.OnCheckpoint(Checkpoint::kFinal);
    for (size_t i = 0; i < FaultCounts::kSize; ++i) {
      sink_.lines.push_back(absl::StrCat(trace_.faults[static_cast<Fault>(i)]));
    }
    return sink_.lines;
  }

 private:
  uint32_t Below(uint32_t limit) {
    return static_cast<uint32_t>(random_() % limit);
  }

  void Define(Definition::Type type, uint32_t id, uint32_t parent) {
    assembler_.OnDefinition({type, id, parent, id, "name", {}});
  }

  void Put(uint32_t tag, uint32_t arg) {
    now_ += Below(3);
    uint64_t ticks = now_;
    if (Below(150) == 0) ticks = Below(2) == 0 ? now_ - 3000 : now_ + 9000;
    std::vector<Record>& ring = rings_[ring_];
    if (padded_ && !ring.empty() &&
        (ring.back().kind() == Kind::kOp || KindOf(tag) == Kind::kClose ||
         (ring.back().kind() == Kind::kStep && KindOf(tag) == Kind::kStep))) {
      ring.push_back({0, Tag(Kind::kMore), 0});
    }
    ring.push_back({ticks, tag, arg});
  }

  void PutMore(uint64_t value, uint32_t arg = 0) {
    rings_[ring_].push_back({value, Tag(Kind::kMore), arg});
  }

  void Act() {
    uint32_t& run = runs_[ring_];
    const uint32_t what = run == 0 ? 0 : Below(20);
    if (what == 0) {
      if (run != 0 && Below(4) != 0)
        Put(Tag(Kind::kEnd), Tag(Kind::kRun, kSeriesGraph));
      run = last_token_ += 4;
      Put(Tag(Below(5) == 0 ? Kind::kOpenRun : Kind::kRun, kSeriesGraph), run);
    } else if (what == 1) {
      ring_ = 1 - ring_;
    } else if (what == 2) {
      EndSweep();
    } else if (what == 3) {
      Put(Tag(Kind::kUsage, Below(4)), 0);
      PutMore(++faults_);
    } else if (what == 4) {
      Put(Tag(Kind::kThreadUsage), 0);
      PutMore(now_);
      PutMore(0);
    } else if (what == 16) {
      Put(Tag(Kind::kSample, Below(4)), 0);
      PutMore(now_, static_cast<uint32_t>(++faults_));
      PutMore(0);
    } else if (what > 16) {
      // Between two ticks of the host's, as which comes first is open
      // otherwise.
      const auto fact = static_cast<KernelFact>(3 + Below(4));
      rings_[2].push_back(KernelRecord(now_ + 1, fact, 7 + Below(2)));
      now_ += 2;
    } else if (what == 5) {
      const uint32_t scope = Tag(Kind::kScope, kSeriesName);
      Below(4) == 0 ? Put(scope, 0) : Put(Tag(Kind::kEnd), scope);
    } else {
      const Kind kind = what < 10   ? Kind::kStep
                        : what < 13 ? Kind::kOp
                                    : Kind::kOpenOp;
      for (uint32_t left = Below(5); left > 0; --left) PutOp(kind);
    }
  }

  void PutOp(Kind kind) {
    const uint32_t id = kSeriesOp + Below(Below(30) == 0 ? 5 : 3);
    const uint32_t run = runs_[Below(30) == 0 ? 1 - ring_ : ring_];
    Put(Tag(kind, id), run);
    if (kind == Kind::kStep) {
      if (Below(4) == 0) Put(Tag(Kind::kStepEnd), run);
    } else if (kind == Kind::kOp) {
      if (Below(100) != 0) Put(Tag(Kind::kEnd), Tag(Kind::kOp, id));
    } else {
      PutMore(0, last_token_ += 4);
      if (Below(100) != 0) Put(Tag(Kind::kClose), last_token_);
      if (Below(30) == 0) Put(Tag(Kind::kClose), last_token_ - 4);
    }
  }

  void EndSweep() {
    for (uint32_t i = 0; i < 3; ++i) {
      assembler_.OnRecords(i, rings_[i]);
      rings_[i].clear();
    }
    Sweep sweep;
    sweep.cutoff = {now_ - Below(4), static_cast<int64_t>(now_)};
    sweep.sampled_ticks = now_ + Below(4);
    sweep.usage.minflt = ++faults_;
    if (Below(20) == 0) sweep.stop_ticks = now_ - Below(20);
    assembler_.OnSweep(sweep);
  }

  std::mt19937 random_;
  const bool padded_;
  Trace trace_;
  SpanPrinter sink_;
  Assembler assembler_{trace_, sink_, 0};
  std::vector<Record> rings_[3];  // The last is the kernel's.
  uint32_t runs_[2] = {};
  uint32_t ring_ = 0;
  uint32_t last_token_ = 0;
  uint64_t now_ = 100000;
  uint64_t faults_ = 0;
};

TEST(OpSeries, GivesTheEventsOfTheLongWay) {
  for (uint32_t seed = 0; seed < 100; ++seed) {
    const std::vector<std::string> spans = SeriesPlayer(seed, false).Play();
    ASSERT_GT(spans.size(), 100U);
    ASSERT_EQ(spans, SeriesPlayer(seed, true).Play()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace ringtrace::internal
