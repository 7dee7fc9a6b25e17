#include "tools/demo/model.h"

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace ringtrace::demo {
namespace {

void RunUnprofiled(const Model& model, size_t graph) {
  for (const Node& node : model.graphs[graph].nodes) {
    node.kernel([&](size_t nested) { RunUnprofiled(model, nested); });
  }
}

std::vector<float> Infer(const Model& model) {
  RunUnprofiled(model, 0);
  const float* values = model.output->data.data();
  return {values, values + model.output->size};
}

TEST(DemoModel, MobileNetV2HasThePublishedSize) {
  const Model model = MakeMobileNetV2(224);
  std::map<std::string, int> ops;
  int64_t parameters = 0;
  int64_t multiply_adds = 0;
  for (const Node& node : model.graphs[0].nodes) {
    ++ops[node.name];
    parameters += node.parameters;
    multiply_adds += node.multiply_adds;
  }
  const std::map<std::string, int> expected = {{"Conv2D", 35},
                                               {"DepthwiseConv2D", 17},
                                               {"Add", 10},
                                               {"AveragePool2D", 1},
                                               {"FullyConnected", 1}};
  EXPECT_EQ(ops, expected);
  EXPECT_NEAR(static_cast<double>(multiply_adds), 300.8e6, 0.05e6);
  EXPECT_NEAR(static_cast<double>(parameters), 3.49e6, 0.005e6);
}

TEST(DemoModel, MobileNetV2GivesVariedOutputsThatDependOnTheImage) {
  const Model model = MakeMobileNetV2(33);
  const std::vector<float> logits = Infer(model);
  ASSERT_EQ(logits.size(), 1000U);
  EXPECT_GT(std::set<float>(logits.begin(), logits.end()).size(), 990U);
  EXPECT_EQ(Infer(model), logits);

  for (float& pixel : model.input->data) pixel = -pixel;
  const std::vector<float> others = Infer(model);
  float size = 0;
  float change = 0;
  for (size_t i = 0; i < logits.size(); ++i) {
    ASSERT_TRUE(std::isfinite(logits[i]));
    size += std::abs(logits[i]) / 1000;
    change += std::abs(logits[i] - others[i]) / 1000;
  }
  EXPECT_GT(size, 0.1);
  EXPECT_LT(size, 10);
  EXPECT_GT(change, size / 20);
}

TEST(DemoModel, WhileLoopComesToTheCosineOf100EachTime) {
  const Model model = MakeWhileLoop();
  for (int run = 0; run < 2; ++run) {
    const std::vector<float> values = Infer(model);
    ASSERT_FALSE(values.empty());
    for (const float z : values) ASSERT_NEAR(z, 0.8623189, 1e-6);
  }
}

}  // namespace
}  // namespace ringtrace::demo
