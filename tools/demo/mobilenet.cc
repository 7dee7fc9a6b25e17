// MobileNetV2, op by op, with batch normalization folded into the convolutions.

#include <cmath>
#include <random>
#include <string>
#include <utility>

#include "tools/demo/kernels.h"
#include "tools/demo/model.h"

namespace ringtrace::demo {
namespace {

// A sequence of inverted residual blocks, of which only the first has a stride.
struct Stage {
  int64_t expansion;
  int64_t channels;
  int blocks;
  uint32_t stride;
};

constexpr Stage kStages[] = {{1, 16, 1, 1}, {6, 24, 2, 2}, {6, 32, 3, 2},
                             {6, 64, 4, 2}, {6, 96, 3, 1}, {6, 160, 3, 2},
                             {6, 320, 1, 1}};

class MobileNetBuilder {
 public:
  Model Build(int64_t size) {
    const TensorPtr image = MakeTensor({1, size, size, 3});
    Randomize(image->data, 1);

    TensorPtr x = Convolve("stem", image, 32, {3, 2, false, /*relu6=*/true});
    int block = 0;
    for (const Stage& stage : kStages) {
      for (int i = 0; i < stage.blocks; ++i) {
        x = Block("block_" + std::to_string(block++), x, stage,
                  i == 0 ? stage.stride : 1);
      }
    }
    x = Convolve("head", x, 1280, {1, 1, false, /*relu6=*/true});

    const TensorPtr features = MakeTensor({1, 1280});
    const TensorPtr logits = MakeTensor({1, 1000});
    Add("pool", AveragePoolNode(x, features));
    Add("logits",
        FullyConnectedNode(MakeWeights(1280, 1000, false), features, logits));
    return {"mobilenet_v2_" + std::to_string(size),
            {{"main", std::move(nodes_)}},
            image,
            logits};
  }

 private:
  void Add(const std::string& layer, Node node) {
    node.layer = layer;
    nodes_.push_back(std::move(node));
  }

  TensorPtr Block(const std::string& name, const TensorPtr& in,
                  const Stage& stage, uint32_t stride) {
    const int64_t wide = in->shape[3] * stage.expansion;
    TensorPtr x = in;
    if (stage.expansion != 1) {
      x = Convolve(name + "_expand", x, wide, {1, 1, false, /*relu6=*/true});
    }
    x = Convolve(name + "_depthwise", x, wide,
                 {3, stride, /*depthwise=*/true, /*relu6=*/true});
    x = Convolve(name + "_project", x, stage.channels, {});
    if (stride != 1 || in->shape[3] != stage.channels) return x;

    TensorPtr sum = MakeTensor(x->shape);
    Add(name + "_add", AddNode(in, x, sum));
    return sum;
  }

  TensorPtr Convolve(const std::string& layer, const TensorPtr& in,
                     int64_t channels, const Convolution& how) {
    const int64_t side = (in->shape[1] - 1) / how.stride + 1;
    const int64_t fan_in =
        (how.depthwise ? 1 : in->shape[3]) * how.window * how.window;
    TensorPtr out = MakeTensor({1, side, side, channels});
    Add(layer, ConvolutionNode(how, MakeWeights(fan_in, channels, how.relu6),
                               in, out));
    return out;
  }

  // Scaled so that activations keep their size from layer to layer. Were they
  // to fade into denormal numbers, the timings would be far from a real
  // model's.
  Weights MakeWeights(int64_t fan_in, int64_t channels, bool rectified) {
    Weights weights;
    weights.kernel.resize(static_cast<size_t>(fan_in * channels));
    weights.bias.resize(static_cast<size_t>(channels));
    const float variance =
        (rectified ? 2.0F : 1.0F) / static_cast<float>(fan_in);
    Randomize(weights.kernel, std::sqrt(3 * variance));
    Randomize(weights.bias, 0.1F);
    return weights;
  }

  // Uniform within `limit` of 0, and the same with every standard library.
  void Randomize(std::vector<float>& values, float limit) {
    const float scale = limit / 0x1p31F;
    for (float& value : values) {
      value = scale * static_cast<float>(static_cast<int32_t>(random_()));
    }
  }

  std::mt19937 random_{2};
  std::vector<Node> nodes_;
};

}  // namespace

Model MakeMobileNetV2(int64_t size) { return MobileNetBuilder().Build(size); }

}  // namespace ringtrace::demo
