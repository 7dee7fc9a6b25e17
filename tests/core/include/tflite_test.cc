#include "ringtrace/adapters/tflite.h"

#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "tests/core/include/allocations.h"
#include "tests/core/include/seen_ops.h"
#include "tests/core/include/tflite_mock.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

using internal::SpanKind;
using ::testing::ElementsAre;

constexpr Type kNode = Type::OPERATOR_INVOKE_EVENT;
constexpr Type kTimed = Type::DELEGATE_PROFILED_OPERATOR_INVOKE_EVENT;

using Lite = TfLiteProfiler<LiteBase<Type>>;

// An event to the end of a C++ scope.
class Held {
 public:
  Held(LiteBase<Type>& lite, const char* tag, Type type, int64_t node = 0,
       int64_t subgraph = 0)
      : lite_(lite), handle_(lite.BeginEvent(tag, type, node, subgraph)) {}
  ~Held() { lite_.EndEvent(handle_, 0, 0); }

 private:
  LiteBase<Type>& lite_;
  uint32_t handle_;
};

void Spend(int64_t us) {
  std::this_thread::sleep_for(std::chrono::microseconds(us));
}

TEST(TfLite, NestsSubgraphsInTheOpsThatInvokeThem) {
  Rig rig;
  Lite lite("net");
  {
    const Held api(lite, "invoke", Type::GENERAL_RUNTIME_INSTRUMENTATION_EVENT);
    const Held run(lite, "Invoke", Type::DEFAULT);
    const Held loop(lite, "WHILE", kNode, 3);
    for (int pass = 0; pass < 2; ++pass) {
      Pass(5);
      const Held body(lite, "Invoke", Type::DEFAULT, 0, 2);
      const Held add(lite, "ADD", kNode, 3, 2);
      Pass(100);
    }
    lite.AddEvent("Invoke", Type::TELEMETRY_EVENT, uint64_t{1} << 32, -1, 0);
  }
  EXPECT_THAT(LabelsOf(rig),
              ElementsAre("$3 ADD on cpu", "$3 ADD on cpu", "$3 WHILE on cpu"));
  EXPECT_EQ(rig.Span("ADD", 0).op, rig.Span("ADD", 1).op);
  EXPECT_EQ(rig.Span("ADD").op->subgraph->index, 2U);
  EXPECT_FALSE(rig.Span("subgraph 2").run_info.outermost());
  EXPECT_EQ(rig.Span("WHILE").self_ns, 10);
  EXPECT_EQ(rig.Span("main").duration_ns(), 210);
  EXPECT_EQ(rig.Span("net invoke").kind, SpanKind::kScope);
  EXPECT_EQ(rig.Faults(), "");
}

// Two delegated partitions around a builtin op. Their tags last only the call.
void InvokePartitions(Lite& lite) {
  const Held run(lite, "Invoke", Type::DEFAULT);
  for (int partition = 0; partition < 2; ++partition) {
    Spend(1500);
    char tag[] = "Convolution (NHWC, F32)";
    lite.AddEvent(tag, kTimed, 700, 0, 0);
    lite.AddEvent(tag, kTimed, 300, 1, 0);
    if (partition == 1) break;
    const Held builtin(lite, "CUSTOM", kNode, 9);
    Spend(1000);
  }
}

