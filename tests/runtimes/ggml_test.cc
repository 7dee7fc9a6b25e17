// The ggml adapter on graphs that are built in code.

#include "ringtrace/adapters/ggml.h"

#include <ggml-blas.h>
#include <ggml-cpu.h>

#include <cstdio>
#include <set>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/core/include/allocations.h"
#include "tests/core/include/seen_ops.h"
#include "tests/support/rig.h"

namespace ringtrace::test {
namespace {

using internal::SpanKind;
using ::testing::ElementsAre;

// Calls back as the scheduler does. Returns whether the node was asked for.
bool Evaluate(GgmlProfiler& profiler, ggml_op op, const char* name,
              bool fails = false) {
  ggml_tensor node = {};
  node.op = op;
  std::snprintf(node.name, sizeof(node.name), "%s", name);
  if (!GgmlProfiler::Callback(&node, true, &profiler)) return false;
  Pass(10);
  if (!fails) {
    EXPECT_TRUE(GgmlProfiler::Callback(&node, false, &profiler));
  }
  return true;
}

TEST(Ggml, KnowsANodeAgainWithoutAllocating) {
  Rig rig;
  GgmlProfiler profiler;
  const auto token = [&] {
    const auto run = profiler.Run("a subgraph with a long name");
    Evaluate(profiler, GGML_OP_MUL_MAT, "a node with a long name");
    Evaluate(profiler, GGML_OP_VIEW, "view");
    Evaluate(profiler, GGML_OP_ADD, "a node with a long name");
  };
  EXPECT_GT(AllocationsIn(token), 0U);
  EXPECT_EQ(AllocationsIn(token), 0U);
  EXPECT_EQ(OpsOf(rig).size(), 4U);
  EXPECT_EQ(rig.trace.catalog.ops().size(), 2U);
}

TEST(Ggml, AsksForNoNodeWhileNothingIsRecorded) {
  Rig().Finish();
  GgmlProfiler profiler;
  EXPECT_FALSE(Evaluate(profiler, GGML_OP_ADD, "outside"));
  const auto run = profiler.Run();
  EXPECT_FALSE(Evaluate(profiler, GGML_OP_ADD, "inside"));
}

TEST(Ggml, AsksForNoNodeInARunThatIsPassedOverOrInAPause) {
  internal::RecordingSettings settings = InjectedSettings();
  settings.one_run_in = 4;
  Rig rig(settings);
  GgmlProfiler profiler;
  const auto token = [&] {
    const auto run = profiler.Run();
    return Evaluate(profiler, GGML_OP_ADD, "sum");
  };
  int asked = 0;
  for (int i = 0; i < 8; ++i) asked += token() ? 1 : 0;
  EXPECT_EQ(asked, 2);
  Pause();
  for (int i = 0; i < 4; ++i) EXPECT_FALSE(token());
  EXPECT_FALSE(Evaluate(profiler, GGML_OP_ADD, "outside"));
  Resume();
  EXPECT_EQ(OpsOf(rig).size(), 2U);
}

TEST(Ggml, EndsAFailedNodeAndKeepsOneOutsideARunAsAScope) {
  Rig rig;
  GgmlProfiler profiler;
  {
    const auto run = profiler.Run();
    Evaluate(profiler, GGML_OP_MUL_MAT, "kq", /*fails=*/true);
  }
  Evaluate(profiler, GGML_OP_ADD, "sum");
  EXPECT_EQ(rig.Span("MUL_MAT kq").duration_ns(), 10);
  EXPECT_EQ(rig.Span("ADD").kind, SpanKind::kScope);
  EXPECT_EQ(rig.Faults(), "");
}

// Builds and computes relu(w x + w x) of all ones, and returns one result.
float ComputeLayer(ggml_backend_sched_t scheduler, int64_t tokens) {
  constexpr int64_t kWidth = 32;
  ggml_context* context = ggml_init({1 << 20, nullptr, /*no_alloc=*/true});
  ggml_tensor* w = ggml_new_tensor_2d(context, GGML_TYPE_F32, kWidth, kWidth);
  ggml_tensor* x = ggml_new_tensor_2d(context, GGML_TYPE_F32, kWidth, tokens);
  ggml_set_input(ggml_set_name(w, "up.weight"));
  ggml_set_input(x);
  ggml_tensor* y = ggml_set_name(ggml_mul_mat(context, w, x), "ffn_up-0");
  y = ggml_reshape_1d(context, y, kWidth * tokens);
  y = ggml_relu(context, ggml_add(context, y, y));
  ggml_cgraph* graph = ggml_new_graph(context);
  ggml_build_forward_expand(graph, y);
  ggml_backend_sched_reset(scheduler);
  EXPECT_TRUE(ggml_backend_sched_alloc_graph(scheduler, graph));
  const std::vector<float> ones(kWidth * kWidth, 1);
  ggml_backend_tensor_set(w, ones.data(), 0, ggml_nbytes(w));
  ggml_backend_tensor_set(x, ones.data(), 0, ggml_nbytes(x));
  EXPECT_EQ(ggml_backend_sched_graph_compute(scheduler, graph),
            GGML_STATUS_SUCCESS);
  float result = 0;
  ggml_backend_tensor_get(y, &result, 0, sizeof(result));
  ggml_free(context);
  return result;
}

TEST(Ggml, MapsRebuiltGraphsOfTheRealLibraryToTheSameOps) {
  Rig rig(RealClock());
  struct Counted {
    GgmlProfiler profiler;
    size_t allocations = 0;
  } counted;
  ggml_backend_t cpu = ggml_backend_cpu_init();
  ggml_backend_cpu_set_n_threads(cpu, 1);
  ggml_backend_sched_t scheduler = ggml_backend_sched_new(
      &cpu, nullptr, 1, GGML_DEFAULT_GRAPH_SIZE, false, false);
  const ggml_backend_sched_eval_callback callback = [](ggml_tensor* node,
                                                       bool ask, void* data) {
    auto& self = *static_cast<Counted*>(data);
    bool answer = false;
    self.allocations += AllocationsIn(
        [&] { answer = GgmlProfiler::Callback(node, ask, &self.profiler); });
    return answer;
  };
  ggml_backend_sched_set_eval_callback(scheduler, callback, &counted);
  std::set<int64_t> sizes;
  for (const int64_t tokens : {5, 1, 5}) {
    const bool seen = !sizes.insert(tokens).second;
    counted.allocations = 0;
    const auto run = counted.profiler.Run("decode");
    EXPECT_EQ(ComputeLayer(scheduler, tokens), 64);
    EXPECT_EQ(counted.allocations == 0, seen);
  }
  std::vector<std::string> labels = LabelsOf(rig);
  ExpectTimeCountedOnce(rig);
  EXPECT_EQ(ComputeLayer(scheduler, 1), 64);  // Not recorded: in one batch.
  ggml_backend_sched_free(scheduler);
  ggml_backend_free(cpu);

  EXPECT_EQ(labels.size(), 9U);
  EXPECT_THAT(std::set(labels.begin(), labels.end()),
              ElementsAre("$0 MUL_MAT ffn_up-0 on CPU", "$1 ADD node_2 on CPU",
                          "$2 RELU node_3 on CPU"));
}

TEST(Ggml, AsksAnAttachedSchedulerWhichBackendRanANode) {
  Rig rig(RealClock());
  ggml_backend_t backends[] = {ggml_backend_blas_init(),
                               ggml_backend_cpu_init()};
  ggml_backend_cpu_set_n_threads(backends[1], 1);
  ggml_backend_sched_t scheduler = ggml_backend_sched_new(
      backends, nullptr, 2, GGML_DEFAULT_GRAPH_SIZE, false, false);
  GgmlProfiler unattached;
  GgmlProfiler attached;
  ggml_backend_sched_set_eval_callback(scheduler, GgmlProfiler::Callback,
                                       &unattached);
  for (GgmlProfiler* profiler : {&unattached, &attached}) {
    if (profiler == &attached) attached.Attach(scheduler);
    const auto run = profiler->Run("main", /*items=*/32);
    EXPECT_EQ(ComputeLayer(scheduler, 32), 64);
  }
  ggml_backend_sched_free(scheduler);
  for (ggml_backend_t backend : backends) ggml_backend_free(backend);

  EXPECT_EQ(rig.Span("MUL_MAT ffn_up-0", 0).op->backend, "CPU or BLAS");
  const internal::OpDef& product = *rig.Span("MUL_MAT ffn_up-0", 1).op;
  EXPECT_EQ(product.backend, "BLAS");
  EXPECT_EQ(product.layer, "up.weight");
  EXPECT_EQ(product.flops, 2U * 32 * 32 * 32);
  EXPECT_EQ(rig.Span("ADD node_2", 1).op->backend, "CPU");
  EXPECT_EQ(rig.Span("main").run_info.items, 32U);
}

TEST(Ggml, LeavesOutABranchThatIsNotComputed) {
  Rig rig(RealClock());
  GgmlProfiler profiler;
  ggml_backend_t cpu = ggml_backend_cpu_init();
  ggml_backend_cpu_set_n_threads(cpu, 1);
  ggml_backend_sched_t scheduler = ggml_backend_sched_new(
      &cpu, nullptr, 1, GGML_DEFAULT_GRAPH_SIZE, false, false);
  profiler.Attach(scheduler);
  ggml_context* context = ggml_init({1 << 20, nullptr, /*no_alloc=*/true});
  ggml_tensor* x = ggml_arange(context, 0, 8, 1);
  ggml_tensor* branches[] = {ggml_mul_mat(context, x, x), ggml_sqr(context, x)};
  ggml_cgraph* graph = ggml_new_graph(context);
  ggml_build_forward_select(graph, branches, 2, /*idx=*/1);
  {
    const auto run = profiler.Run();
    EXPECT_EQ(ggml_backend_sched_graph_compute(scheduler, graph),
              GGML_STATUS_SUCCESS);
  }
  ggml_free(context);
  ggml_backend_sched_free(scheduler);
  ggml_backend_free(cpu);
  std::vector<std::string> types;
  for (const SeenSpan& op : OpsOf(rig)) types.push_back(op.op->type);
  EXPECT_THAT(types, ElementsAre("ARANGE", "SQR"));
}

TEST(Ggml, KeepsNamesakesApartAndKnowsAGraphThatIsComputedAgain) {
  Rig rig;
  GgmlProfiler profiler;
  ggml_tensor nodes[2] = {};
  {
    const auto run = profiler.Run();
    for (int i = 0; i < 6; ++i) {
      ggml_tensor& node = nodes[i % 2];
      node.op = GGML_OP_RMS_NORM;
      ggml_set_name(&node, "norm");
      GgmlProfiler::Callback(&node, true, &profiler);
    }
  }
  EXPECT_EQ(OpsOf(rig).size(), 6U);
  EXPECT_EQ(rig.trace.catalog.ops().size(), 2U);
  EXPECT_EQ(rig.Span("RMS_NORM norm", 5).op->index, 1U);
}

}  // namespace
}  // namespace ringtrace::test