TEST(TfLite, LaysDurationsEndToEndBetweenBuiltinOps) {
  Rig rig(RealClock());
  Lite lite;
  InvokePartitions(lite);
  InvokePartitions(lite);
  const std::vector<SeenSpan> ops = OpsOf(rig);
  ASSERT_EQ(ops.size(), 10U);
  EXPECT_EQ(rig.trace.catalog.ops().size(), 5U);
  EXPECT_EQ(ops[0].name->text, "delegate (placed by estimate)");
  EXPECT_EQ(ops[0].duration_ns(), 700'000);
  EXPECT_EQ(ops[1].begin_ns, ops[0].end_ns);
  EXPECT_GT(ops[3].begin_ns, ops[2].begin_ns);
  EXPECT_EQ(ops[4].op->label, "$3 Convolution (NHWC, F32)");
  ExpectTimeCountedOnce(rig);
}

TEST(TfLite, CountsTheTimeOfADelegatesNodeOnce) {
  Rig rig(RealClock());
  Lite lite("net");
  for (int i = 0; i < 2; ++i) {
    const Held run(lite, "Invoke", Type::DEFAULT);
    int64_t index = 0;
    for (const char* tag : {"TfLiteXNNPackDelegate", "npu-op", "GpuDelegate"}) {
      const Held node(lite, tag, kNode, index);
      Spend(1500);
      if (++index == 3) continue;  // This one reports nothing.
      lite.AddEvent("Conv", Type::DELEGATE_OPERATOR_INVOKE_EVENT, 1000, 0, 0);
    }
  }
  EXPECT_THAT(LabelsOf(rig),
              ElementsAre("$0 Conv on delegate", "$1 npu-op on cpu",
                          "$2 GpuDelegate on delegate", "$0 Conv on delegate",
                          "$1 Conv on delegate", "$2 GpuDelegate on delegate"));
  EXPECT_EQ(rig.Span("net TfLiteXNNPackDelegate").kind, SpanKind::kScope);
  ExpectTimeCountedOnce(rig);
}

TEST(TfLite, TakesTypesByNameInAnOlderVersion) {
  Rig rig;
  TfLiteProfiler<LiteBase<OlderType>> lite;
  const uint32_t run = lite.BeginEvent("Invoke", OlderType::DEFAULT, 0, 0);
  lite.AddEvent("status", OlderType::GENERAL_RUNTIME_INSTRUMENTATION_EVENT, 5,
                0, 0);
  lite.EndEvent(
      lite.BeginEvent("Flex", OlderType::DELEGATE_OPERATOR_INVOKE_EVENT, 0, 0));
  lite.EndEvent(run);
  EXPECT_THAT(LabelsOf(rig), ElementsAre("$0 Flex on delegate"));
}

TEST(TfLite, SurvivesOddCalls) {
  Rig rig;
  Lite lite;
  lite.EndEvent(7);
  lite.AddEvent("outside", kTimed, 5, 0, 0);
  lite.EndEvent(lite.BeginEvent(nullptr, kNode, -1, -1));
  lite.EndEvent(lite.BeginEvent("Invoke", Type::DEFAULT, 0, INT64_MAX));
  std::vector<uint32_t> handles(129);
  for (uint32_t& handle : handles) {
    handle = lite.BeginEvent("Invoke", Type::DEFAULT, 0, 0);
  }
  lite.AddEvent("Conv", kTimed, UINT64_MAX, 0, 0);
  for (const uint32_t handle : handles) lite.EndEvent(handle);
  lite.EndEvent(handles[0]);
  EXPECT_EQ(rig.Spans().size(), 2U + 128U);
  EXPECT_THAT(rig.seen.instants,
              ElementsAre("event nested too deeply to record"));
  EXPECT_EQ(rig.Faults(), "bad_handles 1, bad_times 1");
}

TEST(TfLite, KeepsTheScopesOfModelsApart) {
  Rig rig;
  Lite named("face");
  Lite unnamed[2] = {Lite(), Lite()};
  for (Lite* lite : {&named, &unnamed[0], &unnamed[1]}) {
    const Held api(*lite, "invoke",
                   Type::GENERAL_RUNTIME_INSTRUMENTATION_EVENT);
  }
  const std::vector<SeenSpan>& scopes = rig.Spans();
  ASSERT_EQ(scopes.size(), 3U);
  EXPECT_EQ(scopes[0].label, "face invoke");
  EXPECT_NE(scopes[1].label, scopes[2].label);
}

// Older versions report the node, with the ops inside it.
TEST(TfLite, SaysWhenXnnpacksNodeHoldsNoOps) {
  Rig rig(RealClock());
  Lite lite;
  {
    const Held run(lite, "Invoke", Type::DEFAULT);
    const Held node(lite, "TfLiteXNNPackDelegate", kNode, 0);
  }
  EXPECT_EQ(rig.Faults(), "late_profiler 1");
}

TEST(TfLite, AllocatesNothingAfterFirstSight) {
  Rig rig(RealClock());
  Lite lite;
  const auto invoke = [&] {
    const Held api(lite, "a scope with a long name", Type::DEFAULT);
    InvokePartitions(lite);
    const Held run(lite, "Invoke", Type::DEFAULT, 0, 1);
    const Held node(lite, "a delegate by another name", kNode, 0, 1);
    lite.AddEvent("Conv", kTimed, 0, 0, 1);
  };
  EXPECT_GT(AllocationsIn(invoke), 0U);
  EXPECT_EQ(AllocationsIn(invoke), 0U);
  EXPECT_EQ(OpsOf(rig).size(), 12U);
}

TEST(KnownOps, SharesOneOpBeyondItsLimit) {
  internal::KnownOps<size_t, size_t> ops;
  size_t described = 0;
  const auto describe = [&](bool) { return described++; };
  for (size_t i = 0; i < internal::kMaxKnownOps + 9; ++i) ops.Get(describe, i);
  EXPECT_EQ(described, internal::kMaxKnownOps + 1);
  EXPECT_EQ(ops.Get(describe, size_t{5}), 5U);
}

}  // namespace
}  // namespace ringtrace::test
